/* The functions that some Lua lacks. They are weak, so that a module in the wrong Lua still loads,
 * and can say so. */
#ifndef GPU_LUA_API_WEAK_H
#define GPU_LUA_API_WEAK_H

#ifdef __ELF__
/* clang-format off */
#define GPU_LUA_UNSURE(X)                                                                          \
  X(luaL_checkversion_) X(luaL_prepbuffer) X(luaL_prepbuffsize) X(lua_tointeger) X(luaL_getsubtable) X(luaL_len) X(luaL_loadbufferx) X(luaL_requiref)       \
  X(luaL_setfuncs) X(luaL_tolstring) X(luaL_typeerror) X(luaL_typerror) X(lua_absindex)            \
  X(lua_arith) X(lua_call) X(lua_callk) X(lua_compare) X(lua_copy) X(lua_cpcall) X(lua_getfenv)    \
  X(lua_getglobal) X(lua_geti) X(lua_getiuservalue) X(lua_getuservalue) X(lua_insert)              \
  X(lua_isinteger) X(lua_lessthan) X(lua_newuserdata) X(lua_newuserdatauv) X(lua_objlen)           \
  X(lua_pcall) X(lua_pcallk) X(lua_rawgetp) X(lua_rawlen) X(lua_rawsetp) X(lua_remove)             \
  X(lua_replace) X(lua_rotate) X(lua_setfenv) X(lua_setglobal) X(lua_seti) X(lua_setiuservalue)    \
  X(lua_setuservalue) X(lua_toclose) X(lua_tointegerx) X(lua_tonumber) X(lua_tonumberx)            \
  X(lua_upvalueid) X(luaopen_bit) X(luaopen_utf8)
/* clang-format on */
#define GPU_PRAGMA(text) _Pragma(#text)
#define GPU_WEAK(name) GPU_PRAGMA(weak name)
#ifndef GPU_PRIVATE_LUA
GPU_LUA_UNSURE(GPU_WEAK)
#endif
#endif

#endif

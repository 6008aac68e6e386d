/* The functions that some Lua lacks. They are weak, so that a module in the wrong Lua still loads,
 * and can say so. */
#ifndef GPU_LUA_API_WEAK_H
#define GPU_LUA_API_WEAK_H

#include <lauxlib.h>
#include <lualib.h>

#if defined __ELF__ && !defined GPU_PRIVATE_LUA
#define GPU_PRAGMA(text) _Pragma(#text)
#define X(name) GPU_PRAGMA(weak name)
/* clang-format off */
X(luaL_loadbufferx) X(luaL_setfuncs) X(lua_copy) X(lua_tointegerx) X(lua_tonumberx) X(lua_upvalueid)
#if LUA_VERSION_NUM == 501
X(luaL_prepbuffer) X(luaL_typerror) X(lua_call) X(lua_cpcall) X(lua_getfenv) X(lua_insert)
X(lua_lessthan) X(lua_newuserdata) X(lua_objlen) X(lua_pcall) X(lua_remove) X(lua_replace)
X(lua_setfenv) X(lua_tointeger) X(lua_tonumber) X(luaopen_bit)
#else
X(luaL_checkversion_) X(luaL_getsubtable) X(luaL_len) X(luaL_prepbuffsize) X(luaL_requiref)
X(luaL_tolstring) X(lua_absindex) X(lua_arith) X(lua_callk) X(lua_compare) X(lua_getglobal)
X(lua_geti) X(lua_isinteger) X(lua_pcallk) X(lua_rawgetp) X(lua_rawlen) X(lua_rawsetp) X(lua_rotate)
X(lua_setglobal) X(lua_seti) X(luaopen_utf8)
#endif
#if LUA_VERSION_NUM == 503
X(lua_getuservalue) X(lua_newuserdata) X(lua_setuservalue)
#elif LUA_VERSION_NUM >= 504
X(luaL_typeerror) X(lua_getiuservalue) X(lua_newuserdatauv) X(lua_setiuservalue) X(lua_toclose)
#endif
/* clang-format on */
#undef X
#endif

#endif

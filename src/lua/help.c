/* gpu.help: names the value that it is given, and prints what the planner says of that name. */
#include "lua/help.h"

#include "lua/planner/planner.h"

enum { SUBJECT = 1, NAME };

/* Pops a value. If that is a table with the subject in it, its key and the prefix give the name. */
static void look_in(lua_State *L, const char *prefix) {
  if (lua_istable(L, -1)) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      if (lua_type(L, -2) != LUA_TSTRING || !lua_rawequal(L, -1, SUBJECT)) continue;
      lua_pushfstring(L, "%s%s", prefix, lua_tostring(L, -2));
      lua_replace(L, NAME);
    }
  }
  lua_pop(L, 1);
}

static void name_subject(lua_State *L, const gpu_state *state) {
  static const struct {
    gpu_slot slot;
    const char *name, *prefix;
  } types[] = {{GPU_SLOT_BUFFER, "gpu.Buffer", "buffer:"},
               {GPU_SLOT_SHAPE, "gpu.Shape", "shape:"},
               {GPU_SLOT_COMPLEX, "gpu.Complex", "complex:"},
               {GPU_SLOT_PROGRAM, "gpu.Program", "program:"},
               {GPU_SLOT_KERNEL, "gpu.Kernel", "kernel:"},
               {GPU_SLOT_FUNCTION, "gpu.LuaKernel", "lua_kernel:"},
               {GPU_SLOT_TEXTURE, "gpu.Texture", "texture:"},
               {GPU_SLOT_SHARED, "gpu.Shared", "shared:"},
               {GPU_SLOT_STREAM, "gpu.Stream", "stream:"},
               {GPU_SLOT_EVENT, "gpu.Event", "event:"},
               {GPU_SLOT_RECORDING, "gpu.Recording", "recording:"},
               {GPU_SLOT_DEVICE, "gpu.Device", "device:"}};
  const void *metatable = lua_getmetatable(L, SUBJECT) ? lua_topointer(L, -1) : NULL;
  for (size_t i = 0; i < GPU_COUNT(types); i++, lua_settop(L, NAME)) {
    if (metatable == state->metatables[types[i].slot]) {
      lua_pushstring(L, types[i].name);
      lua_replace(L, NAME);
    }
    gpu_lua_push_slot(L, state, types[i].slot);
    if (lua_getfield(L, -1, "__index") == LUA_TFUNCTION) lua_getupvalue(L, -1, 2);
    look_in(L, types[i].prefix);
  }
  if (gpu_lua_push_slot(L, state, GPU_SLOT_CLUSTER) == LUA_TTABLE && lua_getmetatable(L, -1)) {
    lua_getfield(L, -1, "__index");
    look_in(L, "cluster:");
    if (lua_rawequal(L, -2, SUBJECT)) {
      lua_pushliteral(L, "gpu.Cluster");
      lua_replace(L, NAME);
    }
  }
  lua_settop(L, NAME);
  lua_getfield(L, lua_upvalueindex(2), "group");
  look_in(L, "gpu.group.");
  lua_getfield(L, lua_upvalueindex(2), "atomic");
  look_in(L, "gpu.atomic.");
  lua_getfield(L, lua_upvalueindex(2), "gl");
  look_in(L, "gpu.gl.");
  lua_getfield(L, lua_upvalueindex(2), "math");
  look_in(L, "gpu.math.");
  lua_getfield(L, lua_upvalueindex(2), "linalg");
  look_in(L, "gpu.linalg.");
  lua_pushvalue(L, lua_upvalueindex(2));
  look_in(L, "gpu.");
}

static int help(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  lua_settop(L, SUBJECT);
  if (lua_type(L, SUBJECT) == LUA_TSTRING) {
    lua_pushvalue(L, SUBJECT);
  } else {
    lua_pushnil(L);
    if (!lua_isnil(L, SUBJECT) && !lua_rawequal(L, SUBJECT, lua_upvalueindex(2))) {
      name_subject(L, state);
      luaL_argexpected(L, !lua_isnil(L, NAME), SUBJECT, "a name, or a function or object of gpu");
    }
  }
  gpu_planner_call(L, state, "gpu.help", "text", 1);
  fwrite(lua_tostring(L, -1), 1, lua_rawlen(L, -1), stdout);
  fflush(stdout);
  return 0;
}

void gpu_lua_set_help(lua_State *L, gpu_state *state) {
  lua_pushlightuserdata(L, state);
  lua_pushvalue(L, -2);
  lua_pushcclosure(L, help, 2);
  lua_setfield(L, -2, "help");
}

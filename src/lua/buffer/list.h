/* Making a long list of numbers without two calls of Lua for each, which would be most of the time
 * that `totable` takes. */
#ifndef GPU_LUA_LIST_H
#define GPU_LUA_LIST_H

#include <lua.h>
#include <stdbool.h>

/* One value in a table's array, as Lua 5.4 lays it out on a 64-bit machine. */
typedef struct {
  union {
    lua_Number number;
    lua_Integer integer;
  } value;
  unsigned char tag[sizeof(lua_Integer)];
} gpu_list_slot;

/* Pushes a table with room for `length` floats, or integers, which the caller fills. Where this Lua
 * has shown that it lays them out as above, returns the slots: each is then set to a copy of the
 * first with another `value`, before any script runs. Otherwise returns NULL. */
gpu_list_slot *gpu_lua_push_list(lua_State *L, int length, bool floats);

#endif

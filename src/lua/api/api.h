/* The C API of Lua 5.4, on whichever Lua a file is compiled for. What cannot be had on all of them
 * is behind the functions here. docs/luas.md has the design. */
#ifndef GPU_LUA_API_H
#define GPU_LUA_API_H

#include "base/text.h"

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdint.h>

#define GPU_LUAJIT (LUA_VERSION_NUM == 501)
#define GPU_LUA_CLOSES (LUA_VERSION_NUM >= 504) /* it has lua_toclose */

#include "lua/api/weak.h"

#if GPU_LUAJIT
#include "lua/api/luajit.h"
#endif
#if !GPU_LUA_CLOSES
#include "lua/api/older.h"
#endif

_Static_assert(sizeof(lua_Integer) == 8 && sizeof(lua_Number) == 8,
               "gpu needs a Lua with 64-bit integers and floats");

/* Raises unless the running Lua is the one that the module was built for. */
void gpu_lua_check_version(lua_State *L);

/* Pushes a thread that has the hook of the main one, and gives it. */
lua_State *gpu_lua_push_main(lua_State *L);

/* `owner` is the first upvalue of all the module's functions. */
bool gpu_lua_in_finalizer(lua_State *main, const void *owner);

/* What tells a C function from all others, in any state; 0 for another value. */
uintptr_t gpu_lua_builtin(lua_State *L, int index);

/* Replaces the text with the bytecode of the Lua function on top. */
void gpu_lua_dump(lua_State *L, gpu_text *text);

/* Calls `note` for each C function of the standard libraries, with names such as "math." and "sin".
 * It must not raise. */
typedef void (*gpu_builtin_note)(const char *prefix, const char *name, uintptr_t builtin,
                                 void *data);
void gpu_lua_list_builtins(gpu_builtin_note note, void *data);

/* Pushes a new copy of the library that `open` makes, and leaves the script's as it is. */
void gpu_lua_push_library(lua_State *L, lua_CFunction open);

#endif

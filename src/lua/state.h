/* What the module keeps for one lua_State, and the helpers that all its types use.
 *
 * Every function that Lua calls has the state as its first upvalue. Whatever allocates can run a
 * finalizer, and so free a buffer: do those things first, and only then resolve handles. */
#ifndef GPU_LUA_STATE_H
#define GPU_LUA_STATE_H

#include "core/session.h"
#include "lua/api/api.h"
#include "luagpu.h"

/* Metatables, then other values that the state keeps. */
typedef enum {
  GPU_SLOT_BUFFER,
  GPU_SLOT_SHAPE,
  GPU_SLOT_COMPLEX,
  GPU_SLOT_TEXTURE,
  GPU_SLOT_SHARED, /* a texture or a buffer of OpenGL's */
  GPU_SLOT_PROGRAM,
  GPU_SLOT_MODULE,
  GPU_SLOT_KERNEL,
  GPU_SLOT_FUNCTION, /* a kernel made from a Lua function */
  GPU_SLOT_STREAM,
  GPU_SLOT_RUN, /* a call of stream:run that has not returned */
  GPU_SLOT_EVENT,
  GPU_SLOT_RECORDING,
  GPU_SLOT_JOB,
  GPU_SLOT_SCRATCH,
  GPU_SLOT_DEVICE,
  GPU_SLOT_DEVICES,    /* each context's table, and each table's context */
  GPU_SLOT_PRINTERS,   /* metatables that print plain data, by the name of the form */
  GPU_SLOT_LOG,        /* the `log` setting, when it is a function */
  GPU_SLOT_FAMILIES,   /* the globals of lua/gpu/array */
  GPU_SLOT_KEPT,       /* as keys, the operations' rules and kernels, which last with the state */
  GPU_SLOT_APPLIED,    /* the kernels of the functions that operations have applied */
  GPU_SLOT_PROTOTYPES, /* the numbers of Lua functions, by closure and by bytecode */
  GPU_SLOT_GENERATED,  /* the kernels built from generated source, held weakly */
  GPU_SLOT_JOBS,       /* those that the worker may still touch */
  GPU_SLOT_TAPE,       /* the gradient's tape that hears operations, or false */
  GPU_SLOT_GUARD,      /* the one whose buffers no kernel may take, or false */
  GPU_SLOT_MADE,       /* as weak keys, the buffers that the fused call has made */
  GPU_SLOT_GRAPH,      /* the module of its graph, once that is loaded */
  GPU_SLOT_CLUSTER,    /* what gpu.cluster gives, once it has been called */
  GPU_SLOT_COUNT
} gpu_slot;

typedef enum { GPU_LOG_OFF, GPU_LOG_WARNING, GPU_LOG_INFO, GPU_LOG_FUNCTION } gpu_log_level;

typedef struct gpu_run {
  const lua_State *thread;
  gpu_stream *stream;
  struct gpu_run *next;
  bool of_finalizer;
} gpu_run;

/* Whether GPU_SLOT_TAPE and GPU_SLOT_GUARD have a tape, and whether a finalizer put it there. */
typedef struct {
  bool hears, guards, of_finalizer;
} gpu_taping;

/* Adds functions to gpu.native, the table on top of a new planner. */
typedef void (*gpu_natives)(lua_State *planner);

typedef struct {
  gpu_session session;
  bool closed;
  lua_State *main, *planner;
  void (*close_planner)(lua_State *planner);
  gpu_natives add_natives; /* those that look at the script's values */
  lua_Hook hook_before_wait;
  int slots[GPU_SLOT_COUNT]; /* references in the registry */
  const void *metatables[GPU_SLOT_COUNT];
  lua_Integer prototypes; /* how many functions have been given a number */
  char selector[256];
  gpu_context *default_context;
  gpu_log_level log_level;
  bool warned_of_cpu;
  gpu_run *runs; /* the latest first */
  gpu_taping taping;
  bool fusing, in_graph; /* a fused call is running; the code of its graph is */
  struct {
    int events, cells, numbers; /* since that graph was last empty */
  } held;
  int last_made;            /* how many buffers the last fused call made */
  lua_Integer nested_calls; /* of fused functions, so far */
  bool limited;
  luagpu_Limits limits;
  gpu_text table_words; /* the lists that the Lua kernel being launched reads */
  gpu_text bytecode;    /* of the last function that was dumped */
} gpu_state;

extern const char *const gpu_log_names[];

/* Pushes this Lua state's record. A fresh one is kept once it is complete and on top. */
gpu_state *gpu_lua_open_state(lua_State *L, bool *fresh);
void gpu_lua_keep_state(lua_State *L);

/* The running function's state. Raises once that is closed, which a late finalizer can see. */
gpu_state *gpu_lua_state(lua_State *L);
static inline gpu_state *gpu_lua_any_state(lua_State *L) {
  return lua_touserdata(L, lua_upvalueindex(1));
}

static inline int gpu_lua_push_slot(lua_State *L, const gpu_state *state, gpu_slot slot) {
  return lua_rawgeti(L, LUA_REGISTRYINDEX, state->slots[slot]);
}
void gpu_lua_set_slot(lua_State *L, gpu_state *state, gpu_slot slot); /* pops the value */

/* Adds functions to the table on top, with the state as their upvalue. */
void gpu_lua_set_functions(lua_State *L, gpu_state *state, const luaL_Reg *functions);

/* Makes the metatable of a type. With `methods`, an __index among the metamethods finds their
 * table as its second upvalue, and without one that table is the __index. */
void gpu_lua_define(lua_State *L, gpu_state *state, gpu_slot type, const char *name,
                    const luaL_Reg *metamethods, const luaL_Reg *methods);

/* Pushes a zeroed object of a type. */
void *gpu_lua_new(lua_State *L, const gpu_state *state, gpu_slot type, size_t size, int values);

static inline void *gpu_lua_test(lua_State *L, const gpu_state *state, int index, gpu_slot type) {
  void *object = lua_touserdata(L, index);
  if (!object || !lua_getmetatable(L, index)) return NULL;
  bool matches = lua_topointer(L, -1) == state->metatables[type];
  lua_pop(L, 1);
  return matches ? object : NULL;
}
void *gpu_lua_check(lua_State *L, const gpu_state *state, int index, gpu_slot type);

/* The name of a value's type in messages. It may push one value. */
const char *gpu_lua_type_name(lua_State *L, int index);

/* Raises "gpu: kind: detail" at the caller's line. */
_Noreturn void gpu_lua_raise(lua_State *L, const gpu_error *error);
_Noreturn void gpu_lua_fail(lua_State *L, gpu_error_kind kind, const char *format, ...)
    GPU_PRINTF(3, 4);
_Noreturn void gpu_lua_bad_argument(lua_State *L, int index, const char *format, ...)
    GPU_PRINTF(3, 4);
_Noreturn void gpu_lua_bad_argument_to(lua_State *L, int position, const char *function,
                                       const char *text);

/* Pushes `nil, reason` for trouble with a file, and raises any other error. */
int gpu_lua_file_failure(lua_State *L, const gpu_error *error);

/* Writes the text to the path that is argument 2, and pushes the outcome. */
int gpu_lua_save_text(lua_State *L, const gpu_state *state, const char *text);

/* Raises `not allowed` if a limit of the host's is set. `what` is in the plural. */
static inline void gpu_lua_forbid(lua_State *L, bool limit, const char *what) {
  if (limit) gpu_lua_fail(L, GPU_NOT_ALLOWED, "the host does not allow %s", what);
}

static inline bool gpu_lua_allows_gl(const gpu_state *state) {
  return !state->limited || state->limits.allow_gl;
}

/* Raises unless the value is a function, or has a __call. */
void gpu_lua_check_callable(lua_State *L, int index);

/* Raises unless the device can be used, and sends its work to this coroutine's stream. */
void gpu_lua_ready(lua_State *L, gpu_context *context);

/* Raises unless argument `index` is absent, or a table whose keys are all among `keys`. */
bool gpu_lua_check_options(lua_State *L, int index, const char *const *keys);

/* A string without NULs, which would cut a path or a name short. */
const char *gpu_lua_check_text(lua_State *L, int index);

void gpu_lua_log(lua_State *L, const gpu_state *state, gpu_log_level level, const char *message);

/* For the table on top. `mode` is as for __mode. */
void gpu_lua_make_weak(lua_State *L, const char *mode);

/* These read a field of the table on top. A choice is the place of the field's text among `names`,
 * or else of the NULL that ends them. */
bool gpu_lua_get_flag(lua_State *L, const char *key);
int gpu_lua_get_choice(lua_State *L, const char *key, const char *const *names);

static inline void gpu_lua_set_text(lua_State *L, const char *key, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}
static inline void gpu_lua_set_integer(lua_State *L, const char *key, uint64_t value) {
  lua_pushinteger(L, (lua_Integer)value);
  lua_setfield(L, -2, key);
}
static inline void gpu_lua_set_boolean(lua_State *L, const char *key, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, key);
}

#endif

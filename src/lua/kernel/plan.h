/* A Lua kernel, compiled for one set of types: what to read at a launch, what to verify, and how
 * to pass it. A plan is a userdata that holds all of its arrays. */
#ifndef GPU_LUA_PLAN_H
#define GPU_LUA_PLAN_H

#include "core/program/bounds.h"
#include "lua/buffer/buffer.h"
#include "lua/kernel/launch.h"

/* The stack of a launch. An operation has its function in place of the size. */
enum { GPU_CALL_KERNEL = 1, GPU_CALL_SIZE, GPU_CALL_FUNCTION = GPU_CALL_SIZE, GPU_CALL_ARGUMENTS };

/* A plan's user values: the strings and objects that its reads name, the compiler's result, its
 * program once that has been asked for, and the kernel object once it has been built. */
enum { GPU_PLAN_ANCHORS = 1, GPU_PLAN_RESULT, GPU_PLAN_PROGRAM, GPU_PLAN_KERNEL };

/* The first words of a launch, as in lua/gpu/compiler/ir/words.lua. Sizes are in Lua's order. */
enum { GPU_WORD_SIZE = 0, GPU_WORD_GROUP = 3, GPU_WORD_SEED = 6, GPU_WORD_LAUNCH, GPU_WORD_TABLES };

/* The largest size that a plan which is not wide takes. */
#define GPU_NARROW (((size_t)1 << 31) - ((size_t)1 << 16))

/* A launch takes the first of these whose assumptions it meets. The first has left out every check
 * that the launch can verify; the second, those that held when one first did not. */
typedef enum { GPU_PLAN_BOLD, GPU_PLAN_CAREFUL, GPU_PLAN_NARROW, GPU_PLAN_WIDE } gpu_plan_level;

typedef enum {
  GPU_STEP_ARGUMENT,
  GPU_STEP_UPVALUE,
  GPU_STEP_BOUND,
  GPU_STEP_FIELD,
  GPU_STEP_ELEMENT
} gpu_read_step;

typedef enum {
  GPU_CLASS_NIL,
  GPU_CLASS_BOOLEAN,
  GPU_CLASS_INTEGER,
  GPU_CLASS_FLOAT,
  GPU_CLASS_TABLE,
  GPU_CLASS_BUFFER,
  GPU_CLASS_STRIDED,
  GPU_CLASS_SHAPE,
  GPU_CLASS_SAME
} gpu_read_class;

/* One value of the script's. The reads below a table follow it, `extent` with itself. */
typedef struct {
  gpu_read_step step;
  gpu_read_class expected;
  int extent;
  lua_Integer index;    /* of the argument, the upvalue or the field */
  int key, owner, same; /* anchors, or -1: a field's name, whose upvalue, what it must be */
                        /* An upvalue with no owner is of the function at GPU_CALL_FUNCTION. */
  const void *metatable;
  bool written; /* a buffer's elements may not repeat */
  bool closed;  /* a table may have no fields but those that are read */
  int ends;     /* the anchor "__index" if that may give nothing after the last element, or -1 */
  lua_Integer least, most;
  gpu_type type;
  int rank;
  int word, state, length, start, identity; /* where these go, or -1 */
  int words;                                /* in the record of one element */
  const gpu_buffer *buffer;                 /* as last read */
} gpu_read;

typedef struct {
  enum {
    GPU_SOURCE_WORD,
    GPU_SOURCE_BUFFER,
    GPU_SOURCE_SHARED,
    GPU_SOURCE_BOUND,
    GPU_SOURCE_TABLES,
    GPU_SOURCE_STATUS,
    GPU_SOURCE_OPERATION /* sets the argument and its block itself */
  } kind;
  int index;   /* of the word, the read or the step */
  size_t size; /* of the value, or of one shared element */
  int32_t count;
} gpu_source_of_argument;

/* A message that is due when a word of the launch reaches a magnitude; with a word of -1, at once.
 */
typedef struct {
  int entry, word;
  bool is_float;
  double from;
} gpu_warning;

typedef struct gpu_plan {
  struct gpu_plan *next;
  gpu_context *context;
  gpu_plan_level level;
  int dimensions, given;
  bool doubles, cooperative, whole_launch, has_tables;
  uint64_t loop_steps;             /* the host's limit when it was compiled */
  gpu_type result;                 /* of a function that an operation applies */
  size_t lanes;                    /* in that operation's wide loads */
  size_t most_items;               /* in a group that is chosen for it */
  const gpu_kernel_object *object; /* NULL until the first launch needs it */
  int anchor_count, read_count, step_count, claim_count, count;
  int binding_count, warning_count; /* a warning that has been logged is taken out */
  gpu_read *reads;
  gpu_read *bindings; /* the ways to the functions that were bound, which only a warning needs */
  gpu_warning *warnings;
  gpu_bound *steps;
  gpu_claim *claims;
  gpu_source_of_argument *sources;
  gpu_argument *arguments;
  gpu_block **blocks;
  int64_t *words;
} gpu_plan;

/* plan.c */

/* Replaces the compiler's result on top with a plan. `values` holds the objects that it names. */
gpu_plan *gpu_lua_make_plan(lua_State *L, lua_State *values);

/* Builds the kernel of the plan at `index`. */
void gpu_lua_build_plan(lua_State *L, gpu_state *state, int index, const char *name);

/* Pushes the job that compiles it in the background, or nil if it has been compiled. */
void gpu_lua_start_plan(lua_State *L, gpu_state *state, int index, const char *name);

/* gather.c */
typedef enum { GPU_GATHER_MISMATCH, GPU_GATHER_NARROW, GPU_GATHER_WIDE } gpu_gathered;

/* Reads a launch's values into the plan's words and the state's `table_words`, unless their types
 * are not the plan's. `anchors` is a stack index. It runs no script and no finalizer. */
gpu_gathered gpu_lua_gather(lua_State *L, gpu_state *state, gpu_plan *plan, int anchors);

/* Pushes the value of a read that starts from an upvalue or a bound table, perhaps above others. */
static inline void gpu_lua_push_root(lua_State *L, const gpu_read *read, int anchors) {
  if (read->owner < 0)
    lua_pushvalue(L, GPU_CALL_FUNCTION);
  else
    lua_rawgeti(L, anchors, read->owner);
  if (read->step == GPU_STEP_UPVALUE) lua_getupvalue(L, -1, (int)read->index);
}

/* Pushes the value of a read of a field, and gives its type. */
static inline int gpu_lua_push_field(lua_State *L, int table, const gpu_read *read, int anchors) {
  if (read->key < 0) return lua_rawgeti(L, table, read->index);
  lua_rawgeti(L, anchors, read->key);
  return lua_rawget(L, table);
}

/* queue.c */

/* From the size as given, in Lua's order, to the device's, with a group and whole groups. */
void gpu_plan_shape(gpu_plan *plan, const gpu_launch *given, gpu_launch *launch);

/* Queues a plan that has been gathered, verified and built, or raises. False means that garbage
 * has been collected, and all must be done again. */
bool gpu_lua_queue_plan(lua_State *L, gpu_state *state, gpu_plan *plan, gpu_launch *launch,
                        bool group_given, int attempt);

/* function.c */
void gpu_lua_define_functions(lua_State *L, gpu_state *state);
int gpu_make_function(lua_State *, gpu_state *, gpu_context *, int);

/* Replaces the gpu.compiler.Operation on top with a kernel for every closure of the function at
 * GPU_CALL_FUNCTION. `kind` names it if that is a built-in. */
void gpu_lua_push_applied(lua_State *L, gpu_state *state, gpu_context *context, const char *kind);

/* globals.c: runs the script's __index functions, for the globals that the kernel at
 * GPU_CALL_KERNEL takes from those. */
void gpu_lua_fetch_globals(lua_State *L);

/* variants.c: such a kernel's plan for the arguments up to `last`, gathered and verified. */
gpu_plan *gpu_lua_plan_applied(lua_State *L, gpu_state *state, int last, bool built);

#endif

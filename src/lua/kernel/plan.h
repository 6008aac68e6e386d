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
enum {
  GPU_WORD_SIZE = 0,
  GPU_WORD_GROUP = GPU_MAX_RANK,
  GPU_WORD_SEED = GPU_WORD_GROUP + 3,
  GPU_WORD_LAUNCH,
  GPU_WORD_TABLES,
  GPU_WORD_ITEMS
};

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
  GPU_STEP_ELEMENT,
  GPU_STEP_OPTION, /* one class that a choice may have */
  GPU_STEP_LENGTH  /* a dimension of a buffer, which must be `least` */
} gpu_read_step;

typedef enum {
  GPU_CLASS_NIL,
  GPU_CLASS_BOOLEAN,
  GPU_CLASS_INTEGER,
  GPU_CLASS_FLOAT,
  GPU_CLASS_COMPLEX,
  GPU_CLASS_TABLE,
  GPU_CLASS_BUFFER,
  GPU_CLASS_STRIDED,
  GPU_CLASS_SHAPE,
  GPU_CLASS_TEXTURE,
  GPU_CLASS_SAME,
  GPU_CLASS_CHOICE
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
  bool keyed;   /* its records start with their keys, by which they are sorted */
  bool whole;   /* its table may have no keys but integers */
  int ends;     /* the anchor "__index" if that may give nothing after the last element, or -1 */
  lua_Integer least, most;
  gpu_type type;
  int rank;
  int form;                                          /* of a texture */
  int word, state, length, start, identity, entries; /* where these go, or -1 */
  int words;                                         /* in the record of one element */
  const gpu_buffer *buffer;                          /* as last read */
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

/* Replaces the compiler's result on top with a plan. `values` holds the objects that it names. */
gpu_plan *gpu_lua_make_plan(lua_State *L, lua_State *values);

/* Builds the kernel of the plan at `index`. */
void gpu_lua_build_plan(lua_State *L, gpu_state *state, int index, const char *name);

/* Pushes the job that compiles it in the background, or nil if it has been compiled. */
void gpu_lua_start_plan(lua_State *L, gpu_state *state, int index, const char *name);

#endif

/* Whole-buffer operations. Each chooses a variant of a program in kernels/ops, and queues its
 * kernels; a variant is compiled when a device first needs it. */
#ifndef GPU_LUA_OPS_H
#define GPU_LUA_OPS_H

#include "core/queue/launch.h"
#include "lua/buffer/buffer.h"

#define GPU_NO_TYPE GPU_TYPE_COUNT /* an operand that is a number, or absent */
#define GPU_MAX_INPUTS 16
#define GPU_OP_ARGUMENTS (3 * GPU_MAX_INPUTS + 8)

/* One program of kernels/ops, on a device. Everything up to `lanes` tells variants apart. */
typedef struct {
  const char *family, *operation; /* static strings */
  gpu_type a, b, compute, result;
  size_t group, steps, lanes;
  lua_State *L;
  gpu_state *state;
  gpu_context *context;
  /* The next launch. */
  int count;
  const char *failure;
  int status; /* the argument, from 1, that takes the status record */
  gpu_argument arguments[GPU_OP_ARGUMENTS];
  const gpu_buffer *buffers[GPU_OP_ARGUMENTS];
  uint64_t words[GPU_OP_ARGUMENTS];
} gpu_op;

/* run.c */

/* Starts an operation with no operands yet, and with `group` chosen for the device. */
void gpu_op_begin(gpu_op *op, lua_State *L, gpu_state *state, gpu_context *context,
                  const char *family, const char *operation);

/* The live buffer that is argument `index`. It must not be pinned, and must be on `context`'s
 * device unless that is NULL. */
const gpu_buffer *gpu_op_operand(lua_State *L, const gpu_state *state, int index,
                                 const gpu_context *context);

/* Raises that two operands do not fit, showing both. */
_Noreturn void gpu_op_mismatch(lua_State *L, const gpu_buffer *a, const gpu_buffer *b,
                               const char *rule);
_Noreturn void gpu_op_mismatch_at(lua_State *L, int index, const gpu_buffer *a, const gpu_buffer *b,
                                  const char *rule);

/* The script's line that the operation was called from. */
void gpu_op_find_caller(lua_State *L, lua_Debug *caller);

/* Logs the message unless one has been logged under this key, so that a loop does not repeat it. */
void gpu_op_log_once(const gpu_op *op, gpu_log_level level, const char *key, const char *message);

/* Pushes a new buffer on the operation's device. */
gpu_buffer *gpu_op_push(gpu_op *op, const gpu_layout *layout);
gpu_buffer *gpu_op_push_flat(gpu_op *op, gpu_type type, size_t count);

/* Waits, and pushes the last element of a buffer that only the operation knows. */
void gpu_op_push_last(gpu_op *op, const gpu_buffer *buffer);

/* Frees a buffer that only the operation knew. */
void gpu_op_discard(gpu_buffer *buffer);

/* Brackets an operation in place, whose own buffers a recording may keep. */
void gpu_op_allow_scratch(const gpu_op *op, bool allowed);

/* Add arguments to the next launch. A buffer, which may be NULL, is its memory and then the index
 * of its first element there. */
void gpu_op_buffer(gpu_op *op, const gpu_buffer *buffer);
void gpu_op_word(gpu_op *op, uint64_t word);
void gpu_op_struct(gpu_op *op, const void *value, size_t size);

/* Adds the status record, in which the kernel reports site 1. `failure` is its template. */
void gpu_op_status(gpu_op *op, const char *failure);

/* Completes the arguments that have been added, gives each one's block, and returns their count.
 * The next that is added starts another launch. */
int gpu_op_take_arguments(gpu_op *op, gpu_block **blocks);

/* Queues `groups` groups of the kernel, whose name is a static string. */
void gpu_op_launch(gpu_op *op, const char *kernel, size_t groups);

static inline size_t gpu_divide_up(size_t count, size_t size) {
  /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no size is 0 */
  return count <= size ? count > 0 : (count - 1) / size + 1;
}

static inline bool gpu_op_on_cpu(const gpu_op *op) {
  return op->group == 1;
}

/* For kernels that go element by element: sets `steps` and `lanes` from the types, and returns the
 * groups for `count` elements. */
size_t gpu_op_spread(gpu_op *op, size_t count);

/* types.c */

/* f16 computes as f32. */
static inline gpu_type gpu_type_computed(gpu_type type) {
  return type == GPU_F16 ? GPU_F32 : type;
}

/* What `/` makes of a type. */
gpu_type gpu_type_as_float(gpu_type type);

/* The unsigned type of the same size, for moving elements without looking at them. */
gpu_type gpu_type_as_bits(gpu_type type);

/* The type of two buffers together, or it raises. */
gpu_type gpu_op_common_type(lua_State *L, const gpu_buffer *a, const gpu_buffer *b);

/* Widens `layout` to the shape that it and `other` broadcast to, or returns false. */
bool gpu_layout_broadcast(gpu_layout *layout, const gpu_layout *other);

#define GPU_BROADCAST_RULE "from the last, dimensions must be equal or 1"

/* As kernels/engines/broadcast.cl takes it. */
typedef struct {
  uint64_t rank, length[GPU_MAX_RANK], steps[GPU_MAX_INPUTS][GPU_MAX_RANK];
} gpu_broadcast;

/* Fills `shape` and adds it to the next launch. Without a `result` its rank is 0. */
void gpu_op_broadcast(gpu_op *op, gpu_broadcast *shape, const gpu_layout *result,
                      const gpu_buffer *const *operands, int count);

/* scan.c: push the elements of a buffer whose u8 flag is 1, and its running sums. */
void gpu_op_push_flagged(lua_State *L, gpu_state *state, const gpu_buffer *source,
                         const gpu_buffer *flags);
gpu_buffer *gpu_op_push_sums(lua_State *L, gpu_state *state, const gpu_buffer *source);

/* Gives buffers their operators and methods. */
void gpu_lua_define_operations(lua_State *L, gpu_state *state);

extern const luaL_Reg gpu_arithmetic_metamethods[], gpu_reduce_methods[], gpu_scan_methods[],
    gpu_sort_methods[], gpu_arrange_methods[], gpu_matmul_methods[];
extern const luaL_Reg gpu_map_methods[], gpu_fold_methods[];
int gpu_lua_map(lua_State *L);
int gpu_make_range(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_random(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_normal(lua_State *, gpu_state *, gpu_context *, int);

#endif

/* The matrix product. A vector is a row on the left and a column on the right. */
#include "core/queue/product.h"
#include "lua/dispatch/ops.h"

#define SIDE 128 /* of the square that one group makes */

/* The same on a device with `short_loops`, and the inner dimension that those are enough for. */
#define SHORT_SIDE 16
#define SHORT_DEPTH 1000000

/* Below this many multiplications, no library repays the time that it takes to load. */
#define LIBRARY_WORK (1 << 24)

static bool suits_library(const gpu_op *op, size_t m, size_t n, size_t k) {
  return op->context->backend->matmul && !op->context->device->short_loops &&
         (double)m * (double)n * (double)k >= LIBRARY_WORK &&
         (op->a == GPU_F32 || (op->a == GPU_F64 && op->context->device->f64));
}

static void log_refusal(const gpu_op *op, const gpu_error *reason) {
  const char *message = lua_pushfstring(op->L, "matmul on %s uses the built-in kernel: %s",
                                        op->context->device->id, reason->text);
  gpu_op_log_once(op, reason->kind == GPU_NOT_SUPPORTED ? GPU_LOG_INFO : GPU_LOG_WARNING, message,
                  message);
  lua_pop(op->L, 1);
}

static gpu_memory memory_of(lua_State *L, const gpu_buffer *buffer) {
  gpu_lua_check_live(L, buffer);
  return (gpu_memory){buffer->block->handle, buffer->offset};
}

static bool queue_by_library(const gpu_op *op, const gpu_buffer *result, const gpu_buffer *a,
                             const gpu_buffer *b, size_t m, size_t n, size_t k) {
  lua_State *L = op->L;
  gpu_lua_ready(L, op->context);
  gpu_product product = {op->a == GPU_F64, m, n, k, memory_of(L, result), memory_of(L, a),
                         memory_of(L, b)};
  gpu_error error;
  bool queued = false;
  if (!gpu_product_offer(&product, result->block, a->block, b->block, &queued, &error))
    gpu_lua_raise(L, &error);
  if (!queued) log_refusal(op, &error);
  return queued;
}

static int matmul(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *a = gpu_op_operand(L, state, 1, NULL);
  const gpu_buffer *b = gpu_op_operand(L, state, 2, a->block->context);
  gpu_lua_check_no_more(L, 3, GPU_STRAY_MESSAGE, "the product is a new buffer");
  const gpu_layout *left = &a->layout, *right = &b->layout;
  if (left->type != right->type)
    gpu_op_mismatch(L, a, b, "the types must be equal; convert one of them");
  if (left->rank > 2 || right->rank > 2 || left->rank + right->rank == 2)
    gpu_op_mismatch(L, a, b, "one must be a matrix, and the other a matrix or a vector");
  size_t m = left->rank == 2 ? left->shape[0] : 1, k = left->shape[left->rank - 1];
  size_t n = right->rank == 2 ? right->shape[1] : 1;
  if (right->shape[0] != k) gpu_op_mismatch(L, a, b, "the inner dimensions must be equal");

  gpu_op op;
  gpu_op_begin(&op, L, state, a->block->context, "matmul", "matmul");
  op.a = op.result = left->type;
  op.compute = gpu_type_is_float(op.a)     ? gpu_type_computed(op.a)
               : gpu_type_sizes[op.a] == 8 ? GPU_U64
                                           : GPU_U32;
  const gpu_device *device = op.context->device;
  if (device->short_loops && k > SHORT_DEPTH)
    gpu_lua_fail(L, GPU_NOT_SUPPORTED,
                 "the driver of %s cuts long loops short, so an inner dimension can be %d at most",
                 device->id, SHORT_DEPTH);
  op.steps = device->short_loops ? SHORT_SIDE : SIDE;
  gpu_layout layout = {op.result, left->rank + right->rank - 2, {left->rank == 2 ? m : n, n}};
  const gpu_buffer *result = gpu_op_push(&op, &layout);
  if (suits_library(&op, m, n, k) && queue_by_library(&op, result, a, b, m, n, k)) return 1;
  gpu_op_buffer(&op, result);
  gpu_op_buffer(&op, a);
  gpu_op_buffer(&op, b);
  gpu_op_word(&op, m);
  gpu_op_word(&op, n);
  gpu_op_word(&op, k);
  gpu_op_launch(&op, "matmul", gpu_divide_up(m, op.steps) * gpu_divide_up(n, op.steps));
  return 1;
}

const luaL_Reg gpu_matmul_methods[] = {{"matmul", matmul}, {NULL, NULL}};

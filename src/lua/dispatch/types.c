/* The type and the shape of a result. */
#include "lua/dispatch/ops.h"

#include <string.h>

gpu_type gpu_type_as_float(gpu_type type) {
  return gpu_type_is_float(type) ? type : gpu_type_sizes[type] <= 2 ? GPU_F32 : GPU_F64;
}

gpu_type gpu_type_as_bits(gpu_type type) {
  static const gpu_type by_size[] = {[1] = GPU_U8, [2] = GPU_U16, [4] = GPU_U32, [8] = GPU_U64};
  return by_size[gpu_type_sizes[type]];
}

gpu_type gpu_op_common_type(lua_State *L, const gpu_buffer *a, const gpu_buffer *b) {
  gpu_type x = a->layout.type, y = b->layout.type;
  if (gpu_type_is_float(x) != gpu_type_is_float(y)) return gpu_type_is_float(x) ? x : y;
  gpu_type wider = gpu_type_sizes[x] > gpu_type_sizes[y] ? x : y;
  if ((x >= GPU_U8) != (y >= GPU_U8) && (wider >= GPU_U8 || gpu_type_sizes[x] == gpu_type_sizes[y]))
    gpu_op_mismatch(L, a, b, "the signed type must be the wider; convert one of them");
  return wider;
}

bool gpu_layout_broadcast(gpu_layout *layout, const gpu_layout *other) {
  gpu_layout both = {layout->type, layout->rank > other->rank ? layout->rank : other->rank, {0}};
  for (int d = 1; d <= both.rank; d++) {
    size_t a = d <= layout->rank ? layout->shape[layout->rank - d] : 1;
    size_t b = d <= other->rank ? other->shape[other->rank - d] : 1;
    if (a != b && a != 1 && b != 1) return false;
    both.shape[both.rank - d] = a == 1 ? b : a;
  }
  *layout = both;
  return true;
}

/* Neighbouring dimensions that all operands cross in the same way become one. */
GPU_RARE void gpu_op_broadcast(gpu_op *op, gpu_broadcast *shape, const gpu_layout *result,
                               const gpu_buffer *const *operands, int count) {
  memset(shape, 0, offsetof(gpu_broadcast, steps) + (size_t)count * sizeof *shape->steps);
  gpu_op_struct(op, &shape->rank, sizeof shape->rank);
  gpu_op_struct(op, shape->length, sizeof shape->length);
  for (int i = 0; i < count; i++) gpu_op_struct(op, shape->steps[i], sizeof shape->steps[i]);
  uint64_t strides[GPU_MAX_INPUTS], steps[GPU_MAX_INPUTS];
  for (int i = 0; i < count; i++) strides[i] = 1;
  for (int d = 1; result && d <= result->rank; d++) {
    uint64_t length = result->shape[result->rank - d], last = shape->rank - 1;
    if (length == 1) continue;
    bool joins = shape->rank > 0;
    for (int i = 0; i < count; i++) {
      const gpu_layout *own = &operands[i]->layout;
      bool repeats = d > own->rank || own->shape[own->rank - d] == 1;
      steps[i] = repeats ? 0 : strides[i];
      strides[i] *= repeats ? 1 : length;
      joins = joins && steps[i] == shape->steps[i][last] * shape->length[last];
    }
    if (joins) {
      shape->length[last] *= length;
    } else {
      for (int i = 0; i < count; i++) shape->steps[i][shape->rank] = steps[i];
      shape->length[shape->rank++] = length;
    }
  }
}

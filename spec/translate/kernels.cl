// Kernels of the kinds that people write, for kernels_spec.lua.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define TILE 4

size_t flat_index(void) {
  return (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
         get_global_id(0);
}

kernel void count_visits(global int *visits) {
  visits[flat_index()] += 1;
}

kernel void visit_twice(global int *visits) {
  count_visits(visits);
  count_visits(visits);
}

kernel void describe(global uint *out) {
  if (flat_index() != get_global_size(0) * get_global_size(1) - 1) return;
  for (uint d = 0; d < 3; d++) {
    uint8 facts = (uint8)(get_global_size(d), get_global_id(d), get_local_size(d), get_local_id(d),
                          get_num_groups(d), get_group_id(d), get_global_offset(d), get_work_dim());
    vstore8(facts, d, out);
  }
}

kernel void group_sums(global const int *in, global long *sums, local char *marks,
                       local long *partial) {
  size_t item = get_local_id(0);
  marks[item] = 1;
  partial[item] = in[get_global_id(0)];
  for (size_t reach = get_local_size(0) / 2; reach > 0; reach >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < reach) partial[item] += partial[item + reach] * marks[item + reach];
  }
  if (item == 0) sums[get_group_id(0)] = partial[0];
}

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void
multiply(__global const float *a, __constant float *b, __global float *restrict c, const int n) {
  __local float left[TILE][TILE], right[TILE][TILE + 1];
  const int x = get_local_id(0), y = get_local_id(1);
  const int column = get_global_id(0), row = get_global_id(1);
  float sum = 0.0f;
  for (int start = 0; start < n; start += TILE) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < TILE; k++) sum = mad(left[y][k], right[k][x], sum);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

kernel void histogram(global const int *in, global uint *counts) {
  local uint bins[8];
  if (get_local_id(0) < 8) bins[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&bins[in[get_global_id(0)] & 7]);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) < 8) atomic_add(counts + get_local_id(0), bins[get_local_id(0)]);
}

void add_float(volatile global float *sum, float x) {
  union {
    uint bits;
    float value;
  } seen, next;
  do {
    seen.bits = atomic_or((volatile global uint *)sum, 0);
    next.value = seen.value + x;
  } while (atomic_cmpxchg((volatile global uint *)sum, seen.bits, next.bits) != seen.bits);
}

kernel void atomics(volatile global int *narrow, global long *wide, global float *real) {
  int i = get_global_id(0);
  atomic_sub(narrow, i);
  atomic_dec(narrow + 1);
  atomic_min(narrow + 2, 5 - i);
  atomic_max((volatile global uint *)narrow + 3, 5 - i);
  atomic_or(narrow + 4, 1 << i % 8);
  atomic_and(narrow + 5, ~(1 << i % 4));
  atomic_xor(narrow + 6, i + 1);
  atomic_add(narrow + 7, atomic_xchg(narrow + 8, 3));
  mem_fence(CLK_GLOBAL_MEM_FENCE);
#ifdef cl_khr_int64_extended_atomics
  atom_add(wide, (long)i << 32);
  atom_min(wide + 1, -((long)i << 33));
  atom_max(wide + 2, ((long)i << 33) - 9);
  atom_inc(wide + 3);
  atom_cmpxchg(wide + 4, 0L, 1L << 40);
#endif
  add_float(real, 0.5f);
  atomic_xchg(real + 1, 2.5f);
}

kernel void reverse_pairs(global const int2 *in, global int2 *out) {
  local int2 tile[8];
  size_t item = get_local_id(0);
  prefetch(in, 8);
  event_t copied = async_work_group_copy(tile, in + 8 * get_group_id(0), 8, 0);
  wait_group_events(1, &copied);
  tile[item] = tile[item].yx;
  tile[item + 4].xy = tile[item + 4].yx;
  barrier(CLK_LOCAL_MEM_FENCE);
  copied = async_work_group_strided_copy(out + get_group_id(0), tile, 8, 2, 0);
  wait_group_events(1, &copied);
}

typedef struct {
  float3 centre;
  float radius;
} Sphere;

kernel void hit(global const Sphere *spheres, float4 ray, global float *distances) {
  Sphere sphere = spheres[get_global_id(0)];
  float along = dot(sphere.centre, normalize(ray.xyz));
  float square = sphere.radius * sphere.radius - dot(sphere.centre, sphere.centre) + along * along;
  distances[get_global_id(0)] = square < 0 ? -1 : round(along - sqrt(square));
}

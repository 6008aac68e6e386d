// The device's side of the status record. src/core/stream/status.h has its layout.

#define gpu_unlikely(condition) __builtin_expect(condition, 0)

// True for the first item that fails.
int gpu_claim(global ulong *status) {
  return atomic_xchg((volatile global uint *)status, 1u) == 0;
}

// Room for a printed line, or null. The count of words stays near the end once it has passed it.
global ulong *gpu_reserve(global ulong *status, uint words) {
  const uint first = 40, capacity = 1 << 17;
  volatile global uint *used = (volatile global uint *)status + 1;
  uint start = atomic_add(used, words);
  if (start + words <= capacity) return status + first + start;
  if (start < capacity) status[first + start] = 0;
  atomic_min(used, capacity + 1);
  return 0;
}

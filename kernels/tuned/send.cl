// Combining a value into an element as one step, for pick.cl. A has SIZE bytes, and C has 4 or 8.
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#if SIZE == 8
#define WORD ulong
#define ADD atom_add
#define SWAP atom_cmpxchg
#else
#define WORD uint
#define ADD atomic_add
#define SWAP atomic_cmpxchg
#endif

// Swaps the word that holds an element until no other item has come between. The first swap only
// reads it.
#define SWAP_IN(space, type, at, changed)                                                          \
  const uint count = sizeof(WORD) / sizeof(type),                                                  \
             slot = (uint)((size_t)at / sizeof(type)) % count;                                     \
  volatile space WORD *word = (volatile space WORD *)(at - slot);                                  \
  union {                                                                                          \
    WORD whole;                                                                                    \
    type parts[sizeof(WORD) / sizeof(type)];                                                       \
  } next;                                                                                          \
  for (WORD seen = SWAP(word, (WORD)0, (WORD)0), found;; seen = found) {                           \
    next.whole = seen;                                                                             \
    _Pragma("unroll") for (uint k = 0; k < count; k++) if (k == slot) next.parts[k] = changed;     \
    if (next.whole == seen) return;                                                                \
    found = SWAP(word, seen, next.whole);                                                          \
    if (found == seen) return;                                                                     \
  }

void send(global A *at, C value) {
#if ADDS && SIZE >= 4 && !FLOAT
  ADD((volatile global WORD *)at, (WORD)value);
#elif ADDS && SIZE >= 4 && defined(__GPU_TRANSLATED__)
  __gpu_float_atomic_add(at, value);
#elif ADDS && SIZE == 4 && defined(__NV_CL_C_VERSION)
  __asm__ volatile("red.global.add.f32 [%0], %1;" : : "l"(at), "f"(value) : "memory");
#else
  SWAP_IN(global, A, at, store(combine(A_TAKEN(next.parts[k]), value)))
#endif
}

void send_locally(local C *at, C value) {
#if GROUP == 1
  *at = combine(*at, value);
#elif ADDS && !FLOAT
  ADD((volatile local WORD *)at, (WORD)value);
#elif ADDS && defined(__GPU_TRANSLATED__)
  __gpu_float_atomic_add(at, value);
#else
  SWAP_IN(local, C, at, combine(next.parts[k], value))
#endif
}

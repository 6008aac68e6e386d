// Atomics on 32 and 64 bits. The vendors have most of the wide ones for unsigned words only.

template <class T> __gpu_inline T __gpu_atomic_add(T *p, T x) {
  return (T)atomicAdd((__gpu_unsigned<T> *)p, (__gpu_unsigned<T>)x);
}

template <class T> __gpu_inline T __gpu_atomic_sub(T *p, T x) {
  return __gpu_atomic_add(p, (T)(0 - (__gpu_unsigned<T>)x));
}

template <class T> __gpu_inline T __gpu_atomic_inc(T *p) {
  return __gpu_atomic_add(p, (T)1);
}

template <class T> __gpu_inline T __gpu_atomic_dec(T *p) {
  return __gpu_atomic_add(p, (T)-1);
}

template <class T> __gpu_inline T __gpu_atomic_and(T *p, T x) {
  return (T)atomicAnd((__gpu_unsigned<T> *)p, (__gpu_unsigned<T>)x);
}

template <class T> __gpu_inline T __gpu_atomic_or(T *p, T x) {
  return (T)atomicOr((__gpu_unsigned<T> *)p, (__gpu_unsigned<T>)x);
}

template <class T> __gpu_inline T __gpu_atomic_xor(T *p, T x) {
  return (T)atomicXor((__gpu_unsigned<T> *)p, (__gpu_unsigned<T>)x);
}

template <class T> __gpu_inline T __gpu_atomic_xchg(T *p, T x) {
  return __gpu_bits<T>(atomicExch((__gpu_unsigned<T> *)p, __gpu_bits<__gpu_unsigned<T>>(x)));
}

template <class T> __gpu_inline T __gpu_atomic_cmpxchg(T *p, T expected, T x) {
  return (T)atomicCAS((__gpu_unsigned<T> *)p, (__gpu_unsigned<T>)expected, (__gpu_unsigned<T>)x);
}

template <class T> __gpu_inline T __gpu_atomic_min(T *p, T x) {
  return atomicMin(p, x);
}
template <class T> __gpu_inline T __gpu_atomic_max(T *p, T x) {
  return atomicMax(p, x);
}
#ifdef __HIP__
// Older releases of HIP lack these two for signed 64-bit words.
template <> __device__ inline long long __gpu_atomic_min(long long *p, long long x) {
  return __atomic_fetch_min(p, x, __ATOMIC_RELAXED);
}
template <> __device__ inline long long __gpu_atomic_max(long long *p, long long x) {
  return __atomic_fetch_max(p, x, __ATOMIC_RELAXED);
}
#endif

// NVIDIA's cards add doubles in one instruction from sm_60 on. Earlier ones swap bits instead.
template <class T> __gpu_inline T __gpu_atomic_add_float(T *p, T x) {
  return atomicAdd(p, x);
}
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
__gpu_inline double __gpu_atomic_add_float(double *p, double x) {
  for (unsigned long long seen = 0, found;; seen = found) {
    double old = __gpu_bits<double>(seen);
    found = atomicCAS((unsigned long long *)p, seen, __gpu_bits<unsigned long long>(old + x));
    if (found == seen) return old;
  }
}
#endif

// Goes before each operation's file. lua/gpu/engines defines the macros that fit it to its types.
// Where a file has the operands A and B and the result R:
//   A             the type in memory, which is ushort for f16 and bf16
//   A_VALUE(x)    that as a number          TO_R(x)   a number as R
// and C, the type that is computed in, with FLOAT and its BITS.
//
// A group has GROUP items and works on one stretch of memory. On a CPU that is one item, and the
// same code becomes a plain loop. No group waits for another, but in chain.cl.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
// Asks for few enough registers that this many groups fit a compute unit together.
#ifdef __GPU_PTX__
#define RESIDENT(groups) __attribute__((gpu_resident_groups(groups)))
#else
#define RESIDENT(groups)
#endif
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)

// The elements of one wide load.
#define PACK(type)                                                                                 \
  union {                                                                                          \
    JOIN(type, LANES) whole;                                                                       \
    type at[LANES];                                                                                \
  }

// Local memory has 32 banks; one spare slot in each row keeps strided items off the same bank.
#define PADDED(i) ((i) + ((i) >> 5))

// A bf16 is the upper half of a float. Rounding is to nearest, and ties go to even.
#define from_bf16(bits) as_float((uint)(bits) << 16)
static inline ushort to_bf16(float value) {
  uint bits = as_uint(value);
  return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#if USES_F16
float from_half(ushort bits) {
  return vload_half(0, (const private half *)&bits);
}

ushort to_half(float value) {
  ushort bits;
  vstore_half(value, 0, (private half *)&bits);
  return bits;
}
#endif

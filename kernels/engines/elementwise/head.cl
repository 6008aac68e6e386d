// The element-wise engine: one function on each element. INPUTS(X) is X(n, type in memory) for each
// buffer, from 1, and CALL(AT, position) applies the function to the elements AT(n). The result may
// be the very elements of an input, so nothing is `restrict`. One of the other files here follows.

#define PARAMETER(n, type) global const type *input##n, ulong start##n,
#define SHIFT(n, type) input##n += start##n;
#define FROM_PACK(n) pack##n.at[lane]

#if GROUP == 1
#define STEPS_PARAMETER , ulong steps
#else
#define STEPS_PARAMETER
#define steps 1
#endif
#if TILED
#define TILE_PARAMETER , ulong tile_shift
#else
#define TILE_PARAMETER
#endif

#define ELEMENTWISE                                                                                \
  KERNEL KERNEL_NAME(                                                                              \
      global R *result, ulong result_start,                                                        \
      INPUTS(PARAMETER)                                                                            \
          NUMBERS ulong count STEPS_PARAMETER TILE_PARAMETER WALK_PARAMETERS FUNCTION_PARAMETERS)

// Unless all are dense, the walk's operands are the result, the inputs, and for a script's function
// the positions. STEP_n is an operand's stride along the fastest dimension: 1, 0, or STRIDE(n) for
// any other.
#define STRIDE(n) ((OFFSET)walk[(n + 1) * WALK_RANK])

// One operator, OPERATION, on each element. An operand marked A_NUMBER or B_NUMBER is a number.

C add(C a, C b) {
  return ADD(a, b);
}

C multiply(C a, C b) {
  return MULTIPLY(a, b);
}

C square(C a, C b) {
  return MULTIPLY(a, a);
}

#if FLOAT
C subtract(C a, C b) {
  return a - b;
}

C negate(C a, C b) {
  return -a;
}

C floor_divide(C a, C b) {
  return floor(divide(a, b));
}

C modulo(C a, C b) {
  C rest = fmod(a, b);
  return (rest > 0 ? b < 0 : rest < 0 && b > 0) ? rest + b : rest;
}

C power(C a, C b) {
  return pow(a, b);
}
#else
C subtract(C a, C b) {
  return (C)((WRAPPING)a - (WRAPPING)b);
}

C negate(C a, C b) {
  return subtract(0, a);
}

C modulo(C a, C b) {
  if (b == 0 || (SIGNED && b == (C)-1)) return 0;
  C rest = a % b;
  return SIGNED && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

C floor_divide(C a, C b) {
  if (b == 0) return 0;
  if (SIGNED && b == (C)-1) return negate(a, b);
  return a / b - (SIGNED && a % b != 0 && (a < 0) != (b < 0));
}
#endif

#if A_NUMBER
#define LEFT(element) number(bits)
#else
#define LEFT(element) (C) A_VALUE(element)
#endif
#if B_NUMBER
#define RIGHT(element) number(bits)
#else
#define RIGHT(element) (C) B_VALUE(element)
#endif
#define APPLY(left, right) TO_R(OPERATION(LEFT(left), RIGHT(right)))

#define OPERANDS                                                                                   \
  global R *restrict result, ulong result_start, global const A *restrict a, ulong a_start,        \
      global const B *restrict b, ulong b_start, ulong bits, ulong count

// The operands have the result's count. The result is a whole allocation, and so aligned.
KERNEL flat(OPERANDS) {
  ulong first = get_group_id(0) * (STEPS * GROUP * LANES);
  if ((a_start | b_start) % LANES == 0 && first + STEPS * GROUP * LANES <= count) {
    for (uint step = 0; step < STEPS; step++) {
      ulong i = first + (step * GROUP + (uint)get_local_id(0)) * LANES;
      PACK(A) left;
      PACK(B) right;
      PACK(R) made;
      if (!A_NUMBER) left.whole = *(global const JOIN(A, LANES) *)(a + a_start + i);
      if (!B_NUMBER) right.whole = *(global const JOIN(B, LANES) *)(b + b_start + i);
#pragma unroll
      for (int lane = 0; lane < LANES; lane++) made.at[lane] = APPLY(left.at[lane], right.at[lane]);
      *(global JOIN(R, LANES) *)(result + i) = made.whole;
    }
    return;
  }
  ulong end = min(count, first + STEPS * GROUP * LANES);
#pragma unroll 4
  for (ulong i = first + get_local_id(0); i < end; i += GROUP)
    result[i] = APPLY(a[a_start + i], b[b_start + i]);
}

KERNEL strided(OPERANDS, ulong rank, ulong8 lengths, ulong8 a_strides, ulong8 b_strides) {
  const by_dimension strides[2] = {{a_strides}, {b_strides}};
  ulong first = get_group_id(0) * (STEPS * GROUP * LANES);
  ulong end = min(count, first + STEPS * GROUP * LANES);
  for (ulong i = first + get_local_id(0); i < end; i += GROUP) {
    ulong places[2] = {a_start, b_start};
    LOCATE(i, count, places)
    result[i] = APPLY(a[places[0]], b[places[1]]);
  }
}

// Z is an element with PARTS numbers of the type C: a complex one with two, or else a real one.

#if PARTS == 2
#define Z JOIN(C, 2)
#define FROM_REAL(x) ((Z)((C)(x), (C)0))
#define RE(z) (z).x
#define IM(z) (z).y
INLINE Z times(Z a, Z b) {
  return (Z)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
INLINE Z conjugate(Z a) {
  return (Z)(a.x, -a.y);
}
#else
#define Z C
#define FROM_REAL(x) ((C)(x))
#define RE(z) (z)
#define IM(z) ((C)0)
INLINE Z times(Z a, Z b) {
  return a * b;
}
INLINE Z conjugate(Z a) {
  return a;
}
#endif

#define SQUARED(z) (RE(z) * RE(z) + IM(z) * IM(z))

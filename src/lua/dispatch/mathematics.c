#include "lua/dispatch/mathematics.h"

#include "base/complex_math.h"
#include "lua/buffer/arguments.h"
#include "lua/complex.h"
#include "lua/dispatch/entries.h"

#include <math.h>

static bool has_buffer(lua_State *L, int count) {
  for (int index = 1; index <= count; index++)
    if (gpu_lua_test(L, gpu_lua_any_state(L), index, GPU_SLOT_BUFFER)) return true;
  return false;
}

/* Checks that the arguments are `count` real numbers, and gives the first. */
static double check_reals(lua_State *L, int count) {
  for (int index = 1; index <= count; index++)
    if (lua_type(L, index) != LUA_TNUMBER)
      gpu_lua_bad_argument(L, index, "buffer or real number expected, got %s",
                           gpu_lua_type_name(L, index));
  gpu_lua_check_no_more(L, count + 1, GPU_STRAY_MESSAGE,
                        count == 1 ? "this takes one number" : "nest the calls for more numbers");
  return lua_tonumber(L, 1);
}

/* The one argument, if it is a complex number. */
static const gpu_complex *test_complex(lua_State *L) {
  const gpu_complex *z = gpu_lua_test_complex(L, gpu_lua_any_state(L), 1);
  if (z) gpu_lua_check_no_more(L, 2, GPU_STRAY_MESSAGE, "this takes one number");
  return z;
}

static int give_float(lua_State *L, double value) {
  lua_pushnumber(L, value);
  return 1;
}

static int give_integer(lua_State *L, lua_Integer value) {
  lua_pushinteger(L, value);
  return 1;
}

static int give_complex(lua_State *L, gpu_complex value) {
  gpu_lua_push_complex(L, gpu_lua_any_state(L), value);
  return 1;
}

static double rsqrt_of(double x) {
  return 1 / sqrt(x);
}

static double sigmoid_of(double x) {
  double small = exp(-fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

static int of_float(lua_State *L, double (*real)(double)) {
  return give_float(L, real(check_reals(L, 1)));
}

static int of_either(lua_State *L, double (*real)(double), gpu_complex (*other)(gpu_complex)) {
  const gpu_complex *z = test_complex(L);
  return z ? give_complex(L, other(*z)) : of_float(L, real);
}

static int rounded(lua_State *L, double (*real)(double)) {
  double x = check_reals(L, 1);
  return lua_isinteger(L, 1) ? give_integer(L, lua_tointeger(L, 1)) : give_float(L, real(x));
}

static int absolute(lua_State *L) {
  const gpu_complex *z = test_complex(L);
  if (z) return give_float(L, hypot(z->re, z->im));
  double x = check_reals(L, 1);
  if (!lua_isinteger(L, 1)) return give_float(L, fabs(x));
  lua_Unsigned bits = (lua_Unsigned)lua_tointeger(L, 1);
  return give_integer(L, (lua_Integer)(x < 0 ? 0 - bits : bits));
}

static int sign_of(lua_State *L) {
  double x = check_reals(L, 1);
  int sign = (x > 0) - (x < 0);
  return lua_isinteger(L, 1) ? give_integer(L, sign) : give_float(L, isnan(x) ? x : sign);
}

/* Whether there is a part of one of the `kinds`, or with `none` whether there is not. */
enum { NOT_A_NUMBER = 1, UNBOUNDED = 2 };
static int has_part(lua_State *L, int kinds, bool none) {
  const gpu_complex *given = test_complex(L);
  gpu_complex z = given ? *given : (gpu_complex){check_reals(L, 1), 0};
  int found = (isnan(z.re) || isnan(z.im) ? NOT_A_NUMBER : 0) |
              (isinf(z.re) || isinf(z.im) ? UNBOUNDED : 0);
  lua_pushboolean(L, ((found & kinds) == 0) == none);
  return 1;
}

static int angle_of(lua_State *L) {
  if (lua_isnoneornil(L, 2)) return of_float(L, atan);
  double y = check_reals(L, 2);
  return give_float(L, atan2(y, lua_tonumber(L, 2)));
}

static int length_of(lua_State *L) {
  double x = check_reals(L, 2);
  return give_float(L, hypot(x, lua_tonumber(L, 2)));
}

/* Pushes the greater or the lesser of two numbers: the first of equals, and any NaN. */
static int push_extreme(lua_State *L, int first, int second, bool greater) {
  if (lua_isinteger(L, first) && lua_isinteger(L, second)) {
    lua_Integer a = lua_tointeger(L, first), b = lua_tointeger(L, second);
    return give_integer(L, (greater ? b > a : b < a) ? b : a);
  }
  double a = lua_tonumber(L, first), b = lua_tonumber(L, second);
  return give_float(L, isnan(b) || (greater ? b > a : b < a) ? b : a);
}

static int extreme(lua_State *L, bool greater) {
  check_reals(L, 2);
  return push_extreme(L, 1, 2, greater);
}

static int clamped(lua_State *L) {
  check_reals(L, 3);
  push_extreme(L, 1, 2, true);
  return push_extreme(L, -1, 3, false);
}

static int from_parts(lua_State *L) {
  double re = check_reals(L, 2);
  return give_complex(L, (gpu_complex){re, lua_tonumber(L, 2)});
}

static gpu_complex check_side(lua_State *L, int index) {
  const gpu_complex *z = gpu_lua_test_complex(L, gpu_lua_any_state(L), index);
  if (!z && lua_type(L, index) != LUA_TNUMBER)
    luaL_error(L, "attempt to perform arithmetic on a complex number and a %s value",
               gpu_lua_type_name(L, index));
  return z ? *z : (gpu_complex){lua_tonumber(L, index), 0};
}

static int of_sides(lua_State *L, gpu_complex (*operate)(gpu_complex, gpu_complex)) {
  gpu_complex a = check_side(L, 1);
  return give_complex(L, operate(a, check_side(L, 2)));
}

/* X(name, group of its operation, most arguments, what it does with numbers) */
#define SHARED(X)                                                                                  \
  X(abs, methods, 1, absolute(L))                                                                  \
  X(exp, methods, 1, of_either(L, exp, gpu_complex_exp))                                           \
  X(log, methods, 1, of_either(L, log, gpu_complex_log))                                           \
  X(sqrt, methods, 1, of_either(L, sqrt, gpu_complex_sqrt))
#define OTHERS(X)                                                                                  \
  X(rsqrt, methods, 1, of_float(L, rsqrt_of))                                                      \
  X(expm1, methods, 1, of_float(L, expm1))                                                         \
  X(log1p, methods, 1, of_float(L, log1p))                                                         \
  X(log2, methods, 1, of_float(L, log2))                                                           \
  X(log10, methods, 1, of_float(L, log10))                                                         \
  X(sin, methods, 1, of_float(L, sin))                                                             \
  X(cos, methods, 1, of_float(L, cos))                                                             \
  X(tan, methods, 1, of_float(L, tan))                                                             \
  X(asin, methods, 1, of_float(L, asin))                                                           \
  X(acos, methods, 1, of_float(L, acos))                                                           \
  X(atan, methods, 2, angle_of(L))                                                                 \
  X(sinh, methods, 1, of_float(L, sinh))                                                           \
  X(cosh, methods, 1, of_float(L, cosh))                                                           \
  X(tanh, methods, 1, of_float(L, tanh))                                                           \
  X(erf, methods, 1, of_float(L, erf))                                                             \
  X(sigmoid, methods, 1, of_float(L, sigmoid_of))                                                  \
  X(floor, methods, 1, rounded(L, floor))                                                          \
  X(ceil, methods, 1, rounded(L, ceil))                                                            \
  X(round, methods, 1, rounded(L, rint))                                                           \
  X(sign, methods, 1, sign_of(L))                                                                  \
  X(isnan, methods, 1, has_part(L, NOT_A_NUMBER, false))                                           \
  X(isinf, methods, 1, has_part(L, UNBOUNDED, false))                                              \
  X(isfinite, methods, 1, has_part(L, NOT_A_NUMBER | UNBOUNDED, true))                             \
  X(clamp, methods, 3, clamped(L))                                                                 \
  X(min, fronted, 2, extreme(L, false))                                                            \
  X(max, fronted, 2, extreme(L, true))                                                             \
  X(hypot, fronted, 2, length_of(L))
#define OPERATORS(X)                                                                               \
  X(add, operators, 2, of_sides(L, gpu_complex_add))                                               \
  X(sub, operators, 2, of_sides(L, gpu_complex_subtract))                                          \
  X(mul, operators, 2, of_sides(L, gpu_complex_multiply))                                          \
  X(div, operators, 2, of_sides(L, gpu_complex_divide))                                            \
  X(pow, operators, 2, of_sides(L, gpu_complex_power))

/* The compiler knows a function by its address, so each has a C function of its own. */
#define DEFINE(name, group, most, on_numbers)                                                      \
  static int front_##name(lua_State *L) {                                                          \
    return has_buffer(L, most) ? gpu_lua_operate(L) : (on_numbers);                                \
  }
SHARED(DEFINE)
OTHERS(DEFINE)
OPERATORS(DEFINE)
DEFINE(complex, fronted, 2, from_parts(L))

typedef struct {
  gpu_entry entry;
  lua_CFunction front;
} fronted;

#define FUNCTION(name, group, ...) {{"gpu.array.mathematics", #group, #name}, front_##name},
#define OPERATOR(name, group, ...) {{"gpu.array.arithmetic", #group, "__" #name}, front_##name},
static const fronted functions[] = {SHARED(FUNCTION) OTHERS(FUNCTION)};
static const fronted methods[] = {SHARED(FUNCTION)}, operators[] = {OPERATORS(OPERATOR)};
static const fronted maker = {{"gpu.array.complex", "fronted", "complex"}, front_complex};

static gpu_complex check_self(lua_State *L) {
  return *(gpu_complex *)gpu_lua_check(L, gpu_lua_any_state(L), 1, GPU_SLOT_COMPLEX);
}

static int negate(lua_State *L) {
  gpu_complex z = check_self(L);
  return give_complex(L, (gpu_complex){-z.re, -z.im});
}

static int conjugate(lua_State *L) {
  gpu_complex z = check_self(L);
  return give_complex(L, (gpu_complex){z.re, -z.im});
}

static int phase(lua_State *L) {
  gpu_complex z = check_self(L);
  gpu_lua_check_no_more(L, 2, GPU_STRAY_MESSAGE, "the angle is in radians");
  return give_float(L, atan2(z.im, z.re));
}

static void set_all(lua_State *L, gpu_state *state, const fronted *list, size_t count) {
  for (size_t i = 0; i < count; i++) {
    gpu_lua_push_operation(L, state, &list[i].entry, list[i].front);
    lua_setfield(L, -2, list[i].entry.name);
  }
}

void gpu_lua_define_mathematics(lua_State *L, gpu_state *state) {
  gpu_lua_push_slot(L, state, GPU_SLOT_COMPLEX);
  set_all(L, state, operators, GPU_COUNT(operators));
  gpu_lua_set_functions(L, state, (const luaL_Reg[]){{"__unm", negate}, {NULL, NULL}});
  lua_getfield(L, -1, "__index");
  lua_getupvalue(L, -1, 2);
  set_all(L, state, methods, GPU_COUNT(methods));
  gpu_lua_set_functions(L, state,
                        (const luaL_Reg[]){{"conj", conjugate}, {"angle", phase}, {NULL, NULL}});
  lua_pop(L, 3);
}

void gpu_lua_set_mathematics(lua_State *L, gpu_state *state) {
  set_all(L, state, &maker, 1);
  lua_createtable(L, 0, GPU_COUNT(functions));
  set_all(L, state, functions, GPU_COUNT(functions));
  lua_setfield(L, -2, "math");
}

void gpu_mathematics_list(gpu_builtin_note note, void *data) {
  for (size_t i = 0; i < GPU_COUNT(functions); i++)
    note("gpu.math.", functions[i].entry.name, (uintptr_t)functions[i].front, data);
  note("gpu.", "complex", (uintptr_t)front_complex, data);
  note("complex:", "conj", (uintptr_t)conjugate, data);
  note("complex:", "angle", (uintptr_t)phase, data);
}

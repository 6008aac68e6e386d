// Compiles only if the declarations of LAPACK agree with lapack.h.
#include "backend/lapack_api.h"
#include "same_call.hpp"

// The module passes the address of a complex number as that of its first part.
#define LAPACK_COMPLEX_CUSTOM
#define lapack_complex_float float
#define lapack_complex_double double
#include <lapack.h>

#define S(name, other, parameters) CHECK_FUNCTION(void, s##name##_, parameters)
#define D(name, other, parameters) CHECK_FUNCTION(void, d##name##_, parameters)
#define C(name, other, parameters) CHECK_FUNCTION(void, c##other##_, parameters)
#define Z(name, other, parameters) CHECK_FUNCTION(void, z##other##_, parameters)

GPU_LAPACK_ROUTINES(S, float)
GPU_LAPACK_ROUTINES(D, double)
GPU_LAPACK_ROUTINES(C, float)
GPU_LAPACK_ROUTINES(Z, double)
GPU_LAPACK_REAL_ROUTINES(S, float)
GPU_LAPACK_REAL_ROUTINES(D, double)
GPU_LAPACK_COMPLEX_ROUTINES(C, float)
GPU_LAPACK_COMPLEX_ROUTINES(Z, double)

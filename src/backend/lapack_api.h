/* The part of LAPACK that is used. spec/headers/ holds it against lapack.h.
 *
 * Fortran takes every argument by its address, and then the length of each text. A line is four
 * functions: s and d with the first name, and c and z with the second. */
#ifndef GPU_BACKEND_LAPACK_API_H
#define GPU_BACKEND_LAPACK_API_H

#include <stddef.h>

#define GPU_LAPACK_ROUTINES(X, REAL)                                                               \
  X(getrf, getrf, (const int *, const int *, REAL *, const int *, int *, int *))                   \
  X(getrs, getrs,                                                                                  \
    (const char *, const int *, const int *, REAL *, const int *, int *, REAL *, const int *,      \
     int *, size_t))                                                                               \
  X(potrf, potrf, (const char *, const int *, REAL *, const int *, int *, size_t))                 \
  X(geqrf, geqrf,                                                                                  \
    (const int *, const int *, REAL *, const int *, REAL *, REAL *, const int *, int *))           \
  X(orgqr, ungqr,                                                                                  \
    (const int *, const int *, const int *, REAL *, const int *, REAL *, REAL *, const int *,      \
     int *))

/* These are two functions each: s and d, or c and z, whose work space has one more part. */
#define GPU_LAPACK_REAL_ROUTINES(X, REAL)                                                          \
  X(syevd, syevd,                                                                                  \
    (const char *, const char *, const int *, REAL *, const int *, REAL *, REAL *, const int *,    \
     int *, const int *, int *, size_t, size_t))                                                   \
  X(gesdd, gesdd,                                                                                  \
    (const char *, const int *, const int *, REAL *, const int *, REAL *, REAL *, const int *,     \
     REAL *, const int *, REAL *, const int *, int *, int *, size_t))
#define GPU_LAPACK_COMPLEX_ROUTINES(X, REAL)                                                       \
  X(heevd, heevd,                                                                                  \
    (const char *, const char *, const int *, REAL *, const int *, REAL *, REAL *, const int *,    \
     REAL *, const int *, int *, const int *, int *, size_t, size_t))                              \
  X(complex_gesdd, gesdd,                                                                          \
    (const char *, const int *, const int *, REAL *, const int *, REAL *, REAL *, const int *,     \
     REAL *, const int *, REAL *, const int *, REAL *, int *, int *, size_t))

#endif

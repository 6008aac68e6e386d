/* The part of TurboJPEG 2 that is used, which version 3 has too. spec/headers/ holds it against the
 * real header. */
#ifndef GPU_FORMAT_TURBOJPEG_H
#define GPU_FORMAT_TURBOJPEG_H

#include "base/error.h"

#define GPU_TURBOJPEG_CONSTANTS(X)                                                                 \
  X(TJPF_RGB, 0)                                                                                   \
  X(TJPF_GRAY, 6)                                                                                  \
  X(TJPF_CMYK, 11)                                                                                 \
  X(TJSAMP_420, 2)                                                                                 \
  X(TJSAMP_GRAY, 3) X(TJFLAG_ACCURATEDCT, 4096) X(TJFLAG_STOPONWARNING, 8192) X(TJERR_WARNING, 0)

#define GPU_TURBOJPEG_FUNCTIONS(X)                                                                 \
  X(void *, tjInitDecompress, (void))                                                              \
  X(void *, tjInitCompress, (void))                                                                \
  X(int, tjDestroy, (void *))                                                                      \
  X(int, tjDecompress2,                                                                            \
    (void *, const unsigned char *, unsigned long, unsigned char *, int, int, int, int, int))      \
  X(int, tjCompress2,                                                                              \
    (void *, const unsigned char *, int, int, int, int, unsigned char **, unsigned long *, int,    \
     int, int))                                                                                    \
  X(void, tjFree, (unsigned char *))                                                               \
  X(char *, tjGetErrorStr2, (void *))                                                              \
  X(int, tjGetErrorCode, (void *))

#define GPU_TURBOJPEG_CONSTANT(name, value) GPU_##name = (value),
enum { GPU_TURBOJPEG_CONSTANTS(GPU_TURBOJPEG_CONSTANT) };

#define GPU_TURBOJPEG_FUNCTION(result, name, parameters) result(*name) parameters;
typedef struct {
  GPU_TURBOJPEG_FUNCTIONS(GPU_TURBOJPEG_FUNCTION)
} gpu_turbojpeg;

/* Fills `functions`, or fails with `not supported`. Any thread may call. */
bool gpu_turbojpeg_open(gpu_turbojpeg *functions, gpu_error *error);

#endif

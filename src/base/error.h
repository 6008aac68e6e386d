/* Errors as values. A function that can fail returns false or NULL and fills the caller's record.
 */
#ifndef GPU_BASE_ERROR_H
#define GPU_BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__MINGW32__)
#define GPU_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define GPU_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define GPU_PRINTF(text, first)
#endif

/* A launch runs between calls of a driver that push it out of the processor's nearest caches, so
 * it pays for each jump. GPU_FLAT takes in all that a function calls, but for what is GPU_RARE. */
#ifdef __GNUC__
#define GPU_FLAT __attribute__((flatten))
#define GPU_RARE __attribute__((noinline))
#define GPU_PREFETCH(address) __builtin_prefetch(address, 1)
#else
#define GPU_FLAT
#define GPU_RARE
#define GPU_PREFETCH(address) ((void)(address))
#endif

#define GPU_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t gpu_smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

static inline uint64_t gpu_larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

typedef enum {
  GPU_NO_DEVICE,
  GPU_OUT_OF_MEMORY,
  GPU_COMPILE_ERROR,
  GPU_KERNEL_ERROR,
  GPU_DEVICE_FAULT,
  GPU_DEVICE_LOST,
  GPU_NOT_SUPPORTED,
  GPU_NOT_ALLOWED,
  GPU_DRIVER_ERROR,
  GPU_FILE_ERROR, /* a file that cannot be opened, read, understood or written */
  GPU_INTERRUPTED /* a wait that the user broke off */
} gpu_error_kind;

typedef struct {
  gpu_error_kind kind;
  int code; /* the vendor's or the system's number, or 0 */
  char text[1024];
} gpu_error;

/* Fills `error`, with code 0. An argument may be the error's own text. */
void gpu_error_set(gpu_error *error, gpu_error_kind kind, const char *format, ...) GPU_PRINTF(3, 4);

/* The same as an expression that is false: `return gpu_fail(error, ...)`. */
#define gpu_fail(...) (gpu_error_set(__VA_ARGS__), false)

/* The kind as messages spell it: "out of memory". */
const char *gpu_error_name(gpu_error_kind kind);

/* Zeroed host memory that the caller frees, or NULL and an `out of memory` error. */
void *gpu_allocate(size_t bytes, gpu_error *error);

/* Adds to the string in `text`, which holds `size` bytes; what does not fit is cut. */
void gpu_append(char *text, size_t size, const char *format, ...) GPU_PRINTF(3, 4);

#endif

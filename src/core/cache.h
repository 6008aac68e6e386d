/* The disk cache: values by key, below a folder that processes may share. Nothing here is an
 * error: what cannot be read or trusted is absent, and what cannot be written is forgotten. */
#ifndef GPU_CORE_CACHE_H
#define GPU_CORE_CACHE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  const char *data;
  size_t size;
} gpu_bytes;

/* The value, followed by a NUL, which the caller frees; or NULL. The folder "" holds nothing. */
char *gpu_cache_get(const char *folder, gpu_bytes key, size_t *size);

bool gpu_cache_put(const char *folder, gpu_bytes key, gpu_bytes value);

#endif

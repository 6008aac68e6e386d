/* Keeping a library's handles between calls, since they are slow to make. A handle serves one
 * thread at a time, and moves to another stream only when its work is done. Each function but the
 * last is called with the device current. */
#ifndef GPU_TWIN_HANDLES_H
#define GPU_TWIN_HANDLES_H

#include "backend/backend.h"

#define GPU_HANDLE_KEY 8

/* The first member of a library's own record, which comes from gpu_allocate. */
typedef struct gpu_handle {
  const gpu_device *device;
  void (*destroy)(struct gpu_handle *handle); /* also tells whose it is; it frees no memory */
  size_t key[GPU_HANDLE_KEY];
  void *stream, *event;
  struct gpu_handle *next;
} gpu_handle;

/* A kept handle with the device, `destroy`, key and stream of `wanted`, or NULL. */
gpu_handle *gpu_handle_take(const gpu_handle *wanted);

/* Keeps a handle whose work is in `stream`. The one that was used longest ago may go. */
void gpu_handle_keep(gpu_handle *handle, void *stream);

void gpu_handles_disown(const gpu_device *device);

#endif

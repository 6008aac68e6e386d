/* All the backends. */
#ifndef GPU_BACKEND_LIST_H
#define GPU_BACKEND_LIST_H

#include "backend/backend.h"

/* In order of priority. */
#define GPU_BACKEND_COUNT 3
extern const gpu_backend *const gpu_backends[GPU_BACKEND_COUNT];

#endif

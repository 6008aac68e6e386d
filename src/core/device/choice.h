/* Ranking devices, and choosing one. */
#ifndef GPU_CORE_CHOICE_H
#define GPU_CORE_CHOICE_H

#include "backend/list.h"
#include "core/types.h"

typedef struct {
  gpu_context *contexts[GPU_BACKEND_COUNT * GPU_MAX_DEVICES];
  int count;
} gpu_choice;

/* The session's devices, best first: every route, or the best one to each physical device. */
bool gpu_choice_list(gpu_session *session, bool all, gpu_choice *choice, gpu_error *error);

/* The device that a selector names, or for "" the best. It loads no more backends than it must. */
gpu_context *gpu_choice_select(gpu_session *session, const char *selector, gpu_error *error);

/* The OpenCL route to the same card, or NULL. */
const gpu_device *gpu_choice_opencl_route(gpu_context *context);

#endif

/* Streams and events: slots of gpu_backend, by the same names. */
#ifndef GPU_OPENCL_STREAM_H
#define GPU_OPENCL_STREAM_H

#include "backend/opencl/private.h"

bool gpu_opencl_stream_create(const gpu_device *, bool, void **, gpu_error *);
void gpu_opencl_stream_destroy(const gpu_device *, void *);
bool gpu_opencl_stream_finish(const gpu_device *, void *, gpu_error *);
bool gpu_opencl_stream_wait(const gpu_device *, void *, void *, gpu_error *);
bool gpu_opencl_event_record(const gpu_device *, void *, bool, void **, gpu_error *);
bool gpu_opencl_event_poll(const gpu_device *, void *, bool *, gpu_error *);
bool gpu_opencl_event_elapsed(const gpu_device *, void *, void *, double *, gpu_error *);
void gpu_opencl_event_destroy(const gpu_device *, void *);

#endif

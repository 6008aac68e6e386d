/* Timed fences that their owner polls and waits for. The context frees them. */
#ifndef GPU_CORE_EVENT_H
#define GPU_CORE_EVENT_H

#include "core/types.h"

/* An event after all the work that was meant for the stream. */
gpu_event *gpu_event_create(gpu_stream *stream, gpu_error *error);

/* It does not call the driver. */
void gpu_event_drop(gpu_event *event);

/* Both report as gpu_context_report does. */
bool gpu_event_poll(const gpu_event *event, bool *done, gpu_error *error);
bool gpu_event_wait(const gpu_event *event, gpu_error *error);

/* Waits for two events of one context. */
bool gpu_event_since(const gpu_event *event, const gpu_event *earlier, double *seconds,
                     gpu_error *error);

/* Without `release`, the driver is not called. */
void gpu_events_close(gpu_context *context, bool release);

#endif

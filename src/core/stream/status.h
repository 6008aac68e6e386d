/* The status record: how Lua kernels report a failure, and what they print. Each stream has one on
 * the device, which is copied to the CPU before each fence that follows such a kernel.
 * kernels/lua/status.cl is the other side.
 *
 * Word 0 has two halves: whether an item has failed, and how many printed words there are. Then
 * come the failure's site, its item's three indices (0 where unused), and its values. An item with
 * more indices has 0 for those, and eight from word 29 on. From word 40 on, each printed line is a
 * site and its values. A site is a kernel's tag plus the number, from 1, of a template in its
 * `sites`.
 *
 * In a template, %i, %f, %d and %b each take a value: an integer, the bits of an f32 or an f64, a
 * boolean. %( takes two, "is true" and "is nil", and shows nil or false in place of all up to its
 * %) unless the first is set. %F and %D always write a sign. %<%5.2f>f takes its value as
 * %f does, and writes it by that conversion. %[ takes a place, from 1, and shows only that one of
 * the parts between it, each %| and its %]. %% and %0 are a percent sign and a NUL. */
#ifndef GPU_CORE_STATUS_H
#define GPU_CORE_STATUS_H

#include "core/types.h"

/* Makes the record the first time. */
bool gpu_status_open(gpu_stream *stream, gpu_error *error);

static inline void gpu_status_arm(gpu_status *status, bool prints) {
  status->armed = status->stale = true;
  status->prints |= prints;
}

/* Queues the copy. */
bool gpu_status_fetch(gpu_stream *stream, gpu_error *error);

/* Fails with the `kernel error` that the mirror shows, if any. On an idle stream it first writes
 * what was printed. It never waits. */
bool gpu_status_report(gpu_stream *stream, gpu_error *error);

/* The stream is idle. Lines that no wait has shown are written. */
void gpu_status_close(gpu_stream *stream);

#endif

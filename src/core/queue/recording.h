/* A list of commands that is kept in place of being queued, and can be queued many times. It holds
 * its blocks and its modules. The session frees what its owner has not. */
#ifndef GPU_CORE_RECORDING_H
#define GPU_CORE_RECORDING_H

#include "core/types.h"

#define GPU_MAX_RECORDED 1000000

/* Until gpu_recording_end, the session's commands go to the new recording. */
gpu_recording *gpu_recording_begin(gpu_session *session, gpu_context *context, gpu_error *error);
void gpu_recording_end(gpu_recording *recording);

/* Says whether the blocks that the recording made have been filled. */
void gpu_recording_mark(gpu_recording *recording, bool played);

/* In place of gpu_launch_queue, gpu_upload, gpu_copy and gpu_fill. */
bool gpu_record_launch(gpu_kernel *kernel, const gpu_launch *launch, gpu_block *const *blocks,
                       gpu_error *error);
bool gpu_record_upload(gpu_range to, const void *from, gpu_error *error);
bool gpu_record_copy(gpu_range to, gpu_range from, gpu_error *error);
bool gpu_record_fill(gpu_range to, const void *pattern, size_t pattern_size, gpu_error *error);

/* The places among a recorded product's blocks. */
enum { GPU_PRODUCT_A, GPU_PRODUCT_B, GPU_PRODUCT_RESULT, GPU_PRODUCT_WORKSPACE };

/* As gpu_product_offer. */
bool gpu_record_product(const gpu_product *product, gpu_block *result, gpu_block *a, gpu_block *b,
                        bool *recorded, gpu_error *error);

/* For a launch or a product. */
static inline bool gpu_recorded_writes(const gpu_recorded *command, int block) {
  return command->kernel ? command->kernel->parameters[block].writable
                         : block >= GPU_PRODUCT_RESULT;
}

/* Neither calls the driver. */
void gpu_recording_drop(gpu_recording *recording);
void gpu_recordings_close(gpu_session *session);

#endif

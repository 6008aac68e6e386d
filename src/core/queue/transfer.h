/* Moving bytes between the CPU, pinned memory and devices, in program order. The CPU's memory may
 * be reused as soon as a call returns. */
#ifndef GPU_CORE_TRANSFER_H
#define GPU_CORE_TRANSFER_H

#include "core/types.h"

bool gpu_upload(gpu_range to, const void *from, gpu_error *error);
bool gpu_download(void *to, gpu_range from, gpu_error *error);

/* The ranges have one size. They may overlap, or be on different devices. One may be a whole
 * image, if the other is plain memory of the same device. */
bool gpu_copy(gpu_range to, gpu_range from, gpu_error *error);

/* The pattern has 1, 2, 4, 8 or 16 bytes, and the range is aligned to it. */
bool gpu_fill(gpu_range to, const void *pattern, size_t pattern_size, gpu_error *error);

#endif

/* Single elements, read through copies of device memory that hold while their block's stamp does.
 */
#ifndef GPU_CORE_ELEMENT_H
#define GPU_CORE_ELEMENT_H

#include "core/types.h"

/* The range is one aligned element. */
bool gpu_element_get(void *to, gpu_range from, gpu_error *error);
bool gpu_element_set(gpu_range to, const void *from, gpu_error *error);

void gpu_read_cache_free(gpu_read_cache *cache);

#endif

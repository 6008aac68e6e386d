/* Matrix products by the vendor's library. */
#ifndef GPU_CORE_PRODUCT_H
#define GPU_CORE_PRODUCT_H

#include "core/types.h"

/* Offers the library a product whose memory lies in the three blocks. A refusal is no failure: it
 * leaves `*queued` false, and its reason in `error`. */
bool gpu_product_offer(const gpu_product *product, gpu_block *result, gpu_block *a, gpu_block *b,
                       bool *queued, gpu_error *error);

#endif

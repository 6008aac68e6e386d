#include "core/memory/pool.h"

#include "core/block/block.h"
#include "core/block/order.h"
#include "core/device/context.h"
#include "core/wait.h"

#include <string.h>

#define LEAST_SLACK ((uint64_t)64 << 20)
#define FEW 4
/* A GPU fills this share of its memory in about the time of a collection. */
#define AMPLE_SHARE 32
#define CANDIDATES 8 /* cached blocks among which one is sought that no other stream is using */
#define IMAGE_CANDIDATES 64
/* What an image counts for, so that its objects in the driver do not pile up. */
#define LEAST_IMAGE 16384

/* Releases cached images, and then the largest blocks, until at most `keep` bytes are left. */
static bool shrink(gpu_context *context, gpu_pool *pool, uint64_t keep, gpu_error *error) {
  /* Releasing needs a wait, so it is left until the recording is over. */
  if (pool->cached <= keep || gpu_session_recording(context->session)) return true;
  if (!gpu_context_finish(context, error)) return false;
  for (int index = GPU_SIZE_CLASSES; index >= 0; index--) {
    gpu_block **list = index == GPU_SIZE_CLASSES ? &pool->images : &pool->free[index];
    while (*list && pool->cached > keep) {
      gpu_block *block = *list;
      *list = block->next_free;
      pool->cached -= block->size;
      gpu_block_release(block);
      gpu_block_retire(block);
    }
  }
  return true;
}

bool gpu_pool_trim(gpu_context *context, gpu_error *error) {
  context->pool.reserve = context->pinned_pool.reserve = 0;
  if (context->leaving && !gpu_session_recording(context->session) &&
      !gpu_context_finish(context, error))
    return false;
  return shrink(context, &context->pool, 0, error) &&
         shrink(context, &context->pinned_pool, 0, error);
}

static uint64_t in_use(const gpu_context *context) {
  return context->pool.used + context->pinned_pool.used + context->pool.recorded;
}

static uint64_t held(const gpu_context *context) {
  return in_use(context) + context->pool.cached + context->pinned_pool.cached;
}

/* What is left of `measure` under this device's limit, and under the host's on all together. */
static uint64_t room(const gpu_context *context, uint64_t (*measure)(const gpu_context *)) {
  const gpu_session *session = context->session;
  uint64_t left = UINT64_MAX, own = measure(context), all = 0;
  if (session->memory_limit) left = gpu_larger(session->memory_limit, own) - own;
  if (!session->total_limit) return left;
  for (context = session->contexts; context; context = context->next) all += measure(context);
  all = gpu_larger(session->total_limit, all) - all;
  return all < left ? all : left;
}

static bool within_limits(const gpu_context *context, size_t size, gpu_error *error) {
  const gpu_session *session = context->session;
  if (size <= room(context, in_use)) return true;
  if (session->memory_limit && in_use(context) + size > session->memory_limit)
    return gpu_fail(error, GPU_OUT_OF_MEMORY, "memory_limit is %llu",
                    (unsigned long long)session->memory_limit);
  return gpu_fail(error, GPU_OUT_OF_MEMORY, "the host allows %llu",
                  (unsigned long long)session->total_limit);
}

static bool make_room(gpu_context *context, gpu_pool *pool, size_t size, gpu_error *error) {
  if (size > room(context, held) && !gpu_pool_trim(context, error)) return false;
  for (gpu_context *other = context->session->contexts; other; other = other->next)
    if (size > room(context, held) && !gpu_pool_trim(other, error)) return false;
  uint64_t allowed =
      gpu_larger(pool->survived + gpu_larger(pool->slack, LEAST_SLACK), pool->reserve);
  uint64_t needed = pool->used + size, spare = allowed > needed ? allowed - needed : 0;
  /* Going well below the bound makes the wait that releasing needs a rare one. */
  return pool->cached <= spare || shrink(context, pool, spare / 2, error);
}

/* Notes the new block's first write, if it has one: OpenCL touches it in the stream, and what
 * another owner left there may have to go. */
static bool prepare(gpu_block *block, gpu_error *error) {
  gpu_context *context = block->context;
  bool wipes = context->session->wipes;
  if (!wipes && context->backend->has.instant_allocation) return true;
  context->stream->queued++;
  return gpu_block_use(block, true, error) &&
         (!wipes ||
          context->backend->fill(context->device, context->stream->handle,
                                 (gpu_memory){block->handle, 0}, "", 1, block->size, error) ||
          gpu_context_failed(context, error));
}

/* The record for `size` bytes that the driver is about to be asked for. */
static gpu_block *admit(gpu_context *context, gpu_pool *pool, size_t size, gpu_error *error) {
  /* A CPU's driver hands out more than there is, until the system kills the process. */
  if (context->device->type == GPU_TYPE_CPU && held(context) + size > context->device->memory) {
    gpu_error_set(error, GPU_OUT_OF_MEMORY, "the device is full");
    return NULL;
  }
  return make_room(context, pool, size, error) ? gpu_block_create(context, error) : NULL;
}

static GPU_RARE gpu_block *allocate(gpu_context *context, gpu_pool *pool, size_t size,
                                    gpu_error *error) {
  gpu_block *block = admit(context, pool, size, error);
  if (!block) return NULL;
  void *mapped = NULL;
  if (!context->backend->allocate(context->device, context->stream->handle, size, &block->handle,
                                  pool->pinned ? &mapped : NULL, error)) {
    gpu_block_retire(block);
    gpu_context_failed(context, error);
    return NULL;
  }
  pool->capacity = 0;
  block->pinned = mapped;
  block->size = size;
  if (!mapped && !prepare(block, error)) {
    gpu_block_release(block);
    gpu_block_retire(block);
    return NULL;
  }
  return block;
}

static gpu_block *refuse(gpu_context *context, size_t bytes, gpu_error *error) {
  if (error->kind == GPU_OUT_OF_MEMORY)
    gpu_error_set(error, GPU_OUT_OF_MEMORY,
                  "%zu bytes were asked of %s, where buffers hold %llu of %llu (%s)", bytes,
                  context->device->id, (unsigned long long)in_use(context),
                  (unsigned long long)context->device->memory, error->text);
  return NULL;
}

bool gpu_pool_charge(gpu_context *context, size_t bytes, gpu_error *error) {
  if (!within_limits(context, bytes, error)) return refuse(context, bytes, error) != NULL;
  context->pool.recorded += bytes;
  return true;
}

static gpu_block **choose_cached(const gpu_context *context, gpu_block **first) {
  gpu_block **link = first;
  if (context->stream_count == 1) return first;
  for (int i = 0; *link && i < CANDIDATES; i++, link = &(*link)->next_free)
    if (gpu_block_is_clear(*link, context->stream)) return link;
  return first;
}

static gpu_block *hand_out(gpu_pool *pool, gpu_block *block) {
  pool->used += block->size;
  pool->peak = gpu_larger(pool->peak, pool->used);
  block->holders = 1;
  block->stamp = ++block->context->clock;
  return block;
}

gpu_block *gpu_pool_take(gpu_context *context, gpu_pool *pool, size_t bytes, gpu_error *error) {
  uint64_t largest = context->device->max_allocation;
  if (bytes > largest) {
    gpu_error_set(error, GPU_OUT_OF_MEMORY, "its max_allocation is %llu",
                  (unsigned long long)largest);
    return refuse(context, bytes, error);
  }
  size_t size;
  int index = gpu_size_class(bytes, &size);
  if (size > largest) size = (size_t)largest;
  if (!within_limits(context, size, error)) return refuse(context, bytes, error);

  gpu_block **link = choose_cached(context, &pool->free[index]), *block = *link;
  if (block) {
    *link = block->next_free;
    pool->cached -= block->size;
    /* A loop of small operations takes the next one soon, and last touched it long ago. */
    for (size_t at = 0; *link && at < offsetof(gpu_block, last_use[1]); at += 64)
      GPU_PREFETCH((char *)*link + at);
  } else {
    block = allocate(context, pool, size, error);
    /* A buffer that fits only unrounded still fits. */
    if (!block && error->kind == GPU_OUT_OF_MEMORY && size - bytes > GPU_GRAIN)
      block = allocate(context, pool, bytes, error);
    if (!block) return refuse(context, bytes, error);
  }
  return hand_out(pool, block);
}

static gpu_block *allocate_image(gpu_context *context, const gpu_image_format *format, size_t size,
                                 gpu_error *error) {
  gpu_block *block = admit(context, &context->pool, size, error);
  if (!block) return NULL;
  block->image = gpu_allocate(sizeof *block->image, error);
  if (block->image) block->image->format = *format;
  if (!block->image || !(context->backend->image_create(context->device, context->stream->handle,
                                                        block->image, error) ||
                         gpu_context_failed(context, error))) {
    gpu_block_retire(block);
    return NULL;
  }
  context->pool.capacity = 0;
  block->handle = block->image->handle;
  block->size = size;
  context->stream->queued++; /* making it may have queued work, which its first use must follow */
  gpu_block_use(block, true, error);
  return block;
}

static bool same_format(const gpu_image_format *a, const gpu_image_format *b) {
  return a->type == b->type && a->dimensions == b->dimensions && a->channels == b->channels &&
         memcmp(a->size, b->size, sizeof a->size) == 0;
}

gpu_block *gpu_pool_take_image(gpu_context *context, const gpu_image_format *format,
                               gpu_error *error) {
  gpu_pool *pool = &context->pool;
  size_t bytes = gpu_image_bytes(format), size = gpu_larger(bytes, LEAST_IMAGE);
  if (!within_limits(context, size, error)) return refuse(context, bytes, error);
  gpu_block **link = &pool->images;
  for (int i = 0; *link && i < IMAGE_CANDIDATES; i++, link = &(*link)->next_free) {
    gpu_block *block = *link;
    if (!same_format(&block->image->format, format)) continue;
    *link = block->next_free;
    pool->cached -= block->size;
    return hand_out(pool, block);
  }
  gpu_block *block = allocate_image(context, format, size, error);
  return block ? hand_out(pool, block) : refuse(context, bytes, error);
}

static bool outgrows(const gpu_pool *pool, size_t bytes, uint64_t slack) {
  return pool->used > pool->survived && pool->used + bytes > pool->survived + slack;
}

/* What may be taken for each collection, whose cost follows the size of the owner's heap. */
static uint64_t earned(uint64_t heap_bytes) {
  return gpu_larger(LEAST_SLACK, 16 * heap_bytes);
}

/* The slack for a few buffers of this size, which share one collection. */
static uint64_t few(size_t bytes, uint64_t most) {
  return bytes < most / FEW ? FEW * (uint64_t)bytes : most;
}

/* Fresh memory is slow to get, so what is live earns slack for no more than a few buffers. A buffer
 * that the pool has ready needs none. */
static GPU_RARE bool needs_collection(const gpu_pool *pool, size_t bytes, uint64_t heap_bytes) {
  size_t rounded;
  uint64_t slack =
      gpu_larger(earned(heap_bytes), few(bytes, gpu_larger(pool->survived, pool->slack)));
  return (outgrows(pool, bytes, slack) ||
          outgrows(pool, bytes, pool->slack ? pool->slack : LEAST_SLACK)) &&
         !pool->free[gpu_size_class(bytes, &rounded)];
}

bool gpu_pool_under_pressure(const gpu_pool *pool, size_t bytes, uint64_t heap_bytes) {
  uint64_t least = pool->slack && pool->slack < LEAST_SLACK ? pool->slack : LEAST_SLACK;
  return outgrows(pool, bytes, least) && needs_collection(pool, bytes, heap_bytes);
}

uint64_t gpu_pool_available(gpu_context *context) {
  uint64_t bytes = 0, memory = context->device->memory, left = room(context, held);
  if (!context->backend->free_memory(context->device, &bytes))
    bytes = memory > held(context) ? memory - held(context) : 0;
  return bytes < left ? bytes : left;
}

void gpu_pool_set_slack(gpu_context *context, gpu_pool *pool, size_t bytes, uint64_t heap_bytes) {
  bool on_gpu = context->device->type != GPU_TYPE_CPU && !pool->pinned;
  uint64_t ample = on_gpu ? few(bytes, context->device->memory / AMPLE_SHARE) : 0;
  pool->slack = gpu_larger(gpu_larger(earned(heap_bytes), pool->survived), ample);
  /* Asking the driver is slow, and matters only once fresh memory has been needed. */
  if (pool->capacity <= pool->used || context->session->memory_limit ||
      context->session->total_limit)
    pool->capacity = gpu_pool_available(context) + pool->cached + pool->used;
  uint64_t cap = gpu_larger((pool->capacity - pool->survived) / 2, GPU_GRAIN);
  if (pool->slack > cap) pool->slack = cap;
}

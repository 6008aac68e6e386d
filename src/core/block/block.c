#include "core/block/block.h"

#include "core/program/program.h"

#include <stdlib.h>
#include <string.h>

bool gpu_ranges_overlap(gpu_range a, gpu_range b) {
  if (a.block->context->backend != b.block->context->backend) return false;
  if ((a.block->marks | b.block->marks) & GPU_UNBORN && a.block != b.block) return false;
  bool addresses = a.block->context->backend->has.addresses;
  uintptr_t first = a.offset + (addresses ? (uintptr_t)a.block->handle : 0);
  uintptr_t second = b.offset + (addresses ? (uintptr_t)b.block->handle : 0);
  return (addresses || a.block->handle == b.block->handle) && first < second + b.bytes &&
         second < first + a.bytes;
}

int gpu_size_class(size_t bytes, size_t *rounded) {
  size_t steps = bytes ? (bytes - 1) / GPU_GRAIN : 0;
  int doublings = 0;
  for (; steps >= 16; steps >>= 1) doublings++;
  *rounded = (steps + 1) * GPU_GRAIN << doublings;
  return doublings * 8 + (int)steps;
}

static gpu_pool *pool_of(const gpu_block *block) {
  return block->pinned ? &block->context->pinned_pool : &block->context->pool;
}

gpu_block *gpu_block_create(gpu_context *context, gpu_error *error) {
  gpu_block *block = context->spare_blocks;
  if (block) {
    context->spare_blocks = block->next_free;
    return block;
  }
  block = gpu_allocate(sizeof *block, error);
  if (!block) return NULL;
  block->context = context;
  block->next = context->blocks;
  context->blocks = block;
  return block;
}

void gpu_block_retire(gpu_block *block) {
  gpu_context *context = block->context;
  if (block->image) free(block->image);
  *block = (gpu_block){context, .generation = block->generation, .next_free = context->spare_blocks,
                       .next = block->next};
  context->spare_blocks = block;
}

void gpu_block_release(const gpu_block *block) {
  const gpu_context *context = block->context;
  if (block->image)
    context->backend->image_destroy(context->device, block->image);
  else
    context->backend->release(context->device, context->stream->handle, block->handle,
                              block->pinned);
}

gpu_block *gpu_pool_wrap(gpu_context *context, void *handle, size_t bytes, gpu_error *error) {
  gpu_block *block = gpu_block_create(context, error);
  if (!block) return NULL;
  block->handle = handle;
  block->size = bytes;
  block->holders = 1;
  return block;
}

void gpu_block_take_memory(gpu_block *block, gpu_block *donor) {
  block->handle = donor->handle;
  block->size = donor->size;
  block->stamp = donor->stamp;
  block->users = donor->users;
  block->writer = donor->writer;
  block->last_write = donor->last_write;
  memcpy(block->last_use, donor->last_use, sizeof block->last_use);
  block->marks &= ~(unsigned)GPU_UNBORN;
  gpu_block_retire(donor);
}

static void cache(gpu_block *block) {
  gpu_pool *pool = pool_of(block);
  size_t rounded;
  int index = gpu_size_class(block->size, &rounded);
  /* An unrounded block can serve only the class below its own. */
  if (block->size < rounded && block->size < block->context->device->max_allocation) index--;
  gpu_block **list = block->image ? &pool->images : &pool->free[index];
  block->next_free = *list;
  *list = block;
  pool->cached += block->size;
  block->share = (gpu_share){0};
}

void gpu_pool_take_back(gpu_block *block) {
  if (block->module) gpu_module_drop(block->module);
  if (block->module || block->share.foreign || block->marks & GPU_UNBORN) {
    gpu_block_retire(block);
    return;
  }
  gpu_pool *pool = pool_of(block);
  pool->used -= block->size;
  if (pool->survived > pool->used) pool->survived = pool->used;
  /* A borrower's work may be queued where we cannot see it, but the driver can. */
  if (block->share.was_lent) {
    gpu_block_release(block);
    gpu_block_retire(block);
  } else {
    cache(block);
  }
}

/* For a block that the host knows and that has lost its holders: true if it must wait for
 * gpu_share_sweep. One that is still acquired stays until the context closes. */
static bool is_kept(gpu_block *block) {
  gpu_context *context = block->context;
  if (block->share.foreign || block->share.was_lent || block->share.acquired) {
    block->next_free = context->leaving;
    context->leaving = block;
    return true;
  }
  if (context->streams->borrowed) { /* the host's work on it may be there */
    block->users |= 1;
    block->last_use[0] = ++context->streams->queued;
  }
  return false;
}

static void give_back(gpu_block *block) {
  block->generation++;
  block->marks &= GPU_UNBORN;
  block->recording = 0;
  if (!block->share.known || !is_kept(block)) gpu_pool_take_back(block);
}

void gpu_block_drop(gpu_block *block) {
  if (--block->holders == 0) give_back(block);
}

void gpu_block_free(gpu_block *block) {
  if (block->marks & GPU_HELD) {
    block->generation++;
    block->holders = 1;
    block->marks |= GPU_FREED;
    return;
  }
  gpu_pool *pool = pool_of(block);
  pool->reserve = gpu_larger(pool->reserve, 2 * pool->used);
  give_back(block);
}

void gpu_pool_close(gpu_context *context, bool may_release) {
  while (context->blocks) {
    gpu_block *block = context->blocks;
    context->blocks = block->next;
    if (may_release && block->handle && !block->module && !block->share.foreign)
      gpu_block_release(block);
    free(block->image);
    free(block);
  }
}

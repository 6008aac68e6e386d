#include "core/queue/element.h"

#include "core/block/block.h"
#include "core/device/context.h"
#include "core/queue/transfer.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_BYTES ((size_t)64 << 10)

/* Any kernel of a module may write its variables, and the host what it shares. A recording neither
 * reads nor writes now. */
static bool has_pages(const gpu_block *block) {
  return !block->pinned && !block->module && !block->share.known &&
         !gpu_session_recording(block->context->session);
}

static struct gpu_cached_page *fetch_page(gpu_range element, gpu_error *error) {
  gpu_block *block = element.block;
  gpu_read_cache *cache = &block->context->read_cache;
  size_t offset = element.offset / PAGE_BYTES * PAGE_BYTES;
  struct gpu_cached_page *oldest = cache->pages;
  for (size_t i = 0; i < GPU_COUNT(cache->pages); i++) {
    struct gpu_cached_page *page = &cache->pages[i];
    if (page->stamp == block->stamp && page->offset == offset) return page;
    if (page->last_hit < oldest->last_hit) oldest = page;
  }
  if (!oldest->data) oldest->data = gpu_allocate(PAGE_BYTES, error);
  oldest->stamp = 0;
  gpu_range whole = {block, 0, block->size};
  if (!oldest->data ||
      !gpu_download(oldest->data, gpu_range_part(whole, offset, PAGE_BYTES), error))
    return NULL;
  oldest->stamp = block->stamp;
  oldest->offset = offset;
  return oldest;
}

bool gpu_element_get(void *to, gpu_range from, gpu_error *error) {
  if (!has_pages(from.block)) return gpu_download(to, from, error);
  struct gpu_cached_page *page = fetch_page(from, error);
  if (!page) return false;
  page->last_hit = ++from.block->context->read_cache.hits;
  memcpy(to, page->data + (from.offset - page->offset), from.bytes);
  return true;
}

bool gpu_element_set(gpu_range to, const void *from, gpu_error *error) {
  uint64_t before = to.block->stamp;
  if (!gpu_fill(to, from, to.bytes, error)) return false;
  if (!has_pages(to.block)) return true;
  gpu_read_cache *cache = &to.block->context->read_cache;
  for (size_t i = 0; i < GPU_COUNT(cache->pages); i++) {
    struct gpu_cached_page *page = &cache->pages[i];
    if (page->stamp != before) continue;
    page->stamp = to.block->stamp;
    if (to.offset - page->offset < PAGE_BYTES)
      memcpy(page->data + (to.offset - page->offset), from, to.bytes);
  }
  return true;
}

void gpu_read_cache_free(gpu_read_cache *cache) {
  for (size_t i = 0; i < GPU_COUNT(cache->pages); i++) free(cache->pages[i].data);
}

/* An entry is a header, its whole key, then its value. So a hash only chooses the file's name. */
#include "core/cache.h"

#include "base/text.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>

#define CAPACITY ((uint64_t)1 << 30)
#define MAX_ENTRY (CAPACITY / 4)
#define PRUNE_INTERVAL (CAPACITY / 64) /* bytes written between two looks at the whole folder */
#define HASH_START 0xcbf29ce484222325u

typedef struct {
  uint64_t key_size, value_size, checksum;
} header;

/* FNV-1a */
static uint64_t hash(gpu_bytes bytes) {
  uint64_t value = HASH_START;
  for (size_t i = 0; i < bytes.size; i++)
    value = (value ^ (unsigned char)bytes.data[i]) * 0x100000001b3u;
  return value;
}

/* Entries hold code that will run, so they live where only this user can write. */
static bool locate(const char *folder, bool make, char entries[GPU_PATH_SIZE]) {
  if (!folder[0]) return false;
  entries[0] = '\0';
  gpu_append(entries, GPU_PATH_SIZE, "%s/entries", folder);
  if (make) gpu_os_directory_make(entries);
  gpu_os_file_info info;
  return gpu_os_file_stat(entries, &info) && info.is_directory && info.is_private;
}

static void entry_path(const char *entries, gpu_bytes key, char path[GPU_PATH_SIZE]) {
  path[0] = '\0';
  gpu_append(path, GPU_PATH_SIZE, "%s/%016llx.gpu", entries, (unsigned long long)hash(key));
}

char *gpu_cache_get(const char *folder, gpu_bytes key, size_t *size) {
  char entries[GPU_PATH_SIZE], path[GPU_PATH_SIZE];
  if (!locate(folder, false, entries)) return NULL;
  entry_path(entries, key, path);
  gpu_error ignored;
  size_t length = 0, start = sizeof(header) + key.size;
  char *data = gpu_os_file_read(path, MAX_ENTRY, &length, &ignored);
  if (data && length >= start) {
    header found;
    memcpy(&found, data, sizeof found);
    *size = length - start;
    if (found.key_size == key.size && found.value_size == *size &&
        memcmp(data + sizeof found, key.data, key.size) == 0 &&
        found.checksum == hash((gpu_bytes){data + start, *size})) {
      gpu_os_file_touch(path);
      return memmove(data, data + start, *size + 1);
    }
  }
  free(data);
  return NULL;
}

typedef struct {
  int64_t modified;
  uint64_t size;
  char name[64];
} file_record;

typedef struct {
  const char *entries;
  gpu_text records;
  uint64_t total;
} census;

static void count_file(const char *name, void *argument) {
  census *all = argument;
  char path[GPU_PATH_SIZE] = "";
  gpu_append(path, sizeof path, "%s/%s", all->entries, name);
  gpu_os_file_info info;
  if (!strstr(name, ".gpu") || !gpu_os_file_stat(path, &info)) return;
  file_record record = {info.modified, info.size, ""};
  gpu_append(record.name, sizeof record.name, "%s", name);
  char *room = gpu_text_grow(&all->records, sizeof record);
  if (room) memcpy(room, &record, sizeof record);
  all->total += info.size;
}

static int older_first(const void *left, const void *right) {
  int64_t a = ((const file_record *)left)->modified, b = ((const file_record *)right)->modified;
  return (a > b) - (a < b);
}

static void prune(const char *entries) {
  census all = {entries, {0}, 0};
  gpu_os_directory_list(entries, count_file, &all);
  file_record *records = (file_record *)all.records.data;
  size_t count = all.records.size / sizeof *records;
  if (count > 0) qsort(records, count, sizeof *records, older_first);
  for (size_t i = 0; i < count && all.total > CAPACITY - PRUNE_INTERVAL; i++) {
    char path[GPU_PATH_SIZE] = "";
    gpu_append(path, sizeof path, "%s/%s", entries, records[i].name);
    if (gpu_os_file_remove(path)) all.total -= records[i].size;
  }
  gpu_text_free(&all.records);
}

static bool prune_is_due(uint64_t written) {
  static gpu_os_mutex mutex;
  static uint64_t since = PRUNE_INTERVAL;
  gpu_os_lock(&mutex);
  since += written;
  bool due = since >= PRUNE_INTERVAL;
  if (due) since = 0;
  gpu_os_unlock(&mutex);
  return due;
}

static bool write_entry(FILE *file, void *argument, gpu_error *error) {
  (void)error;
  const gpu_bytes *key = argument, *value = key + 1;
  header start = {key->size, value->size, hash(*value)};
  fwrite(&start, sizeof start, 1, file);
  fwrite(key->data, 1, key->size, file);
  fwrite(value->data, 1, value->size, file);
  return true;
}

bool gpu_cache_put(const char *folder, gpu_bytes key, gpu_bytes value) {
  char entries[GPU_PATH_SIZE], path[GPU_PATH_SIZE];
  uint64_t size = (uint64_t)sizeof(header) + key.size + value.size;
  if (size > MAX_ENTRY || !locate(folder, true, entries)) return false;
  entry_path(entries, key, path);
  gpu_error ignored;
  bool written = gpu_os_file_replace(path, write_entry, (gpu_bytes[]){key, value}, &ignored);
  if (prune_is_due(size)) prune(entries);
  return written;
}

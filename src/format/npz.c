/* A zip archive has each member after a local header, then a directory of them, and last a record
 * that says where that is. A field of all ones has its value in a ZIP64 record instead. */
#include "format/npz.h"

#include "format/npy.h"
#include "format/unzip.h"

#include <stdlib.h>
#include <string.h>

/* Bytes of each record, without its texts. */
enum { LOCAL = 30, ENTRY = 46, END = 22, LOCATOR = 20, END64 = 56 };
enum { ENCRYPTED = 1, IN_UTF8 = 1 << 11, DEFLATED = 8, ZIP64_TAG = 1, ZIP64_VERSION = 45 };
#define ALL_ONES 0xffffffffu
#define MOST_TEXT 0xffff /* bytes of a name or a comment */
#define EXTENSION ".npy"
#define EXTENSION_SIZE 4

/* The upper half of code page 437, which is zip's own. */
static const uint16_t code_page[128] = {
    0xc7,   0xfc,   0xe9,   0xe2,   0xe4,   0xe0,   0xe5,   0xe7,   0xea,   0xeb,   0xe8,   0xef,
    0xee,   0xec,   0xc4,   0xc5,   0xc9,   0xe6,   0xc6,   0xf4,   0xf6,   0xf2,   0xfb,   0xf9,
    0xff,   0xd6,   0xdc,   0xa2,   0xa3,   0xa5,   0x20a7, 0x192,  0xe1,   0xed,   0xf3,   0xfa,
    0xf1,   0xd1,   0xaa,   0xba,   0xbf,   0x2310, 0xac,   0xbd,   0xbc,   0xa1,   0xab,   0xbb,
    0x2591, 0x2592, 0x2593, 0x2502, 0x2524, 0x2561, 0x2562, 0x2556, 0x2555, 0x2563, 0x2551, 0x2557,
    0x255d, 0x255c, 0x255b, 0x2510, 0x2514, 0x2534, 0x252c, 0x251c, 0x2500, 0x253c, 0x255e, 0x255f,
    0x255a, 0x2554, 0x2569, 0x2566, 0x2560, 0x2550, 0x256c, 0x2567, 0x2568, 0x2564, 0x2565, 0x2559,
    0x2558, 0x2552, 0x2553, 0x256b, 0x256a, 0x2518, 0x250c, 0x2588, 0x2584, 0x258c, 0x2590, 0x2580,
    0x3b1,  0xdf,   0x393,  0x3c0,  0x3a3,  0x3c3,  0xb5,   0x3c4,  0x3a6,  0x398,  0x3a9,  0x3b4,
    0x221e, 0x3c6,  0x3b5,  0x2229, 0x2261, 0xb1,   0x2265, 0x2264, 0x2320, 0x2321, 0xf7,   0x2248,
    0xb0,   0x2219, 0xb7,   0x221a, 0x207f, 0xb2,   0x25a0, 0xa0};

static bool damaged(const char *how, gpu_error *error) {
  return gpu_fail(error, GPU_FILE_ERROR, "the archive is damaged (%s)", how);
}

static bool read_at(gpu_input *input, uint64_t position, void *to, size_t bytes, gpu_error *error) {
  return gpu_input_seek(input, position, error) && gpu_input_read(input, to, bytes, error);
}

typedef struct {
  uint64_t count, size, offset;
} directory;

static bool read_end(gpu_input *input, const unsigned char *tail, size_t size, directory *found,
                     gpu_error *error) {
  size_t after = size; /* where the record's fixed part ends; a comment may follow */
  while (after >= END && !(memcmp(tail + after - END, "PK\5\6", 4) == 0 &&
                           gpu_get_little(tail + after - 2, 2) <= size - after))
    after--;
  if (after < END)
    return gpu_fail(error, GPU_FILE_ERROR, "the file is truncated (the archive has no directory)");
  const unsigned char *end = tail + after - END;
  *found = (directory){gpu_get_little(end + 10, 2), gpu_get_little(end + 12, 4),
                       gpu_get_little(end + 16, 4)};
  if (after < END + LOCATOR || memcmp(end - LOCATOR, "PK\6\7", 4) != 0) return true;
  unsigned char wide[END64];
  if (!read_at(input, gpu_get_little(end - LOCATOR + 8, 8), wide, sizeof wide, error)) return false;
  *found = (directory){gpu_get_little(wide + 32, 8), gpu_get_little(wide + 40, 8),
                       gpu_get_little(wide + 48, 8)};
  return memcmp(wide, "PK\6\6", 4) == 0 || damaged("its ZIP64 record is missing", error);
}

static bool find_directory(gpu_input *input, directory *found, gpu_error *error) {
  const size_t most = LOCATOR + END + MOST_TEXT;
  size_t size = input->size < most ? (size_t)input->size : most;
  unsigned char *tail = gpu_allocate(size, error);
  bool ok = tail && read_at(input, input->size - size, tail, size, error) &&
            read_end(input, tail, size, found, error);
  free(tail);
  return ok && ((found->offset <= input->size && found->size <= input->size - found->offset &&
                 found->size < SIZE_MAX / 4 && found->count <= found->size / ENTRY) ||
                damaged("its directory does not fit in it", error));
}

static void widen(gpu_member *member, const unsigned char *extra, size_t size) {
  for (size_t length; size >= 4; extra += 4 + length, size -= 4 + length) {
    length = gpu_smaller((size_t)gpu_get_little(extra + 2, 2), size - 4);
    if (gpu_get_little(extra, 2) != ZIP64_TAG) continue;
    uint64_t *fields[] = {&member->size, &member->packed, &member->offset};
    for (size_t i = 0, used = 0; i < GPU_COUNT(fields) && used + 8 <= length; i++) {
      if (*fields[i] != ALL_ONES) continue;
      *fields[i] = gpu_get_little(extra + 4 + used, 8);
      used += 8;
    }
  }
}

/* Many tools write UTF-8 and do not say so. `to` has room for three bytes for each. */
static gpu_name copy_name(gpu_name name, bool in_utf8, char *to) {
  char *next = to;
  in_utf8 = in_utf8 || gpu_name_is_utf8(name);
  for (size_t i = 0; i < name.size; i++) {
    unsigned char byte = (unsigned char)name.text[i];
    if (in_utf8 || byte < 128)
      *next++ = (char)byte;
    else
      next = gpu_put_utf8(next, code_page[byte - 128]);
  }
  return (gpu_name){to, (size_t)(next - to)};
}

static bool read_member(void *unzip, void *to, size_t bytes, gpu_error *error) {
  return gpu_unzip_read(unzip, to, bytes, error);
}

/* `room` is what the members before it have left of the file, since none may share its bytes. */
static bool describe(gpu_unzip *unzip, const unsigned char *entry, uint64_t *room,
                     gpu_stored *array, gpu_error *error) {
  gpu_member *member = &array->member;
  uint64_t method = gpu_get_little(entry + 10, 2);
  if (entry[8] & ENCRYPTED) return gpu_fail(error, GPU_FILE_ERROR, "it is encrypted");
  if (method != 0 && method != DEFLATED)
    return gpu_fail(error, GPU_FILE_ERROR,
                    "zip's compression method %d is not supported; only deflate is", (int)method);
  *member = (gpu_member){.offset = gpu_get_little(entry + 42, 4),
                         .packed = gpu_get_little(entry + 20, 4),
                         .size = gpu_get_little(entry + 24, 4),
                         .crc = (uint32_t)gpu_get_little(entry + 16, 4),
                         .deflated = method == DEFLATED};
  widen(member, entry + ENTRY + gpu_get_little(entry + 28, 2),
        (size_t)gpu_get_little(entry + 30, 2));
  unsigned char local[LOCAL];
  if (!read_at(unzip->input, member->offset, local, sizeof local, error)) return false;
  if (memcmp(local, "PK\3\4", 4) != 0) return damaged("a member is not where it should be", error);
  member->offset += LOCAL + gpu_get_little(local + 26, 2) + gpu_get_little(local + 28, 2);
  if (member->packed > *room || member->offset > unzip->input->size - member->packed ||
      (member->deflated ? member->size / GPU_BEST_COMPRESSION > member->packed
                        : member->size != member->packed))
    return damaged("it is too short for the sizes that it states", error);
  *room -= member->packed;
  if (!gpu_unzip_begin(unzip, member, error) ||
      !gpu_npy_describe(read_member, unzip, member->size, array, error))
    return false;
  if (array->boolean) array->layout.type = GPU_BOOL;
  return array->offset + array->bytes == member->size ||
         damaged("a member is longer than its array", error);
}

static bool read_entries(gpu_unzip *unzip, const directory *from, const unsigned char *entry,
                         gpu_catalog *catalog, gpu_error *error) {
  size_t left = (size_t)from->size;
  uint64_t room = unzip->input->size;
  char *names = catalog->names;
  for (uint64_t i = 0; i < from->count; i++) {
    if (left < ENTRY || memcmp(entry, "PK\1\2", 4) != 0)
      return damaged("an entry is missing", error);
    gpu_name name = {(const char *)entry + ENTRY, (size_t)gpu_get_little(entry + 28, 2)};
    size_t size =
        ENTRY + name.size + (size_t)(gpu_get_little(entry + 30, 2) + gpu_get_little(entry + 32, 2));
    if (size > left) return damaged("an entry is too long", error);
    if (name.size == 0 || name.text[name.size - 1] != '/') { /* else it is a folder */
      gpu_stored *array = &catalog->arrays[catalog->count++];
      if (name.size >= EXTENSION_SIZE &&
          memcmp(name.text + name.size - EXTENSION_SIZE, EXTENSION, EXTENSION_SIZE) == 0)
        name.size -= EXTENSION_SIZE;
      array->name = copy_name(name, gpu_get_little(entry + 8, 2) & IN_UTF8, names);
      names += array->name.size;
      if (!describe(unzip, entry, &room, array, error)) return gpu_name_blame(array->name, error);
    }
    entry += size;
    left -= size;
  }
  return left < ENTRY || damaged("it has more entries than it says", error);
}

static bool list_npz(gpu_input *input, gpu_catalog *catalog, gpu_error *error) {
  directory found = {0};
  unsigned char start[4];
  if (!find_directory(input, &found, error) || !gpu_catalog_reserve(catalog, found.count, error))
    return false;
  if (found.size > (found.count + 1) * (ENTRY + 3 * MOST_TEXT) ||
      (found.count > 0 && !(read_at(input, found.offset, start, sizeof start, error) &&
                            memcmp(start, "PK\1\2", 4) == 0)))
    return damaged("its directory is not where it should be", error);
  gpu_unzip unzip = {.input = input};
  size_t size = (size_t)found.size;
  unsigned char *entries = gpu_allocate(size + 1, error);
  catalog->names = entries ? gpu_allocate(3 * size + 1, error) : NULL;
  bool ok = catalog->names && read_at(input, found.offset, entries, size, error) &&
            read_entries(&unzip, &found, entries, catalog, error);
  gpu_unzip_close(&unzip);
  free(entries);
  return ok;
}

static bool accepts_npz(const gpu_array *array, gpu_error *error) {
  return gpu_npy_codec.accepts(array, error) &&
         (array->name.size <= MOST_TEXT - EXTENSION_SIZE ||
          gpu_fail(error, GPU_NOT_SUPPORTED, "a name in a .npz has at most 65,531 bytes"));
}

/* A member's local header or its entry in the directory, which share their middle. Sizes always go
 * in a ZIP64 record, as NumPy's do. */
static void write_header(gpu_output *output, gpu_name name, const gpu_member *member,
                         bool is_entry) {
  const uint64_t wide[] = {member->size, member->packed, member->offset};
  const int wide_count = is_entry ? 3 : 2, first_day_of_1980 = 0x21;
  unsigned char bytes[ENTRY] = {0},
                *next = gpu_put_little(bytes, 4, is_entry ? 0x02014b50 : 0x04034b50);
  if (is_entry) next = gpu_put_little(next, 2, ZIP64_VERSION);
  next = gpu_put_little(next, 2, ZIP64_VERSION);
  next = gpu_put_little(next, 2, IN_UTF8);
  next = gpu_put_little(next + 4, 2, (uint64_t)first_day_of_1980);
  next = gpu_put_little(next, 4, member->crc);
  next = gpu_put_little(next, 8, UINT64_MAX);
  next = gpu_put_little(next, 2, name.size + EXTENSION_SIZE);
  next = gpu_put_little(next, 2, 4 + 8 * (uint64_t)wide_count);
  if (is_entry) next = gpu_put_little(next + 10, 4, ALL_ONES);
  gpu_output_write(output, bytes, (size_t)(next - bytes));
  gpu_output_write(output, name.text, name.size);
  gpu_output_write(output, EXTENSION, EXTENSION_SIZE);
  next = gpu_put_little(gpu_put_little(bytes, 2, ZIP64_TAG), 2, 8 * (uint64_t)wide_count);
  for (int i = 0; i < wide_count; i++) next = gpu_put_little(next, 8, wide[i]);
  gpu_output_write(output, bytes, (size_t)(next - bytes));
}

static void add_to_crc(const void *piece, size_t bytes, void *crc) {
  *(uint32_t *)crc = gpu_crc(*(uint32_t *)crc, piece, bytes);
}

static bool write_member(gpu_output *output, const gpu_array *array, gpu_member *member,
                         gpu_error *error) {
  char start[GPU_NPY_START_SIZE];
  size_t size = gpu_npy_start(&array->layout, start), bytes = 0;
  gpu_layout_bytes(&array->layout, &bytes);
  *member = (gpu_member){output->size, size + bytes, size + bytes, gpu_crc(0, start, size), false};
  write_header(output, array->name, member, false);
  gpu_output_write(output, start, size);
  if (!gpu_array_write(array, output, add_to_crc, &member->crc, error)) return false;
  unsigned char crc[4];
  gpu_put_little(crc, 4, member->crc);
  return gpu_output_patch(output, member->offset + 14, crc, sizeof crc, error);
}

static void write_end(gpu_output *output, const directory *made) {
  unsigned char bytes[END64 + LOCATOR + END] = {0}, *next = bytes;
  if (made->count > 0) { /* NumPy knows an empty archive only by its plain record */
    next = gpu_put_little(gpu_put_little(next, 4, 0x06064b50), 8, END64 - 12);
    next = gpu_put_little(gpu_put_little(next, 2, ZIP64_VERSION), 2, ZIP64_VERSION);
    next = gpu_put_little(gpu_put_little(next + 8, 8, made->count), 8, made->count);
    next = gpu_put_little(gpu_put_little(next, 8, made->size), 8, made->offset);
    next = gpu_put_little(next, 4, 0x07064b50);
    next = gpu_put_little(gpu_put_little(next + 4, 8, output->size), 4, 1);
  }
  uint64_t count = made->count < 0xffff ? made->count : 0xffff;
  next = gpu_put_little(next, 4, 0x06054b50);
  next = gpu_put_little(gpu_put_little(next + 4, 2, count), 2, count);
  next = gpu_put_little(next, 4, made->size < ALL_ONES ? made->size : ALL_ONES);
  next = gpu_put_little(next, 4, made->offset < ALL_ONES ? made->offset : ALL_ONES);
  gpu_output_write(output, bytes, (size_t)(next + 2 - bytes));
}

static bool write_npz(gpu_output *output, const gpu_contents *contents, gpu_error *error) {
  gpu_member *members = gpu_allocate((contents->count + 1) * sizeof *members, error);
  bool ok = members != NULL;
  for (size_t i = 0; ok && i < contents->count; i++)
    ok = write_member(output, &contents->arrays[i], &members[i], error);
  uint64_t offset = output->size;
  for (size_t i = 0; ok && i < contents->count; i++)
    write_header(output, contents->arrays[i].name, &members[i], true);
  if (ok) write_end(output, &(directory){contents->count, output->size - offset, offset});
  free(members);
  return ok;
}

const gpu_codec gpu_npz_codec = {.name = "npz",
                                 .signature = "PK",
                                 .has_names = true,
                                 .list = list_npz,
                                 .accepts = accepts_npz,
                                 .write = write_npz};

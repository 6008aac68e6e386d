#include "format/npy_header.h"

#include <string.h>

#define WORD_SIZE 32

static const char *const type_codes[GPU_TYPE_COUNT] = {
    [GPU_F16] = "f2", [GPU_F32] = "f4",  [GPU_F64] = "f8", [GPU_I8] = "i1",    [GPU_I16] = "i2",
    [GPU_I32] = "i4", [GPU_I64] = "i8",  [GPU_U8] = "u1",  [GPU_U16] = "u2",   [GPU_U32] = "u4",
    [GPU_U64] = "u8", [GPU_BOOL] = "b1", [GPU_C64] = "c8", [GPU_C128] = "c16",
};

static const struct {
  char code;
  const char *name;
} refused_kinds[] = {
    {'c', "wide complex"}, {'f', "long double"}, {'S', "string"},    {'U', "string"},
    {'O', "object"},       {'M', "datetime"},    {'m', "timedelta"}, {'V', "void"},
};

static bool damaged(gpu_error *error) {
  return gpu_fail(error, GPU_FILE_ERROR, "the .npy header is damaged");
}

static void skip_space(const char **cursor) {
  *cursor += strspn(*cursor, " \t\r\n");
}

static bool take(const char **cursor, const char *token) {
  skip_space(cursor);
  size_t length = strlen(token);
  if (strncmp(*cursor, token, length) != 0) return false;
  *cursor += length;
  return true;
}

/* A quoted string of printable ASCII, so that it can go into a message. */
static bool take_word(const char **cursor, char word[WORD_SIZE]) {
  skip_space(cursor);
  const char *next = *cursor;
  char quote = *next++;
  if (quote != '\'' && quote != '"') return false;
  size_t length = 0;
  for (; *next != quote; next++) {
    if (*next < ' ' || *next > '~' || length == WORD_SIZE - 1) return false;
    word[length++] = *next;
  }
  word[length] = '\0';
  *cursor = next + 1;
  return true;
}

static bool parse_type(const char **cursor, gpu_stored *header, gpu_error *error) {
  if (take(cursor, "[") || take(cursor, "("))
    return gpu_fail(error, GPU_FILE_ERROR, "structured arrays are not supported");
  char word[WORD_SIZE] = "";
  if (!take_word(cursor, word) || !word[0]) return damaged(error);
  header->swapped = word[0] == (gpu_cpu_is_little_endian() ? '>' : '<');
  const char *code = strchr("<>|=", word[0]) ? word + 1 : word;
  header->boolean = strcmp(code, "b1") == 0 || strcmp(code, "?") == 0;
  if (header->boolean) code = type_codes[GPU_U8];
  for (int type = 0; type < GPU_TYPE_COUNT; type++) {
    if (!type_codes[type] || strcmp(code, type_codes[type]) != 0) continue;
    header->layout.type = (gpu_type)type;
    return true;
  }
  for (size_t i = 0; i < GPU_COUNT(refused_kinds); i++)
    if (code[0] == refused_kinds[i].code)
      return gpu_fail(error, GPU_FILE_ERROR, "%s arrays ('%s') are not supported",
                      refused_kinds[i].name, word);
  return gpu_fail(error, GPU_FILE_ERROR, "arrays of type '%s' are not supported", word);
}

static bool parse_order(const char **cursor, gpu_stored *header, gpu_error *error) {
  header->fortran_order = take(cursor, "True");
  return header->fortran_order || take(cursor, "False") || damaged(error);
}

static bool parse_dimension(const char **cursor, size_t *dimension, gpu_error *error) {
  skip_space(cursor);
  size_t digits = strspn(*cursor, "0123456789");
  if (digits == 0) return damaged(error);
  for (*dimension = 0; digits > 0; digits--, ++*cursor) {
    size_t digit = (size_t)(**cursor - '0');
    if (*dimension > ((size_t)PTRDIFF_MAX - digit) / 10)
      return gpu_fail(error, GPU_FILE_ERROR, "the array's shape is too large");
    *dimension = *dimension * 10 + digit;
  }
  if (**cursor == 'L') ++*cursor; /* Python 2 marked its long integers */
  return true;
}

static bool parse_shape(const char **cursor, gpu_stored *header, gpu_error *error) {
  gpu_layout *layout = &header->layout;
  if (!take(cursor, "(")) return damaged(error);
  for (bool more = true; !take(cursor, ")"); more = take(cursor, ",")) {
    size_t dimension = 0;
    if (!more) return damaged(error);
    if (!parse_dimension(cursor, &dimension, error)) return false;
    if (layout->rank == GPU_MAX_RANK)
      return gpu_fail(error, GPU_FILE_ERROR, "the array has more than %d dimensions", GPU_MAX_RANK);
    layout->shape[layout->rank++] = dimension;
  }
  if (layout->rank == 0) layout->shape[layout->rank++] = 1;
  return true;
}

static const struct {
  const char *key;
  bool (*parse)(const char **cursor, gpu_stored *header, gpu_error *error);
} fields[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};

bool gpu_npy_header_parse(const char *text, size_t length, gpu_stored *header, gpu_error *error) {
  bool seen[GPU_COUNT(fields)] = {false};
  size_t seen_count = 0;
  const char *cursor = text;
  if (!take(&cursor, "{")) return damaged(error);
  for (bool more = true; !take(&cursor, "}"); more = take(&cursor, ",")) {
    char key[WORD_SIZE];
    if (!more || !take_word(&cursor, key) || !take(&cursor, ":")) return damaged(error);
    size_t i = 0;
    while (i < GPU_COUNT(fields) && strcmp(key, fields[i].key) != 0) i++;
    if (i == GPU_COUNT(fields) || seen[i]) return damaged(error);
    if (!fields[i].parse(&cursor, header, error)) return false;
    seen[i] = true;
    seen_count++;
  }
  skip_space(&cursor);
  return (seen_count == GPU_COUNT(fields) && cursor == text + length) || damaged(error);
}

void gpu_npy_header_append(char *text, size_t size, const gpu_layout *layout) {
  const char *order = gpu_cpu_is_little_endian() ? "<" : ">";
  gpu_append(text, size, "{'descr': '%s%s', 'fortran_order': False, 'shape': (",
             gpu_type_sizes[layout->type] == 1 ? "|" : order, type_codes[layout->type]);
  for (int i = 0; i < layout->rank; i++)
    gpu_append(text, size, "%s%zu", i > 0 ? ", " : "", layout->shape[i]);
  gpu_append(text, size, "%s), }", layout->rank == 1 ? "," : "");
}

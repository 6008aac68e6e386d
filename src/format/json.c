#include "format/json.h"

#include <string.h>

#define MOST_DEPTH 64

void gpu_json_skip_space(char **cursor) {
  while (**cursor == ' ' || **cursor == '\n' || **cursor == '\t' || **cursor == '\r') ++*cursor;
}

bool gpu_json_take(char **cursor, char token) {
  gpu_json_skip_space(cursor);
  if (**cursor != token) return false;
  ++*cursor;
  return true;
}

/* "\u" and four digits. */
static bool take_unit(char **cursor, uint32_t *unit) {
  static const char digits[] = "0123456789abcdef";
  char *next = *cursor;
  if (*next++ != '\\' || *next++ != 'u') return false;
  *unit = 0;
  for (int i = 0; i < 4; i++, next++) {
    const char *digit = *next >= '0' ? strchr(digits, *next | 0x20) : NULL;
    if (!digit) return false;
    *unit = *unit << 4 | (uint32_t)(digit - digits);
  }
  *cursor = next;
  return true;
}

static bool take_escape(char **cursor, char **to) {
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  const char *letter = (*cursor)[1] ? strchr(letters, (*cursor)[1]) : NULL;
  if (letter) {
    *(*to)++ = meanings[letter - letters];
    *cursor += 2;
    return true;
  }
  uint32_t character = 0, low = 0;
  if (!take_unit(cursor, &character) || character >> 10 == 0xdc00 >> 10) return false;
  if (character >> 10 == 0xd800 >> 10) {
    if (!take_unit(cursor, &low) || low >> 10 != 0xdc00 >> 10) return false;
    character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
  }
  *to = gpu_put_utf8(*to, character);
  return true;
}

bool gpu_json_string(char **cursor, gpu_name *string) {
  if (!gpu_json_take(cursor, '"')) return false;
  char *start = *cursor, *to = start;
  while (**cursor != '"') {
    if ((unsigned char)**cursor < ' ') return false;
    if (**cursor != '\\')
      *to++ = *(*cursor)++;
    else if (!take_escape(cursor, &to))
      return false;
  }
  ++*cursor;
  *string = (gpu_name){start, (size_t)(to - start)};
  return true;
}

bool gpu_json_count(char **cursor, uint64_t *count) {
  gpu_json_skip_space(cursor);
  const char *start = *cursor;
  for (*count = 0; **cursor >= '0' && **cursor <= '9'; ++*cursor) {
    if (*count > (UINT64_MAX - 9) / 10) return false;
    *count = *count * 10 + (uint64_t)(**cursor - '0');
  }
  return *cursor > start;
}

static bool skip_value(char **cursor, int depth) {
  gpu_name unused;
  bool is_object = gpu_json_take(cursor, '{');
  if (is_object || gpu_json_take(cursor, '[')) {
    char end = is_object ? '}' : ']';
    if (gpu_json_take(cursor, end)) return true;
    do {
      if (is_object && !(gpu_json_string(cursor, &unused) && gpu_json_take(cursor, ':')))
        return false;
      if (depth == MOST_DEPTH || !skip_value(cursor, depth + 1)) return false;
    } while (gpu_json_take(cursor, ','));
    return gpu_json_take(cursor, end);
  }
  if (**cursor == '"') return gpu_json_string(cursor, &unused);
  const char *start = *cursor; /* a number, true, false or null */
  while (**cursor && strchr("0123456789+-.Etruefalsn", **cursor)) ++*cursor;
  return *cursor > start;
}

bool gpu_json_skip(char **cursor) {
  return skip_value(cursor, 0);
}

void gpu_json_quote(gpu_text *text, gpu_name string) {
  gpu_text_format(text, "\"");
  for (size_t i = 0; i < string.size; i++) {
    unsigned char byte = (unsigned char)string.text[i];
    char *room = byte < ' ' || byte == '"' || byte == '\\' ? NULL : gpu_text_grow(text, 1);
    if (room)
      *room = (char)byte;
    else
      gpu_text_format(text, "\\u%04x", byte);
  }
  gpu_text_format(text, "\"");
}

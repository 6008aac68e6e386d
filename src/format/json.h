/* As much of JSON as a .safetensors header needs. A cursor points into text that ends with a NUL.
 * Each function skips the spaces before its token, and is false if that is not there. */
#ifndef GPU_FORMAT_JSON_H
#define GPU_FORMAT_JSON_H

#include "format/array.h"

void gpu_json_skip_space(char **cursor);
bool gpu_json_take(char **cursor, char token);

/* Replaces the escapes where they are, so the result points into the text. */
bool gpu_json_string(char **cursor, gpu_name *string);

/* A whole number that is not negative. */
bool gpu_json_count(char **cursor, uint64_t *count);

/* Any value. */
bool gpu_json_skip(char **cursor);

/* Adds a string, with its quotes. */
void gpu_json_quote(gpu_text *text, gpu_name string);

#endif

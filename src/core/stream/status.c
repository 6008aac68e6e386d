#include "core/stream/status.h"

#include "core/device/context.h"
#include "core/stream/handle.h"

#include <stdio.h>
#include <string.h>

enum { SITE = 1, ITEM, VALUES = 5, LONG_ITEM = 29, LINES = 40, CAPACITY = 1 << 17 };

#define SITE_BITS 24
#define HEAD_BYTES (LINES * sizeof(uint64_t))
#define LINE_BYTES (CAPACITY * sizeof(uint64_t))

static uint64_t *head_of(const gpu_status *status) {
  return status->words + CAPACITY + (size_t)status->head * LINES;
}

static bool clear(gpu_stream *stream, size_t bytes, gpu_error *error) {
  gpu_context *context = stream->context;
  const uint32_t zero = 0;
  stream->queued++;
  return context->backend->fill(context->device, stream->handle,
                                (gpu_memory){stream->status.record, 0}, &zero, sizeof zero, bytes,
                                error) ||
         gpu_context_failed(context, error);
}

static bool allocate(gpu_stream *stream, void **kept, void **mapped, gpu_error *error) {
  gpu_context *context = stream->context;
  void *handle = NULL;
  if (*kept) return true;
  if (!context->backend->allocate(context->device, stream->handle, LINE_BYTES + 2 * HEAD_BYTES,
                                  &handle, mapped, error))
    return gpu_context_failed(context, error);
  *kept = handle;
  return true;
}

bool gpu_status_open(gpu_stream *stream, gpu_error *error) {
  gpu_status *status = &stream->status;
  void *mapped = NULL;
  if (status->words) return true;
  if (!allocate(stream, &status->record, NULL, error) || !clear(stream, HEAD_BYTES, error) ||
      !allocate(stream, &status->mirror, &mapped, error))
    return false;
  status->words = mapped;
  *head_of(status) = 0;
  return true;
}

static bool download(gpu_stream *stream, void *to, size_t offset, size_t bytes, gpu_error *error) {
  gpu_context *context = stream->context;
  stream->queued++;
  return context->backend->download(context->device, stream->handle, to,
                                    (gpu_memory){stream->status.record, offset}, bytes, error) ||
         gpu_context_failed(context, error);
}

bool gpu_status_fetch(gpu_stream *stream, gpu_error *error) {
  gpu_status *status = &stream->status;
  status->stale =
      (status->prints && !download(stream, status->words, HEAD_BYTES, LINE_BYTES, error)) ||
      !download(stream, head_of(status), 0, HEAD_BYTES, error);
  return !status->stale;
}

/* A wrong kernel without checks can write anything here, so nothing in the record is trusted. */
static const char *find_template(const gpu_context *context, uint64_t site, const char **name) {
  uint64_t number = site & (((uint64_t)1 << SITE_BITS) - 1);
  for (const gpu_module *module = context->modules; module; module = module->next) {
    for (const gpu_kernel *kernel = module->kernels; kernel; kernel = kernel->next) {
      if (!kernel->sites || kernel->tag != site - number) continue;
      const char *text = kernel->sites, *end = text + kernel->sites_size;
      for (; number > 1 && text < end; number--) text += strlen(text) + 1;
      *name = kernel->name;
      return number == 1 && text < end ? text : NULL;
    }
  }
  return NULL;
}

/* As Lua's tostring, with the digits that the type has, and a point in any locale. */
static void format_float(gpu_text *text, double value, int digits, bool has_sign) {
  char number[64];
  snprintf(number, sizeof number, "%.*g", digits, value);
  char *comma = strchr(number, ',');
  if (comma) *comma = '.';
  bool whole = number[strspn(number, "-0123456789")] == '\0';
  gpu_text_format(text, "%s%s%s", has_sign && (value != value || number[0] != '-') ? "+" : "",
                  value != value ? "nan" : number, whole ? ".0" : "");
}

static void format_value(gpu_text *text, char code, uint64_t bits) {
  uint32_t low = (uint32_t)bits;
  if (code == 'i')
    gpu_text_format(text, "%lld", (long long)bits);
  else if (code == 'b')
    gpu_text_format(text, "%s", bits ? "true" : "false");
  else if (code == 'f' || code == 'F')
    format_float(text, gpu_read_float(GPU_F32, &low), 7, code == 'F');
  else
    format_float(text, gpu_read_float(GPU_F64, &bits), 14, code == 'D');
}

/* `spec` is a conversion that Lua's string.format has accepted, up to a '>'. */
static void format_by_spec(gpu_text *text, const char *spec, uint64_t bits) {
  int length = (int)strcspn(spec, ">");
  char format[40], written[512], letter = spec[length - 1], code = spec[length + 1];
  bool is_float = strchr("aAeEfFgG", letter) != NULL;
  uint32_t low = (uint32_t)bits;
  snprintf(format, sizeof format, "%.*s%s%c", length - 1, spec,
           is_float || letter == 'c' ? "" : "ll", letter);
  if (is_float)
    snprintf(written, sizeof written, format,
             code == 'i'   ? (double)(int64_t)bits
             : code == 'f' ? gpu_read_float(GPU_F32, &low)
                           : gpu_read_float(GPU_F64, &bits));
  else if (letter == 'c')
    snprintf(written, sizeof written, format, (int)bits);
  else
    snprintf(written, sizeof written, format, (long long)bits);
  char *comma = is_float ? strchr(written, ',') : NULL;
  if (comma) *comma = '.';
  gpu_text_format(text, "%s", written);
}

/* Returns the first value that it did not take. */
static const uint64_t *expand(gpu_text *text, const char *pattern, const uint64_t *value,
                              const uint64_t *end) {
  bool is_absent = false;
  uint64_t parts_before = 0; /* the one that is shown, or far more once that has passed */
  for (; *pattern; pattern++) {
    char code = *pattern == '%' ? *++pattern : '\0';
    bool hidden = is_absent || parts_before > 0;
    if (code == ')') {
      is_absent = false;
    } else if (code == '(' && end - value >= 2) {
      is_absent = !value[0];
      if (is_absent) gpu_text_format(text, "%s", value[1] ? "nil" : "false");
      value += 2;
    } else if (code == '[' && value < end) {
      parts_before = *value++ - 1;
    } else if (code == '|' || code == ']') {
      parts_before = code == '|' ? parts_before - 1 : 0;
    } else if (code == '<' && value < end) {
      if (!hidden) format_by_spec(text, pattern + 1, *value);
      pattern += strcspn(pattern, ">") + 1;
      value++;
    } else if (code && strchr("ifdbFD", code) && value < end) {
      if (!hidden) format_value(text, code, *value);
      value++;
    } else if (!hidden) {
      char *room = gpu_text_grow(text, 1);
      if (room && code != '0') *room = *pattern;
    }
  }
  return value;
}

static void write_lines(const gpu_stream *stream) {
  const gpu_context *context = stream->context;
  uint64_t used = stream->status.prints ? *head_of(&stream->status) >> 32 : 0;
  const uint64_t *word = stream->status.words;
  const uint64_t *end = word + (used < CAPACITY ? used : CAPACITY);
  gpu_text text = {0};
  const char *pattern, *name;
  while (word < end && (pattern = find_template(context, *word, &name)) != NULL) {
    word = expand(&text, pattern, word + 1, end);
    gpu_text_format(&text, "\n");
  }
  if (used > CAPACITY) gpu_text_format(&text, "(gpu: more was printed than fits before a wait)\n");
  if (text.data) {
    fwrite(text.data, 1, text.size, stdout);
    fflush(stdout);
  }
  gpu_text_free(&text);
}

static void describe_failure(const gpu_context *context, const uint64_t *words, gpu_error *error) {
  const char *name = "?", *pattern = find_template(context, words[SITE], &name);
  gpu_text text = {0};
  expand(&text, pattern ? pattern : "a check failed", words + VALUES, words + LONG_ITEM);
  char item[120] = "";
  const uint64_t *indices = words + (words[ITEM] ? ITEM : LONG_ITEM);
  for (int d = 0; d < (words[ITEM] ? 3 : 8) && indices[d]; d++)
    gpu_append(item, sizeof item, "%s%llu", d ? ", " : "", (unsigned long long)indices[d]);
  gpu_error_set(error, GPU_KERNEL_ERROR,
                "%.700s (item %s of kernel '%s'); what the kernel wrote is unspecified",
                text.data ? text.data : "a check failed", item, name);
  gpu_text_free(&text);
}

bool gpu_status_report(gpu_stream *stream, gpu_error *error) {
  gpu_status *status = &stream->status;
  const uint64_t *head = head_of(status);
  uint64_t first = *(const volatile uint64_t *)head;
  bool idle = gpu_stream_is_idle(stream), failed = (uint32_t)first != 0;
  if (!idle && !failed) return true;
  /* A busy stream keeps its printed lines, and so the half of the word that counts them. */
  if (first && !clear(stream, idle ? sizeof(uint64_t) : sizeof(uint32_t), error)) return false;
  if (idle) write_lines(stream);
  if (failed) describe_failure(stream->context, head, error);
  status->armed = status->stale = !idle;
  status->prints &= !idle;
  status->head = !status->head;
  *head_of(status) = 0;
  return !failed;
}

void gpu_status_close(gpu_stream *stream) {
  const gpu_context *context = stream->context;
  gpu_status *status = &stream->status;
  gpu_error ignored;
  if (status->prints && gpu_status_fetch(stream, &ignored)) {
    if (!gpu_stream_drain(context->device, stream->handle, gpu_os_now() + GPU_PATIENCE)) return;
    write_lines(stream);
  }
  if (status->mirror)
    context->backend->release(context->device, stream->handle, status->mirror, status->words);
  if (status->record)
    context->backend->release(context->device, stream->handle, status->record, NULL);
}

/* Compiling C++ with NVRTC or hiprtc. */
#include "backend/twin/twin.h"

#include <stdlib.h>

static bool check(const gpu_twin_compiler *compiler, int code, gpu_error_kind kind,
                  gpu_error *error) {
  if (code == 0) return true;
  gpu_error_set(error, code == TWIN_RTC_OUT_OF_MEMORY ? GPU_OUT_OF_MEMORY : kind, "%s gave %s (%d)",
                compiler->about.name, compiler->error_name(code), code);
  error->code = code;
  return false;
}

static int fetch(void *program, int(GPU_CALL *measure)(void *, size_t *),
                 int(GPU_CALL *copy)(void *, char *), gpu_text *text) {
  size_t size = 0;
  int code = measure(program, &size);
  if (code != 0 || size == 0) return code;
  char *room = gpu_text_grow(text, size);
  return room ? copy(program, room) : TWIN_RTC_OUT_OF_MEMORY;
}

static bool build(const gpu_twin_compiler *compiler, void *program, const char **options,
                  const gpu_source *source, gpu_compiled *compiled, gpu_error *error) {
  int code = 0;
  for (int i = 0; code == 0 && i < source->names.count; i++)
    code = compiler->add_name(program, source->names.items[i]);
  if (code == 0) code = compiler->compile(program, source->options.count + 1, options);
  int log_code = fetch(program, compiler->log_size, compiler->log, &compiled->log);
  gpu_text_trim(&compiled->log);
  if (!check(compiler, log_code, GPU_DRIVER_ERROR, error) ||
      !check(compiler, code, GPU_COMPILE_ERROR, error))
    return false;

  for (int i = 0; i < source->names.count; i++) {
    const char *symbol = NULL;
    if (compiler->lowered_name(program, source->names.items[i], &symbol) != 0) symbol = NULL;
    gpu_text_format(&compiled->report, "%s\n", symbol ? symbol : "");
  }
  code = fetch(program, compiler->binary_size, compiler->binary, &compiled->binary);
  return check(compiler, code, GPU_DRIVER_ERROR, error) && gpu_text_check(&compiled->report, error);
}

static bool compile(const gpu_twin_compiler *compiler, const char *target, const gpu_source *source,
                    gpu_compiled *compiled, gpu_error *error) {
  const char **options = gpu_allocate(sizeof(char *) * ((size_t)source->options.count + 1), error);
  if (!options) return false;
  options[0] = target;
  for (int i = 0; i < source->options.count; i++) options[i + 1] = source->options.items[i];
  void *program = NULL;
  if (compiler->turns) gpu_os_lock(compiler->turns);
  const char *name = compiler->program_name ? compiler->program_name : source->file;
  int code = compiler->create(&program, source->text, name, source->header_names.count,
                              source->header_texts.items, source->header_names.items);
  bool ok = check(compiler, code, GPU_DRIVER_ERROR, error) &&
            build(compiler, program, options, source, compiled, error);
  if (code == 0) compiler->destroy(&program);
  if (compiler->turns) gpu_os_unlock(compiler->turns);
  free(options);
  return ok;
}

bool gpu_twin_compile(const gpu_device *device, const gpu_source *source, gpu_compiled *compiled,
                      gpu_error *error) {
  const gpu_twin_device *twin = device->native;
  const gpu_twin_compiler *compiler = twin->driver->compiler(device, error);
  return compiler && compile(compiler, twin->target, source, compiled, error);
}

bool gpu_twin_find_compiler(const gpu_device *device, gpu_compiler *about, gpu_error *error) {
  const gpu_twin_compiler *compiler = gpu_twin_driver_of(device)->compiler(device, error);
  if (compiler) *about = compiler->about;
  return compiler != NULL;
}

bool gpu_twin_try_compiler(const gpu_twin_compiler *compiler, const char *target,
                           gpu_error *error) {
  gpu_source source = {.text = "\n", .file = "empty.cu"};
  gpu_compiled compiled = {0};
  bool ok = compile(compiler, target, &source, &compiled, error);
  if (!ok && compiled.log.size)
    gpu_append(error->text, sizeof error->text, ": %s", compiled.log.data);
  gpu_text_free(&compiled.binary);
  gpu_text_free(&compiled.log);
  return ok;
}

#include "backend/inspect.h"

#include "backend/task.h"

#define ITEMS 64
#define BYTES (ITEMS * sizeof(int32_t))

const char *const gpu_masking_variables[] = {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                             "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", NULL};

void gpu_inspect_listing(const gpu_listing *listing, const gpu_error *failure,
                         gpu_records *records) {
  gpu_record_start(records, "run");
  gpu_record_text(records, "library", listing->library);
  gpu_record_text(records, "version", listing->version);
  if (listing->count == 0) gpu_record_error(records, failure);
  if (listing->count > 0) gpu_record_text(records, "skipped", listing->skipped);
  gpu_record_flag(records, "nonsense", listing->nonsense && listing->count == 0);
  gpu_record_end(records);
  for (int i = 0; i < listing->count; i++) {
    const gpu_device *device = listing->devices[i];
    gpu_record_start(records, "devices");
    gpu_record_text(records, "type", gpu_device_type_names[device->type]);
    gpu_record_text(records, "id", device->id);
    gpu_record_text(records, "name", device->name);
    gpu_record_text(records, "vendor", device->vendor);
    gpu_record_text(records, "driver", device->driver);
    gpu_record_text(records, "architecture", device->architecture);
    gpu_record_text(records, "pci", device->pci);
    gpu_record_integer(records, "memory", (int64_t)device->memory);
    gpu_record_end(records);
  }
}

typedef struct {
  gpu_device *device;
  gpu_records *records;
  gpu_compiled compiled;
  gpu_function function;
  void *stream, *module, *memory, *pinned, *mapped;
} trial;

/* The probe holds no bundled files, and so has its one kernel here. */
static bool build(trial *state, gpu_error *error) {
  const gpu_device *device = state->device;
  const gpu_backend *backend = device->backend;
  gpu_source source = {.file = "trial.cu"};
  source.text = backend->has.opencl_c ? "kernel void trial(global int *x) {\n"
                                        "  int i = get_global_id(0); x[i] = x[i] * 3 + i; }\n"
                                      : "extern \"C\" __global__ void trial(int *x) {\n"
                                        "  int i = blockIdx.x; x[i] = x[i] * 3 + i; }\n";
  gpu_record_step(state->records, "compiling");
  if (!backend->compile(device, &source, &state->compiled, error)) return false;
  gpu_record_step(state->records, "loading the kernel");
  void *module = NULL;
  const gpu_text *binary = &state->compiled.binary;
  if (!backend->module_load(device, binary->data, binary->size, &module, error)) return false;
  state->module = module;
  gpu_function function = {0};
  if (!backend->function_open(device, module, "trial", &function, error)) return false;
  state->function = function;
  return true;
}

static bool run(trial *state, gpu_error *error) {
  const gpu_device *device = state->device;
  const gpu_backend *backend = device->backend;
  gpu_record_step(state->records, "running");
  void *stream = NULL, *handle = NULL;
  if (!backend->stream_create(device, false, &stream, error)) return false;
  state->stream = stream;
  if (!backend->allocate(device, stream, BYTES, &handle, NULL, error)) return false;
  state->memory = handle;
  if (!backend->allocate(device, stream, BYTES, &handle, &state->mapped, error)) return false;
  state->pinned = handle;

  int32_t *values = state->mapped;
  for (int i = 0; i < ITEMS; i++) values[i] = 100 - i;
  gpu_memory memory = {state->memory, 0};
  gpu_argument argument = {.kind = GPU_ARGUMENT_MEMORY, .size = BYTES, .memory = memory};
  gpu_launch launch = {.dimensions = 1,
                       .size = {ITEMS, 1, 1},
                       .group = {1, 1, 1},
                       .arguments = &argument,
                       .count = 1};
  if (!backend->upload(device, stream, memory, values, BYTES, error) ||
      !backend->launch(device, stream, &state->function, &launch, error) ||
      !backend->download(device, stream, values, memory, BYTES, error) ||
      !backend->stream_finish(device, stream, error))
    return false;
  gpu_record_step(state->records, "checking the result");
  for (int i = 0; i < ITEMS; i++)
    if (values[i] != (100 - i) * 3 + i)
      return gpu_fail(error, GPU_DRIVER_ERROR, "element %d is %d and should be %d", i + 1,
                      (int)values[i], (100 - i) * 3 + i);
  return true;
}

static void clean_up(trial *state) {
  const gpu_device *device = state->device;
  const gpu_backend *backend = device->backend;
  if (state->pinned) backend->release(device, state->stream, state->pinned, state->mapped);
  if (state->memory) backend->release(device, state->stream, state->memory, NULL);
  if (state->function.handle) backend->function_close(device, &state->function);
  if (state->module) backend->module_unload(device, state->module);
  if (state->stream) backend->stream_destroy(device, state->stream);
  gpu_text_free(&state->compiled.binary);
  gpu_text_free(&state->compiled.log);
  gpu_text_free(&state->compiled.report);
}

void gpu_inspect_device(gpu_device *device, bool (*open)(gpu_device *, gpu_error *),
                        gpu_records *records) {
  trial state = {.device = device, .records = records};
  gpu_compiler compiler = {0};
  gpu_error error;
  gpu_record_step(records, "making a context");
  bool ok = open(device, &error);
  if (ok) gpu_record_step(records, "finding a compiler");
  ok = ok && device->backend->find_compiler(device, &compiler, &error) && build(&state, &error) &&
       run(&state, &error);
  gpu_record_start(records, "run");
  gpu_record_text(records, "compiler", compiler.name);
  if (ok) {
    gpu_record_text(records, "step", "done");
  } else {
    gpu_record_error(records, &error);
    gpu_record_text(records, "log", state.compiled.log.data);
  }
  gpu_record_end(records);
  clean_up(&state);
}

void gpu_inspect_library(const char *name, const char *path, const gpu_error *failure,
                         gpu_records *records) {
  gpu_record_start(records, "libraries");
  gpu_record_text(records, "name", name);
  gpu_record_text(records, path ? "path" : "reason", path ? path : failure->text);
  gpu_record_end(records);
}

void gpu_inspect_blas(const gpu_listing *listing, gpu_records *records) {
  const gpu_device *device = listing->count > 0 ? listing->devices[0] : NULL;
  if (!device || !device->backend->find_blas) return;
  char path[GPU_PATH_SIZE];
  gpu_error error;
  bool found = device->backend->find_blas(device, path, &error);
  gpu_inspect_library(device->backend->blas_name, found ? path : NULL, &error, records);
  const gpu_task_library *others[] = {device->backend->transforms, device->backend->solvers};
  for (size_t i = 0; i < GPU_COUNT(others); i++) {
    if (!others[i]) continue;
    found = others[i]->find(device, path, &error);
    gpu_inspect_library(others[i]->name, found ? path : NULL, &error, records);
  }
}

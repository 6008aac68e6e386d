#include "core/program/program.h"

#include "core/device/context.h"
#include "core/stream/handle.h"

#include <stdlib.h>

gpu_module *gpu_module_load(gpu_context *context, const void *binary, size_t size,
                            gpu_error *error) {
  gpu_modules_sweep(context);
  gpu_module *module = gpu_allocate(sizeof *module, error);
  if (!module) return NULL;
  gpu_os_host_save();
  bool loaded =
      context->backend->module_load(context->device, binary, size, &module->handle, error);
  gpu_os_host_restore();
  if (!loaded) {
    free(module);
    gpu_context_failed(context, error);
    return NULL;
  }
  module->context = context;
  module->holders = 1;
  module->next = context->modules;
  context->modules = module;
  return module;
}

void gpu_module_drop(gpu_module *module) {
  if (--module->holders == 0) module->context->modules_dropped = true;
}

static void destroy(gpu_module *module, bool release) {
  gpu_context *context = module->context;
  while (module->kernels) {
    gpu_kernel *kernel = module->kernels;
    module->kernels = kernel->next;
    if (release) context->backend->function_close(context->device, &kernel->function);
    free(kernel->sites);
    free(kernel);
  }
  if (release) context->backend->module_unload(context->device, module->handle);
  free(module);
}

void gpu_graphs_sweep(gpu_context *context, bool release) {
  for (gpu_graph **link = &context->graphs, *graph; (graph = *link) != NULL;) {
    if (!graph->dropped) {
      link = &graph->next;
      continue;
    }
    *link = graph->next;
    if (release && graph->handle) context->backend->graph_destroy(context->device, graph->handle);
    free(graph);
  }
}

void gpu_modules_sweep(gpu_context *context) {
  if (!context->modules_dropped) return;
  for (int i = 0; i < context->stream_count; i++)
    if (!gpu_stream_is_idle(&context->streams[i]) || context->streams[i].status.armed) return;
  context->modules_dropped = false;
  gpu_graphs_sweep(context, true);
  for (gpu_module **link = &context->modules; *link;) {
    gpu_module *module = *link;
    if (module->holders > 0) {
      link = &module->next;
    } else {
      *link = module->next;
      destroy(module, true);
    }
  }
}

gpu_kernel *gpu_module_kernel(gpu_module *module, const char *symbol, int parameter_count,
                              gpu_error *error) {
  gpu_context *context = module->context;
  gpu_kernel *kernel =
      gpu_allocate(sizeof *kernel + (size_t)parameter_count * sizeof(gpu_parameter), error);
  if (!kernel) return NULL;
  if (!context->backend->function_open(context->device, module->handle, symbol, &kernel->function,
                                       error)) {
    free(kernel);
    gpu_context_failed(context, error);
    return NULL;
  }
  kernel->module = module;
  kernel->count = parameter_count;
  kernel->next = module->kernels;
  module->kernels = kernel;
  return kernel;
}

void gpu_modules_close(gpu_context *context, bool release) {
  while (context->modules) {
    gpu_module *module = context->modules;
    context->modules = module->next;
    destroy(module, release);
  }
}

/* Launches: into a stream, or into a graph. */
#include "backend/twin/twin.h"

/* A function may use this much shared memory without asking. */
#define DEFAULT_SHARED_BYTES (48 << 10)

/* The hidden last parameter of a translated kernel: `__gpu_launch` in kernels/prelude. */
typedef struct {
  uint64_t size[3], first_group[3];
  uint32_t count[3], dimensions;
} launch_part;

/* Where grids go: into a graph, or else to the stream. The next one follows the `count` nodes at
 * `after`, and then takes their place. */
typedef struct {
  void *stream, *graph, **after;
  size_t count;
} destination;

/* A 64-bit division is a noticeable part of a launch on older processors. */
static unsigned groups_for(size_t items, size_t group) {
  if (items <= group) return 1;
  if (items <= INT32_MAX) return ((unsigned)items + (unsigned)group - 1) / (unsigned)group;
  return (unsigned)((items + group - 1) / group);
}

static inline int launch_grid(const gpu_twin_driver *driver, destination *to,
                              const gpu_function *function, const size_t size[3],
                              const size_t group[3], size_t shared, void **values) {
  gpu_twin_grid grid = {
      {groups_for(size[0], group[0]), groups_for(size[1], group[1]), groups_for(size[2], group[2])},
      {(unsigned)group[0], (unsigned)group[1], (unsigned)group[2]},
      (unsigned)shared,
      to->stream,
      .function = function->handle,
      .values = values};
  if (!to->graph && driver->launch_grid)
    return driver->launch_grid(&grid, grid.function, values, NULL);
  if (!to->graph)
    return driver->launch(grid.function, grid.groups[0], grid.groups[1], grid.groups[2],
                          grid.group[0], grid.group[1], grid.group[2], grid.shared, to->stream,
                          values, NULL);
  void *node = NULL;
  int code =
      driver->add_node(driver, &node, to->graph, to->count ? to->after : NULL, to->count, &grid);
  to->after[0] = node;
  to->count = 1;
  return code;
}

/* Describes the launch as one part, and says whether one grid surely holds that. */
static bool describe_whole(const gpu_device *device, const gpu_launch *launch, launch_part *part) {
  const size_t *size = launch->size, *most = device->max_groups;
  *part = (launch_part){{size[0], size[1], size[2]},
                        {0, 0, 0},
                        {(uint32_t)size[0], (uint32_t)size[1], (uint32_t)size[2]},
                        (uint32_t)launch->dimensions};
  return (size[0] | size[1] | size[2]) <= INT32_MAX && size[0] <= most[0] && size[1] <= most[1] &&
         size[2] <= most[2];
}

/* A grid has limits and OpenCL's range has none, so a translated kernel may take several. */
static GPU_RARE int launch_parts(const gpu_device *device, destination *to,
                                 const gpu_function *function, const gpu_launch *launch,
                                 size_t shared, void **values, launch_part *part) {
  size_t first[3] = {0, 0, 0}, count[3];
  for (int next = 0; next < 3;) {
    for (int d = 0; d < 3; d++) {
      size_t group = launch->group[d];
      count[d] = launch->size[d] - first[d];
      if (count[d] > device->max_groups[d] || count[d] > INT32_MAX) {
        size_t groups = INT32_MAX / group;
        if (groups > device->max_groups[d]) groups = device->max_groups[d];
        if (count[d] > groups * group) count[d] = groups * group;
      }
      part->first_group[d] = first[d] ? first[d] / group : 0;
      part->count[d] = (uint32_t)count[d];
    }
    int code =
        launch_grid(gpu_twin_driver_of(device), to, function, count, launch->group, shared, values);
    if (code != 0) return code;
    for (next = 0; next < 3 && (first[next] += count[next]) == launch->size[next]; next++)
      first[next] = 0;
  }
  return 0;
}

static bool send(const gpu_device *device, destination *to, const gpu_function *function,
                 const gpu_launch *launch, gpu_error *error) {
  void *values[GPU_MAX_PARAMETERS + 1];
  union {
    uint64_t address;
    uint32_t offset;
  } slots[GPU_MAX_PARAMETERS];
  launch_part part;
  size_t shared = launch->shared;
  for (int i = 0; i < launch->count; i++) {
    const gpu_argument *argument = &launch->arguments[i];
    values[i] = &slots[i];
    if (argument->kind == GPU_ARGUMENT_VALUE) {
      values[i] = (void *)argument->value;
    } else if (argument->kind == GPU_ARGUMENT_MEMORY) {
      slots[i].address = gpu_twin_address(argument->memory);
    } else {
      shared = (shared + GPU_LOCAL_ALIGNMENT - 1) / GPU_LOCAL_ALIGNMENT * GPU_LOCAL_ALIGNMENT;
      slots[i].offset = (uint32_t)shared;
      shared += argument->size;
    }
  }

  const gpu_twin_driver *driver = gpu_twin_driver_of(device);
  int saved, code = 0;
  if (!gpu_twin_enter(device, &saved, error)) return false;
  /* Always the most, or a smaller launch would take the right away from a graph's larger one. */
  if (shared + function->static_shared > DEFAULT_SHARED_BYTES && driver->allow_shared)
    code = driver->allow_shared(function->handle,
                                (int)(device->shared_memory - function->static_shared));
  values[launch->count] = &part; /* the driver reads only as many as the kernel has */
  if (code == 0 && launch->translated && !describe_whole(device, launch, &part))
    code = launch_parts(device, to, function, launch, shared, values, &part);
  else if (code == 0)
    code = launch_grid(driver, to, function, launch->size, launch->group, shared, values);
  return gpu_twin_leave(device, saved, code, "launching", error);
}

GPU_FLAT bool gpu_twin_launch(const gpu_device *device, void *stream, const gpu_function *function,
                              const gpu_launch *launch, gpu_error *error) {
  return send(device, &(destination){.stream = stream}, function, launch, error);
}

static bool add_product(const gpu_device *device, destination *to, const gpu_node *product,
                        gpu_error *error) {
  int saved;
  void *inner, *node = NULL;
  if (!gpu_twin_capture(device, product, &inner, error)) return false;
  bool ok = GPU_TWIN_CALL("making a graph", graph_add_graph, &node, to->graph,
                          to->count ? to->after : NULL, to->count, inner);
  GPU_TWIN_DISPOSE(graph_destroy, inner);
  to->after[0] = node;
  return ok;
}

bool gpu_twin_graph_create(const gpu_device *device, const gpu_node *nodes, size_t count,
                           void **graph, gpu_error *error) {
  if (!gpu_twin_driver_of(device)->has_graphs)
    return gpu_fail(error, GPU_NOT_SUPPORTED, "the driver has no graphs");
  int saved;
  enum { REACH = 64 }; /* the bits of a node's `after` */
  void *after[REACH], *recent[REACH];
  destination draft = {.after = after};
  if (!GPU_TWIN_CALL("making a graph", graph_create, &draft.graph, 0)) return false;
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    after[0] = NULL;
    draft.count = 0;
    for (size_t back = 0; back < gpu_smaller(i, REACH); back++)
      if (nodes[i].after >> back & 1) after[draft.count++] = recent[(i - 1 - back) % REACH];
    ok = nodes[i].product ? add_product(device, &draft, &nodes[i], error)
                          : send(device, &draft, nodes[i].function, nodes[i].launch, error);
    recent[i % REACH] = after[0];
  }
  ok = ok && GPU_TWIN_CALL("preparing a graph", graph_prepare, graph, draft.graph, 0);
  GPU_TWIN_DISPOSE(graph_destroy, draft.graph);
  return ok;
}

bool gpu_twin_graph_launch(const gpu_device *device, void *stream, void *graph, gpu_error *error) {
  int saved;
  return GPU_TWIN_CALL("launching a graph", graph_launch, graph, stream);
}

void gpu_twin_graph_destroy(const gpu_device *device, void *graph) {
  GPU_TWIN_DISPOSE(graph_release, graph);
}

/* Matrix products by cuBLAS or hipBLAS. */
#include "backend/twin/handles.h"
#include "backend/twin/twin.h"

#include <limits.h>
#include <stdlib.h>

/* A handle holds a stream and a workspace, so it serves one thread at a time, and moves to another
 * stream only when its work is done. Destroying one waits for the whole device, so they all last
 * as long as their device. */
typedef struct worker {
  const gpu_device *device;
  const gpu_twin_blas *blas;
  void *handle, *stream;
  void *event; /* follows its last product; NULL if that could not be marked */
  bool has_queued;
  struct worker *next;
} worker;

static gpu_os_mutex mutex;
static worker *workers; /* those that no thread is using */

static bool check(const gpu_twin_blas *blas, int code, const char *doing, gpu_error *error) {
  return code == 0 ||
         gpu_fail(error, GPU_DRIVER_ERROR, "%s %s gave status %d", doing, blas->name, code);
}

/* A capture has no `stream`, as it brings its own workspace. */
static bool can_serve(const worker *one, const gpu_device *device, void *const *stream) {
  if (one->device != device) return false;
  return !stream || !one->has_queued || one->stream == *stream ||
         (one->event && gpu_twin_driver_of(device)->event_query(one->event) == 0);
}

static worker *take(const gpu_twin_blas *blas, const gpu_device *device, void *const *stream,
                    gpu_error *error) {
  gpu_os_lock(&mutex);
  worker **link = &workers;
  while (*link && !can_serve(*link, device, stream)) link = &(*link)->next;
  worker *one = *link;
  if (one) *link = one->next;
  gpu_os_unlock(&mutex);
  if (one) return one;
  if (blas->serves && !blas->serves(device, error)) return NULL;

  one = gpu_allocate(sizeof *one, error);
  if (one && check(blas, blas->create(&one->handle), "starting", error)) {
    one->device = device;
    one->blas = blas;
    if (!blas->configure || check(blas, blas->configure(one->handle), "starting", error))
      return one;
    blas->destroy(one->handle);
  }
  free(one);
  return NULL;
}

static void note_queued(worker *one, void *stream) {
  gpu_error ignored;
  one->stream = stream;
  one->has_queued = true;
  if (!gpu_twin_event_record(one->device, stream, false, &one->event, &ignored) && one->event) {
    gpu_twin_event_destroy(one->device, one->event);
    one->event = NULL;
  }
}

static void put_back(worker *one) {
  gpu_os_lock(&mutex);
  one->next = workers;
  workers = one;
  gpu_os_unlock(&mutex);
}

/* The libraries are column-major, so they see each matrix transposed, and make b times a. */
static int multiply(const gpu_twin_blas *blas, void *handle, const gpu_product *product) {
  static const float one_f32[2] = {1, 0}; /* a real type reads only the first part */
  static const double one_f64[2] = {1, 0}, zero[2] = {0, 0};
  const void *one = gpu_type_part(product->type) == GPU_F64 ? (const void *)one_f64 : one_f32;
  const gpu_matrices *a = &product->a, *b = &product->b;
  int m = (int)product->m, n = (int)product->n, k = (int)product->k;
  int a_form = a->transposed ? blas->transposed : blas->plain;
  int b_form = b->transposed ? blas->transposed : blas->plain;
  int type = blas->types[product->type].stored, computed = blas->types[product->type].computed;
  uintptr_t left = gpu_twin_address(a->memory), right = gpu_twin_address(b->memory),
            result = gpu_twin_address(product->result);
  if (product->count == 1)
    return blas->multiply(handle, b_form, a_form, n, m, k, one, right, type, (int)b->lead, left,
                          type, (int)a->lead, zero, result, type, n, computed, blas->algorithm);
  return blas->multiply_batch(handle, b_form, a_form, n, m, k, one, right, type, (int)b->lead,
                              (long long)b->apart, left, type, (int)a->lead, (long long)a->apart,
                              zero, result, type, n, (long long)m * n, (int)product->count,
                              computed, blas->algorithm);
}

static const gpu_twin_blas *find(const gpu_device *device, const gpu_product *product,
                                 gpu_error *error) {
  if ((product->count | product->m | product->n | product->k | product->a.lead | product->b.lead) <=
      INT_MAX)
    return gpu_twin_driver_of(device)->blas(error);
  gpu_error_set(error, GPU_NOT_SUPPORTED, "a dimension is too long for the library");
  return NULL;
}

bool gpu_twin_matmul(const gpu_device *device, void *stream, const gpu_product *product,
                     gpu_error *error) {
  const gpu_twin_blas *blas = find(device, product, error);
  int saved;
  if (!blas || !gpu_twin_enter(device, &saved, error)) return false;
  worker *one = take(blas, device, &stream, error);
  bool queued = one && check(blas, blas->set_stream(one->handle, stream), "preparing", error) &&
                check(blas, multiply(blas, one->handle, product), "multiplying with", error);
  if (one) {
    note_queued(one, stream);
    put_back(one);
  }
  return gpu_twin_leave(device, saved, 0, "", error) && queued;
}

/* Without a workspace the library would allocate inside the graph, which could then join no other.
 */
static bool capture_on(const worker *one, void *stream, const gpu_node *node, void **graph,
                       gpu_error *error) {
  const gpu_twin_driver *driver = gpu_twin_driver_of(one->device);
  const gpu_twin_blas *blas = one->blas;
  uintptr_t workspace = gpu_twin_address(node->workspace);
  if (!check(blas, blas->set_stream(one->handle, stream), "preparing", error) ||
      !check(blas, blas->set_workspace(one->handle, workspace, GPU_WORKSPACE_BYTES), "preparing",
             error) ||
      !gpu_twin_check(driver, driver->capture_begin(stream, TWIN_CAPTURE_RELAXED), "recording",
                      error))
    return false;
  int status = multiply(blas, one->handle, node->product);
  int code = driver->capture_end(stream, graph);
  if (status != 0 && code == 0) driver->graph_destroy(*graph);
  return check(blas, status, "multiplying with", error) &&
         gpu_twin_check(driver, code, "recording", error);
}

bool gpu_twin_capture(const gpu_device *device, const gpu_node *node, void **graph,
                      gpu_error *error) {
  const gpu_twin_driver *driver = gpu_twin_driver_of(device);
  const gpu_twin_blas *blas = find(device, node->product, error);
  if (blas && !(driver->captures && blas->set_workspace))
    return gpu_fail(error, GPU_NOT_SUPPORTED, "this %s cannot be recorded", blas->name);
  int saved;
  void *stream;
  if (!blas || !gpu_twin_enter(device, &saved, error)) return false;
  worker *one = take(blas, device, NULL, error);
  bool made =
      one && gpu_twin_check(driver, driver->stream_create(&stream, TWIN_STREAM_NON_BLOCKING),
                            "recording", error);
  if (made) {
    made = capture_on(one, stream, node, graph, error);
    blas->set_stream(one->handle, NULL);
    driver->stream_destroy(stream);
  }
  if (one) put_back(one);
  return gpu_twin_leave(device, saved, 0, "", error) && made;
}

void gpu_twin_disown(const gpu_device *device) {
  gpu_handles_disown(device);
  gpu_os_lock(&mutex);
  for (worker **link = &workers, *one; (one = *link) != NULL;) {
    if (one->device != device) {
      link = &one->next;
      continue;
    }
    *link = one->next;
    int saved;
    gpu_error ignored;
    if (gpu_twin_enter(device, &saved, &ignored))
      gpu_twin_leave(device, saved, one->blas->destroy(one->handle), "", &ignored);
    if (one->event) gpu_twin_event_destroy(device, one->event);
    free(one);
  }
  gpu_os_unlock(&mutex);
}

bool gpu_twin_find_blas(const gpu_device *device, char path[GPU_PATH_SIZE], gpu_error *error) {
  const gpu_twin_blas *blas = gpu_twin_driver_of(device)->blas(error);
  if (blas) gpu_symbol_path(&blas->create, path);
  return blas != NULL;
}

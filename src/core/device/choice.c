#include "core/device/choice.h"

#include "core/device/compiler.h"
#include "core/device/context.h"
#include "core/device/registry.h"

#include <stdlib.h>
#include <string.h>

#define ALL_BACKENDS ((1u << GPU_BACKEND_COUNT) - 1)

/* Lower is better, and 0 is a discrete GPU that can compile. Negative is a failure. */
static int rank(gpu_context *context, gpu_error *error) {
  const gpu_device *device = context->device;
  bool compiles = gpu_context_compiler(context, error) != NULL;
  if (!compiles && error->kind == GPU_OUT_OF_MEMORY) return -1;
  return !compiles * 16 + device->last_resort * 8 + (int)device->type * 2 + device->integrated;
}

/* Two devices of one driver with one PCI address are partitions of a card, not duplicates. */
static bool same_card(const gpu_device *a, const gpu_device *b) {
  if (strcmp(a->driver, b->driver) == 0) return false;
  return (a->uuid[0] && strcmp(a->uuid, b->uuid) == 0) ||
         (a->pci[0] && strcmp(a->pci, b->pci) == 0);
}

/* Adds the devices of some backends, each behind those that rank as well. */
static bool add(gpu_session *session, unsigned backends, gpu_choice *choice, gpu_error *error) {
  for (int index = 0; index < GPU_BACKEND_COUNT; index++) {
    if (!(session->backends & backends & 1u << index)) continue;
    const gpu_loaded *loaded = gpu_registry_load(session, index, error);
    if (!loaded) return false;
    for (int i = 0; i < loaded->listing.count; i++) {
      gpu_context *context = gpu_session_context(session, loaded->listing.devices[i], error);
      int own = context ? rank(context, error) : -1, place = choice->count;
      if (own < 0) return false;
      for (; place > 0 && rank(choice->contexts[place - 1], error) > own; place--)
        choice->contexts[place] = choice->contexts[place - 1];
      choice->contexts[place] = context;
      choice->count++;
    }
  }
  return true;
}

bool gpu_choice_list(gpu_session *session, bool all, gpu_choice *choice, gpu_error *error) {
  choice->count = 0;
  if (!add(session, ALL_BACKENDS, choice, error)) return false;
  int kept = 0;
  for (int i = 0; i < choice->count; i++) {
    bool repeats = false;
    for (int k = 0; !all && k < kept; k++)
      repeats |= same_card(choice->contexts[k]->device, choice->contexts[i]->device);
    if (!repeats) choice->contexts[kept++] = choice->contexts[i];
  }
  choice->count = kept;
  return true;
}

static int lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool starts_with(const char *text, const char *start) {
  while (*start && lower(*text) == lower(*start)) text++, start++;
  return !*start;
}

static bool equal(const char *a, const char *b) {
  return strlen(a) == strlen(b) && starts_with(a, b);
}

static unsigned backend_named(const char *selector) {
  for (int index = 0; index < GPU_BACKEND_COUNT; index++) {
    const char *name = gpu_backends[index]->name;
    if (starts_with(selector, name) && strchr(":", selector[strlen(name)])) return 1u << index;
  }
  return 0;
}

static bool matches(const gpu_device *device, const char *selector) {
  if (!selector[0]) return true;
  if (backend_named(selector))
    return equal(selector, device->id) || equal(selector, device->backend->name);
  for (int type = GPU_TYPE_GPU; type <= GPU_TYPE_CPU; type++)
    if (equal(selector, gpu_device_type_names[type])) return (int)device->type == type;
  for (const char *rest = device->name; *rest; rest++)
    if (starts_with(rest, selector)) return true;
  return false;
}

static gpu_context *none(gpu_session *session, const char *selector, unsigned backends,
                         const gpu_choice *choice, gpu_error *error) {
  char text[sizeof error->text - 64] = "";
  if (selector[0])
    gpu_append(text, sizeof text, "nothing matches '%.100s'", selector);
  else
    gpu_append(text, sizeof text, "no backend has a device");
  for (int i = 0; i < choice->count; i++)
    gpu_append(text, sizeof text, "%s%s (%s)", i ? ", " : " among ",
               choice->contexts[i]->device->id, choice->contexts[i]->device->name);
  for (int index = 0; index < GPU_BACKEND_COUNT; index++) {
    if (!(backends & 1u << index)) continue;
    const char *name = gpu_backends[index]->name;
    const gpu_loaded *loaded =
        session->backends & 1u << index ? gpu_registry_load(session, index, error) : NULL;
    if (!loaded)
      gpu_append(text, sizeof text, "; %s: left out by the 'backends' setting", name);
    else if (loaded->listing.count == 0)
      gpu_append(text, sizeof text, "; %s: %.250s", name, loaded->failure.text);
  }
  gpu_error_set(error, GPU_NO_DEVICE, "%s; gpu.doctor() says more", text);
  return NULL;
}

static gpu_context *select_position(gpu_session *session, const char *digits, gpu_error *error) {
  gpu_choice choice;
  unsigned long position = strtoul(digits, NULL, 10);
  if (position == 0) {
    gpu_error_set(error, GPU_NO_DEVICE,
                  "positions in gpu.devices() start at 1; a vendor's device 0 is written "
                  "\"cuda:0\"; gpu.doctor() lists them all");
    return NULL;
  }
  if (!gpu_choice_list(session, false, &choice, error)) return NULL;
  if (position <= (unsigned long)choice.count) return choice.contexts[position - 1];
  return none(session, digits, ALL_BACKENDS, &choice, error);
}

GPU_RARE gpu_context *gpu_choice_select(gpu_session *session, const char *selector,
                                        gpu_error *error) {
  if (selector[0] && !selector[strspn(selector, "0123456789")])
    return select_position(session, selector, error);
  for (gpu_context *context = session->contexts; context; context = context->next)
    if (context->owns_device && equal(selector, context->device->id)) return context;
  unsigned backends = backend_named(selector) ? backend_named(selector) : ALL_BACKENDS;
  gpu_choice choice = {.count = 0};
  gpu_context *best = NULL;
  for (int index = 0; index < GPU_BACKEND_COUNT && !(best && rank(best, error) == 0); index++) {
    if (!add(session, backends & 1u << index, &choice, error)) return NULL;
    for (int i = choice.count - 1; i >= 0; i--)
      if (matches(choice.contexts[i]->device, selector)) best = choice.contexts[i];
  }
  return best ? best : none(session, selector, backends, &choice, error);
}

const gpu_device *gpu_choice_opencl_route(gpu_context *context) {
  gpu_choice choice = {.count = 0};
  gpu_error ignored;
  add(context->session, backend_named("opencl"), &choice, &ignored);
  for (int i = 0; i < choice.count; i++)
    if (same_card(choice.contexts[i]->device, context->device)) return choice.contexts[i]->device;
  return NULL;
}

/* kernel(size, ...): checks and converts the arguments of a C kernel, and queues it. Nothing here
 * allocates or runs a script, until it raises. */
#include "lua/kernel/launch.h"

#include "core/queue/launch.h"
#include "lua/buffer/buffer.h"
#include "lua/buffer/element.h"

#include <stdarg.h>
#include <string.h>

enum { KERNEL = 1, SIZE, FIRST_ARGUMENT };

#define VALUE_BYTES 4096 /* for all scalars and vectors: CUDA's limit for a launch */
#define USUAL_ARGUMENTS 16

typedef struct {
  lua_State *L;
  const gpu_state *state;
  const char *name;
  gpu_kernel *kernel;
  gpu_launch launch;
  gpu_argument arguments[GPU_MAX_PARAMETERS];
  gpu_block *blocks[GPU_MAX_PARAMETERS];
  uint64_t values[VALUE_BYTES / sizeof(uint64_t)];
  size_t values_used;
} call;

/* The kernel itself is not among the arguments that the caller wrote. */
static GPU_PRINTF(3, 4) _Noreturn void refuse(const call *self, int index, const char *format,
                                              ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  gpu_lua_bad_argument_to(self->L, index - 1, self->name, text);
}

/* The value on top, which it pops. */
static size_t pop_count(const call *self, int index, const char *what, lua_Integer least) {
  lua_State *L = self->L;
  int whole = false;
  lua_Integer count = lua_type(L, -1) == LUA_TNUMBER ? lua_tointegerx(L, -1, &whole) : 0;
  if (!whole || count < least || (lua_Unsigned)count > PTRDIFF_MAX)
    refuse(self, index, "a whole number from %d expected for %s, got %s", (int)least, what,
           lua_type(L, -1) == LUA_TNUMBER ? luaL_tolstring(L, -1, NULL) : gpu_lua_type_name(L, -1));
  lua_pop(L, 1);
  return (size_t)count;
}

/* Reads the number, shape or list on top, and returns its dimensions. */
static int pop_extent(const call *self, size_t extent[3], const char *what, lua_Integer least) {
  lua_State *L = self->L;
  extent[0] = extent[1] = extent[2] = 1;
  bool is_list = lua_istable(L, -1);
  const gpu_layout *shape = is_list ? NULL : gpu_lua_test(L, self->state, -1, GPU_SLOT_SHAPE);
  if (!is_list && !shape) {
    extent[0] = pop_count(self, SIZE, what, least);
    return 1;
  }
  size_t dimensions = shape ? (size_t)shape->rank : (size_t)lua_rawlen(L, -1);
  if (dimensions < 1 || dimensions > 3)
    refuse(self, SIZE, "1 to 3 dimensions expected for %s, got %zu", what, dimensions);
  for (size_t d = 0; d < dimensions; d++) {
    if (shape)
      lua_pushinteger(L, (lua_Integer)shape->shape[d]);
    else
      lua_rawgeti(L, -1, (lua_Integer)d + 1);
    extent[d] = pop_count(self, SIZE, what, least);
  }
  lua_pop(L, 1);
  return (int)dimensions;
}

static void read_size_options(call *self, size_t listed) {
  lua_State *L = self->L;
  gpu_launch *launch = &self->launch;
  for (lua_pushnil(L); lua_next(L, SIZE);) {
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
    if (strcmp(key, "group") == 0) {
      int dimensions = pop_extent(self, launch->group, "the group", 1);
      if (dimensions != launch->dimensions)
        refuse(self, SIZE, "the size has %d dimensions, and the group %d", launch->dimensions,
               dimensions);
    } else if (strcmp(key, "shared") == 0) {
      launch->shared = pop_count(self, SIZE, "'shared'", 0);
    } else if (lua_isinteger(L, -2) && (lua_Unsigned)lua_tointeger(L, -2) - 1 < listed) {
      lua_pop(L, 1);
    } else {
      refuse(self, SIZE, "unknown option '%s'; expected group, shared",
             luaL_tolstring(L, -2, NULL));
    }
  }
}

/* False when there is nothing to run. */
static bool read_size(call *self) {
  lua_State *L = self->L;
  gpu_launch *launch = &self->launch;
  bool is_table = lua_istable(L, SIZE), holds_shape = false;
  if (is_table) { /* {m.shape, group = ...} */
    lua_rawgeti(L, SIZE, 1);
    holds_shape = gpu_lua_test(L, self->state, -1, GPU_SLOT_SHAPE) != NULL;
    if (!holds_shape) lua_pop(L, 1);
  }
  if (!holds_shape) lua_pushvalue(L, SIZE);
  launch->dimensions = pop_extent(self, launch->size, "the size", 0);
  if (is_table) read_size_options(self, holds_shape ? 1 : (size_t)launch->dimensions);
  const size_t *size = launch->size;
  if (!size[0] || !size[1] || !size[2]) return false;
  if (launch->dimensions > 1 &&
      (size[1] > PTRDIFF_MAX / size[0] || size[2] > PTRDIFF_MAX / (size[0] * size[1])))
    refuse(self, SIZE, "the number of work-items overflows");
  return true;
}

GPU_RARE bool gpu_lua_read_size(lua_State *L, const gpu_state *state, const char *name,
                                gpu_launch *launch) {
  call self;
  self.L = L;
  self.state = state;
  self.name = name;
  self.launch = (gpu_launch){0};
  bool has_items = read_size(&self);
  *launch = self.launch;
  return has_items;
}

static _Noreturn void refuse_number(const call *self, int index, int value,
                                    const gpu_parameter *parameter) {
  value = value < 0 ? lua_absindex(self->L, value) : value;
  char place[sizeof parameter->name + 16] = "";
  gpu_append(place, sizeof place, " for '%s'", parameter->name);
  refuse(self, index, "%s", gpu_lua_push_misfit(self->L, value, parameter->type, place));
}

static char *room_for(call *self, int index, size_t bytes) {
  char *room = (char *)self->values + self->values_used;
  self->values_used += (bytes + 7) / 8 * 8;
  if (self->values_used > VALUE_BYTES)
    refuse(self, index, "the arguments take more than %d bytes", VALUE_BYTES);
  return room;
}

static const void *read_vector(call *self, int index, const gpu_parameter *parameter) {
  lua_State *L = self->L;
  if (!lua_istable(L, index) || lua_rawlen(L, index) != (size_t)parameter->lanes)
    refuse(self, index, "table of %d numbers expected for '%s', got %s", parameter->lanes,
           parameter->name,
           lua_istable(L, index) ? lua_pushfstring(L, "%I", (lua_Integer)lua_rawlen(L, index))
                                 : gpu_lua_type_name(L, index));
  char *room = memset(room_for(self, index, parameter->size), 0, parameter->size);
  for (int lane = 0; lane < parameter->lanes; lane++, lua_pop(L, 1)) {
    lua_rawgeti(L, index, lane + 1);
    if (!gpu_lua_to_element(L, -1, parameter->type,
                            room + (size_t)lane * gpu_type_sizes[parameter->type]))
      refuse_number(self, index, -1, parameter);
  }
  return room;
}

static const void *read_value(call *self, int index, const gpu_parameter *parameter) {
  lua_State *L = self->L;
  if (parameter->kind == GPU_PARAMETER_SCALAR) {
    char *room = room_for(self, index, sizeof(uint64_t));
    if (!gpu_lua_to_element(L, index, parameter->type, room))
      refuse_number(self, index, index, parameter);
    return room;
  }
  if (parameter->kind == GPU_PARAMETER_VECTOR) return read_vector(self, index, parameter);
  if (parameter->kind == GPU_PARAMETER_BOOLEAN) {
    if (!lua_isboolean(L, index))
      refuse(self, index, "boolean expected for '%s', got %s", parameter->name,
             gpu_lua_type_name(L, index));
    return lua_toboolean(L, index) ? "\1" : "";
  }
  bool is_string = lua_type(L, index) == LUA_TSTRING;
  if (!is_string || lua_rawlen(L, index) != parameter->size)
    refuse(self, index, "packed string of %zu bytes expected for '%s', got %s", parameter->size,
           parameter->name,
           is_string ? lua_pushfstring(L, "%I", (lua_Integer)lua_rawlen(L, index))
                     : gpu_lua_type_name(L, index));
  return lua_tostring(L, index);
}

static void check_buffer(const call *self, int index, const gpu_parameter *parameter,
                         const gpu_buffer *buffer) {
  const char *name = parameter->name;
  bool typed = parameter->type != GPU_TYPE_COUNT;
  if (!buffer || (typed && buffer->layout.type != parameter->type))
    refuse(self, index, "%s%sbuffer expected for '%s', got %s%s",
           typed ? gpu_type_names[parameter->type] : "", typed ? " " : "", name,
           buffer ? gpu_type_names[buffer->layout.type] : gpu_lua_type_name(self->L, index),
           buffer ? " buffer" : "");
  if (!gpu_buffer_is_live(buffer)) refuse(self, index, "the buffer for '%s' has been freed", name);
  if (buffer->block->pinned)
    refuse(self, index, "the buffer for '%s' is pinned host memory; write it to a device buffer",
           name);
  const gpu_context *context = self->kernel->module->context;
  if (buffer->block->context != context)
    refuse(self, index, "the buffer for '%s' is on %s, and the kernel runs on %s", name,
           buffer->block->context->device->id, context->device->id);
  if (buffer->offset & (parameter->alignment - 1))
    refuse(self, index, "the view for '%s' starts at byte %zu, not a multiple of %zu", name,
           buffer->offset, parameter->alignment);
}

static gpu_argument memory_of(const gpu_buffer *buffer) {
  return (gpu_argument){
      GPU_ARGUMENT_MEMORY, buffer->bytes, NULL, {buffer->block->handle, buffer->offset}};
}

static void read_argument(call *self, int i, const gpu_buffer *buffer) {
  const gpu_parameter *parameter = &self->kernel->parameters[i];
  gpu_argument *argument = &self->arguments[i];
  int index = FIRST_ARGUMENT + i;
  self->blocks[i] = NULL;
  if (parameter->kind == GPU_PARAMETER_POINTER) {
    *argument = (gpu_argument){.kind = GPU_ARGUMENT_MEMORY};
    if (!buffer && lua_isnil(self->L, index)) return;
    check_buffer(self, index, parameter, buffer);
    self->blocks[i] = buffer->block;
    *argument = memory_of(buffer);
  } else if (parameter->kind == GPU_PARAMETER_LOCAL) {
    char what[sizeof parameter->name + 32] = "";
    gpu_append(what, sizeof what, "the elements of '%s'", parameter->name);
    lua_pushvalue(self->L, index);
    size_t count = pop_count(self, index, what, 1);
    if (count > INT32_MAX / parameter->size)
      refuse(self, index, "%zu elements of '%s' do not fit in shared memory", count,
             parameter->name);
    *argument = (gpu_argument){.kind = GPU_ARGUMENT_LOCAL, .size = count * parameter->size};
  } else {
    *argument = (gpu_argument){
        GPU_ARGUMENT_VALUE, parameter->size, read_value(self, index, parameter), {0}};
  }
}

static void check_count(const call *self, int given) {
  const gpu_kernel *kernel = self->kernel;
  if (given < 0) refuse(self, SIZE, "a size expected, got no value");
  if (given < kernel->count)
    refuse(self, FIRST_ARGUMENT + given,
           "a value expected for '%s'; the size comes first, then %d more",
           kernel->parameters[given].name, kernel->count);
  if (given > kernel->count)
    refuse(self, FIRST_ARGUMENT + kernel->count, "%d argument%s expected after the size, got %d",
           kernel->count, kernel->count == 1 ? "" : "s", given);
}

static GPU_RARE int launch_any(lua_State *L, gpu_state *state, const gpu_program *origin) {
  int given = lua_gettop(L) - SIZE;
  const gpu_buffer *buffers[GPU_MAX_PARAMETERS];
  gpu_context *context = origin->follows_buffers ? NULL : origin->home;
  for (int i = 0; i < given && i < GPU_MAX_PARAMETERS; i++) {
    buffers[i] = gpu_lua_test(L, state, FIRST_ARGUMENT + i, GPU_SLOT_BUFFER);
    if (!context && buffers[i] && buffers[i]->block) context = buffers[i]->block->context;
  }
  if (!context) context = origin->home;

  call self;
  self.L = L;
  self.state = state;
  self.kernel = gpu_lua_kernel_on(L, state, KERNEL, context);
  self.name = self.kernel->name;
  check_count(&self, given);
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    gpu_lua_ready(L, context);
    self.launch = (gpu_launch){.arguments = self.arguments, .count = given};
    self.values_used = 0;
    bool has_items = read_size(&self);
    for (int i = 0; i < given; i++) read_argument(&self, i, buffers[i]);
    if (!has_items) return 0;
    if (!gpu_launch_shape(self.kernel, &self.launch, &error)) refuse(&self, SIZE, "%s", error.text);
    if (gpu_launch_queue(self.kernel, &self.launch, self.blocks, &error)) return 0;
    gpu_lua_recover(L, context, &error, attempt);
  }
}

static bool fits(const gpu_buffer *buffer, const gpu_parameter *parameter,
                 const gpu_context *context) {
  return buffer && buffer->layout.type == parameter->type && gpu_buffer_is_live(buffer) &&
         !buffer->block->pinned && buffer->block->context == context &&
         !(buffer->offset & (parameter->alignment - 1));
}

/* A count of items, numbers, and buffers of the kernel's device, in one short pass. False leaves
 * all else, and each refusal, to launch_any. */
static bool launch_usual(lua_State *L, const gpu_state *state, gpu_kernel *kernel) {
  int count = kernel->count;
  if (lua_gettop(L) != SIZE + count || count > USUAL_ARGUMENTS || !lua_isinteger(L, SIZE))
    return false;
  lua_Integer items = lua_tointeger(L, SIZE);
  if (items < 1 || (lua_Unsigned)items > PTRDIFF_MAX) return false;
  gpu_context *context = kernel->module->context;
  gpu_argument arguments[USUAL_ARGUMENTS];
  gpu_block *blocks[USUAL_ARGUMENTS];
  uint64_t values[USUAL_ARGUMENTS];
  for (int i = 0; i < count; i++) {
    const gpu_parameter *parameter = &kernel->parameters[i];
    if (parameter->kind == GPU_PARAMETER_SCALAR) {
      if (!gpu_lua_to_element(L, FIRST_ARGUMENT + i, parameter->type, &values[i])) return false;
      arguments[i] = (gpu_argument){GPU_ARGUMENT_VALUE, parameter->size, &values[i], {0}};
      blocks[i] = NULL;
      continue;
    }
    const gpu_buffer *buffer = gpu_lua_test(L, state, FIRST_ARGUMENT + i, GPU_SLOT_BUFFER);
    if (parameter->kind != GPU_PARAMETER_POINTER || !fits(buffer, parameter, context)) return false;
    arguments[i] = memory_of(buffer);
    blocks[i] = buffer->block;
  }
  gpu_lua_ready(L, context);
  gpu_launch launch = {
      .dimensions = 1, .size = {(size_t)items, 1, 1}, .arguments = arguments, .count = count};
  gpu_error error;
  if (!gpu_launch_shape(kernel, &launch, &error)) return false;
  if (gpu_launch_queue(kernel, &launch, blocks, &error)) return true;
  gpu_lua_recover(L, context, &error, 0);
  return false;
}

GPU_FLAT int gpu_kernel_launch(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_kernel_object *object = gpu_lua_check(L, state, KERNEL, GPU_SLOT_KERNEL);
  if (object->at_home && launch_usual(L, state, object->at_home)) return 0;
  return launch_any(L, state, &object->origin);
}

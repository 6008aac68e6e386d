/* kernel(size, ...): checks and converts the arguments of a C kernel, and queues it. Nothing here
 * allocates or runs a script, until it raises. */
#include "lua/kernel/launch.h"

#include "core/queue/launch.h"
#include "lua/buffer/buffer.h"
#include "lua/buffer/element.h"
#include "lua/buffer/tape.h"
#include "lua/kernel/images.h"

#include <stdarg.h>
#include <string.h>

enum { KERNEL = 1, SIZE, FIRST_ARGUMENT };

#define VALUE_BYTES 4096 /* for all scalars and vectors: CUDA's limit for a launch */

typedef struct {
  lua_State *L;
  const gpu_state *state;
  const char *name;
  bool placed; /* its device is known to be the right one */
  gpu_launch launch;
  gpu_argument arguments[GPU_MAX_PARAMETERS];
  gpu_block *blocks[GPU_MAX_PARAMETERS];
  uint64_t scalars[GPU_MAX_PARAMETERS];
  uint64_t values[VALUE_BYTES / sizeof(uint64_t)];
} call;

/* The kernel itself is not among the arguments that the caller wrote. */
static GPU_RARE GPU_PRINTF(3, 4) _Noreturn void refuse(const call *self, int index,
                                                       const char *format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  gpu_lua_bad_argument_to(self->L, index - 1, self->name, text);
}

static bool is_count(lua_Integer count, lua_Integer least) {
  return count >= least && (lua_Unsigned)count <= PTRDIFF_MAX;
}

/* The value on top, which it pops. */
static size_t pop_count(const call *self, int index, const char *what, lua_Integer least) {
  lua_State *L = self->L;
  int whole = false;
  lua_Integer count = lua_type(L, -1) == LUA_TNUMBER ? lua_tointegerx(L, -1, &whole) : 0;
  if (!whole || !is_count(count, least))
    refuse(self, index, "a whole number from %d expected for %s, got %s", (int)least, what,
           lua_type(L, -1) == LUA_TNUMBER ? luaL_tolstring(L, -1, NULL) : gpu_lua_type_name(L, -1));
  lua_pop(L, 1);
  return (size_t)count;
}

/* Reads the number, shape or list on top, and returns its dimensions. `extent` has room for `most`.
 */
static int pop_extent(const call *self, size_t *extent, int most, const char *what,
                      lua_Integer least) {
  lua_State *L = self->L;
  extent[0] = extent[1] = extent[2] = 1;
  bool is_list = lua_istable(L, -1);
  const gpu_layout *shape = is_list ? NULL : gpu_lua_test(L, self->state, -1, GPU_SLOT_SHAPE);
  if (!is_list && !shape) {
    extent[0] = pop_count(self, SIZE, what, least);
    return 1;
  }
  size_t dimensions = shape ? (size_t)shape->rank : (size_t)lua_rawlen(L, -1);
  if (dimensions < 1 || dimensions > (size_t)most)
    refuse(self, SIZE, "1 to %d dimensions expected for %s, got %zu", most, what, dimensions);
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
      if (launch->dimensions > 3)
        refuse(self, SIZE, "a size of more than 3 dimensions cannot have a group");
      int dimensions = pop_extent(self, launch->group, 3, "the group", 1);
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

/* False when there is nothing to run. With `lengths` it takes more dimensions than a device has,
 * and the launch's first size is then the count of all their items. */
static GPU_RARE bool read_size(call *self, size_t *lengths) {
  lua_State *L = self->L;
  gpu_launch *launch = &self->launch;
  *launch = (gpu_launch){0};
  bool is_table = lua_istable(L, SIZE), holds_shape = false;
  if (is_table) { /* {m.shape, group = ...} */
    lua_rawgeti(L, SIZE, 1);
    holds_shape = gpu_lua_test(L, self->state, -1, GPU_SLOT_SHAPE) != NULL;
    if (!holds_shape) lua_pop(L, 1);
  }
  if (!holds_shape) lua_pushvalue(L, SIZE);
  size_t *size = lengths ? lengths : launch->size, items = 1;
  int rank = launch->dimensions = pop_extent(self, size, lengths ? GPU_MAX_RANK : 3, "the size", 0);
  if (is_table) read_size_options(self, holds_shape ? 1 : (size_t)rank);
  for (int d = 0; d < rank; d++) items = size[d] ? items : 0;
  for (int d = 0; d < rank && items > 0; items *= size[d++])
    if (size[d] > PTRDIFF_MAX / items) refuse(self, SIZE, "the number of work-items overflows");
  for (int d = 0; d < 3; d++) launch->size[d] = rank <= 3 ? size[d] : d == 0 ? items : 1;
  return items > 0;
}

GPU_RARE bool gpu_lua_read_size(lua_State *L, const gpu_state *state, const char *name,
                                gpu_launch *launch, size_t lengths[GPU_MAX_RANK]) {
  call self;
  self.L = L;
  self.state = state;
  self.name = name;
  bool has_items = read_size(&self, lengths);
  *launch = self.launch;
  return has_items;
}

static GPU_RARE _Noreturn void refuse_number(const call *self, int index, int value,
                                             const gpu_parameter *parameter) {
  value = value < 0 ? lua_absindex(self->L, value) : value;
  char place[sizeof parameter->name + 16] = "";
  gpu_append(place, sizeof place, " for '%s'", parameter->name);
  refuse(self, index, "%s", gpu_lua_push_misfit(self->L, value, parameter->type, place));
}

/* A vector goes after the kernel's earlier ones. */
static char *room_for(call *self, int index, const gpu_kernel *kernel) {
  size_t start = 0, bytes = 0;
  for (int i = 0; i < kernel->count; i++) {
    const gpu_parameter *parameter = &kernel->parameters[i];
    if (i == index - FIRST_ARGUMENT) start = bytes;
    if (parameter->kind == GPU_PARAMETER_SCALAR || parameter->kind == GPU_PARAMETER_VECTOR)
      bytes += (parameter->size + 7) / 8 * 8;
    if (bytes > VALUE_BYTES)
      refuse(self, FIRST_ARGUMENT + i, "the arguments take more than %d bytes", VALUE_BYTES);
  }
  return (char *)self->values + start;
}

static const void *read_vector(call *self, int index, const gpu_kernel *kernel) {
  const gpu_parameter *parameter = &kernel->parameters[index - FIRST_ARGUMENT];
  lua_State *L = self->L;
  const gpu_complex *z = gpu_lua_test_complex(L, self->state, index);
  if (z && parameter->lanes == 2 && (parameter->type == GPU_F32 || parameter->type == GPU_F64)) {
    char *room = room_for(self, index, kernel);
    if (!gpu_write_complex(parameter->type == GPU_F32 ? GPU_C64 : GPU_C128, room, *z))
      refuse(self, index, "c64 cannot hold %s for '%s'", luaL_tolstring(L, index, NULL),
             parameter->name);
    return room;
  }
  if (!lua_istable(L, index) || lua_rawlen(L, index) != (size_t)parameter->lanes)
    refuse(self, index, "table of %d numbers expected for '%s', got %s", parameter->lanes,
           parameter->name,
           lua_istable(L, index) ? lua_pushfstring(L, "%I", (lua_Integer)lua_rawlen(L, index))
                                 : gpu_lua_type_name(L, index));
  char *room = memset(room_for(self, index, kernel), 0, parameter->size);
  for (int lane = 0; lane < parameter->lanes; lane++, lua_pop(L, 1)) {
    lua_rawgeti(L, index, lane + 1);
    if (!gpu_lua_to_element(L, -1, parameter->type,
                            room + (size_t)lane * gpu_type_sizes[parameter->type]))
      refuse_number(self, index, -1, parameter);
  }
  return room;
}

/* A vector, a boolean or a struct. */
static const void *read_value(call *self, int index, const gpu_kernel *kernel) {
  const gpu_parameter *parameter = &kernel->parameters[index - FIRST_ARGUMENT];
  lua_State *L = self->L;
  if (parameter->kind == GPU_PARAMETER_VECTOR) return read_vector(self, index, kernel);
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

/* Where C has no type of its own, it points to the bytes, the bits or the parts. */
static bool takes_type(const gpu_parameter *parameter, gpu_type type) {
  return type == parameter->type || parameter->type == GPU_TYPE_COUNT ||
         parameter->type == (type == GPU_BOOL   ? GPU_U8
                             : type == GPU_BF16 ? GPU_U16
                                                : gpu_type_part(type));
}

typedef enum { FITS, WRONG_TYPE, FREED, PINNED, ELSEWHERE, STRIDED, MISALIGNED } fit;

static fit judge(const gpu_buffer *buffer, const gpu_parameter *parameter,
                 const gpu_context *context) {
  if (!buffer || !takes_type(parameter, buffer->layout.type)) return WRONG_TYPE;
  if (!gpu_buffer_is_live(buffer)) return FREED;
  if (buffer->block->pinned) return PINNED;
  if (buffer->block->context != context) return ELSEWHERE;
  if (buffer->strided) return STRIDED;
  return buffer->offset & (parameter->alignment - 1) ? MISALIGNED : FITS;
}

static _Noreturn void refuse_buffer(const call *self, int index, const gpu_kernel *kernel) {
  const gpu_parameter *parameter = &kernel->parameters[index - FIRST_ARGUMENT];
  const gpu_buffer *buffer = gpu_lua_test(self->L, self->state, index, GPU_SLOT_BUFFER);
  const gpu_context *context = kernel->module->context;
  const char *name = parameter->name;
  bool typed = parameter->type != GPU_TYPE_COUNT;
  switch (judge(buffer, parameter, context)) {
  case WRONG_TYPE:
    refuse(self, index, "%s%sbuffer expected for '%s', got %s%s",
           typed ? gpu_type_names[parameter->type] : "", typed ? " " : "", name,
           buffer ? gpu_type_names[buffer->layout.type] : gpu_lua_type_name(self->L, index),
           buffer ? " buffer" : "");
  case FREED:
    refuse(self, index, "the buffer for '%s' has been freed%s", name, gpu_buffer_advice(buffer));
  case PINNED:
    refuse(self, index, "the buffer for '%s' is pinned host memory; write it to a device buffer",
           name);
  case ELSEWHERE:
    refuse(self, index, "the buffer for '%s' is on %s, and the kernel runs on %s", name,
           buffer->block->context->device->id, context->device->id);
  case STRIDED:
    refuse(self, index, "the view for '%s' is not dense, as a C kernel needs; pass its clone()",
           name);
  default:
    refuse(self, index, "the view for '%s' starts at byte %zu, not a multiple of %zu", name,
           buffer->offset, parameter->alignment);
  }
}

/* An argument that is neither a number that fits nor a buffer that does. */
static gpu_argument read_other(call *self, int index, const gpu_kernel *kernel) {
  const gpu_parameter *parameter = &kernel->parameters[index - FIRST_ARGUMENT];
  if (parameter->kind == GPU_PARAMETER_SCALAR) refuse_number(self, index, index, parameter);
  if (parameter->kind == GPU_PARAMETER_POINTER) {
    if (!lua_isnil(self->L, index)) refuse_buffer(self, index, kernel);
    return (gpu_argument){.kind = GPU_ARGUMENT_MEMORY};
  }
  if (parameter->kind != GPU_PARAMETER_LOCAL)
    return (gpu_argument){
        GPU_ARGUMENT_VALUE, parameter->size, read_value(self, index, kernel), {0}};
  char what[sizeof parameter->name + 32] = "";
  gpu_append(what, sizeof what, "the elements of '%s'", parameter->name);
  lua_pushvalue(self->L, index);
  size_t count = pop_count(self, index, what, 1);
  if (count > INT32_MAX / parameter->size)
    refuse(self, index, "%zu elements of '%s' do not fit in shared memory", count, parameter->name);
  return (gpu_argument){.kind = GPU_ARGUMENT_LOCAL, .size = count * parameter->size};
}

static GPU_RARE _Noreturn void refuse_count(const call *self, const gpu_kernel *kernel, int given) {
  if (given < 0) refuse(self, SIZE, "a size expected, got no value");
  if (given < kernel->count)
    refuse(self, FIRST_ARGUMENT + given,
           "a value expected for '%s'; the size comes first, then %d more",
           kernel->parameters[given].name, kernel->count);
  refuse(self, FIRST_ARGUMENT + kernel->count, "%d argument%s expected after the size, got %d",
         kernel->count, kernel->count == 1 ? "" : "s", given);
}

static GPU_RARE gpu_kernel *place(lua_State *L, gpu_state *state) {
  return gpu_lua_kernel_on(L, state, KERNEL, gpu_lua_launch_context(L, state));
}

/* Most launches are at the kernel's home, so the device is looked for only at such an argument. */
static GPU_RARE bool place_and_read(call *self, int i, const gpu_kernel *kernel) {
  bool moves = !self->placed && place(self->L, gpu_lua_any_state(self->L)) != kernel;
  self->placed = true;
  if (moves) return false;
  if (kernel->parameters[i].kind >= GPU_PARAMETER_IMAGE) {
    gpu_lua_read_image(
        self->L, kernel, &kernel->parameters[i], FIRST_ARGUMENT + i, FIRST_ARGUMENT + i - 1,
        (gpu_argument_place){&self->arguments[i], &self->blocks[i], &self->scalars[i]});
    return true;
  }
  self->arguments[i] = read_other(self, FIRST_ARGUMENT + i, kernel);
  self->blocks[i] = NULL;
  return true;
}

/* False when the kernel belongs on another device. */
static bool read_arguments(lua_State *L, const gpu_state *state, call *self,
                           const gpu_kernel *kernel) {
  const gpu_context *context = kernel->module->context;
  for (ptrdiff_t i = 0, count = kernel->count; i < count; i++) {
    const gpu_parameter *parameter = &kernel->parameters[i];
    gpu_argument *argument = &self->arguments[i];
    int index = FIRST_ARGUMENT + (int)i;
    if (parameter->kind == GPU_PARAMETER_POINTER) {
      const gpu_buffer *buffer = gpu_lua_test(L, state, index, GPU_SLOT_BUFFER);
      if (judge(buffer, parameter, context) == FITS) {
        gpu_lua_check_constant(L, state, buffer->block, "a kernel");
        if (gpu_lua_settle(L, buffer->block, parameter->writable)) {
          i = -1; /* a finalizer may have freed an earlier one */
          continue;
        }
        *argument = (gpu_argument){
            GPU_ARGUMENT_MEMORY, buffer->bytes, NULL, {buffer->block->handle, buffer->offset}};
        self->blocks[i] = buffer->block;
        continue;
      }
    } else if (parameter->kind == GPU_PARAMETER_SCALAR &&
               gpu_lua_to_element(L, index, parameter->type, &self->scalars[i])) {
      argument->kind = GPU_ARGUMENT_VALUE;
      argument->size = parameter->size;
      argument->value = &self->scalars[i];
      self->blocks[i] = NULL;
      continue;
    }
    if (!place_and_read(self, (int)i, kernel)) return false;
  }
  return true;
}

GPU_FLAT int gpu_kernel_launch(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_kernel_object *object = gpu_lua_check(L, state, KERNEL, GPU_SLOT_KERNEL);
  gpu_kernel *kernel = object->at_home;
  int given = lua_gettop(L) - SIZE;
  call self;
  self.L = L;
  self.state = state;
  self.placed = false;
  if (!kernel || given != kernel->count) kernel = place(L, state);
  for (int attempt = 0;;) {
    self.name = kernel->name;
    if (given != kernel->count) refuse_count(&self, kernel, given);
    lua_Integer items = lua_isinteger(L, SIZE) ? lua_tointeger(L, SIZE) : 0;
    bool is_row = is_count(items, 1), has_items = is_row || read_size(&self, NULL);
    if (!read_arguments(L, state, &self, kernel)) {
      kernel = place(L, state);
      continue;
    }
    gpu_context *context = kernel->module->context;
    gpu_lua_ready(L, context);
    if (!has_items) return 0;
    if (is_row) self.launch = (gpu_launch){.dimensions = 1, .size = {(size_t)items, 1, 1}};
    self.launch.arguments = self.arguments;
    self.launch.count = given;
    gpu_error error;
    if (!gpu_launch_shape(kernel, &self.launch, &error)) refuse(&self, SIZE, "%s", error.text);
    if (gpu_launch_queue(kernel, &self.launch, self.blocks, &error)) return 0;
    gpu_lua_recover(L, context, &error, attempt++);
  }
}

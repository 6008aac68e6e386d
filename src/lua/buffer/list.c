#include "lua/buffer/list.h"

#include "os/os.h"

#define LEAST_LENGTH 256 /* so that the array is larger than the table's own record */
#define LARGE_BYTES ((size_t)4 << 20)

/* Only the allocator learns where a table's array is. */
typedef struct {
  lua_State *L;
  lua_Alloc allocate;
  void *user;
  size_t length;
  gpu_list_slot *slots;
} watcher;

/* Gives the state its own allocator back before Lua can raise or run a finalizer. */
static void *watch(void *user, void *old, size_t old_size, size_t size) {
  watcher *self = user;
  void *memory = self->allocate(self->user, old, old_size, size);
  if (size >= self->length || (size > 0 && !memory))
    lua_setallocf(self->L, self->allocate, self->user);
  if (memory && size / sizeof(gpu_list_slot) == self->length) self->slots = memory;
  if (memory && size >= LARGE_BYTES) gpu_os_prefer_large_pages(memory, size);
  return memory;
}

/* Has Lua store a number, and looks for it in its slot. */
static bool lands(lua_State *L, const gpu_list_slot *slots, int index, bool floats) {
  lua_Integer mark = -(lua_Integer)index;
  if (floats)
    lua_pushnumber(L, (lua_Number)mark);
  else
    lua_pushinteger(L, mark);
  lua_rawseti(L, -2, index);
  const gpu_list_slot *slot = &slots[index - 1];
  return floats ? slot->value.number == (lua_Number)mark : slot->value.integer == mark;
}

gpu_list_slot *gpu_lua_push_list(lua_State *L, int length, bool floats) {
  watcher self = {.L = L, .length = (size_t)length};
  if (length >= LEAST_LENGTH) {
    self.allocate = lua_getallocf(L, &self.user);
    lua_setallocf(L, watch, &self);
  }
  lua_createtable(L, length, 0);
  return self.slots && lands(L, self.slots, 1, floats) && lands(L, self.slots, length, floats)
             ? self.slots
             : NULL;
}

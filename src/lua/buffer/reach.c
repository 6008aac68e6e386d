#include "lua/buffer/reach.h"

#include <string.h>

typedef struct {
  lua_State *L;
  const gpu_state *state;
  gpu_visitor visit;
  void *user;
  int seen, waiting; /* on the stack: a set of tables, and a list of those not yet searched */
  lua_Integer count; /* of that list */
} search;

/* Whether the value on top is a table that has not been seen. It has been from now on. */
static bool is_new(const search *self) {
  lua_State *L = self->L;
  if (!lua_istable(L, -1)) return false;
  bool fresh = lua_rawgetp(L, self->seen, lua_topointer(L, -1)) == LUA_TNIL;
  lua_pop(L, 1);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, self->seen, lua_topointer(L, -1));
  return fresh;
}

/* Pops the value on top, and has it searched later if it is a table. */
static void follow(search *self) {
  lua_State *L = self->L;
  int first = is_new(self) ? lua_rawgeti(L, -1, 1) : LUA_TNONE;
  if (first != LUA_TNONE) lua_pop(L, 1);
  if (first == LUA_TNONE || first == LUA_TNUMBER || first == LUA_TSTRING)
    lua_pop(L, 1);
  else
    lua_rawseti(L, self->waiting, ++self->count);
}

/* Pops the table on top. */
static void visit_fields(search *self, bool deep) {
  lua_State *L = self->L;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    self->visit(L, self->state, self->user);
    if (!deep) continue;
    follow(self);
    lua_pushvalue(L, -1);
    if (lua_isuserdata(L, -1)) self->visit(L, self->state, self->user);
  }
  lua_pop(L, 1);
}

static void visit_globals(search *self) {
  if (is_new(self))
    visit_fields(self, false);
  else
    lua_pop(self->L, 1);
}

void gpu_lua_reach(lua_State *L, const gpu_state *state, int function, int first, int last,
                   gpu_visitor visit, void *user) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  int top = lua_gettop(L);
  search self = {L, state, visit, user, top + 1, top + 2, 0};
  lua_newtable(L);
  lua_newtable(L);
  lua_pushglobaltable(L);
  visit_globals(&self);
  lua_pushvalue(L, function);
  for (int n = 1; !lua_iscfunction(L, function); n++, lua_pop(L, 1)) {
    lua_pushinteger(L, n);
    const char *name = lua_getupvalue(L, function, n);
    if (!name) break;
    visit(L, state, user);
    if (strcmp(name, "_ENV") == 0)
      visit_globals(&self);
    else
      follow(&self);
  }
  lua_settop(L, self.waiting);
  lua_settop(L, self.waiting + 2);
  lua_pushvalue(L, function); /* which may be a table with a __call */
  follow(&self);
  for (int index = first; index <= last; index++) {
    lua_pushvalue(L, index);
    visit(L, state, user);
    follow(&self);
  }
  while (self.count > 0) {
    lua_rawgeti(L, self.waiting, self.count--);
    visit_fields(&self, true);
  }
  lua_settop(L, top);
}

const char *gpu_lua_reached_name(lua_State *L) {
  if (lua_isfunction(L, -3)) return lua_getupvalue(L, -3, (int)lua_tointeger(L, -2));
  if (lua_isinteger(L, -2)) return lua_pushfstring(L, "[%I]", lua_tointeger(L, -2));
  return lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "?";
}

#include "lua/texture/object.h"

#include <string.h>

const char *const gpu_edge_names[GPU_EDGES + 1] = {[GPU_EDGE_CLAMP] = "clamp",
                                                   [GPU_EDGE_ZERO] = "zero",
                                                   [GPU_EDGE_WRAP] = "wrap",
                                                   [GPU_EDGE_MIRROR] = "mirror"};

static const char *text_at(lua_State *L, int index) {
  bool whole =
      lua_type(L, index) == LUA_TSTRING && strlen(lua_tostring(L, index)) == lua_rawlen(L, index);
  return whole ? lua_tostring(L, index) : "";
}

static const char *push_misfit(lua_State *L, const char *wanted, const char *key) {
  const char *got =
      text_at(L, -1)[0] ? lua_pushfstring(L, "'%s'", text_at(L, -1)) : gpu_lua_type_name(L, -1);
  return lua_pushfstring(L, "%s expected for '%s', got %s", wanted, key, got);
}

const char *gpu_lua_read_sampler(lua_State *L, int index, bool normalizes, gpu_sampler *sampler) {
  bool told = false;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    const char *key = text_at(L, -2), *value = text_at(L, -1);
    if (strcmp(key, "filter") == 0) {
      sampler->linear = strcmp(value, "linear") == 0;
      if (!sampler->linear && strcmp(value, "nearest") != 0)
        return push_misfit(L, "linear or nearest", key);
    } else if (strcmp(key, "edge") == 0) {
      sampler->edge = 0;
      while (sampler->edge < GPU_EDGES && strcmp(value, gpu_edge_names[sampler->edge]) != 0)
        sampler->edge++;
      if (sampler->edge == GPU_EDGES) return push_misfit(L, "zero, clamp, mirror or wrap", key);
    } else if (normalizes && strcmp(key, "normalized") == 0) {
      if (!lua_isboolean(L, -1)) return push_misfit(L, "a boolean", key);
      sampler->normalized = lua_toboolean(L, -1);
      told = true;
    } else {
      return lua_pushfstring(L, "unknown option '%s'; expected filter, edge%s",
                             luaL_tolstring(L, -2, NULL), normalizes ? ", normalized" : "");
    }
  }
  if (!told) sampler->normalized = gpu_edge_repeats(sampler->edge);
  if (sampler->normalized || !gpu_edge_repeats(sampler->edge)) return NULL;
  return "an edge that wraps or mirrors needs normalized coordinates";
}

# Finds the headers of the script's Lua, and sets lua_version. LuaJIT's is 5.1.
find_path(GPU_LUA_INCLUDE_DIR lua.h HINTS ENV LUA_DIR
          PATH_SUFFIXES include/lua5.4 include/lua54 lua5.4 lua54 include)
if(NOT GPU_LUA_INCLUDE_DIR)
  message(FATAL_ERROR "Lua's headers were not found; set GPU_LUA_INCLUDE_DIR to their folder")
endif()

function(read_lua_version folder result)
  file(STRINGS ${folder}/lua.h line REGEX "^#define LUA_VERSION_(NUM[ \t]+50|MINOR_N[ \t]+)[0-9]")
  string(REGEX MATCH "[0-9]$" minor "${line}")
  set(${result} 5.${minor} PARENT_SCOPE)
endfunction()

read_lua_version(${GPU_LUA_INCLUDE_DIR} lua_version)
if(NOT lua_version MATCHES "^5\\.[345]$" AND NOT EXISTS ${GPU_LUA_INCLUDE_DIR}/luajit.h)
  message(FATAL_ERROR "gpu needs LuaJIT 2.1, or Lua 5.3, 5.4 or 5.5. "
                      "${GPU_LUA_INCLUDE_DIR} has the headers of Lua ${lua_version}.")
endif()

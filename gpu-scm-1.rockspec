rockspec_format = "3.0"
package = "gpu"
version = "scm-1"

-- A checkout is built where it is, with `luarocks make`.
source = { url = "file://." }

description = {
  summary = "GPU computing for Lua, on CUDA, HIP and OpenCL",
  detailed = [[
    Devices, buffers and kernels from one binary. Drivers are opened at run time, so building
    needs no vendor SDK.
  ]],
  license = "MIT",
}

-- LuaJIT counts as 5.1. The build refuses Lua 5.1 itself, and 5.2.
dependencies = { "lua >= 5.1, < 5.6" }

build = {
  type = "cmake",
  variables = {
    CMAKE_BUILD_TYPE = "Release",
    GPU_LIBRARIES = "OFF",
    GPU_LUA_INCLUDE_DIR = "$(LUA_INCDIR)",
    GPU_MODULE_DIR = "$(LIBDIR)",
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
  },
  platforms = {
    windows = { variables = { GPU_LUA_LIBRARY = "$(LUA_LIBDIR)/$(LUALIB)" } },
  },
  copy_directories = { "docs" },
}

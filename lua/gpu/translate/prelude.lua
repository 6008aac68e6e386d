-- kernels/prelude/: the macros that a translation starts with, and the functions that it uses.

local linker = require "gpu.linker"

local FILES = {
  "prelude/core.cuh",
  "prelude/work.cuh",
  "prelude/integer.cuh",
  "prelude/math.cuh",
  "prelude/geometric.cuh",
  "prelude/convert.cuh",
  "prelude/atomic.cuh",
  "prelude/image.cuh",
}
local NAME = "__gpu_[%a_][%w_]*"

local prelude = {}

---@class gpu.translate.Prelude
---@field library gpu.linker.Library
---@field defines string[][]

---@type table<function, gpu.translate.Prelude>
local indexes = setmetatable({}, { __mode = "k" })

---@param resource fun(name: string): string
---@return gpu.translate.Prelude
function prelude.load(resource)
  if indexes[resource] then
    return indexes[resource]
  end
  local index = { library = linker.load(FILES, NAME, resource), defines = {} }
  local macros = resource("prelude/macros.cl"):gsub("\\\r?\n", "")
  for name, value in macros:gmatch("\n#define ([%w_]+[^\r\n ]*) ([^\r\n]*)") do
    table.insert(index.defines, { name, value })
  end
  indexes[resource] = index
  return index
end

---@param index gpu.translate.Prelude
---@param text string translated code
---@return string definitions of all that it needs
function prelude.select(index, text)
  return table.concat(linker.select(index.library, text), "\n") .. "\n"
end

return prelude

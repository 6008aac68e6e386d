-- Finds and applies the built-in functions of OpenCL C.

local conversion = require "gpu.translate.builtins.conversion"
local fail = require "gpu.source.fail"
local generic = require "gpu.translate.builtins.generic"
local images = require "gpu.translate.builtins.images"
local memory = require "gpu.translate.builtins.memory"
local printf = require "gpu.translate.builtins.printf"
local work = require "gpu.translate.builtins.work"

---Gives nil when the arguments fit no overload.
---@alias gpu.translate.Builtin fun(unit: gpu.translate.Unit, arguments: gpu.translate.Value[]): any

---@type (fun(name: string): gpu.translate.Builtin?)[]
local FAMILIES = { work, generic, conversion, memory, images, printf }

local builtins = {}

---@param unit gpu.translate.Unit
---@param name gpu.source.Token
---@param arguments gpu.translate.Value[] already loaded
---@return gpu.translate.Value? result nil if there is no such function
function builtins.call(unit, name, arguments)
  for _, family in ipairs(FAMILIES) do
    local builtin = family(name.text)
    local result = builtin and builtin(unit, arguments)
    if result then
      return result
    elseif builtin and not unit:lookup(name.text) then
      local names = {}
      for index, argument in ipairs(arguments) do
        names[index] = argument.type.name
      end
      fail(name, "no overload of '%s' takes (%s)", name.text, table.concat(names, ", "))
    end
  end
end

return builtins

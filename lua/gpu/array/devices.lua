-- What the operations know of a device, and the kernels that they have opened on it.

local primitives = require "gpu.array.primitives"

---@class gpu.array.Device: gpu.array.Traits
---@field context lightuserdata
---@field programs table<string, table<string, lightuserdata>> each one's kernels, by a key

local devices = {}

local known = {}

---@param subject? gpu.Buffer|gpu.Device nil for the default device
---@return gpu.array.Device
function devices.of(subject)
  local context = primitives.context(subject)
  local device = known[context]
  if not device then
    device = primitives.traits(context) --[[@as gpu.array.Device]]
    device.context, device.programs, known[context] = context, {}, device
  end
  return device
end

---Compiles a program. Its caller looks in `device.programs` first, so as to describe it only once.
---@param device gpu.array.Device
---@param key string tells the description from every other
---@param description gpu.engines.Description
---@return table<string, lightuserdata> kernels by name
function devices.open(device, key, description)
  device.programs[key] = primitives.kernels(device.context, description)
  return device.programs[key]
end

---@param value any plain data
---@param words string[] gains its text, which no other value has
---@return string[] words
local function spell(value, words)
  if type(value) ~= "table" then
    words[#words + 1] = tostring(value)
    return words
  end
  local fields = {}
  for key, part in next, value do
    fields[#fields + 1] = table.concat(spell(part, { tostring(key) }), "=")
  end
  table.sort(fields)
  words[#words + 1] = "{" .. table.concat(fields, "\n") .. "}"
  return words
end

---@param description gpu.engines.Description
---@return string key that no other description has
function devices.spell(description)
  return spell(description, {})[1]
end

---The program for a description, which is compiled once. This is too slow to be in a routine.
---@param device gpu.array.Device
---@param description gpu.engines.Description without an engine, for templates/plain.lua
---@return table<string, lightuserdata> kernels by name
function devices.program(device, description)
  description.engine = description.engine or "plain"
  local key = devices.spell(description)
  return device.programs[key] or devices.open(device, key, description)
end

---@param device gpu.array.Device
---@param name string
---@param description gpu.engines.Description
---@return lightuserdata kernel of that name, as the only one of its program
function devices.kernel(device, name, description)
  description.kernels = { name }
  return devices.program(device, description)[name]
end

---@param name string
---@param parameters string
---@param expression string
---@param result string its type
---@param ... string the operands' types
---@return gpu.compiler.Scalar
function devices.scalar(name, parameters, expression, result, ...)
  local source = "function(" .. parameters .. ") return " .. expression .. " end"
  return { name = name, source = source, result = result, operands = { ... } }
end

---@param count integer
---@param size integer
---@return integer parts of that size that hold the count
function devices.divide_up(count, size)
  return count > 0 and primitives.quotient(count - 1, size) + 1 or 0
end

---@param count integer
---@return integer shift of the least power of two that holds it
function devices.shift_for(count)
  local shift = 0
  while 2 ^ shift < count do
    shift = shift + 1
  end
  return shift
end

return devices

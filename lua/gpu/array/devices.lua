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

---@param count integer
---@param size integer
---@return integer parts of that size that hold the count
function devices.divide_up(count, size)
  return count > 0 and primitives.quotient(count - 1, size) + 1 or 0
end

return devices

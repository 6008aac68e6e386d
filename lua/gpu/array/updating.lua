-- What kernels/tuned/pick.cl needs to combine values into a buffer's elements.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local updating = {}

updating.COMBINE = {
  add = "a + b",
  min = "(b < a or b ~= b) and b or a",
  max = "(b > a or b ~= b) and b or a",
}
local UNSIGNED = { min = "math.ult(b, a) and b or a", max = "math.ult(a, b) and b or a" }

local SLOTS = 2048 -- of local memory
local MANY = 16384 -- values, below which those are not worth clearing

---@param how string
---@param c string
---@return string expression of the value that changes no element
local function neutral(how, c)
  if how == "add" or types.kind[c] == "unsigned" then
    return how == "min" and "-1" or "0"
  end
  local least = types.is_float(c) and "-math.huge" or "(-1 << " .. 8 * types.size[c] - 1 .. ")"
  return how == "max" and least or types.is_float(c) and "math.huge" or "~" .. least
end

---@param buffer gpu.Buffer
---@return integer lowest place of an element, from the first
---@return integer span from there to the end of the highest
local function reach_of(buffer)
  local lowest, span, shape, strides = 0, 1, primitives.layout(buffer)
  for d, stride in next, strides do
    lowest, span =
      lowest + math.min(stride, 0) * (shape[d] - 1), span + math.abs(stride) * (shape[d] - 1)
  end
  return lowest, span
end

---@param description gpu.engines.Description of the kernel that overwrites; it is changed
---@param buffer gpu.Buffer
---@param how string
---@param count integer of the values
---@return integer rounds of each item
---@return integer[] words for the copies in local memory
function updating.describe(description, buffer, how, count)
  local element, device = buffer.type, devices.of(buffer)
  if types.size[element] == 8 and not device.atomics64 then
    primitives.refuse(
      nil,
      "gpu: not supported: " .. device.id .. " has no 64-bit atomics; convert to 32 bits first"
    )
  end
  how = element == "bool" and how == "add" and "max" or how
  local c = (types.size[element] >= 4 or types.is_float(element)) and types.computed[element]
    or "i32"
  local lowest, span = reach_of(buffer)
  local locally = buffer.count > 0 and span <= SLOTS and count >= math.max(MANY, 4 * span)
  description.operands[1], description.taken, description.computed = element, { c }, c
  description.defines.ADDS, description.defines.SIZE = how == "add", types.size[element]
  description.defines.SLOTS = locally and SLOTS or 0
  table.insert(description.files, #description.files, "tuned/send.cl")
  description.functions = {
    devices.scalar(
      "combine",
      "a, b",
      c == "u64" and UNSIGNED[how] or updating.COMBINE[how],
      c,
      c,
      c
    ),
    devices.scalar("neutral", "", neutral(how, c), c),
    devices.scalar("store", "a", element == "bool" and "a ~= 0" or "a", element, c),
  }
  local copies, rounds = 1, math.min(devices.divide_up(count, 1048576), locally and 256 or 8)
  while device.group > 1 and copies < 32 and 2 * copies * span <= SLOTS do
    copies = 2 * copies
  end
  return device.group == 1 and 16384 or locally and math.max(rounds, 2) or rounds,
    { lowest, span, copies }
end

return updating

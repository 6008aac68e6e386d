-- integers and permutation. They are makers, as those of making.lua are.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local making = require "gpu.array.making"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local makers, refuse = primitives.makers, primitives.refuse

---@param device gpu.array.Device
---@param element string
---@param low integer
---@param high integer
---@param shape integer[]
---@return fun(): gpu.Buffer
local function prepare(device, element, low, high, shape)
  -- The lower halves below `least` are the ones to refuse.
  local count, width, least, narrow = views.count(shape), primitives.measure_interval(low, high)
  local kernel = count > 0
    and devices.kernel(device, "integers", {
      name = "integers",
      files = { "lua/random.cl", "tuned/integers.cl" },
      operands = {},
      computed = narrow and "u32" or "u64",
      result = types.bits[element],
    })
  local groups = devices.divide_up(count, 1024)
  return making.drawing(device, kernel, groups, element, shape, { low, width, least })
end

function makers.integers(first, ...)
  local element = primitives.check_type(first, ...)
  if types.kind[element] ~= "signed" and types.kind[element] ~= "unsigned" then
    refuse(first, "a type of integers expected, got " .. element .. "; convert the result")
  end
  local low, high =
    primitives.check_integer(first + 1, ...), primitives.check_integer(first + 2, ...)
  check.fits(first + 1, element, low)
  check.fits(first + 2, element, high)
  if element == "u64" and math.ult(high, low) or element ~= "u64" and high < low then
    refuse(first + 2, "no integer lies from " .. low .. " to " .. high)
  end
  local shape = primitives.check_shape(element, first + 3, ...)
  return prepare(making.device(first, ...), element, low, high, shape)
end

function makers.permutation(first, ...)
  primitives.check_no_more("it takes one length", true, first + 1, ...)
  local shape, device = primitives.check_shape("i64", first, ...), making.device(first, ...)
  if shape[2] then
    refuse(first, "one length expected; reshape the result")
  end
  local count, steps = shape[1], device.group == 1 and 4096 or 8
  local bits = math.max(devices.shift_for(count), 6) -- a network on fewer mixes too little
  local kernel = count > 0
    and devices.kernel(device, "shuffle", {
      name = "permutation",
      files = { "lua/random.cl", "tuned/shuffle.cl" },
      operands = {},
      steps = steps,
    })
  local groups = devices.divide_up(count, device.group * steps)
  return making.drawing(device, kernel, groups, "i64", shape, { bits })
end

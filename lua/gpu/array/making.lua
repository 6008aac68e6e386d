-- range, linspace, eye, random and normal. A maker takes the position of its own first argument,
-- which is 2 after a device, and then all the arguments.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local makers, refuse = primitives.makers, primitives.refuse

local making = {}

---@param first integer
---@param ... any
---@return gpu.array.Device
function making.device(first, ...)
  return devices.of(first == 2 and (...) or nil)
end

---Each gives the count of a numeric `for`, its start and its step.
---@param element string
---@param position integer of the start
---@param ... any
---@return integer count
---@return integer start
---@return integer step
local function count_integers(element, position, ...)
  local start, last =
    primitives.check_integer(position, ...), primitives.check_integer(position + 1, ...)
  local step = select(position + 2, ...) == nil and 1 or primitives.check_integer(position + 2, ...)
  if step > 0 and start > last or step < 0 and start < last then
    return 0, start, step
  end
  local steps = primitives.quotient(step > 0 and last - start or start - last, math.abs(step))
  if steps < 0 or steps == math.maxinteger then
    refuse(position + 1, "the range is too long")
  end
  check.fits(position, element, start)
  check.fits(position + 1, element, start + steps * step)
  return steps + 1, start, step
end

---@param element string
---@param position integer
---@param ... any
---@return integer count
---@return number start
---@return number step
local function count_floats(element, position, ...)
  local start, last =
    primitives.check_number(position, ...), primitives.check_number(position + 1, ...)
  local step = select(position + 2, ...) == nil and 1 or primitives.check_number(position + 2, ...)
  local steps = (last - start) / step
  if step - step ~= 0 or steps - steps ~= 0 or steps >= 2 ^ 62 then
    refuse(position + 1, "a finite range expected")
  end
  check.fits(position, element, start)
  check.fits(position + 1, element, last)
  -- 0.3 / 0.1 falls just short of 3, and the user means it to get there.
  local count = steps < 0 and 0 or math.floor(steps * (1 + 2 ^ -50)) + 1
  return count, start, count > 1 and step or 0
end

function makers.range(first, ...)
  local element = primitives.check_type(first, ...)
  if element == "bool" then
    refuse(first, "a type of numbers expected, got bool")
  elseif types.real[element] then
    refuse(first, "a real type expected, got " .. element .. "; convert the range")
  elseif select(first + 3, ...) ~= nil and primitives.check_number(first + 3, ...) == 0 then
    refuse(first + 3, "the step is zero")
  end
  primitives.check_no_more("a range has a first, a last and a step", true, first + 4, ...)
  local device, floats = making.device(first, ...), types.is_float(element)
  local computed = not floats and "i64" or device.f64 and "f64" or types.computed[element]
  local count, start, step = (floats and count_floats or count_integers)(element, first + 1, ...)
  check.fits(first + 3, computed, step)
  local source = "function(start, step, i) return start + i * step end"
  local rule = rules.get("range", source, element, { computed, computed }, true)
  return function()
    return primitives.apply(rule, primitives.new(device.context, element, count), start, step)
  end
end

---NumPy's formula, in which the product is rounded before the sum.
---@param device gpu.array.Device
---@param element string
---@param first number
---@param last number
---@param count integer
---@return fun(): gpu.Buffer routine that makes evenly spaced values, with both ends
function making.spaced(device, element, first, last, count)
  local computed, gaps = (device.f64 or element == "f64") and "f64" or "f32", math.max(count - 1, 1)
  local value = 'i == gaps and last or device("fma", i, step, 0) + first'
  value = types.is_float(element) and value or "math.floor(" .. value .. ")"
  local source = "function(first, last, step, gaps, i) return " .. value .. " end"
  local rule = rules.get("linspace", source, element, { computed, computed, computed, "i64" }, true)
  local step = (last - first) / gaps
  check.fits(nil, computed, step)
  return function()
    local result = primitives.new(device.context, element, count)
    return primitives.apply(rule, result, first, last, step, gaps)
  end
end

---@param position integer
---@param ... any
---@return string type of real numbers
local function check_real_type(position, ...)
  local element = primitives.check_type(position, ...)
  if element == "bool" or types.real[element] then
    refuse(position, "a type of real numbers expected, got " .. element .. "; convert the result")
  end
  return element
end

function makers.linspace(first, ...)
  local element, ends = check_real_type(first, ...), {}
  for index = 1, 2 do
    local value = primitives.check_number(first + index, ...)
    if value - value ~= 0 then
      refuse(first + index, "a finite number expected, got " .. value)
    end
    check.fits(first + index, element, types.is_float(element) and value or math.floor(value))
    ends[index] = value
  end
  primitives.check_no_more("both ends are always among the values", true, first + 4, ...)
  local count = primitives.check_shape(element, first + 3, ...)[1]
  return making.spaced(making.device(first, ...), element, ends[1], ends[2], count)
end

function makers.eye(first, ...)
  local element = primitives.check_type(first, ...)
  primitives.check_no_more("it takes the rows, and then any columns", true, first + 3, ...)
  local shape, context =
    primitives.check_shape(element, first + 1, ...), making.device(first, ...).context
  shape = { shape[1], shape[2] or shape[1] }
  local length, zero, one =
    math.min(shape[1], shape[2]), element ~= "bool" and 0, element == "bool" or 1
  return function()
    local result = primitives.new(context, element, shape):fill(zero)
    primitives.view(result, length, { shape[2] + 1 }):fill(one):free()
    return result
  end
end

---@param device gpu.array.Device
---@param kernel lightuserdata|false that takes its result, a count, a seed, a draw and `words`
---@param groups integer
---@param element string
---@param shape integer[]
---@param words integer[]
---@return fun(): gpu.Buffer routine that makes random numbers; without a kernel there are none
function making.drawing(device, kernel, groups, element, shape, words)
  local count = views.count(shape)
  primitives.make_random(kernel)
  return function()
    local result = primitives.new(device.context, element, shape)
    if kernel then
      primitives.launch(kernel, groups, result, count, 0, 0, words)
    else
      primitives.skip_draw()
    end
    return result
  end
end

---@param kernel string
---@param first integer
---@param ... any
---@return function routine
local function draw(kernel, first, ...)
  local element = primitives.check_type(first, ...)
  if not types.is_float(element) then
    local advice = types.real[element] and "gpu.complex joins two buffers"
      or "scale and convert for integers"
    refuse(first, "bf16, f16, f32 or f64 expected; " .. advice)
  end
  local shape, device = primitives.check_shape(element, first + 1, ...), making.device(first, ...)
  local steps, lanes = device.group == 1 and 1024 or 4, element == "f64" and 2 or 4
  local count = views.count(shape)
  local found = count > 0
    and devices.kernel(device, kernel, {
      engine = "random",
      name = "random",
      operands = {},
      computed = types.computed[element],
      result = element,
      steps = steps,
      lanes = lanes,
    })
  local groups = devices.divide_up(count, device.group * steps * lanes)
  return making.drawing(device, found, groups, element, shape, {})
end

function makers.random(...)
  return draw("uniform_numbers", ...)
end

function makers.normal(...)
  return draw("normal_numbers", ...)
end

return making

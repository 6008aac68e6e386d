-- sum, mean, min, max, argmin, argmax and dot, of a whole buffer or along dimensions.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local reducing = require "gpu.array.reducing"
local types = require "gpu.array.types"

local methods = primitives.methods

local ADD = "function(a, b) return a + b end"

---@type table<string, gpu.array.Reduction>
local REDUCTIONS = {
  sum = { combine = ADD },
  dot = { combine = ADD, pair = "function(a, b) return a * b end" },
  mean = { combine = ADD, finish = 'function(sum, n) return device("gpu_quotient", sum, n) end' },
}
for name, reduction in next, REDUCTIONS do
  reduction.name = name
end

-- NaN displaces every number.
for name, symbol in next, { min = "<", max = ">" } do
  local displaces = "function(new, old) return new " .. symbol .. " old or new ~= new end"
  local unsigned = "function(new, old) return (new ~ math.mininteger) "
    .. symbol
    .. " (old ~ math.mininteger) end"
  local advice = "; b:map(math." .. name .. ", x) compares each element with x"
  REDUCTIONS[name] = { name = name, displaces = displaces, u64 = unsigned, advice = advice }
  REDUCTIONS["arg" .. name] =
    { name = "arg" .. name, displaces = displaces, u64 = unsigned, positions = true }
end

---@param reduction gpu.array.Reduction
---@param element string of the operands together
---@return string type in which it reduces
local function reduced_type(reduction, element)
  if reduction.finish then
    return types.as_float(element)
  end
  return reduction.combine and not types.is_float(element) and "i64" or element
end

---@param reduction gpu.array.Reduction
---@param a gpu.Buffer
---@param b? gpu.Buffer
---@param position integer of the first dimension among the arguments
---@param ... any
---@return gpu.Buffer|number|boolean
local function reduce(reduction, a, b, position, ...)
  local element = reduced_type(reduction, b and check.common_type(2, a, b) or a.type)
  local shape, chosen, count = nil, nil, a.count
  if select(position, ...) ~= nil then
    shape, count = primitives.layout(a), 1
    local list
    list, chosen = check.dimensions(#shape, reduction.advice or "", position, ...)
    if reduction.positions and list[2] then
      primitives.refuse(position + 1, "nothing expected; a position is along one dimension")
    end
    for index = 1, #list do
      count, shape[list[index]] = count * shape[list[index]], 1
    end
  elseif select("#", ...) > position then
    primitives.check_no_more("dimensions come first", true, position + 1, ...)
  end
  if count == 0 and reduction.displaces then
    primitives.refuse(1, "there are no elements to choose from")
  end
  local device, computed = devices.of(a), types.computed[element]
  if shape then
    local result = primitives.new(device.context, reduction.positions and "i64" or element, shape)
    reducing.run(reduction, device, computed, result, a, b, chosen)
    return result
  end
  -- Where kernels can write to pinned memory, one number comes back without a copy.
  primitives.check_may_read(device.context)
  element = reduction.positions and "i64" or element == "bool" and element or computed
  local result = primitives.temporary(device.context, element, 1, device.reaches_pinned)
  reducing.run(reduction, device, computed, result, a, b)
  local value = primitives.read_last(result)
  primitives.discard(result)
  return value
end

---@param name string
---@param ... any
---@return gpu.Buffer|number|boolean
local function reduce_one(name, ...)
  return reduce(REDUCTIONS[name], check.operand(1, ...), nil, 2, ...)
end

function methods.sum(...)
  return reduce_one("sum", ...)
end

function methods.min(...)
  return reduce_one("min", ...)
end

function methods.max(...)
  return reduce_one("max", ...)
end

function methods.argmin(...)
  return reduce_one("argmin", ...)
end

function methods.argmax(...)
  return reduce_one("argmax", ...)
end

---@param a gpu.Buffer of 64-bit integers, whose sum could wrap
---@return number sum from that of their low halves and that of their high ones
local function sum_by_halves(a)
  local dense, sum = copies.dense(a), 0.0
  for half = 1, 2 do
    local element = half == 2 and a.type == "i64" and "i32" or "u32"
    local pairs = primitives.view(dense, { a.count, 2 }, nil, 0, element)
    sum = sum + (half == 2 and 2 ^ 32 or 1) * pairs[{ {}, half }]:sum()
  end
  copies.release(dense, a)
  return sum
end

function methods.mean(...)
  local a = check.operand(1, ...)
  local may_wrap = types.bits[a.type] == "u64" and a.type ~= "f64"
  if select(2, ...) ~= nil or may_wrap and devices.of(a).f64 then
    return reduce_one("mean", ...)
  end
  primitives.check_no_more("dimensions come first", true, 3, ...)
  return (may_wrap and sum_by_halves(a) or reduce_one("sum", a)) / a.count
end

function methods.dot(...)
  local a = check.operand(1, ...)
  local b = check.beside(a, 2, ...)
  if a.shape ~= b.shape then
    check.mismatch(2, a, b, "the shapes must be equal")
  end
  return reduce(REDUCTIONS.dot, a, b, 3, ...)
end

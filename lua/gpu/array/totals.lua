-- sum, prod, dot, mean, norm, any and all.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local primitives = require "gpu.array.primitives"
local reductions = require "gpu.array.reductions"
local types = require "gpu.array.types"

local methods, read, routine = primitives.methods, reductions.read, reductions.routine

function methods.sum(...)
  local request = read({}, 2, ...)
  local element = types.of_totals(request.a.type)
  return routine(request, reductions.sum("sum", types.computed[element], "x"), element)
end

function methods.prod(...)
  local request = read({}, 2, ...)
  local element = types.of_totals(request.a.type)
  local computed = types.computed[element]
  local product =
    reductions.fold("prod", computed, types.literal(computed, 1), "x", "total * total2")
  return routine(request, product, element)
end

function methods.dot(...)
  local a = check.operand(1, ...)
  local b = check.beside(a, 2, ...)
  if a.shape ~= b.shape then
    check.mismatch(2, a, b, "the shapes must be equal")
  end
  local element = types.of_totals(check.common_type(2, a, b))
  local second = { type = b.type, strides = select(2, primitives.layout(b)) }
  return routine(
    read({}, 3, ...),
    reductions.sum("dot", types.computed[element], "x * y"),
    element,
    second
  )
end

---@param a gpu.Buffer of 64-bit integers, whose sum could wrap
---@return number mean from the sum of their low halves and that of their high ones
local function mean_by_halves(a)
  local dense, sum = copies.dense(a), 0.0
  for half = 1, 2 do
    local element = half == 2 and a.type == "i64" and "i32" or "u32"
    local pairs = primitives.view(dense, { a.count, 2 }, nil, 0, element)
    sum = sum + (half == 2 and 2 ^ 32 or 1) * pairs[{ {}, half }]:sum()
  end
  copies.release(dense, a)
  return sum / a.count
end

function methods.mean(...)
  local request = read({}, 2, ...)
  local own, count = request.a.type, request.length
  local may_wrap = own == "i64" or own == "u64"
  if request.kept or may_wrap and request.device.f64 then
    local element = types.as_float(own)
    local mean = reductions.sum("mean", types.computed[element], "x")
    mean.finish = types.real[element] and "complex(total.re / n, total.im / n)"
      or 'device("gpu_quotient", total, n)'
    return routine(request, mean, element)
  elseif may_wrap then
    return mean_by_halves
  end
  local sum = methods.sum(request.a)
  return function(a)
    return sum(a) / count
  end
end

---@param p any
---@param element string
---@param computed string a real type
---@return gpu.array.Reduction
local function norm(p, element, computed)
  local square = types.real[element] and "x.re * x.re + x.im * x.im" or "x * x"
  local size = types.real[element] and 'device("hypot", x.re, x.im)' or "math.abs(x)"
  if p == 1 or p == 2 then
    local sum = reductions.sum("norm", computed, p == 1 and size or square)
    sum.finish = p == 2 and "math.sqrt(total)" or nil
    return sum
  elseif p ~= math.huge then
    primitives.refuse(
      2,
      "1, 2 or math.huge expected, got " .. tostring(p) .. "; dimensions follow it"
    )
  end
  return reductions.fold(
    "norm",
    computed,
    "0",
    size,
    "(total2 > total or total2 ~= total2) and total2 or total"
  )
end

function methods.norm(...)
  local p = select(2, ...)
  local request = read({}, type(p) == "table" and 2 or 3, ...)
  local own = request.a.type
  local element = types.real[own] or reductions.float_type(request)
  local reduction = norm((p == nil or type(p) == "table") and 2 or p, own, types.computed[element])
  reduction.taken = types.real[own] and own or reduction.taken
  return routine(request, reduction, element)
end

---@param name "any"|"all"
---@param ... any
---@return function routine
local function test(name, ...)
  local request = read({}, 2, ...)
  local own = request.a.type
  local first = (types.real[own] and "(x.re ~= 0 or x.im ~= 0)" or "x ~= 0") .. " and 1 or 0"
  local join = name == "any" and "total | total2" or "total & total2"
  local reduction = reductions.fold(name, "i32", name == "any" and "0" or "1", first, join)
  reduction.taken, reduction.finish = types.computed[own], "total ~= 0"
  return routine(request, reduction, "bool")
end

function methods.any(...)
  return test("any", ...)
end

function methods.all(...)
  return test("all", ...)
end

function methods.item(...)
  local buffer = primitives.check_buffer(1, ...)
  primitives.check_no_more("b[i] reads other elements", false, 2, ...)
  if buffer.count ~= 1 then
    primitives.refuse(
      1,
      "one element expected, got " .. check.describe(buffer) .. "; b[i] reads one"
    )
  end
  return primitives.read_last(buffer)
end

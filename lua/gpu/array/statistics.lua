-- var, std, quantile and median.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local reducing = require "gpu.array.reducing"
local reductions = require "gpu.array.reductions"
local rows = require "gpu.array.fusion.rows"
local rules = require "gpu.array.rules"
local sorting = require "gpu.array.sorting"
local types = require "gpu.array.types"

local methods = primitives.methods

---One pass that merges counts, means and sums of squares, as Chan, Golub and LeVeque do. It works
---on differences from each line's first element, so a large mean takes no digits.
---@param name "var"|"std"
---@param computed string
---@return gpu.array.Reduction
local function spread(name, computed)
  local variance = "squares / math.max(n - number, 0)"
  return {
    name = name,
    fields = { "count", "mean", "squares" },
    types = { computed, computed, computed },
    taken = computed,
    number = computed,
    start = { "0", "0", "0" },
    first = { "1", "x - y", "x - x" }, -- which is NaN for an infinity
    before_join = "local gap = mean2 - mean "
      .. "local step = gap * (count2 / math.max(count + count2, 1))",
    join = { "count + count2", "mean + step", "squares + squares2 + step * count * gap" },
    finish = name == "std" and "math.sqrt(" .. variance .. ")" or variance,
  }
end

---A row that a group holds can be gone over twice, which takes no division for each element.
---@param reduction gpu.array.Reduction of `spread`
---@param element string of the result
---@return gpu.array.Value[]
local function list_stages(reduction, element)
  local X, NUMBER, FIRST, SHIFTED, MEAN, SQUARES = 1, 2, 3, 4, 6, 7
  local computed = reduction.taken
  local shift = { source = "function(a, b) return a - b end", types = { computed, computed } }
  local mean = reductions.fold("mean", computed, "0", "x", "total + total2")
  local squares = reductions.fold("var", computed, "0", "(x - y) * (x - y)", "squares + squares2")
  mean.finish, mean.number = "total / n", computed
  squares.fields, squares.finish, squares.number = { "squares" }, reduction.finish, computed
  return {
    { op = "call", element = computed, rule = shift, X, FIRST },
    { op = "reduce", reduction = mean, SHIFTED, SHIFTED },
    { op = "finish", element = computed, MEAN - 1, NUMBER },
    { op = "reduce", reduction = squares, SHIFTED, MEAN },
    { op = "finish", element = element, SQUARES, NUMBER },
  }
end

---@param name "var"|"std"
---@param ... any
---@return function routine
local function vary(name, ...)
  local request = reductions.read({ options = { correction = 0 } }, 2, ...)
  local own, firsts = request.a.type, {}
  if types.real[own] then
    return function(a, ...)
      local variance = a:real():var(...) + a:imag():var(...)
      return name == "std" and variance ^ 0.5 or variance
    end
  end
  for d, stride in next, request.strides do
    firsts[d] = request.chosen and not request.chosen[d] and stride or 0
  end
  local element, second =
    reductions.float_type(request), { type = own, strides = firsts, own = true }
  local reduction = spread(name, types.computed[element])
  local lines = reducing.split(false, request.shape, request.chosen, request.strides)
  if request.kept and request.length > 1 and rows.are_held(request.device, lines, element) then
    reduction.stages = list_stages(reduction, element)
  end
  return reductions.routine(request, reduction, element, second, request.options.correction)
end

function methods.var(...)
  return vary("var", ...)
end

function methods.std(...)
  return vary("std", ...)
end

-- NaN sorts last. Between two finite numbers this is NumPy's formula.
local BETWEEN = [[function(low, high, last, t)
  local gap = high - low
  if last ~= last then return last elseif t == 0 or low == high then return low end
  if math.abs(gap) == math.huge then return low * (1 - t) + high * t end
  return t < 0.5 and low + gap * t or high - gap * (1 - t)
end]]

---@param request gpu.array.Request
---@return gpu.Buffer sorted a new buffer in which each line is in order
---@return integer[] strides there of the result's dimensions
---@return integer stride along a line
local function sort_lines(request)
  local a, list = request.a, request.list
  if not list[2] then
    local sorted = sorting.sorted(a, list[1])
    local strides = list[1] and select(2, primitives.layout(sorted)) or { 1 }
    return sorted, strides, strides[list[1] or 1]
  end
  local order, strides, stride = { table.unpack(list) }, {}, request.length
  for d = #request.shape, 1, -1 do
    strides[d], stride = stride, stride * request.kept[d]
    if not request.chosen[d] then
      table.insert(order, 1, d)
    end
  end
  local copy = a:permute(table.unpack(order)):clone()
  copy:reshape(-1, request.length):sort(2)
  return copy, strides, 1
end

---@param name string
---@param q number
---@param request gpu.array.Request
---@return gpu.Buffer|number
local function quantile(name, q, request)
  local element, length, shape =
    reductions.float_type(request), request.length, request.kept or { 1 }
  local computed = types.computed[element]
  if check.real(1, request.a).count == 0 then
    return request.kept and primitives.new(request.device.context, element, shape):fill(0 / 0)
      or 0 / 0
  end
  local sorted, strides, stride = sort_lines(request)
  local below, t = math.modf(q * (length - 1))
  local function at(index)
    return primitives.view(sorted, shape, strides, math.floor(math.min(index, length - 1)) * stride)
  end
  local made = request.kept and element or computed
  local rule = rules.get(name, BETWEEN, made, { computed, computed, computed, computed })
  local result = primitives.apply(rule, nil, at(below), at(below + 1), at(length), t)
  primitives.discard(sorted)
  return request.kept and result or primitives.read_last(result) --[[@as number]]
end

function methods.quantile(...)
  local request, q = reductions.read({}, 3, ...), primitives.check_number(2, ...)
  if q ~= q or q < 0 or q > 1 then
    primitives.refuse(2, "a fraction from 0 to 1 expected, got " .. q)
  end
  return quantile("quantile", q, request)
end

function methods.median(...)
  return quantile("median", 0.5, reductions.read({}, 2, ...))
end

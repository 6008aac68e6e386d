-- logsumexp and softmax. Both scale their exponentials by the largest element, so nothing
-- overflows. One pass does that with the largest so far.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local reducing = require "gpu.array.reducing"
local reductions = require "gpu.array.reductions"
local rows = require "gpu.array.fusion.rows"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local methods = primitives.methods

local MUCH = 2 ^ 20 -- elements, from which a second launch costs nothing

---@param name string
---@param computed string
---@return gpu.array.Reduction
local function exponentials(name, computed)
  return {
    name = name,
    fields = { "top", "sum" },
    types = { computed, computed },
    taken = computed,
    start = { "-math.huge", "0" },
    first = { "x", "1" },
    before_join = "local scale = math.exp(top == top2 and 0.0 or -math.abs(top - top2))",
    join = {
      "top > top2 and top or top2",
      "top > top2 and sum + sum2 * scale or sum * scale + sum2",
    },
  }
end

function methods.logsumexp(...)
  local request = reductions.read({}, 2, ...)
  check.real(1, request.a)
  local element = reductions.float_type(request)
  local reduction = exponentials("logsumexp", types.computed[element])
  reduction.finish = "top + math.log(sum)"
  return reductions.routine(request, reduction, element)
end

---A few long lines need more groups than one pass can give them.
---@param a gpu.Buffer
---@param d integer
---@param element string
---@return fun(a: gpu.Buffer): gpu.Buffer
local function in_passes(a, d, element)
  local request, computed = reductions.read({}, 2, a, d), types.computed[element]
  local tops = { type = a.type, strides = views.dense_strides(request.kept) }
  tops.strides[d] = 0
  local add = reductions.routine(
    request,
    reductions.sum("softmax", computed, "math.exp(x - y)"),
    computed,
    tops
  )
  local source = "function(x, top, sum) return math.exp(x - top) / sum end"
  local rule = rules.get("softmax", source, element, { computed, computed, computed })
  return function(x)
    local top = x:max(d)
    local sum = add(x, top)
    local result = primitives.apply(rule, nil, x, top, sum)
    primitives.discard(top)
    primitives.discard(sum)
    return result
  end
end

---A row that a group holds can be gone over three times, which takes one exponential for each
---element.
---@param computed string
---@param element string of the result
---@return gpu.array.Value[]
local function list_stages(computed, element)
  local X, NUMBER, TOP, POWER, SCALE = 1, 2, 4, 5, 7
  local top = reductions.fold("top", computed, "-math.huge", "x", 'device("fmax", total, total2)')
  local sum = reductions.fold("sum", computed, "0", "x", "total + total2")
  sum.finish = "1 / total"
  local function rule(expression)
    return {
      source = "function(a, b) return " .. expression .. " end",
      types = { computed, computed },
    }
  end
  return {
    { op = "reduce", reduction = top, X, X },
    { op = "finish", element = computed, TOP - 1, NUMBER },
    { op = "call", element = computed, rule = rule("math.exp(a - b)"), X, TOP },
    { op = "reduce", reduction = sum, POWER, POWER },
    { op = "finish", element = computed, SCALE - 1, NUMBER },
    { op = "call", element = element, rule = rule("a * b"), POWER, SCALE },
  }
end

---@param a gpu.Buffer
---@param lines gpu.array.Lines
---@param stages gpu.array.Value[]
---@return fun(): gpu.array.Reducer
local function in_stages(a, lines, stages)
  local device, own, offset = devices.of(a), a.type, select(3, primitives.layout(a))
  local values = {
    { op = "load", element = own, place = 1 },
    { op = "number", element = "i64", given = "i64", place = 1 },
    table.unpack(stages),
  }
  local program = { values = values, stores = { { place = 2, value = #values } } }
  program.accesses = {
    {
      element = own,
      strides = lines.strides,
      offset = primitives.quotient(offset, types.size[own]),
    },
    { element = values[#values].element, strides = lines.others, offset = 0 },
  }
  return function()
    local chosen = rows.schedule(program, lines, lines.shape, lines.chosen, device)
    chosen.description.name = "softmax"
    local kernel = devices.kernel(device, "fused", chosen.description)
    return function(result, x)
      primitives.launch(kernel, chosen.groups, x, result, 0, false, chosen.words)
    end
  end
end

function methods.softmax(...)
  local a = check.real(1, check.operand(1, ...))
  local shape, strides = primitives.layout(a)
  local d = select(2, ...) == nil and #shape or check.dimension(#shape, "", 2, ...)
  primitives.check_no_more("softmax goes along one dimension", true, 3, ...)
  local device, element = devices.of(a), types.as_float(a.type)
  local lines = reducing.split(false, shape, { [d] = true }, strides, views.dense_strides(shape))
  local is_turned = d == #shape and not reducing.are_rows(lines) and shape[d] >= 8
  if is_turned and a.count >= MUCH and not a.dense then
    -- Reading by columns would write by columns too, and a tiled copy costs less.
    return function(x)
      local dense = copies.temporary(x)
      local result = dense:softmax()
      primitives.discard(dense)
      return result
    end
  elseif not reducing.can_spread(device, lines) then
    return in_passes(a, d, element)
  end
  local reduction = exponentials("softmax", types.computed[element])
  -- As in the plain formula, a line whose largest element is infinite has no answer.
  reduction.spread = "math.exp(x - top) * (1 / (sum + (top - top)))"
  local is_held = (device.f64 or element ~= "f64") and rows.are_held(device, lines, element)
  reduction.stages = is_held and list_stages(types.computed[element], element) or nil
  local own = reduction.stages and in_stages(a, lines, reduction.stages)
  local run, context =
    reducing.prepare(reduction, device, lines, { a.type }, element, own), device.context
  return function(x)
    local result = primitives.new(context, element, shape)
    run(result, x, false, 0)
    return result
  end
end

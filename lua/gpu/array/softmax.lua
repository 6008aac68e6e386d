-- logsumexp and softmax. Both keep the largest element so far, and the sum of exponentials scaled
-- by that, so nothing overflows.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local reducing = require "gpu.array.reducing"
local reductions = require "gpu.array.reductions"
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
  local run, context =
    reducing.prepare(reduction, device, lines, { a.type }, element), device.context
  return function(x)
    local result = primitives.new(context, element, shape)
    run(result, x, false, 0)
    return result
  end
end

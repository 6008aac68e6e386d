-- The derivatives of element-wise operations.

local primitives = require "gpu.array.primitives"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"
local types = require "gpu.array.types"

local chain, share = tools.chain, tools.share

---@type table<string, gpu.array.Listener>
local listeners = {}

local Y, A, B, C = 0, 1, 2, 3 -- the result, and the operands

---@param x any a buffer or a number
---@return gpu.Buffer|number
local function log(x)
  return type(x) == "number" and math.log(x) or x:log()
end

---@param x gpu.Buffer
---@return gpu.Buffer
local function arcsine(x)
  return ((1 - x) * (1 + x)):rsqrt()
end

---For each operand, the derivative by it: a function, and then the values that it takes. With
---`true` the slope passes unchanged, and with `false` there is none.
---@type table<string, any[]>
-- stylua: ignore
local PARTIALS = {
  __add = { true, true },
  __sub = { true, { function() return -1 end } },
  __unm = { { function() return -1 end }, false }, -- Lua gives this one its operand twice
  __mul = { { function(b) return b end, B }, { function(a) return a end, A } },
  __div = { { function(b) return 1 / b end, B }, { function(y, b) return -y / b end, Y, B } },
  __mod = { true, { function(y, a, b) return ((y - a) / b):round() end, Y, A, B } },
  __pow = {
    { function(a, b) return b == 2 and a * 2 or chain(b, a ^ (b - 1)) end, A, B },
    { function(y, a) return chain(y, log(a)) end, Y, A },
  },
  abs = { { function(a) return a:sign() end, A } },
  sqrt = { { function(y) return 0.5 / y end, Y } },
  rsqrt = { { function(y) return -0.5 * y * y * y end, Y } },
  exp = { { function(y) return y end, Y } },
  expm1 = { { function(a) return a:exp() end, A } },
  log = { { function(a) return 1 / a end, A } },
  log1p = { { function(a) return 1 / (1 + a) end, A } },
  log2 = { { function(a) return 1 / math.log(2) / a end, A } },
  log10 = { { function(a) return 1 / math.log(10) / a end, A } },
  sin = { { function(a) return a:cos() end, A } },
  cos = { { function(a) return -a:sin() end, A } },
  tan = { { function(y) return 1 + y * y end, Y } },
  asin = { { arcsine, A } },
  acos = { { function(a) return -arcsine(a) end, A } },
  atan = {
    { function(a, b) return chain(b or 1, 1 / (a * a + (b or 1) ^ 2)) end, A, B },
    { function(a, b) return chain(-a, 1 / (a * a + b * b)) end, A, B },
  },
  sinh = { { function(a) return a:cosh() end, A } },
  cosh = { { function(a) return a:sinh() end, A } },
  tanh = { { function(y) return 1 - y * y end, Y } },
  erf = { { function(a) return 2 / math.sqrt(math.pi) * (-a * a):exp() end, A } },
  sigmoid = { { function(y) return y * (1 - y) end, Y } },
  ["math.hypot"] = {
    { function(y, a) return chain(a, 1 / y) end, Y, A },
    { function(y, b) return chain(b, 1 / y) end, Y, B },
  },
  ["math.max"] = { { share, A, B }, { share, B, A } },
  ["math.min"] = { { share, B, A }, { share, A, B } },
}
PARTIALS.chain = PARTIALS.__mul
for _, name in next, { "floor", "ceil", "round", "sign", "angle", "idiv", "__idiv" } do
  PARTIALS[name] = {}
end

---`clamp` is the less of its upper bound and of the greater of the other two.
---@param a gpu.Buffer|number
---@param b gpu.Buffer|number
---@param high gpu.Buffer|number
---@return gpu.Buffer slope of that less one by the greater one
local function below(a, b, high)
  if type(a) == "number" and type(b) == "number" then
    return share(high, math.max(a, b))
  end
  return share(high, tools.where(share(a, b):gt(0), a, b))
end

-- stylua: ignore
PARTIALS.clamp = {
  { function(a, b, c) return share(a, b) * below(a, b, c) end, A, B, C },
  { function(a, b, c) return share(b, a) * below(a, b, c) end, A, B, C },
  { function(a, b, c) return 1 - below(a, b, c) end, A, B, C },
}

---@param value any
---@param element string of the result
---@return any value as a float to compute with
local function as_float(value, element)
  local computed = types.computed[element]
  if primitives.is_buffer(value) then
    return value.type == computed and value or value:convert(computed)
  end
  return type(value) == "number" and value + 0.0 or nil
end

---@param slope gpu.Buffer
---@return gpu.Buffer
local function unchanged(slope)
  return slope
end

---@param tape gpu.array.Tape
---@param partial any[]
---@param result gpu.Buffer
---@param operands any[]
---@return gpu.array.Pull
local function make_pull(tape, partial, result, operands)
  local kept, element = {}, result.type
  for index = 2, #partial do
    kept[index - 1] = tapes.keep(tape, partial[index] == Y and result or operands[partial[index]])
  end
  return function(slope)
    local given = {}
    for index, get in next, kept do
      given[index] = as_float(get(), element)
    end
    local factor = partial[1](table.unpack(given, 1, #kept))
    local overflows = type(factor) == "number"
      and not primitives.word(types.computed[element], factor)
    return chain(slope, overflows and factor * math.huge or factor)
  end
end

for name, partials in next, PARTIALS do
  listeners[name] = function(tape, operation, ...)
    local operands, result = { ... }, operation(...)
    return tapes.add(tape, result, operands, function(index)
      local partial = partials[index]
      return partial == true and unchanged
        or partial and make_pull(tape, partial, result, operands)
        or nil
    end)
  end
end

function listeners.where(tape, operation, ...)
  local mask = ...
  return tapes.add(tape, operation(...), { ... }, function(index)
    local get = tapes.keep(tape, mask)
    return function(slope)
      return tools.where(get(), index == 2 and slope or 0, index == 3 and slope or 0)
    end
  end)
end

-- This is also `clone`, `convert`, and making a buffer of another.
function listeners.copy(tape, operation, ...)
  return tapes.add(tape, operation(...), { ... }, function()
    return unchanged
  end)
end

listeners.conj = listeners.copy

return listeners

-- `gpu.math` on buffers. Each scalar function calls the function of the same name, as a kernel
-- would: lua/gpu/compiler/infer/elementary.lua has their meanings.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local fronted, methods = primitives.fronted, primitives.methods

local TAKES_COMPLEX = { abs = true, exp = true, log = true, sqrt = true }
TAKES_COMPLEX.isnan, TAKES_COMPLEX.isinf, TAKES_COMPLEX.isfinite = true, true, true

---@param name string
---@param ... any
---@return gpu.Buffer operand
local function check_one(name, ...)
  local x = check.operand(1, ...)
  local advice = name == "round" and "to keep decimals, scale before and after"
    or name == "log" and "log2 and log10 have other bases"
    or "the result is a new buffer"
  primitives.check_no_more(advice, true, 2, ...)
  return TAKES_COMPLEX[name] and x or check.real(1, x)
end

---@param name string
---@param x gpu.Buffer
---@param result string
---@param operand string
---@param expression? string of `x`, in place of the function of that name
---@return gpu.Buffer result
---@return gpu.array.Rule
local function apply_one(name, x, result, operand, expression)
  local call = "gpu.math." .. name .. "(x)"
  local source = "function(x) return " .. (expression or call) .. " end"
  local rule = rules.get(name, source, result, { types.computed[operand] })
  return primitives.apply(rule, nil, x), rule
end

---For a function that gives floats.
---@param name string
---@param ... any
---@return gpu.Buffer result
---@return gpu.array.Rule
local function floating(name, ...)
  local x = check_one(name, ...)
  local result = types.as_float(x.type)
  return apply_one(name, x, result, result)
end

---For a function that keeps the type. A Lua integer holds the upper half of `u64` as negative
---numbers, so the types without a sign have an expression of their own.
---@param name string
---@param unsigned string
---@param ... any
---@return gpu.Buffer result
---@return gpu.array.Rule
local function keeping(name, unsigned, ...)
  local x = check_one(name, ...)
  local kind = types.kind[x.type]
  local expression = kind == "bool" and "x ~= 0" or kind == "unsigned" and unsigned or nil
  return apply_one(name, x, types.real[x.type] or x.type, x.type, expression)
end

---@param name string
---@param ... any
---@return gpu.Buffer mask
---@return gpu.array.Rule
local function testing(name, ...)
  local x = check_one(name, ...)
  return apply_one(name, x, "bool", x.type)
end

---@param count integer
---@param ... any
---@return (gpu.Buffer|number)[] values
---@return string type of the buffers among them
local function check_several(count, ...)
  local values, buffers, element = {}, {}, nil
  for position = 1, count do
    local value = check.real(position, check.numeric(buffers, position, ...)) --[[@as any]]
    if type(value) ~= "number" then
      element = types.common(element or value.type, value.type)
        or check.mismatch(position, buffers[#buffers - 1], value, "convert them to one type")
    end
    values[position] = value
  end
  if not element then
    check.operand(1, ...)
  end
  primitives.check_no_more("nest the calls for more operands", true, count + 1, ...)
  return values, element --[[@as string]]
end

---For a function of two values that gives floats.
---@param name string
---@param ... any
---@return gpu.Buffer result
---@return gpu.array.Rule
local function floating_pair(name, ...)
  local values, element = check_several(2, ...)
  local result = types.as_float(element)
  local computed = types.computed[result]
  local source = "function(a, b) return gpu.math." .. name .. "(a, b) end"
  local rule = rules.get(name, source, result, { computed, computed })
  local a, b = rules.wrapped(1, computed, values[1]), rules.wrapped(2, computed, values[2])
  return primitives.apply(rule, nil, a, b), rule
end

---A bound beyond the type's range, on the side where it changes nothing, becomes the range's end.
---@param position integer
---@param element string
---@param value gpu.Buffer|number
---@param side integer 1 for an upper bound, -1 for a lower one, and 0 for neither
---@return gpu.Buffer|number value that the type holds
local function bound(position, element, value, side)
  if type(value) ~= "number" or primitives.word(element, value) then
    return value
  elseif value * side <= 0 then
    return check.fits(position, element, value)
  elseif types.is_float(element) then
    return side * math.huge
  end
  local range = math.floor(256 ^ types.size[element])
  local least = types.kind[element] == "signed" and math.floor(-range / 2) or 0
  return side < 0 and least or least + range - 1
end

---For a function that gives one of its values.
---@param name string
---@param sides integer[] of each, as `bound` takes it
---@param ... any
---@return gpu.Buffer result
---@return gpu.array.Rule
local function choosing(name, sides, ...)
  local values, result = check_several(#sides, ...)
  for _, value in next, values do
    result = math.type(value) == "float" and types.as_float(result) or result
  end
  for _, value in next, values do
    result = type(value) == "number" and types.beside(result, value) or result
  end
  -- Flipping the top bit puts the upper half of `u64` in order.
  local flip, names, arguments, operands =
    result == "u64" and " ~ math.mininteger" or "", {}, {}, {}
  for index, side in next, sides do
    names[index], operands[index] = "x" .. index, types.computed[result]
    arguments[index] = names[index] .. flip
    values[index] = bound(index, operands[index], values[index], side)
  end
  local call = "gpu.math." .. name .. "(" .. table.concat(arguments, ", ") .. ")"
  local body = call .. (result == "bool" and " ~= 0" or flip)
  local source = "function(" .. table.concat(names, ", ") .. ") return " .. body .. " end"
  local rule = rules.get(name, source, result, operands)
  return primitives.apply(rule, nil, table.unpack(values)), rule
end

function methods.sqrt(...)
  return floating("sqrt", ...)
end

function methods.rsqrt(...)
  return floating("rsqrt", ...)
end

function methods.exp(...)
  return floating("exp", ...)
end

function methods.expm1(...)
  return floating("expm1", ...)
end

function methods.log(...)
  return floating("log", ...)
end

function methods.log1p(...)
  return floating("log1p", ...)
end

function methods.log2(...)
  return floating("log2", ...)
end

function methods.log10(...)
  return floating("log10", ...)
end

function methods.sin(...)
  return floating("sin", ...)
end

function methods.cos(...)
  return floating("cos", ...)
end

function methods.tan(...)
  return floating("tan", ...)
end

function methods.asin(...)
  return floating("asin", ...)
end

function methods.acos(...)
  return floating("acos", ...)
end

function methods.sinh(...)
  return floating("sinh", ...)
end

function methods.cosh(...)
  return floating("cosh", ...)
end

function methods.tanh(...)
  return floating("tanh", ...)
end

function methods.erf(...)
  return floating("erf", ...)
end

function methods.sigmoid(...)
  return floating("sigmoid", ...)
end

function methods.atan(...)
  return (select(2, ...) == nil and floating or floating_pair)("atan", ...)
end

function fronted.hypot(...)
  return floating_pair("hypot", ...)
end

function methods.abs(...)
  return keeping("abs", "x", ...)
end

function methods.floor(...)
  return keeping("floor", "x", ...)
end

function methods.ceil(...)
  return keeping("ceil", "x", ...)
end

function methods.round(...)
  return keeping("round", "x", ...)
end

function methods.sign(...)
  return keeping("sign", "x ~= 0", ...)
end

function methods.isnan(...)
  return testing("isnan", ...)
end

function methods.isinf(...)
  return testing("isinf", ...)
end

function methods.isfinite(...)
  return testing("isfinite", ...)
end

function methods.clamp(...)
  return choosing("clamp", { 0, -1, 1 }, ...)
end

function fronted.min(...)
  return choosing("min", { 1, 1 }, ...)
end

function fronted.max(...)
  return choosing("max", { -1, -1 }, ...)
end

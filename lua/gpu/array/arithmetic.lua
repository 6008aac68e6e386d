-- The arithmetic operators, between buffers or with a number.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local methods, operators = primitives.methods, primitives.operators

---@class gpu.array.Operator
---@field name string
---@field any? string its scalar function
---@field float? string another for floats
---@field complex? string another for complex numbers
---@field u64? string another for `u64`, whose upper half a Lua integer holds as negative numbers
---@field divides? boolean a number must be one that the type holds, and not a divisor of 0

---@param expression string
---@return string
local function formula(expression)
  return "function(a, b) return " .. expression .. " end"
end

---@param result string in terms of `a`, `b` and their unsigned quotient `q`
---@return string
local function unsigned_division(result)
  return [[function(a, b)
    if b == 0 then return 0 end
    local q = b > 0 and (a >> 1) // b << 1 or 0
    q = math.ult(a - q * b, b) and q or q + 1
    return ]] .. result .. " end"
end

local ADD = { name = "add", any = formula("a + b") }
local SUBTRACT = { name = "subtract", any = formula("a - b") }
local MULTIPLY = { name = "multiply", any = formula("a * b") }
local DIVIDE =
  { name = "divide", float = formula('device("gpu_quotient", a, b)'), complex = formula("a / b") }
local POWER = { name = "power", float = formula('device("pow", a, b)'), complex = formula("a ^ b") }
local SQUARE = { name = "square", float = formula("a * a"), complex = formula("a * a") }
-- A general power takes longer than a card's memory does. This keeps its results for -0 and -inf.
local ROOT = {
  name = "root",
  float = formula("(a == 0 or a == -math.huge) and math.abs(a) or math.sqrt(a)"),
  complex = POWER.complex,
}
local POWERS = { [2] = SQUARE, [0.5] = ROOT }
local FLOOR_DIVIDE = {
  name = "floor_divide",
  divides = true,
  any = formula("b ~= 0 and a // b or 0"),
  float = formula('device("floor", device("gpu_quotient", a, b))'),
  u64 = unsigned_division("q"),
}
local MODULO = {
  name = "modulo",
  divides = true,
  any = formula("b ~= 0 and a % b or 0"),
  float = formula("a % b"),
  u64 = unsigned_division("a - q * b"),
}

---@param operator gpu.array.Operator
---@param ... any
---@return gpu.Buffer result
---@return gpu.array.Rule
local function apply(operator, ...)
  local buffers = {}
  local a, b = check.numeric(buffers, 1, ...), check.numeric(buffers, 2, ...)
  check.operand(a == buffers[1] and 1 or 2, ...)
  local result = check.common_type(2, a, b)
  if types.real[result] and operator.divides then
    check.real(1, a)
    check.real(2, b)
  elseif not operator.any and not types.real[result] then
    result = types.as_float(buffers[2] and result or buffers[1].type)
  elseif result == "bool" then
    result = "i64"
  end
  local computed = types.computed[result]
  if operator.divides and not types.is_float(computed) then
    if b == 0 then
      primitives.refuse(nil, "attempt to divide integers by zero")
    elseif not buffers[2] then
      check.fits(type(a) == "number" and 1 or 2, computed, type(a) == "number" and a or b)
    end
  end
  local source = operator[computed] or operator[types.kind[computed]] or operator.any
  ---@cast source string
  local rule = rules.get(operator.name, source, result, { computed, computed })
  return primitives.apply(
    rule,
    nil,
    rules.wrapped(1, computed, a, b),
    rules.wrapped(2, computed, b, a)
  ),
    rule
end

function operators.__add(...)
  return apply(ADD, ...)
end

function operators.__sub(...)
  return apply(SUBTRACT, ...)
end

function operators.__mul(...)
  return apply(MULTIPLY, ...)
end

function operators.__div(...)
  return apply(DIVIDE, ...)
end

function operators.__idiv(...)
  return apply(FLOOR_DIVIDE, ...)
end

function methods.idiv(...)
  primitives.check_no_more("the result is a new buffer", true, 3, ...)
  return apply(FLOOR_DIVIDE, ...)
end

function operators.__mod(...)
  return apply(MODULO, ...)
end

function operators.__pow(...)
  return apply(POWERS[select(2, ...) or false] or POWER, ...)
end

function operators.__unm(...)
  local a = check.operand(1, ...)
  local result = types.beside(a.type, 0)
  local rule = rules.get("negate", "function(a) return -a end", result, { types.computed[result] })
  return primitives.apply(rule, nil, a), rule
end

-- The bitwise operators, on integers and on bool.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local methods, operators = primitives.methods, primitives.operators

---Each has its expression for integers, and may have others for a kind of type. As in NumPy, `>>`
---keeps the sign, and a negative count shifts everything out.
local OPERATORS = {
  band = { "a & b", bool = "a and b" },
  bor = { "a | b", bool = "a or b" },
  bxor = { "a ~ b", bool = "a ~= b" },
  lshift = { "b >= 0 and a << b or 0", shifts = true },
  rshift = {
    "b >= 0 and a >> b or 0",
    signed = "a < 0 and ~(~a >> (b < 0 and 64 or b)) or a >> (b < 0 and 64 or b)",
    shifts = true,
  },
}

---@param position integer
---@param value gpu.Buffer|number|boolean
---@return gpu.Buffer|number|boolean value that is no float
local function check_bits(position, value)
  if type(value) == "number" then
    return math.tointeger(value)
      or primitives.refuse(position, "number has no integer representation")
  elseif type(value) == "userdata" and (types.is_float(value.type) or types.real[value.type]) then
    local got = check.describe(value --[[@as gpu.Buffer]])
    primitives.refuse(position, "integers or bool expected, got " .. got .. "; convert it first")
  end
  return value
end

---@param name string
---@param ... any
---@return gpu.Buffer result
---@return gpu.array.Rule
local function apply(name, ...)
  primitives.check_no_more("the result is a new buffer", true, 3, ...)
  local operator, buffers = OPERATORS[name], {}
  local a = check_bits(1, check.any_value(buffers, 1, ...))
  local b = check_bits(2, check.any_value(buffers, 2, ...))
  check.operand(type(a) == "userdata" and 1 or 2, ...)
  local result = check.common_type(2, a, b)
  result = operator.shifts and result == "bool" and "i64" or result
  local source = "function(a, b) return " .. (operator[types.kind[result]] or operator[1]) .. " end"
  local second = operator.shifts and type(b) == "number" and "i64" or result
  local rule = rules.get(name, source, result, { result, second })
  a, b = rules.wrapped(1, result, a, b), rules.wrapped(2, second, b, a)
  return primitives.apply(rule, nil, a, b), rule
end

function methods.band(...)
  return apply("band", ...)
end

function methods.bor(...)
  return apply("bor", ...)
end

function methods.bxor(...)
  return apply("bxor", ...)
end

function methods.lshift(...)
  return apply("lshift", ...)
end

function methods.rshift(...)
  return apply("rshift", ...)
end

function operators.__band(...)
  return apply("band", ...)
end

function operators.__bor(...)
  return apply("bor", ...)
end

function operators.__bxor(...)
  return apply("bxor", ...)
end

function operators.__shl(...)
  return apply("lshift", ...)
end

function operators.__shr(...)
  return apply("rshift", ...)
end

function operators.__bnot(...)
  local a = check_bits(1, check.operand(1, ...)) --[[@as gpu.Buffer]]
  local source = "function(a) return " .. (a.type == "bool" and "not a" or "~a") .. " end"
  local rule = rules.get("bnot", source, a.type, { a.type })
  return primitives.apply(rule, nil, a), rule
end

function methods.bnot(...)
  primitives.check_no_more("the result is a new buffer", false, 2, ...)
  return operators.__bnot(...)
end

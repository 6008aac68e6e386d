-- The form in which each type is reduced. NCCL has no 16-bit integers, and libraries of MPI have
-- saturated small sums and misordered unsigned numbers. So only `i32`, `i64`, `f32` and `f64`
-- travel. A least or a greatest float is found among integers of the same order, where NaN wins.

local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local codes = {}

---@class gpu.array.Code
---@field seen string the type that a buffer's memory is seen as
---@field sent string the type that travels
---@field encode? gpu.array.Rule
---@field decode? gpu.array.Rule

local INFINITIES = { f16 = "0x7c00", bf16 = "0x7f80", f32 = "0x7f800000", f64 = "(0x7ff << 52)" }

---@param seen string
---@param sent string
---@param there string an expression of `x`
---@param back string
---@return gpu.array.Code
local function by_rules(seen, sent, there, back)
  local function rule(expression, result, operand)
    return rules.get("convert", "function(x) return " .. expression .. " end", result, { operand })
  end
  return {
    seen = seen,
    sent = sent,
    encode = rule(there, sent, types.computed[seen]),
    decode = rule(back, seen, sent),
  }
end

---@param element string
---@param how "sum"|"min"|"max"
---@return gpu.array.Code
local function find(element, how)
  element = types.real[element] or element
  local size, kind = types.size[element], types.kind[element]
  local signed, wide = "i" .. 8 * size, size == 8 and "i64" or "i32"
  local least = "(-1 << " .. 8 * size - 1 .. ")"
  if kind == "float" and how ~= "sum" then
    local ordered = "(x < 0 and x ~ ~" .. least .. " or x)"
    local is_nan = "x & ~" .. least .. " > " .. INFINITIES[element]
    local winner = (how == "max" and "~" or "") .. least
    return by_rules(signed, wide, is_nan .. " and " .. winner .. " or " .. ordered, ordered)
  elseif size < 4 then
    local back = kind == "bool" and "x ~= 0" or "x"
    return by_rules(element, kind == "float" and "f32" or "i32", "x", back)
  elseif kind == "unsigned" and how ~= "sum" then
    return by_rules(signed, signed, "x ~ " .. least, "x ~ " .. least)
  end
  element = kind == "float" and element or signed
  return { seen = element, sent = element }
end

local known = {}

---@param element string
---@param how "sum"|"min"|"max"
---@return gpu.array.Code
function codes.get(element, how)
  known[element .. how] = known[element .. how] or find(element, how)
  return known[element .. how]
end

---@param buffer gpu.Buffer of the type that travels
---@param count integer
function codes.divide(buffer, count)
  local source = 'function(a, b) return device("gpu_quotient", a, b) end'
  local rule = rules.get("divide", source, buffer.type, { buffer.type, buffer.type })
  primitives.apply(rule, buffer, buffer, count)
end

return codes

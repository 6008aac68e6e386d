-- Converting elements: to the nearest value, and within the type's finite range.

local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local conversion = {}

local LARGEST = { f16 = "65504.0", bf16 = "0x1.fep127", f32 = "0x1.fffffep127" }

---@param element string an integer type
---@return string least as Lua source
---@return string most
---@return string above the float that follows the most
local function range_of(element)
  local signed = types.kind[element] == "signed"
  local bits = 8 * types.size[element] - (signed and 1 or 0)
  return signed and "(-1 << " .. bits .. ")" or "0", "((1 << " .. bits .. ") - 1)", "2 ^ " .. bits
end

---@param to string
---@param from string
---@return string body of a function of `x`
---@return string operand the type of `x`
local function to_integer(to, from)
  local least, most, above = range_of(to)
  if types.is_float(from) then
    local upper = to == "u64" and " elseif x >= 2 ^ 63 then return (x - 2 ^ 64) | 0" or ""
    return 'x = device("rint", x) if x ~= x then return 0 elseif x <= '
      .. least
      .. " then return "
      .. least
      .. " elseif x >= "
      .. above
      .. " then return "
      .. most
      .. upper
      .. " end return x | 0",
      from
  elseif to == "u64" then
    return "return math.max(x, 0)", from
  elseif from == "u64" then
    return "return x < 0 and " .. most .. " or math.min(x, " .. most .. ")", from
  end
  return "return math.max(" .. least .. ", math.min(x, " .. most .. "))", from
end

---A wide integer would round twice on its way through an `f32`. So the bits that this has no room
---for become one bit, which makes no false tie.
---@param from string
---@return string body
---@return string operand
local function wide_to_bf16(from)
  local upper = from == "u64" and "x < 0" or "false"
  return [[
    local size = x < 0 and ~x or x
    local dropped = (]] .. upper .. [[ or size >> 52 > 0) and 42 or size >> 38 > 0 and 28
      or size >> 24 > 0 and 14 or 0
    local low = (1 << dropped) - 1
    x = x & ~low | (x & low ~= 0 and low + 1 or 0)
    return ]] .. upper .. " and (x >> 1) * 2.0 or x",
    from
end

---Some drivers store a double as a half through a float, and so round twice. Rounding to the odd
---neighbour first makes that harmless.
---@param to string
---@param from string
---@return string body
---@return string operand
local function to_float(to, from)
  local operand, largest = types.is_float(from) and from or types.computed[to], LARGEST[to]
  if to == "bf16" and not types.is_float(from) and types.size[from] >= 4 then
    return wide_to_bf16(from)
  elseif types.size[types.computed[operand]] <= types.size[to] then
    return "return x", operand
  end
  return "if math.abs(x) > "
    .. largest
    .. " and math.abs(x) < math.huge then x = "
    .. 'device("copysign", '
    .. largest
    .. ", x) end return "
    .. (to == "f16" and from == "f64" and 'device("gpu_round_to_odd", x)' or "x"),
    operand
end

---@param target gpu.Buffer
---@param source gpu.Buffer of another type; a complex one only for a complex or `bool` target
function conversion.convert(target, source)
  local to, from = target.type, source.type
  local body, operand = "return x ~= 0", from
  if from == "bool" then
    body, operand = "return x", "u8"
  elseif types.real[from] and to == "bool" then
    body = "return x ~= complex(0, 0)"
  elseif types.real[from] then
    local part = to_float(types.real[to], types.real[from])
    body = "local function part(x) " .. part .. " end return complex(part(x.re), part(x.im))"
  elseif to ~= "bool" then
    local real = types.real[to] or to
    body, operand = (types.is_float(real) and to_float or to_integer)(real, from)
  end
  local rule = rules.get("convert", "function(x) " .. body .. " end", to, { operand })
  primitives.apply(rule, target, source)
end

return conversion

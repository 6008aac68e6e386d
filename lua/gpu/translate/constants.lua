-- Reads literals, and folds the constant expressions that sizes, cases and enumerators need.

local expression = require "gpu.source.expression"
local types = require "gpu.translate.types"

local constants = {}

---@param number number
---@return number nearest `float`
local function single_precision(number)
  return (string.unpack("f", string.pack("f", number)))
end

---Low bits that a double has no room for become one sticky bit, or they would be rounded twice.
---@param whole integer
---@param signed boolean?
---@param to gpu.translate.Type
---@return number
local function integer_to_float(whole, signed, to)
  local past_long = whole < 0 and not signed
  if not past_long and (to.size == 8 or math.abs(whole + 0.0) < 2 ^ 53) then
    return whole + 0.0
  end
  local step = to.size == 8 and 2 or 1 << 11
  local high = past_long and (whole >> 1) // (step // 2) or whole // step
  return (high | math.min(whole % step, 1)) * (step + 0.0)
end

---@param number number?
---@param from gpu.translate.Type
---@param to gpu.translate.Type
---@return number? converted nil if the number is unknown or C leaves the result undefined
function constants.convert(number, from, to)
  if not number or to.kind ~= "scalar" then
    return nil
  elseif to.plain == types.bool then
    return number ~= 0 and 1 or 0
  elseif to.float then
    number = from.float and number or integer_to_float(number --[[@as integer]], from.signed, to)
    return to.size == 4 and single_precision(number) or number
  end
  local whole = math.tointeger((math.modf(number)))
  if not whole or to.size == 8 then
    return whole
  end
  local sign = to.signed and 1 << (to.size * 8 - 1) or 0
  return ((whole & ((1 << to.size * 8) - 1)) ~ sign) - sign
end

---@param operator string
---@param left gpu.translate.Value
---@param right gpu.translate.Value
---@param type gpu.translate.Type in which to compute
---@return number?
function constants.fold(operator, left, right, type)
  local a = constants.convert(left.constant, left.type, type)
  local b = constants.convert(right.constant, right.type, type)
  if not a or not b or a ~= a or b ~= b or b == 0 and (operator == "/" or operator == "%") then
    return nil
  end
  local result = operator == "/" and type.float and a / b
    or expression.operations[operator](a, b, not type.signed)
  if result == true or result == false then
    return result and 1 or 0
  end
  return constants.convert(result, type, type)
end

local FORMATS = { int = "%d", uint = "%du", long = "%dLL", ulong = "0x%xULL", sampler_t = "%du" }

---@param number number
---@param type gpu.translate.Type a scalar
---@return gpu.translate.Value
function constants.value(number, type)
  local text
  if number - number ~= 0 then
    local special = number ~= number and "__gpu_nan" or "__gpu_infinity"
    text = ("(%s(%s)%s)"):format(number < 0 and "-" or "", type.spelling, special)
  elseif type.float then
    text = (type.size == 4 and "(%af)" or "(%a)"):format(number)
  elseif type.size < 4 then
    text = ("(%s)%d"):format(type.spelling, number)
  elseif number < 0 and type.signed then
    text = ("(%s - 1)"):format(FORMATS[type.name]:format(number + 1))
  else
    text = FORMATS[type.name]:format(number)
  end
  return { type = type.plain, code = text, constant = number }
end

---@param text string
---@return gpu.translate.Value?
function constants.integer(text)
  local number, suffix, decimal = expression.integer(text)
  if not number or not suffix then
    return nil
  end
  local unsigned, type = suffix:find("u"), types.long
  if not suffix:find("l") and number >> 31 == 0 and not unsigned then
    type = types.int
  elseif not suffix:find("l") and number >> 32 == 0 and (unsigned or not decimal) then
    type = types.uint
  elseif unsigned or number < 0 then
    type = types.ulong
  end
  return constants.value(number, type)
end

---@param decimal string
---@return string digits from the first to the last that is not zero
local function significant(decimal)
  return decimal:match("^[^e]*"):gsub("%D", ""):gsub("^0+", ""):match("^.*[1-9]")
end

---@param text string
---@param single boolean whether a literal with no suffix is a `float`
---@return gpu.translate.Value?
function constants.float(text, single)
  local digits, suffix = text:lower():match("^(.*[%d.])(f?)$")
  local number = digits and digits:find(digits:find("^0x") and "p" or "[.e]") and tonumber(digits)
  if not number then
    return nil
  end
  local type = (single or suffix == "f") and types.float or types.double
  local constant = constants.convert(number, types.double, type)
  if constant == math.huge then
    return constants.value(math.huge, type)
  end
  -- Halfway between two floats, the digits that the double has lost decide.
  local other = 2 * number - constant
  if constant ~= number and single_precision(other) == other and not digits:find("^0x") then
    local written, held = significant(digits), significant(("%.99e"):format(number))
    constant = written ~= held and (written > held) == (other > number) and other or constant
  end
  return { type = type, code = digits .. (type == types.float and "f" or ""), constant = constant }
end

return constants

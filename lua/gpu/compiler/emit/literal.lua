-- Spells a constant as a literal of a C type.

local SUFFIXES = { int = "", uint = "u", long = "L", ulong = "UL" }

---@param number number
---@param type string
---@return string
local function float_literal(number, type)
  local format = type == "float" and "f" or "d"
  number = string.unpack(format, string.pack(format, number))
  if number - number ~= 0 then
    return ("(%s)%s"):format(
      type,
      number ~= number and "NAN" or number > 0 and "INFINITY" or "-INFINITY"
    )
  end
  local text
  for digits = 6, 17 do
    text = ("%." .. digits .. "g"):format(number)
    if string.unpack(format, string.pack(format, tonumber(text) or 0)) == number then
      break
    end
  end
  return text .. (text:find("[.e]") and "" or ".0") .. (type == "float" and "f" or "")
end

---@param constant any a number or a boolean
---@param type string
---@return string
local function literal(constant, type)
  if constant == true or constant == false then
    return constant and "1" or "0"
  elseif type == "float" or type == "double" then
    return float_literal(constant, type)
  elseif not SUFFIXES[type] then
    return ("(%s)%s"):format(type, literal(constant, "long"))
  elseif type == "ulong" and constant < 0 then
    return ("0x%xUL"):format(constant)
  end
  constant = type == "uint" and constant & 0xffffffff
    or type == "int" and (constant + (1 << 31) & 0xffffffff) - (1 << 31)
    or constant
  if constant == (type == "int" and -(1 << 31) or math.mininteger) then
    return ("(%d%s - 1)"):format(constant + 1, SUFFIXES[type])
  end
  return constant .. SUFFIXES[type]
end

return literal

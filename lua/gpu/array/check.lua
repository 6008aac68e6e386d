-- Checking an operation's arguments. Each function takes an argument's position and then all the
-- arguments, so that its error is the one that Lua's own libraries would give.

local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local refuse = primitives.refuse

local check = {}

check.MOST_RANK = 8

---@param element string
---@param shape integer[]|gpu.Shape
---@return string text such as "f32[2][3]"
function check.spell(element, shape)
  for d = 1, #shape do
    element = element .. "[" .. shape[d] .. "]"
  end
  return element
end

---@param buffer gpu.Buffer
---@return string
function check.describe(buffer)
  return check.spell(buffer.type, buffer.shape)
end

---@param position integer
---@param a gpu.Buffer
---@param b gpu.Buffer
---@param rule string
---@return any never
function check.mismatch(position, a, b, rule)
  return refuse(
    position,
    check.describe(a) .. " and " .. check.describe(b) .. " do not go together: " .. rule
  )
end

---@param position integer
---@param ... any
---@return gpu.Buffer buffer that is live, and on a device
function check.operand(position, ...)
  local buffer, pinned = primitives.check_buffer(position, ...)
  if pinned then
    refuse(position, "a pinned buffer is host memory; write it to a device buffer")
  end
  return buffer
end

---@param other? gpu.Buffer
---@param position integer
---@param ... any
---@return gpu.Buffer operand on the other's device
function check.beside(other, position, ...)
  local buffer = check.operand(position, ...)
  if other and primitives.context(buffer) ~= primitives.context(other) then
    local sides = other.device.id .. ", and the other on " .. buffer.device.id
    refuse(position, "one buffer is on " .. sides)
  end
  return buffer
end

---Checks a value that may be a number, or a buffer that broadcasts with those before it.
---@param buffers gpu.Buffer[] gains it if it is a buffer
---@param position integer
---@param ... any
---@return gpu.Buffer|number
function check.value(buffers, position, ...)
  local value = select(position, ...)
  if type(value) == "number" then
    return value
  elseif not primitives.is_buffer(value) then
    refuse(position, "buffer or number expected, got " .. primitives.type_name(position, ...))
  end
  check.beside(buffers[1], position, ...)
  for index = 1, #buffers do
    if not primitives.broadcasts(buffers[index], value) then
      check.mismatch(
        position,
        buffers[index],
        value,
        "from the last, dimensions must be equal or 1"
      )
    end
  end
  buffers[#buffers + 1] = value
  return value
end

---The same, or a boolean.
---@param buffers gpu.Buffer[]
---@param position integer
---@param ... any
---@return gpu.Buffer|number|boolean
function check.any_value(buffers, position, ...)
  local value = select(position, ...)
  if type(value) == "boolean" then
    return value
  end
  return check.value(buffers, position, ...)
end

---As `check.value`, or a complex number.
---@param buffers gpu.Buffer[]
---@param position integer
---@param ... any
---@return gpu.Buffer|number|gpu.Complex
function check.numeric(buffers, position, ...)
  local value = select(position, ...)
  return primitives.is_complex(value) and value or check.value(buffers, position, ...)
end

---Refuses a complex number, or a buffer of them.
---@generic T
---@param position integer
---@param value T
---@return T
function check.real(position, value)
  local buffer = primitives.is_buffer(value) and value --[[@as any]]
  if buffer and types.real[buffer.type] then
    local advice = "; this has no meaning for complex numbers, so take real(), imag() or abs()"
    refuse(position, "real numbers expected, got " .. check.describe(buffer) .. advice)
  elseif primitives.is_complex(value) then
    refuse(position, "a real number expected, got " .. tostring(value) .. "; take re, im or abs()")
  end
  return value
end

---@param position integer of the second
---@param a gpu.Buffer|number|boolean|gpu.Complex
---@param b gpu.Buffer|number|boolean|gpu.Complex
---@return string type of the two together; at least one is a buffer
function check.common_type(position, a, b)
  if not primitives.is_buffer(a) then
    return types.beside(b.type, a --[[@as number]])
  elseif not primitives.is_buffer(b) then
    return types.beside(a.type, b --[[@as number]])
  end
  return types.common(a.type, b.type)
    or check.mismatch(
      position,
      a --[[@as gpu.Buffer]],
      b --[[@as gpu.Buffer]],
      "the signed type must be the wider; convert one of them"
    )
end

---@param rank integer
---@param advice string follows the error
---@param position integer
---@param ... any
---@return integer dimension from 1; a negative one has counted from the end
function check.dimension(rank, advice, position, ...)
  local value = select(position, ...)
  local d = value ~= nil and math.tointeger(value) or 0
  if d == 0 or d > rank or d < -rank then
    local got = type(value) == "number" and tostring(value) or primitives.type_name(position, ...)
    refuse(position, "a dimension from 1 to " .. rank .. " expected, got " .. got .. advice)
  end
  return d < 0 and rank + d + 1 or d
end

---@param rank integer
---@param advice string
---@param position integer
---@param ... any
---@return integer[] dimensions the different ones from that position on; the first is needed
---@return table<integer, true> set of the same
function check.dimensions(rank, advice, position, ...)
  local list, set = {}, {}
  repeat
    local d = check.dimension(rank, advice, position, ...)
    if set[d] then
      refuse(position, "dimension " .. d .. " is given twice")
    end
    list[#list + 1], set[d], position = d, true, position + 1
  until type((select(position, ...))) ~= "number"
  primitives.check_no_more("only dimensions can follow", true, position, ...)
  return list, set
end

---Reads a table of options, which is the last argument if it is given.
---@generic T: table
---@param defaults T each option, with a value of its type
---@param position integer
---@param ... any
---@return T options
function check.options(defaults, position, ...)
  local given, options, names = select(position, ...), {}, {}
  for name, value in next, defaults do
    options[name], names[#names + 1] = value, name
  end
  if given ~= nil and type(given) ~= "table" then
    refuse(position, "table of options expected, got " .. primitives.type_name(position, ...))
  end
  for name, value in next, given or {} do
    if defaults[name] == nil then
      table.sort(names)
      local expected = "'; expected " .. table.concat(names, ", ")
      refuse(position, "unknown option '" .. tostring(name) .. expected)
    elseif type(value) ~= type(defaults[name]) then
      refuse(
        position,
        type(defaults[name]) .. " expected for '" .. name .. "', got " .. type(value)
      )
    end
    options[name] = value
  end
  primitives.check_no_more("options go in one table, at the end", true, position + 1, ...)
  return options
end

---@param position integer
---@param ... any
---@return gpu.Buffer mask
function check.mask(position, ...)
  local mask = check.operand(position, ...)
  if mask.type ~= "bool" then
    local advice = "; b:ne(0) makes a mask, and take picks by indices"
    refuse(position, "a bool buffer expected, got " .. check.describe(mask) .. advice)
  end
  return mask
end

---@param position? integer
---@param element string
---@param value any
---@return integer word the bits of the value in that type; on LuaJIT, perhaps as a string
function check.fits(position, element, value)
  local word, reason = primitives.word(element, value)
  return word or refuse(position, reason)
end

---@param position integer
---@param element string
---@param value any
---@return boolean whether its bits in that type can be an operand
function check.has_plain_bits(position, element, value)
  return not types.real[element] and type(check.fits(position, element, value)) == "number"
end

---@param position integer
---@param element string
---@param value any
---@return integer[] words the same, or two for a `c128`
function check.words(position, element, value)
  local word = check.fits(position, element, value)
  return {
    word,
    element == "c128" and type(value) == "userdata" and check.fits(position, "f64", value.im) or 0,
  }
end

return check

-- Comparing by element. Integers are compared exactly, with anything.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local functions, methods, operators = primitives.functions, primitives.methods, primitives.operators

local SYMBOLS = { lt = "<", le = "<=", gt = ">", ge = ">=", eq = "==", ne = "~=" }

---For integers, x < 2.5 is x <= 2. No integer equals 2.5, and none equals NaN.
local WITH_FLOOR = { lt = "le", le = "le", gt = "gt", ge = "gt" }

---A Lua integer holds the upper half of `u64` as negative numbers. Flipping the top bit of both
---sides puts those in order, and a signed side that is negative is below every one of them.
---@param name string
---@param left string type
---@param right string
---@return string expression
local function expression(name, left, right)
  local symbol = SYMBOLS[name]
  if left ~= "u64" and right ~= "u64" then
    return "a " .. symbol .. " b"
  end
  local plain = "(a ~ math.mininteger) " .. symbol .. " (b ~ math.mininteger)"
  local signed = types.kind[left] == "signed" and "a" or types.kind[right] == "signed" and "b"
  if not signed then
    return plain
  end
  local below = signed == "a" and "0 " .. symbol .. " 1" or "1 " .. symbol .. " 0"
  return signed .. " < 0 and " .. below .. " or " .. signed .. " >= 0 and " .. plain
end

---@param own string
---@param other string
---@param device gpu.array.Device
---@return string type in which an element of `own` meets one of `other`
local function compared_as(own, other, device)
  if own == "u64" and types.is_float(other) then
    return device.f64 and "f64" or "f32"
  end
  return own == "bool" and "u8" or own
end

---@param name string
---@param a gpu.Buffer
---@param b gpu.Buffer|number|gpu.Complex
---@return gpu.Buffer mask
---@return gpu.array.Rule
local function compare_complex(name, a, b)
  if name ~= "eq" and name ~= "ne" then
    check.real(1, a)
    check.real(2, b)
  end
  local element = check.common_type(2, a, b)
  local source = "function(a, b) return a " .. SYMBOLS[name] .. " b end"
  local rule = rules.get(name, source, "bool", { element, element })
  return primitives.apply(rule, nil, a, rules.wrapped(2, element, b, a)), rule
end

---@param value any
---@return boolean whether it is a complex number, or a buffer of them
local function is_complex(value)
  return primitives.is_complex(value)
    or primitives.is_buffer(value) and types.real[value.type] ~= nil
end

---@param name string
---@param ... any
---@return gpu.Buffer mask
---@return gpu.array.Rule? rule unless it depends on the number
local function compare(name, ...)
  local a = check.operand(1, ...)
  primitives.check_no_more("the result is a new buffer", true, 3, ...)
  if is_complex(a) or is_complex((select(2, ...))) then
    return compare_complex(name, a, check.numeric({ a }, 2, ...))
  end
  local b, element, device = check.any_value({ a }, 2, ...), a.type, devices.of(a)
  local other, general = element, true
  if type(b) == "userdata" then
    other = b.type
  elseif type(b) == "boolean" then
    if element ~= "bool" then
      check.fits(2, element, b)
    end
    b, general = b and 1 or 0, false
  elseif math.type(b) == "integer" and not types.is_float(element) then
    other = element == "u64" and element or "i64"
  elseif not types.is_float(element) then
    local whole = element ~= "u64" and math.tointeger(math.floor(b --[[@as number]]))
    other, general = whole and "i64" or device.f64 and element == "u64" and "f64" or "f32", false
    if whole and whole ~= b and not WITH_FLOOR[name] then
      b, other = 0 / 0, "f32"
    elseif whole then
      name, b = whole == b and name or WITH_FLOOR[name], whole
    end
  end
  local left, right = compared_as(element, other, device), compared_as(other, element, device)
  if type(b) == "number" and not primitives.word(right, b) then
    b = b * math.huge -- it rounds to that in the buffer's type
  end
  local source = "function(a, b) return " .. expression(name, left, right) .. " end"
  local rule = rules.get(name, source, "bool", { left, right })
  return primitives.apply(rule, nil, a, b), general and rule or nil
end

function methods.lt(...)
  return compare("lt", ...)
end

function methods.le(...)
  return compare("le", ...)
end

function methods.gt(...)
  return compare("gt", ...)
end

function methods.ge(...)
  return compare("ge", ...)
end

function methods.eq(...)
  return compare("eq", ...)
end

function methods.ne(...)
  return compare("ne", ...)
end

function operators.__lt()
  primitives.refuse(
    nil,
    "'<' and '>' give one answer in Lua; a:lt(b) and a:gt(b) compare buffers, "
      .. "and a:item() gives a number"
  )
end

function operators.__le()
  primitives.refuse(
    nil,
    "'<=' and '>=' give one answer in Lua; a:le(b) and a:ge(b) compare buffers, as a:lt(b) does, "
      .. "and a:item() gives a number"
  )
end

local CLOSE = [[function(a, b, rtol, atol)
  local size = gpu.math.abs(b)
  return a == b or size < math.huge and gpu.math.abs(a - b) <= atol + rtol * size
end]]

function functions.allclose(...)
  local buffers, tolerances, options = {}, { rtol = 1e-5, atol = 1e-8 }, select(3, ...)
  local a, b = check.numeric(buffers, 1, ...), check.numeric(buffers, 2, ...)
  check.operand(a == buffers[1] and 1 or 2, ...)
  if options ~= nil and type(options) ~= "table" then
    primitives.refuse(3, "table expected, got " .. primitives.type_name(3, ...))
  end
  primitives.check_no_more("rtol and atol go in one table", false, 4, ...)
  for key, value in next, options or {} do
    if not tolerances[key] then
      primitives.refuse(3, "unknown option '" .. tostring(key) .. "'; expected rtol, atol")
    end
    tolerances[key] = type(value) == "number" and value >= 0 and value
      or primitives.refuse(3, "a number from 0 expected for '" .. key .. "'")
  end
  local float = "f32"
  for index = 1, #buffers do
    local element = buffers[index].type
    local wide = types.as_float(element) == "f64" and devices.of(buffers[1]).f64
    float = (wide or element == "f64" or element == "c128") and "f64" or float
  end
  ---@type any[]
  local values = { a, b, tolerances.rtol, tolerances.atol }
  for index = 1, #values do
    local misfits = type(values[index]) == "number" and not primitives.word(float, values[index])
    values[index] = misfits and values[index] * math.huge or values[index]
  end
  local element = float
  if is_complex(a) or is_complex(b) then
    element = types.as_complex(float)
    rules.wrapped(1, element, values[1], b)
    rules.wrapped(2, element, values[2], a)
  end
  local rule = rules.get("allclose", CLOSE, "bool", { element, element, float, float })
  local close = primitives.apply(rule, nil, table.unpack(values))
  local all = close.count == 0 or close:min()
  primitives.discard(close)
  return all
end

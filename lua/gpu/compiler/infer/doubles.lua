-- The numbers of LuaJIT, which are all doubles. A whole one is still kept as an integer, for as
-- long as that gives the same results.
--
-- So an operation on integers gets a check that it stays exact. No such check reaches the device:
-- if neither the passes nor the launch can prove it, inference runs again with the operation's site
-- among the `floated` ones, and the kernel's floats are doubles.

local mathematics = require "gpu.compiler.infer.mathematics"
local numbers = require "gpu.compiler.infer.numbers"

local doubles = {}

local EXACT = 1 << 51 -- also as far as the bit library is defined
local SMALL_STEP = 1024 -- a counter with such steps would take hours to leave that range
local RINGS = { add = true, sub = true, mul = true }

---@param graph gpu.compiler.Graph
---@param condition gpu.compiler.Value
local function assume(graph, condition)
  local check = graph:check(condition, "a whole number is too large for a kernel in f32")
  if check then
    check.widens = graph:site()
  end
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return boolean
local function are_integers(graph, a, b)
  return a.kind == "integer" and b.kind == "integer" and not graph.floated[graph:site()]
end

---@param graph gpu.compiler.Graph
---@param operator "mod"|"remainder"
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value
local function divide_integers(graph, operator, a, b)
  assume(graph, graph:negate(numbers.compare(graph, "eq", b, graph:constant(0))))
  return graph:add(operator, "integer", a, b)
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value
local function modulo(graph, a, b)
  if are_integers(graph, a, b) and b.constant ~= 0 then
    return a.constant and b.constant and graph:constant(a.constant % b.constant)
      or divide_integers(graph, "mod", a, b)
  end
  a, b = numbers.to_float(graph, a), numbers.to_float(graph, b)
  if graph.float == "f32" then
    return numbers.binary(graph, "mod", a, b)
  end
  local multiple = numbers.binary(graph, "mul", numbers.binary(graph, "idiv", a, b), b)
  return numbers.binary(graph, "sub", a, multiple)
end

---@param graph gpu.compiler.Graph
---@param operator string
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value
function doubles.binary(graph, operator, a, b)
  if operator == "mod" then
    return modulo(graph, a, b)
  elseif not RINGS[operator] or a.kind == "float" or b.kind == "float" then
    return numbers.binary(graph, operator, a, b)
  elseif not are_integers(graph, a, b) or a.constant and b.constant then
    local value =
      numbers.binary(graph, operator, numbers.to_float(graph, a), numbers.to_float(graph, b))
    local is_exact = math.abs(value.constant or math.huge) <= EXACT
    if is_exact or not value.constant then
      return is_exact and graph:constant(math.tointeger(value.constant)) or value
    end
    graph.has_large = true
    return value
  end
  local value = numbers.binary(graph, operator, a, b)
  local is_exact = graph:between(value, -EXACT, graph:constant(EXACT))
  local step = operator ~= "mul" and (b.constant or a.constant)
  if graph.rounded[a] or graph.rounded[b] then
    graph.rounded[value] = true
    graph:check(is_exact, "a whole number is too large for a kernel in f32")
  elseif not (step and math.abs(step) <= SMALL_STEP and (a.op == "phi" or b.op == "phi")) then
    assume(graph, is_exact)
  end
  return value
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value an element that has been read
---@param element string
---@param guard? gpu.compiler.Value whether the read was inside the buffer
function doubles.check_element(graph, value, element, guard)
  if graph.floated and (element == "i64" or element == "u64") then
    local fits = graph:between(value, element == "u64" and 0 or -(1 << 53), graph:constant(1 << 53))
    fits = guard and graph:negate(graph:both(guard, graph:negate(fits))) or fits
    graph:check(
      fits,
      ("the %s element "):format(element),
      value,
      " is too large for LuaJIT's numbers"
    )
  end
end

---@type table<string, gpu.compiler.Builtin>
local functions = {}
doubles.functions = functions

local number = numbers.argument

-- In f32 the result is an integer, since an index that is made of it would lose digits as a float.
for _, direction in ipairs({ "floor", "ceil" }) do
  functions["math." .. direction] = function(graph, x)
    x = number(graph, x)
    if x.kind == "integer" then
      return x
    elseif x.ratio and (graph.float == "f32" or (x.ratio[2].constant or 0) ~= 0) then
      return numbers.round(graph, x, direction)
    elseif graph.float == "f64" and not (x.constant and math.abs(x.constant) <= EXACT) then
      return numbers.apply(graph, direction, x)
    end
    local value = numbers.round(graph, x, direction)
    graph.rounded[value] = not value.constant or nil
    return value
  end
end

-- Of two that have no order, LuaJIT gives the second.
for _, name in ipairs({ "math.min", "math.max" }) do
  functions[name] = function(graph, best, ...)
    for _, other in ipairs({ ... }) do
      best = mathematics[name](graph, other, best)
    end
    return number(graph, best)
  end
end

functions["math.fmod"] = function(graph, a, b)
  a, b = number(graph, a), number(graph, b)
  return are_integers(graph, a, b) and b.constant ~= 0 and divide_integers(graph, "remainder", a, b)
    or numbers.apply(graph, "fmod", a, b)
end

functions["math.modf"] = function(graph, x)
  x = number(graph, x)
  if x.kind == "integer" then
    return x, graph:constant(0)
  end
  local whole = numbers.apply(graph, "trunc", x)
  local is_whole, rest =
    numbers.compare(graph, "eq", x, whole), numbers.binary(graph, "sub", x, whole)
  return whole, graph:select(is_whole, graph:constant(0.0), rest)
end

functions["math.atan2"] = mathematics["math.atan"]

functions["math.atan"] = function(graph, x)
  return mathematics["math.atan"](graph, x)
end

---@param graph gpu.compiler.Graph
---@param operator string
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value|integer
---@return gpu.compiler.Value
local function bits(graph, operator, a, b)
  return numbers.binary(graph, operator, a, math.type(b) and graph:constant(b) or b --[[@as any]])
end

---@param graph gpu.compiler.Graph
---@param value? gpu.compiler.Value
---@return gpu.compiler.Value integer from 0, of its low 32 bits
local function unsigned(graph, value)
  value = number(graph, value)
  if value.kind == "float" then
    value = graph:add("to_integer", "integer", numbers.apply(graph, "rint", value))
  end
  return bits(graph, "band", value, 0xffffffff)
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@return gpu.compiler.Value integer that its low 32 bits are, with a sign
local function signed(graph, value)
  local flipped = bits(graph, "bxor", bits(graph, "band", value, 0xffffffff), 0x80000000)
  return bits(graph, "sub", flipped, 0x80000000)
end

for _, operator in ipairs({ "band", "bor", "bxor" }) do
  functions["bit." .. operator] = function(graph, first, ...)
    local value, has_mask = unsigned(graph, first), false
    for _, other in ipairs({ ... }) do
      other = unsigned(graph, other)
      value, has_mask =
        bits(graph, operator, value, other), has_mask or (other.constant or -1) >> 31 == 0
    end
    return operator == "band" and has_mask and value or signed(graph, value)
  end
end

functions["bit.tobit"] = functions["bit.band"]

functions["bit.bnot"] = function(graph, x)
  return signed(graph, bits(graph, "bxor", unsigned(graph, x), 0xffffffff))
end

functions["bit.bswap"] = function(graph, x)
  local value, swapped = unsigned(graph, x), graph:constant(0)
  for shift = 0, 24, 8 do
    local byte = bits(graph, "band", bits(graph, "shr", value, shift), 255)
    swapped = bits(graph, "bor", swapped, bits(graph, "shl", byte, 24 - shift))
  end
  return signed(graph, swapped)
end

for name, operators in pairs({
  lshift = { "shl" },
  rshift = { "shr" },
  rol = { "shl", "shr" },
  ror = { "shr", "shl" },
}) do
  functions["bit." .. name] = function(graph, x, count)
    x, count = unsigned(graph, x), bits(graph, "band", unsigned(graph, count), 31)
    local value = bits(graph, operators[1], x, count)
    if operators[2] then
      local rest = bits(graph, "sub", graph:constant(32), count)
      value = bits(graph, "bor", value, bits(graph, operators[2], x, rest))
    end
    return name == "rshift" and (count.constant or 0) > 0 and value or signed(graph, value)
  end
end

functions["bit.arshift"] = function(graph, x, count)
  count = bits(graph, "band", unsigned(graph, count), 31)
  return signed(graph, bits(graph, "shr", signed(graph, unsigned(graph, x)), count))
end

return doubles

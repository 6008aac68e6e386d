-- The `math` library in a kernel.

local Graph = require "gpu.compiler.ir.graph"
local forms = require "gpu.compiler.infer.forms"
local numbers = require "gpu.compiler.infer.numbers"
local outside = require "gpu.compiler.infer.outside"

---@type table<string, gpu.compiler.Builtin>
local functions = {}

local number = numbers.argument

---@param graph gpu.compiler.Graph
---@param value? gpu.compiler.Value
---@return gpu.compiler.Value
local function integer(graph, value)
  return numbers.to_integer(graph, number(graph, value))
end

for name in ("sqrt sin cos tan asin acos exp sinh cosh tanh log10"):gmatch("%S+") do
  functions[name] = function(graph, x)
    x = number(graph, x)
    return x.op == "constant" and graph:constant(math[name](x.constant))
      or numbers.apply(graph, name, x)
  end
end

for _, direction in ipairs({ "floor", "ceil" }) do
  functions[direction] = function(graph, x)
    return numbers.round(graph, number(graph, x), direction)
  end
end

for _, name in ipairs({ "min", "max" }) do
  functions[name] = function(graph, first, ...)
    local best = number(graph, first)
    for _, other in ipairs({ ... }) do
      other = number(graph, other)
      if best.op == "constant" and other.op == "constant" then
        best = graph:constant(math[name](best.constant, other.constant))
      elseif best.kind == other.kind then
        best = graph:add(name, best.kind, best, other)
      else
        best =
          graph:add(name, "float", numbers.to_float(graph, best), numbers.to_float(graph, other))
      end
    end
    return best
  end
end

function functions.abs(graph, x)
  x = number(graph, x)
  if x.op == "constant" then
    return graph:constant(math.abs(x.constant))
  end
  return x.kind == "float" and numbers.apply(graph, "fabs", x) or graph:add("abs", "integer", x)
end

function functions.atan(graph, y, x)
  x = x and x.kind ~= "nil" and number(graph, x) or graph:constant(1.0)
  return numbers.apply(graph, "atan2", number(graph, y), x)
end

function functions.log(graph, x, base)
  x, base = number(graph, x), base and base.kind ~= "nil" and number(graph, base) or nil
  if x.op == "constant" and (not base or base.op == "constant") then
    return graph:constant(math.log(x.constant, base and base.constant))
  elseif not base then
    return numbers.apply(graph, "log", x)
  end
  local value =
    graph:add("div", "float", numbers.apply(graph, "log", x), numbers.apply(graph, "log", base))
  for _, special in ipairs({ 2, 10 }) do
    local matches = numbers.compare(graph, "eq", base, graph:constant(special))
    value = graph:select(matches, numbers.apply(graph, "log" .. special, x), value)
  end
  return value
end

function functions.pow(graph, x, y)
  return numbers.binary(graph, "pow", number(graph, x), number(graph, y))
end

function functions.deg(graph, x)
  return numbers.binary(graph, "mul", number(graph, x), graph:constant(180 / math.pi))
end

function functions.rad(graph, x)
  return numbers.binary(graph, "mul", number(graph, x), graph:constant(math.pi / 180))
end

function functions.fmod(graph, x, y)
  x, y = number(graph, x), number(graph, y)
  if x.kind == "float" or y.kind == "float" then
    return numbers.apply(graph, "fmod", x, y)
  end
  numbers.check_divisor(graph, y, "bad argument #2 to 'fmod' (zero)")
  return graph:add("remainder", "integer", x, y)
end

function functions.modf(graph, x)
  x = number(graph, x)
  if x.kind == "integer" then
    return x, graph:constant(0.0)
  end
  local whole = numbers.apply(graph, "trunc", x)
  local rest = graph:select(
    graph:add("eq", "boolean", x, whole),
    graph:constant(0.0),
    graph:add("sub", "float", x, whole)
  )
  return numbers.to_integer(graph, whole), rest
end

function functions.tointeger(graph, x)
  x = number(graph, x)
  if x.kind == "integer" then
    return x
  end
  local whole, value = numbers.try_integer(graph, x)
  return { kind = "optional", truthy = whole, is_nil = graph:negate(whole), value = value }
end

function functions.type(graph, x)
  outside.note_test(graph, x or graph:refuse("bad argument #1 to 'type' (value expected)"))
  local value = x.kind == "optional" and x.value or x
  if not numbers.is_number(value) then
    return Graph.NIL
  end
  local name = graph:constant(value.kind)
  return x == value and name or forms.choose(graph, x.truthy, name, Graph.NIL)
end

function functions.ult(graph, a, b)
  return graph:add("unsigned_less", "boolean", integer(graph, a), integer(graph, b))
end

function functions.random(graph, first, last)
  if not first then
    return graph:effect("random", "float")
  end
  local low, high =
    last and integer(graph, first) or graph:constant(1), integer(graph, last or first)
  local ordered = numbers.compare(graph, "le", low, high)
  if not last then -- math.random(0) gives all 64 bits
    local whole = numbers.compare(graph, "eq", high, graph:constant(0))
    ordered = numbers.compare(graph, "le", graph:constant(0), high)
    low = graph:select(whole, graph:constant(math.mininteger), low)
    high = graph:select(whole, graph:constant(math.maxinteger), high)
  end
  graph:check(ordered, "bad argument to 'random' (interval is empty)")
  return graph:effect("random", "integer", low, high)
end

---@type table<string, gpu.compiler.Builtin>
local by_full_name = {}
for name, builtin in pairs(functions) do
  by_full_name["math." .. name] = builtin
end

---Only the functions of gpu.compiler.scalars can name this one.
function by_full_name.device(graph, name, ...)
  if not name or name.kind ~= "string" then
    graph:refuse("device takes the name of a function of OpenCL C, and then its operands")
  end
  local operands = { ... }
  for index, operand in ipairs(operands) do
    operands[index] = number(graph, operand)
  end
  return numbers.apply(graph, name.constant, table.unpack(operands))
end

return by_full_name

-- Lua's arithmetic on integers and floats.

local Graph = require "gpu.compiler.ir.graph"

local numbers = {}

numbers.DIGITS = { f32 = 1 << 24, f64 = 1 << 53 } -- floats hold every integer up to these

-- stylua: ignore
local FOLD = {
  add = function(a, b) return a + b end,
  sub = function(a, b) return a - b end,
  mul = function(a, b) return a * b end,
  div = function(a, b) return a / b end,
  mod = function(a, b) return a % b end,
  pow = function(a, b) return a ^ b end,
  idiv = function(a, b) return a // b end,
  band = function(a, b) return a & b end,
  bor = function(a, b) return a | b end,
  bxor = function(a, b) return a ~ b end,
  shl = function(a, b) return a << b end,
  shr = function(a, b) return a >> b end,
  eq = function(a, b) return a == b end,
  lt = function(a, b) return a < b end,
  le = function(a, b) return a <= b end,
}

numbers.BITWISE = { band = true, bor = true, bxor = true, shl = true, shr = true, bnot = true }

---@param value gpu.compiler.Value
---@return boolean
function numbers.is_number(value)
  return value.kind == "integer" or value.kind == "float"
end

---@param graph gpu.compiler.Graph
---@param value? gpu.compiler.Value given to the built-in that is being called
---@return gpu.compiler.Value number
function numbers.argument(graph, value)
  value = graph:present(value or Graph.NIL, "compute with")
  if not numbers.is_number(value) then
    local format = "bad argument to '%s' (number expected, got %s)"
    graph:refuse(format, graph.builtin, Graph.type_of(value))
  end
  return value
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@return gpu.compiler.Value
function numbers.to_float(graph, value)
  if value.kind == "float" then
    return value
  end
  return value.op == "constant" and graph:constant(value.constant + 0.0)
    or graph:add("to_float", "float", value)
end

---@param graph gpu.compiler.Graph
---@param name string of a function of OpenCL C
---@param ... gpu.compiler.Value
---@return gpu.compiler.Value
function numbers.apply(graph, name, ...)
  local operands = { ... }
  for index, operand in ipairs(operands) do
    operands[index] = numbers.to_float(graph, operand)
  end
  local value = graph:add("apply", "float", table.unpack(operands))
  value.callee = name
  return value
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value a float
---@return gpu.compiler.Value whole whether an integer has its value
---@return gpu.compiler.Value integer
function numbers.try_integer(graph, value)
  if value.op == "constant" then
    local integer = math.tointeger(value.constant)
    return graph:constant(integer ~= nil), graph:constant(integer or 0)
  elseif value.ratio then
    local a, b, zero = value.ratio[1], value.ratio[2], graph:constant(0)
    local divides = graph:add("eq", "boolean", graph:add("mod", "integer", a, b), zero)
    local whole = graph:both(graph:negate(numbers.compare(graph, "eq", b, zero)), divides)
    return whole, graph:add("idiv", "integer", a, b)
  elseif value.op == "to_float" and graph.float == "f32" then
    return graph:constant(true), value[1]
  end
  local whole = graph:add("fits_integer", "boolean", value)
  if value.callee ~= "floor" and value.callee ~= "ceil" and value.callee ~= "trunc" then
    whole =
      graph:both(whole, graph:add("eq", "boolean", numbers.apply(graph, "floor", value), value))
  end
  return whole, graph:add("to_integer", "integer", value)
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@param ... string|gpu.compiler.Value the message for a float that is no integer
---@return gpu.compiler.Value
function numbers.to_integer(graph, value, ...)
  if value.kind == "integer" then
    return value
  end
  local whole, integer = numbers.try_integer(graph, value)
  if ... then
    graph:check(whole, ...)
  else
    graph:check(whole, "number ", value, " has no integer representation")
  end
  integer.checked = integer.op == "to_integer" or nil
  return integer
end

---@param graph gpu.compiler.Graph
---@param divisor gpu.compiler.Value
---@param message string
function numbers.check_divisor(graph, divisor, message)
  graph:check(graph:negate(numbers.compare(graph, "eq", divisor, graph:constant(0))), message)
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@param direction "floor"|"ceil"
---@return gpu.compiler.Value integer
function numbers.round(graph, value, direction)
  if value.kind == "integer" then
    return value
  elseif value.op == "constant" then
    return numbers.to_integer(graph, graph:constant(math[direction](value.constant)))
  elseif not value.ratio then
    return numbers.to_integer(graph, numbers.apply(graph, direction, value))
  end
  local a, b = value.ratio[1], value.ratio[2]
  numbers.check_divisor(graph, b, "a quotient by zero has no integer representation")
  local quotient, zero = graph:add("idiv", "integer", a, b), graph:constant(0)
  if direction == "floor" then
    return quotient
  end
  local exact = graph:add("eq", "boolean", graph:add("mod", "integer", a, b), zero)
  return graph:add("add", "integer", quotient, graph:select(exact, zero, graph:constant(1)))
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value a float
---@param direction "floor"|"ceil"
---@return gpu.compiler.Value integer the nearest that there is
function numbers.loop_limit(graph, value, direction)
  if value.ratio or value.op == "constant" and math.abs(value.constant) < 2 ^ 63 then
    return numbers.round(graph, value, direction)
  end
  return graph:add("to_integer", "integer", numbers.apply(graph, direction, value))
end

---@param graph gpu.compiler.Graph
---@param operator "eq"|"lt"|"le"
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value boolean
function numbers.compare(graph, operator, a, b)
  if a.op == "constant" and b.op == "constant" then
    return graph:constant(FOLD[operator](a.constant, b.constant))
  end
  local operands = { a, b }
  for index, operand in ipairs(a.kind ~= b.kind and operands or {}) do
    local whole = operand.op == "constant" and math.tointeger(operand.constant)
    if whole and operand.kind == "float" then
      operands[index] = graph:constant(whole)
    end
  end
  return graph:add(operator, "boolean", operands[1], operands[2])
end

---@param graph gpu.compiler.Graph
---@param base gpu.compiler.Value
---@param exponent gpu.compiler.Value
---@return gpu.compiler.Value
local function power(graph, base, exponent)
  local known = exponent.constant
  if known == 2 or not graph.exact and (known == 3 or known == 4) then
    local square = graph:add("mul", "float", base, base)
    return known == 2 and square or graph:add("mul", "float", square, known == 3 and base or square)
  elseif known == 0.5 and not graph.exact then
    return numbers.apply(graph, "sqrt", base)
  end
  return numbers.apply(graph, "pow", base, exponent)
end

---`h % 2^32` and `i // 2^8` mean to work on integers, but Lua makes floats of both sides.
---@param graph gpu.compiler.Graph
---@param operator "mod"|"idiv"
---@param a gpu.compiler.Value an integer
---@param b gpu.compiler.Value a float
---@return gpu.compiler.Value?
local function integer_idiom(graph, operator, a, b)
  local whole = math.tointeger(b.constant or b.sample or 0.5)
  if whole and whole >= numbers.DIGITS.f32 and (b.constant or graph.float == "f32") then
    local bits = math.tointeger(math.log(whole, 2))
    local better = bits and 1 << bits == whole and "(1 << " .. bits .. ")" or tostring(whole)
    local format = "'%s' of an integer by the float %.1f loses digits; write the integer %s"
    graph:refuse(format, operator == "mod" and "%" or "//", whole, better)
  elseif whole and whole > 0 and b.constant and graph.float == "f32" then
    return numbers.to_float(graph, graph:add(operator, "integer", a, graph:constant(whole)))
  end
end

---@param graph gpu.compiler.Graph
---@param operator string
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value
function numbers.binary(graph, operator, a, b)
  if a.op == "constant" and b.op == "constant" then
    local done, result = pcall(FOLD[operator], a.constant, b.constant)
    if done then
      return graph:constant(result)
    end
  end
  if numbers.BITWISE[operator] then
    return graph:add(
      operator,
      "integer",
      numbers.to_integer(graph, a),
      numbers.to_integer(graph, b)
    )
  end
  local integers = a.kind == "integer" and b.kind == "integer"
  local divides = operator == "mod" or operator == "idiv"
  if integers and operator ~= "div" and operator ~= "pow" then
    if divides then
      numbers.check_divisor(
        graph,
        b,
        ("attempt to perform 'n%s0'"):format(operator == "mod" and "%" or "//")
      )
    end
    return graph:add(operator, "integer", a, b)
  end
  local idiom = divides and a.kind == "integer" and integer_idiom(graph, operator, a, b)
  if idiom then
    return idiom
  end
  local x, y = numbers.to_float(graph, a), numbers.to_float(graph, b)
  if operator == "pow" then
    return power(graph, x, y)
  elseif operator == "idiv" then
    return numbers.apply(graph, "floor", graph:add("div", "float", x, y))
  elseif operator == "mod" then
    return numbers.apply(graph, "gpu_float_modulo", x, y)
  end
  local value = graph:add(operator, "float", x, y)
  local whole = graph.float == "f32" and b.op == "constant" and math.tointeger(b.constant)
  if operator == "div" and a.kind == "integer" and (integers or whole) then
    value.ratio = { a, whole and graph:constant(whole) or b }
  end
  return value
end

---@param graph gpu.compiler.Graph
---@param operator "unm"|"bnot"
---@param value gpu.compiler.Value
---@return gpu.compiler.Value
function numbers.unary(graph, operator, value)
  if operator == "bnot" then
    return numbers.binary(graph, "bxor", value, graph:constant(-1))
  elseif value.op == "constant" then
    return graph:constant(-value.constant)
  elseif value.kind == "integer" then
    return graph:add("sub", "integer", graph:constant(0), value)
  end
  return graph:add("negate", "float", value)
end

return numbers

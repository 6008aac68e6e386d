-- Complex numbers. One is a pair of floats, so it needs no variables or phis of its own kind.

local elements = require "gpu.compiler.ir.elements"
local numbers = require "gpu.compiler.infer.numbers"

local complex = {}

local METHODS = { abs = "gpu.math.", exp = "gpu.math.", log = "gpu.math.", sqrt = "gpu.math." }
METHODS.conj, METHODS.angle = "complex:", "complex:"

---@param re gpu.compiler.Value a float
---@param im gpu.compiler.Value
---@return gpu.compiler.Value
function complex.new(re, im)
  return { kind = "complex", class = "complex number", re, im }
end

---@param value gpu.compiler.Value
---@return boolean whether it is a real or a complex number
function complex.is_numeric(value)
  return value.kind == "complex" or numbers.is_number(value)
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value real or complex
---@return gpu.compiler.Value
function complex.of(graph, value)
  return value.kind == "complex" and value
    or complex.new(numbers.to_float(graph, value), graph:constant(0.0))
end

---Adds a `load` or an `operand`.
---@param graph gpu.compiler.Graph
---@param op string
---@param element string of any kind
---@param ... gpu.compiler.Value
---@return gpu.compiler.Value value as the function sees it
---@return gpu.compiler.Value node
function complex.read(graph, op, element, ...)
  local kind = elements[element].kind
  local node = graph:add(op, kind == "complex" and "packed" or kind, ...)
  if kind ~= "complex" then
    return node, node
  end
  node.element = element
  local re, im = graph:add("real_part", "float", node), graph:add("imaginary_part", "float", node)
  return complex.new(re, im), node
end

---@param graph gpu.compiler.Graph
---@param element string
---@param value gpu.compiler.Value real or complex
---@return gpu.compiler.Value packed
function complex.pack(graph, element, value)
  local packed = graph:add("pack", "packed", table.unpack(complex.of(graph, value)))
  packed.element = element
  return packed
end

---@param graph gpu.compiler.Graph
---@param name string of a function of kernels/lua/complex.cl
---@param ... gpu.compiler.Value its floats
---@return gpu.compiler.Value
function complex.apply(graph, name, ...)
  name = "gpu_complex_" .. name
  return complex.new(
    numbers.apply(graph, name, graph:constant(0.0), ...),
    numbers.apply(graph, name, graph:constant(1.0), ...)
  )
end

---@param graph gpu.compiler.Graph
---@param operator string
---@param a gpu.compiler.Value real or complex
---@param b gpu.compiler.Value
---@return gpu.compiler.Value? result unless the operator has no meaning
function complex.binary(graph, operator, a, b)
  if operator == "pow" and b.constant == 2 then
    return complex.binary(graph, "mul", a, a)
  end
  a, b = complex.of(graph, a), complex.of(graph, b)
  local function of(name, x, y)
    return numbers.binary(graph, name, x, y)
  end
  if operator == "add" or operator == "sub" then
    return complex.new(of(operator, a[1], b[1]), of(operator, a[2], b[2]))
  elseif operator == "mul" then
    return complex.new(
      of("sub", of("mul", a[1], b[1]), of("mul", a[2], b[2])),
      of("add", of("mul", a[1], b[2]), of("mul", a[2], b[1]))
    )
  elseif operator == "div" or operator == "pow" then
    return complex.apply(graph, operator == "div" and "divide" or "power", a[1], a[2], b[1], b[2])
  end
end

---@param graph gpu.compiler.Graph
---@param z gpu.compiler.Value
---@return gpu.compiler.Value
function complex.negate(graph, z)
  return complex.new(numbers.unary(graph, "unm", z[1]), numbers.unary(graph, "unm", z[2]))
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value boolean
function complex.equal(graph, a, b)
  return graph:both(
    numbers.compare(graph, "eq", a[1], b[1]),
    numbers.compare(graph, "eq", a[2], b[2])
  )
end

---@param graph gpu.compiler.Graph
---@param z gpu.compiler.Value
---@param key gpu.compiler.Value
---@return gpu.compiler.Value
function complex.get(graph, z, key)
  local name = key.kind == "string" and key.constant
  if name == "re" or name == "im" then
    return z[name == "re" and 1 or 2]
  elseif not METHODS[name] then
    graph:refuse("a complex number has only re, im, abs, angle, conj, exp, log and sqrt")
  end
  return { kind = "builtin", builtin = METHODS[name] .. name, origin = name }
end

return complex

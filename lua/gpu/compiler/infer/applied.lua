-- A function that an operation applies to elements, as `map` does. It has no indices: it takes the
-- elements and the numbers, and gives one value.

local Graph = require "gpu.compiler.ir.graph"
local buffers = require "gpu.compiler.infer.buffers"
local complex = require "gpu.compiler.infer.complex"
local elements = require "gpu.compiler.ir.elements"
local numbers = require "gpu.compiler.infer.numbers"

---@class gpu.compiler.Operation
---@field kind "map"|"filter"|"reduce"
---@field operands (string|false)[] each buffer's type, or false for a number
---@field result? string the type that is asked for; to `reduce`, all but `bool` mean its floats
---@field place? gpu.compiler.Place of the call, where the function is a built-in
---@field group integer items in a group
---@field derivatives? string each byte but 0 is the place of a buffer to differentiate by

local applied = {}

---@param element string|false
---@return boolean whether `f32` cannot hold all its integers
function applied.is_wide(element)
  return element and elements[element].least ~= nil and elements[element].size >= 4
end

---@param element string|false|nil
---@return boolean
function applied.has_doubles(element)
  return element and elements[element].doubles or false
end

---@param operation gpu.compiler.Operation
---@return boolean doubles whether it has `f64`
---@return boolean floats whether an operand is a buffer of floats
---@return boolean wide whether one has 32- or 64-bit integers
function applied.survey(operation)
  local doubles, floats, wide = applied.has_doubles(operation.result), false, false
  for _, element in ipairs(operation.operands) do
    doubles, wide = doubles or applied.has_doubles(element), wide or applied.is_wide(element)
    floats = floats
      or element and (elements[element].kind == "float" or elements[element].part ~= nil)
  end
  return doubles, floats, wide
end

---Also lists, as `graph.operands`, the values that the device function takes.
---@param graph gpu.compiler.Graph
---@param names string[] of the function's parameters
---@return gpu.compiler.Value[]
function applied.arguments(graph, names)
  local operation, arguments = graph.operation, {}
  local operands = operation.operands
  if operation.kind == "reduce" and elements[operands[1]].part then
    graph:refuse("reduce takes real elements; give it the buffer's real(), imag() or abs()")
  elseif operation.kind == "reduce" and operation.result == "bool" then
    graph.result, operands = "bool", { "bool", "bool" }
  elseif operation.kind == "reduce" then
    local floats = operation.result or elements[operands[1]].kind == "float"
    graph.result = floats and graph.float or "i64"
    graph.narrows_operands = floats and applied.is_wide(operands[1])
    operands = { graph.result, graph.result }
  end
  graph.operands = {}
  for index, element in ipairs(operands) do
    if element then
      local value, operand = complex.read(graph, "operand", element)
      table.insert(graph.operands, operand)
      operand.element, operand.position, arguments[index] = element, #graph.operands, value
    else
      arguments[index] = graph.reader:argument(index, names[index] or ("argument " .. index))
    end
  end
  return arguments
end

---Sets `graph.result` to the type of a result that is a number.
---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@return gpu.compiler.Value number
local function numeric_result(graph, value)
  local kind, natural = graph.operation.kind, nil
  local inner = Graph.unwrap(value)
  if kind == "filter" or kind == "map" and inner.kind == "boolean" then
    graph:note_condition(value)
    value, natural = graph:select(graph:truth(value), graph:constant(1), graph:constant(0)), "u8"
  end
  value = graph:present(value, "store")
  if value.kind == "complex" and kind == "map" then
    natural = graph.plain_float == "f64" and "c128" or "c64"
  elseif not numbers.is_number(value) then
    local wanted = kind == "map" and "a number or a boolean" or "a number"
    graph:refuse("the function must give %s, not a %s value", wanted, Graph.type_of(value))
  end
  local float = kind == "reduce" and graph.float or graph.plain_float
  natural = natural or value.kind == "float" and float or "i64"
  if kind == "reduce" then
    graph.result = value.kind == "float" and natural or graph.result
  else
    graph.result = graph.operation.result or natural
  end
  return value
end

---Makes `value` the result, and sets `graph.result` to its type.
---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
function applied.finish(graph, value)
  if graph.operation.result ~= "bool" then
    value = numeric_result(graph, value)
  elseif graph.operation.kind == "filter" then
    graph:note_condition(value)
    graph.result, value = "bool", graph:truth(value)
  else
    graph.result = "bool"
  end
  graph:effect("result", "nil", buffers.fit(graph, graph.result, "result", value))
end

return applied

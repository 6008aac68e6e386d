-- `gpu.group` and `gpu.atomic` in a kernel.

local Graph = require "gpu.compiler.ir.graph"
local WORDS = require "gpu.compiler.ir.words"
local buffers = require "gpu.compiler.infer.buffers"
local elements = require "gpu.compiler.ir.elements"
local numbers = require "gpu.compiler.infer.numbers"
local views = require "gpu.compiler.infer.views"

---@type table<string, gpu.compiler.Builtin>
local groups = {}

local MOST_RANK = 8

---@param graph gpu.compiler.Graph
---@param dimension? gpu.compiler.Value
---@return integer d
local function check_dimension(graph, dimension)
  if graph.dimensions > 3 then
    graph:refuse("a launch of more than 3 dimensions has no groups; reshape its buffers")
  end
  local d = (dimension or graph:constant(1)).constant
  if math.type(d) ~= "integer" or d < 1 or d > graph.dimensions then
    graph:refuse("%s takes a constant dimension from 1 to %d", graph.builtin, graph.dimensions)
  end
  return d
end

---@param graph gpu.compiler.Graph
---@param d integer
---@return gpu.compiler.Value
local function group_size(graph, d)
  return graph.reader:input(
    WORDS.group + d - 1,
    "integer",
    "group_size" .. d,
    { least = 1, most = 1 << 16 }
  )
end

groups["gpu.group.size"] = function(graph, dimension)
  return group_size(graph, check_dimension(graph, dimension))
end

for name, op in pairs({ id = "group_id", index = "group_index" }) do
  groups["gpu.group." .. name] = function(graph, dimension)
    local d = check_dimension(graph, dimension)
    local value = graph:add(op, "integer")
    value.dimension, value.size, value.group = d, graph.sizes[d], group_size(graph, d)
    return value
  end
end

groups["gpu.group.barrier"] = function(graph)
  graph:effect("barrier", "nil")
end

groups["gpu.group.shared"] = function(graph, element, ...)
  local dimensions, count = { ... }, graph:constant(1)
  if dimensions[1] and dimensions[1].kind == "shape" then
    dimensions = { table.unpack(dimensions[1]) }
  end
  if
    not element
    or not elements[element.constant]
    or not dimensions[1]
    or #dimensions > MOST_RANK
  then
    graph:refuse('gpu.group.shared takes a type and 1 to 8 sizes, as in ("f32", 16, 16)')
  end
  for _, dimension in ipairs(dimensions) do
    if dimension.kind ~= "integer" then
      graph:refuse("the sizes of shared memory are integers, not a %s; use '//'", dimension.kind)
    end
    count = count.constant == 1 and dimension or numbers.binary(graph, "mul", count, dimension)
  end
  local pointer = graph:add("shared", "pointer", count)
  pointer.element, pointer.space, pointer.dimensions = element.constant, "local", dimensions
  return views.dense(pointer, count, graph:constant(0), dimensions, "shared")
end

for _, operation in ipairs({ "add", "min", "max", "exchange", "compare_exchange" }) do
  groups["gpu.atomic." .. operation] = function(graph, buffer, key, ...)
    local name, given = graph.builtin, { ... }
    buffer = graph:present(buffer or Graph.NIL, "update")
    if
      buffer.kind ~= "buffer"
      or views.rank(buffer) > 1
      or #given ~= (operation == "compare_exchange" and 2 or 1)
    then
      local values = operation == "compare_exchange" and "expected, value" or "value"
      graph:refuse(
        "%s takes a buffer or one row of it, as in (b, i, %s) or (m[y], x, %s)",
        name,
        values,
        values
      )
    end
    local pointer = buffer[1]
    local element = elements[pointer.element]
    if element.size < 4 then
      graph:refuse("%s needs elements of 32 or 64 bits, not %s", name, pointer.element)
    elseif element.part then
      graph:refuse(
        "%s needs real elements; pass the buffer's real() and imag() to the kernel",
        name
      )
    end
    local position = buffers.locate(graph, buffer, key or Graph.NIL)
    local sums = operation == "add" and element.least and element.size == 4
    for index, value in ipairs(given) do
      value = graph:present(value, "store")
      local free = operation == "add" and element.least and numbers.is_number(value)
      given[index] = free and numbers.to_integer(graph, value)
        or buffers.fit(graph, pointer.element, buffer.origin, value)
    end
    local old =
      graph:effect("atomic", element.kind, pointer, position, buffer[2], table.unpack(given))
    old.operation = operation
    if sums then
      buffers.fit(graph, pointer.element, buffer.origin, graph:add("add", "integer", old, given[1]))
    end
    return old
  end
end

return groups

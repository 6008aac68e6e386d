-- Indexing buffers, and their fields.

local Graph = require "gpu.compiler.ir.graph"
local complex = require "gpu.compiler.infer.complex"
local doubles = require "gpu.compiler.infer.doubles"
local elements = require "gpu.compiler.ir.elements"
local numbers = require "gpu.compiler.infer.numbers"
local outside = require "gpu.compiler.infer.outside"
local views = require "gpu.compiler.infer.views"

local buffers = {}

---The finite magnitudes that round to infinity start at these.
local OVERFLOWS = { f16 = 65520.0, bf16 = 0x1.ffp127, f32 = 0x1.ffffffp127 }

---@param graph gpu.compiler.Graph
---@param key gpu.compiler.Value
---@return gpu.compiler.Value number
local function check_key(graph, key)
  key = graph:present(key, "index with")
  return numbers.is_number(key) and key or graph:misuse("index a buffer with", key)
end

---@param buffer gpu.compiler.Value
---@param index gpu.compiler.Value
---@return string|gpu.compiler.Value ... message
local function out_of_range(buffer, index)
  local text = (" is out of range for '%s', of length "):format(buffer.origin)
  return "index ", index, text, views.length(buffer)
end

---@param graph gpu.compiler.Graph
---@param buffer gpu.compiler.Value
---@param key gpu.compiler.Value
---@return gpu.compiler.Value position as from `views.position`
---@return gpu.compiler.Value? check
function buffers.locate(graph, buffer, key)
  key = check_key(graph, key)
  local text = (" of '%s' is not an integer"):format(buffer.origin)
  local index = numbers.to_integer(graph, key, "index ", key, text)
  local inside = graph:between(index, 1, views.length(buffer))
  local check = graph:check(inside, out_of_range(buffer, index))
  if check then
    check.memory = buffer[1]
  end
  return views.position(graph, buffer, index), check
end

---As in a script, a row that is dense has the strides of any dense buffer of its shape.
---@param graph gpu.compiler.Graph
---@param buffer gpu.compiler.Value
---@return gpu.compiler.Value[]
local function strides_of(graph, buffer)
  local strides, dense = views.dense_strides(graph, buffer), views.is_dense(graph, buffer)
  for d, stride in ipairs(buffer.strided and views.strides(buffer) or {}) do
    strides[d] = graph:select(dense, strides[d], stride)
  end
  return strides
end

---@param graph gpu.compiler.Graph
---@param buffer gpu.compiler.Value
---@param name string
---@return gpu.compiler.Value
local function field(graph, buffer, name)
  local element = buffer[1].element
  if name == "shape" or name == "strides" then
    return views.shape(name == "shape" and views.dimensions(buffer) or strides_of(graph, buffer))
  elseif name == "type" then
    return graph:constant(element)
  elseif name == "dense" then
    return views.is_dense(graph, buffer)
  elseif name ~= "count" and name ~= "bytes" then
    local fields = "elements, shape, count, bytes, type, strides and dense"
    graph:refuse("a buffer has no '%s' in a kernel; it has %s", name, fields)
  end
  local count = views.count(graph, buffer)
  return name == "count" and count
    or numbers.binary(graph, "mul", count, graph:constant(elements[element].size))
end

---@param graph gpu.compiler.Graph
---@param buffer gpu.compiler.Value
---@param key gpu.compiler.Value
---@param leniency gpu.compiler.Leniency
---@return gpu.compiler.Value
function buffers.get(graph, buffer, key, leniency)
  if key.kind == "string" then
    return field(graph, buffer, key.constant)
  end
  local position, inside, check
  if outside.is_lenient(graph, leniency) then
    local is_whole, index = graph:constant(true), check_key(graph, key)
    key = index
    if key.kind == "float" then
      is_whole, index = numbers.try_integer(graph, key)
    end
    inside = graph:both(is_whole, outside.is_inside(graph, index, 1, views.length(buffer)))
    position = views.position(graph, buffer, index)
  else
    position, check = buffers.locate(graph, buffer, key)
  end
  local pointer = buffer[1]
  local value = views.rank(buffer) > 1 and views.row(buffer, position)
    or complex.read(graph, "load", pointer.element, pointer, position, buffer[2], inside)
  if value.kind == "integer" then
    doubles.check_element(graph, value, pointer.element, inside)
  end
  return inside and outside.optional(graph, inside, value, out_of_range(buffer, key))
    or outside.note_read(graph, value, leniency, check)
end

---@param graph gpu.compiler.Graph
---@param origin string the buffer's name
---@param value gpu.compiler.Value
---@return gpu.compiler.Value boolean
local function fit_boolean(graph, origin, value)
  local inner = Graph.unwrap(value)
  if inner.kind ~= "boolean" then
    local advice = numbers.is_number(inner) and "write 'x ~= 0'" or "store true or false"
    local format = "the bool buffer '%s' cannot hold a %s; %s"
    graph:refuse(format, origin, Graph.type_of(inner), advice)
  elseif value.kind == "optional" then
    local message = ("the bool buffer '%s' cannot hold nil"):format(origin)
    graph:check(graph:negate(value.is_nil), message)
    return graph:both(value.truthy, inner)
  end
  return value
end

---@param graph gpu.compiler.Graph
---@param name string a type of floats
---@param value gpu.compiler.Value
---@param message (string|gpu.compiler.Value)[]
local function fit_float(graph, name, value, message)
  if
    elements[name].size == 2
    or name == "f32" and graph.plain_float == "f64" and value.kind == "float"
  then
    local magnitude = numbers.apply(graph, "fabs", value)
    local large = numbers.compare(graph, "le", graph:constant(OVERFLOWS[name]), magnitude)
    local finite = numbers.compare(graph, "lt", magnitude, graph:constant(math.huge))
    graph:check(graph:negate(graph:both(large, finite)), table.unpack(message))
  end
end

---@param graph gpu.compiler.Graph
---@param name string of the element's type
---@param origin string the buffer's name
---@param value gpu.compiler.Value
---@return gpu.compiler.Value value that has been checked to fit in an element
function buffers.fit(graph, name, origin, value)
  local element = elements[name]
  if element.kind == "boolean" then
    return fit_boolean(graph, origin, value)
  end
  value = graph:present(value, "store")
  if not numbers.is_number(value) and not (element.part and value.kind == "complex") then
    local format = "the %s buffer '%s' cannot hold a %s%s"
    local advice = value.kind == "boolean" and "write 'x and 1 or 0'"
      or value.kind == "complex" and "store its re, im or abs()"
      or "store numbers"
    graph:refuse(format, name, origin, Graph.type_of(value), "; " .. advice)
  end
  local message = { ("the %s buffer '%s' cannot hold "):format(name, origin), value }
  if name == "u64" and value.kind == "float" then
    local high = numbers.compare(graph, "le", graph:constant(2.0 ^ 63), value)
    local lowered = numbers.binary(graph, "sub", value, graph:constant(2.0 ^ 64))
    local signed = graph:select(high, lowered, value)
    local below = numbers.compare(graph, "lt", value, graph:constant(2.0 ^ 64))
    graph:check(
      graph:both(numbers.compare(graph, "le", graph:constant(0.0), value), below),
      table.unpack(message)
    )
    return numbers.to_integer(graph, signed, table.unpack(message))
  elseif element.least then
    value = numbers.to_integer(graph, value, table.unpack(message))
    if element.size < 8 then
      graph:check(
        graph:between(value, element.least, graph:constant(element.most)),
        table.unpack(message)
      )
    end
  elseif element.part then
    for _, part in ipairs(value.kind == "complex" and value or { value }) do
      fit_float(graph, element.part, part, message)
    end
    return complex.pack(graph, name, value)
  else
    fit_float(graph, name, value, message)
  end
  return value
end

---@param graph gpu.compiler.Graph
---@param buffer gpu.compiler.Value
---@param key gpu.compiler.Value
---@param value gpu.compiler.Value
function buffers.set(graph, buffer, key, value)
  local position = buffers.locate(graph, buffer, key)
  value = buffers.fit(graph, buffer[1].element, buffer.origin, value)
  graph:effect("store", "nil", buffer[1], position, buffer[2], value).origin = buffer.origin
end

return buffers

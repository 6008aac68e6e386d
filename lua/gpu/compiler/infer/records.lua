-- The script's lists that a kernel indexes with a variable. Each launch copies such a list to
-- device memory, as one *record* of words for each element. If its keys are not just 1 to n, each
-- record starts with its key, and the device searches for that.

local outside = require "gpu.compiler.infer.outside"

local records = {}

---@param reader gpu.compiler.Reader
---@param list gpu.native.Object
---@return integer[] keys that are integers, in order
---@return integer count of all its keys, which stops soon after the most that a kernel can read
local function sorted_indices(reader, list)
  local keys, indices = reader.script.keys(list, reader.MOST_NUMBERS + 1), {}
  for _, key in ipairs(keys) do
    indices[#indices + 1] = math.type(key) and key or nil
  end
  table.sort(indices)
  return indices, #keys
end

---@param reader gpu.compiler.Reader
---@param value gpu.compiler.Value of the kind `outer`
---@return gpu.compiler.Read read of all its elements
local function read_elements(reader, value)
  local parent = value.read
  if parent.element then
    return parent.element
  end
  local samples, count, keyed = {}, 0, reader:is_keyed(value)
  for position = 1, parent.count do
    local list = parent.samples[position]
    local keys, length = nil, list and list.length or 0
    if list and keyed then
      keys, length = sorted_indices(reader, list)
    end
    if count + length > reader.MOST_NUMBERS then
      reader:refuse_size(parent)
    end
    for place = 1, keys and #keys or length do
      count = count + 1
      samples[count] = reader.script.field(list, keys and keys[place] or place)
    end
  end
  local read = { step = "element", name = parent.name .. "[]", samples = samples, count = count }
  parent.element, read.keyed = reader:add(read, parent), keyed
  reader:word(parent, "start")
  if keyed then
    reader:word(read, "own_key")
  end
  return read
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value of the kind `outer`
---@param place gpu.compiler.Value among its records, from 1
---@param guard? gpu.compiler.Value whether there is a record at that place
---@return gpu.compiler.Value element
---@return gpu.compiler.Value record
local function load(graph, value, place, guard)
  local reader = graph.reader
  local record = graph:add("record", "integer", reader:measure(value, "start"), place)
  record.list, reader.guard = value.read.element, guard
  local done, element = pcall(reader.value, reader, record.list, record)
  reader.guard = nil
  return done and element or error(element, 0), record
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value of the kind `outer`
---@return gpu.compiler.Value count of its records
function records.count(graph, value)
  local keyed = read_elements(graph.reader, value).keyed
  return graph.reader:measure(value, keyed and "entries" or "length")
end

---One step of `pairs`.
---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value of the kind `outer`
---@param place gpu.compiler.Value from 1 to its `count`
---@return gpu.compiler.Value key
---@return gpu.compiler.Value element
function records.entry(graph, value, place)
  local read = read_elements(graph.reader, value)
  local element, record = load(graph, value, place)
  read.whole = true
  return read.keyed and graph.reader:unpack(record, read.own_key, "integer") or place, element
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value of the kind `outer`
---@param index gpu.compiler.Value
---@param lenient boolean
---@return gpu.compiler.Value
---@return gpu.compiler.Value? check
function records.get(graph, value, index, lenient)
  local reader, name = graph.reader, value.read.name
  local read, count, place = read_elements(reader, value), records.count(graph, value), index
  local text = (" is out of range for '%s', of length "):format(name)
  local message = { "index ", index, text, count }
  if read.keyed then
    local start = reader:measure(value, "start")
    place = graph:add("search", "integer", reader:records(), start, count, index)
    place.list, message = read, { "index ", index, (" is no key of '%s'"):format(name) }
  end
  if lenient then
    local inside = outside.is_inside(graph, place, 1, count)
    local element = load(graph, value, place, inside)
    return outside.optional(graph, inside, element, table.unpack(message))
  elseif read.count == 0 then
    graph:fail(table.unpack(message))
  end
  local check = graph:check(graph:between(place, 1, count), table.unpack(message))
  local element = load(graph, value, place)
  check.memory = reader.tables
  return element, check
end

return records

-- Indexing a table of the kernel's with a number that only the device knows. Its elements are in
-- registers, so this chooses among all of them.

local Graph = require "gpu.compiler.ir.graph"
local forms = require "gpu.compiler.infer.forms"
local numbers = require "gpu.compiler.infer.numbers"
local outside = require "gpu.compiler.infer.outside"
local scratch = require "gpu.compiler.infer.scratch"
local tables = require "gpu.compiler.infer.tables"

local indexing = {}

local MOST_CHOICES = 256

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value a table, or a shape
---@return integer[] keys that are integers, in order
local function list_keys(graph, object)
  local fields, keys = object.fields or object, {}
  for _, key in ipairs(Graph.sorted_keys(fields)) do
    keys[#keys + 1] = math.type(key) and fields[key].kind ~= "nil" and key or nil
  end
  if #keys > MOST_CHOICES then
    local format = "a variable can index at most %d elements of a table made here; use a buffer"
    graph:refuse(format, MOST_CHOICES)
  end
  return keys
end

---@param graph gpu.compiler.Graph
---@param index gpu.compiler.Value
---@param keys integer[]
---@return gpu.compiler.Value boolean whether it is one of them
local function is_among(graph, index, keys)
  if keys[1] and keys[#keys] - keys[1] == #keys - 1 then
    return graph:between(index, keys[1], graph:constant(keys[#keys]))
  end
  local is_none = graph:constant(true)
  for _, key in ipairs(keys) do
    local is_it = numbers.compare(graph, "eq", index, graph:constant(key))
    is_none = graph:both(is_none, graph:negate(is_it))
  end
  return graph:negate(is_none)
end

---@param key gpu.compiler.Value
---@param keys integer[]
---@return (string|gpu.compiler.Value) ...
local function message(key, keys)
  return "index ", key, (" is out of range for a table of length %d"):format(keys[#keys] or 0)
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param key gpu.compiler.Value
---@param lenient boolean
---@return gpu.compiler.Value
---@return gpu.compiler.Value? check
function indexing.get(graph, object, key, lenient)
  local fields, keys, index =
    object.fields or object, list_keys(graph, object), numbers.to_integer(graph, key)
  local inside = is_among(graph, index, keys)
  if not keys[1] then
    return Graph.NIL
  end
  local check = not lenient and graph:check(inside, message(key, keys)) or nil
  local value, values = fields[keys[#keys]], { fields[keys[#keys]] }
  for place = #keys - 1, 1, -1 do
    local here = numbers.compare(graph, "eq", index, graph:constant(keys[place]))
    value, values[#values + 1] =
      forms.choose(graph, here, fields[keys[place]], value), fields[keys[place]]
  end
  value = keys[2] and tables.share(graph, values)(value) or value
  return lenient and outside.optional(graph, inside, value, message(key, keys)) or value, check
end

---A table of several elements is taken to have them all, unless a launch shows that its index may
---go past them: see `outgrown` in passes/bounds.lua.
---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param key gpu.compiler.Value
---@param value gpu.compiler.Value
---@return gpu.compiler.Value changed
function indexing.set(graph, object, key, value)
  local keys, fields, values = list_keys(graph, object), {}, { value }
  if not keys[2] or value.kind == "nil" then
    scratch.want(graph, object, "this table cannot grow in a kernel; make a new one")
  end
  local index = numbers.to_integer(graph, key)
  local check = graph:check(is_among(graph, index, keys), message(key, keys))
  if check then
    check.grows = object.sites
  end
  for place, own in ipairs(keys) do
    values[place + 1] = object.fields[own]
  end
  local mark = tables.share(graph, values)
  for _, own in ipairs(keys) do
    local here = numbers.compare(graph, "eq", index, graph:constant(own))
    fields[own] = mark(forms.choose(graph, here, value, object.fields[own]))
  end
  return tables.update(graph, object, fields)
end

return indexing

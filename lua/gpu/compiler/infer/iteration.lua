-- The generic `for`. Its three registers hold, for `ipairs` and `pairs`, a counter, its range and
-- the table. For any other function they keep that function, its state and the control variable.

local Graph = require "gpu.compiler.ir.graph"
local access = require "gpu.compiler.infer.access"
local paths = require "gpu.compiler.infer.paths"
local records = require "gpu.compiler.infer.records"
local registers = require "gpu.compiler.infer.registers"
local scratch = require "gpu.compiler.infer.scratch"

local get, set = registers.get, registers.set

local iteration = {}

iteration.IPAIRS, iteration.PAIRS = { kind = "iterator" }, { kind = "iterator" }

local MOST_KEYS = 64

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@return table range but for its `kind` and its `step`
local function range_of_pairs(graph, object)
  local one, keys = graph:constant(1), {}
  if Graph.type_of(object) ~= "table" and object.kind ~= "shape" then
    graph:misuse("iterate over", object)
  elseif object.kind == "outer" and not graph.reader:has_names(object) then
    return { walks = "entries", first = one, last = records.count(graph, object) }
  end
  for _, key in ipairs(object.kind == "outer" and graph.reader:keys(object) or {}) do
    keys[#keys + 1] = key
  end
  for _, key in ipairs(Graph.sorted_keys(object.fields or { table.unpack(object) })) do
    keys[#keys + 1] = object.kind ~= "outer" and not Graph.is_hidden(key) and key or nil
  end
  if object.pool and not keys[1] then
    return { walks = "indices", first = graph:constant(0), last = scratch.length(object) }
  elseif #keys > MOST_KEYS and math.type(keys[#keys]) then
    local first, last = graph:constant(keys[1]), graph:constant(keys[#keys])
    return { walks = "indices", first = first, last = last }
  elseif #keys > MOST_KEYS or object.pool then
    local format = "pairs takes a table with names only if it has at most %d fixed fields"
    graph:refuse(format, MOST_KEYS)
  end
  return { walks = "keys", keys = keys, first = one, last = graph:constant(#keys) }
end

---Sets the loop's registers.
---@param graph gpu.compiler.Graph
---@param instruction table
---@return table? range to count through, unless a function gives the steps
function iteration.start(graph, instruction)
  local a = instruction.a
  local iterator, object, control = get(graph, a), get(graph, a + 1), get(graph, a + 2)
  if instruction.closes and get(graph, a + 3).kind ~= "nil" then
    graph:refuse("a kernel cannot have a <close> variable; use a plain iterator")
  elseif iterator.builtin == "next" and control.kind == "nil" then
    iterator, object = iteration.PAIRS, graph:present(object, "iterate over")
  elseif iterator.kind ~= "iterator" then
    set(graph, a, graph:present(iterator, "call"))
    return nil
  end
  set(graph, a + 2, object)
  if iterator == iteration.PAIRS and object.kind ~= "buffer" then
    return range_of_pairs(graph, object)
  end
  return { walks = "list", first = graph:constant(1), last = access.count(graph, object) }
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@return gpu.compiler.Value value where it is not nil
local function without_nil(graph, value)
  if value.kind ~= "optional" then
    return value
  end
  local is_plain = value.is_nil.op == "not" and value.is_nil[1] == value.truthy
  return is_plain and value.value
    or {
      kind = "optional",
      value = value.value,
      truthy = value.truthy,
      is_nil = graph:constant(false),
    }
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param range gpu.compiler.Value
---@param counter gpu.compiler.Value
---@return gpu.compiler.Value key
---@return gpu.compiler.Value value
local function entry_at(graph, object, range, counter)
  if range.walks == "list" then
    return counter, access.listed(graph, object, counter)
  elseif range.walks == "entries" then
    return records.entry(graph, object, counter)
  elseif range.walks == "keys" and not range.unrolled then
    graph:refuse_variable("pairs cannot go over this table here; name its fields")
  end
  local key = range.keys and graph:constant(range.keys[counter.constant]) or counter
  return key, access.raw_get(graph, object, key, true)
end

---Sets the loop's variables, and goes on to its body; or for a nil, to its step or its end.
---@param graph gpu.compiler.Graph
---@param instruction table
---@param block gpu.compiler.Block
function iteration.head(graph, instruction, block)
  local a, iterator = instruction.a, get(graph, instruction.a)
  local range = get(graph, a + 1).kind == "range" and get(graph, a + 1)
  local values, place
  if range then
    values, place = { entry_at(graph, get(graph, a + 2), range, get(graph, a)) }, 2
  else
    values, place = graph:call(iterator, { get(graph, a + 1), get(graph, a + 2) }), 1
  end
  local decider = values[place] or Graph.NIL
  paths.branch(graph, graph:is_nil(decider), function(is_nil)
    if is_nil then
      local goes_on = range and range.walks ~= "list"
      return registers.leave(graph, assert(goes_on and block.target or block.target.next))
    end
    local before = get(graph, a + 2)
    values[place] = without_nil(graph, decider)
    set(graph, a + 2, range and before or values[place])
    registers.put(graph, instruction.writes[1], #instruction.writes, values)
    registers.leave(graph, block.next)
    set(graph, a + 2, before)
  end)
end

return iteration

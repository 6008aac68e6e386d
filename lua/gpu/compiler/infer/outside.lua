-- Reading outside a buffer or a list. It is an error at once, which a launch can often rule out for
-- all its items. But where the kernel asks whether the result is nil, the read must give nil.
--
-- So each read notes its site on its result. If a test reaches that, inference runs again with the
-- site among the `lenient` ones. Such a read gives an optional, whose use is then the same error.
-- A read whose result may never be used becomes lenient too, but only if its check has to stay on
-- the device: see `unused` in passes/bounds.lua.

local Graph = require "gpu.compiler.ir.graph"

local outside = {}

---@param value gpu.compiler.Value
---@return gpu.compiler.Value? part that no other read's result has
local function carrier(value)
  local part = value.truthy
    or value.tag
    or value.kind == "buffer" and value[3]
    or (value.kind == "outer" or value.kind == "complex") and value[1]
    or (Graph.SCALARS[value.kind] or value.kind == "table") and (value.fields or value)
  return part and part.op ~= "constant" and part or nil
end

---@param graph gpu.compiler.Graph
---@param leniency gpu.compiler.Leniency
---@return boolean
function outside.is_lenient(graph, leniency)
  return leniency == true or graph.lenient[leniency or false] == true
end

---A result that is a constant cannot be followed, so it counts as tested.
---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@param site gpu.compiler.Leniency
---@param check? gpu.compiler.Value that its index is inside
---@return gpu.compiler.Value value
function outside.note_read(graph, value, site, check)
  if type(site) == "string" and not graph.lenient[site] then
    local part = carrier(value)
    local key = part or {}
    graph.reads[key] = graph.reads[key] or {}
    table.insert(graph.reads[key], site)
    graph.tests[#graph.tests + 1] = not part and key or nil
    if check and graph.lenient[site] == nil then
      check.unused, graph.unused[value] = site, check
    end
  end
  return value
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value that is tested for truth, or for its type
function outside.note_test(graph, value)
  graph.tests[#graph.tests + 1] = carrier(value)
  if value.kind == "optional" and value.value then -- it may have met a nil of another path
    outside.note_test(graph, value.value)
  end
end

---Comparing with a number is a use. Otherwise a search that runs off the end would never stop.
---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@param other gpu.compiler.Value
function outside.note_equality(graph, value, other)
  if other.kind == "nil" or other.constant == false then
    return outside.note_test(graph, value)
  end
  graph.comparisons[#graph.comparisons + 1] = carrier(value)
end

---@param graph gpu.compiler.Graph
---@param stack gpu.compiler.Value[] the `tests` or the `comparisons` of this run
---@return string[] sites of the reads that those can reach
function outside.find_reads(graph, stack)
  local seen, sites = {}, {}
  while stack[1] do
    local part = table.remove(stack)
    local own = not seen[part] and graph.reads[part] or {}
    table.move(own, 1, #own, #sites + 1, sites)
    if not seen[part] and (part.op == "phi" or part.op == "select" or part.op == "to_float") then
      table.move(part, part.op == "select" and 2 or 1, #part, #stack + 1, stack)
    end
    seen[part] = true
  end
  return sites
end

---@param graph gpu.compiler.Graph
---@param index gpu.compiler.Value
---@param least integer
---@param most gpu.compiler.Value
---@return gpu.compiler.Value boolean that the launch may show to be always true
function outside.is_inside(graph, index, least, most)
  local inside = graph:between(index, least, most)
  inside.is_hoped = inside.op == "between" or nil
  return inside
end

---@param graph gpu.compiler.Graph
---@param inside gpu.compiler.Value
---@param value gpu.compiler.Value what is read if that holds
---@param ... string|gpu.compiler.Value the message for using it otherwise
---@return gpu.compiler.Value
function outside.optional(graph, inside, value, ...)
  if value.kind == "nil" or inside.constant == true then
    return value
  end
  local is_there = graph:negate(graph:is_nil(value))
  local made = { kind = "optional", inside = inside, why = { ... } }
  made.truthy = graph:both(inside, graph:truth(value))
  made.is_nil = graph:negate(graph:both(inside, is_there))
  made.value = value.kind == "boolean" and graph:constant(true) or value
  if value.kind == "optional" then
    made.value = value.value
  end
  return made
end

return outside

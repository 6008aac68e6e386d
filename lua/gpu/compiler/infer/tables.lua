-- Making and changing the kernel's own tables. merge.lua says when one may have another name.
--
-- A write to such a table is first refused. Inference then runs again with `graph.addresses`, where
-- every table has a number that the device can compare, and the write also reaches each table that
-- turns out to be the same.

local Graph = require "gpu.compiler.ir.graph"
local forms = require "gpu.compiler.infer.forms"
local nesting = require "gpu.compiler.infer.nesting"
local numbers = require "gpu.compiler.infer.numbers"

local tables = {}

local MOST_VALUES = 8192
local ADDRESS, LAST_ADDRESS = Graph.HIDDEN.address, -1 -- a field, and a slot

---@param graph gpu.compiler.Graph
---@param fields table<any, gpu.compiler.Value>
---@param site string where it is made
---@return gpu.compiler.Value
function tables.new(graph, fields, site)
  if graph.addresses then
    local last = graph.slots[LAST_ADDRESS] or graph:constant(0)
    fields[ADDRESS] = numbers.binary(graph, "add", last, graph:constant(1))
    graph.slots[LAST_ADDRESS] = fields[ADDRESS]
  end
  local made = graph:table(fields)
  made.sites = { [site] = true }
  return made
end

---@param graph gpu.compiler.Graph
function tables.begin(graph)
  graph.slots[LAST_ADDRESS] = graph.addresses and graph:constant(0) or nil
end

---@param graph gpu.compiler.Graph
---@param message string
---@return any never
local function want_addresses(graph, message)
  return graph:refuse_variable(message, function()
    for _, pool in pairs(not graph.addresses and graph.scratch or {}) do
      pool.form = nil
    end
    graph.again, graph.addresses = not graph.addresses, true
  end)
end

---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return boolean whether two tables with different identities may be one
function tables.may_be_one(a, b)
  for site in pairs(b.sites and forms.may_alias(a, b) and a.sites or {}) do
    if b.sites[site] then
      return true
    end
  end
  return false
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value boolean whether two tables that may be one are
function tables.are_one(graph, a, b)
  if not graph.addresses then
    want_addresses(graph, "whether these tables are one is not known; compare their fields")
  end
  return numbers.compare(graph, "eq", a.fields[ADDRESS], b.fields[ADDRESS])
end

---Marks the tables in some values, wherever they are, as ones that may have another name.
---@param graph gpu.compiler.Graph
---@param values table<any, gpu.compiler.Value>
---@param mark? any
---@return fun(value: gpu.compiler.Value): gpu.compiler.Value mark does it for a further value
function tables.share(graph, values, mark)
  local identities, marks = {}, { [mark or graph.frame.instruction] = true }
  local function collect(inner)
    identities[inner.identity], marks = true, forms.union(marks, inner.shared) or marks
    return inner
  end
  local function add_marks(inner)
    return forms.with(inner, { shared = forms.union(inner.shared, marks) })
  end
  for _, value in pairs(values) do
    nesting.map(value, collect)
  end
  nesting.map_slots(next(identities) and graph.slots or {}, function(other)
    graph:spend(1)
    return identities[other.identity] and add_marks(other) or other
  end)
  return function(value)
    return nesting.map(value, add_marks)
  end
end

---@param graph gpu.compiler.Graph
---@param wanted fun(table: gpu.compiler.Value): boolean
---@param enters? gpu.compiler.Filter
---@return gpu.compiler.Value[] tables among the registers, each once, oldest first
function tables.find(graph, wanted, enters)
  local found, seen = {}, {}
  nesting.map_slots(graph.slots, function(other)
    found[#found + 1] = not seen[other.identity] and wanted(other) and other or nil
    seen[other.identity] = true
    return other
  end, enters)
  table.sort(found, function(a, b)
    return a.identity < b.identity
  end)
  return found
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param fields table<any, gpu.compiler.Value> that are written to it
---@param other gpu.compiler.Value
---@param mark fun(value: gpu.compiler.Value): gpu.compiler.Value
---@return gpu.compiler.Value other with those fields, if it is the object
local function write_if_same(graph, object, fields, other, mark)
  local same, changed = tables.are_one(graph, object, other), {}
  for _, key in ipairs(Graph.sorted_keys(fields)) do
    changed[key] = mark(forms.choose(graph, same, fields[key], other.fields[key] or Graph.NIL))
  end
  return forms.with(other, { fields = forms.with(other.fields, changed) })
end

---Has a write reach the other tables that the object may be, in registers and in lists.
---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param fields? table<any, gpu.compiler.Value> nil for a new metatable
local function write_to_aliases(graph, object, fields)
  local function may_be_it(other)
    return other.identity ~= object.identity and tables.may_be_one(other, object)
  end
  local aliases = tables.find(graph, may_be_it, function(below)
    return below.shared
  end)
  local lists = tables.find(graph, function(other)
    return other.pool ~= nil and object.shared[other.pool] ~= nil
  end)
  if not aliases[1] and not lists[1] then
    return
  elseif not graph.addresses or not fields then
    local text = "this table may have two names, so it cannot be changed so; make a new table"
    want_addresses(graph, text)
  end
  ---@cast fields -nil
  local values, written = {}, {}
  for key, value in pairs(fields) do
    values[#values + 1] = value
    for _, other in ipairs(aliases) do
      values[#values + 1] = other.fields[key]
    end
  end
  local mark = tables.share(graph, values)
  for key, value in pairs(fields) do
    fields[key] = mark(value)
  end
  local function change(other)
    local is_alias = may_be_it(other)
    written[other.identity] = written[other.identity]
      or is_alias and write_if_same(graph, object, fields, other, mark)
    return written[other.identity] or other
  end
  for _, other in ipairs(tables.find(graph, may_be_it)) do
    change(other)
  end
  nesting.map_slots(graph.slots, change)
  for _, list in ipairs(lists) do
    list.pool.change_all(graph, list, change)
  end
end

---Changes every copy of a table.
---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param fields? table<any, gpu.compiler.Value> new ones
---@param metatable? gpu.compiler.Value in their place
---@return gpu.compiler.Value changed
function tables.update(graph, object, fields, metatable)
  if object.frozen then
    local format = "this table may be '%s', which a kernel cannot write to; make a new table"
    graph:refuse(format, object.frozen)
  elseif object.shared then
    write_to_aliases(graph, object, fields)
  end
  local identity, changed = object.identity, nil
  ---@type gpu.compiler.Filter
  local function may_hold(below)
    return below.least <= identity and identity <= below.most
  end
  for _, value in pairs(fields or {}) do
    nesting.map(value, function(inner)
      return inner.identity ~= identity and inner
        or graph:refuse("a table in a kernel cannot hold itself; keep an index instead")
    end, may_hold)
  end
  local function change(current)
    local all = fields and forms.with(current.fields, fields)
    changed = changed or forms.with(current, { fields = all, metatable = metatable })
    return changed
  end
  nesting.map_slots(graph.slots, function(other)
    other = other.identity == identity and (changed or change(other)) or other
    if nesting.summary(other).size > MOST_VALUES then
      graph:give_up("a kernel's own table holds at most %d values; use a buffer", MOST_VALUES)
    end
    return other
  end, may_hold)
  return changed or change(object)
end

return tables

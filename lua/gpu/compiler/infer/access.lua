-- Indexing: tables that the kernel made, tables of the script's, and their metatables.

local Graph = require "gpu.compiler.ir.graph"
local buffers = require "gpu.compiler.infer.buffers"
local complex = require "gpu.compiler.infer.complex"
local forms = require "gpu.compiler.infer.forms"
local nesting = require "gpu.compiler.infer.nesting"
local numbers = require "gpu.compiler.infer.numbers"
local views = require "gpu.compiler.infer.views"

local access = {}

local MOST_CHOICES, MOST_LINKS, MOST_VALUES = 256, 16, 8192

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@return gpu.compiler.Value?
function access.metatable(graph, value)
  return value.kind == "outer" and graph.reader:metatable(value) or value.metatable
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@param event string
---@return gpu.compiler.Value?
function access.metamethod(graph, value, event)
  local metatable = access.metatable(graph, value)
  if not metatable then
    return nil
  end
  local handler = graph.reader:field(metatable, event)
  metatable.read.fields[event].only_binds = true
  return handler.kind ~= "nil" and handler or nil
end

---@param graph gpu.compiler.Graph
---@param fields table<any, gpu.compiler.Value>
---@return integer first
---@return integer last of the run of integer keys around 1
local function list_range(graph, fields)
  local first, last = 1, 0
  while fields[first - 1] and fields[first - 1].kind ~= "nil" do
    first = first - 1
  end
  while fields[last + 1] and fields[last + 1].kind ~= "nil" do
    last = last + 1
    if fields[last].kind == "optional" and fields[last].is_nil.constant ~= false then
      graph:refuse("the length of this table is not fixed; give it every element when it is made")
    end
  end
  return first, last
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@return gpu.compiler.Value? length without metamethods
function access.length(graph, value)
  if value.kind == "buffer" then
    return views.length(value)
  elseif value.kind == "outer" then
    return graph.reader:length(value)
  elseif value.kind == "table" then
    return graph:constant((select(2, list_range(graph, value.fields))))
  end
  return value.kind == "shape" and graph:constant(#value) or nil
end

---Each launch looks again, as `read.ends` asks.
---@param graph gpu.compiler.Graph
---@param list gpu.compiler.Value a table of the script's
---@return boolean whether its `__index` may give an element after its last
local function inherits_elements(graph, list)
  local read, link = list.read, list
  for _ = 1, MOST_LINKS do
    link = access.metamethod(graph, link, "__index") --[[@as gpu.compiler.Value]]
    if not link or link.kind ~= "outer" then
      return link ~= nil
    end
    read.ends = true
    for index = 1, read.count do
      local sample = read.samples[index]
      if sample and graph.reader.script.field(link.read.sample, sample.length + 1) ~= nil then
        return true
      end
    end
  end
  return true
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@return gpu.compiler.Value count of the steps that `ipairs` takes
function access.count(graph, value)
  local length = access.length(graph, value) or graph:misuse("iterate over", value)
  if
    value.kind == "outer" and inherits_elements(graph, value)
    or value.kind == "table"
      and access.get(graph, value, graph:constant(length.constant + 1)).kind ~= "nil"
  then
    graph:refuse("ipairs over a table whose __index gives elements; use a numeric 'for'")
  end
  return length
end

---Replaces every copy of a table.
---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param changes table
---@return gpu.compiler.Value changed
function access.update(graph, object, changes)
  if object.frozen then
    local format = "this table may be '%s', which a kernel cannot write to; make a new table"
    graph:refuse(format, object.frozen)
  end
  local changed, identity = forms.with(object, changes), object.identity
  ---@type gpu.compiler.Filter
  local function may_hold(below)
    return below.least <= identity and identity <= below.most or below.shared and object.shared
  end
  nesting.map(changed, function(inner)
    return (inner == changed or inner.identity ~= identity) and inner
      or graph:refuse("a table in a kernel cannot hold itself; keep an index instead")
  end, may_hold)
  nesting.map_slots(graph.slots, function(other)
    if other.identity == identity then
      other = changed
    elseif forms.may_alias(other, object) then
      graph:refuse_variable(
        "this table may have two names, so it cannot be written to; make a new table"
      )
    end
    if nesting.summary(other).size > MOST_VALUES then
      graph:give_up("a kernel's own table holds at most %d values; use a buffer", MOST_VALUES)
    end
    return other
  end, may_hold)
  return changed
end

---Marks the tables in some values, wherever they are, as ones that may have another name.
---@param graph gpu.compiler.Graph
---@param values table<any, gpu.compiler.Value>
---@return fun(value: gpu.compiler.Value): gpu.compiler.Value mark does it for a further value
local function share(graph, values)
  local identities, marks = {}, { [graph.frame.instruction] = true }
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
---@param fields table<any, gpu.compiler.Value>
---@param key gpu.compiler.Value
---@return gpu.compiler.Value index
---@return integer first
---@return integer last
local function check_choice(graph, fields, key)
  local first, last = list_range(graph, fields)
  local index = numbers.to_integer(graph, key)
  local message = { "index ", key, (" is out of range for a table of length %d"):format(last) }
  if last - first >= MOST_CHOICES then
    graph:refuse(
      "a variable can index at most %d elements of a table made here; use a buffer",
      MOST_CHOICES
    )
  elseif last < first then
    graph:fail(table.unpack(message))
  end
  graph:check(graph:between(index, first, graph:constant(last)), table.unpack(message))
  return index, first, last
end

---@param graph gpu.compiler.Graph
---@param fields table<any, gpu.compiler.Value>
---@param key gpu.compiler.Value a number that only the device knows
---@return gpu.compiler.Value
local function choose_element(graph, fields, key)
  local index, first, last = check_choice(graph, fields, key)
  local value = fields[last]
  for position = last - 1, first, -1 do
    local here = numbers.compare(graph, "eq", index, graph:constant(position))
    value = forms.choose(graph, here, fields[position], value)
  end
  return first == last and value or share(graph, table.move(fields, first, last, 1, {}))(value)
end

---@param graph gpu.compiler.Graph
---@param key gpu.compiler.Value
---@return string|integer|nil key when it is known while compiling
local function fixed_key(graph, key)
  if key.kind == "string" then
    return key.constant
  elseif
    not numbers.is_number(key) or key.op == "constant" and not math.tointeger(key.constant)
  then
    graph:refuse(
      "a table in a kernel has only names and integers as keys, not a %s",
      Graph.type_of(key)
    )
  end
  return key.op == "constant" and math.tointeger(key.constant) or nil
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value a table of either kind, or a shape
---@param key gpu.compiler.Value
---@return gpu.compiler.Value field without metamethods
function access.raw_get(graph, object, key)
  key = graph:present(key, "index with")
  local fixed, reader = fixed_key(graph, key), graph.reader
  if object.kind ~= "outer" then
    local fields = object.fields or { table.unpack(object) }
    return not fixed and choose_element(graph, fields, key)
      or fields[fixed]
      or { kind = "nil", origin = fixed }
  elseif fixed then
    return reader:field(object, fixed)
  end
  local first = not object[1] and reader.script.field(object.read.sample, 1)
  if type(first) == "table" and first.kind == "buffer" then
    return choose_element(graph, reader:copy(object).fields, key)
  end
  return reader:element(object, numbers.to_integer(graph, key))
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param key gpu.compiler.Value
---@return gpu.compiler.Value
function access.get(graph, object, key)
  local passed = {}
  for _ = 1, MOST_LINKS do
    object = graph:present(object, "index")
    if object.kind == "buffer" then
      return buffers.get(graph, object, key)
    elseif object.kind == "complex" then
      return complex.get(graph, object, key)
    elseif Graph.type_of(object) ~= "table" and object.kind ~= "shape" then
      graph:misuse("index", object)
    end
    local value = access.raw_get(graph, object, key)
    local absent = value.kind == "nil" or value.kind == "optional"
    local handler = absent and access.metamethod(graph, object, "__index")
    if not handler then
      for _, read in ipairs(Graph.type_of(value) == "function" and passed or {}) do
        read.only_binds = true
      end
      return value
    elseif Graph.type_of(handler) == "function" then
      local read = object.read or {}
      if read.name == "_ENV" and read.step == "upvalue" and key.kind == "string" then
        return graph.reader:global(read, key.constant)
      end
      if value.kind == "optional" then
        graph:refuse(
          "a field that may be nil meets an __index function; give every table the field"
        )
      end
      return graph:call(handler, { object, key })[1] or Graph.NIL
    elseif value.kind == "optional" then
      return forms.choose(graph, value.is_nil, access.get(graph, handler, key), value)
    end
    passed[#passed + 1] = object.read and object.read.fields[key.constant]
    object = handler
  end
  return graph:refuse("'__index' chain too long; possible loop")
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param key gpu.compiler.Value
---@param value gpu.compiler.Value
---@return gpu.compiler.Value changed
function access.raw_set(graph, object, key, value)
  if object.kind == "outer" then
    local name = object.read.name
    name = name == "_ENV" and key.kind == "string" and ("the global '%s'"):format(key.constant)
      or ("a field of '%s', a table of the script's"):format(name)
    graph:refuse("a kernel cannot assign to %s; use a local, or write to a buffer", name)
  end
  key = graph:present(key, "index with")
  local fixed, fields = fixed_key(graph, key), {}
  if fixed then
    fields[fixed] = value
  elseif not object.fields[1] then
    graph:refuse_variable(
      "a table cannot grow in a kernel; make it with all its elements, as in {0, 0, 0}"
    )
  else
    local index, first, last = check_choice(graph, object.fields, key)
    local mark = share(graph, { value, table.unpack(object.fields, first, last) })
    for position = first, last do
      local here = numbers.compare(graph, "eq", index, graph:constant(position))
      fields[position] = mark(forms.choose(graph, here, value, object.fields[position]))
    end
  end
  return access.update(graph, object, { fields = forms.with(object.fields, fields) })
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param key gpu.compiler.Value
---@param value gpu.compiler.Value
function access.set(graph, object, key, value)
  object = graph:present(object, "index")
  if object.kind == "buffer" then
    return buffers.set(graph, object, key, value)
  elseif Graph.type_of(object) ~= "table" then
    graph:misuse("assign to a field of", object)
  end
  local old = object.kind == "table"
    and key.op == "constant"
    and (object.fields[key.constant] or Graph.NIL)
  local handler = old
    and (old.kind == "nil" or old.kind == "optional")
    and access.metamethod(graph, object, "__newindex")
  if not handler then
    access.raw_set(graph, object, key, value)
  elseif old and old.kind == "nil" and handler.kind == "function" then
    graph:call(handler, { object, key, value })
  else
    graph:refuse("a kernel cannot follow this __newindex; give the table the field when it is made")
  end
end

return access

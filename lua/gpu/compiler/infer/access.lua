-- Indexing: tables that the kernel made, tables of the script's, and their metatables.

local Graph = require "gpu.compiler.ir.graph"
local buffers = require "gpu.compiler.infer.buffers"
local complex = require "gpu.compiler.infer.complex"
local forms = require "gpu.compiler.infer.forms"
local indexing = require "gpu.compiler.infer.indexing"
local numbers = require "gpu.compiler.infer.numbers"
local outside = require "gpu.compiler.infer.outside"
local paths = require "gpu.compiler.infer.paths"
local prelude = require "gpu.compiler.infer.prelude"
local records = require "gpu.compiler.infer.records"
local scratch = require "gpu.compiler.infer.scratch"
local tables = require "gpu.compiler.infer.tables"
local textures = require "gpu.compiler.infer.textures"
local views = require "gpu.compiler.infer.views"

local access = {}

local MOST_LINKS, MOST_UNROLLED = 16, 64
local FORMAT = { kind = "builtin", builtin = "string.format" }

---Whether a read outside gives nil: always, never, or as outside.lua has found for this site.
---@alias gpu.compiler.Leniency boolean|string|nil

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
---@param object gpu.compiler.Value a table of the kernel's
---@return gpu.compiler.Value
local function own_length(graph, object)
  local fields, last = object.fields, 0
  while fields[last + 1] and fields[last + 1].kind ~= "nil" do
    last = last + 1
    if fields[last].kind == "optional" and fields[last].is_nil.constant ~= false then
      scratch.want(graph, object, "the length of this table is not fixed; make a new one")
    end
  end
  return object.pool and scratch.length(object) or graph:constant(last)
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@return gpu.compiler.Value? length without metamethods
function access.length(graph, value)
  if value.kind == "buffer" then
    return views.length(value)
  elseif value.kind == "outer" then
    return graph.reader:measure(value, "length")
  elseif value.kind == "table" and not value.callable then
    return own_length(graph, value)
  end
  return (value.kind == "shape" or value.kind == "string")
      and graph:constant(#(value.constant or value))
    or nil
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
  if value.kind == "choice" then
    return paths.each_option(graph, access.count, value)
  end
  local length = access.length(graph, value) or graph:misuse("iterate over", value)
  local after = graph:constant((length.constant or 0) + 1)
  if
    value.kind == "outer" and inherits_elements(graph, value)
    or value.kind == "table"
      and access.metamethod(graph, value, "__index")
      and (value.pool or access.get(graph, value, after).kind ~= "nil")
  then
    graph:refuse("ipairs over a table whose __index gives elements; use a numeric 'for'")
  end
  return length
end

---@param graph gpu.compiler.Graph
---@param list gpu.compiler.Value
---@param index gpu.compiler.Value from 1 to its `count`
---@return gpu.compiler.Value element which may be nil in a table with gaps
function access.listed(graph, list, index)
  if list.kind == "choice" then
    return paths.each_option(graph, access.listed, list, index)
  end
  local has_gaps = list.pool ~= nil or list.kind == "outer" and graph.reader:is_keyed(list)
  return access.get(graph, list, index, has_gaps)
end

---@param graph gpu.compiler.Graph
---@return gpu.compiler.Value
function access.new_table(graph)
  local site = graph:site()
  return graph.scratch[site] and scratch.new(graph, site) or tables.new(graph, {}, site)
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value a table that has just been made
---@param before integer
---@param values gpu.compiler.Value[] its next elements
---@return gpu.compiler.Value filled
function access.fill(graph, object, before, values)
  for index, value in ipairs(values) do
    graph:note_use(value)
    object = object.pool and scratch.set(graph, object, graph:constant(before + index), value)
      or object
  end
  local fields = table.move(values, 1, object.pool and 0 or #values, before + 1, {})
  return forms.with(object, { fields = forms.with(object.fields, fields) })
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
---@param leniency gpu.compiler.Leniency
---@return gpu.compiler.Value field without metamethods
function access.raw_get(graph, object, key, leniency)
  key = graph:present(key, "index with")
  if key.kind == "choice" then
    return paths.each_option(graph, access.raw_get, object, key, leniency)
  end
  local fixed, reader = fixed_key(graph, key), graph.reader
  local lenient = outside.is_lenient(graph, leniency)
  local value, check
  if object.pool and key.kind ~= "string" then
    value, check = scratch.get(graph, object, key, lenient)
  elseif fixed and object.kind == "outer" then
    return reader:field(object, fixed)
  elseif fixed then
    return (object.fields or { table.unpack(object) })[fixed] or { kind = "nil", origin = fixed }
  elseif object.kind ~= "outer" then
    value, check = indexing.get(graph, object, key, lenient)
  elseif reader:lists_buffers(object) then
    value, check = indexing.get(graph, reader:copy(object), key, lenient)
  else
    value, check = records.get(graph, object, numbers.to_integer(graph, key), lenient)
  end
  return outside.note_read(graph, value, leniency, check)
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param key gpu.compiler.Value
---@param leniency gpu.compiler.Leniency
---@return gpu.compiler.Value
function access.get(graph, object, key, leniency)
  local passed = {}
  for _ = 1, MOST_LINKS do
    object = graph:present(object, "index")
    if paths.find_choice(object, key.value or key) then
      return paths.each_option(
        graph,
        access.get,
        object,
        graph:present(key, "index with"),
        leniency
      )
    elseif object.kind == "buffer" then
      return buffers.get(graph, object, key, leniency)
    elseif object.kind == "texture" then
      return textures.get(graph, object, key)
    elseif object.kind == "complex" then
      return complex.get(graph, object, key)
    elseif object.kind == "string" and key.constant == "format" then
      return FORMAT
    elseif Graph.type_of(object) ~= "table" and object.kind ~= "shape" then
      graph:misuse("index", object)
    end
    local value = access.raw_get(graph, object, key, leniency)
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
      return paths.either(graph, graph:is_nil(value), function(is_nil)
        return is_nil and (graph:call(handler, { object, key })[1] or Graph.NIL) or value
      end)
    elseif value.kind == "optional" then
      return forms.choose(graph, value.is_nil, access.get(graph, handler, key, leniency), value)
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
  graph:note_use(value) -- so that a list keeps its length
  if key.kind == "choice" then
    return paths.each_option(graph, access.raw_set, object, key, value)
  end
  local fixed = fixed_key(graph, key)
  if object.pool and key.kind ~= "string" then
    return scratch.set(graph, object, key, value)
  end
  return fixed and tables.update(graph, object, { [fixed] = value })
    or indexing.set(graph, object, key, value)
end

---Copies the elements, as `m[i] = list` does in a script.
---@param graph gpu.compiler.Graph
---@param row gpu.compiler.Value
---@param list gpu.compiler.Value
local function assign_row(graph, row, list)
  local length, wanted = access.length(graph, list), views.length(row)
  if not length then
    local format = "a row of '%s' takes a list or another row, not a %s"
    return graph:refuse(format, row.origin:gsub("%[%]$", ""), Graph.type_of(list))
  end
  local text = (" elements cannot fill '%s', of length "):format(row.origin)
  graph:check(numbers.compare(graph, "eq", length, wanted), "a list of ", length, text, wanted)
  local function copy(index)
    access.set(graph, row, index, access.get(graph, list, index))
  end
  if (length.constant or math.huge) > MOST_UNROLLED then
    return prelude.each(graph, graph:constant(1), wanted, copy)
  end
  for index = 1, length.constant do
    copy(graph:constant(index))
  end
end

---The handler runs only for a key that the table lacks. Of an element that a variable indexes, or
---one of a scratch list, only the device knows that.
---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value a table of the kernel's
---@param key gpu.compiler.Value
---@param value gpu.compiler.Value
---@param handler gpu.compiler.Value its `__newindex`
local function set_through(graph, object, key, value, handler)
  local is_fixed = key.op == "constant" and not (object.pool and numbers.is_number(key))
  local old = is_fixed and (object.fields[key.constant] or Graph.NIL)
    or access.raw_get(graph, object, key, true)
  local refusal = "a kernel cannot follow this __newindex; give the table the field when it is made"
  local function assign(is_absent)
    if not is_absent then
      access.raw_set(graph, object, key, value)
    elseif handler.kind == "function" then
      graph:call(handler, { object, key, value })
    else
      graph:refuse(refusal)
    end
  end
  if old.kind ~= "optional" then
    assign(old.kind == "nil")
  elseif is_fixed then
    graph:refuse(refusal)
  else
    paths.either(graph, old.is_nil, assign)
  end
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param key gpu.compiler.Value
---@param value gpu.compiler.Value
function access.set(graph, object, key, value)
  object = graph:present(object, "index")
  local stored = object.kind == "buffer" and (value.value or value) or nil
  if paths.find_choice(object, stored) then
    value = stored and graph:present(value, "store") or value
    return paths.each_option(graph, access.set, object, key, value)
  elseif object.kind == "buffer" and views.rank(object) > 1 and key.kind ~= "string" then
    return assign_row(graph, buffers.get(graph, object, key), graph:present(value, "store"))
  elseif object.kind == "buffer" then
    return buffers.set(graph, object, key, value)
  elseif Graph.type_of(object) ~= "table" then
    graph:misuse("assign to a field of", object)
  end
  local handler = object.kind == "table" and access.metamethod(graph, object, "__newindex")
  if handler then
    set_through(graph, object, key, value, handler)
  else
    access.raw_set(graph, object, key, value)
  end
end

return access

-- A table of the kernel's whose length only the device knows keeps its list in the item's private
-- memory. It is first made as any other, and inference runs again once its site is `scratch`.
--
-- The tables that can meet in a variable belong to one pool, which has an array for each scalar of
-- their elements, and one that says which elements are there. Each table that is alive has its own
-- region of those. Its `top` is its last element, and nothing above that has been cleared.

local Graph = require "gpu.compiler.ir.graph"
local elements = require "gpu.compiler.ir.elements"
local forms = require "gpu.compiler.infer.forms"
local numbers = require "gpu.compiler.infer.numbers"
local outside = require "gpu.compiler.infer.outside"
local nesting = require "gpu.compiler.infer.nesting"
local prelude = require "gpu.compiler.infer.prelude"
local tables = require "gpu.compiler.infer.tables"

local scratch = {}

local REGION, TOP = Graph.HIDDEN.region, Graph.HIDDEN.top
local ROOM = 257 -- for the indices 0 to 256
local MOST_BYTES = 65536 -- of all the lists of one item

---@class gpu.compiler.Pool
---@field form? gpu.compiler.Value of every element that has been stored
---@field regions integer
---@field change_all fun(graph: gpu.compiler.Graph, list: gpu.compiler.Value, change: function)

---@param graph gpu.compiler.Graph
---@param pool gpu.compiler.Pool
---@param place integer 0 for whether an element is there, or the place of one of its scalars
---@param kind string
---@return gpu.compiler.Value pointer
---@return gpu.compiler.Value count of its elements
local function array_of(graph, pool, place, kind)
  local arrays = graph.arrays[pool] or {}
  graph.arrays[pool] = arrays
  if not arrays[place] then
    local element = kind == "integer" and "i64" or kind == "float" and graph.float or "bool"
    local count = pool.regions * ROOM
    arrays[place] = { kind = "pointer", op = "private", space = "private", name = "list" }
    arrays[place].element, arrays[place].length = element, count
    graph.private_bytes = graph.private_bytes + count * elements[element].size
    if graph.private_bytes > MOST_BYTES then
      graph:refuse("the lists of one item take more than %d bytes; use a buffer", MOST_BYTES)
    end
  end
  return arrays[place], graph:constant(arrays[place].length)
end

---@param graph gpu.compiler.Graph
---@param list gpu.compiler.Value
---@param index gpu.compiler.Value
---@param place integer
---@param kind string
---@param guard? gpu.compiler.Value
---@return gpu.compiler.Value
local function load(graph, list, index, place, kind, guard)
  local pointer, count = array_of(graph, list.pool, place, kind)
  local position = graph:add("offset", "integer", list.fields[REGION], index)
  return graph:add("load", kind, pointer, position, count, guard)
end

---@param graph gpu.compiler.Graph
---@param list gpu.compiler.Value
---@param index gpu.compiler.Value
---@param place integer
---@param value gpu.compiler.Value
local function store(graph, list, index, place, value)
  local pointer, count = array_of(graph, list.pool, place, value.kind)
  local position = graph:add("offset", "integer", list.fields[REGION], index)
  graph:effect("store", "nil", pointer, position, count, value).origin = "list"
end

---@param graph gpu.compiler.Graph
---@param list gpu.compiler.Value
---@param index gpu.compiler.Value
---@param guard? gpu.compiler.Value
---@return gpu.compiler.Value
local function load_element(graph, list, index, guard)
  local place, pool = 0, list.pool
  local value = forms.build(graph, pool.form or Graph.NIL, function(like)
    place = place + 1
    return load(graph, list, index, place, like.kind, guard)
  end)
  return nesting.map(value, function(inner)
    return forms.with(inner, { shared = { [pool] = true } })
  end)
end

---@param graph gpu.compiler.Graph
---@param value? gpu.compiler.Value
local function check_storable(graph, value)
  local closure = value and (value.callable or value) or {}
  local what = closure.kind == "buffer" and "buffers" or closure.pool and "other such lists"
  for _, capture in ipairs(closure.captures or {}) do
    what = capture.slot and "functions that use its own variables" or what
  end
  if what then
    graph:refuse("a list that grows in a kernel cannot hold %s; keep numbers or an index", what)
  end
  for _, inner in pairs(value and (value.fields or value.options or { value.value }) or {}) do
    check_storable(graph, inner)
  end
end

---@param graph gpu.compiler.Graph
---@param list gpu.compiler.Value
---@param index gpu.compiler.Value
---@param value gpu.compiler.Value
local function store_element(graph, list, index, value)
  local pool = list.pool
  check_storable(graph, value)
  local form = pool.form and forms.join(graph, pool.form, value) or value
  if not forms.same(pool.form, form) then
    pool.form, graph.again, graph.arrays[pool] = form, true, nil
  end
  for place, scalar in ipairs(forms.flatten(graph, value, pool.form, {})) do
    if scalar then
      store(graph, list, index, place, scalar)
    end
  end
end

---@param graph gpu.compiler.Graph
---@param list gpu.compiler.Value
---@param change fun(table: gpu.compiler.Value): gpu.compiler.Value
local function change_all(graph, list, change)
  prelude.each(graph, graph:constant(0), list.fields[TOP], function(index)
    local element = load_element(graph, list, index, load(graph, list, index, 0, "boolean"))
    local changed = nesting.map(element, change)
    if changed ~= element then
      store_element(graph, list, index, changed)
    end
  end)
end

---Makes the tables of these sites scratch ones from the next run on, in one pool.
---@param graph gpu.compiler.Graph
---@param sites table<string, true>
function scratch.adopt(graph, sites)
  local pool, old = { regions = 1, change_all = change_all }, {}
  for site in pairs(sites) do
    old[graph.scratch[site] or false] = true
  end
  if next(old, next(old)) == nil and not old[false] then
    return
  end
  for site, own in pairs(graph.scratch) do
    graph.scratch[site] = old[own] and pool or own
  end
  for site in pairs(sites) do
    graph.scratch[site] = pool
  end
  graph.again = true
end

---Refuses what only a scratch table can do, until the table is one.
---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@param message string
---@param at_once? boolean no unrolling of a loop around it can help
---@return any never
function scratch.want(graph, object, message, at_once)
  local function remedy()
    scratch.adopt(graph, object.sites or {})
  end
  if at_once then
    remedy()
  end
  return graph:refuse_variable(message, remedy)
end

---A new table takes a region that no living one has.
---@param graph gpu.compiler.Graph
---@param site string
---@return gpu.compiler.Value
function scratch.new(graph, site)
  local pool = graph.scratch[site]
  local living = tables.find(graph, function(other)
    return other.pool == pool
  end)
  if #living >= pool.regions then
    pool.regions, graph.again, graph.arrays[pool] = #living + 1, true, nil
  end
  local region = graph:constant(#living * ROOM)
  for candidate = #living - 1, 0, -1 do
    local start, is_free = graph:constant(candidate * ROOM), graph:constant(true)
    for _, other in ipairs(living) do
      local is_taken = numbers.compare(graph, "eq", other.fields[REGION], start)
      is_free = graph:both(is_free, graph:negate(is_taken))
    end
    region = graph:select(is_free, start, region)
  end
  local list = tables.new(graph, { [REGION] = region, [TOP] = graph:constant(0) }, site)
  list.pool = pool
  store(graph, list, graph:constant(0), 0, graph:constant(false))
  return list
end

---@param list gpu.compiler.Value
---@return gpu.compiler.Value
function scratch.length(list)
  return list.fields[TOP]
end

---@param graph gpu.compiler.Graph
---@param list gpu.compiler.Value
---@param key gpu.compiler.Value a number
---@param lenient boolean
---@return gpu.compiler.Value
---@return gpu.compiler.Value? check
function scratch.get(graph, list, key, lenient)
  local index, top = numbers.to_integer(graph, key), list.fields[TOP]
  local is_there = load(graph, list, index, 0, "boolean", graph:between(index, 0, top))
  local message = { "index ", index, " is out of range for a table of length ", top }
  if lenient or not list.pool.form then
    local value = load_element(graph, list, index, is_there)
    return outside.optional(graph, is_there, value, table.unpack(message))
  end
  local check = graph:check(is_there, table.unpack(message))
  check.guards_all = true
  return load_element(graph, list, index), check
end

---@param graph gpu.compiler.Graph
---@param list gpu.compiler.Value
---@param key gpu.compiler.Value a number
---@param value gpu.compiler.Value
---@return gpu.compiler.Value changed
function scratch.set(graph, list, key, value)
  local index, top, one = numbers.to_integer(graph, key), list.fields[TOP], graph:constant(1)
  local text = (" is past the capacity of a kernel's list, 0 to %d; use a buffer"):format(ROOM - 1)
  local check =
    graph:check(graph:between(index, 0, graph:constant(ROOM - 1)), "index ", index, text)
  if check then
    check.guards_all = true
  end
  local is_nil = graph:is_nil(value)
  if is_nil.constant ~= true then
    store_element(graph, list, index, value)
    tables.share(graph, { value }, list.pool)
  end
  -- An item that has failed may go on, and must not loop for long.
  local bounded = graph:add("min", "integer", index, graph:constant(ROOM - 1))
  local last = numbers.binary(graph, "sub", bounded, one)
  prelude.each(graph, numbers.binary(graph, "add", top, one), last, function(gap)
    store(graph, list, gap, 0, graph:constant(false))
  end)
  store(graph, list, index, 0, graph:negate(is_nil))
  top = graph:add("max", "integer", top, bounded)
  if is_nil.constant ~= false then
    local is_present = prelude.builtin(function(_, place)
      return load(graph, list, place, 0, "boolean")
    end)
    top = prelude.call(graph, "find_border", top, is_present)
  end
  return tables.update(graph, list, { [TOP] = top })
end

return scratch

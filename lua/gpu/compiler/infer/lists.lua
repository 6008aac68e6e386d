-- The `table` library in a kernel.

local Graph = require "gpu.compiler.ir.graph"
local access = require "gpu.compiler.infer.access"
local numbers = require "gpu.compiler.infer.numbers"
local operators = require "gpu.compiler.infer.operators"
local prelude = require "gpu.compiler.infer.prelude"
local scratch = require "gpu.compiler.infer.scratch"

---@type table<string, gpu.compiler.Builtin>
local lists = {}

local MOST_UNPACKED = 256

local FAIL = prelude.builtin(function(graph, message)
  graph:fail(message)
end)

---@param graph gpu.compiler.Graph
---@param list? gpu.compiler.Value
---@param moves? boolean elements go to places that only the device knows
---@return gpu.compiler.Value
local function check_list(graph, list, moves)
  list = graph:present(list or Graph.NIL, "index")
  if list.kind == "outer" then
    local format = "a kernel cannot change '%s', a table of the script's; make a new table"
    graph:refuse(format, list.read.name)
  elseif Graph.type_of(list) ~= "table" then
    graph:refuse(
      "bad argument #1 to '%s' (table expected, got %s)",
      graph.builtin,
      Graph.type_of(list)
    )
  elseif moves and not list.pool then
    scratch.want(
      graph,
      list,
      "a kernel cannot move the elements of this table; make a new one",
      true
    )
  end
  return list
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@return gpu.compiler.Value
local function check_position(graph, value)
  value = graph:present(value, "index with")
  return numbers.is_number(value) and numbers.to_integer(graph, value)
    or graph:misuse("index with", value)
end

lists["table.insert"] = function(graph, list, first, second, extra)
  if not first or extra then
    graph:refuse("wrong number of arguments to 'insert'")
  elseif not second then
    return prelude.call(graph, "append", check_list(graph, list), first)
  end
  list = check_list(graph, list, true)
  return prelude.call(graph, "insert", list, check_position(graph, first), second, FAIL)
end

lists["table.remove"] = function(graph, list, position)
  if not position or position.kind == "nil" then
    return prelude.call(graph, "pop", check_list(graph, list))
  end
  list = check_list(graph, list, true)
  return prelude.call(graph, "remove", list, check_position(graph, position), FAIL)
end

lists["table.move"] = function(graph, from, first, last, to, into)
  local places = {}
  for index, place in ipairs({ first or Graph.NIL, last or Graph.NIL, to or Graph.NIL }) do
    places[index] = check_position(graph, place)
  end
  into = into and into.kind ~= "nil" and into or from
  return prelude.call(graph, "move", from, places[1], places[2], places[3], into)
end

lists["table.sort"] = function(graph, list, less)
  prelude.call(graph, "sort", check_list(graph, list, true), less or Graph.NIL)
end

lists["table.pack"] = function(graph, ...)
  local count = select("#", ...)
  if count > 0 and select(count, ...).may_be_absent then
    graph:refuse("how many results there are depends on the path; return as many on each")
  end
  local list = access.fill(graph, access.new_table(graph), 0, { ... })
  return access.raw_set(graph, list, graph:constant("n"), graph:constant(count))
end

---@param graph gpu.compiler.Graph
---@param object gpu.compiler.Value
---@return gpu.compiler.Value length as a constant, where a plan can keep to one
local function fixed_length(graph, object)
  local is_plain = object.kind == "outer" and not access.metamethod(graph, object, "__len")
  local length = operators.unary(graph, "len", is_plain and graph.reader:copy(object) or object)
  return graph.reader:fix(length)
end

lists["table.unpack"] = function(graph, object, first, last)
  object = graph:present(object or Graph.NIL, "unpack")
  local is_open, wanted = not last or last.kind == "nil", graph.frame.instruction.results or -1
  local from = (not first or first.kind == "nil") and 1 or first.constant
  local to = (is_open and fixed_length(graph, object) or last).constant
  -- Results that nothing takes need not be read, and those past the end are nil.
  local is_cut = math.type(from) == "integer" and wanted >= 0 and (to or is_open)
  to = is_cut and math.min(to or math.maxinteger, from + wanted - 1) or to
  if
    math.type(from) ~= "integer"
    or math.type(to) ~= "integer"
    or to - 0.0 >= from + MOST_UNPACKED
  then
    graph:refuse("table.unpack needs a few constant positions, as in table.unpack(t, 1, 3)")
  end
  local values = {}
  for index = from, to do
    values[#values + 1] = access.get(graph, object, graph:constant(index), object.pool and true)
  end
  return table.unpack(values)
end

return lists

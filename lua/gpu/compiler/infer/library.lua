-- The C functions that a kernel can call, known by their addresses: the basic ones here, the rest
-- in `mathematics`, `elementary` and `groups`.

local Graph = require "gpu.compiler.ir.graph"
local access = require "gpu.compiler.infer.access"
local elementary = require "gpu.compiler.infer.elementary"
local groups = require "gpu.compiler.infer.groups"
local mathematics = require "gpu.compiler.infer.mathematics"
local operators = require "gpu.compiler.infer.operators"

---@alias gpu.compiler.Builtin fun(graph: gpu.compiler.Graph, ...: gpu.compiler.Value): ...

local library = {}

---@type table<string, gpu.compiler.Builtin>
local BASIC = {}

local USERDATA = { buffer = true, shape = true, complex = true }

local ADVICE = {
  pairs = "use ipairs, or name the fields",
  next = "use ipairs, or name the fields",
  pcall = "a failure ends the item, so test first",
  ["math.randomseed"] = "call gpu.randomseed before the launch",
  ["table.insert"] = "make the table with all its elements, or use a buffer",
  ["string.format"] = "pass the values to print, or join them with '..'",
}

function BASIC.assert(graph, condition, message, ...)
  graph:note_condition(condition or Graph.NIL)
  local check = graph:check(graph:truth(condition or Graph.NIL), message or "assertion failed!")
  if check and check[1].constant == false then
    graph.block.exit = "fail"
    error(Graph.ENDED)
  elseif check then
    check.guards_all = condition.kind == "optional"
  end
  local value = condition.kind == "optional" and condition.value or condition
  return value, table.unpack({ message, ... })
end

function BASIC.error(graph, message)
  graph:fail(message or Graph.NIL)
end

function BASIC.print(graph, ...)
  local parts = {}
  for index, value in ipairs({ ... }) do
    table.move({ index > 1 and "\t" or "", value }, 1, 2, #parts + 1, parts)
  end
  local line = graph:effect("print", "nil")
  line.template = graph:describe(parts, line)
end

function BASIC.tostring(_, value)
  return { kind = "text", parts = { value or Graph.NIL } }
end

function BASIC.tonumber(graph, value)
  return Graph.type_of(value or Graph.NIL) == "number" and value
    or graph:misuse("convert", value or Graph.NIL)
end

function BASIC.type(graph, value)
  if not value or value.kind == "optional" then
    graph:refuse(
      "the type of a value that may be nil or false is not known; test it with 'if' first"
    )
  end
  local name = Graph.type_of(value)
  return graph:constant(USERDATA[name] and "userdata" or name)
end

function BASIC.ipairs(graph, value)
  return { kind = "iterator" }, graph:present(value or Graph.NIL, "iterate over"), graph:constant(0)
end

function BASIC.select(graph, index, ...)
  local count, known = select("#", ...), index and index.constant
  local from_end = known == "#" or math.type(known) == "integer" and known < 0
  if from_end and count > 0 and select(count, ...).may_be_absent then
    graph:refuse("how many results there are depends on the path; return as many on each")
  elseif known == "#" then
    return graph:constant(count)
  elseif math.type(known) ~= "integer" or known == 0 or known < -count then
    graph:refuse("select needs '#' or a constant position; index {...} instead")
  end
  return select(known, ...)
end

---@param graph gpu.compiler.Graph
---@param value? gpu.compiler.Value
---@return gpu.compiler.Value
local function check_table(graph, value)
  value = graph:present(value or Graph.NIL, "index")
  return Graph.type_of(value) == "table" and value or graph:misuse("use as a table", value)
end

function BASIC.setmetatable(graph, object, metatable)
  object = check_table(graph, object)
  if object.kind ~= "table" or not metatable or metatable.kind ~= "outer" or metatable[1] then
    graph:refuse("setmetatable takes a table made in the kernel and a metatable made outside it")
  end
  local read = metatable.read
  read.only_binds, read.pinned = true, read.from_argument
  return access.update(graph, object, { metatable = graph.reader:bind(read.sample, read.name) })
end

function BASIC.getmetatable(graph, value)
  value = graph:present(value or Graph.NIL, "get the metatable of")
  return access.metamethod(graph, value, "__metatable")
    or access.metatable(graph, value)
    or Graph.NIL
end

function BASIC.rawget(graph, object, key)
  return access.raw_get(graph, check_table(graph, object), key or Graph.NIL)
end

function BASIC.rawset(graph, object, key, value)
  return access.raw_set(graph, check_table(graph, object), key or Graph.NIL, value or Graph.NIL)
end

function BASIC.rawlen(graph, object)
  return access.length(graph, check_table(graph, object))
end

BASIC["table.unpack"] = function(graph, object, first, last)
  object = graph:present(object or Graph.NIL, "unpack")
  if not last or last.kind == "nil" then
    local is_plain = object.kind == "outer" and not access.metamethod(graph, object, "__len")
    last = operators.unary(graph, "len", is_plain and graph.reader:copy(object) or object)
  end
  local from, to, values =
    (not first or first.kind == "nil") and 1 or first.constant, last.constant, {}
  if math.type(from) ~= "integer" or math.type(to) ~= "integer" or to - 255.0 > from then
    graph:refuse("table.unpack needs a few constant positions, as in table.unpack(t, 1, 3)")
  end
  for index = from, to do
    values[#values + 1] = access.get(graph, object, graph:constant(index))
  end
  return table.unpack(values)
end

BASIC["gpu.identity"] = function(_, value)
  return value or Graph.NIL
end

---@param script gpu.compiler.Script
---@return table<integer, string> names of the C functions, by address
function library.names(script)
  local names = {}
  for prefix, functions in pairs({
    [""] = _G,
    ["math."] = math,
    ["table."] = table,
    ["string."] = string,
  }) do
    for name, value in pairs(functions) do
      local address = type(value) == "function" and script.address(value)
      if address and name ~= "atan2" then
        names[address] = prefix .. name
      end
    end
  end
  for name, address in pairs(script.intrinsics) do
    names[address] = name
  end
  return names
end

---@param graph gpu.compiler.Graph
---@param callee gpu.compiler.Value
---@param arguments gpu.compiler.Value[]
---@return gpu.compiler.Value[] results
function library.call(graph, callee, arguments)
  local name = callee.builtin
  local builtin = BASIC[name] or mathematics[name] or elementary[name] or groups[name]
  if not builtin then
    local advice = ADVICE[name] or "call it before the launch, and pass the result"
    graph:refuse("a kernel cannot call '%s'; %s", name or callee.origin, advice)
  elseif graph.operation and name:find("^gpu%.group") then
    graph:refuse("an operation chooses its own groups, so '%s' needs a gpu.kernel", name)
  end
  graph.builtin = name
  return { builtin(graph, table.unpack(arguments)) }
end

return library

-- The C functions that a kernel can call, known by their addresses: the basic ones here, the rest
-- in `lists`, `formats`, `mathematics`, `elementary` and `groups`.

local Graph = require "gpu.compiler.ir.graph"
local access = require "gpu.compiler.infer.access"
local doubles = require "gpu.compiler.infer.doubles"
local elementary = require "gpu.compiler.infer.elementary"
local forms = require "gpu.compiler.infer.forms"
local groups = require "gpu.compiler.infer.groups"
local iteration = require "gpu.compiler.infer.iteration"
local lists = require "gpu.compiler.infer.lists"
local mathematics = require "gpu.compiler.infer.mathematics"
local options = require "gpu.compiler.infer.options"
local outside = require "gpu.compiler.infer.outside"
local paths = require "gpu.compiler.infer.paths"
local set = require "gpu.source.set"
local tables = require "gpu.compiler.infer.tables"
local textures = require "gpu.compiler.infer.textures"

---@alias gpu.compiler.Builtin fun(graph: gpu.compiler.Graph, ...: gpu.compiler.Value): ...

local library = {}

---@type table<string, gpu.compiler.Builtin>
local BASIC = {}

local USERDATA = { buffer = true, shape = true, complex = true, texture = true }

local ADVICE = {
  next = "use it in a 'for', or use pairs",
  pcall = "a failure ends the item, so test first",
  ["math.randomseed"] = "call gpu.randomseed before the launch",
}

---These take a choice as it is. The others are called for each of its options.
local TAKE_CHOICES = set [[assert error print tostring type select getmetatable ipairs string.format
  table.insert table.pack table.sort]]

BASIC.unpack = lists["table.unpack"]
BASIC["string.format"] = require "gpu.compiler.infer.formats"

function BASIC.assert(graph, condition, message, ...)
  outside.note_test(graph, condition or Graph.NIL)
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

function BASIC.tonumber(graph, value, base)
  if base and base.kind ~= "nil" then
    graph:refuse("'tonumber' with a base reads a string; call it before the launch")
  end
  return Graph.type_of(value or Graph.NIL) == "number" and value
    or graph:misuse("convert", value or Graph.NIL)
end

function BASIC.type(graph, value)
  outside.note_test(graph, value or graph:refuse("bad argument #1 to 'type' (value expected)"))
  if value.kind == "optional" then
    local absent =
      forms.choose(graph, value.is_nil, graph:constant("nil"), graph:constant("boolean"))
    return value.value and forms.choose(graph, value.truthy, BASIC.type(graph, value.value), absent)
      or absent
  elseif value.kind == "choice" then
    local names = {}
    for case, option in ipairs(value.options) do
      names[case] = BASIC.type(graph, option)
    end
    return options.choice(value.tag, names)
  end
  local name = Graph.type_of(value)
  return graph:constant(USERDATA[name] and "userdata" or name)
end

function BASIC.ipairs(graph, value)
  return iteration.IPAIRS, graph:present(value or Graph.NIL, "iterate over"), graph:constant(0)
end

function BASIC.pairs(graph, value)
  value = graph:present(value or Graph.NIL, "iterate over")
  local handler = access.metamethod(graph, value, "__pairs")
  local results = handler and graph:call(handler, { value }) or { iteration.PAIRS, value }
  return table.unpack(results, 1, math.min(#results, 3))
end

function BASIC.select(graph, index, ...)
  local count, known = select("#", ...), index and index.constant
  local from_end = known == "#" or math.type(known) == "integer" and known < 0
  if from_end and count > 0 and select(count, ...).may_be_absent then
    graph:refuse("how many results there are depends on the path; return as many on each")
  elseif known == "#" then
    return graph:constant(count)
  elseif math.type(known) ~= "integer" or known == 0 or known < -count then
    graph:refuse_variable("select needs '#' or a constant position; index {...} instead")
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
  return tables.update(graph, object, nil, graph.reader:bind(read.sample, read.name))
end

function BASIC.getmetatable(graph, value)
  value = graph:present(value or Graph.NIL, "get the metatable of")
  if value.kind == "choice" then
    local found = {}
    for case, option in ipairs(value.options) do
      found[case] = BASIC.getmetatable(graph, option)
    end
    return options.choice(value.tag, found)
  end
  return access.metamethod(graph, value, "__metatable")
    or access.metatable(graph, value)
    or Graph.NIL
end

function BASIC.rawget(graph, object, key)
  return access.raw_get(graph, check_table(graph, object), key or Graph.NIL, graph:site())
end

function BASIC.rawset(graph, object, key, value)
  return access.raw_set(graph, check_table(graph, object), key or Graph.NIL, value or Graph.NIL)
end

function BASIC.rawlen(graph, object)
  return access.length(graph, check_table(graph, object))
end

BASIC["texture:sample"] = textures.sample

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
  for _, name in ipairs(Graph.sorted_keys(script.intrinsics)) do
    names[script.intrinsics[name]] = names[script.intrinsics[name]] or name
  end
  return names
end

---@param graph gpu.compiler.Graph
---@param callee gpu.compiler.Value
---@param ... gpu.compiler.Value
---@return gpu.compiler.Value ... results
function library.call_for_option(graph, callee, ...)
  return table.unpack(graph:call(callee, { ... }))
end

---@param graph gpu.compiler.Graph
---@param callee gpu.compiler.Value
---@param arguments gpu.compiler.Value[]
---@return gpu.compiler.Value[] results
function library.call(graph, callee, arguments)
  local name = callee.builtin
  if callee.action then
    return { callee.action(graph, table.unpack(arguments)) }
  end
  local builtin = graph.floated and doubles.functions[name]
    or BASIC[name]
    or lists[name]
    or mathematics[name]
    or elementary[name]
    or groups[name]
  if not builtin then
    local advice = ADVICE[name] or "call it before the launch, and pass the result"
    graph:refuse("a kernel cannot call '%s'; %s", name or callee.origin, advice)
  elseif graph.operation and name:find("^gpu%.group") then
    graph:refuse("an operation chooses its own groups, so '%s' needs a gpu.kernel", name)
  end
  graph.builtin = name
  for index, value in ipairs(not TAKE_CHOICES[name] and arguments or {}) do
    if (value.value or value).kind == "choice" then
      arguments[index] = graph:present(value, "compute with")
      return { paths.each_option(graph, library.call_for_option, callee, table.unpack(arguments)) }
    end
  end
  return { builtin(graph, table.unpack(arguments)) }
end

return library

-- Operators on values of any kind: numbers, then metamethods.

local Graph = require "gpu.compiler.ir.graph"
local access = require "gpu.compiler.infer.access"
local complex = require "gpu.compiler.infer.complex"
local doubles = require "gpu.compiler.infer.doubles"
local numbers = require "gpu.compiler.infer.numbers"
local options = require "gpu.compiler.infer.options"
local outside = require "gpu.compiler.infer.outside"
local paths = require "gpu.compiler.infer.paths"
local tables = require "gpu.compiler.infer.tables"

local operators = {}

---@param graph gpu.compiler.Graph
---@param event string
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value?
local function try_metamethod(graph, event, a, b)
  local handler = access.metamethod(graph, a, "__" .. event)
    or access.metamethod(graph, b, "__" .. event)
  return handler and (graph:call(handler, { a, b })[1] or Graph.NIL)
end

---@param operator string
---@return string
local function action_of(operator)
  return numbers.BITWISE[operator] and "perform bitwise operation on" or "perform arithmetic on"
end

---@param graph gpu.compiler.Graph
---@param operator string
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value
function operators.binary(graph, operator, a, b)
  local action = action_of(operator)
  a, b = graph:present(a, action), graph:present(b, action)
  if numbers.is_number(a) and numbers.is_number(b) then
    local is_luajit = graph.floated and not graph.frame.callee.is_prelude
    return (is_luajit and doubles or numbers).binary(graph, operator, a, b)
  elseif paths.find_choice(a, b) then
    return paths.each_option(graph, operators.binary, operator, a, b)
  end
  local numeric = complex.is_numeric(a) and complex.is_numeric(b)
  return numeric and complex.binary(graph, operator, a, b)
    or try_metamethod(graph, operator, a, b)
    or graph:misuse(
      action,
      (numbers.is_number(a) or a.kind == "complex" and not numeric) and b or a
    )
end

---@param graph gpu.compiler.Graph
---@param operator "not"|"len"|"unm"|"bnot"
---@param value gpu.compiler.Value
---@return gpu.compiler.Value
function operators.unary(graph, operator, value)
  if operator == "not" then
    graph:note_condition(value)
    outside.note_test(graph, value)
    return graph:negate(graph:truth(value))
  end
  local action = operator == "len" and "get length of" or action_of(operator)
  value = graph:present(value, action)
  if value.kind == "choice" then
    return paths.each_option(graph, operators.unary, operator, value)
  elseif operator ~= "len" and numbers.is_number(value) then
    return numbers.unary(graph, operator --[[@as any]], value)
  elseif operator == "unm" and value.kind == "complex" then
    return complex.negate(graph, value)
  end
  return try_metamethod(graph, operator, value, value)
    or operator == "len" and access.length(graph, value)
    or graph:misuse(action, value)
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value
function operators.concatenate(graph, a, b)
  a, b = graph:present(a, "concatenate"), graph:present(b, "concatenate")
  for _, side in ipairs({ a, b }) do
    if Graph.type_of(side) ~= "string" and Graph.type_of(side) ~= "number" then
      return try_metamethod(graph, "concat", a, b) or graph:misuse("concatenate", side)
    end
  end
  return { kind = "text", parts = { a, b } }
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value boolean whether two tables are one
local function same_table(graph, a, b)
  if a == b or a.identity and a.identity == b.identity then
    return graph:constant(true)
  elseif a.kind == "outer" and b.kind == "outer" then
    if not a[1] and not b[1] and (a.read.step == "bound" or b.read.step == "bound") then
      a.read.pinned, b.read.pinned = a.read.from_argument, b.read.from_argument
      a.read.only_binds, b.read.only_binds = true, true
      return graph:constant(a.read.sample.address == b.read.sample.address)
    end
    local first = graph.reader:scalar(a.read, "identity", "integer", a[1])
    return graph:add(
      "eq",
      "boolean",
      first,
      graph.reader:scalar(b.read, "identity", "integer", b[1])
    )
  elseif (a.frozen or a.read) and (b.frozen or b.read) then
    graph:refuse("whether these tables are one is not known; compare their fields, or an index")
  end
  return tables.may_be_one(a, b) and tables.are_one(graph, a, b) or graph:constant(false)
end

---@param value gpu.compiler.Value
---@param seen table<gpu.compiler.Value, true>
---@return boolean whether it is an element of a `bool` buffer, or is made of one
local function is_bool_element(value, seen)
  if value.kind ~= "boolean" or seen[value] then
    return false
  end
  seen[value] = true
  local found = value.op == "load" or value.op == "operand"
  for _, operand in ipairs(value) do
    found = found or is_bool_element(operand, seen)
  end
  return found
end

---@param graph gpu.compiler.Graph
---@param choice gpu.compiler.Value
---@param other gpu.compiler.Value
---@param equal function
---@return gpu.compiler.Value boolean
local function equal_to_choice(graph, choice, other, equal)
  local differs = graph:constant(true)
  for case, option in ipairs(choice.options) do
    if Graph.type_of(option) == "table" and Graph.type_of(other) == "table" then
      return paths.each_option(graph, equal, choice, other) -- an __eq may run
    end
    local same = equal(graph, option, other)
    same = same.constant ~= false and graph:both(options.is(graph, choice, case), same) or same
    differs = graph:both(differs, graph:negate(same))
  end
  return graph:negate(differs)
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value boolean
local function equal(graph, a, b)
  if b.kind == "optional" and a.kind ~= "optional" then
    a, b = b, a
  end
  outside.note_equality(graph, a, b)
  outside.note_equality(graph, b, a)
  local kind = Graph.type_of(a)
  if a.kind ~= "optional" and paths.find_choice(a, b) then
    return equal_to_choice(graph, a.tag and a or b, a.tag and b or a, equal)
  elseif a.kind == "optional" then
    local both_nil = graph:both(a.is_nil, graph:is_nil(b))
    local a_false = graph:both(graph:negate(a.truthy), graph:negate(a.is_nil))
    local b_false = graph:both(graph:negate(graph:truth(b)), graph:negate(graph:is_nil(b)))
    local absent = graph:select(a.is_nil, both_nil, graph:both(a_false, b_false))
    local other = b.kind ~= "optional" and b or b.value
    if not a.value or not other or other.kind == "nil" then
      return b.kind == "nil" and a.is_nil or absent
    elseif access.metamethod(graph, a.value, "__eq") and Graph.type_of(other) == "table" then
      graph:refuse("'==' with __eq on a table that may be nil; test for nil first")
    end
    return graph:select(a.truthy, graph:both(graph:truth(b), equal(graph, a.value, other)), absent)
  elseif kind ~= Graph.type_of(b) then
    local other = numbers.is_number(a) and b or numbers.is_number(b) and a
    if other and is_bool_element(other, {}) then
      graph:refuse("attempt to compare a bool element with a number; it is true or false already")
    elseif other and other.kind == "complex" then
      graph:refuse("in Lua no complex number equals a real one; compare with gpu.complex(x, 0)")
    end
    graph:note_condition(a.kind == "boolean" and b or b.kind == "boolean" and a or Graph.NIL)
    return graph:constant(false)
  elseif kind == "number" or kind == "boolean" then
    return numbers.compare(graph, "eq", a, b)
  elseif kind == "complex" then
    return complex.equal(graph, a, b)
  elseif kind == "table" then
    local handler = access.metamethod(graph, a, "__eq") or access.metamethod(graph, b, "__eq")
    if handler and not (a.identity and a.identity == b.identity) then
      return graph:truth(graph:call(handler, { a, b })[1] or Graph.NIL)
    end
    return same_table(graph, a, b)
  elseif a.callable and b.callable then
    return same_table(graph, a, b)
  elseif a.kind == "text" or b.kind == "text" or a.class or kind == "texture" then
    graph:refuse("a kernel cannot compare two %ss; compare numbers", kind)
  end
  return graph:constant(a == b or kind == "nil")
end

---@param graph gpu.compiler.Graph
---@param operator "eq"|"lt"|"le"
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value boolean
function operators.compare(graph, operator, a, b)
  if operator == "eq" then
    return equal(graph, a, b)
  end
  a, b = graph:present(a, "compare"), graph:present(b, "compare")
  if numbers.is_number(a) and numbers.is_number(b) then
    return numbers.compare(graph, operator, a, b)
  elseif paths.find_choice(a, b) then
    return paths.each_option(graph, operators.compare, operator, a, b)
  end
  local result = try_metamethod(graph, operator, a, b)
  return result and graph:truth(result) or graph:misuse("compare", numbers.is_number(a) and b or a)
end

return operators

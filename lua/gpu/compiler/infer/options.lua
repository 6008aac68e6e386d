-- A choice is a value whose type, or whose string or function, only the device knows. It lists its
-- options, and its tag is the place of the one that it has.

local numbers = require "gpu.compiler.infer.numbers"

local options = {}

options.MOST = 256

---@param tag gpu.compiler.Value an integer, from 1
---@param list gpu.compiler.Value[]
---@return gpu.compiler.Value
function options.choice(tag, list)
  return { kind = "choice", tag = tag, options = list }
end

---@param value gpu.compiler.Value
---@return gpu.compiler.Value[]
function options.of(value)
  return value.options or { value }
end

---@param graph gpu.compiler.Graph
---@param choice gpu.compiler.Value
---@param case integer
---@return gpu.compiler.Value boolean
function options.is(graph, choice, case)
  return numbers.compare(graph, "eq", choice.tag, graph:constant(case))
end

---@param value gpu.compiler.Value
---@return boolean whether it is a string or a function, which need nothing on the device
function options.is_constant(value)
  return value.kind == "string" or value.kind == "function" or value.kind == "builtin"
end

---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return boolean whether two functions run the same code on the same variables
function options.same_function(a, b)
  if a == b or not (a.captures and b.captures) or a.prototype ~= b.prototype then
    return a == b
  end
  for index, own in ipairs(a.captures) do
    local other = b.captures[index]
    for _, field in ipairs({ "slot", "box", "owner", "index" }) do
      if own[field] ~= other[field] then
        return false
      end
    end
  end
  return true
end

---@param list gpu.compiler.Value[]
---@param value gpu.compiler.Value
---@return integer? place of the first option that can stand for the value
function options.find(list, value)
  for place, option in ipairs(list) do
    local are_numbers = numbers.is_number(option) and numbers.is_number(value)
    local is_alike = are_numbers or option.class and option.class == value.class
    if is_alike or options.same_function(option, value) then
      return place
    end
  end
end

---@param value gpu.compiler.Value
---@return boolean whether it can be an option. A table made in the kernel has its own identity.
function options.admits(value)
  return value.kind == "choice"
    or options.is_constant(value)
    or numbers.is_number(value)
    or value.constant == true
    or value.kind == "outer"
    or value.kind == "complex"
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value form with the options of both
function options.unite(graph, a, b)
  local list = {}
  for _, side in ipairs({ a, b }) do
    for _, option in ipairs(options.of(side)) do
      local place = options.find(list, option) or #list + 1
      list[place] = option.kind == "float" and option or list[place] or option
    end
  end
  graph:spend(#list)
  if #list > options.MOST then
    graph:refuse("a variable can be at most %d different strings or functions", options.MOST)
  end
  return options.choice({ kind = "integer" }, list)
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@param list gpu.compiler.Value[] options that can stand for all of its own
---@return gpu.compiler.Value tag among those
---@return table<integer, gpu.compiler.Value> options of the value, by their places there
function options.renumber(graph, value, list)
  local own, places, found, same = options.of(value), {}, {}, true
  for case, option in ipairs(own) do
    places[case] = options.find(list, option)
    found[places[case]], same = option, same and places[case] == case
  end
  local tag = same and value.tag or graph:constant(places[#own])
  for case = same and 0 or #own - 1, 1, -1 do
    tag = graph:select(options.is(graph, value, case), graph:constant(places[case]), tag)
  end
  return tag, found
end

return options

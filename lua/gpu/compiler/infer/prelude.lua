-- Parts of the library that are written in Lua, and inlined as a script's functions are. They can
-- have no upvalues and no globals.

local read_bytecode = require "gpu.compiler.front.bytecode"

local prelude = {}

local FUNCTIONS = {}

---@param first integer
---@param last integer
---@param action fun(index: integer)
function FUNCTIONS.each(first, last, action)
  for index = first, last do
    action(index)
  end
end

---@param index integer
---@param is_present fun(index: integer): boolean
---@return integer
function FUNCTIONS.find_border(index, is_present)
  while index > 0 and not is_present(index) do
    index = index - 1
  end
  return index
end

---@param list any[]
---@param value any
function FUNCTIONS.append(list, value)
  list[#list + 1] = value
end

---@param list any[]
---@param position integer
---@param value any
---@param fail fun(message: string)
function FUNCTIONS.insert(list, position, value, fail)
  if position < 1 or position > #list + 1 then
    fail("bad argument #2 to 'insert' (position out of bounds)")
  end
  for index = #list, position, -1 do
    list[index + 1] = list[index]
  end
  list[position] = value
end

---@param list any[]
---@return any
function FUNCTIONS.pop(list)
  local last = #list
  if last > 0 then
    local value = list[last]
    list[last] = nil
    return value
  end
  return nil
end

---@param list any[]
---@param position integer
---@param fail fun(message: string)
---@return any
function FUNCTIONS.remove(list, position, fail)
  local last = #list
  if position == last + 1 or position == 0 and last == 0 then
    return nil
  elseif position < 1 or position > last then
    fail("bad argument #2 to 'remove' (position out of bounds)")
  end
  local value = list[position]
  for index = position, last - 1 do
    list[index] = list[index + 1]
  end
  list[last] = nil
  return value
end

---@param from any[]
---@param first integer
---@param last integer
---@param to integer
---@param into any[]
---@return any[] into
function FUNCTIONS.move(from, first, last, to, into)
  if to > first and to <= last then
    for offset = last - first, 0, -1 do
      into[to + offset] = from[first + offset]
    end
  else
    for offset = 0, last - first do
      into[to + offset] = from[first + offset]
    end
  end
  return into
end

---Shell's sort, with the gaps 40, 13, 4 and 1. It needs no stack.
---@param list any[]
---@param less? fun(a: any, b: any): boolean
function FUNCTIONS.sort(list, less)
  local gap = 40
  while gap > 0 do
    for index = gap + 1, #list do
      local value, place = list[index], index
      while place > gap do
        local earlier = list[place - gap]
        if not (less and less(value, earlier) or not less and value < earlier) then
          break
        end
        list[place], place = earlier, place - gap
      end
      list[place] = value
    end
    gap = gap // 3
  end
end

---@param action fun(graph: gpu.compiler.Graph, ...: gpu.compiler.Value): ...
---@return gpu.compiler.Value function that is the compiler's own
function prelude.builtin(action)
  return { kind = "builtin", action = action }
end

---All its lines are the caller's.
---@param graph gpu.compiler.Graph
---@param name string
---@param ... gpu.compiler.Value
---@return gpu.compiler.Value ... results
function prelude.call(graph, name, ...)
  local known = graph.preludes[graph.place] or {}
  graph.preludes[graph.place] = known
  if not known[name] then
    local prototype = read_bytecode(string.dump(FUNCTIONS[name]), graph.place)
    known[name] = { kind = "function", prototype = prototype, captures = {}, is_prelude = true }
  end
  return table.unpack(graph:call(known[name], { ... }))
end

---Runs `action` in a loop.
---@param graph gpu.compiler.Graph
---@param first gpu.compiler.Value
---@param last gpu.compiler.Value
---@param action fun(index: gpu.compiler.Value)
function prelude.each(graph, first, last, action)
  local body = prelude.builtin(function(_, index)
    action(index)
  end)
  prelude.call(graph, "each", first, last, body)
end

return prelude

-- The registers of the call in progress, and the states that leave a block.
--
-- A frame's slots are its registers, then a cell for each that a local function has captured, then
-- its `...`, and last some room for the compiler. A register that has been tested holds both
-- its value and what the test showed.

local Graph = require "gpu.compiler.ir.graph"

local registers = {}

registers.FRAME = 1 << 16

local CELLS, EXTRA, SPARE = 1 << 14, 1 << 15, 3 << 14
local CELL = { kind = "cell" }

---@param graph gpu.compiler.Graph
---@param slot integer
---@return gpu.compiler.Value
local function read_slot(graph, slot)
  local value = graph.slots[slot] or Graph.NIL
  return value.kind == "tested" and value.value or value
end

registers.read = read_slot

---@param graph gpu.compiler.Graph
---@return integer slot of the running function, if that has boxes. Those after it are free.
function registers.temporary(graph)
  return (graph.frame and graph.frame.base or 0) + SPARE
end

---@param slots table<integer, gpu.compiler.Value>
---@param slot integer
function registers.capture(slots, slot)
  slots[slot + CELLS] = CELL
end

---@param graph gpu.compiler.Graph
---@param slot integer
---@return boolean
function registers.is_captured(graph, slot)
  return graph.slots[slot + CELLS] == CELL
end

---@param slots table<integer, gpu.compiler.Value>
---@param found table<integer, gpu.compiler.Value> gains the values of the captured ones, by slot
function registers.list_captured(slots, found)
  for slot, value in pairs(slots) do
    if value == CELL then
      found[slot - CELLS] = found[slot - CELLS] or slots[slot - CELLS]
    end
  end
end

---@param graph gpu.compiler.Graph
---@param index integer
---@return gpu.compiler.Capture
local function locate_upvalue(graph, index)
  local callee = graph.frame.callee
  local capture = callee.captures and callee.captures[index] or { owner = callee, index = index }
  local is_own = capture.box and not capture.slot
  return is_own and { slot = registers.temporary(graph), box = capture.box } or capture
end

---@param graph gpu.compiler.Graph
---@param index integer
---@return gpu.compiler.Capture capture whose variable is still there
function registers.find_upvalue(graph, index)
  local capture = locate_upvalue(graph, index)
  if
    not (
      capture.owner
      or capture.box
      or capture.slot and registers.is_captured(graph, capture.slot)
    )
  then
    local name = graph.frame.callee.prototype.upvalues[index].name
    graph:refuse("a closure escapes the scope of '%s'; pass that as an argument instead", name)
  end
  return capture
end

---@param graph gpu.compiler.Graph
---@param operand gpu.compiler.Operand
---@return gpu.compiler.Value
function registers.get(graph, operand)
  if type(operand) == "number" then
    return read_slot(graph, graph.frame.base + operand)
  elseif not operand.upvalue then
    return graph:constant(operand.constant)
  end
  local capture = registers.find_upvalue(graph, operand.upvalue)
  if capture.owner then
    return graph.reader:upvalue(capture.owner, capture.index)
  end
  local value = read_slot(graph, capture.slot)
  return capture.box and value.fields[capture.box].fields[1] or value
end

---@param value gpu.compiler.Value
---@param name string
local function give_name(value, name)
  if value.kind == "table" and value.named ~= value.fields then
    value.named = value.fields
    for _, key in ipairs(Graph.sorted_keys(value.fields)) do
      give_name(value.fields[key], name .. "_" .. key)
    end
  elseif value.op and value.op ~= "constant" then
    value.name = value.name or name
  elseif value.kind == "function" then
    value.origin = value.origin or name
  elseif value.kind == "buffer" and value[1].op == "shared" and not value[1].name then
    value[1].name, value.origin = name, name
  end
end

---@param graph gpu.compiler.Graph
---@param register integer
---@param value gpu.compiler.Value
---@param name? string
function registers.set(graph, register, value, name)
  graph.slots[graph.frame.base + register] = value
  if name then
    give_name(value, name)
  end
end

---@param graph gpu.compiler.Graph
---@param instruction gpu.compiler.Instruction
function registers.name_locals(graph, instruction)
  for _, variable in ipairs(instruction.names or {}) do
    if not variable.name:find("^%(") then
      give_name(registers.get(graph, variable.register), variable.name)
    end
  end
end

---@param graph gpu.compiler.Graph
---@param first integer
---@param count integer -1 for all up to the last result of a call
---@return gpu.compiler.Value[]
function registers.take(graph, first, count)
  local values, base = {}, graph.frame.base
  for index = 1, count < 0 and graph.frame.top - first or count do
    values[index] = read_slot(graph, base + first + index - 1)
  end
  if count > 0 and first ~= EXTRA then -- a fixed count makes nil of a result that is absent
    values[count] = values[count].may_be_absent or values[count]
  end
  return values
end

---Forgets temporaries, so that they do not count as names of their tables.
---@param graph gpu.compiler.Graph
---@param first integer
function registers.drop(graph, first)
  local base = graph.frame.base
  for slot in pairs(graph.slots) do
    if slot >= base + first and slot < base + CELLS then
      graph.slots[slot] = nil
    end
  end
end

---@param graph gpu.compiler.Graph
---@param first integer
---@param count integer -1 for all
---@param values gpu.compiler.Value[]
function registers.put(graph, first, count, values)
  for index = 1, count < 0 and #values or count do
    registers.set(graph, first + index - 1, values[index] or Graph.NIL)
  end
  graph.frame.top = first + #values
end

---@param graph gpu.compiler.Graph
---@param arguments gpu.compiler.Value[]
function registers.receive(graph, arguments)
  local frame = graph.frame
  local names = frame.callee.prototype.parameters
  local count = #names
  registers.put(graph, 0, count, arguments)
  for index = #arguments + 1, count do
    registers.set(graph, index - 1, { kind = "nil", origin = names[index] })
  end
  frame.extra = frame.callee.prototype.variadic and math.max(#arguments - count, 0) or 0
  table.move(arguments, count + 1, count + frame.extra, frame.base + EXTRA, graph.slots)
end

---@param graph gpu.compiler.Graph
---@return gpu.compiler.Value[] values of `...`
function registers.extra(graph)
  return registers.take(graph, EXTRA, graph.frame.extra)
end

---@param graph gpu.compiler.Graph
---@param prototype gpu.compiler.Prototype
---@return gpu.compiler.Value
function registers.closure(graph, prototype)
  local captures = {}
  for index, upvalue in ipairs(prototype.upvalues) do
    if upvalue.in_register then
      local slot = graph.frame.base + upvalue.index
      registers.capture(graph.slots, slot)
      captures[index] = { slot = slot }
    else
      captures[index] = locate_upvalue(graph, upvalue.index + 1)
    end
  end
  graph.has_closures, graph.frame.makes_closures = true, true
  return { kind = "function", prototype = prototype, captures = captures }
end

---@param graph gpu.compiler.Graph
---@param first integer a register
---@param whole boolean
---@return integer first slot of that
---@return integer last of the frame's registers, or of its whole
function registers.span(graph, first, whole)
  local base = graph.frame.base
  return base + first, base + (whole and registers.FRAME or CELLS) - 1
end

---@param graph gpu.compiler.Graph
---@param first integer the scope of this register and those above it ends
function registers.close(graph, first)
  local base = graph.frame.base
  for slot in pairs(graph.slots) do
    if slot >= base + CELLS + first and slot < base + EXTRA then
      graph.slots[slot] = nil
    end
  end
end

---@param graph gpu.compiler.Graph
---@param destination any
---@param slots table<integer, gpu.compiler.Value>
---@param count? integer
local function arrive(graph, destination, slots, count)
  local frame = graph.frame
  local list = frame.arrivals[destination] or {}
  list[#list + 1] = { block = graph.block, slots = slots, facts = graph.facts, count = count }
  frame.arrivals[destination], frame.journal[#frame.journal + 1] = list, list
end

---Sends what is live of the current state to a block.
---@param graph gpu.compiler.Graph
---@param block gpu.compiler.Block
---@param register? integer one that differs on this way out
---@param value? gpu.compiler.Value
function registers.leave(graph, block, register, value)
  local slots, base, all = {}, graph.frame.base, graph.slots
  for slot, held in pairs(all) do
    if slot < base or slot >= base + CELLS or block.live[slot - base] or all[slot + CELLS] then
      slots[slot] = held
    end
  end
  if register and (block.live[register] or all[base + register + CELLS]) then
    slots[base + register] = value
  end
  arrive(graph, block, slots)
end

---@param graph gpu.compiler.Graph
---@param results gpu.compiler.Value[]
function registers.finish(graph, results)
  local slots, base = {}, graph.frame.base
  for slot, held in pairs(graph.slots) do
    slots[slot] = slot < base and held or nil
  end
  arrive(graph, "return", table.move(results, 1, #results, base, slots), #results)
end

return registers

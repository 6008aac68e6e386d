-- The registers of the call in progress, and the states that leave a block.
--
-- A frame's slots are its registers, then a cell for each that a local function has captured, then
-- its `...`. A register that has been tested holds both its value and what the test showed.

local Graph = require "gpu.compiler.ir.graph"

local registers = {}

registers.FRAME = 1 << 16

local CELLS, EXTRA = 1 << 14, 1 << 15

---@param graph gpu.compiler.Graph
---@param slot integer
---@return gpu.compiler.Value
local function read_slot(graph, slot)
  local value = graph.slots[slot] or Graph.NIL
  return value.kind == "tested" and value.value or value
end

---@param graph gpu.compiler.Graph
---@param index integer
---@return table capture a `slot` and its `cell`, or an upvalue of a function of the script's
local function find_upvalue(graph, index)
  local callee = graph.frame.callee
  return callee.captures and callee.captures[index] or { owner = callee, index = index }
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
  local capture = find_upvalue(graph, operand.upvalue)
  if capture.owner then
    return graph.reader:upvalue(capture.owner, capture.index)
  elseif graph.slots[capture.slot + CELLS] ~= capture.cell then
    local name = graph.frame.callee.prototype.upvalues[operand.upvalue].name
    graph:refuse("a closure escapes the scope of '%s'; pass that as an argument instead", name)
  end
  return read_slot(graph, capture.slot)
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
      graph.slots[slot + CELLS] = graph.slots[slot + CELLS] or { kind = "cell" }
      captures[index] = { slot = slot, cell = graph.slots[slot + CELLS] }
    else
      captures[index] = find_upvalue(graph, upvalue.index + 1)
    end
  end
  return { kind = "function", prototype = prototype, captures = captures }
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

-- Finds where each loop ends, and which loops the device's compiler should not unroll.
--
-- Given a loop of up to some dozens of steps, NVRTC copies its body for each, and with it the
-- several hundred instructions of every `sin`. That multiplies the time to compile. It gains only
-- what the loop computes from its counter alone, so the loop is `rolled` if that is little.

local Graph = require "gpu.compiler.ir.graph"
local operations = require "gpu.compiler.ir.operations"
local set = require "gpu.source.set"

local LONG_FUNCTIONS = { sin = true, cos = true, tan = true }
local FEW_STEPS, CHEAP_FOR_EACH_CALL = 4, 8
local CHEAP = set "counter advance continues add sub mul to_float position lt le between"

---@param blocks gpu.compiler.Node[]
---@param is_source fun(value: gpu.compiler.Value): boolean
---@return table<gpu.compiler.Value, true> values that are sources, or are computed from one
local function spread(blocks, is_source)
  local found = {}
  local function reached(value)
    local any = is_source(value)
    for _, operand in ipairs(value) do
      any = any or found[operand] or is_source(operand)
    end
    return any
  end
  repeat
    local changed = false
    for _, block in ipairs(blocks) do
      for _, list in ipairs({ block.phis, block }) do
        for _, value in ipairs(list) do
          if not found[value] and reached(value) then
            found[value], changed = true, true
          end
        end
      end
    end
  until not changed
  return found
end

---@param value gpu.compiler.Value
---@return boolean whether only a running kernel has it
local function is_unknown(value)
  return operations[value.op].unknown or value.op == "phi" and not value.block.loops
end

---@param head gpu.compiler.Node
---@param blocks gpu.compiler.Node[] of the whole graph
---@return gpu.compiler.Node[] body those from which the head is reached again, in their order
local function find_body(head, blocks)
  local inside, stack, body = { [head] = true }, { head.sources[2] }, {}
  while stack[1] do
    local block = table.remove(stack)
    if not inside[block] and block.order > head.order then
      inside[block] = true
      table.move(block.sources, 1, #block.sources, #stack + 1, stack)
    end
  end
  for order = head.order, head.sources[2].order do
    body[#body + 1] = inside[blocks[order]] and blocks[order] or nil
  end
  return body
end

---@param body gpu.compiler.Node[]
---@return table<gpu.compiler.Node, boolean> always whether every step passes the block
local function find_unconditional(body)
  local inside, always, reach = {}, {}, 0
  for _, block in ipairs(body) do
    inside[block] = true
  end
  for _, block in ipairs(body) do
    always[block] = reach <= block.order
    for _, successor in ipairs(Graph.successors(block)) do
      reach = inside[successor] and math.max(reach, successor.order) or reach
    end
  end
  return always
end

---@param head gpu.compiler.Node
---@param body gpu.compiler.Node[]
---@param unknown table<gpu.compiler.Value, true>
---@return boolean
local function stays_rolled(head, body, unknown)
  local changing = spread(body, function(value)
    return value.op == "phi" and value.block == head
  end)
  local always, calls, folded, nests = find_unconditional(body), 0, 0, false
  for _, block in ipairs(body) do
    nests = nests or block ~= head and block.loops or false
    for _, value in ipairs(block) do
      if changing[value] and not unknown[value] then
        folded = folded + (CHEAP[value.op] and 1 or math.huge)
      elseif changing[value] and always[block] and LONG_FUNCTIONS[value.callee] then
        calls = calls + 1
      end
    end
  end
  local counter = head[1] and head[1].op == "counter" and head[1]
  local short = counter and not nests and counter.most - (counter.least + 0.0) < FEW_STEPS
  return not short and calls > 0 and folded > 0 and folded <= calls * CHEAP_FOR_EACH_CALL
end

---Gives each block its `order`, and each loop's head `has_barrier` and `rolled`.
---@param graph gpu.compiler.Graph
return function(graph)
  local blocks, barriers, calls = graph.blocks, { [0] = 0 }, { [0] = 0 }
  for order, block in ipairs(blocks) do
    block.order, barriers[order], calls[order] = order, barriers[order - 1], calls[order - 1]
    for _, value in ipairs(block) do
      barriers[order] = barriers[order] + (value.op == "barrier" and 1 or 0)
      calls[order] = calls[order] + (LONG_FUNCTIONS[value.callee] and 1 or 0)
    end
  end
  local unknown
  for order, head in ipairs(blocks) do
    local last = head.loops and head.sources[2] and head.sources[2].order
    head.has_barrier = last and barriers[last] > barriers[order - 1] or nil
    if last and calls[last] > calls[order - 1] then
      unknown = unknown or spread(blocks, is_unknown)
      head.rolled = stays_rolled(head, find_body(head, blocks), unknown)
    end
  end
end

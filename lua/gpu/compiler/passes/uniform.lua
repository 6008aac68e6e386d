-- For a kernel with barriers: finds what can differ between the items of a group, refuses a barrier
-- that only some would reach, and plans how an item that has failed keeps up with the others.
--
-- Such an item cannot return. It goes on, with its accesses `guarded`. From a loop that it might
-- never leave, or from `error`, it takes the block's `escape` to where the group meets again.

local Graph = require "gpu.compiler.ir.graph"
local operations = require "gpu.compiler.ir.operations"
local simplify = require "gpu.compiler.passes.simplify"

---Sets `meeting`, the nearest block that every way to the end passes, where there is a way.
---@param last gpu.compiler.Node
local function find_meetings(last)
  local order = {}
  local function visit(block)
    block.finishes = true
    for _, source in ipairs(block.sources) do
      if not source.finishes then
        visit(source)
      end
    end
    order[#order + 1] = block
    block.rank = #order
  end
  visit(last)
  last.meeting = last
  repeat
    local changed = false
    for index = #order - 1, 1, -1 do
      local block, meeting = order[index], nil
      for _, other in ipairs(Graph.successors(block)) do
        meeting = meeting or other.meeting and other
        while other.meeting and other ~= meeting do
          if other.rank < meeting.rank then
            other = other.meeting
          else
            meeting = meeting.meeting
          end
        end
      end
      changed, block.meeting = changed or block.meeting ~= meeting, meeting
    end
  until not changed
end

---Marks the blocks that the items run apart after a branch.
---@param branch gpu.compiler.Node
local function diverge(branch)
  local stack, seen, meeting = Graph.successors(branch), {}, branch.meeting
  for _, phi in ipairs(meeting and meeting.phis or {}) do
    phi.varying = true
  end
  while stack[1] do
    local block = table.remove(stack)
    if block ~= meeting and not seen[block] then
      seen[block], block.apart, block.escape = true, block.apart or branch, block.escape or meeting
      table.move(Graph.successors(block), 1, 2, #stack + 1, stack)
    end
  end
end

---@param value gpu.compiler.Value
---@return boolean
local function varies(value)
  local found = operations[value.op].varies or false
  for _, operand in ipairs(value.op ~= "shared" and value or {}) do
    found = found or operand.varying or false
  end
  if value.op == "load" then
    simplify.each_memory(value[1], function(memory)
      found = found or memory.written or false
    end)
  end
  return found
end

---@param graph gpu.compiler.Graph
local function spread(graph)
  repeat
    local changed = false
    for _, block in ipairs(graph.blocks) do
      for _, list in ipairs({ block.phis, block }) do
        for _, value in ipairs(list) do
          if not value.varying and (block.apart and value.op ~= "shared" or varies(value)) then
            value.varying, changed = true, true
          end
        end
      end
      if block.exit == "branch" and block.condition.varying and not block.diverges then
        block.diverges, changed = true, true
        diverge(block)
      end
    end
  until not changed
end

---@param block gpu.compiler.Node
---@return boolean whether it jumps back to a loop that wrong values could keep going
local function may_spin(block)
  local head = Graph.goes_back(block) and block.target
  local counter = head and head.counted and head[1]
  local ends = counter and counter.op == "counter" and counter.most - (counter.least + 0.0) < 2 ^ 32
  return head and not ends or false
end

---@param graph gpu.compiler.Graph
return function(graph)
  local last = graph.blocks[#graph.blocks]
  if last.exit == "return" then
    find_meetings(last)
  end
  spread(graph)
  local can_fail = false
  for _, block in ipairs(graph.blocks) do
    for _, value in ipairs(block) do
      if value.op == "barrier" and block.apart then
        local place = block.apart.exit_place
        graph.place = value.place
        local format = "this barrier depends on the condition at %s:%d, which can differ within a "
          .. "group; move it to where every item passes"
        graph:refuse(format, place.file, place.line)
      elseif value.op == "check" and value.varying then
        value.goes_on, can_fail, graph.guarded = true, true, graph.guarded or value.guards_all
        simplify.each_memory(value.memory or {}, function(memory)
          memory.guarded = true
        end)
      end
    end
  end
  for _, block in ipairs(graph.blocks) do
    can_fail = can_fail or graph.loop_steps ~= nil and Graph.goes_back(block)
  end
  for _, block in ipairs(graph.blocks) do
    local may_stop = can_fail and may_spin(block) or graph.loop_steps and Graph.goes_back(block)
    if block.apart and (block.exit == "fail" or may_stop) then
      local escape = block.escape
      while escape and escape.apart do
        escape = escape.escape
      end
      block.escapes, block.way_out, graph.guarded = true, escape, true
    end
  end
  graph.goes_on = can_fail
end

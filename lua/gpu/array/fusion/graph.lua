-- The operations that a fused call holds. src/lua/held.c calls this.
--
-- Each hold and each settling leads from one state to the next, by a key that has all that a plan
-- can depend on. So a call that does what an earlier one did only follows keys, and runs the plans
-- that it finds. A call's own blocks and numbers are in two lists beside the states.

local nodes = require "gpu.array.fusion.nodes"
local plans = require "gpu.array.fusion.plans"
local primitives = require "gpu.array.primitives"

local release = primitives.release

local graph = {}

local MOST_STATES = 16384 -- that are remembered; then all are forgotten

---@class gpu.array.State
---@field next table<string, gpu.array.State> by key
---@field before? gpu.array.State where a hold has led from
---@field node? gpu.array.Node what that held
---@field steps? gpu.array.PlanStep[] of the settling that leads here
---@field held? gpu.array.Node[] what that leaves

local root, states = { next = {}, held = {} }, 0
local state, blocks, numbers, place = root, {}, {}, nil

local function start_again()
  if states > MOST_STATES then
    root, states = { next = {}, held = {} }, 0
  end
  state, blocks, numbers = root, {}, {}
end

---@param operation table a rule's description, or a gpu.array.Job
---@param ... any its target, and its operands
function graph.hold(operation, ...)
  local count = #numbers
  local key = primitives.enlist(blocks, numbers, operation, ...)
  if not state.next[key] then
    local node = nodes.describe(count, operation, ...)
    state.next[key], states = { next = {}, before = state, node = node }, states + 1
  end
  state = state.next[key]
end

---@return gpu.array.Node[]
local function list_held()
  local later, earlier = {}, state
  while not earlier.held do
    later[#later + 1], earlier = earlier.node, earlier.before
  end
  local list = table.move(earlier.held, 1, #earlier.held, 1, {})
  for index = #later, 1, -1 do
    list[#list + 1] = later[index]
  end
  return list
end

---@param demand "read"|"write"|"all"|"none" of one cell, or all that can be read, or none
---@param cell integer or 0
---@param exact boolean a cell without a buffer is dead, and not only one that has been freed
---@return boolean whether operations are still held
function graph.settle(demand, cell, exact)
  place = nil
  local liveness = primitives.liveness(blocks, exact)
  local key = demand .. cell .. " " .. liveness
  if not state.next[key] then
    local _, marks = primitives.characters(liveness)
    local steps, held = plans.make(list_held(), marks, demand, cell)
    state.next[key], states =
      { next = {}, steps = steps, held = held }, states + #steps + #held / 16
  end
  state = state.next[key]
  for _, step in next, state.steps do
    if step.run then
      place = step.place
      step.run(blocks, numbers)
    end
    for _, own in next, step.releases do
      release(blocks, own)
    end
  end
  if state.held[1] then
    return true
  end
  start_again()
  return false
end

---After a failure, frees the new buffers that are left without their values.
---@return string? place of the operation that failed
function graph.abandon()
  for cell = 1, #blocks do
    release(blocks, cell, true)
  end
  start_again()
  return place
end

return graph

-- The operations that a fused call holds. src/lua/held.c and src/lua/buffer/holding.c use this.
--
-- Each hold and each settling leads from one state to the next, by a key that has all that a plan
-- can depend on. So a call that does what an earlier one did only follows keys, and runs the plans
-- that it finds. A call's own blocks and numbers are in two lists beside the states.

local nodes = require "gpu.array.fusion.nodes"
local plans = require "gpu.array.fusion.plans"
local primitives = require "gpu.array.primitives"

local release = primitives.release

-- All states are forgotten when they outgrow their room. That is small at first, so that shapes
-- which never come again take little memory. It grows if most of the keys that have made states
-- had already made one in an earlier era, which is the time from one forgetting to the next.
local LEAST_ROOM, MOST_ROOM = 1024, 16384

---@class gpu.array.State
---@field [1] string|false the key of the last hold from here, which C follows by itself
---@field [2] gpu.array.State|false where that led
---@field next table<string, gpu.array.State> by key
---@field before? gpu.array.State where a hold has led from
---@field node? gpu.array.Node what that held
---@field steps? gpu.array.PlanStep[] of the settling that leads here
---@field held? gpu.array.Node[] what that leaves

local root, states = { false, false, next = {}, held = {} }, 0
local room, era, new_keys, old_keys = LEAST_ROOM, 1, 0, 0
local eras, remembered = {}, 0 -- the era in which each key last made a state; how many keys that is
local blocks, numbers, place = {}, {}, nil

local STATE = 1
local graph = { root, blocks, numbers } ---@type any

local function start_again()
  primitives.release_all(blocks)
  graph[STATE] = root
  if states > room and old_keys > new_keys then
    room = math.min(2 * states, MOST_ROOM)
  end
  if states > room then
    root, states = { false, false, next = {}, held = {} }, 0
    graph[STATE], era, new_keys, old_keys = root, era + 1, 0, 0
    if remembered > MOST_ROOM then
      eras, remembered = {}, 0
    end
  end
end

---@param key string of a hold that has made a state
local function count_key(key)
  if not eras[key] then
    new_keys, remembered = new_keys + 1, remembered + 1
  elseif eras[key] < era then
    old_keys = old_keys + 1
  end
  eras[key] = era
end

---@param key string
---@param count integer of the numbers before this operation's
---@param operation table|true a rule's description, a gpu.array.Job, or a copy
---@param ... any its target, and its operands
function graph.hold(key, count, operation, ...)
  local state = graph[STATE] ---@type table
  if not state.next[key] then
    local node = nodes.describe(count, operation, ...)
    state.next[key], states = { false, false, next = {}, before = state, node = node }, states + 1
    count_key(key)
  end
  state[1], state[2], graph[STATE] = key, state.next[key], state.next[key]
end

---@return gpu.array.Node[]
local function list_held()
  local later, earlier = {}, graph[STATE]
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
  local state, liveness = graph[STATE], primitives.liveness(blocks, exact)
  local key = demand .. cell .. " " .. liveness
  if not state.next[key] then
    local _, marks = primitives.characters(liveness)
    local steps, held = plans.make(list_held(), marks, demand, cell)
    state.next[key], states =
      { false, false, next = {}, steps = steps, held = held }, states + #steps + #held / 16
  end
  state = state.next[key]
  graph[STATE] = state
  for index = 1, #state.steps do
    local step = state.steps[index]
    if step.run then
      place = step.place
      step.run(blocks, numbers)
    end
    release(blocks, step.releases)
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
  start_again()
  return place
end

return graph

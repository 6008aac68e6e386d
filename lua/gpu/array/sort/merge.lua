-- The schedule of kernels/tuned/sort/merge.cl: tiles are sorted in local memory, and then merged.

local devices = require "gpu.array.devices"
local launches = require "gpu.array.sort.launches"
local primitives = require "gpu.array.primitives"
local tables = require "gpu.array.tables"
local types = require "gpu.array.types"

local divide_up, launch, quotient = devices.divide_up, primitives.launch, primitives.quotient

local merge = {}

-- The keys of an item: on a GPU; there, for the shortest rows, and where that makes a row of narrow
-- keys fit a tile; on a CPU.
local STEPS, FEWER_STEPS, MORE_STEPS, CPU_STEPS = 9, 3, 17, 2048
-- Up to FEW_KEYS in all, a launch costs more than its work, so it merges WAYS stretches at once.
local FEW_KEYS, WAYS = 2 ^ 17, 8
local PROBES = 16

---@param task gpu.array.Sort
---@return integer steps
---@return integer ways that each launch merges
---@return integer launches that merge
function merge.measure(task)
  local group, steps = task.device.group, STEPS
  if group == 1 then
    steps = CPU_STEPS
  elseif task.length <= 2 * FEWER_STEPS then
    steps = FEWER_STEPS
  elseif types.size[task.element] < 8 and task.length > group * STEPS then
    steps = task.length <= group * MORE_STEPS and MORE_STEPS or STEPS
  end
  local ways, width, count = task.rows * task.length <= FEW_KEYS and WAYS or 2, group * steps, 0
  while width < task.length do
    width, count = width * ways, count + 1
  end
  return steps, ways, count
end

---@param groups integer
---@param kernel lightuserdata
---@param words integer[]
---@return gpu.array.Sorter
local function sorter(groups, kernel, words)
  return function(values, positions, keys, given)
    launch(kernel, groups, values, positions, keys, given, words)
  end
end

---@param task gpu.array.Sort
---@param steps integer
---@return gpu.array.Sorter
local function sort_tiles(task, steps)
  local group = task.device.group
  local tiles = divide_up(task.length, group * steps)
  local together = group == 1 and quotient(steps, task.length)
    or math.max(quotient(group, divide_up(task.length, steps)), 1)
  local packs = divide_up(task.rows, together)
  task = tables.with(task, { alone = group > 1 and math.min(together, task.rows) == 1 })
  return sorter(
    packs * tiles,
    launches.prepare(task, "merge", "sort_tiles", steps, together, packs)
  )
end

---@param task gpu.array.Sort on a CPU, its rows fit a tile
---@return gpu.array.Sorter
function merge.plan(task)
  local steps, ways, count = merge.measure(task)
  local group = task.device.group
  local width = group * steps
  return launches.chain(task, count + 1, function(part, index)
    if index == 1 then
      return sort_tiles(part, steps)
    end
    local name, base, groups = "merge_many", 2, divide_up(task.rows * task.length, group)
    if ways == 2 then
      name, base, groups = "merge_pairs", PROBES, task.rows * divide_up(task.length, group * steps)
    end
    local coarsest, merged = 1, width
    while coarsest * base <= merged do
      coarsest = coarsest * base
    end
    width = width * ways
    return sorter(groups, launches.prepare(part, "merge", name, steps, merged, coarsest))
  end)
end

return merge

-- Chooses how rows are sorted. docs/sorting.md describes the schedules.

local devices = require "gpu.array.devices"
local launches = require "gpu.array.sort.launches"
local merge = require "gpu.array.sort.merge"
local primitives = require "gpu.array.primitives"
local radix = require "gpu.array.sort.radix"
local tables = require "gpu.array.tables"
local types = require "gpu.array.types"

local divide_up, launch, with = devices.divide_up, primitives.launch, tables.with
local new, discard = primitives.new, primitives.discard

local schedules = {}

-- A model of a large GPU, in microseconds: one launch that merges, and the launches of one pass of
-- the radix sort; sorting a key in a tile, and one such pass over a key; moving a byte, and the
-- least that merging a key takes.
local MERGE_LAUNCH, RADIX_LAUNCHES, TILE_KEY, RADIX_KEY = 4.5, 11, 24e-6, 6e-6
local BYTE, MERGE_KEY = 0.35e-6, 4.8e-6
local LONGEST_MERGE = 2 ^ 28

-- Choosing chunks first pays for rows this many times as long as what is kept, once there are
-- enough keys to outweigh its launches.
local SELECTIVE, MANY_KEYS = 32, 2 ^ 17
local CPU_STEPS = 32

---@param task gpu.array.Sort
---@return boolean
local function suits_merging(task)
  local _, _, merges = merge.measure(task)
  if merges == 0 or task.device.group == 1 or task.length > LONGEST_MERGE then
    return merges == 0
  end
  local size, total = types.size[task.element], task.rows * task.length
  local moving = total * math.max(2 * (size + (task.positions and 4 or 0)) * BYTE, MERGE_KEY)
  local pass = total * RADIX_KEY * (size == 8 and 1.55 or 1) * (task.positions and 1.55 or 1)
  local comparing = task.element == "f64" and 1.4 or 1
  local copying = (radix.is_dense(task, task.from) and 0 or 1)
    + (radix.is_dense(task, task.to) and 0 or 1)
  return (1 + merges) * MERGE_LAUNCH + (total * TILE_KEY + merges * moving) * comparing
    <= size * (RADIX_LAUNCHES + pass) + copying * (MERGE_LAUNCH + moving)
end

---Sorts only the chunks of each row that can hold its first keys: kernels/tuned/sort/select.cl.
---@param task gpu.array.Sort
---@return gpu.array.Sorter
local function plan_selection(task)
  local context, group, rows, keep = task.device.context, task.device.group, task.rows, task.keep
  local width, lanes, steps = 4, 1, group == 1 and CPU_STEPS or 1
  while 2 * width * width * keep < task.length do
    width = 2 * width
  end
  -- Eight lanes read a whole sector of memory together; more are only for long chunks.
  local most_lanes = launches.is_across(task, task.from) and 1 or group
  while lanes < most_lanes and lanes * (lanes < 8 and 4 or 32) < width do
    lanes = 2 * lanes
  end
  local chunks, candidates = divide_up(task.length, width), keep * width
  local firsts_side, chosen_side = launches.dense(task, chunks), launches.dense(task, keep)
  local gathered_side = launches.dense(task, candidates)

  local finding = with(task, { keep = chunks, to = firsts_side })
  local find, find_words = launches.prepare(finding, "select", "find_firsts", steps, width, lanes)
  local choose = schedules.sort(
    with(task, { length = chunks, from = firsts_side, to = chosen_side, values = false })
  )
  local arrange = keep > 1
    and schedules.sort(with(task, {
      element = "u64",
      length = keep,
      from = chosen_side,
      to = chosen_side,
      descending = false,
      positions = false,
    }))
  local gathering = with(task, { keep = candidates, to = gathered_side })
  local gather, gather_words = launches.prepare(gathering, "select", "gather_chunks", steps, width)
  local finish =
    schedules.sort(with(task, { length = candidates, from = gathered_side, given = true }))
  local find_groups = divide_up(rows * chunks * lanes, group * steps)
  local gather_groups = divide_up(rows * candidates, group * steps)

  return function(values, positions, keys)
    local firsts = new(context, task.element, rows * chunks)
    local chosen = new(context, "u64", rows * keep)
    launch(find, find_groups, firsts, false, keys, false, find_words)
    choose(false, chosen, firsts, false)
    discard(firsts)
    if arrange then
      arrange(chosen, false, chosen, false)
    end
    local gathered = new(context, task.element, rows * candidates)
    local given = new(context, task.position, rows * candidates)
    launch(gather, gather_groups, gathered, given, keys, false, gather_words, chosen)
    finish(values, positions, gathered, given)
    discard(chosen)
    discard(gathered)
    discard(given)
  end
end

---@param task gpu.array.Sort
---@return gpu.array.Sorter
function schedules.sort(task)
  return suits_merging(task) and merge.plan(task) or radix.plan(task)
end

---@param task gpu.array.Sort that writes both values and positions
---@return gpu.array.Sorter
function schedules.select(task)
  local is_large = task.rows * task.length > (task.device.group == 1 and 0 or MANY_KEYS)
  return is_large and task.length >= SELECTIVE * task.keep and plan_selection(task)
    or schedules.sort(task)
end

return schedules

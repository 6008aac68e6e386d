-- The schedule of kernels/tuned/sort/radix.cl: a pass for each byte of the keys, from the lowest.

local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local launches = require "gpu.array.sort.launches"
local primitives = require "gpu.array.primitives"
local tables = require "gpu.array.tables"
local types = require "gpu.array.types"

local append, divide_up, launch = tables.append, devices.divide_up, primitives.launch
local new, discard = primitives.new, primitives.discard

local radix = {}

local DIGITS = 256
local KERNELS = { "count_digits", "sum_counts", "scatter" }
-- The totals that a group of `scatter` adds up itself, to spare a launch while the groups are few.
local MOST_TOPS, FEW_GROUPS = 32, 1024

---@param task gpu.array.Sort
---@param parts integer of a row
---@return integer levels of running sums
---@return integer bits of the number of parts in a band
---@return integer bands
local function choose_levels(task, parts)
  local on_cpu, few = task.device.group == 1, task.rows * parts <= FEW_GROUPS
  if not on_cpu and parts > 1 and parts <= (few and MOST_TOPS or 4) then
    return 0, 0, parts
  end
  local bits, width = 0, 1
  while width < parts and (on_cpu or not few and parts <= MOST_TOPS or width * width < parts) do
    bits, width = bits + 1, width * 2
  end
  local bands = divide_up(parts, width)
  return (few or bands == 1) and 1 or 2, bits, bands
end

---@param task gpu.array.Sort whose rows are dense on both sides, and kept whole
---@return gpu.array.Sorter
local function plan_dense(task)
  local context, size, rows = task.device.context, types.size[task.element], task.rows
  local steps = task.device.group == 1 and 65536 or size == 8 and 12 or 16
  local program = launches.open(task, "radix", KERNELS, steps)
  local parts, flip = divide_up(task.length, task.device.group * steps), launches.flip(task)
  local levels, bits, bands = choose_levels(task, parts)
  local width, tops = math.floor(2 ^ bits), levels == 2 and 1 or bands
  local run = launches.chain(task, size, function(part, index)
    local counting = { task.length, parts, flip, 8 * (index - 1) }
    local sums, mode = { levels, bits, bands, tops }, launches.mode(part)
    return function(values, positions, keys, given, counts, totals, starts)
      launch(program.count_digits, rows * parts, counts, keys, counting)
      if totals then
        launch(program.sum_counts, rows * bands, totals, counts, parts, width, bands)
      end
      if starts then
        launch(program.sum_counts, rows, starts, totals, bands, bands, 1)
      end
      local top, groups = starts or totals or counts, rows * parts
      launch(
        program.scatter,
        groups,
        values,
        positions,
        keys,
        given,
        top,
        counts,
        totals,
        sums,
        counting,
        mode
      )
    end
  end)
  return function(values, positions, keys, given)
    local fine = new(context, task.position, rows * parts * DIGITS)
    local coarse = levels > 0 and new(context, task.position, rows * bands * DIGITS)
    local top = levels > 1 and new(context, task.position, rows * DIGITS)
    run(values, positions, keys, given, fine, coarse, top)
    discard(fine)
    if coarse then
      discard(coarse)
    end
    if top then
      discard(top)
    end
  end
end

---@param task gpu.array.Sort
---@param side gpu.array.Side
---@return boolean dense
function radix.is_dense(task, side)
  local walk = primitives.merge(false, task.outer, side.strides)
  return side.step == 1 and (task.rows == 1 or walk.rank == 1 and walk[2] == task.length)
end

---@param task gpu.array.Sort
---@param length integer
---@param to gpu.array.Side
---@param from gpu.array.Side
---@return fun(target: gpu.Buffer, source: gpu.Buffer) copy of the first keys of each row
local function plan_copy(task, length, to, from)
  local shape = append(task.outer, length)
  local to_strides, from_strides = append(to.strides, to.step), append(from.strides, from.step)
  return function(target, source)
    target = primitives.view(target, shape, to_strides)
    source = primitives.view(source, shape, from_strides)
    primitives.copy(target, source)
    target:free()
    source:free()
  end
end

---@param task gpu.array.Sort
---@return gpu.array.Sorter
function radix.plan(task)
  local dense, context = launches.dense(task, task.length), task.device.context
  local sort = plan_dense(tables.with(task, { from = dense, to = dense, keep = task.length }))
  local total, is_one_pass = task.rows * task.length, types.size[task.element] == 1
  local gather = plan_copy(task, task.length, dense, task.from)
  local spread = plan_copy(task, task.keep, task.to, dense)
  local gathers = not radix.is_dense(task, task.from)
  local spreads = task.keep < task.length or not radix.is_dense(task, task.to)
  return function(values, positions, keys, given)
    local source, sorted, moved = keys, values, positions
    if gathers or is_one_pass and values == keys and not spreads then
      source = new(context, task.element, total)
      gather(source, keys)
    end
    if spreads then
      sorted = values and new(context, task.element, total)
      moved = positions and new(context, "i64", total)
    end
    sort(sorted, moved, source, given)
    copies.release(source, keys)
    if spreads and values then
      spread(values, sorted --[[@as gpu.Buffer]])
      discard(sorted --[[@as gpu.Buffer]])
    end
    if spreads and positions then
      spread(positions, moved --[[@as gpu.Buffer]])
      discard(moved --[[@as gpu.Buffer]])
    end
  end
end

return radix

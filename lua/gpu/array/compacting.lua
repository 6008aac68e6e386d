-- Keeping the elements that a mask marks, or one of each run of equals: the schedule of
-- kernels/tuned/compact.cl.

local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local compacting = {}

local DIFFERS = "a ~= b and (a == a or b == b)"

---@param flags gpu.Buffer
---@param source gpu.Buffer|false
---@param runs? boolean the flags are the sorted elements themselves
---@return function routine
local function prepare(flags, source, runs)
  local device, count, element = devices.of(flags), flags.count, source and source.type or "i64"
  local walk = source and not source.dense and primitives.merge(false, primitives.layout(source))
    or { rank = 0 }
  local context, steps = device.context, device.group == 1 and 8192 or 16
  local tiles = devices.divide_up(count, device.group * steps)
  local c = runs and types.computed[element] or nil
  local program = count > 0
    and devices.program(device, {
      name = runs and "unique" or source and "filter" or "nonzero",
      kernels = { "count_flags", "compact" },
      files = { "engines/layout.cl", "engines/group_scan.cl", "tuned/compact.cl" },
      operands = { runs and element or "u8", types.bits[element] },
      taken = { c },
      functions = { c and devices.scalar("differs", "a, b", DIFFERS, "bool", c, c) },
      steps = steps,
      walks = { WALK = walk.rank },
      walked = 1,
      narrow = walk.narrow,
      defines = {
        SCANNED = "uint",
        ["combine(a, b)"] = "((a) + (b))",
        POSITIONS = not source,
        RUNS = runs or false,
      },
    })
  return function(mask, given)
    if not program then
      return primitives.new(context, element, 0), runs and primitives.new(context, "i64", 0) or nil
    end
    primitives.check_may_read(context)
    local dense, counts = copies.dense(mask), primitives.new(context, "i64", tiles)
    primitives.launch(program.count_flags, tiles, counts, dense, count)
    local before = tiles > 1 and counts:cumsum() or counts
    local result = primitives.new(context, element, primitives.read_last(before) --[[@as integer]])
    local lengths = runs and primitives.new(context, "i64", result.count) or nil
    primitives.launch(
      program.compact,
      tiles,
      result,
      lengths or false,
      dense,
      given,
      before,
      count,
      walk
    )
    copies.release(before, counts)
    primitives.discard(counts)
    copies.release(dense, mask)
    return result, lengths
  end
end

local compact = primitives.remember(prepare)

---It waits.
---@param flags gpu.Buffer
---@param source gpu.Buffer|false
---@return gpu.Buffer kept the source's elements whose flag is not 0, or else their positions
function compacting.flagged(flags, source)
  return (compact(flags, source))
end

---It waits.
---@param sorted gpu.Buffer a flat, dense one
---@return gpu.Buffer firsts the first element of each run of equals
---@return gpu.Buffer lengths of those runs
function compacting.runs(sorted)
  return compact(sorted, sorted, true)
end

return compacting

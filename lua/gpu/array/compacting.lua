-- Keeping the elements that a mask marks: the schedule of kernels/tuned/compact.cl.

local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local compacting = {}

---@param flags gpu.Buffer
---@param source gpu.Buffer|false
---@return function routine
local function prepare(flags, source)
  local device, count, element = devices.of(flags), flags.count, source and source.type or "i64"
  local walk = source and not source.dense and primitives.merge(false, primitives.layout(source))
    or { rank = 0 }
  local context, steps = device.context, device.group == 1 and 8192 or 16
  local tiles = devices.divide_up(count, device.group * steps)
  local program = count > 0
    and devices.program(device, {
      name = source and "filter" or "nonzero",
      kernels = { "count_flags", "compact" },
      files = { "engines/layout.cl", "engines/group_scan.cl", "tuned/compact.cl" },
      operands = { "u8", types.bits[element] },
      steps = steps,
      walks = { WALK = walk.rank },
      walked = 1,
      narrow = walk.narrow,
      defines = { SCANNED = "uint", ["combine(a, b)"] = "((a) + (b))", POSITIONS = not source },
    })
  return function(mask, given)
    if not program then
      return primitives.new(context, element, 0)
    end
    primitives.check_may_read(context)
    local dense, counts = copies.dense(mask), primitives.new(context, "i64", tiles)
    primitives.launch(program.count_flags, tiles, counts, dense, count)
    local before = tiles > 1 and counts:cumsum() or counts
    local result = primitives.new(context, element, primitives.read_last(before) --[[@as integer]])
    primitives.launch(program.compact, tiles, result, dense, given, before, count, walk)
    copies.release(before, counts)
    primitives.discard(counts)
    copies.release(dense, mask)
    return result
  end
end

---Gives a flat buffer of the source's elements whose flag is not 0. With `false` for a source it
---gives their positions. It waits.
---@type fun(flags: gpu.Buffer, source: gpu.Buffer|false): gpu.Buffer
compacting.flagged = primitives.remember(prepare)

return compacting

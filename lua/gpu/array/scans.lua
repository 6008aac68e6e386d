-- Running sums, and what is built on them: the schedule of kernels/engines/scan.cl.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local methods = primitives.methods

local scans = {}

---@class gpu.array.Scan
---@field name string
---@field device gpu.array.Device
---@field source gpu.Buffer
---@field walk gpu.array.Walk|{rank: 0} over the source, with no dimensions if it is dense
---@field result string
---@field steps integer elements of each item
---@field tiles integer each of which a group takes

---@param name string
---@param source gpu.Buffer
---@return gpu.array.Scan
local function begin(name, source)
  local device, floats = devices.of(source), types.is_float(source.type)
  local result = floats and source.type or "i64"
  -- A tile lies in local memory; on a CPU its length bounds the rounding error of a plain loop.
  local steps = device.group == 1 and (floats and 64 or 1024) or types.size[result] == 8 and 8 or 16
  local shape, strides = primitives.layout(source)
  return {
    name = name,
    device = device,
    source = source,
    walk = source.dense and { rank = 0 } or primitives.merge(false, shape, strides),
    result = result,
    steps = steps,
    tiles = devices.divide_up(source.count, device.group * steps),
  }
end

---@param scan gpu.array.Scan
---@param kernel "totals"|"scan"|"compact"
---@param result gpu.Buffer
---@param before gpu.Buffer|false the sum up to the end of each tile
---@param kept? gpu.Buffer
local function launch(scan, kernel, result, before, kept)
  local source, walk, device = scan.source, scan.walk, scan.device
  local moved = kept and types.bits[kept.type]
  local key = scan.name
    .. kernel
    .. source.type
    .. (moved or "")
    .. walk.rank
    .. tostring(walk.narrow)
  local program = device.programs[key]
    or devices.open(device, key, {
      engine = "scan",
      name = scan.name,
      kernels = { kernel },
      combine = "function(a, b) return a + b end",
      operands = { source.type, moved },
      computed = types.computed[scan.result],
      result = scan.result,
      steps = scan.steps,
      rank = walk.rank,
      narrow = walk.narrow,
    })
  primitives.launch(
    program[kernel],
    scan.tiles,
    result,
    source,
    before,
    kept or false,
    source.count,
    walk
  )
end

---@param scan gpu.array.Scan
---@return gpu.Buffer sums a temporary, with the sum up to the end of each tile
local function sum_tiles(scan)
  local totals = primitives.temporary(scan.device.context, types.computed[scan.result], scan.tiles)
  launch(scan, "totals", totals, false)
  local sums = scans.sums(totals, primitives.temporary)
  primitives.discard(totals)
  return sums
end

---@param source gpu.Buffer
---@param make fun(context: lightuserdata, element: string, count: integer): gpu.Buffer
---@return gpu.Buffer sums
function scans.sums(source, make)
  local scan = begin("cumsum", source)
  local result = make(scan.device.context, scan.result, source.count)
  local before = scan.tiles > 1 and sum_tiles(scan)
  if scan.tiles > 0 then
    launch(scan, "scan", result, before)
  end
  if before then
    primitives.discard(before)
  end
  return result
end

---@param source gpu.Buffer
---@param flags gpu.Buffer dense, with 0 or 1 for each element
---@return gpu.Buffer kept the elements whose flag is 1
function scans.flagged(source, flags)
  local scan = begin("filter", flags)
  if scan.tiles == 0 then
    return primitives.new(scan.device.context, source.type, 0)
  end
  local before, dense = sum_tiles(scan), copies.dense(source)
  local result =
    primitives.new(scan.device.context, source.type, primitives.read_last(before) --[[@as integer]])
  launch(scan, "compact", result, before, dense)
  primitives.discard(before)
  copies.release(dense, source)
  return result
end

function methods.cumsum(...)
  primitives.check_no_more("it runs over all elements", false, 2, ...)
  return scans.sums(check.operand(1, ...), primitives.new)
end

return scans

-- cumsum and cumprod: the schedule of kernels/engines/scan.cl.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local reducing = require "gpu.array.reducing"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local divide_up, launch, methods = devices.divide_up, primitives.launch, primitives.methods

local COMBINE = { cumsum = "a + b", cumprod = "a * b" }
local NEUTRAL = { cumsum = 0, cumprod = 1 }

---@class gpu.array.Scan
---@field name "cumsum"|"cumprod"
---@field device gpu.array.Device
---@field source string the type of the elements
---@field shape integer[]
---@field strides integer[]
---@field d? integer the dimension, or all in their order
---@field result string

---@class gpu.array.ScanSchedule
---@field kernel "rows"|"columns"
---@field steps integer elements that an item holds at once
---@field chunk integer
---@field parts integer of each line
---@field groups integer
---@field few integer parts that a kernel can combine for itself
---@field segmented? boolean
---@field chained? boolean its tiles wait for each other, in one launch
---@field walks table<string, gpu.array.Walk>

---@param scan gpu.array.Scan
---@param lines gpu.array.Lines
---@return gpu.array.ScanSchedule
local function by_rows(scan, lines)
  local shape, strides, made =
    { table.unpack(scan.shape) }, { table.unpack(scan.strides) }, views.dense_strides(scan.shape)
  for _, list in next, scan.d and { shape, strides, made } or {} do
    table.insert(list, (table.remove(list, scan.d)))
  end
  local walk = primitives.merge(false, shape, strides, made)
  if walk.rank == 1 and walk[2] == 1 then
    walk = { rank = 0, narrow = walk.narrow }
  end
  local steps = primitives.quotient(64, math.max(types.size[scan.result], 4))
  local length = lines.length
  local chained = scan.device.groups_progress and lines.count == 1 and steps > 4 and length > 65536
  -- A tile that waits holds twice as much, so that enough memory is on its way meanwhile.
  steps = chained and 2 * steps or steps
  local tile = scan.device.group * steps
  local each = lines.count > 1 and primitives.quotient(tile, length) or 0
  local parts = divide_up(length, tile)
  return {
    kernel = "rows",
    steps = steps,
    segmented = each > 1,
    chained = chained,
    chunk = each > 1 and each * length or tile,
    parts = parts,
    groups = each > 1 and divide_up(lines.count, each) or lines.count * parts,
    few = 1024,
    walks = { ALONG = walk },
  }
end

---On a CPU, short parts bound the rounding error of a plain loop, and keep columns in the cache.
---@param scan gpu.array.Scan
---@param lines gpu.array.Lines
---@return gpu.array.ScanSchedule
local function by_columns(scan, lines)
  local device, count, length = scan.device, lines.count, lines.length
  local chunk = length <= 64 and 64
    or 32 * divide_up(divide_up(length, divide_up(131072, count)), 32)
  if device.group == 1 then
    local exact = not types.is_float(scan.result) and count == 1
    chunk = count >= 16 and reducing.are_rows(lines) and length or exact and 4096 or 64
  end
  chunk = device.short_loops and math.min(chunk, 8192) or chunk
  local parts = divide_up(length, chunk)
  return {
    kernel = "columns",
    steps = device.group == 1 and 1 or 8,
    chunk = chunk,
    parts = parts,
    groups = divide_up(count * parts, device.group),
    few = device.group == 1 and 4 or 16,
    walks = { ACROSS = lines.across, ALONG = lines.along },
  }
end

---@param scan gpu.array.Scan
---@param schedule gpu.array.ScanSchedule
---@param totals boolean
---@return lightuserdata
local function find_kernel(scan, schedule, totals)
  local c, ranks, narrow = types.computed[scan.result], {}, true
  local result = totals and c or scan.result
  for name, walk in next, schedule.walks do
    ranks[name], narrow = walk.rank, narrow and walk.narrow and schedule.groups < 2 ^ 18
  end
  local files =
    { "engines/layout.cl", "engines/group_scan.cl", schedule.chained and "engines/chain.cl" or nil }
  files[#files + 1] = "engines/scan.cl"
  return devices.kernel(scan.device, schedule.kernel, {
    name = scan.name,
    files = files,
    operands = { scan.source },
    taken = { c },
    computed = c,
    result = result,
    steps = schedule.steps,
    walks = ranks,
    walked = 2,
    narrow = narrow,
    defines = {
      SCANNED = "C",
      NEUTRAL = "neutral()",
      TOTALS = totals,
      CHAINED = schedule.chained or false,
      SEGMENTED = schedule.segmented or false,
    },
    functions = {
      devices.scalar("combine", "a, b", COMBINE[scan.name], c, c, c),
      devices.scalar("neutral", "", types.literal(c, NEUTRAL[scan.name]), c),
      devices.scalar("store", "a", "a", result, c),
    },
  })
end

---@param scan gpu.array.Scan of at least one element
---@return fun(result: gpu.Buffer, source: gpu.Buffer)
local function prepare(scan)
  local device, chosen = scan.device, scan.d and { [scan.d] = true }
  local lines =
    reducing.split(true, scan.shape, chosen, scan.strides, views.dense_strides(scan.shape))
  -- Either walk's last stride is the result's, which is 1 along the last dimension.
  local rows = device.group > 1 and (lines.count == 1 or lines.along[3 * lines.along.rank] == 1)
  local schedule = (rows and by_rows or by_columns)(scan, lines)
  local groups, parts, across, along =
    schedule.groups, schedule.parts, schedule.walks.ACROSS or {}, schedule.walks.ALONG
  local kernel, many = find_kernel(scan, schedule, false), parts > schedule.few
  local words = { lines.count, lines.length, parts, schedule.chunk, many and 1 or 0 }
  if parts == 1 then
    return function(result, source)
      launch(kernel, groups, result, source, false, words, across, along)
    end
  elseif schedule.chained then
    return function(result, source)
      local links = primitives.new(device.context, "u64", 4 * parts):fill(0)
      launch(kernel, groups, result, source, links, words, across, along)
      primitives.discard(links)
    end
  end
  local add_up, c, context =
    find_kernel(scan, schedule, true), types.computed[scan.result], device.context
  local shape = rows and { lines.count, parts } or { parts, lines.count }
  local sum = many
    and prepare({
      name = scan.name,
      device = device,
      source = c,
      shape = shape,
      strides = views.dense_strides(shape),
      d = rows and 2 or 1,
      result = c,
    })
  return function(result, source)
    local totals = primitives.new(context, c, shape)
    launch(add_up, groups, totals, source, false, words, across, along)
    if sum then
      local sums = primitives.new(context, c, shape)
      sum(sums, totals)
      primitives.discard(totals)
      totals = sums
    end
    launch(kernel, groups, result, source, totals, words, across, along)
    primitives.discard(totals)
  end
end

---@param name "cumsum"|"cumprod"
---@param source gpu.Buffer
---@param d? integer
---@return fun(source: gpu.Buffer): gpu.Buffer
local function make_routine(name, source, d)
  local device, result, shape, strides =
    devices.of(source), types.of_totals(source.type), primitives.layout(source)
  local scan = {
    name = name,
    device = device,
    source = source.type,
    shape = shape,
    strides = strides,
    d = d,
    result = result,
  }
  local run, made = source.count > 0 and prepare(scan), d and shape or { source.count }
  return function(given)
    local sums = primitives.new(device.context, result, made)
    if run then
      run(sums, given)
    end
    return sums
  end
end

---@param name "cumsum"|"cumprod"
---@param ... any
---@return function routine
local function accumulate(name, ...)
  local source = check.operand(1, ...)
  local d = select(2, ...) ~= nil and check.dimension(#source.shape, "", 2, ...) or nil
  primitives.check_no_more("it goes along one dimension", true, 3, ...)
  return make_routine(name, source, d)
end

function methods.cumsum(...)
  return accumulate("cumsum", ...)
end

function methods.cumprod(...)
  return accumulate("cumprod", ...)
end

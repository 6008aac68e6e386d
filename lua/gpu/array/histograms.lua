-- histogram: its edges, and the schedule of kernels/tuned/histogram.cl.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local making = require "gpu.array.making"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local methods, refuse = primitives.methods, primitives.refuse

local MOST_BINS = 2 ^ 30

local count_between = primitives.remember(function(source, edges, even)
  local device, count, bins, c = devices.of(source), source.count, edges.count - 1, edges.type
  local walk = primitives.merge(true, primitives.layout(source))
  walk = walk.rank == 1 and walk[2] == 1 and { rank = 0 } or walk
  local steps, room =
    device.group == 1 and 1 or 4, bins <= 1024 and 1024 or bins <= 7168 and 7168 or 0
  -- Each group ends by adding all its bins, so it should count many more elements than that.
  local rounds = device.group == 1 and 65536
    or math.max(devices.divide_up(count, 2097152), devices.divide_up(math.min(bins, room), 1024))
  rounds = math.min(rounds, device.short_loops and 256 or 65536)
  local kernel = count > 0
    and devices.kernel(device, "histogram", {
      name = "histogram",
      files = { "engines/layout.cl", "tuned/histogram.cl" },
      operands = { source.type },
      taken = { c },
      computed = c,
      steps = steps,
      walks = { WALK = walk.rank },
      walked = 1,
      narrow = walk.narrow,
      defines = { EVEN = even, ROOM = room },
    })
  local groups = devices.divide_up(count, device.group * steps * rounds)
  return function(a, between)
    local counts = primitives.new(device.context, "i64", bins):fill(0)
    if kernel then
      primitives.launch(kernel, groups, counts, a, between, count, rounds, bins, walk)
    end
    return counts, between
  end
end)

---@param a gpu.Buffer
---@param ... any
---@return number low
---@return number high
local function check_range(a, ...)
  local low, high = 0, 1
  if select(3, ...) ~= nil or select(4, ...) ~= nil then
    low, high = primitives.check_number(3, ...), primitives.check_number(4, ...)
  elseif a.count > 0 then
    local ends = { a:min(), a:max() }
    for index, value in next, ends do
      ends[index] = value == true and 1
        or a.type == "u64" and value < 0 and value + 2 ^ 64
        or value
        or 0
    end
    low, high = ends[1] + 0.0, ends[2] + 0.0
  end
  if high - low < 0 or (high - low) - (high - low) ~= 0 then
    local range = "the range from " .. low .. " to " .. high
    refuse(3, range .. " must be finite and rising; give one, as in b:histogram(bins, low, high)")
  end
  return low == high and low - 0.5 or low, low == high and high + 0.5 or high
end

---@param a gpu.Buffer
---@param element string
---@param ... any
---@return gpu.Buffer edges a new buffer
local function check_edges(a, element, ...)
  local given = select(2, ...)
  primitives.check_no_more("edges need no range", true, 3, ...)
  given = type(given) == "table" and primitives.from_table(devices.of(a).context, given, element)
    or check.beside(a, 2, ...)
  if #given.shape ~= 1 or #given < 2 or #given > MOST_BINS then
    refuse(2, "a list of 2 to 2^30 edges expected, got " .. check.describe(given))
  end
  local edges = check.real(2, given):convert(element)
  if not edges:sub(2):ge(edges:sub(1, -2)):all() then
    refuse(2, "the edges must be in rising order; sort them")
  end
  return edges
end

function methods.histogram(...)
  local a, bins = check.real(1, check.operand(1, ...)), select(2, ...)
  local device = devices.of(a)
  local element = types.is_float(a.type) and types.computed[a.type] or device.f64 and "f64" or "f32"
  if type(bins) == "table" or primitives.is_buffer(bins) then
    return count_between(a, check_edges(a, element, ...), false)
  end
  bins = primitives.check_integer(2, ...)
  if bins < 1 or bins > MOST_BINS then
    refuse(2, "from 1 to 2^30 bins expected, got " .. bins)
  end
  primitives.check_no_more("put adds weights", true, 5, ...)
  local low, high = check_range(a, ...)
  check.fits(3, element, low)
  check.fits(4, element, high)
  local make_edges = making.spaced(device, element, low, high, bins + 1)
  local function routine(source)
    return count_between(source, make_edges(), true)
  end
  if select(3, ...) == nil then -- the range is that of these very elements
    return routine(a)
  end
  return routine
end

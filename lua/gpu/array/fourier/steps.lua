-- One step of a transform, over neighbouring dimensions: by the vendor's library where that can,
-- and else by our own kernels.

local devices = require "gpu.array.devices"
local kernels = require "gpu.array.fourier.kernels"
local primitives = require "gpu.array.primitives"
local tables = require "gpu.array.tables"
local tasks = require "gpu.array.tasks"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local discard, new, with = primitives.discard, primitives.new, tables.with

local steps = {}

local MOST_SHORT = 256 -- points, which fit one pass in any type and layout
-- A radix of more bytes spills from the registers, which shows once there are many elements.
local MOST_HELD, MANY = 208, 2 ^ 18
-- cuFFT is slow on many rows of up to so few points, and on many columns of at least so many.
local MOST_TINY, LEAST_LONG, LEAST_LONG_REAL = 4, 65536, 2048

---@class gpu.array.FourierStep
---@field device gpu.array.Device
---@field kind "fft"|"ifft"|"rfft"|"irfft" a real one is so along `last` alone
---@field element "c64"|"c128"
---@field from integer[] the shape of its dense source
---@field to integer[] that of its result, which differs only along `last`
---@field first integer dimension
---@field last integer
---@field length integer of the transform along `last`
---@field is_real boolean the source is
---@field is_shifted? boolean the source may start between two complex elements
---@field divisor integer

---@param step gpu.array.FourierStep
---@param d integer one of its dimensions
---@return gpu.array.FourierLines lines of its work along that, which starts with the last
local function lines_of(step, d)
  local starts, ends = d == step.last, d == step.first
  local half = step.kind == "irfft" and "HALF" or "WHOLE"
  return {
    device = step.device,
    element = step.element,
    outer = views.count({ table.unpack(step.to, 1, d - 1) }),
    inner = views.count({ table.unpack(step.to, d + 1) }),
    given = step.from[d],
    length = starts and step.length or step.to[d],
    kept = step.to[d],
    load = starts and step.is_real and "REAL" or half,
    store = step.kind == "irfft" and "REAL" or "WHOLE",
    conjugates = (step.kind == "ifft" or step.kind == "irfft") and 3 or 0,
    divisor = ends and step.divisor or 1,
    shape = step.to,
  }
end

---@param step gpu.array.FourierStep
---@return gpu.array.Transform
local function plan_own(step)
  local list = {}
  for d = step.last, step.first, -1 do
    list[#list + 1] = kernels.plan(lines_of(step, d))
  end
  return kernels.chain(list)
end

---The library reads lines of exactly its length and type, and a real transform may spoil them.
---@param step gpu.array.FourierStep
---@param interleaved boolean
---@return function? prepare gives a temporary copy of the source, already divided
local function plan_preparation(step, interleaved)
  local lines, kind = lines_of(step, step.last), step.kind
  local wanted = kind == "irfft" and primitives.quotient(step.length, 2) + 1 or step.length
  local differs = kind == "irfft" or lines.given ~= wanted
  if differs or step.is_real and (kind ~= "rfft" or interleaved or step.is_shifted) then
    local store = kind == "rfft" and "REAL" or "WHOLE"
    lines = with(lines, { kept = wanted, store = store, conjugates = 0, divisor = step.divisor })
    lines.shape = (kind == "fft" or kind == "ifft") and step.to or nil
    return kernels.carry(lines)
  end
end

---@param step gpu.array.FourierStep
---@param count integer of transforms
---@param interleaved boolean
---@return (fun(source: gpu.Buffer): gpu.Buffer?)? transform unless there is no library
local function plan_library(step, count, interleaved)
  local device, kind = step.device, step.kind
  local task = { kind = kind, type = step.element, count = count, interleaved = interleaved }
  for d = step.first, step.last do
    task[#task + 1] = d == step.last and step.length or step.to[d] > 1 and step.to[d] or nil
  end
  local bytes, reason, level = primitives.measure_task(device.context, task)
  if not bytes then
    return tasks.log(level, "fft on " .. device.id .. " uses the built-in kernels: " .. reason)
  end
  local prepare, divide = plan_preparation(step, interleaved), nil
  if not prepare and step.divisor > 1 then
    divide =
      kernels.carry(with(lines_of(step, step.last), { conjugates = 0, divisor = step.divisor }))
  end
  local in_place = prepare and (kind == "fft" or kind == "ifft")
  local element = kind == "irfft" and types.real[step.element] or step.element
  return function(source)
    source = prepare and prepare(source) or source
    local result = in_place and source or new(device.context, element, step.to)
    local failure = tasks.queue(task, { a = source, b = result }, bytes)
    if prepare and not in_place then
      discard(source)
    end
    if failure then
      discard(result)
      return tasks.log(
        "warning",
        "fft on " .. device.id .. " uses the built-in kernels: " .. failure
      )
    end
    return divide and divide(result, result) or result
  end
end

---The second half of a real line's transform mirrors the first, so the library does only that one.
---@param step gpu.array.FourierStep an `fft` or `ifft` of one dimension
---@param count integer of transforms
---@return (fun(source: gpu.Buffer): gpu.Buffer?)? transform unless there is no library
local function plan_mirrored(step, count)
  local to, kept = { table.unpack(step.to) }, primitives.quotient(step.length, 2) + 1
  to[step.last] = kept
  local first = plan_library(with(step, { kind = "rfft", to = to, divisor = 1 }), count, false)
  if not first then
    return nil
  end
  local whole = { load = "HALF", given = kept, conjugates = step.kind == "ifft" and 2 or 0 }
  local mirror = kernels.carry(with(lines_of(step, step.last), whole))
  return function(source)
    local half = first(source)
    local result = half and mirror(half)
    if half then
      discard(half)
    end
    return result
  end
end

---@param source gpu.Buffer
---@param shape integer[] of a dense buffer
---@param a integer
---@param b integer
---@return gpu.Buffer copy with those two dimensions exchanged
local function exchanged(source, shape, a, b)
  local lengths, strides = { table.unpack(shape) }, views.dense_strides(shape)
  lengths[a], lengths[b], strides[a], strides[b] = lengths[b], lengths[a], strides[b], strides[a]
  local view = primitives.view(source, lengths, strides)
  local copy = new(devices.of(source).context, source.type, lengths)
  primitives.copy(copy, view)
  view:free()
  return copy
end

---Gives the library rows: the step's dimension changes places with the last, and back.
---@param step gpu.array.FourierStep of one dimension
---@return gpu.array.Transform
local function plan_exchanged(step)
  local d, rank = step.last, #step.to
  local from, to = { table.unpack(step.from) }, { table.unpack(step.to) }
  from[d], from[rank], to[d], to[rank] = from[rank], from[d], to[rank], to[d]
  return kernels.chain({
    function(source)
      return exchanged(source --[[@as gpu.Buffer]], step.from, d, rank)
    end,
    steps.plan(with(step, { from = from, to = to, first = rank, last = rank, is_shifted = false })),
    function(source)
      return exchanged(source --[[@as gpu.Buffer]], to, d, rank)
    end,
  })
end

---@param step gpu.array.FourierStep of one dimension
---@return boolean whether our own passes take less than the library and its copies would
local function suits_own(step)
  local factors = kernels.factors(step.length)
  return factors ~= nil
    and (factors[1] * types.size[step.element] <= MOST_HELD or views.count(step.to) < MANY)
end

---@param step gpu.array.FourierStep
---@param inner integer
---@return boolean whether our own kernels take one launch, and the library two or a slow one
local function is_short(step, inner)
  local is_direct = step.length == step.from[step.last]
    and (step.kind == "fft" and not step.is_real or step.kind == "rfft" and inner == 1)
  local is_tiny = step.length <= MOST_TINY and step.element == "c64"
  return (not is_direct or is_tiny and views.count(step.to) >= MANY)
    and step.first == step.last
    and step.length <= MOST_SHORT
    and suits_own(step)
end

---@param step gpu.array.FourierStep whose lines are columns
---@return boolean whether the library would take longer than for rows and two copies
local function is_long(step)
  return step.first == step.last
    and step.length >= (step.is_real and LEAST_LONG_REAL or LEAST_LONG)
    and views.count(step.from) >= 4 * MANY
end

---@param step gpu.array.FourierStep with a result that is not empty
---@return gpu.array.Transform
function steps.plan(step)
  local outer, inner = lines_of(step, step.first).outer, lines_of(step, step.last).inner
  local has_library = step.device.has_transforms and step.length > 1 and not is_short(step, inner)
  if has_library and outer > 1 and inner > 1 then
    local is_awkward = step.first == step.last and not suits_own(step)
    return is_awkward and plan_exchanged(step) or plan_own(step)
  elseif not has_library then
    return plan_own(step)
  elseif inner > 1 and is_long(step) then
    return plan_exchanged(step)
  end
  local mirrors = step.is_real and step.kind ~= "rfft" and step.first == step.last and inner == 1
  local library, own
  return function(source)
    local result
    if not primitives.is_recording() then -- a recording holds only kernels
      if library == nil then
        library = (mirrors and plan_mirrored or plan_library)(step, outer * inner, inner > 1)
          or false
      end
      result = library and library(source --[[@as gpu.Buffer]])
    end
    if result then
      return result
    end
    own = own or plan_own(step)
    return own(source)
  end
end

return steps

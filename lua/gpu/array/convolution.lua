-- convolve: its arguments, and its two schedules. Few weights take kernels/tuned/convolve.cl, and
-- many take a product of Fourier transforms.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local discard, refuse = primitives.discard, primitives.refuse
local methods = primitives.methods

local convolution = {}

local EDGES = { zero = "ZERO", clamp = "CLAMP", mirror = "MIRROR", wrap = "WRAP" }
local MOST_TAPS = 1024 -- of the tiled schedule, in which one item takes all of a result's
local TRANSFORM_COST = 400 -- the taps that take as long as the transforms do for one element

---@class gpu.array.Convolution
---@field edge string
---@field type string of the result
---@field source integer[] its shape
---@field taps integer[] the shape of the weights
---@field margins integer[][] the elements that are added before and after, along each of those
---@field shape integer[] of the result

---@param size string
---@param a gpu.Buffer
---@param weights gpu.Buffer
---@return integer[][] margins
local function margins_of(size, a, weights)
  local margins, is_longer, is_shorter = {}, false, false
  for d = 1, #weights.shape do
    local length, taps = a.shape[d], weights.shape[d]
    local before = size == "same" and primitives.quotient(taps, 2) or taps - 1
    margins[d] = { before, size == "same" and taps - 1 - before or before }
    if size == "valid" then -- of weights that are the longer, SciPy slides the source over them
      margins[d] = { math.max(taps - length, 0), math.max(taps - length, 0) }
      is_longer, is_shorter = is_longer or taps > length, is_shorter or taps < length
    end
  end
  if is_longer and is_shorter then
    check.mismatch(2, a, weights, 'for "valid", one must be at least as long in every dimension')
  end
  return margins
end

---@param ... any the script's arguments
---@return gpu.Buffer weights
---@return gpu.array.Convolution
function convolution.describe(...)
  local a, weights = check.operand(1, ...), select(2, ...)
  if type(weights) == "table" then
    local own = types.computed[types.as_float(a.type)]
    weights = primitives.from_table(devices.of(a).context, weights, own)
  else
    check.beside(a, 2, ...)
  end
  local options = check.options({ size = "same", edge = "zero" }, 3, ...)
  local size, edge = options.size, options.edge
  if size ~= "same" and size ~= "valid" and size ~= "full" then
    refuse(3, 'a size of "same", "valid" or "full" expected, got "' .. size .. '"')
  elseif not EDGES[edge] then
    refuse(3, 'an edge of "zero", "clamp", "mirror" or "wrap" expected, got "' .. edge .. '"')
  elseif #weights.shape > #a.shape then
    check.mismatch(2, a, weights, "the weights may not have more dimensions")
  elseif weights.count == 0 then
    refuse(2, "at least one weight expected, got " .. check.describe(weights))
  end
  local margins, source, shape = margins_of(size, a, weights), primitives.layout(a), {}
  for d, length in next, source do
    local margin = margins[d]
    shape[d] = margin and length > 0 and length + margin[1] + margin[2] - weights.shape[d] + 1
      or length
  end
  local element = types.as_float(types.common(a.type, weights.type) or "f64")
  primitives.check_shape(element, 1, table.unpack(shape))
  return weights,
    {
      edge = size == "valid" and "zero" or edge,
      type = element,
      source = source,
      taps = primitives.layout(weights),
      margins = margins,
      shape = shape,
    }
end

---@param job gpu.array.Convolution
---@param a gpu.Buffer
---@return fun(a: gpu.Buffer, weights: gpu.Buffer): gpu.Buffer
local function plan_tiles(job, a)
  local device, computed, rank = devices.of(a), types.computed[job.type], #job.taps
  local channels, words, reach = views.count({ table.unpack(job.source, rank + 1) }), {}, 1
  for d = rank - 2, rank do
    local margin = job.margins[d] or { 0 }
    for _, word in next, { job.source[d] or 1, job.taps[d] or 1, job.shape[d] or 1, margin[1] } do
      words[#words + 1] = word
    end
    reach = reach * ((job.source[d] or 1) + 2.0 * (job.taps[d] or 0))
  end
  local depth, height, width = words[3], words[7], words[11] * channels
  local half = (computed == "f64" or device.shared_memory < 32768) and 1 or 2
  local tile = height == 1 and { TILE_Y = 1, HALO_Y = 0, TILE_X = 1024 * half, HALO_X = 1024 }
    or { TILE_Y = 16 * half, HALO_Y = 8 * half, TILE_X = 64, HALO_X = 64 }
  tile.EDGE = EDGES[job.edge]
  local kernel = devices.kernel(device, "convolve", {
    name = "convolve",
    files = { "engines/layout.cl", "tuned/convolve.cl" },
    operands = { a.type },
    computed = computed,
    result = job.type,
    narrow = reach * channels < 2 ^ 29,
    defines = tile,
  })
  local groups = depth
    * devices.divide_up(height, tile.TILE_Y)
    * devices.divide_up(width, tile.TILE_X)
  return function(source, weights)
    local result, dense = primitives.new(device.context, job.type, job.shape), copies.dense(source)
    local taps = weights.dense and weights.type == computed and weights or weights:convert(computed)
    primitives.launch(kernel, groups, result, dense, taps, words, channels)
    copies.release(dense, source)
    copies.release(taps, weights)
    return result
  end
end

---@param least integer
---@return integer length at least that, which is quick to transform
local function quick_length(least)
  local power = 1
  while 8 * power < least do
    power = 2 * power
  end
  local count = devices.divide_up(least, power)
  return power * (count == 7 and 8 or count)
end

---Calls a method of a temporary, and gives back that one's memory.
---@param buffer gpu.Buffer
---@param method string
---@param ... any
---@return gpu.Buffer
local function consume(buffer, method, ...)
  local result = buffer[method](buffer, ...)
  discard(buffer)
  return result
end

---@param job gpu.array.Convolution
---@param lengths integer[] of the transform
---@return fun(a: gpu.Buffer, weights: gpu.Buffer): gpu.Buffer
local function plan_transforms(job, lengths)
  local computed, rank = types.computed[job.type], #job.taps
  local is_real = not types.real[computed]
  local arguments, rests, tap_rests, tap_shape, valid = {}, {}, {}, {}, {}
  for d = 1, #job.source do
    local taps = job.taps[d]
    tap_shape[d] = taps or 1
    if taps then
      arguments[d], valid[d] = d, { taps, taps + job.shape[d] - 1 }
      rests[d], tap_rests[d] = { 0, lengths[d] - valid[d][2] }, { 0, lengths[d] - taps }
    end
  end
  arguments[rank + 1] = { length = lengths[rank] }
  local function transform(buffer, widths)
    widths[rank] = 0 -- the transform pads its last dimension itself
    local padded = rank > 1 and consume(buffer, "pad", widths) or buffer
    return consume(padded, is_real and "rfft" or "fft", table.unpack(arguments))
  end
  return function(source, weights)
    local taps = weights:convert(computed)
    local filter = transform(primitives.view(taps, tap_shape):clone(), tap_rests)
    local spectrum =
      transform(consume(source:convert(computed), "pad", job.margins, job.edge), rests)
    local whole = consume(spectrum * filter, is_real and "irfft" or "ifft", table.unpack(arguments))
    local result = whole[valid]:convert(job.type)
    for _, temporary in next, { taps, filter, spectrum, whole } do
      discard(temporary)
    end
    return result
  end
end

---@param a gpu.Buffer
---@param job gpu.array.Convolution
---@return fun(a: gpu.Buffer, weights: gpu.Buffer): gpu.Buffer
local function plan(a, job)
  local taps, lengths, share = views.count(job.taps), {}, 1
  if a.count == 0 then
    local context = devices.of(a).context
    return function()
      return primitives.new(context, job.type, job.shape)
    end
  end
  for d, length in next, job.taps do
    lengths[d] = quick_length(job.shape[d] + length - 1)
    share = share * job.shape[d] / lengths[d]
  end
  if #job.taps > 3 or types.real[job.type] or taps > MOST_TAPS or taps * share > TRANSFORM_COST then
    return plan_transforms(job, lengths)
  end
  primitives.check_steps(views.count(job.shape) * 1.0 * taps)
  return plan_tiles(job, a)
end

function methods.convolve(...)
  local weights, job = convolution.describe(...)
  local run = plan((...), job)
  if weights == select(2, ...) then
    return run
  end
  local context, element = devices.of(weights).context, weights.type
  discard(weights)
  return function(source, values)
    local taps = primitives.from_table(context, values, element)
    local result = run(source, taps)
    discard(taps)
    return result
  end
end

return convolution

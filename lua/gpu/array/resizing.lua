-- resize: one pass of kernels/tuned/resample.cl along the rows, and one down the columns.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local methods, refuse = primitives.methods, primitives.refuse

local resizing = {}

local MOST_SIDE = 2 ^ 30
local MOST_LISTED = 65536 -- nearest neighbours that are found as Pillow finds them

---Resamples one dimension. Unless it is `normalized`, the way back is its transpose.
---@param buffer gpu.Buffer of real numbers, and not empty
---@param d integer
---@param kept integer
---@param filter "linear"|"cubic"
---@param normalized boolean
---@return fun(source: gpu.Buffer): gpu.Buffer routine
local function prepare(buffer, d, kept, filter, normalized)
  local device, element, shape = devices.of(buffer), buffer.type, primitives.layout(buffer)
  local given, inner = shape[d], views.count({ table.unpack(shape, d + 1) })
  if device.short_loops and given > 15000 * kept then
    local text = " cuts long loops short, so one resize can shrink 15,000 times at most"
    refuse(nil, "gpu: not supported: the driver of " .. device.id .. text)
  end
  shape[d] = kept
  primitives.check_shape(element, 1, table.unpack(shape))
  local count, steps = views.count(shape), device.group == 1 and 1024 or 1
  local kernel = devices.kernel(device, "resample", {
    name = "resize",
    files = { "engines/layout.cl", "tuned/resample.cl" },
    operands = { element },
    computed = (element == "f64" or device.f64 and types.as_float(element) == "f64") and "f64"
      or "f32",
    result = element,
    steps = steps,
    narrow = math.max(count, buffer.count, (given + 4.0) * (kept + 4)) < 2 ^ 29,
    defines = {
      CUBIC = filter == "cubic",
      NORMALIZED = normalized,
      ROUNDED = not types.is_float(element) or nil,
    },
  })
  local groups = devices.divide_up(count, device.group * steps)
  return function(source)
    local result, dense = primitives.new(device.context, element, shape), copies.dense(source)
    primitives.launch(kernel, groups, result, dense, count, given, kept, inner)
    copies.release(dense, source)
    return result
  end
end

---@type fun(buffer: gpu.Buffer, ...): gpu.Buffer
resizing.resample = primitives.remember(prepare)

---@param near gpu.Buffer
---@param given integer
---@param kept integer
---@return gpu.Buffer positions of the elements under the results' centres
function resizing.nearest(near, given, kept)
  if kept > MOST_LISTED then
    return ((near.device:range("i64", 1, kept) * 2 - 1) * given):idiv(2 * kept) + 1
  end
  -- Pillow adds up its steps, and their rounding decides where a centre lies on a border.
  local positions, step = {}, given / kept
  local place = step / 2
  for index = 1, kept do
    positions[index], place = math.min(math.floor(place) + 1, given), place + step
  end
  return primitives.from_table(devices.of(near).context, positions, "i32")
end

---@param ... any the script's arguments
---@return gpu.Buffer picture
---@return integer[] sides
---@return string filter
function resizing.check(...)
  local picture, sides, filter = check.operand(1, ...), {}, select(4, ...)
  for d = 1, 2 do
    sides[d] = primitives.check_integer(d + 1, ...)
    if sides[d] < 1 or sides[d] > MOST_SIDE then
      refuse(d + 1, "a side from 1 to 2^30 expected, got " .. sides[d])
    end
  end
  filter = filter == nil and "linear" or filter
  primitives.check_no_more("resize takes a height, a width and a filter", true, 5, ...)
  local height, width = picture.shape[1], picture.shape[2] or 0
  if filter ~= "linear" and filter ~= "nearest" and filter ~= "cubic" then
    refuse(4, '"linear", "nearest" or "cubic" expected, got ' .. tostring(filter))
  elseif math.min(height, width) < 1 or math.max(height, width) > MOST_SIDE then
    refuse(1, "a picture with sides from 1 to 2^30 expected, got " .. check.describe(picture))
  elseif picture.type == "bool" and filter ~= "nearest" then
    refuse(1, 'a bool buffer can only be resized with "nearest"; convert it first')
  end
  return picture, sides, filter
end

---Pillow starts with the rows, and for integers rounds in between. The other order is taken only
---where that would make a picture far larger than both the source and the result.
---@param picture gpu.Buffer
---@param sides integer[]
---@return integer[] dimensions that change, in their order
function resizing.order(picture, sides)
  local height, width, order = picture.shape[1], picture.shape[2], {}
  local swells = height * sides[2] > math.max(4 * height * width, 4 * sides[1] * sides[2], 2 ^ 24)
  for _, d in next, swells and { 1, 2 } or { 2, 1 } do
    order[#order + 1] = sides[d] ~= picture.shape[d] and d or nil
  end
  return order
end

function methods.resize(...)
  local picture, sides, filter = resizing.check(...)
  local result, shape = picture, primitives.layout(picture)
  if picture.count == 0 then
    shape[1], shape[2] = sides[1], sides[2]
    return primitives.new(devices.of(picture).context, picture.type, shape)
  elseif types.real[picture.type] and filter ~= "nearest" then
    local re = picture:real():resize(sides[1], sides[2], filter)
    local im = picture:imag():resize(sides[1], sides[2], filter)
    require "gpu.array.complex"
    return (primitives.fronted.complex(re, im))
  end
  for _, d in next, resizing.order(picture, sides) do
    local before = result
    result = filter == "nearest" and before:take(resizing.nearest(picture, shape[d], sides[d]), d)
      or resizing.resample(before, d, sides[d], filter, true)
    copies.release(before, picture)
  end
  return result == picture and picture:clone() or result
end

return resizing

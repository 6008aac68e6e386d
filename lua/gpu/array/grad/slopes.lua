-- The slopes of blocks. A slope lies as its block does, so the slope of a view is the same view of
-- it, and no view needs a derivative of its own.

local primitives = require "gpu.array.primitives"
local tools = require "gpu.array.grad.tools"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local has_shape = primitives.has_shape

local slopes = {}

---What a tape knows of a block whose contents depend on the argument. It is also the place of a
---buffer that covers the block.
---@class gpu.array.Record: gpu.array.Place
---@field generation integer
---@field context lightuserdata
---@field element string
---@field shape integer[] of a dense buffer that covers it
---@field count integer
---@field is_argument? boolean
---@field slope? gpu.Buffer of that count, in any shape; nil while it is all zeros
---@field owned? boolean the slope is dense, and nothing else refers to it

---Where a buffer lies in its block. It does not keep the block's memory.
---@class gpu.array.Place
---@field record gpu.array.Record
---@field shape integer[]
---@field strides? integer[] unless it is a record
---@field offset integer in elements
---@field whole boolean it is the whole record, in order

---@param record gpu.array.Record
---@param buffer gpu.Buffer
---@return gpu.array.Place
function slopes.place(record, buffer)
  local _, is_record = has_shape(buffer, record.shape)
  if is_record then
    return record
  end
  local shape, strides, offset = primitives.layout(buffer)
  return {
    record = record,
    shape = shape,
    strides = strides,
    offset = primitives.quotient(offset, types.size[record.element]),
    whole = offset == 0 and buffer.dense and buffer.count == record.count,
  }
end

---@param slope gpu.Buffer
---@param shape integer[] that broadcasts with it
---@return gpu.Buffer slope summed over the dimensions that the shape was broadcast along
local function summed(slope, shape)
  local own, dimensions = tools.shape(slope), {}
  for d = 1, #own do
    dimensions[#dimensions + 1] = own[d] ~= 1 and (shape[d - #own + #shape] or 1) == 1 and d or nil
  end
  return dimensions[1] and slope:sum(table.unpack(dimensions)) or slope
end

---@param slope gpu.Buffer
---@param record gpu.array.Record
---@param shape integer[]
---@return gpu.Buffer slope of that shape, with the record's type and device
local function fitted(slope, record, shape)
  local fits = has_shape(slope, shape)
  slope = fits and slope or summed(slope, shape)
  slope = slope.type == record.element and slope or slope:convert(record.element)
  if primitives.context(slope) ~= record.context then
    slope = primitives.new(record.context, record.element, tools.shape(slope)):write(slope)
  end
  fits = fits or has_shape(slope, shape)
  return fits and slope or views.expand(slope, shape) --[[@as gpu.Buffer]]
end

---@param record gpu.array.Record
---@return gpu.Buffer slope that may be written
local function own(record)
  if not record.owned then
    record.slope = record.slope and record.slope:clone()
      or primitives.new(record.context, record.element, record.shape):fill(0)
    record.owned = true
  end
  return record.slope
end

---@param place gpu.array.Place
---@return gpu.Buffer? slope unless it is all zeros; it must not be written
function slopes.read(place)
  local slope = place.record.slope
  if not slope or place.whole and has_shape(slope, place.shape) then
    return slope
  end
  slope = slope.dense and slope or own(place.record)
  return primitives.view(slope, place.shape, place.strides, place.offset)
end

---Leaves zeros there.
---@param place gpu.array.Place
---@return gpu.Buffer? slope that was there
function slopes.take(place)
  local record, slope = place.record, slopes.read(place)
  if place.whole then
    record.slope, record.owned = nil, nil
  elseif slope then
    slope = slope:clone()
    primitives.view(own(record), place.shape, place.strides, place.offset):fill(0)
  end
  return slope
end

---@param place gpu.array.Place
---@param slope gpu.Buffer of a shape that broadcasts with the place's
function slopes.add(place, slope)
  local record, shape = place.record, place.shape
  if place.whole then
    local before = slopes.read(place)
    slope = fitted(slope, record, shape)
    record.slope, record.owned = before and before + slope or slope, before ~= nil
    return
  end
  slope, shape = fitted(slope, record, shape), { table.unpack(shape) }
  for d, stride in next, place.strides do
    shape[d] = stride == 0 and 1 or shape[d]
  end
  slope = summed(slope, shape)
  local target = primitives.view(own(record), shape, place.strides, place.offset)
  if not select(6, primitives.storage(target)) then
    target:write(target + slope)
    return
  end
  local positions = tools.positions(target, { record.count }, record.count)
  primitives
    .view(record.slope, record.count)
    :put(primitives.view(positions, shape, place.strides, place.offset), slope, "add")
end

return slopes

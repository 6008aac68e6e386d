-- pad, roll, tile, tril, triu and transpose: copies with the elements in other places. All but the
-- last are schedules of kernels/tuned/remap.cl.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local methods, refuse = primitives.methods, primitives.refuse

local EDGES = { zero = "CONSTANT", clamp = "CLAMP", mirror = "MIRROR", wrap = "WRAP" }

---@class gpu.array.Remapping
---@field name string
---@field edge string as the kernel names it
---@field shape integer[] of the source
---@field strides integer[]
---@field lengths integer[] of the result
---@field starts integer[] where the source starts in it, if not at 0
---@field result? integer[] another shape to give it
---@field diagonal? integer
---@field words? integer[] the bits of the constant

---A dimension that stays as it is joins the next slower one, where the edge allows that.
---@param map gpu.array.Remapping
---@return gpu.array.Walk
local function walk_of(map)
  local lists, joins = { {}, {}, {}, {} }, map.edge == "CONSTANT" or map.edge == "WRAP"
  local lengths, sizes, strides, starts = table.unpack(lists)
  local rank, whole = 0, false
  for d = #map.shape, 1, -1 do
    local size, length, start = map.shape[d], map.lengths[d], map.starts[d] or 0
    local same = size == length and start == 0 and not (map.diagonal and d + 2 > #map.shape)
    if whole and (same or joins) and map.strides[d] == strides[rank] * sizes[rank] then
      lengths[rank], sizes[rank], starts[rank] =
        length * sizes[rank], size * sizes[rank], start * sizes[rank]
      whole = same
    elseif not (same and size == 1 and (rank > 0 or d > 1)) then
      rank, whole = rank + 1, same
      lengths[rank], sizes[rank], strides[rank], starts[rank] = length, size, map.strides[d], start
    end
  end
  local walk = {
    rank = rank,
    narrow = views.count(map.lengths) < 2 ^ 29
      and primitives.merge(false, map.shape, map.strides).narrow,
  }
  for index = 0, 4 * rank - 1 do
    walk[index + 1] = lists[primitives.quotient(index, rank) + 1][index % rank + 1]
  end
  return walk
end

---@param buffer gpu.Buffer
---@param map gpu.array.Remapping
---@return fun(source: gpu.Buffer): gpu.Buffer
local function remap(buffer, map)
  local device, element, lengths = devices.of(buffer), buffer.type, map.result or map.lengths
  primitives.check_shape(element, 1, table.unpack(lengths))
  local count, walk = views.count(lengths), walk_of(map)
  local size = types.size[element]
  local steps = device.group == 1 and 4096 or primitives.quotient(size == 1 and 8 or 16, size)
  local kernel = count > 0
    and devices.kernel(device, "remap", {
      name = map.name,
      files = { "engines/layout.cl", "tuned/remap.cl" },
      operands = { types.bits[element] },
      steps = steps,
      walks = { WALK = walk.rank },
      walked = 3,
      narrow = walk.narrow,
      defines = { EDGE = map.edge, WIDE = size == 1 and "uint2" or "uint4" },
    })
  local groups, constant = devices.divide_up(count, device.group * steps), map.words or {}
  local words = { constant[1] or 0, constant[2] or 0, count, map.diagonal or 0 }
  return function(source)
    local result = primitives.new(device.context, element, lengths)
    if kernel then
      primitives.launch(kernel, groups, result, source, words, walk)
    end
    return result
  end
end

---@param name string
---@param edge string
---@param ... any
---@return gpu.Buffer buffer
---@return gpu.array.Remapping map that would copy it
local function begin(name, edge, ...)
  local buffer = check.operand(1, ...)
  local shape, strides = primitives.layout(buffer)
  return buffer,
    {
      name = name,
      edge = edge,
      shape = shape,
      strides = strides,
      lengths = { table.unpack(shape) },
      starts = {},
    }
end

---@param width any
---@return integer
local function check_width(width)
  local whole = type(width) == "number" and math.tointeger(width)
  return whole and whole >= 0 and whole < 2 ^ 60 and whole
    or refuse(2, "a width is a whole number from 0, or { before, after }; got " .. tostring(width))
end

function methods.pad(...)
  local widths, edge = select(2, ...)
  local buffer, map = begin("pad", EDGES[edge == nil and "zero" or edge] or "CONSTANT", ...)
  if type(edge) == "string" and not EDGES[edge] then
    refuse(3, 'a number, "zero", "clamp", "mirror" or "wrap" expected, got "' .. edge .. '"')
  elseif edge ~= nil and type(edge) ~= "string" then
    map.words = check.words(3, buffer.type, edge)
  end
  primitives.check_no_more("a constant goes in place of the edge", true, 4, ...)
  if type(widths) == "table" and #widths > #map.shape then
    refuse(2, #widths .. " widths are more than the dimensions of " .. check.describe(buffer))
  end
  for d = 1, type(widths) == "table" and #widths or #map.shape do
    local width = type(widths) ~= "table" and widths or type(widths) == "table" and widths[d]
    local both = type(width) == "table" and #width == 2 and width or { width, width }
    map.starts[d] = check_width(both[1])
    map.lengths[d] = map.starts[d] + map.shape[d] + check_width(both[2])
    if map.edge ~= "CONSTANT" and map.shape[d] == 0 and map.lengths[d] > 0 then
      refuse(3, check.describe(buffer) .. " has no elements to repeat; pad it with a number")
    end
  end
  return remap(buffer, map)
end

function methods.roll(...)
  local buffer, map = begin("roll", "WRAP", ...)
  local n = primitives.check_integer(2, ...)
  primitives.check_no_more("roll goes along one dimension", true, 4, ...)
  if select(3, ...) == nil and not buffer.dense then
    local dense = copies.temporary(buffer)
    local rolled = dense:roll(n)
    primitives.discard(dense)
    return rolled
  elseif select(3, ...) == nil then
    map.result, map.shape, map.strides, map.lengths =
      map.lengths, { buffer.count }, { 1 }, { buffer.count }
  end
  local d = select(3, ...) == nil and 1 or check.dimension(#map.shape, "", 3, ...)
  map.starts[d] = n % math.max(map.shape[d], 1)
  return remap(buffer, map)
end

function methods.tile(...)
  local buffer, map = begin("tile", "WRAP", ...)
  local times = primitives.check_shape("u8", 2, ...)
  while #map.shape < #times do
    table.insert(map.shape, 1, 1)
    table.insert(map.strides, 1, 0)
  end
  for d, length in next, map.shape do
    local copies_of = times[d + #times - #map.shape] or 1
    map.lengths[d] = 1.0 * length * copies_of < 2 ^ 62 and length * copies_of
      or refuse(2, "the size in bytes overflows")
  end
  return remap(buffer, map)
end

---@param name string
---@param edge string
---@param ... any
---@return function routine
local function triangle(name, edge, ...)
  local buffer, map = begin(name, edge, ...)
  if #map.shape < 2 then
    refuse(
      1,
      "two dimensions or more expected, got " .. check.describe(buffer) .. "; expand it first"
    )
  end
  map.diagonal = select(2, ...) == nil and 0 or primitives.check_integer(2, ...)
  primitives.check_no_more("it uses the last two dimensions", true, 3, ...)
  return remap(buffer, map)
end

function methods.tril(...)
  return triangle("tril", "LOWER", ...)
end

function methods.triu(...)
  return triangle("triu", "UPPER", ...)
end

function methods.transpose(...)
  local buffer = check.operand(1, ...)
  local rank, a, b = #buffer.shape, 1, 2
  if select(2, ...) ~= nil then
    a, b = check.dimension(rank, "", 2, ...), check.dimension(rank, "", 3, ...)
  elseif rank ~= 2 then
    refuse(1, "two dimensions expected, got " .. check.describe(buffer))
  end
  primitives.check_no_more(
    "transpose exchanges two dimensions",
    true,
    select(2, ...) and 4 or 2,
    ...
  )
  local shape, strides = primitives.layout(buffer)
  shape[a], shape[b], strides[a], strides[b] = shape[b], shape[a], strides[b], strides[a]
  local context, element = devices.of(buffer).context, buffer.type
  return function(source)
    local result = primitives.new(context, element, shape)
    copies.copy_as(result, source, strides)
    return result
  end
end

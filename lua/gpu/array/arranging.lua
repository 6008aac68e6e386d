-- take and transpose: copies with the elements in other places.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local methods, refuse = primitives.methods, primitives.refuse

local TILE_SIDE = 32

---@param source gpu.Buffer
---@param ... any
---@return gpu.Buffer indices
local function check_indices(source, ...)
  local value = select(2, ...)
  primitives.check_no_more("take picks along the first dimension", true, 3, ...)
  if type(value) == "table" then
    return primitives.from_table(devices.of(source).context, value, "i64")
  elseif type(value) ~= "userdata" then
    refuse(2, "buffer or table of indices expected, got " .. primitives.type_name(2, ...))
  end
  local indices = check.beside(source, 2, ...)
  if types.is_float(indices.type) or indices.type == "bool" then
    check.mismatch(2, source, indices, "indices must be integers")
  end
  return indices
end

function methods.take(...)
  local buffer = check.operand(1, ...)
  local given = check_indices(buffer, ...)
  local rows, shape, width = primitives.layout(buffer), primitives.layout(given), 1
  for d = 2, #rows do
    shape[#shape + 1], width = rows[d], width * rows[d]
  end
  if #shape > check.MOST_RANK then
    check.mismatch(2, buffer, given, "the result would have more than 8 dimensions")
  end
  local device, bits = devices.of(buffer), types.bits[buffer.type]
  local result = primitives.new(device.context, buffer.type, shape)
  if result.count == 0 then
    return result
  end
  local key, steps = "take" .. bits .. given.type, device.group == 1 and 2048 or 4
  local program = device.programs[key]
    or devices.open(device, key, {
      engine = "take",
      name = "take",
      kernels = { "take" },
      operands = { bits, given.type },
      steps = steps,
      failure = "index %i is out of range for a length of %i",
    })
  local source, indices = copies.dense(buffer), copies.dense(given)
  local groups = devices.divide_up(result.count, device.group * steps)
  primitives.launch(program.take, groups, result, source, indices, result.count, rows[1], width)
  copies.release(source, buffer)
  copies.release(indices, given)
  return result
end

function methods.transpose(...)
  local buffer = check.operand(1, ...)
  local shape, a, b = primitives.layout(buffer), 1, 2
  if select(2, ...) ~= nil then
    a, b = check.dimension(#shape, "", 2, ...), check.dimension(#shape, "", 3, ...)
  elseif #shape ~= 2 then
    refuse(1, "two dimensions expected, got " .. check.describe(buffer))
  end
  primitives.check_no_more(
    "transpose exchanges two dimensions",
    true,
    select(2, ...) and 4 or 2,
    ...
  )
  if #shape ~= 2 or a == b or not buffer.dense or buffer.count == 0 then
    local view = views.exchange(buffer, a, b)
    local copy = view:clone()
    view:free()
    return copy
  end
  local device, bits = devices.of(buffer), types.bits[buffer.type]
  local result = primitives.new(device.context, buffer.type, { shape[2], shape[1] })
  local description =
    { engine = "transpose", name = "transpose", kernels = { "transpose" }, operands = { bits } }
  local program = device.programs["transpose" .. bits]
    or devices.open(device, "transpose" .. bits, description)
  local tiles = devices.divide_up(shape[1], TILE_SIDE) * devices.divide_up(shape[2], TILE_SIDE)
  primitives.launch(program.transpose, tiles, result, buffer, shape[1], shape[2])
  return result
end

-- `b[key]` and `b[key] = v` where the key is a buffer: a mask, or indices. Also nonzero.

local check = require "gpu.array.check"
local compacting = require "gpu.array.compacting"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local methods, refuse = primitives.methods, primitives.refuse

local masking = {}

---@param buffer gpu.Buffer
---@param key gpu.Buffer
---@return integer[]? row the shape of what each of a mask's elements stands for; nil for indices
local function check_key(buffer, key)
  check.beside(check.operand(1, buffer), 2, buffer, key)
  if key.type == "u8" then
    refuse(
      nil,
      check.describe(key) .. " could be a mask or indices; write b[key:ne(0)] or b:take(key)"
    )
  elseif key.type ~= "bool" then
    return nil
  end
  local row, lengths = primitives.layout(buffer), key.shape
  for d = 1, #lengths do
    if table.remove(row, 1) ~= lengths[d] then
      check.mismatch(2, buffer, key, "a mask has the first dimensions of the buffer")
    end
  end
  return row
end

---@param buffer gpu.Buffer
---@param mask gpu.Buffer
---@param row integer[]
---@return gpu.Buffer rows a view with the mask's dimensions as one
---@return gpu.Buffer source of that view: the buffer, or a copy for `copies.release`
local function as_rows(buffer, mask, row)
  local source = #mask.shape == 1 and buffer or copies.dense(buffer)
  local strides = not source.dense and select(2, primitives.layout(source)) or nil
  return primitives.view(source, { mask.count, table.unpack(row) }, strides), source
end

---@param buffer gpu.Buffer
---@param key gpu.Buffer
---@return gpu.Buffer
function masking.get(buffer, key)
  local row = check_key(buffer, key)
  if not row then
    return buffer:take(key)
  elseif not row[1] then
    return compacting.flagged(key, buffer)
  end
  local positions, rows, source = compacting.flagged(key, false), as_rows(buffer, key, row)
  local result = rows:take(positions)
  rows:free()
  copies.release(source, buffer)
  primitives.discard(positions)
  return result
end

---One value or one row for all needs no count of the mask, and so does not wait.
---@param buffer gpu.Buffer
---@param mask gpu.Buffer
---@param value gpu.Buffer|number|boolean of the buffer's type
local function overwrite(buffer, mask, value)
  local shape, strides = primitives.layout(mask)
  for d = #shape + 1, #buffer.shape do
    shape[d], strides[d] = 1, 0
  end
  local bits, spread, views_made =
    types.bits[buffer.type], primitives.view(mask, shape, strides), {}
  for index, operand in next, { buffer, value } do
    views_made[index] = type(operand) == "userdata" and copies.as_bits(operand) or nil
  end
  local source = "function(mask, new, old) if mask then return new end return old end"
  local rule = rules.get("put", source, bits, { "bool", bits, bits })
  primitives.apply(rule, views_made[1], spread, views_made[2] or value, views_made[1])
  for _, view in next, { spread, views_made[1], views_made[2] } do
    view:free()
  end
end

---@param buffer gpu.Buffer
---@param key gpu.Buffer
---@param value any
function masking.set(buffer, key, value)
  local row, element = check_key(buffer, key), buffer.type
  if not row then
    buffer:put(key, value)
    return
  end
  local given = value
  if primitives.is_buffer(value) then
    check.beside(buffer, 3, buffer, key, value)
    value = value.type == element and value or copies.converted(value, element)
  elseif type(value) == "table" or not check.has_plain_bits(3, element, value) then
    value = primitives.from_table(
      devices.of(buffer).context,
      type(value) == "table" and value or { value },
      element
    )
  else
    return overwrite(buffer, key, check.fits(3, element, value))
  end
  local same = views.expand(value, row[1] and row or { 1 })
  if same then
    overwrite(buffer, key, same)
    same:free()
  else
    local positions, rows, source = compacting.flagged(key, false), as_rows(buffer, key, row)
    rows:put(positions, value):free()
    if source ~= buffer then
      primitives.copy(buffer, source)
    end
    copies.release(source, buffer)
    primitives.discard(positions)
  end
  copies.release(value, given)
end

-- The bounds tell the compiler that nothing is negative or 0, so that it divides in few bits.
local INDEX = [[function(position, stride, length)
  return math.max(position - 1, 0) // math.max(stride, 1) % math.max(length, 1) + 1
end]]

function methods.nonzero(...)
  local mask = check.mask(1, ...)
  primitives.check_no_more("it gives a buffer for each dimension", false, 2, ...)
  local shape, index =
    primitives.layout(mask), mask.count > 0 and mask.count < 2 ^ 31 and "i32" or "i64"
  local rule, strides =
    rules.get("nonzero", INDEX, "i64", { index, index, index }), views.dense_strides(shape)
  return function(given)
    local positions, made = compacting.flagged(given, false), {}
    if #shape == 1 then
      return positions
    end
    for d = 1, #shape do
      made[d] = primitives.apply(rule, nil, positions, strides[d], shape[d])
    end
    primitives.discard(positions)
    return table.unpack(made)
  end
end

return masking

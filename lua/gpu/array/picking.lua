-- take and gather, and their inverses put and scatter: the schedule of kernels/tuned/pick.cl.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"
local updating = require "gpu.array.updating"
local views = require "gpu.array.views"

local methods, refuse = primitives.methods, primitives.refuse

---Where each of the values is in the buffer and in the indices.
---@class gpu.array.Picks
---@field shape integer[] of the values
---@field indices integer[] strides over that shape
---@field positions integer[] the same, if the indices were dense
---@field base integer[] the buffer's strides over it, without the dimension that is indexed
---@field length integer of that dimension
---@field stride integer

---In `take` and `put`, the indices' dimensions stand in place of the buffer's `d`.
---@param buffer gpu.Buffer
---@param indices gpu.Buffer
---@param d integer
---@return gpu.array.Picks
local function in_place_of(buffer, indices, d)
  local shape, strides = primitives.layout(buffer)
  local lengths, steps = primitives.layout(indices)
  if #shape + #lengths - 1 > check.MOST_RANK then
    check.mismatch(2, buffer, indices, "the result would have more than 8 dimensions")
  end
  local picks =
    { shape = {}, indices = {}, positions = {}, base = {}, length = shape[d], stride = strides[d] }
  local dense = views.dense_strides(lengths)
  for place = 1, #shape + #lengths - 1 do
    local own = place < d and place or place >= d + #lengths and place - #lengths + 1
    local k = place - d + 1
    picks.shape[place], picks.base[place] =
      own and shape[own] or lengths[k], own and strides[own] or 0
    picks.indices[place], picks.positions[place] = own and 0 or steps[k], own and 0 or dense[k]
  end
  return picks
end

---In `gather` and `scatter`, they have the buffer's rank, and the other dimensions broadcast.
---@param buffer gpu.Buffer
---@param indices gpu.Buffer
---@param d integer
---@return gpu.array.Picks
local function side_by_side(buffer, indices, d)
  local shape, strides = primitives.layout(buffer)
  local lengths, steps = primitives.layout(indices)
  if #lengths ~= #shape then
    check.mismatch(
      2,
      buffer,
      indices,
      "the ranks must be equal; unsqueeze the indices, or use take and put"
    )
  end
  local picks =
    { shape = {}, indices = {}, positions = {}, base = {}, length = shape[d], stride = strides[d] }
  local dense = views.dense_strides(lengths)
  for k = 1, #shape do
    local own, given = k == d and 1 or shape[k], lengths[k]
    if own ~= given and own ~= 1 and given ~= 1 then
      check.mismatch(
        2,
        buffer,
        indices,
        "dimension " .. k .. " must be equal or 1; sub takes a part of the first"
      )
    end
    picks.shape[k], picks.base[k] = own == 1 and given or own, own == 1 and 0 or strides[k]
    picks.indices[k], picks.positions[k] =
      given == 1 and 0 or steps[k], given == 1 and 0 or dense[k]
  end
  return picks
end

local ARRANGEMENTS =
  { take = in_place_of, put = in_place_of, gather = side_by_side, scatter = side_by_side }

---@param name string
---@param buffer gpu.Buffer
---@param indices gpu.Buffer
---@param picks gpu.array.Picks
---@param strides integer[]|false of the values, or false for one number
---@param how? string|false false to overwrite, and nil to read
---@return fun(values: gpu.Buffer|false, indices: gpu.Buffer, buffer: gpu.Buffer, number: integer)
local function prepare(name, buffer, indices, picks, strides, how)
  local device, count = devices.of(buffer), views.count(picks.shape)
  if count == 0 then
    return function() end
  end
  local walk = primitives.merge(
    false,
    picks.shape,
    strides or picks.positions,
    picks.indices,
    picks.base,
    picks.positions
  )
  local steps = device.group == 1 and 1 or 4
  local description = {
    name = name,
    files = { "engines/layout.cl", "lua/status.cl", "tuned/pick.cl" },
    operands = { types.bits[buffer.type], indices.type },
    steps = steps,
    walks = { WALK = walk.rank },
    walked = 4,
    narrow = walk.narrow and primitives.merge(false, primitives.layout(buffer)).narrow,
    defines = { NUMBER = not strides },
    failure = "index %i is out of range for a length of %i",
  }
  local rounds, slots = device.group == 1 and 4096 or 1, { 0, 0, 0 }
  if how then
    rounds, slots = updating.describe(description, buffer, how, count)
  end
  local kernel =
    devices.kernel(device, how and "update" or how == nil and "pick" or "place", description)
  local groups, words =
    devices.divide_up(count, device.group * steps * rounds),
    { count, rounds, picks.length, picks.stride }
  return function(values, given, target, number)
    primitives.launch(kernel, groups, values, given, target, number, words, slots, walk)
  end
end

---@param buffer gpu.Buffer
---@param ... any
---@return gpu.Buffer indices
local function check_indices(buffer, ...)
  if not primitives.is_buffer((select(2, ...))) then
    refuse(2, "buffer or table of indices expected, got " .. primitives.type_name(2, ...))
  end
  local indices = check.beside(buffer, 2, ...)
  local kind = types.kind[indices.type]
  if kind ~= "signed" and kind ~= "unsigned" then
    local advice = kind == "bool" and "; b[mask] selects by a mask" or ""
    check.mismatch(2, buffer, indices, "indices must be integers" .. advice)
  end
  return indices
end

---Calls an operation with a buffer in place of the table that is at a position of its arguments.
---@param name string
---@param position integer
---@param element string
---@param ... any
---@return gpu.Buffer
local function with_buffer(name, position, element, ...)
  local values = { ... }
  local made = primitives.from_table(devices.of(values[1]).context, values[position], element)
  values[position] = made
  local result = values[1][name](table.unpack(values, 1, select("#", ...)))
  primitives.discard(made)
  return result
end

---@param name "take"|"gather"
---@param ... any
---@return gpu.Buffer|function
local function read(name, ...)
  local buffer = check.operand(1, ...)
  if type((select(2, ...))) == "table" then
    return with_buffer(name, 2, "i64", ...)
  end
  local indices, third = check_indices(buffer, ...), select(3, ...)
  local given = name == "gather" or third ~= nil and type(third) ~= "string"
  local d = given and check.dimension(#buffer.shape, "", 3, ...) or 1
  primitives.check_no_more("the result is a new buffer", true, given and 4 or 3, ...)
  local picks = ARRANGEMENTS[name](buffer, indices, d)
  local run = prepare(name, buffer, indices, picks, views.dense_strides(picks.shape))
  local context, element, shape = devices.of(buffer).context, buffer.type, picks.shape
  return function(source, at)
    local result = primitives.new(context, element, shape)
    run(result, at, source, 0)
    return result
  end
end

---@param operand gpu.Buffer
---@param target gpu.Buffer
---@return gpu.Buffer operand or a temporary with its layout's shape, if writing could change it
local function apart(operand, target)
  return primitives.overlap(operand, target) and copies.temporary(operand) or operand
end

---Its arguments are checked, and the values have the buffer's type.
local write = primitives.remember(function(name, buffer, indices, values, d, how)
  local picks, strides = ARRANGEMENTS[name](buffer, indices, d), false
  if type(values) == "userdata" then
    local spread = views.expand(values, picks.shape)
      or refuse(
        3,
        check.describe(values)
          .. " does not broadcast to the "
          .. check.spell(buffer.type, picks.shape)
          .. " that the indices pick"
      )
    strides = select(2, primitives.layout(spread))
    spread:free()
  end
  local run, work = prepare(name, buffer, indices, picks, strides, how), 1.0
  for _, length in next, picks.shape do
    work = work * length
  end
  work = work > buffer.count and work > indices.count and work or 0
  return function(_, target, at, given)
    primitives.check_work(work)
    run(strides and given, at, target, strides and 0 or given)
  end
end)

---@param name "put"|"scatter"
---@param buffer gpu.Buffer
---@param ... any
---@return integer d
---@return string|false how
local function check_manner(name, buffer, ...)
  local given = name == "scatter" or type((select(4, ...))) ~= "string" and select(4, ...) ~= nil
  local d = given and check.dimension(#buffer.shape, "", 4, ...) or 1
  local position = type((select(4, ...))) == "string" and 4 or 5
  local how = select(position, ...)
  if how ~= nil and not updating.COMBINE[how] then
    refuse(position, '"add", "min" or "max" expected, got ' .. tostring(how))
  elseif how and how ~= "add" then
    check.real(1, buffer)
  end
  primitives.check_no_more("how to combine comes last", false, position + 1, ...)
  return d, how or false
end

---@param name "put"|"scatter"
---@param ... any
---@return gpu.Buffer
local function update(name, ...)
  local buffer = check.operand(1, ...)
  local values = select(3, ...) ---@type any
  local element = buffer.type
  primitives.check_writable(buffer)
  if type((select(2, ...))) == "table" then
    return with_buffer(name, 2, "i64", ...)
  elseif type(values) == "table" then
    return with_buffer(name, 3, element, ...)
  end
  local given, d, how = check_indices(buffer, ...), check_manner(name, buffer, ...)
  local indices = apart(given, buffer)
  local source ---@type any
  if primitives.is_buffer(values) then
    check.beside(buffer, 3, ...)
    source = values.type == element and apart(values, buffer) or copies.converted(values, element)
  elseif not check.has_plain_bits(3, element, values) then
    source = primitives.from_table(devices.of(buffer).context, { values }, element)
  else
    source = check.fits(3, element, values)
  end
  if how and types.real[element] then
    ---@cast source gpu.Buffer
    write(name, buffer:real(), indices, source:real(), d, how)
    write(name, buffer:imag(), indices, source:imag(), d, how)
  else
    write(name, buffer, indices, source, d, how)
  end
  copies.release(indices, given)
  if type(source) == "userdata" then
    copies.release(source, values)
  end
  return buffer
end

function methods.take(...)
  return read("take", ...)
end

function methods.gather(...)
  return read("gather", ...)
end

function methods.put(...)
  return update("put", ...)
end

function methods.scatter(...)
  return update("scatter", ...)
end

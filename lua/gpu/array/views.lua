-- Views: other shapes and strides over a buffer's memory. None of these copies.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local methods, refuse, view = primitives.methods, primitives.refuse, primitives.view

local views = {}

---@param shape integer[]
---@return integer count of its elements
function views.count(shape)
  local count = 1
  for d = 1, #shape do
    count = count * shape[d]
  end
  return count
end

---@param shape integer[]
---@return integer[] strides of a dense buffer
function views.dense_strides(shape)
  local strides, stride = { table.unpack(shape) }, 1
  for d = #shape, 1, -1 do
    strides[d], stride = stride, stride * math.max(shape[d], 1)
  end
  return strides
end

---@param ... any
---@return gpu.Buffer buffer that is the first argument
---@return integer[] shape
---@return integer[] strides
local function open(...)
  local buffer = primitives.check_buffer(1, ...)
  local shape, strides = primitives.layout(buffer)
  return buffer, shape, strides
end

---@param ... any
---@return gpu.Buffer buffer
---@return integer[] shape of two dimensions or more
---@return integer[] strides
local function open_matrices(...)
  local buffer, shape, strides = open(...)
  if #shape < 2 then
    refuse(1, "two dimensions or more expected, got " .. check.describe(buffer))
  end
  primitives.check_no_more("it uses the last two dimensions; permute takes any", false, 2, ...)
  return buffer, shape, strides
end

---@param buffer gpu.Buffer
---@param shape integer[]
local function check_room(buffer, shape)
  if #shape == check.MOST_RANK then
    refuse(1, check.describe(buffer) .. " has the 8 dimensions that a buffer can have")
  end
end

---Reads the shape that follows a buffer, in which -1 may stand for a length.
---@param ... any
---@return integer[] shape with 1 for each of those
---@return integer[] free their dimensions
local function check_open_shape(...)
  local values, count, free = { ... }, select("#", ...), {}
  for position = 2, count do
    if values[position] == -1 then
      values[position], free[#free + 1] = 1, position - 1
    end
  end
  return primitives.check_shape(values[1].type, 2, table.unpack(values, 1, count)), free
end

function methods.sub(...)
  local buffer, shape, strides = open(...)
  local d, shift = 0, 0
  repeat
    d = d + 1
    local length, position = shape[d], 2 * d
    local i = primitives.check_integer(position, ...)
    local j = select(position + 1, ...) == nil and -1 or primitives.check_integer(position + 1, ...)
    local first, last = i < 0 and length + i + 1 or i, j < 0 and length + j + 1 or j
    local first_fits = first >= 1 and first - 1 <= length
    if not first_fits or last < 0 or last > length then
      local text = (first_fits and j or i) .. " is out of range for a length of " .. length
      refuse(first_fits and position + 1 or position, "index " .. text)
    end
    shape[d], shift = math.max(last - first + 1, 0), shift + (first - 1) * strides[d]
  until d == #shape or type((select(position + 2, ...))) ~= "number"
  primitives.check_no_more("sub takes one range for each dimension", true, 2 * d + 2, ...)
  return view(buffer, shape, strides, shift)
end

---Splits the runs of the old layout into the new dimensions, from the last.
---@param old integer[] shape
---@param strides integer[]
---@param new integer[] shape of the same count, which is not 0
---@return integer[]? strides unless a new dimension would cross two runs
local function restride(old, strides, new)
  local runs, made, run, covered = primitives.merge(false, old, strides), {}, 1, 1
  for d = #new, 1, -1 do
    if covered == runs[run] and run < runs.rank then
      run, covered = run + 1, 1
    end
    made[d], covered = runs[runs.rank + run] * covered, covered * new[d]
    if runs[run] % covered ~= 0 then
      return nil
    end
  end
  return made
end

function methods.reshape(...)
  local buffer = primitives.check_buffer(1, ...)
  local shape, free = check_open_shape(...)
  local count, known = buffer.count, views.count(shape)
  if free[2] then
    refuse(free[2] + 1, "only one length can be -1")
  elseif free[1] then
    local divides = known > 0 and count % known == 0
    shape[free[1]], known =
      divides and primitives.quotient(count, known) or -1, divides and count or -1
  end
  if known ~= count then
    local elements = " does not have the " .. count .. " elements of "
    refuse(2, check.spell(buffer.type, shape) .. elements .. check.describe(buffer))
  elseif buffer.dense then
    return view(buffer, shape)
  end
  local old, strides = primitives.layout(buffer)
  local text = " of this view of " .. check.describe(buffer) .. " would need a copy; clone it first"
  return view(
    buffer,
    shape,
    restride(old, strides, shape) or refuse(2, check.spell(buffer.type, shape) .. text)
  )
end

function methods.view(...)
  local buffer = primitives.check_buffer(1, ...)
  local element, shape, _, offset = primitives.check_type(2, ...), primitives.layout(buffer)
  primitives.check_no_more("reshape the view", true, 3, ...)
  local size, bytes = types.size[element], shape[#shape] * types.size[buffer.type]
  if not buffer.dense then
    refuse(1, "this view of " .. check.describe(buffer) .. " is not dense; clone it first")
  elseif bytes % size ~= 0 then
    refuse(2, "the last dimension has " .. bytes .. " bytes, not a multiple of " .. size)
  elseif offset % size ~= 0 then
    refuse(
      2,
      "the view starts at byte " .. offset .. ", not a multiple of " .. size .. "; clone it first"
    )
  end
  shape[#shape] = primitives.quotient(bytes, size)
  return view(buffer, shape, nil, 0, element)
end

function methods.permute(...)
  local buffer, shape, strides = open(...)
  local order, lengths, steps = check.dimensions(#shape, "", 2, ...), {}, {}
  if #order < #shape then
    refuse(
      #order + 2,
      "all " .. #shape .. " dimensions of " .. check.describe(buffer) .. " expected"
    )
  end
  for d = 1, #order do
    lengths[d], steps[d] = shape[order[d]], strides[order[d]]
  end
  return view(buffer, lengths, steps)
end

function methods.t(...)
  local buffer, shape, strides = open_matrices(...)
  local a, b = #shape - 1, #shape
  shape[a], shape[b], strides[a], strides[b] = shape[b], shape[a], strides[b], strides[a]
  return view(buffer, shape, strides)
end

function methods.diagonal(...)
  local buffer, shape, strides = open_matrices(...)
  local length, stride = table.remove(shape), table.remove(strides)
  shape[#shape], strides[#shape] = math.min(shape[#shape], length), strides[#shape] + stride
  return view(buffer, shape, strides)
end

function methods.flip(...)
  local buffer, shape, strides = open(...)
  local chosen, shift = select("#", ...) > 1 and select(2, check.dimensions(#shape, "", 2, ...)), 0
  for d = 1, #shape do
    if not chosen or chosen[d] then
      shift, strides[d] = shift + (shape[d] - 1) * strides[d], -strides[d]
    end
  end
  return view(buffer, shape, strides, shift)
end

function methods.squeeze(...)
  local buffer, shape, strides = open(...)
  local chosen = select(2, ...) ~= nil and select(2, check.dimensions(#shape, "", 2, ...))
  for d = #shape, 1, -1 do
    if chosen and chosen[d] and shape[d] ~= 1 then
      refuse(2, "dimension " .. d .. " of " .. check.describe(buffer) .. " does not have length 1")
    elseif shape[d] == 1 and #shape > 1 and (not chosen or chosen[d]) then
      table.remove(shape, d)
      table.remove(strides, d)
    end
  end
  return view(buffer, shape, strides)
end

function methods.unsqueeze(...)
  local buffer, shape, strides = open(...)
  local d = check.dimension(#shape + 1, "", 2, ...)
  primitives.check_no_more("it adds one dimension", true, 3, ...)
  check_room(buffer, shape)
  table.insert(strides, d, d <= #shape and shape[d] * strides[d] or 1)
  table.insert(shape, d, 1)
  return view(buffer, shape, strides)
end

---@param buffer gpu.Buffer
---@param wanted integer[] shape
---@return gpu.Buffer? view unless the buffer does not broadcast to it
function views.expand(buffer, wanted)
  local shape, strides = primitives.layout(buffer)
  local steps, extra = {}, #wanted - #shape
  for d = math.min(extra, 0) + 1, #wanted do
    local length = shape[d - extra] or 1
    if length ~= 1 and length ~= wanted[d] then
      return nil
    end
    steps[d] = length == 1 and 0 or strides[d - extra]
  end
  return view(buffer, wanted, steps)
end

function methods.expand(...)
  local buffer, own = open(...)
  local shape, free = check_open_shape(...)
  for index = 1, #free do
    shape[free[index]] = own[free[index] - #shape + #own]
      or refuse(free[index] + 1, "a new dimension needs a length, not -1")
  end
  return #shape >= #own and views.expand(buffer, shape)
    or refuse(
      2,
      check.describe(buffer) .. " does not broadcast to " .. check.spell(buffer.type, shape)
    )
end

function methods.windows(...)
  local buffer, shape, strides = open(...)
  local d, size = check.dimension(#shape, "", 2, ...), primitives.check_integer(3, ...)
  local step = select(4, ...) == nil and 1 or primitives.check_integer(4, ...)
  primitives.check_no_more("windows takes a dimension, a size and a step", true, 5, ...)
  check_room(buffer, shape)
  if size < 1 or size > shape[d] then
    refuse(3, "a size from 1 to " .. shape[d] .. " expected, got " .. size)
  elseif step < 1 then
    refuse(4, "a step from 1 expected, got " .. step)
  end
  shape[#shape + 1], strides[#strides + 1] = size, strides[d]
  shape[d] = primitives.quotient(shape[d] - size, step) + 1
  strides[d] = shape[d] > 1 and strides[d] * step or strides[d]
  return view(buffer, shape, strides)
end

return views

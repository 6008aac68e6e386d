-- concat and stack: the schedule of kernels/tuned/join.cl.

local check = require "gpu.array.check"
local conversion = require "gpu.array.conversion"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local functions, refuse = primitives.functions, primitives.refuse

local AT_ONCE = 4 -- buffers in one launch
-- The elements that repay a launch of the element-wise engine. A dense buffer needs none of its
-- tiles, and so has to be larger.
local MUCH, MUCH_DENSE = 2 ^ 20, 2 ^ 22

---A buffer, as a part of the result.
---@class gpu.array.Piece
---@field shape integer[]
---@field strides integer[]
---@field place integer of its first element in the result
---@field index integer in the list

---@param name string
---@param device gpu.array.Device
---@param element string
---@param strides integer[] of the result
---@param pieces gpu.array.Piece[] up to AT_ONCE, with elements
---@return fun(result: gpu.Buffer, list: gpu.Buffer[])
local function prepare_launch(name, device, element, strides, pieces)
  local steps = device.group == 1 and 8192 or types.size[element] < 4 and 8 or 4
  local walks, rank, narrow, words, groups, at = {}, 1, true, {}, 0, {}
  for n, piece in next, pieces do
    walks[n] = primitives.merge(false, piece.shape, strides, piece.strides)
    rank, narrow, at[n] = math.max(rank, walks[n].rank), narrow and walks[n].narrow, piece.index
  end
  for n = 1, AT_ONCE do
    local walk, count = walks[n] or { rank = 0 }, pieces[n] and views.count(pieces[n].shape) or 0
    words[#words + 1], words[#words + 2], words[#words + 3] =
      groups, count, pieces[n] and pieces[n].place or 0
    groups = groups + devices.divide_up(count, device.group * steps)
    for list = 0, 2 do
      for d = 1, rank do
        words[#words + 1] = d <= walk.rank and walk[list * walk.rank + d] or 1
      end
    end
  end
  local kernel = devices.kernel(device, "join", {
    name = name,
    files = { "engines/layout.cl", "tuned/join.cl" },
    operands = { types.bits[element] },
    steps = steps,
    walks = { ALL = #words },
    walked = 0,
    narrow = narrow,
    defines = { RANK = rank },
  })
  local a, b, c, d = at[1], at[2] or at[1], at[3] or at[1], at[4] or at[1]
  return function(result, list)
    primitives.launch(kernel, groups, result, list[a], list[b], list[c], list[d], words)
  end
end

---@param piece gpu.array.Piece
---@param strides integer[] of the result
---@return fun(result: gpu.Buffer, list: gpu.Buffer[])
local function prepare_copy(piece, strides)
  return function(result, list)
    local target = primitives.view(result, piece.shape, strides, piece.place)
    copies.copy_as(target, list[piece.index], piece.strides)
    target:free()
  end
end

---@param list any[]
---@return string type of them all together
local function check_list(list)
  local element
  for index = 1, math.max(#list, 1) do
    local buffer = list[index]
    if not primitives.is_buffer(buffer) then
      refuse(1, "buffer expected at [" .. index .. "], got " .. primitives.type_name(1, buffer))
    end
    check.beside(index > 1 and list[1] or nil, 1, buffer)
    element = types.common(element or buffer.type, buffer.type)
      or check.mismatch(
        1,
        list[1],
        buffer,
        "the signed type must be the wider; convert one of them"
      )
  end
  return element
end

---@param name "concat"|"stack"
---@param list gpu.Buffer[]
---@param d integer
---@return gpu.array.Piece[] pieces whose places count along `d`
---@return integer[] shape of the result
local function lay_out(name, list, d)
  local pieces, whole, length = {}, nil, 0
  for index, buffer in next, list do
    local shape, strides = primitives.layout(buffer)
    if name == "stack" then
      table.insert(shape, math.min(d, #shape + 1), 1)
      table.insert(strides, math.min(d, #strides + 1), 0)
    end
    whole = whole or { table.unpack(shape) }
    for k = 1, math.max(#shape, #whole) do
      if #shape ~= #whole or k ~= d and shape[k] ~= whole[k] then
        local rule = name == "stack" and "the shapes must be equal; concat joins along a dimension"
          or "all dimensions but " .. d .. " must be equal"
        check.mismatch(1, list[1], buffer, rule)
      end
    end
    pieces[index], length =
      { shape = shape, strides = strides, place = length, index = index }, length + shape[d]
  end
  whole[d] = length
  return pieces, whole
end

---@param name "concat"|"stack"
---@param given any the dimension
---@param list gpu.Buffer[]
---@return fun(list: gpu.Buffer[]): gpu.Buffer
local function prepare(name, given, list)
  local element, device = check_list(list), devices.of(list[1])
  local rank = #list[1].shape + (name == "stack" and 1 or 0)
  if rank > check.MOST_RANK then
    refuse(1, check.describe(list[1]) .. " has the 8 dimensions that a buffer can have")
  end
  local d = given == nil and 1 or check.dimension(rank, "", 2, list, given)
  local pieces, shape = lay_out(name, list, d)
  local strides, steps, batch = views.dense_strides(shape), {}, {}
  for index, piece in next, pieces do
    local count, buffer = views.count(piece.shape), list[index]
    piece.place = piece.place * strides[d]
    if buffer.type ~= element then
      steps[#steps + 1] = function(result, buffers)
        local source, target =
          buffers[index], primitives.view(result, piece.shape, strides, piece.place)
        conversion.convert(target, primitives.view(source, piece.shape, piece.strides))
        target:free()
      end
    elseif count >= (buffer.dense and MUCH_DENSE or MUCH) then
      steps[#steps + 1] = prepare_copy(piece, strides)
    elseif count > 0 then
      batch[#batch + 1] = piece
    end
    if batch[AT_ONCE] or batch[1] and index == #pieces then
      steps[#steps + 1], batch = prepare_launch(name, device, element, strides, batch), {}
    end
  end
  return function(buffers)
    local result = primitives.new(device.context, element, shape)
    for index = 1, #steps do
      steps[index](result, buffers)
    end
    return result
  end
end

---The list that it takes is the family's own, so no script can change it meanwhile.
local join = primitives.remember(function(list, name, d)
  return prepare(name, d, list)
end)

---@param name "concat"|"stack"
---@param ... any
---@return gpu.Buffer
local function join_list(name, ...)
  local given, d = ...
  if type(given) ~= "table" then
    refuse(
      1,
      "table expected, got "
        .. primitives.type_name(1, ...)
        .. "; write gpu."
        .. name
        .. "({ a, b })"
    )
  end
  primitives.check_no_more("the result is a new buffer", true, 3, ...)
  local list = {}
  for index = 1, #given do
    list[index] = given[index] or false
  end
  return (join(list, name, d))
end

function functions.concat(...)
  return join_list("concat", ...)
end

function functions.stack(...)
  return join_list("stack", ...)
end

-- sort, argsort and topk. The schedules are in sort/.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local schedules = require "gpu.array.sort.schedules"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local methods, new = primitives.methods, primitives.new

local sorting = {}

local OPTIONS = { descending = false }

---@param list integer[]
---@param d integer
---@return integer[] others which are {1} if there are none
local function without(list, d)
  local others = { table.unpack(list) }
  table.remove(others, d)
  others[1] = others[1] or 1
  return others
end

---Sorts rows of one key.
---@param values gpu.array.Part
---@param positions gpu.array.Part
---@param keys gpu.Buffer
local function leave_in_order(values, positions, keys)
  if values and values ~= keys then
    primitives.copy(values, keys)
  end
  if positions then
    positions:fill(1)
  end
end

---What is asked for.
---@class gpu.array.Order
---@field name string
---@field d? integer nil for all the elements, as one row
---@field keep? integer
---@field descending boolean
---@field values boolean
---@field positions boolean
---@field in_place? boolean

---@param buffer gpu.Buffer
---@param order gpu.array.Order
---@return gpu.array.Sorter
---@return integer[] shape of the results
local function plan(buffer, order)
  local shape, strides = primitives.layout(buffer)
  local d, needs_copy = order.d or 1, false
  if not order.d then
    local walk = primitives.merge(false, shape, strides)
    needs_copy = walk.rank > 1
    shape, strides = { buffer.count }, { needs_copy and 1 or walk[2] }
  end
  local length, outer = shape[d], without(shape, d)
  shape[d] = order.keep or length
  if buffer.count == 0 or shape[d] == 0 then
    return function() end, shape
  end
  if length == 1 then
    return leave_in_order, shape
  end
  local targets = order.in_place and strides or views.dense_strides(shape)
  local sort = (order.keep and schedules.select or schedules.sort)({
    name = order.name,
    device = devices.of(buffer),
    element = buffer.type,
    position = length < 2 ^ 32 - 2 ^ 24 and "u32" or "u64",
    outer = outer,
    rows = primitives.quotient(buffer.count, length),
    length = length,
    keep = shape[d],
    descending = order.descending,
    from = { strides = without(strides, d), step = strides[d] },
    to = { strides = without(targets, d), step = targets[d] },
    values = order.values,
    positions = order.positions,
  })
  if not needs_copy then
    return sort, shape
  end
  return function(values, positions, keys)
    local dense = copies.dense(keys)
    sort(order.in_place and dense or values, positions, dense, false)
    if order.in_place then
      primitives.copy(keys, dense)
    end
    primitives.discard(dense)
  end,
    shape
end

---@param ... any
---@return gpu.Buffer
local function check_keys(...)
  local keys = check.operand(1, ...)
  if types.kind[keys.type] == "complex" then
    local advice = " has no order; sort b:abs() or b:real(), or take by their argsort"
    primitives.refuse(1, check.describe(keys) .. advice)
  end
  return keys
end

---@param ... any a buffer, and then a dimension and options, of which either may be left out
---@return gpu.Buffer keys
---@return integer? d
---@return boolean descending
local function check_order(...)
  local keys, second = check_keys(...), select(2, ...)
  if type(second) == "table" then
    return keys, nil, check.options(OPTIONS, 2, ...).descending
  end
  local advice = type(second) == "number" and " for " .. check.describe(keys)
    or "; the other order is b:sort { descending = true }"
  local d = second ~= nil and check.dimension(#keys.shape, advice, 2, ...) or nil
  return keys, d, check.options(OPTIONS, 3, ...).descending
end

function methods.sort(...)
  local buffer, d, descending = check_order(...)
  primitives.check_writable(buffer)
  local sort = plan(buffer, {
    name = "sort",
    d = d,
    descending = descending,
    values = true,
    positions = false,
    in_place = true,
  })
  return function(keys)
    sort(keys, false, keys, false)
    return keys
  end
end

function methods.argsort(...)
  local buffer, d, descending = check_order(...)
  local context = devices.of(buffer).context
  local sort, shape = plan(
    buffer,
    { name = "argsort", d = d, descending = descending, values = false, positions = true }
  )
  return function(keys)
    local positions = new(context, "i64", shape)
    sort(false, positions, keys, false)
    return positions
  end
end

function methods.topk(...)
  local buffer, k = check_keys(...), primitives.check_integer(2, ...)
  local lengths, context, element = buffer.shape, devices.of(buffer).context, buffer.type
  local advice = " for " .. check.describe(buffer)
  local d = select(3, ...) == nil and #lengths or check.dimension(#lengths, advice, 3, ...)
  primitives.check_no_more("topk gives the largest first; for the least, use argsort", true, 4, ...)
  if k < 0 or k > lengths[d] then
    local range = "a count from 0 to " .. lengths[d] .. " expected along dimension " .. d
    primitives.refuse(2, range .. " of " .. check.describe(buffer) .. ", got " .. k)
  end
  local sort, shape = plan(
    buffer,
    { name = "topk", d = d, keep = k, descending = true, values = true, positions = true }
  )
  return function(keys)
    local values, positions = new(context, element, shape), new(context, "i64", shape)
    sort(values, positions, keys, false)
    return values, positions
  end
end

---Gives a new dense buffer with the elements in ascending order along `d`. With no `d` it is flat.
---@type fun(buffer: gpu.Buffer, d?: integer): gpu.Buffer
sorting.sorted = primitives.remember(function(buffer, d)
  local context, element = devices.of(check_keys(buffer)).context, buffer.type
  local sort, shape =
    plan(buffer, { name = "sort", d = d, descending = false, values = true, positions = false })
  return function(keys)
    local values = new(context, element, shape)
    sort(values, false, keys, false)
    return values
  end
end)

return sorting

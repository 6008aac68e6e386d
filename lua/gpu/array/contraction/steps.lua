-- The steps that an einsum is made of. Each takes terms, and gives the term of its result.

local copies = require "gpu.array.copies"
local primitives = require "gpu.array.primitives"
local products = require "gpu.array.products"
local types = require "gpu.array.types"

local new, view = primitives.new, primitives.view

local steps = {}

---@alias gpu.array.Label string|integer

---A buffer whose dimensions have labels. None is repeated, and none has the length 1.
---@class gpu.array.Term
---@field labels gpu.array.Label[]
---@field strides table<gpu.array.Label, integer>
---@field make? fun(operands: any[]): gpu.Buffer computes it from the call's arguments
---@field is_new? boolean that buffer is not the script's
---@field shape? integer[] it is new, and dense in the order of its labels, with this shape

---@class gpu.array.Einsum
---@field device gpu.array.Device
---@field element string
---@field lengths table<gpu.array.Label, integer>

-- The most dimensions of a batch that a product is given when it has a choice.
local MOST_BATCH = 6

---@param labels gpu.array.Label[]
---@param wanted fun(label: gpu.array.Label): any
---@return gpu.array.Label[]
function steps.filter(labels, wanted)
  local kept = {}
  for index = 1, #labels do
    kept[#kept + 1] = wanted(labels[index]) and labels[index] or nil
  end
  return kept
end

local filter = steps.filter

---@param ... gpu.array.Label[]
---@return gpu.array.Label[]
local function join(...)
  local all = {}
  for index = 1, select("#", ...) do
    local labels = select(index, ...)
    for place = 1, #labels do
      all[#all + 1] = labels[place]
    end
  end
  return all
end

---@param labels gpu.array.Label[]
---@param values table<gpu.array.Label, integer>
---@param absent integer for a label without a value, and in place of an empty list
---@return integer[]
function steps.list(labels, values, absent)
  local listed = { absent }
  for index = 1, #labels do
    listed[index] = values[labels[index]] or absent
  end
  return listed
end

local list = steps.list

---@param work gpu.array.Einsum
---@param labels gpu.array.Label[]
---@return integer elements
local function count(work, labels)
  local product = 1
  for index = 1, #labels do
    product = product * work.lengths[labels[index]]
  end
  return product
end

---@param work gpu.array.Einsum
---@param labels gpu.array.Label[]
---@param shape? integer[] by default the labels' lengths
---@return gpu.array.Term dense without its `make`
local function dense_term(work, labels, shape)
  local strides, stride = {}, 1
  for index = #labels, 1, -1 do
    strides[labels[index]], stride = stride, stride * work.lengths[labels[index]]
  end
  shape = shape or list(labels, work.lengths, 1)
  return { labels = labels, strides = strides, is_new = true, shape = shape }
end

---@param term gpu.array.Term
---@param buffer gpu.Buffer
local function release(term, buffer)
  if term.is_new then
    primitives.discard(buffer)
  end
end

---Makes a step of an operation on views of one or two terms, which have the dimensions of `labels`.
---@param work gpu.array.Einsum
---@param labels gpu.array.Label[]
---@param operation fun(a: gpu.Buffer, b: gpu.Buffer): any
---@param a gpu.array.Term
---@param b? gpu.array.Term
---@return fun(operands: any[]): any
function steps.on_views(work, labels, operation, a, b)
  local shape = list(labels, work.lengths, 1)
  local a_strides, b_strides = list(labels, a.strides, 0), b and list(labels, b.strides, 0)
  return function(operands)
    local first, second = a.make(operands), b and b.make(operands)
    local left, right = view(first, shape, a_strides), second and view(second, shape, b_strides)
    local result = operation(left, right --[[@as gpu.Buffer]])
    left:free()
    release(a, first)
    if b and second and right then
      right:free()
      release(b, second)
    end
    return result
  end
end

---@param work gpu.array.Einsum
---@param term gpu.array.Term
---@param labels gpu.array.Label[] its own, in any order, and any of length 1
---@return gpu.array.Term dense
function steps.copy(work, term, labels)
  local copy = dense_term(work, labels)
  copy.make = steps.on_views(work, labels, function(source)
    local target = new(work.device.context, work.element, copy.shape)
    copies.copy(target, source)
    return target
  end, term)
  return copy
end

---@param work gpu.array.Einsum
---@param term gpu.array.Term
---@param kept gpu.array.Label[] in the order that they are to have
---@return gpu.array.Term sum over the others
function steps.sum(work, term, kept)
  local sum, dimensions = dense_term(work, kept), {}
  local summed = filter(term.labels, function(label)
    return not sum.strides[label]
  end)
  for index = 1, #summed do
    dimensions[index] = #kept + index
  end
  local element, shape = work.element, list(kept, work.lengths, 1)
  local wraps = types.kind[element] ~= "float" and types.kind[element] ~= "complex"
  local total, apart = count(work, kept), primitives.quotient(8, types.size[element])
  sum.shape = nil
  sum.make = steps.on_views(work, join(kept, summed), function(source)
    local sums = source:sum(table.unpack(dimensions))
    if not wraps or element == "i64" then
      return sums
    end
    -- Integers have been added as i64, whose first bytes are the sum that has wrapped.
    local low, narrow =
      view(sums, total, { apart }, 0, element), new(work.device.context, element, shape)
    copies.copy(narrow, low)
    low:free()
    primitives.discard(sums)
    return narrow
  end, term)
  return sum
end

---@param work gpu.array.Einsum
---@param term gpu.array.Term
---@param labels gpu.array.Label[]
---@return integer? stride by which the term walks them as one dimension, if it does
local function merged(work, term, labels)
  for index = 1, #labels - 1 do
    local inner = labels[index + 1]
    if term.strides[labels[index]] ~= term.strides[inner] * work.lengths[inner] then
      return nil
    end
  end
  return term.strides[labels[#labels]] or 0
end

---@param term gpu.array.Term
---@param labels gpu.array.Label[]
---@return gpu.array.Label[] labels now in the order of the term's memory
local function by_stride(term, labels)
  for index = 2, #labels do
    for place = index, 2, -1 do
      if math.abs(term.strides[labels[place - 1]]) < math.abs(term.strides[labels[place]]) then
        labels[place - 1], labels[place] = labels[place], labels[place - 1]
      end
    end
  end
  return labels
end

---Takes from the end of `labels` those that `own` alone has, while it walks them as one.
---@param work gpu.array.Einsum
---@param labels gpu.array.Label[]
---@param own gpu.array.Term
---@param other gpu.array.Term
---@return gpu.array.Label[] taken
local function take_side(work, labels, own, other)
  local taken = {}
  while labels[1] and not other.strides[labels[#labels]] do
    local longer = join({ labels[#labels] }, taken)
    if not merged(work, own, longer) then
      break
    end
    taken, labels[#labels] = longer, nil
  end
  return taken
end

---@param work gpu.array.Einsum
---@param a gpu.array.Term
---@param b gpu.array.Term
---@param kept gpu.array.Label[] of the result, in the order that would be best
---@param shape? integer[] to give the result, if it has that order
---@return gpu.array.Term product with every other label, which both have, summed
function steps.multiply(work, a, b, kept, shape)
  local result = dense_term(work, kept)
  local inner = filter(a.labels, function(label)
    return not result.strides[label]
  end)
  if not inner[1] then
    result.make = steps.on_views(work, kept, function(left, right)
      return left * right
    end, a, b)
    return result
  end
  if kept[1] and not b.strides[kept[#kept]] then
    a, b = b, a
  end
  by_stride(count(work, a.labels) >= count(work, b.labels) and a or b, inner)

  local function only(own, other)
    return by_stride(
      own,
      filter(kept, function(label)
        return not other.strides[label]
      end)
    )
  end
  -- The order that is asked for spares a copy, if it leaves the matrices large.
  local batch, all_rows, all_columns = join(kept), only(a, b), only(b, a)
  local columns = take_side(work, batch, b, a)
  local rows = take_side(work, batch, a, b)
  local function is_enough(side, whole)
    return count(work, side) >= math.min(count(work, whole), 128)
  end
  local is_small = products.is_small(count(work, kept), count(work, inner))
  local suits = is_small or is_enough(rows, all_rows) and is_enough(columns, all_columns)
  if not suits or #batch > MOST_BATCH then
    rows, columns, shape = all_rows, all_columns, nil
    batch = filter(kept, function(label)
      return a.strides[label] and b.strides[label]
    end)
  end

  local function prepare(term, side)
    if not (merged(work, term, side) and merged(work, term, inner)) then
      local own = filter(batch, function(label)
        return term.strides[label]
      end)
      term = steps.copy(work, term, join(own, side, inner))
    end
    local across, step = merged(work, term, side), merged(work, term, inner)
    return term, { batch = list(batch, term.strides, 0), across = across, step = step }
  end
  local left, left_strides = prepare(a, rows)
  local right, right_strides = prepare(b, columns)
  local multiply = products.plan({
    device = work.device,
    element = work.element,
    batch = list(batch, work.lengths, 1),
    count = count(work, batch),
    m = count(work, rows),
    n = count(work, columns),
    k = count(work, inner),
    a = left_strides,
    b = right_strides,
  })
  result = dense_term(work, join(batch, rows, columns), shape)
  function result.make(operands)
    local first, second = left.make(operands), right.make(operands)
    local product = new(work.device.context, work.element, result.shape)
    multiply(product, first, second)
    release(left, first)
    release(right, second)
    return product
  end
  return result
end

return steps

-- A held operation, as plain data: what it computes, and which elements of which cells it uses.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local reducing = require "gpu.array.reducing"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local nodes = {}

---Elements of a cell, one for each point of some shape.
---@class gpu.array.Access
---@field cell integer
---@field element string
---@field offset integer in elements
---@field strides integer[] over that shape; 0 where its length is 1
---@field shape? integer[] of the script's own buffer, with `steps` as its strides
---@field steps? integer[]

---One of the call's numbers.
---@class gpu.array.Number
---@field number integer its place among them
---@field element string
---@field is_word? boolean it is the bits of such an element already

---@class gpu.array.Node
---@field rule? table a rule's description; without one, it is a reduction
---@field job? gpu.array.Job
---@field shape integer[] that it walks, with no length of 1 unless that is all
---@field chosen? table<integer, true> the dimensions of that shape that it reduces
---@field target gpu.array.Access
---@field covers boolean it writes all of its cell
---@field inputs (gpu.array.Access|gpu.array.Number)[]
---@field width? "f32"|"f64" of the floats that it computes in, if any
---@field alone? boolean it is best run as the plain operation is
---@field device gpu.array.Device
---@field file string
---@field line integer

---@generic T
---@param list T[]
---@param shape integer[]
---@return T[] list without the places where the shape has a length of 1
local function squeezed(list, shape)
  local kept = {}
  for d, value in next, list do
    if shape[d] ~= 1 then
      kept[#kept + 1] = value
    end
  end
  return kept
end

---@param buffer gpu.Buffer
---@param shape integer[] that it broadcasts to
---@param strides? integer[] over that shape, in place of its own
---@return gpu.array.Access
local function access_of(buffer, shape, strides)
  local own, steps, offset = primitives.layout(buffer)
  if not strides then
    strides = {}
    for d = 1, #shape do
      local from = d - #shape + #own
      strides[d] = (own[from] or 1) ~= 1 and steps[from] or 0
    end
  end
  strides = squeezed(strides, shape)
  strides[1] = strides[1] or 0
  return {
    cell = primitives.cell_of(buffer),
    element = buffer.type,
    offset = primitives.quotient(offset, types.size[buffer.type]),
    strides = strides,
    shape = own,
    steps = steps,
  }
end

---@param node gpu.array.Node
---@param job gpu.array.Job
---@param number integer its place
---@param target gpu.Buffer
---@param a gpu.Buffer
---@param b gpu.Buffer|false
local function fill_reduction(node, job, number, target, a, b)
  local lines, reduction, kept, reduced = job.lines, job.reduction, {}, {}
  for d, length in next, lines.shape do
    reduced[d] = not lines.chosen or lines.chosen[d] or false
    kept[d] = reduced[d] and 1 or length
  end
  local strides = views.dense_strides(kept)
  for d = 1, #strides do
    strides[d] = reduced[d] and 0 or strides[d]
  end
  node.job, node.chosen, node.width = job, {}, job.width
  for d, is_reduced in next, squeezed(reduced, lines.shape) do
    node.chosen[d] = is_reduced or nil
  end
  node.target = access_of(target, lines.shape, reduction.spread and lines.others or strides)
  node.inputs[1] = { number = number, element = reduction.number or "i64", is_word = true }
  node.inputs[2] = access_of(a, lines.shape, lines.strides)
  node.inputs[3] = b and access_of(b, lines.shape, lines.others) or nil
  -- A CPU reduces columns well only by going down many of them together.
  node.alone = lines.length == 1 or node.device.group == 1 and not reducing.are_rows(lines)
end

---A copy moves bits, so that it rounds nothing and fuses with floats of either width.
---@param numbers integer
---@param target gpu.Buffer
---@param source gpu.Buffer
---@return gpu.array.Node
local function describe_copy(numbers, target, source)
  local bits = types.bits[target.type]
  local rule = { name = "copy", source = "function(x) return x end", result = bits }
  rule.types = { bits }
  local node = nodes.describe(numbers, rule, target, source)
  node.target.element, node.inputs[1].element = bits, bits
  return node
end

---@param numbers integer how many the call had before this operation's
---@param operation table|true a rule's description, a gpu.array.Job, or a copy
---@param target gpu.Buffer
---@param ... gpu.Buffer|number|boolean its operands; those of a reduction start with its number
---@return gpu.array.Node
function nodes.describe(numbers, operation, target, ...)
  if operation == true then
    return describe_copy(numbers, target, (...) --[[@as gpu.Buffer]])
  end
  local shape = operation.lines and operation.lines.shape or primitives.layout(target)
  local node = { shape = squeezed(shape, shape), inputs = {}, device = devices.of(target) }
  node.shape[1], node.covers = node.shape[1] or 1, select(2, primitives.cell_of(target))
  node.file, node.line = select(2, primitives.caller())
  if operation.lines then
    local a, b = select(2, ...)
    fill_reduction(node, operation, numbers + 1, target, a --[[@as any]], b or false)
    return node
  end
  node.rule, node.width, node.target = operation, operation.width, access_of(target, shape)
  for index, value in next, { ... } do
    numbers = type(value) == "userdata" and numbers or numbers + 1
    node.inputs[index] = type(value) == "userdata" and access_of(value, shape)
      or { number = numbers, element = operation.types[index] }
  end
  return node
end

---@param access gpu.array.Access
---@return string key that is equal for the same elements in the same order
function nodes.key(access)
  local start = access.cell .. " " .. types.size[access.element] .. " " .. access.offset
  return start .. " " .. table.concat(access.strides, " ")
end

---@param walk gpu.array.Walk
---@param position integer
---@return integer[]? indices from 0, the fastest first; unless the position is outside
local function indices_at(walk, position)
  local indices = {}
  for k = 1, position >= 0 and walk.rank or 0 do
    indices[k], position = position % walk[k], primitives.quotient(position, walk[k])
  end
  return position == 0 and indices or nil
end

---Finds what a node reads to make the elements of an access. Its own indices must be linear in the
---access's, which they are for all views but some reshapes.
---@param node gpu.array.Node an element-wise one
---@param access gpu.array.Access of its target's cell
---@param shape integer[] of the access
---@return (gpu.array.Access|gpu.array.Number)[]? inputs over that shape
function nodes.compose(node, access, shape)
  local target, lists = node.target, { node.target.strides }
  for _, input in next, node.inputs do
    lists[#lists + 1] = input.strides
  end
  local walk = primitives.merge(true, node.shape, table.unpack(lists))
  local dense, rank = types.size[target.element] == types.size[access.element], walk.rank
  for k = 1, rank do
    dense = dense and walk[rank + k] == (k > 1 and walk[rank + k - 1] * walk[k - 1] or 1)
  end
  local start = access.offset - target.offset
  local first = dense and indices_at(walk, start)
  if not first then
    return nil
  end
  local steps, least, most = {}, { table.unpack(first) }, { table.unpack(first) }
  for d, stride in next, access.strides do
    steps[d] = indices_at(walk, start + stride)
    for k = 1, rank do
      local step = steps[d] and steps[d][k] - first[k] or walk[k]
      local reach = step * (shape[d] - 1)
      least[k], most[k] = least[k] + math.min(reach, 0), most[k] + math.max(reach, 0)
      if least[k] < 0 or most[k] >= walk[k] then
        return nil
      end
      steps[d][k] = step
    end
  end
  local inputs, list = {}, 1
  local function along(indices)
    local sum = 0
    for k = 1, rank do
      sum = sum + indices[k] * walk[list * rank + k]
    end
    return sum
  end
  for index, input in next, node.inputs do
    inputs[index] = input
    if input.cell then
      list = list + 1
      local strides = {}
      for d = 1, #shape do
        strides[d] = along(steps[d])
      end
      local offset = input.offset + along(first)
      inputs[index] =
        { cell = input.cell, element = input.element, offset = offset, strides = strides }
    end
  end
  return inputs
end

return nodes

-- einsum: each operand is summed over the labels that it alone has, and then they are multiplied in
-- pairs.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local steps = require "gpu.array.contraction.steps"
local subscripts = require "gpu.array.contraction.subscripts"
local types = require "gpu.array.types"

local functions, refuse, filter = primitives.functions, primitives.refuse, steps.filter

-- The next pair is chosen among this many terms, so that planning takes linear time in the rest.
local CANDIDATES = 12
local MOST_ELEMENTS = 2 ^ 56

---@param ... any
---@return gpu.Buffer first
---@return string type of them all together
---@return integer[][] shapes
local function check_operands(...)
  local values, shapes, first, element = { ... }, {}, nil, nil
  for position = 2, math.max(select("#", ...), 2) do
    shapes[position - 1] = {}
    if type(values[position]) ~= "number" then
      local buffer = check.beside(first, position, ...)
      first, shapes[position - 1] = first or buffer, primitives.layout(buffer)
      local rule = " do not go together: the signed type must be the wider; convert one of them"
      element = types.common(element or buffer.type, buffer.type)
        or refuse(position, element .. " and " .. check.describe(buffer) .. rule)
    end
  end
  if not first then
    first = refuse(2, "buffer expected, got number")
  end
  for position = 2, #values do
    if type(values[position]) == "number" then
      element = types.beside(element, values[position])
    end
  end
  return first, element == "bool" and "i64" or element, shapes
end

---@param work gpu.array.Einsum
---@param labels gpu.array.Label[]
---@param buffer gpu.Buffer
---@param position integer
---@return gpu.array.Term
local function read_term(work, labels, buffer, position)
  local shape, strides = primitives.layout(buffer)
  local element, converts = work.element, buffer.type ~= work.element
  local term, dense = { labels = {}, strides = {}, is_new = converts }, buffer.count
  for d = 1, #shape do
    local label = labels[d]
    dense = primitives.quotient(dense, shape[d])
    if shape[d] > 1 then -- the stride of a diagonal is the sum of its dimensions'
      term.labels[#term.labels + 1] = not term.strides[label] and label or nil
      term.strides[label] = (term.strides[label] or 0) + (converts and dense or strides[d])
    end
  end
  function term.make(operands)
    return converts and operands[position]:convert(element) or operands[position]
  end
  return term
end

---@param work gpu.array.Einsum
---@param labels gpu.array.Label[]
---@return number elements
local function size(work, labels)
  local product = 1.0
  for index = 1, #labels do
    product = product * work.lengths[labels[index]]
  end
  return product
end

---Chooses the pair whose product frees the most memory, and if it can, one that shares a label.
---@param work gpu.array.Einsum
---@param terms gpu.array.Term[]
---@param uses table<gpu.array.Label, integer> by the terms and the result
---@return integer first
---@return integer second
---@return gpu.array.Label[] kept
local function choose_pair(work, terms, uses)
  local best
  for j = #terms, math.max(#terms - CANDIDATES, 1) + 1, -1 do
    for i = j - 1, math.max(#terms - CANDIDATES, 1), -1 do
      local a, b, shares = terms[i], terms[j], false
      local kept = filter(a.labels, function(label)
        shares = shares or b.strides[label] ~= nil
        return not b.strides[label] or uses[label] > 2
      end)
      for _, label in next, b.labels do
        kept[#kept + 1] = not a.strides[label] and label or nil
      end
      local elements = size(work, kept)
      local rank, cost = shares and 1 or 2, elements - size(work, a.labels) - size(work, b.labels)
      local is_better = not best or rank < best.rank or rank == best.rank and cost <= best.cost
      if is_better and #kept <= check.MOST_RANK and elements <= MOST_ELEMENTS then
        best = { i, j, kept, rank = rank, cost = cost }
      end
    end
  end
  if not best then
    refuse(1, "a product on the way would have more than 8 dimensions, or 2^56 elements")
  end
  return best[1], best[2], best[3]
end

---@param work gpu.array.Einsum
---@param terms gpu.array.Term[]
---@param output gpu.array.Label[]
---@param shape integer[]
---@return fun(operands: any[]): any
local function contract(work, terms, output, shape)
  local wanted, uses = filter(output, function(label)
    return work.lengths[label] > 1
  end), {}
  local function tally(labels, change)
    for _, label in next, labels do
      uses[label] = (uses[label] or 0) + change
    end
  end
  tally(wanted, 1)
  for _, term in next, terms do
    tally(term.labels, 1)
  end

  -- A reduction gives a float with more digits, and sooner, than a buffer of one element would.
  local reduces = not output[1] and types.is_float(work.element)
  if reduces and not terms[2] then
    return steps.on_views(work, terms[1].labels, function(a)
      return a:sum()
    end, terms[1])
  end
  for index, term in next, terms do
    local shared = filter(term.labels, function(label)
      return uses[label] > 1
    end)
    if #shared < #term.labels then
      terms[index] = steps.sum(work, term, terms[2] and shared or wanted)
    end
  end
  while terms[2] do
    local i, j, kept = choose_pair(work, terms, uses)
    local b, a = table.remove(terms, j), table.remove(terms, i)
    if reduces and not terms[1] then
      return steps.on_views(work, a.labels, function(left, right)
        return left:dot(right)
      end, a, b)
    end
    tally(a.labels, -1)
    tally(b.labels, -1)
    tally(kept, 1)
    local is_last = not terms[1]
    terms[#terms + 1] =
      steps.multiply(work, a, b, is_last and wanted or kept, is_last and shape or nil)
  end

  local term = terms[1]
  if not output[1] then
    return steps.on_views(work, {}, primitives.read_last, term)
  end
  local stride, is_in_order = 1, term.is_new
  for index = #wanted, 1, -1 do
    is_in_order = is_in_order and term.strides[wanted[index]] == stride
    stride = stride * work.lengths[wanted[index]]
  end
  if not is_in_order then
    term = steps.copy(work, term, output)
  end
  if term.shape and table.concat(term.shape, " ") == table.concat(shape, " ") then
    return term.make
  end
  return function(operands)
    return primitives.view(term.make(operands), shape)
  end
end

function functions.einsum(...)
  local values = { ... }
  if type(values[1]) ~= "string" then
    refuse(1, 'subscripts such as "ij,jk->ik" expected, got ' .. primitives.type_name(1, ...))
  end
  local first, element, shapes = check_operands(...)
  local codes, characters = primitives.characters(values[1])
  local read, reason, blamed = subscripts.read(codes, characters, shapes, function(operand)
    local value = values[operand + 1]
    return type(value) == "number" and "a number" or check.describe(value)
  end)
  if not read then
    return refuse((blamed or 0) + 1, reason --[[@as string]])
  elseif #read.output > check.MOST_RANK then
    refuse(1, "the result would have " .. #read.output .. " dimensions, and 8 are the most")
  end

  local work = { device = devices.of(first), element = element, lengths = read.lengths }
  local shape, is_scalar = steps.list(read.output, read.lengths, 1), not read.output[1]
  local terms, factors, is_empty = {}, {}, false
  for _, length in next, read.lengths do
    is_empty = is_empty or length == 0
  end
  for position = 2, is_empty and 0 or #values do
    if type(values[position]) == "number" then
      factors[#factors + 1] = values[position]
    else
      terms[#terms + 1] = read_term(work, read.inputs[position - 1], values[position], position)
    end
  end
  local compute = not is_empty and contract(work, terms, read.output, shape)
    or function()
      local zeros = primitives.new(work.device.context, element, shape):fill(0)
      return is_scalar and zeros[1] or zeros
    end

  return function(...)
    local result = compute({ ... })
    for index = 1, #factors do
      result = result * factors[index]
    end
    return result
  end
end

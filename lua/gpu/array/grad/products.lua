-- The derivatives of matmul and einsum.

local primitives = require "gpu.array.primitives"
local subscripts = require "gpu.array.contraction.subscripts"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"

---@type table<string, gpu.array.Listener>
local listeners = {}

local _, LETTERS = primitives.characters("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")

---@param buffer gpu.Buffer
---@return gpu.Buffer matrix with all its rows, whatever their batch
local function as_matrix(buffer)
  local width = buffer.shape[#buffer.shape]
  return tools.reshaped(buffer, { primitives.quotient(buffer.count, width), width })
end

function listeners.matmul(tape, operation, ...)
  local result, a, b = operation(...), ...
  local left, right = #a.shape, #b.shape
  return tapes.add(tape, result, { a, b }, function(index)
    local get = tapes.keep(tape, index == 1 and b or a)
    return function(slope)
      local other = get()
      slope = right == 1 and slope:unsqueeze(-1) or left == 1 and slope:unsqueeze(-2) or slope
      if index == 1 then
        return slope:matmul(right == 1 and other:unsqueeze(1) or other:t())
      elseif right <= 2 and left > 2 then -- one product, in place of one for each batch and a sum
        other, slope = as_matrix(other), as_matrix(slope)
      end
      local pulled = (left == 1 and other:unsqueeze(2) or other:t()):matmul(slope)
      return right == 1 and pulled:squeeze(-1) or pulled
    end
  end)
end

---Calls einsum on labels of any kind. A result without labels is a buffer too.
---@param einsum function
---@param operands any[] of which the first buffer is a float one
---@param inputs gpu.array.Label[][]
---@param output gpu.array.Label[]
---@param near gpu.Buffer
---@return gpu.Buffer
local function contract(einsum, operands, inputs, output, near)
  local letters, count, terms = {}, 0, {}
  local function spell(labels)
    local term = {}
    for d, label in next, labels do
      count = letters[label] and count or count + 1
      letters[label] = letters[label]
        or LETTERS[count]
        or tapes.refuse("the derivative of this einsum would have more than 52 labels")
      term[d] = letters[label]
    end
    return table.concat(term)
  end
  for index, labels in next, inputs do
    terms[index] = spell(labels)
  end
  if not output[1] then
    output, operands = { "one" }, { table.unpack(operands) }
    operands[#operands + 1], terms[#terms + 1] = tools.zeros(near, 1):fill(1), spell(output)
  end
  return einsum(table.concat(terms, ",") .. "->" .. spell(output), table.unpack(operands))
end

---@param buffer gpu.Buffer
---@param labels gpu.array.Label[]
---@return gpu.Buffer view with one dimension for each label, which is a diagonal if it had several
---@return gpu.array.Label[] labels of those
local function distinct(buffer, labels)
  local own, steps = primitives.layout(buffer)
  local shape, strides, list, places = {}, {}, {}, {}
  for d, label in next, labels do
    places[label] = places[label] or #list + 1
    local place = places[label]
    list[place], shape[place], strides[place] = label, own[d], (strides[place] or 0) + steps[d]
  end
  return primitives.view(buffer, shape, strides), list
end

---@param tape gpu.array.Tape
---@param einsum function
---@param call { operands: any[], inputs: gpu.array.Label[][], output: gpu.array.Label[] }
---@param index integer
---@return gpu.array.Pull
local function make_pull(tape, einsum, call, index)
  local inputs, kept, elsewhere = { call.output[1] and call.output or { "one" } }, {}, {}
  for other, operand in next, call.operands do
    if other ~= index then
      inputs[#inputs + 1], kept[#kept + 1] = call.inputs[other], tapes.keep(tape, operand)
    end
  end
  for _, labels in next, inputs do
    for _, label in next, labels do
      elsewhere[label] = true
    end
  end
  local own, output = call.inputs[index], {}
  for _, label in next, own do
    output[#output + 1] = elsewhere[label] and label or nil
  end
  return function(slope)
    local operands = { slope }
    for other, get in next, kept do
      operands[other + 1] = get()
    end
    local pulled, shape, d = contract(einsum, operands, inputs, output, slope), {}, 0
    for place, label in next, own do
      d = elsewhere[label] and d + 1 or d
      shape[place] = elsewhere[label] and pulled.shape[d] or 1
    end
    return primitives.view(pulled, shape)
  end
end

function listeners.einsum(tape, operation, text, ...)
  local operands, shapes, near = { ... }, {}, nil
  for index = 1, select("#", ...) do
    shapes[index] = primitives.is_buffer(operands[index]) and tools.shape(operands[index]) or {}
    near = near or tapes.find(tape, operands[index]) and operands[index]
  end
  local codes, characters = primitives.characters(type(text) == "string" and text or "?")
  local read = subscripts.read(codes, characters, shapes, tostring)
  if not read then
    return operation(text, ...)
  end
  for index, operand in next, not read.output[1] and operands or {} do
    operands[index] = primitives.under(tape, nil, tools.widened, operand)
  end
  local result = read.output[1] and operation(text, ...)
    or contract(operation, operands, read.inputs, {}, near)
  local call = { operands = operands, inputs = read.inputs, output = read.output }
  for index, operand in next, operands do
    if primitives.is_buffer(operand) then
      operands[index], read.inputs[index] = distinct(operand, read.inputs[index])
    end
  end
  return tapes.add(tape, result, operands, function(index)
    return make_pull(tape, operation, call, index)
  end)
end

return listeners

-- What the derivatives of reductions share: reading their arguments, and walking their lines.

local primitives = require "gpu.array.primitives"
local reductions = require "gpu.array.reductions"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"

local lines = {}

---A call of a reduction. It holds no buffer, so a pull may keep it.
---@class gpu.array.Reduced
---@field shape integer[] of the operand
---@field list integer[] the dimensions that are reduced, all of them if none were given
---@field length integer of a line
---@field options table
---@field detail any the argument before the dimensions, if that is a number

---@alias gpu.array.Keep fun(value: any): fun(): any

---It also takes the result, the operand that the pull is for, and any other operand.
---@alias gpu.array.Derivative fun(keep: gpu.array.Keep, call: gpu.array.Reduced, ...): function

---@param position integer of the first dimension
---@param derivative gpu.array.Derivative
---@param options? table those beside `buffer`
---@return gpu.array.Listener
function lines.listener(position, derivative, options)
  return function(tape, operation, ...)
    local values, first = { ... }, position
    if position == 3 and type(values[2]) == "table" then -- `norm` without its `p`
      values[2], first = nil, 2
    end
    local request = reductions.read({ options = options }, first, ...)
    local call = { shape = request.shape, list = {}, length = request.length }
    call.options, call.detail = request.options, type(values[2]) == "number" and values[2] or nil
    for d = 1, #request.shape do
      call.list[#call.list + 1] = (not request.chosen or request.chosen[d]) and d or nil
    end
    local operands = { values[1], position == 3 and values[2] or nil }
    for index, operand in next, not request.kept and operands or {} do
      operands[index] = primitives.under(tape, nil, tools.widened, operand)
    end
    local arguments, count = { operands[1], operands[2] }, position
    for _, d in next, request.list do
      arguments[count], count = d, count + 1
    end
    request.options.buffer, arguments[count] = true, request.options
    local result = operation(table.unpack(arguments, 1, count))
    local function keep(value)
      return tapes.keep(tape, value)
    end
    return tapes.add(tape, result, operands, function(index)
      return derivative(keep, call, result, operands[index], operands[3 - index])
    end)
  end
end

---@param call gpu.array.Reduced
---@param buffer gpu.Buffer of the operand's shape
---@return gpu.Buffer rows one for each line
---@return fun(rows: gpu.Buffer): gpu.Buffer undo
function lines.as_rows(call, buffer)
  local order, back, reduced = { table.unpack(call.list) }, {}, {}
  for _, d in next, call.list do
    reduced[d] = true
  end
  for d = #call.shape, 1, -1 do
    if not reduced[d] then
      table.insert(order, 1, d)
    end
  end
  for place, d in next, order do
    back[d] = place
  end
  local turned = buffer:permute(table.unpack(order))
  local shape = tools.shape(turned)
  return tools.reshaped(turned, { primitives.quotient(buffer.count, call.length), call.length }),
    function(rows)
      return tools.reshaped(rows, shape):permute(table.unpack(back))
    end
end

return lines

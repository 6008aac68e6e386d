-- The derivatives of `map`, `assign` and `filter`. The compiler differentiates the function. That
-- is done at once, since its upvalues may change before the tape runs backwards.

local primitives = require "gpu.array.primitives"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"
local types = require "gpu.array.types"

---@type table<string, gpu.array.Listener>
local listeners = {}

---It takes the random numbers that the function has just taken.
local derive = tools.heard("derive", primitives.derive)

---@param tape gpu.array.Tape
---@param result gpu.Buffer of the function, or of its derivative by `places`
---@param places integer[]
---@param f function
---@param ... any its operands
---@return gpu.Buffer result
local function add(tape, result, places, f, ...)
  local operands, buffers = { ... }, {}
  for index = 1, #operands do
    buffers[#buffers + 1] = primitives.is_buffer(operands[index]) and operands[index] or nil
  end
  return tapes.add(tape, result, buffers, function(place)
    local more = { place, table.unpack(places) }
    local partial = derive(more, types.computed[result.type], f, table.unpack(operands))
    return function(slope)
      return tools.chain(slope, partial)
    end
  end)
end

function listeners.derive(tape, operation, ...)
  return add(tape, operation(...), (...), select(3, ...))
end

function listeners.map(tape, operation, first, ...)
  local result = operation(first, ...)
  if type(first) == "function" then
    return add(tape, result, {}, first, ...)
  elseif type(first) == "string" then
    return add(tape, result, {}, ...)
  end
  return add(tape, result, {}, (...), first, select(2, ...))
end

function listeners.assign(tape, operation, ...)
  local target, f = primitives.check_buffer(1, ...), select(2, ...)
  primitives.check_writable(target)
  local shape, values = tools.shape(target), { select(3, ...) }
  local pinned = select(2, primitives.check_buffer(1, ...))
  local made = primitives.new(primitives.context(target), target.type, shape, pinned)
  operation(made, select(2, ...))
  for index, value in next, values do -- so that a derivative has the result's random numbers
    values[index] = primitives.is_buffer(value) and value:expand(table.unpack(shape)) or value
  end
  add(tape, made, {}, f, table.unpack(values))
  return primitives.under(tape, nil, target.write, target, made)
end

function listeners.filter(tape, operation, ...)
  local buffer, f = ...
  if type(f) ~= "function" or select("#", ...) > 2 then
    return operation(...)
  end
  return primitives.under(tape, nil, function()
    return buffer[primitives.map(true, f, buffer):view("bool")]
  end)
end

return listeners

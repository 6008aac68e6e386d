-- Small things that derivatives are made of. Each is an operation or a view, so that a tape around
-- this one can differentiate it again.

local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local tools = {}

tools.shape = primitives.lengths

---@param near gpu.Buffer on the device that is wanted
---@param shape integer[]|integer
---@param element? string if not that of `near`
---@return gpu.Buffer
function tools.zeros(near, shape, element)
  local made = primitives.new(primitives.context(near), element or near.type, shape)
  return made:fill(element ~= "bool" and 0)
end

---@param buffer gpu.Buffer
---@param shape integer[]|integer of the same count
---@return gpu.Buffer dense a view, or if that cannot be, a copy
function tools.reshaped(buffer, shape)
  return primitives.view(buffer.dense and buffer or buffer:clone(), shape)
end

---@param near gpu.Buffer
---@param shape integer[]
---@param count integer of that shape
---@return gpu.Buffer positions from 1, in row-major order
function tools.positions(near, shape, count)
  return primitives.view(near.device:range(count < 2 ^ 31 - 1 and "i32" or "i64", 1, count), shape)
end

---@param buffer gpu.Buffer
---@param d integer
---@param skipped integer
---@param length integer
---@return gpu.Buffer view of a range along one dimension
function tools.part(buffer, d, skipped, length)
  local shape, strides = primitives.layout(buffer)
  shape[d] = length
  return primitives.view(buffer, shape, strides, skipped * strides[d])
end

---@param buffer gpu.Buffer
---@param d integer
---@param before integer
---@param after integer
---@param value number
---@return gpu.Buffer copy with that value on both sides along one dimension
function tools.padded(buffer, d, before, after, value)
  local widths = {}
  for k = 1, d do
    widths[k] = k == d and { before, after } or 0
  end
  return buffer:pad(widths, value)
end

---@param value any
---@return any value with a buffer of 16-bit floats as `f32`
function tools.widened(value)
  local narrow = primitives.is_buffer(value) and types.computed[value.type] == "f32"
  return narrow and value.type ~= "f32" and value:convert("f32") or value
end

---@param buffer gpu.Buffer
---@param d any a dimension as an operation has accepted it, or none
---@param usual integer
---@return integer
function tools.dimension(buffer, d, usual)
  d = d ~= nil and math.tointeger(d) or usual
  return d < 0 and #buffer.shape + d + 1 or d
end

---@param buffer gpu.Buffer
---@return gpu.Buffer copy that no tape knows of
function tools.constant(buffer)
  return primitives.under(false, nil, buffer.clone, buffer)
end

---Gives a function that tapes hear, as they do the operations that scripts call.
---@param name string
---@param body function
---@return function
function tools.heard(name, body)
  local function operation(...)
    local tape = primitives.tape()
    if tape then
      return primitives.under(tape.outer, nil, tape.hear, tape, name, operation, ...)
    end
    return body(...)
  end
  return operation
end

---@param name string of a function in kernels/lua/numbers.cl
---@return fun(a: gpu.Buffer|number, b: gpu.Buffer|number): gpu.Buffer
local function of_two(name)
  local source = 'function(a, b) return device("gpu_' .. name .. '", a, b) end'
  return function(a, b)
    local wide = primitives.is_buffer(a) and a.type == "f64"
      or primitives.is_buffer(b) and b.type == "f64"
    local element = wide and "f64" or "f32"
    return primitives.apply(rules.get(name, source, element, { element, element }), nil, a, b)
  end
end

---The product of a slope and a derivative. It is 0 if either is, whatever the other may be.
---@type fun(a: gpu.Buffer|number, b: gpu.Buffer|number): gpu.Buffer
tools.chain = tools.heard("chain", of_two("chain"))

---1 where the first is the greater, 0 where it is the less, and a half for a tie.
tools.share = of_two("share")

---@param mask gpu.Buffer
---@param a gpu.Buffer|number
---@param b gpu.Buffer|number
---@return gpu.Buffer
tools.where = tools.heard("where", function(mask, a, b)
  require "gpu.array.where"
  return (primitives.functions.where(mask, a, b))
end)

return tools

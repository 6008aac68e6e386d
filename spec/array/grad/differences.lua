-- Holds gradients against central differences in f64.
local assert = require "luassert"
local gpu = require "gpu"

local differences = {}

local STEP = 1e-6

local function flat(buffer)
  return buffer:clone():reshape(buffer.count):totable()
end

-- A buffer of seeded numbers from `low` to `high`, which are far enough apart not to tie.
function differences.buffer(device, shape, low, high)
  local count, values = 1, {}
  for _, length in ipairs(shape) do
    count = count * length
  end
  for i = 1, count do
    table.insert(
      values,
      math.random(i),
      low + (high - low) * (i - 0.8 + 0.6 * math.random()) / count
    )
  end
  return device:buffer("f64", values):reshape(table.unpack(shape))
end

local function weight(i)
  return math.sin(i * 1.7) + 0.3
end

local function weights(like)
  local values = {}
  for i = 1, like.count do
    values[i] = weight(i)
  end
  return like.device:buffer("f64", values):reshape(like.shape)
end

-- Makes one number of whatever `f` gives for the buffers in a list.
function differences.total(f)
  return function(inputs)
    local result = f(table.unpack(inputs))
    return type(result) == "number" and weight(1) * result or (result * weights(result)):sum()
  end
end

local function plain(value)
  return type(value) == "number" and value or value:item()
end

-- `loss` takes the list, and gives one number.
function differences.check(loss, inputs, context)
  local gradient, value = gpu.grad(loss)(inputs)
  local unchanged = plain(loss(inputs))
  assert.near(unchanged, plain(value), 1e-9 * (1 + math.abs(unchanged)), context)
  for n, input in ipairs(inputs) do
    assert.equal(input.shape, gradient[n].shape)
    local got, elements = flat(gradient[n]), input:reshape(input.count)
    for i, own in ipairs(flat(input)) do
      elements[i] = own + STEP
      local above = plain(loss(inputs))
      elements[i] = own - STEP
      local want = (above - plain(loss(inputs))) / (2 * STEP)
      elements[i] = own
      local place = ("%s: element %d of input %d"):format(context or "", i, n)
      assert.near(want, got[i], 1e-6 * (1 + math.abs(want) + math.abs(unchanged)), place)
    end
  end
end

-- A number that depends on the gradient of the square of `loss`, so that its own gradient takes
-- second derivatives, and the derivative of every step by its slope.
function differences.of_gradient(loss)
  local gradient = gpu.grad(function(inputs)
    return loss(inputs) ^ 2
  end)
  return function(inputs)
    local sum = 0
    for _, part in ipairs((gradient(inputs))) do
      sum = sum + part:dot(weights(part))
    end
    return sum
  end
end

return differences

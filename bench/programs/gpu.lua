-- The programs that bench/groups/programs.lua times. pytorch.py has the same ones, and each is
-- counted from its comment to the next.
local gpu = require "gpu"

-- program: formula
local formula = gpu.fuse(function(x, y)
  return (x * x + y * y) ^ 0.5 * 0.5 + 1
end)

-- program: softmax
local softmax = gpu.fuse(function(x)
  local e = (x - x:max(2)):exp()
  return e / e:sum(2)
end)

-- program: layer_norm
local layer_norm = gpu.fuse(function(x, gain, bias)
  return (x - x:mean(2)) * (x:var(2) + 1e-5):rsqrt() * gain + bias
end)

-- program: attention
local attention = gpu.fuse(function(q, k, v)
  return q:matmul(k:t()):softmax():matmul(v)
end)

-- program: adam
local adam = gpu.fuse(function(weights, slopes, means, squares, steps)
  steps:write(steps + 1)
  local size = 0.001 * (1 - 0.999 ^ steps):sqrt() / (1 - 0.9 ^ steps)
  for i, w in ipairs(weights) do
    means[i]:write(0.9 * means[i] + 0.1 * slopes[i])
    squares[i]:write(0.999 * squares[i] + 0.001 * slopes[i] * slopes[i])
    w:write(w - size * means[i] / (squares[i]:sqrt() + 1e-8))
  end
end)

-- program: network
local function loss(w, x, y)
  local first = gpu.math.max(x:matmul(w[1]) + w[2], 0) --[[@as gpu.Buffer]]
  local second = gpu.math.max(first:matmul(w[3]) + w[4], 0) --[[@as gpu.Buffer]]
  local scores = second:matmul(w[5]) + w[6]
  return (scores:logsumexp(2) - scores:gather(y, 2)):mean()
end

local step = gpu.fuse(function(weights, means, squares, steps, x, y)
  local slopes, value = gpu.grad(loss)(weights, x, y)
  adam(weights, slopes, means, squares, steps)
  return value
end)

-- program: none
return {
  formula = formula,
  softmax = softmax,
  layer_norm = layer_norm,
  attention = attention,
  adam = adam,
  step = step,
}

-- What the programs work on. peers.py makes the same shapes.
local gpu = require "gpu"

local operands = {}

local LAYERS, BATCH = { 784, 1024, 1024, 10 }, 256

---@param list gpu.Buffer[]
---@return gpu.Buffer[] means
---@return gpu.Buffer[] squares
---@return gpu.Buffer steps
function operands.state(list)
  local means, squares = {}, {}
  for i, w in ipairs(list) do
    means[i], squares[i] = gpu.buffer("f32", w.shape), gpu.buffer("f32", w.shape)
  end
  return means, squares, gpu.buffer("f32", 1)
end

---@return gpu.Buffer[] weights and biases of the network
function operands.weights()
  local list = {}
  for n = 1, #LAYERS - 1 do
    list[2 * n - 1] = gpu.normal("f32", LAYERS[n], LAYERS[n + 1]) * LAYERS[n] ^ -0.5
    list[2 * n] = gpu.buffer("f32", LAYERS[n + 1])
  end
  return list
end

---@return any[] arguments of the network's step
function operands.network()
  local weights = operands.weights()
  local means, squares, steps = operands.state(weights)
  local x, y = gpu.normal("f32", BATCH, LAYERS[1]), gpu.integers("i32", 1, 10, BATCH, 1)
  return { weights, means, squares, steps, x, y }
end

return operands

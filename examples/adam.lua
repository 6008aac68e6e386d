-- Adam, the optimizer of Kingma and Ba, for a table of buffers. All its state is in buffers, so
-- that a step can be recorded.
local gpu = require "gpu"

---@param parameters table<any, gpu.Buffer>
---@param rate number
---@return fun(gradient: table<any, gpu.Buffer>) update
return function(parameters, rate)
  local means, squares, steps = {}, {}, gpu.buffer("f32", 1)
  for name, value in pairs(parameters) do
    means[name], squares[name] = gpu.buffer("f32", value.shape), gpu.buffer("f32", value.shape)
  end
  return function(gradient)
    steps:write(steps + 1)
    local size = rate * (1 - 0.999 ^ steps):sqrt() / (1 - 0.9 ^ steps)
    for name, value in pairs(parameters) do
      local slope = gradient[name]
      local mean = means[name]:write(0.9 * means[name] + 0.1 * slope)
      local square = squares[name]:write(0.999 * squares[name] + 0.001 * slope * slope)
      value:write(value - size * mean / (square:sqrt() + 1e-8))
    end
  end
end

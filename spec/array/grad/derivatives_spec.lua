local cases = require "spec.array.grad.cases"
local devices = require "spec.support.devices"
local differences = require "spec.array.grad.differences"
local gpu = require "gpu"
local sweep = require "spec.support.sweep"

devices.each(function(device)
  -- Every case takes thousands of launches, which a simulator would need minutes for.
  local every = devices.is_simulated(device) and 32 or sweep.size(8, 1)
  for n, group in ipairs(cases) do
    if (n + sweep.seed) % every == 0 then
      it("has the first and second derivatives of " .. group.name, function()
        math.randomseed(n)
        for _, text in ipairs(group) do
          local inputs, loss = {}, differences.total(cases.load(text, device))
          for index, shape in ipairs(group.shapes) do
            inputs[index] = differences.buffer(device, shape, 0.1, 0.9)
          end
          differences.check(loss, inputs, text)
          differences.check(differences.of_gradient(loss), inputs, "twice " .. text)
        end
      end)
    end
  end
end, function(device)
  return device.f64
end)

-- Each takes two matrices of one square shape, and gives a third.
-- stylua: ignore
local STEPS = {
  function(a, b) return a * b:t() end,
  function(a, b) return (a + b[1]):tanh() end,
  function(a, b) return a:matmul(b) / 3 end,
  function(a, b) return a / (1 + b:flip(2) ^ 2) end,
  function(a, b) return a:softmax(1) - b:mean(2) end,
  function(a, b) return a:take { 2, 2, 1 } * b[3][1] end,
  function(a, b) return a:cumsum(2):sin() * b:logsumexp() end,
  function(a, b) local c = a * 1 c[{ {}, 2 }] = b:diagonal() return c end,
  function(a, b) return (a * 1):put({ 3, 3 }, b:sub(2), "add") end,
}

devices.each(function(device)
  it("has the gradients of seeded random programs, fused and plain", function()
    for n = 1, sweep.size(1, 6) do
      local seed = 8 * sweep.seed + n
      math.randomseed(seed)
      local program, inputs = {}, {}
      for step = 1, 6 do
        program[step] = { STEPS[math.random(#STEPS)], math.random(step + 1) }
      end
      for index = 1, 2 do
        inputs[index] = differences.buffer(device, { 3, 3 }, -1, 1)
      end
      local loss = differences.total(function(...)
        local values = { ... }
        for _, step in ipairs(program) do
          values[#values + 1] = step[1](values[#values], values[step[2]])
        end
        return values[#values]
      end)
      differences.check(loss, inputs, "seed " .. seed)
      local plain, fused = gpu.grad(loss)(inputs), gpu.fuse(gpu.grad(loss))(inputs)
      assert.is_true(gpu.allclose(gpu.stack(plain), gpu.stack(fused), { rtol = 1e-10 }), seed)
    end
  end)
end, function(device)
  return device.f64 and not devices.is_simulated(device)
end)

-- Trains a network with Adam to tell the three arms of a spiral apart.
--   lua5.4 examples/classifier.lua [steps]
package.path = (arg[0]:match "^(.*[/\\])" or "") .. "?.lua;" .. package.path
local adam = require "adam"
local gpu = require "gpu"

local steps = assert(math.tointeger(arg[1] or 500), "the steps must be a whole number")
local ARMS, POINTS, WIDTH = 3, 600, 64

local function spiral()
  local arms, radii = gpu.integers("i32", 1, ARMS, POINTS, 1), gpu.random("f32", POINTS, 1)
  local angles = 5 * radii + arms:convert "f32" * (2 * math.pi / ARMS)
  angles = angles + 0.2 * gpu.normal("f32", POINTS, 1)
  return gpu.concat({ radii * angles:cos(), radii * angles:sin() }, 2), arms
end

gpu.randomseed(1)
local points, labels = spiral()
local model = {
  w1 = gpu.normal("f32", 2, WIDTH),
  b1 = gpu.normal("f32", WIDTH) / 2,
  w2 = gpu.normal("f32", WIDTH, ARMS) / WIDTH ^ 0.5,
  b2 = gpu.buffer("f32", ARMS),
}

local function scores(m, x)
  local hidden = x:matmul(m.w1) + m.b1
  return gpu.where(hidden:gt(0), hidden, 0):matmul(m.w2) + m.b2
end

local slopes = gpu.grad(function(m)
  local s = scores(m, points)
  return (s:logsumexp(2) - s:gather(labels, 2)):mean()
end)

local update = adam(model, 0.03)
local train = gpu.record(gpu.fuse(function()
  local gradient, loss = slopes(model)
  update(gradient)
  return loss
end))

for step = 1, steps do
  local loss = train()
  if step == 1 or step % 50 == 0 then
    print(("step %d: loss %.4f"):format(step, loss:item()))
  end
end

local unseen, answers = spiral()
print(("accuracy on new points: %.3f"):format(scores(model, unseen):argmax(2):eq(answers):mean()))

-- Trains a softmax regression to tell three clouds of points apart, with no kernel of its own.
--   lua5.4 examples/softmax.lua [points [steps]]
local gpu = require "gpu"

local count, steps = assert(math.tointeger(arg[1] or 30000)), math.tointeger(arg[2] or 100)
local RATE = 0.5

gpu.randomseed(1)
local clouds = gpu.buffer("f32", { { -2, 0 }, { 1, 2 }, { 2, -2 } })
local labels = gpu.range("i32", 0, count - 1) % #clouds + 1
local points = clouds:take(labels) + gpu.normal("f32", count, 2)

local function equal(a, b)
  return a == b
end

local targets = gpu.map("f32", equal, labels:reshape(count, 1), gpu.range("i32", 1, #clouds))
local weights, biases = gpu.buffer("f32", 2, #clouds), gpu.buffer("f32", 1, #clouds)

local function predict()
  local scores = points:matmul(weights) + biases
  local odds = (scores - scores:max(2)):map(math.exp)
  return odds / odds:sum(2)
end

for _ = 1, steps do
  local errors = (predict() - targets) * (RATE / count)
  weights, biases = weights - points:transpose():matmul(errors), biases - errors:sum(1)
end

local chances = predict()
local loss = -chances:dot(targets, 2):map(math.log):mean()
local accuracy = gpu.map("f32", equal, chances:argmax(2):reshape(count), labels):mean()
print(("loss %.4f, accuracy %.4f after %d steps"):format(loss, accuracy, steps))

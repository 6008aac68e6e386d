-- classifier.lua on several ranks. Each takes the gradient of its share of the points, and all
-- then make the same step with the sum of those.
--   mpirun -n 4 lua5.4 examples/cluster_classifier.lua [steps]
package.path = (arg[0]:match "^(.*[/\\])" or "") .. "?.lua;" .. package.path
local adam = require "adam"
local gpu = require "gpu"

local steps = assert(math.tointeger(arg[1] or 500), "the steps must be a whole number")
local ARMS, POINTS, WIDTH = 3, 600, 64
local c = gpu.cluster()

gpu.randomseed(1) -- so that all ranks make the same points and the same model
local labels, radii = gpu.integers("i32", 1, ARMS, POINTS, 1), gpu.random("f32", POINTS, 1)
local angles = 5 * radii + labels:convert "f32" * (2 * math.pi / ARMS)
angles = angles + 0.2 * gpu.normal("f32", POINTS, 1)
local points = gpu.concat({ radii * angles:cos(), radii * angles:sin() }, 2)
local model = {
  w1 = gpu.normal("f32", 2, WIDTH),
  b1 = gpu.normal("f32", WIDTH) / 2,
  w2 = gpu.normal("f32", WIDTH, ARMS) / WIDTH ^ 0.5,
  b2 = gpu.buffer("f32", ARMS),
}
points, labels = points:sub(c:share(POINTS)), labels:sub(c:share(POINTS))

local slopes = gpu.grad(function(m)
  local hidden = points:matmul(m.w1) + m.b1
  local s = gpu.where(hidden:gt(0), hidden, 0):matmul(m.w2) + m.b2
  return (s:logsumexp(2) - s:gather(labels, 2)):sum() / POINTS
end)

local update = adam(model, 0.03)
local train = gpu.fuse(function()
  local gradient, loss = table.unpack(c:reduce { slopes(model) })
  update(gradient)
  return loss
end)

for step = 1, steps do
  local loss = train()
  if c.rank == 1 and (step == 1 or step % 50 == 0) then
    print(("step %d: loss %.4f"):format(step, loss:item()))
  end
end

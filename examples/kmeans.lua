-- Finds the centres of three clouds of points with k-means.
--   lua5.4 examples/kmeans.lua [points [steps]]
local gpu = require "gpu"

local count, steps = assert(math.tointeger(arg[1] or 300000)), math.tointeger(arg[2] or 10)

gpu.randomseed(1)
local clouds = gpu.buffer("f32", { { -4, 0 }, { 3, 5 }, { 6, -3 } })
local k = #clouds
local points = clouds[gpu.range("i32", 0, count - 1) % k + 1] + gpu.normal("f32", count, 2)

local centres = points:sub(1, k)
for _ = 1, steps do
  local nearest = (points:unsqueeze(2) - centres):norm(2, 3):argmin(2):reshape(count)
  local sizes = gpu.buffer("f32", k, 1):put(nearest, 1, "add")
  centres = gpu.buffer("f32", k, 2):put(nearest, points, "add") / gpu.math.max(sizes, 1)
end

for _, centre in ipairs(centres) do
  print(("%7.3f %7.3f"):format(centre[1], centre[2]))
end

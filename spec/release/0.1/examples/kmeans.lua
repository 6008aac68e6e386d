-- Finds the centres of three clouds of points with k-means.
--   lua5.4 examples/kmeans.lua [points [steps]]
local gpu = require "gpu"

local count, steps = assert(math.tointeger(arg[1] or 300000)), math.tointeger(arg[2] or 10)

gpu.randomseed(1)
local clouds = gpu.buffer("f32", { { -4, 0 }, { 3, 5 }, { 6, -3 } })
local k = #clouds
local points = clouds:take(gpu.range("i32", 0, count - 1) % k + 1) + gpu.normal("f32", count, 2)

local function squared_difference(a, b)
  return (a - b) ^ 2
end

local function equal(a, b)
  return a == b
end

local centres, labels = points:sub(1, k), gpu.range("i32", 1, k):reshape(k, 1)
for _ = 1, steps do
  local distances = points:reshape(count, 1, 2):map(squared_difference, centres):sum(3)
  local members = gpu.map("f32", equal, labels, distances:argmin(2):reshape(count))
  centres = members:matmul(points) / members:sum(2):map(math.max, 1)
end

for _, centre in ipairs(centres) do
  print(("%7.3f %7.3f"):format(centre[1], centre[2]))
end

-- Finds the few directions along which a cloud of points in 64 dimensions really varies.
--   lua5.4 examples/pca.lua [points.npy]
local gpu = require "gpu"

gpu.randomseed(1)
local waves = (gpu.range("f32", 1, 3):unsqueeze(2) * gpu.linspace("f32", 0, 2 * math.pi, 64)):sin()
local strengths = gpu.normal("f32", 20000, 3) * gpu.buffer("f32", { 3, 2, 1 })
local points = arg[1] and assert(gpu.load(arg[1]))
  or strengths:matmul(waves) + gpu.normal("f32", 20000, 64)

local centred = points - points:mean(1)
local variances, directions = gpu.linalg.eigh(centred:t():matmul(centred) / (#points - 1))
local shares = variances:flip() / variances:sum()
for k = 1, math.min(#shares, 4) do
  print(("component %d explains %4.1f%% of the variance"):format(k, 100 * shares[k]))
end
directions[{ {}, -1 }]:show()

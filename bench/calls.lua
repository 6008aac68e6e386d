-- Answers each line, "launch" or "add", with the seconds that one such call takes.
local gpu = require "gpu"

local COUNT = 1000
local x, y = gpu.buffer("f32", 256), gpu.buffer("f32", 256)
local saxpy = gpu.kernel(function(i, a, from, to)
  to[i] = a * from[i] + to[i]
end)

local batches = {}

function batches.launch()
  for _ = 1, COUNT do
    saxpy(256, 2.5, x, y)
  end
end

function batches.add()
  for _ = 1, COUNT do
    local _ = x + y
  end
end

for name in io.lines() do
  local start = gpu.clock()
  batches[name]()
  gpu.sync()
  print((gpu.clock() - start) / COUNT)
  io.flush()
end

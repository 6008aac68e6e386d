-- One rank of bench/groups/cluster.lua. The first prints lines of "name seconds".
local gpu = require "gpu"
local measure = require "bench.measure"

local c = gpu.cluster()
assert(c.transport == arg[1], c.transport)
measure.floor("cluster", "open")(c.transport == "nccl")
local floor = measure.floor("cluster", "reduce")

for _, case in ipairs {
  { "large", 16 << 20, 1 },
  { "small", 1 << 10, arg[1] == "mpi" and 100 or 10 },
} do
  local name, count, repeats = case[1], case[2], case[3]
  local x = gpu.buffer("f32", count):fill(c.rank)
  assert(c:reduce(x):min() == 3 and x:max() == 3)
  x:fill(0)
  local ours, other = measure.median(15, function()
    for _ = 1, repeats do
      c:reduce(x)
    end
    gpu.sync()
  end, function()
    floor(count, repeats)
  end)
  if c.rank == 1 then
    print(("%s %s\nplain_%s %s"):format(name, ours / repeats, name, other / repeats))
  end
end

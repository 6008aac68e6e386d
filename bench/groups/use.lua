-- The first use of an operation or a short kernel, with empty caches and the compiler loaded.
local measure = require "bench.measure"

local WORK = {
  { "add", "First `x + y`", "CuPy" },
  { "sum", "First `sum`", "a `ReductionKernel`" },
  { "map", "First `gpu.map`", "`cupy.fuse`" },
  { "kernel", "First launch of a short Lua kernel", "an `ElementwiseKernel`" },
}

---@param command string
---@return table<string, number> seconds
local function cold(command)
  local folder = measure.build .. "/cold"
  local variables = ("CUDA_CACHE_DISABLE=1 GPU_CACHE='%s' CUPY_CACHE_DIR='%s'"):format(
    folder,
    folder
  )
  return measure.command(("rm -rf '%s' && %s %s"):format(folder, variables, command))
end

local rounds = {}
for round = 1, 5 do
  rounds[round] = { cold "lua5.4 bench/first_use.lua", cold "python3 bench/peers.py cupy use" }
end

for _, work in ipairs(WORK) do
  local ours, other = {}, {}
  for round, seconds in ipairs(rounds) do
    ours[round], other[round] = seconds[1][work[1]], seconds[2][work[1]]
  end
  measure.row {
    work[2],
    ours = measure.middle(ours),
    other = measure.middle(other),
    against = work[3],
    at_least = 1.5,
  }
end

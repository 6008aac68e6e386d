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
for round = 1, 7 do
  rounds[round] = { cold "lua5.4 bench/first_use.lua", cold "python3 bench/peers.py cupy use" }
end

for _, work in ipairs(WORK) do
  local name = work[1]
  table.sort(rounds, function(a, b)
    return a[1][name] / a[2][name] < b[1][name] / b[2][name]
  end)
  local middle = rounds[#rounds // 2 + 1]
  measure.row {
    work[2],
    ours = middle[1][name],
    other = middle[2][name],
    against = work[3],
    at_least = 1.5,
  }
end

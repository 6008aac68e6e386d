-- Whole-buffer operations beside CuPy and PyTorch, and on OpenCL beside CUDA.
local gpu = require "gpu"
local measure = require "bench.measure"
local peers = require "bench.peers"

local cuda, opencl = assert(gpu.device "cuda"), assert(gpu.device "opencl")

do
  local x, y, made, sum = cuda:buffer("f32", 256):fill(1), cuda:buffer("f32", 256):fill(2), nil, 0
  local add, peer_add = peers.in_turns("add", 101, function()
    for _ = 1, 1000 do
      made = x + y
    end
    cuda:sync()
  end)
  local total, peer_total = peers.in_turns("sum", 101, function()
    for _ = 1, 100 do
      sum = x:sum()
    end
  end)
  assert(made and made[256] == 3 and sum == 256)
  measure.row {
    "`x + y`, 256",
    ours = add / 1000,
    other = peer_add / 1000,
    against = "peer",
    at_least = 1.8,
  }
  measure.row {
    "`x:sum()`, 256",
    ours = total / 100,
    other = peer_total / 100,
    against = "peer",
    at_least = 1.6,
  }
end

---@param value number
---@param want number
---@return boolean
local function near(value, want)
  return math.abs(value / want - 1) < 1e-3
end

local N = 1 << 28

---Each has the work, the peers' name for it, the target, and what it does and must give.
local cases = {
  { "`x + y`, 2^28", "add", 0.98, "x + y", "near(result[N], x[N] + y[N])" },
  { "`sum`, 2^28", "sum", 0.97, "x:sum()", "near(result, N / 2)" },
  { "`dot`, 2^28", "dot", 0.97, "x:dot(y)", "near(result, N / 4)" },
  { "`max`, 2^28", "max", 0.97, "x:max()", "near(result, 1)" },
  { "`cumsum`, 2^28", "cumsum", 1, "x:cumsum()", "near(result[N], N / 2)" },
  { "`random`, 2^28", "random", 1, "x.device:random('f32', N)", "near(result:mean(), 0.5)" },
  { "A copy and `sort`, 2^26", "sort", 0.7, "(keys + 0):sort()", "near(result[N // 8], 0.5)" },
}

local seconds = { [cuda] = {}, [opencl] = {} }
for device, times in pairs(seconds) do
  local names = { N = N, near = near, x = device:random("f32", N), y = device:random("f32", N) }
  names.keys = names.x:sub(1, N // 4)
  for index, case in ipairs(cases) do
    times[index] =
      measure.kernels(device, assert(load("result = " .. case[4], "=work", "t", names)))
    assert(assert(load("return " .. case[5], "=check", "t", names))(), case[1])
  end
end

---@param ours number
---@param on_cuda number
local function on_opencl(ours, on_cuda)
  measure.row {
    "The same on OpenCL",
    ours = ours,
    other = on_cuda,
    against = "CUDA",
    at_least = 0.85,
  }
end

for index, case in ipairs(cases) do
  local faster, cupy = peers.apart(case[2])
  local ours, sorts = seconds[cuda][index], case[2] == "sort"
  measure.row {
    case[1],
    ours = ours,
    other = sorts and cupy or faster,
    against = sorts and "CuPy" or "peer",
    at_least = case[3],
  }
  on_opencl(seconds[opencl][index], ours)
end

local library = measure.command "GPU_BLAS= lua5.4 bench/matmul.lua cuda"
local own = measure.command "GPU_BLAS=off lua5.4 bench/matmul.lua cuda opencl"
local peer = peers.apart "matmul"
measure.row {
  "`matmul`, 4096², cuBLAS",
  ours = library.cuda,
  other = peer,
  against = "peer",
  at_least = 0.95,
}
measure.row {
  "`matmul`, 4096², own kernel",
  ours = own.cuda,
  other = peer,
  against = "peer",
  at_least = 0.65,
}
on_opencl(own.opencl, own.cuda)

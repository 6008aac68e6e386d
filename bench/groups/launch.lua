local gpu = require "gpu"
local measure = require "bench.measure"
local peers = require "bench.peers"

local OPENCL = [[kernel void saxpy(uint n, float a, global const float *x, global float *y) {
  uint i = get_global_id(0);
  if (i < n) y[i] += a * x[i];
}]]

for _, case in ipairs {
  { "Launch CUDA C++", "cuda", { file = "bench/floor/saxpy.cu" } },
  { "Launch OpenCL C on CUDA", "cuda", OPENCL },
  { "Launch OpenCL C on OpenCL", "opencl", OPENCL },
} do
  local device = assert(gpu.device(case[2]))
  local saxpy = device:kernel(case[3])
  local ours, floor = measure.launches(device, function(x, y)
    for _ = 1, 1000 do
      saxpy(256, 256, 1, x, y)
    end
  end)
  local peer = case[2] == "cuda" and peers.launch() or nil
  measure.row {
    case[1],
    ours = ours,
    other = floor,
    against = "plain C",
    peer = peer,
    at_most = 1.1,
  }
end

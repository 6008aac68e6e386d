-- A recording beside a graph in plain C, and examples/overlap.lua beside its serial form.
local gpu = require "gpu"
local measure = require "bench.measure"

local device = assert(gpu.device "cuda")
local saxpy = device:kernel { file = "bench/floor/saxpy.cu" }
local x, y = device:buffer("f32", 256):fill(1), device:buffer("f32", 256)
local replay = gpu.record(function()
  for _ = 1, 1000 do
    saxpy(256, 256, 1, x, y)
  end
end)

local addresses = device:buffer("u64", 2)
device:kernel [[__global__ void find(float *x, float *y, unsigned long long *addresses) {
  addresses[0] = (unsigned long long)x, addresses[1] = (unsigned long long)y;
}]](1, x, y, addresses)
measure.floor("cuda", "open")()
measure.floor("cuda", "record")(addresses[1], addresses[2])

local ours, floor = measure.median(201, function()
  replay()
  device:sync()
end, measure.floor("cuda", "replay"))
assert(y[256] == 2 * 202 * 1000)
measure.row {
  "Replay a recording, for each kernel",
  ours = ours / 1000,
  other = floor / 1000,
  against = "plain C",
  at_most = 1.1,
}

for _, backend in ipairs { "cuda", "opencl" } do
  local serial, overlapped = {}, {}
  for run = 1, 3 do
    local command =
      "GPU_DEVICE=%s lua5.4 examples/overlap.lua | tr , '\\n' | awk '{ print $1, $2 }'"
    local seconds = measure.command(command:format(backend))
    serial[run], overlapped[run] = seconds.serial, seconds.overlapped
  end
  measure.row {
    "`examples/overlap.lua` on " .. backend,
    ours = measure.middle(overlapped),
    other = measure.middle(serial),
    against = "one stream",
    at_least = 1.5,
  }
end

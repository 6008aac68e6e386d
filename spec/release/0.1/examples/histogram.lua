-- Counts a picture's samples in 16 bins. Each group counts in shared memory first, so that few
-- atomic updates reach the result.
--   lua5.4 examples/histogram.lua [input.png]
local gpu = require "gpu"

local folder = arg[0]:match "^(.*[/\\])" or ""
local BINS, GROUP = 16, 64

local count = gpu.kernel(function(i, counts, samples, bin_width)
  local partial, lane = gpu.group.shared("i32", BINS), gpu.group.index(1)
  if lane <= BINS then
    partial[lane] = 0
  end
  gpu.group.barrier()
  if i <= #samples then
    gpu.atomic.add(partial, samples[i] // bin_width + 1, 1)
  end
  gpu.group.barrier()
  if lane <= BINS then
    gpu.atomic.add(counts, lane, partial[lane])
  end
end)

local picture = assert(gpu.load(arg[1] or (folder .. "picture.png")))
local samples, counts = picture:reshape(picture.count), gpu.buffer("i32", BINS)
local bin_width = (picture.type == "u8" and 256 or 65536) // BINS
count({ (#samples + GROUP - 1) // GROUP * GROUP, group = { GROUP } }, counts, samples, bin_width)

for bin, total in ipairs(counts) do
  local bar = ("#"):rep(total * 120 // #samples)
  print(("%5d %8d %s"):format((bin - 1) * bin_width, total, bar))
end

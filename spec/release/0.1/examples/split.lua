-- Counts primes on all the devices at once. Each takes the next piece when it is free, so a fast
-- device does more of the job.
--   lua5.4 examples/split.lua [limit]
local gpu = require "gpu"

local limit = math.tointeger(arg[1] or 4000000)
local piece = limit // 64 + 1

local count_primes = gpu.kernel(function(i, count, before)
  local n, divisor = before + i, 2
  while divisor * divisor <= n and n % divisor ~= 0 do
    divisor = divisor + 1
  end
  if n > 1 and divisor * divisor > n then
    gpu.atomic.add(count, 1, 1)
  end
end)

-- A kernel runs where its buffers are. A device starts once its own code is compiled.
local workers = {}
for index, device in ipairs(gpu.devices()) do
  local count = device:buffer("i32", 1)
  workers[index] =
    { device = device, count = count, pieces = 0, event = count_primes:compile(piece, count, 0) }
end
assert(workers[1], "no device; gpu.doctor() says why")

local given = 0
while given < limit do
  for _, worker in ipairs(workers) do
    if given < limit and worker.event:done() then
      count_primes(math.min(piece, limit - given), worker.count, given)
      given, worker.pieces, worker.event = given + piece, worker.pieces + 1, worker.device:event()
    end
  end
end

local counts = gpu.buffer("i32", #workers)
for index, worker in ipairs(workers) do
  counts:sub(index, index):write(worker.count)
  print(("%s took %d pieces"):format(worker.device.id, worker.pieces))
end
print(("%d primes up to %d"):format(counts:sum(), limit))

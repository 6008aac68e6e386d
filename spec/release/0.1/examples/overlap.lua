-- Sends chunks to the device, works on them and fetches them: first one step at a time, and then on
-- three streams, so that one chunk's copies overlap another's kernel.
--   lua5.4 examples/overlap.lua [length of a chunk [rounds [output.npy]]]
local gpu = require "gpu"

local length = assert(math.tointeger(arg[1] or (1 << 22)))
local rounds = math.tointeger(arg[2] or 1000)
local CHUNKS = 16

local scramble = gpu.kernel(function(i, x)
  local value = x[i]
  for _ = 1, rounds do
    value = ((value ~ value >> 15) * 1664525 + 1013904223) & 0xffffffff
  end
  x[i] = value
end)

-- Copies to and from pinned memory do not wait.
local input = gpu.pinned("u32", gpu.range("u32", 1, CHUNKS * length)):reshape(CHUNKS, length)
local output = gpu.pinned("u32", input.shape)

local function process(chunk, work)
  work:write(input[chunk])
  scramble(length, work)
  output[chunk]:write(work)
end

-- Each stream has a buffer of its own: work on one buffer is always done in order.
local streams, buffers = {}, {}
for lane = 1, 3 do
  streams[lane], buffers[lane] = gpu.stream(), gpu.empty("u32", length)
end

local function run(lanes)
  local start, finish = gpu.event(), nil
  start:wait() -- or another stream could begin before this one has reached it
  for chunk = 1, CHUNKS do
    local lane = chunk % lanes + 1
    finish = streams[lane]:run(process, chunk, buffers[lane])
  end
  return finish:since(start)
end

run(3) -- compiles
local serial = run(1)
output:fill(0)
local overlapped = run(3)
print(
  ("serial %.6f s, overlapped %.6f s: %.2f times as fast"):format(
    serial,
    overlapped,
    serial / overlapped
  )
)
if arg[3] then
  assert(output:save(arg[3]))
end

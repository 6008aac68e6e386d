-- Mixed work on the default device, with every result checked. It fails if the process or the
-- device's memory is larger in the last quarter of the time than in the second, beyond the slack.
--   lua5.4 bench/soak.lua [seconds [length]]
local gpu = require "gpu"
local resident = require "bench.resident"

local seconds, length = tonumber(arg[1] or 180), assert(math.tointeger(arg[2] or (1 << 20)))
local SLACK = 8 << 20

local device = assert(gpu.device())
local shift = gpu.kernel(function(i, x, by)
  x[i] = x[i] + by
end)
local scale = gpu.kernel "kernel void scale(global long *x, long n) { x[get_global_id(0)] *= n; }"

---@param n integer
---@return integer the sum from 1 to n
local function triangle(n)
  return n * (n + 1) // 2
end

local slopes = gpu.fuse(gpu.grad(function(v)
  return (v * v + v):sum()
end))

---Each gets the numbers from 1 to n.
---@type fun(x: table, n: integer)[]
local works = {
  function(x, n)
    shift(n, x, 2)
    scale(n, x, 3)
    assert(x:sum() == 3 * (triangle(n) + 2 * n))
  end,
  function(x, n)
    assert(x:map(function(v)
      return -v
    end)
      :sort()[1] == -n and x:cumsum()[n] == triangle(n))
  end,
  function(x, n)
    assert(#x:filter(function(value)
      return value % 2 == 0
    end) == n // 2)
  end,
  function(x, n)
    local pinned = gpu.pinned("i64", x)
    local start, event = gpu.event(), gpu.stream():run(x.write, x, pinned)
    assert(event:since(start) == event:since(start) and pinned[n] == n and x[n] == n)
  end,
  function(x, n)
    local replay = gpu.record(function()
      shift(n, x, 1)
      scale(n, x, 2)
    end)
    gpu.stream():run(replay)
    assert(gpu.profile(replay)[2] and x[1] == 10)
  end,
  function(x, n)
    shift(n + 1, x, 0)
    assert(select(2, pcall(gpu.sync)):find "kernel error")
  end,
  function(x, n)
    assert(slopes(x:convert "f32")[n] == 2 * n + 1)
  end,
  function(x, n)
    local columns = math.min(n, ({ 11, 16, 60 })[math.random(3)])
    local rows = x:sub(1, n - n % columns):reshape(-1, columns):convert "f32"
    assert(math.abs(rows:rfft():irfft({ length = columns })[1][1] - 1) < 1e-3 * columns)
    assert(rows:softmax():argmax(2):min() == columns)
    assert(gpu.texture(rows:sub(1, 1)):read():sum() == triangle(columns))
  end,
  function(x, n) -- a script that is loaded again, as by a host that watches its file
    local reloaded = gpu.kernel(assert(load "local i, x = ... x[i] = -x[i]"))
    reloaded:compile(n, x):wait()
    reloaded(n, x)
    assert(gpu.frombytes("i64", x:tobytes()):min() == -n)
  end,
}

local start, rounds, quarters = os.time(), 0, {}
while os.time() - start < seconds do
  local quarter = math.min(math.floor(4 * (os.time() - start) / seconds) + 1, 4)
  for _, work in ipairs(works) do
    local n = math.random(length)
    work(gpu.range("i64", 1, n), n)
  end
  local usage, peaks = device:usage(), quarters[quarter] or { process = 0, device = 0 }
  peaks.process = math.max(peaks.process, resident())
  peaks.device = math.max(peaks.device, usage.used + usage.cached)
  rounds, quarters[quarter] = rounds + 1, peaks
end

print(("%d rounds on %s"):format(rounds, device))
for quarter, peaks in ipairs(quarters) do
  local format = "quarter %d: process %.1f MiB, device %.1f MiB"
  print(format:format(quarter, peaks.process / 2 ^ 20, peaks.device / 2 ^ 20))
end
for kind, bytes in pairs(quarters[4]) do
  assert(bytes <= quarters[2][kind] * 1.05 + SLACK, "the memory of the " .. kind .. " grows")
end

-- Prints the seconds that each piece of work takes the first time, once the compiler is loaded.
-- bench/groups/use.lua starts it with empty caches.
local gpu = require "gpu"
local now = require "clock"

local x, y = gpu.buffer("f32", { 1, 2, 3 }), gpu.buffer("f32", { 4, 5, 6 })
assert((-gpu.buffer("i16", { 1 }))[1] == -1 and x.device.backend == "cuda")

---@param name string
---@param want number
---@param work fun(): number
local function time(name, want, work)
  local start = now()
  local got = work()
  print(name .. " " .. now() - start)
  assert(got == want, name)
end

time("add", 9, function()
  return (x + y)[3]
end)
time("sum", 6, function()
  return x:sum()
end)
time("map", 19, function()
  return gpu.map(function(a, b)
    return a * b + 1
  end, x, y)[3]
end)
time("kernel", 12, function()
  gpu.kernel(function(i, a, from, to)
    to[i] = to[i] + a * from[i]
  end)(3, 2.0, x, y)
  return y[3]
end)

-- What compiling a Lua kernel costs, beside what the vendor's compiler then takes, on the default
-- device. From the project's root: lua5.4 bench/compiler.lua
package.path = "lua/?.lua;lua/?/init.lua;" .. package.path
local gpu = require "gpu"
local translate = require "gpu.translate"

local ROUNDS = 3

-- Ten lines, with a loop, a branch, a call and reads of a buffer.
local PARAGRAPH = [[
  for k = 1, n do
    local d = x[k] - sum * %d.5
    if d > limit then
      sum = sum + math.sqrt(d) / k
    else
      count = (count * 31 + k) %% 1021
    end
  end
  sum = math.min(sum, x[count %% #x + 1]) + math.sin(sum)
  limit = limit * 0.5 + sum
]]

local serial = os.time() % 100000 * 100

---@param lines integer
---@return function f that no cache has seen
local function make_function(lines)
  local parts = {}
  for index = 1, lines // 10 do
    serial = serial + 1
    parts[index] = PARAGRAPH:format(serial)
  end
  local source =
    "return function(i, x, out, n) local sum, count, limit = 0, i, 1\n%s out[i] = sum end"
  return assert(load(source:format(table.concat(parts)), "=bench"))()
end

---@param name string
---@return string
local function resource(name)
  local file <close> = assert(io.open("kernels/" .. name, "rb"))
  return file:read("a")
end

---@param action gpu.Callable
---@param ... any
---@return number milliseconds of processor time
---@return any result
local function time(action, ...)
  local start = os.clock()
  local result = action(...)
  return (os.clock() - start) * 1000, result
end

gpu.configure({ cache = false })
local device = assert(gpu.device())
local x, out = gpu.buffer("f32", 4), gpu.buffer("f32", 4)

---@param lines integer
---@return number[] milliseconds to OpenCL C, to C++, and in the vendor's compiler
local function measure(lines)
  local f = make_function(lines)
  local kernel = gpu.kernel(f)
  local compiling, source = time(kernel.source, kernel, 4, x, out, 4)
  local request = { text = source, file = "bench", dialect = device.backend, resource = resource }
  local translating = device.backend ~= "opencl" and time(translate, request) or 0
  local building = time(kernel, 4, x, out, 4)
  local expected = {}
  f(1, { 0.0, 0.0, 0.0, 0.0 }, expected, 4)
  assert(out[1] == expected[1], "the kernel gave a wrong result")
  return { compiling, translating, building - translating }
end

measure(10) -- loads the compilers
print(device)
print("lines  to OpenCL C  per line  translation  vendor  ours/vendor (ms, medians)")
for _, lines in ipairs({ 100, 200, 400, 800 }) do
  local columns = { {}, {}, {} }
  for round = 1, ROUNDS do
    for index, milliseconds in ipairs(measure(lines)) do
      columns[index][round] = milliseconds
    end
  end
  for index, column in ipairs(columns) do
    table.sort(column)
    columns[index] = column[ROUNDS // 2 + 1]
  end
  local ours, translation, vendor = table.unpack(columns)
  local format = "%5d  %11.1f  %8.3f  %11.1f  %6.1f  %11.2f"
  print(
    format:format(lines, ours, ours / lines, translation, vendor, (ours + translation) / vendor)
  )
end

local waves = gpu.kernel(function(i, values)
  for k = 1, 20 do
    values[i] = values[i] + math.sin(values[i] * k)
  end
end)
print(("20 steps with a sine: %.0f ms to the first launch"):format((time(waves, 4, x))))

---@param shift integer
local function launch_anew(shift)
  gpu.kernel(function(i)
    out[i] = math.sqrt(x[i]) + shift
  end)(4)
end

launch_anew(0)
local CALLS = 1000
local total = time(function()
  for shift = 1, CALLS do
    launch_anew(shift)
  end
end)
assert(out[1] == CALLS, "the kernel gave a wrong result")
print(("a kernel of a new closure: %.3f ms for each launch"):format(total / CALLS))

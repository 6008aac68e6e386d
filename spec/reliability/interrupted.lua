-- Interrupts each of several calls with a finalizer, at every point where Lua may run one. A call
-- must give its usual result, or raise that its buffer has been freed. finalizer_spec.lua runs this
-- in a process of its own, since each allocation costs a whole collection.
local gpu = require "gpu"

local increment = gpu.kernel(function(i, x)
  x[i] = x[i] + 1
end)

local function positive(value)
  return value > 0
end

-- Each call is given the buffer {3, -1, 2}, and follows the elements of its result.
local calls = {
  { "3 -1 2", "x:clone()" },
  { "-1 2", "x:sub(2)" },
  { "3 -1 2", "x:totable()" },
  { "3 -1 2", "gpu.frombytes('i32', x:tobytes())" },
  { "3 -1 2", "gpu.pinned('i32', x)" },
  { "3 -1 2", "x:save 'x.npy' and gpu.load 'x.npy'" },
  { "3 -1 2", "gpu.save('x.npz', { x = x }) and gpu.load('x.npz').x" },
  { "4 5 6", "x:write { 4, 5, 6 }" },
  { "6 -2 4", "x + x" },
  { "4", "{ x:sum() }" },
  { "-1 2 3", "x:sort()" },
  { "3 2", "x:filter(positive)" },
  { "4 0 3", "gpu.stream():run(increment, #x, x) and x" },
  { "4 0 3", "gpu.profile(increment, #x, x) and x" },
  { "0 3 4", "gpu.record(function() increment(#x, x) x:sort() end)() or x" },
}

local names = { gpu = gpu, increment = increment, positive = positive }

local function fresh()
  return gpu.buffer("i32", { 3, -1, 2 })
end

local function elements(call, x)
  local result = call(x)
  return table.concat(type(result) == "table" and result or result:totable(), " ")
end

-- Has `action` run in the collection numbered `moment` of the call. Gives whether there were that
-- many, and what pcall gave.
local function interrupt(moment, action, call, x)
  local left, timer = moment, {}
  function timer.__gc()
    left = left - 1
    if left == 0 then
      action()
    elseif left > 0 then
      setmetatable({}, timer)
    end
  end
  setmetatable({}, timer)
  local done, result = pcall(elements, call, x)
  local came = left <= 0
  left = 0
  return came, done, result
end

local function check(expected, code)
  local call = assert(load("local x = ... return " .. code, code, "t", names))
  assert(elements(call, fresh()) == expected, code)
  for moment = 1, math.huge do
    local x, inner = fresh(), nil
    local came, _, outer = interrupt(moment, function()
      inner = select(2, pcall(elements, call, fresh()))
    end, call, x)
    assert(outer == expected, ("%s: %s"):format(code, outer))
    if not came then
      return assert(moment > 1, code)
    end
    assert(inner == expected, ("%s, in the finalizer: %s"):format(code, inner))

    x = fresh()
    local _, done, result = interrupt(moment, function()
      x:free()
      gpu.buffer("i32", 3):fill(99)
    end, call, x)
    assert(result == expected or not done and result:find "freed", ("%s: %s"):format(code, result))
  end
end

-- No pause between collections, and each of them in one step.
collectgarbage("setpause", 0)
collectgarbage("incremental", 0, 1000, 40)
collectgarbage()
for _, call in ipairs(calls) do
  check(table.unpack(call))
end
print(#calls .. " calls")

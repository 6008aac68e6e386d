local check = require "spec.support.check"
local gpu = require "gpu"

local PROLOGUE = [[local gpu, count, settings, many, mixed = ... local function fact(n)
  return n < 2 and 1 or n * fact(n - 1) end return function(i, x, m)
]]

-- Each is the third line of a chunk, with what the message must say.
local REFUSED = {
  ["count = count + 1"] = "cannot assign to the upvalue 'count'; write the value to a buffer",
  ["(function() count = i end)()"] = "cannot assign to the upvalue 'count'; return the value",
  ["x[i] = i[1]"] = "attempt to index a number value ('i')",
  ["x[i] = (function(v, k) return v * k end)(i)"] = "arithmetic on a nil value ('k')",
  ["m.shape = { 1, 2 }"] = "attempt to index a buffer with a string value",
  ["m.count = 1"] = "attempt to index a buffer with a string value",
  ["total = 1"] = "cannot assign to the global 'total'; use a local",
  ["settings.size = 1"] = "cannot assign to a field of 'settings'",
  ["x[i] = #('a' .. i)"] = "a string value; a kernel has no strings",
  ["x[i] = ('a'):byte()"] = "attempt to index a string value",
  ["x[i] = tonumber(i, 16)"] = "'tonumber' with a base reads a string",
  ["x[i] = os.time()"] = "cannot call 'os.time'; call it before the launch",
  ["math.randomseed(i)"] = "call gpu.randomseed",
  ["x[i] = undefined(i)"] = "attempt to call a nil value ('undefined')",
  ["x[i] = settings.typo + 1"] = "arithmetic on a nil value ('settings.typo')",
  ["x[i] = i * 31 % 2^32"] = "loses digits; write the integer (1 << 32)",
  ["x[i] = i > 1"] = "cannot hold a boolean; write 'x and 1 or 0'",
  ["x[i] = x:sum()"] = "a buffer has no 'sum' in a kernel",
  ["local v = i > 1 and 1 or {} x[i] = v"] = "sometimes a number and sometimes a table",
  ["local t for _ = 1, i do t = { t } end x[i] = t[1]"] = "nested more than 8 deep",
  ["local t = i > 1 and settings or { size = 1 } t.size = 2"] = "may be 'settings'",
  ["x[i] = many[i]"] = "at most 65536 numbers from tables; put 'many' in a gpu.buffer",
  ["gpu.group.shared('f32', i)[1] = 0"] = "must be known at the launch",
  ["gpu.atomic.add(m, i, 1)"] = "takes a buffer or one row of it",
  ["x[i] = select('#', (function() if i > 1 then return 1, 2 end return 1 end)())"] = "how many results",
  ["local function f() if i > 1 then return 5 end end x[i] = select(-1, 7, (function() return f() end)())"] = "how many results",
  ["m[i] = 1"] = "a row of 'm' takes a list or another row, not a number",
  ["x[i] = next(settings)"] = "cannot call 'next'; use it in a 'for'",
  ["table.insert(mixed, i)"] = "cannot change 'mixed', a table of the script's",
  ["local t = {} for k = 1, i do t[k] = x end"] = "a list that grows in a kernel cannot hold buffers",
  ["error(string.format('%y', i))"] = "invalid conversion '%y' to 'format'",
  ["error(string.format('%d %d', i))"] = "bad argument #3 to 'format' (no value)",
  ["local c <close> = nil"] = "<close>",
}

local function compile(body)
  local chunk = assert(load(PROLOGUE .. body .. " end", "@user.lua"))
  local f = chunk(gpu, 0, { size = 4 }, check.list(65537), { 1, {} })
  return gpu.kernel(f):source(1, gpu.buffer("f32", 1), gpu.buffer("f32", 1, 1))
end

describe("what a kernel cannot mean", function()
  for body, message in pairs(REFUSED) do
    it("is refused at its line: " .. body, function()
      check.contains(check.raises("gpu: compile error: user.lua:3: ", compile, body), message)
    end)
  end

  it("is refused inside a helper, with the call's line too", function()
    check.raises(
      "user.lua:2: 'fact' is recursive, and a kernel has no stack; write a loop (called from",
      compile,
      "x[i] = fact(i)"
    )
  end)

  it("includes more than 100,000 instructions", function()
    local levels = { "local function f(v) return v * v + v end" }
    for level = 2, 16 do
      levels[level] = "local g = f local function f(v) return g(v) + g(-v) end"
    end
    check.raises(
      "at most 100000 instructions",
      compile,
      table.concat(levels, " ") .. " x[i] = f(x[i])"
    )
  end)
end)

-- The compiler's work grows with the function, and no faster. The measure is the count of Lua's
-- instructions and the memory allocated, which do not depend on the machine.
local check = require "spec.support.check"
local stages = require "spec.compiler.stages"

local function lines(count, line)
  return table.concat(
    check.list(count, function(n)
      return (line:gsub("@", n))
    end),
    "\n"
  )
end

local function calls(helper, start, call)
  return function(n)
    local format = "local function f(v) %s end local s = %s\n%s x[i] = s"
    return format:format(helper, start, lines(n, call or "s = f(s)"))
  end
end

local function fill(steps)
  local text = "local t = {} for a = 1, @ do t[a] = {} for b = 1, @ do t[a][b] = {} "
    .. "for c = 1, @ do t[a][b][c] = a + b * c + i end end end x[i] = t[2][3][4]"
  return (text:gsub("@", steps))
end

local function compile(body)
  local f = assert(load("return function(i, x, n) " .. body .. " end"))()
  return stages.compile { f, stages.buffer "f32", 9 }
end

local function cost(body)
  local thousands = 0
  collectgarbage "stop"
  local before = collectgarbage "count"
  debug.sethook(function()
    thousands = thousands + 1
  end, "", 1000)
  local done, failure = pcall(compile, body)
  debug.sethook()
  local kibibytes = collectgarbage "count" - before
  collectgarbage "restart"
  assert(done, failure)
  return { thousands, kibibytes }
end

local function at_most(factor, small, large)
  small, large = cost(small), cost(large)
  for index, measure in ipairs { "instructions", "memory" } do
    assert(
      large[index] <= factor * small[index],
      ("%s: %.1f times"):format(measure, large[index] / small[index])
    )
  end
end

describe("compiling", function()
  for name, body in pairs {
    ["calls of a helper with two returns"] = calls("if v > 0 then return v end return -v", "x[i]"),
    ["such calls on a constant"] = calls("if v > 0 then return v + 1 else return v - 1 end", "0"),
    ["such calls whose results are indices"] = calls(
      "if v > 3 then return v - 1 end return 1",
      "i",
      "s = f(s) x[i] = x[s]"
    ),
    ["ways out of a loop beside a table"] = function(n)
      local step = lines(n, "t.s = t.s + x[j] if t.s > @ then t = { s = 0 } break end")
      return "local t = { s = 0 } for j = 1, n do " .. step .. " end x[i] = t.s"
    end,
  } do
    it("is linear in " .. name, function()
      at_most(5, body(150), body(600))
    end)
  end

  it("is nearly linear in the values that nested loops put in a table", function()
    at_most(12, fill(8), fill(16))
  end)

  it("refuses a table past the limit, however far past it is", function()
    check.raises("a kernel's own table holds at most 8192 values", compile, fill(64))
  end)
end)

-- Fused, differentiated and recorded work, when something goes wrong in the middle of it.
local child = require "spec.support.child"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

-- `works` has each way to take the gradient of the sum of (w * x + 1)^2, which is 2x(w * x + 1).
-- `survives` takes a function that calls its argument and spoils that call somehow.
local PROLOGUE = [[
  local x, w = gpu.buffer("f32", { 1, 2, 3 }), gpu.buffer("f32", { 2, 1, 0 })
  local slope = gpu.grad(function(v) return ((v * x + 1) ^ 2):sum() end)
  local fused = gpu.fuse(slope)
  local works = {
    function() return slope(w) end,
    function() return fused(w) end,
    function() return gpu.record(fused, w)() end,
  }
  local function used()
    collectgarbage()
    collectgarbage()
    return gpu.device():usage().used
  end
  local function is_right(gradient) return table.concat(gradient:totable(), " ") == "6.0 12.0 6.0" end
  local function survives(work, expected, spoil)
    assert(is_right(work()))
    local before = used()
    local done, result = spoil(work)
    assert(done and is_right(result) or not done and tostring(result):find(expected), result)
    result = nil
    assert((w + x)[3] == 3 and type((w * x):sum()) == "number" and is_right(work()))
    assert(used() <= before, "memory is left in use")
    return done
  end
]]

describe("a gradient, fused or recorded,", function()
  local folder = scratch.folder(before_each, after_each)

  local function run(script)
    return child.run(folder, PROLOGUE .. script, child.standin "cuda")
  end

  -- Ctrl-C is a hook that raises at the next instruction, which may be one of the module's own.
  it("leaves no trace when it is interrupted at any point", function()
    local start, step = sweep.steps(5)
    local output = run(([[
      for _, work in ipairs(works) do
        local n = %d
        repeat
          n = n + %d
        until survives(work, "interrupted", function()
          local function interrupt() debug.sethook() error "interrupted" end
          return pcall(function()
            debug.sethook(interrupt, "", n)
            local result = work()
            debug.sethook()
            return result
          end)
        end)
        print(n > 500)
      end]]):format(start, 7 * step))
    assert.equal("true\ntrue\ntrue\n", output)
  end)

  it("leaves no trace when memory runs out at any point", function()
    local output = run [[
      for _, work in ipairs(works) do
        local room = 0
        repeat
          room = room + 512
        until survives(work, "out of memory", function()
          gpu.configure { memory_limit = used() + room - 511 }
          local done, result = pcall(work)
          gpu.configure { memory_limit = false }
          return done, result
        end)
        print(room > 1024)
      end]]
    assert.equal("true\ntrue\ntrue\n", output)
  end)

  it("gives the same results where a script has replaced every library function", function()
    local output = run [[
      local write, clear, concat = io.write, next, table.concat
      for _, library in ipairs { string, table, math, debug, os, getmetatable "", package, _G } do
        for key in clear, library do library[key] = library ~= _G and error or nil end
      end
      local square = gpu.buffer("f32", { { 2, 0 }, { 0, 4 } })
      local results = {
        works[1](), works[2](), works[3](), x:fft():real():round(), x:convolve { 0, 1, 1 },
        gpu.texture(square):read():reshape(-1), gpu.linalg.inv(square):diagonal(),
        gpu.decode(gpu.einsum("ij->j", square):encode "npy"), square:resize(1, 1)[1],
      }
      for index = 1, #results do write(concat(results[index]:totable(), " "), "\n") end]]
    local expected = "6.0 12.0 6.0\n6.0 12.0 6.0\n6.0 12.0 6.0\n6.0 -2.0 -2.0\n1.0 3.0 5.0\n"
      .. "2.0 0.0 0.0 4.0\n0.5 0.25\n2.0 4.0\n1.5\n"
    assert.equal(expected, (output:gsub("gpu: warning: [^\n]*\n", "")))
  end)

  it("forgets old plans when its shapes change at each step", function()
    local output = run [[
      local step = gpu.fuse(gpu.grad(function(v) return (v * v + v):sum() end))
      local all = gpu.buffer("f32", 80, 80)
      for n = 1, 600 do
        step(all:sub(1, 2 + n % 70, 1, 2 + n // 70))
        if n % 20 == 0 then assert(used() < 1 << 20 and collectgarbage "count" < 10 << 10, n) end
      end
      print(is_right(works[2]()))]]
    assert.equal("true\n", output)
  end)

  it("keeps the plans of many shapes that come again", function()
    local output = run [[
      local step = gpu.fuse(function(v)
        for _ = 1, 20 do v = v + 1 end
        return v
      end)
      local all, made = gpu.buffer("f32", 200), {}
      for cycle = 1, 5 do
        collectgarbage()
        collectgarbage "stop" -- so that the heap shows all that planning allocates
        local before = collectgarbage "count"
        for n = 101, 200 do step(all:sub(1, n)) end
        made[cycle] = collectgarbage "count" - before
      end
      print(made[5] < made[1] / 5)]]
    assert.equal("true\n", output)
  end)
end)

local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local scratch = require "spec.support.scratch"

local function define(parameters, body)
  return assert(load(("return function(%s)\n%s end"):format(parameters, body), "@user.lua"))()
end

-- Indices whose checks can move to the launch. Lua says whether any item leaves `x`.
local INDICES = {
  "sum = x[i + a]",
  "sum = x[a * i - b]",
  "if i > a and i < b then sum = x[i - 2] + x[i + 2] end",
  "if i ~= 1 and i ~= b then sum = x[i - 1] + x[i + 1] end",
  "for k = a, b do sum = sum + x[k] end for k = b, i, -2 do sum = sum + x[k + a] end",
  "sum = x[math.min(math.max(i + a, 1), b)] + x[(i + a) // 2 + 1]",
  "local k = i + a if k < 1 then k = b end if b > 0 then sum = x[k] + x[i % b + 1] end",
}

devices.each(function(device)
  describe("a check in a Lua kernel", function()
    local function fails(message, type, body, ...)
      local x = device:buffer(type, { 1, 2, 3 })
      device:kernel(define("i, x, a", body), { name = "mine" })(3, x, ... or 0)
      local text = check.raises("gpu: kernel error: user.lua:2: " .. message, x.totable, x)
      assert.equal(3, #x:totable())
      return text
    end

    it("names the file, the line and the item at the next wait, once", function()
      local text = fails("index 4 is out of range for 'x', of length 3", "f32", "x[i + 1] = 0")
      check.contains(text, "(item 3 of kernel 'mine'); what the kernel wrote is unspecified")
    end)

    it("finds each kind of failure", function()
      fails("index 1.5 of 'x' is not an integer", "f32", "x[i] = x[i == 2 and 1.5 or i]")
      fails("the u8 buffer 'x' cannot hold 300", "u8", "x[i] = x[i] * 100")
      fails("the i32 buffer 'x' cannot hold 1.5", "i32", "x[i] = math.max(x[i], 2) / 2")
      fails("the f16 buffer 'x' cannot hold 90000.0", "f16", "x[i] = x[i] * 30000")
      fails("attempt to perform 'n//0'", "i32", "x[i] = i // a")
      fails("attempt to perform 'n%0'", "i32", "x[i] = 5 % (i - 2)")
      fails("number inf has no integer representation", "f32", "x[i] = math.floor(x[i] / a)")
      fails("'for' step is zero", "i32", "for k = 1, 2, a do x[i] = k end")
      fails("assertion failed!", "i32", "assert(x[i] < 3)")
      fails("bad 2 and 0.5", "f32", "if i == 2 then error('bad ' .. i .. ' and ' .. a) end", 0.5)
      fails("attempt to index a nil or false", "i32", "local t = i < 3 and {v = 1} x[i] = t.v")
      fails("index 3 is out of range for 'a', of length 2", "i32", "x[i] = a[i]", { 5, 6 })
      fails("index 3 is out of range for a table of length 2", "i32", "x[i] = ({5, 6})[i]")
    end)

    it("checks each dimension, and names all the item's indices", function()
      local m = device:buffer("f32", 4, 2)
      device:kernel(define("y, x, m", "if y == 2 then m[y][x] = 1 end"))({ 4, 3 }, m)
      check.raises(
        "index 3 is out of range for 'm[]', of length 2 (item 2, 3 of",
        device.sync,
        device
      )
    end)

    it("stays pending when a buffer is printed, and survives its kernel", function()
      local x = device:buffer("f32", 2)
      device:kernel(define("i, x", "x[i * 9] = 1"))(1, x)
      collectgarbage()
      check.contains(tostring(x), "kernel error: user.lua:2: index 9")
      check.raises("index 9", device.sync, device)
      device:sync()
    end)

    it("raises where the driver cuts a long loop short", function()
      local x = device:buffer("i32", { 1 })
      local count = device:kernel(define("i, x, n", "for _ = 1, n do x[i] = x[i] * 3 % 7 end"))
      count(1, x, 6001)
      assert.equal(3, x[1])
      count(1, x, device.name:find "Oclgrind" and 1 or 66001)
      if devices.has_short_loops(device) then
        check.raises("kernel error: user.lua:2: the driver of", x.totable, x)
      else
        assert.equal(2, x[1])
      end
    end)

    it("warns of a loop in C where the driver may cut it short", function()
      check.warns(devices.has_short_loops(device) and "a longer loop in spin" or nil, function()
        device:kernel "kernel void spin(global int *x) { while (x[0] > x[1]) x[1]++; }"
      end)
    end)

    it("is dropped by checked = false", function()
      local x = device:buffer("u8", { 200 })
      device:kernel(define("i, x", "assert(i == 0) x[i] = x[i] + 100"), { checked = false })(1, x)
      assert.equal(44, x[1])
    end)

    for _, body in ipairs(INDICES) do
      it("fails exactly when Lua leaves the table: " .. body, function()
        local f = define("i, x, out, a, b", "local sum = 0 " .. body .. " out[i] = sum + 0")
        local kernel, out = device:kernel(f), device:buffer("i32", 8)
        local x, outcomes = device:buffer("i32", check.list(8)), {}
        for case = 0, 149 do
          local size, a, b = case % 5 * 2, case // 5 % 5 - 2, case // 25 * 2
          local expected, sound = out:fill(0):totable(), true
          for i = 1, size do
            sound = pcall(f, i, check.list(8), expected, a, b) and sound
          end
          kernel(size, x, out, a, b)
          local done, result = pcall(out.totable, out)
          assert.same(
            { sound, sound and expected },
            { done, done and result },
            ("case %d"):format(case)
          )
          outcomes[sound] = true
        end
        assert(outcomes[true] and outcomes[false])
      end)
    end
  end)
end)

describe("a Lua kernel with a status record", function()
  local folder = scratch.folder(before_each, after_each)

  it("raises and leaks nothing when any one call of the driver fails", function()
    local script = [=[
      local list = { 2, 1, 9 }
      local function run()
        local x = gpu.buffer("i32", 2)
        gpu.kernel(function(i) x[list[i]] = i end)(3)
        gpu.sync()
      end
      print(select(2, pcall(run)))
      pcall(gpu.sync)
      print(select(2, pcall(run)))]=]
    local setup = child.standin "cuda" .. "export STANDIN_CUDA_REPORT=report STANDIN_CUDA_FAIL="
    local n = 0
    repeat
      n = n + 1
      local first, second = child.run(folder, script, setup .. n):match "(.-)\n(.-)\n$"
      local report = dofile(folder:path "report")
      check.contains(first, "gpu: ")
      check.contains(second, "gpu: ")
      -- The failure falls in one run, and the other must be unharmed.
      assert((first .. second):find "index 9 is out of range" or second:find "no device", second)
      for _, kind in ipairs { "allocations", "host_allocations", "events", "modules" } do
        assert.equal(0, report.live[kind], kind)
      end
    until not report.failed
    assert(n > 10)
  end)
end)

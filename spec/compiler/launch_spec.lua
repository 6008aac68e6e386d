local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local logged = check.logged

devices.each(function(device)
  describe("launching a Lua kernel", function()
    local folder = scratch.folder(before_each, after_each)

    it("reads upvalues, globals and tables each time, and binds functions once", function()
      local scale, settings, weights = 2, { on = true }, { 1, 2, 3 }
      local environment = { shift = 10, helper = math.abs }
      local source = "local scale, settings, weights = ... return function(i, out) out[i] = "
        .. "helper(settings.on and scale * weights[i] + shift + #weights or -1) end"
      local f = load(source, "=test", "t", environment)(scale, settings, weights)
      local kernel, out = device:kernel(f), device:buffer("f32", 3)
      kernel(3, out)
      assert.same({ 15, 17, 19 }, out:totable())
      environment.shift, environment.helper, weights[1], weights[4] = -100, math.sqrt, 5, 0
      check.warns("'helper' has been replaced", function()
        kernel(3, out)
      end)
      assert.same({ 86, 92, 90 }, out:totable())
      environment.helper, weights[2] = math.abs, 0.25
      kernel(3, out)
      assert.same({ 86, 95.5, 90 }, out:totable())
      settings.on = false
      kernel(3, out)
      assert.same({ 1, 1, 1 }, out:totable())
    end)

    it("follows upvalues that swap their buffers", function()
      local from, to = device:buffer("i32", { 1, 2 }), device:buffer("i32", 2)
      local double = device:kernel(function(i)
        to[i] = from[i] * 2
      end)
      for _ = 1, 3 do
        double(2)
        from, to = to, from
      end
      assert.same({ 8, 16 }, from:totable())
      to:free()
      check.raises("the buffer 'to' has been freed", double, 2)
    end)

    it("compiles for types, and not for sizes, values or closures", function()
      local function make(offset)
        return device:kernel(function(i, out, a)
          out[i] = a + offset
        end)
      end
      local out, kernel = device:buffer("i64", 300), make(1)
      kernel(256, out, 5)
      assert.same(
        {},
        logged(function()
          kernel(293, out, -70000)
          make(9)(1, out, 1)
          kernel(0, out, 1)
        end)
      )
      assert.same({ 10, -69999, 0 }, { out[1], out[293], out[294] })
      for _, a in ipairs { 0xffffffff, math.mininteger, 2.0, 7 } do
        kernel(1, out, a)
        assert.equal(a + 1, out[1])
      end
    end)

    it("allocates nothing once it has its plan", function()
      local factor, out = 2.5, device:buffer("f32", 4)
      local kernel = device:kernel(function(i, x)
        x[i] = factor
      end)
      kernel(4, out)
      collectgarbage "stop"
      local before = collectgarbage "count"
      for _ = 1, 20 do
        kernel(4, out)
      end
      local after = collectgarbage "count"
      collectgarbage "restart"
      assert.equal(before, after)
    end)

    it("refuses wrong arguments and options by name", function()
      local function f(i, a, x)
        x[i] = a
      end
      local kernel, x = device:kernel(f, { name = "fill" }), device:buffer("f32", 2)
      assert.equal("kernel fill (a Lua function)", tostring(kernel))
      check.raises("bad argument #3 to 'fill' (a value expected for 'x'", kernel, 2, 1)
      check.raises("bad argument #4 to 'fill' (2 arguments expected", kernel, 2, 1, x, x)
      local reading =
        "1 argument expected, got 2; the size gives (i, a), and the arguments after it (x)"
      check.raises(reading, kernel, { 2, 1 }, 1, x)
      check.raises("expected for 'a', got string", kernel, 2, "1", x)
      check.raises("'x' is pinned", kernel, 2, 1, device:pinned("f32", 2))
      check.raises("a whole number from 0 expected", kernel, -1, 1, x)
      check.raises("a size expected", kernel)
      check.raises("unknown option 'flags'", gpu.kernel, f, { flags = "-w" })
      check.raises("f32 or f64 expected", gpu.kernel, f, { float = "f16" })
      check.raises("a Lua function expected", gpu.kernel, print)
      check.raises("kernel expected", kernel.source, x, 2)
      check.contains(kernel:source(2, 1, x), "kernel void lua_fill(")
      for _, other in ipairs(devices.all) do
        if other ~= device then
          check.raises("'x' is on " .. other.id, kernel, 2, 1, other:buffer("f32", 2))
        end
      end
    end)

    it("gives each item of each launch its own random numbers, from the seed", function()
      local out = device:buffer("f32", 200, 4)
      local kernel = device:kernel(function(i, m)
        m[i][1], m[i][2], m[i][3], m[i][4] =
          math.random(), math.random(), math.random(6), math.random(-1, 1)
      end)
      local function draw()
        kernel(#out, out)
        return out:totable()
      end
      gpu.randomseed(42)
      local first, second, seen, faces, sum = draw(), draw(), {}, {}, 0
      for _, rows in ipairs { first, second } do
        for _, row in ipairs(rows) do
          assert(row[1] >= 0 and row[1] < 1 and not seen[row[1]] and not seen[row[2]])
          seen[row[1]], seen[row[2]], faces[row[3]], faces[row[4] + 8] = true, true, true, true
          sum = sum + row[1] + row[2]
        end
      end
      assert.same(
        check.list(9, function()
          return true
        end),
        faces
      )
      assert.near(0.5, sum / 800, 0.04)
      gpu.randomseed(42)
      assert.same(first, draw())
    end)

    it("draws from Philox4x32-10", function()
      local out = device:buffer("u64", 2)
      gpu.randomseed(0)
      device:kernel(function()
        out[1] = math.random(0) ~ math.mininteger
        out[2] = math.random(0) ~ math.mininteger
      end)(1)
      -- Random123's known answer for a counter and a key of zeros.
      assert.same({ 0x6627e8d5e169c58d, 0xbc57ac4c9b00dbd8 }, out:totable())
    end)

    it("prints as Lua does, at the next wait or at exit", function()
      local script = [[
        local function show(i, x) print("100%", i, x * i, 2.0, i > 1, nil, i > 1 and i, "a" .. i) end
        local kernel = gpu.kernel(show)
        kernel(1, 0.25) gpu.sync() show(1, 0.25) show(1, 1e20) io.stdout:flush() kernel(1, 1e20)]]
      local first, second, third, fourth = child.on(device, folder, script):match(("(.-)\n"):rep(4))
      assert.same({ second, third }, { first, fourth })
    end)

    it("covers sizes that are long and thin", function()
      local long = devices.is_simulated(device) and 700 or 10000000
      local mark = device:kernel(function(y, x, m)
        m[y][x] = m[y][x] + 1
      end)
      for _, m in ipairs { device:buffer("u8", long, 3), device:buffer("u8", 3, long) } do
        mark(m.shape, m)
        assert(m:tobytes() == ("\1"):rep(m.count))
      end
    end)

    it("reaches more than 2^32 elements", function()
      need(devices.is_card(device) and device.max_allocation > 5 << 30, "a large card", true)
      local x <close> = device:buffer("u8", (1 << 32) + 5)
      device:kernel(function(i, bytes)
        bytes[i] = i % 251
      end)(#x, x)
      for _, i in ipairs { 1, 1 << 31, (1 << 31) + 1, 1 << 32, #x } do
        assert.equal(i % 251, x[i])
      end
    end)

    it("uses 64-bit indices for a dimension above 2^31", function()
      local out, empty = device:buffer("i64", 1), device:buffer("u8", 0, 1 << 40)
      device:kernel(function(i, m)
        out[i] = m.shape[2] + 1
      end)(1, empty)
      assert.equal((1 << 40) + 1, out[1])
    end)
  end)
end)

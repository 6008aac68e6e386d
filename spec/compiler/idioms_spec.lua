-- Ordinary Lua in a kernel. The expected values and messages come from the interpreter.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local idioms = require "spec.compiler.idioms"

local ITEMS = 9

local function make_tables()
  local x, grid, m = {}, {}, {}
  for i = 1, ITEMS do
    x[i], grid[i], m[i] = i * i + 0.5, { i, 10 * i, 7 - i }, { 0, 0, 0 }
  end
  return x, grid, m
end

-- A chunk that takes `x`, `grid` and `m`. Its function stores each body's result in a row.
local function join(bodies)
  local lines = {}
  for row, body in ipairs(bodies) do
    lines[row] = ("out[%d][i] = (function(i) %s end)(i);"):format(row, body)
  end
  local source = "%sreturn function(i, out)\n%s\nend"
  return assert(load(source:format(idioms.PRELUDE, table.concat(lines, "\n")), "@user.lua"))
end

devices.each(function(device)
  local function launch(chunk, rows, options)
    local x, grid, m = make_tables()
    local f = chunk(device:buffer("f32", x), device:buffer("i32", grid), device:buffer("f32", m))
    local out = device:buffer("f32", rows, ITEMS)
    device:kernel(f, options)(ITEMS, out)
    return out:totable()
  end

  local function agrees(bodies, options)
    local chunk, expected = join(bodies), {}
    for row = 1, #bodies do
      expected[row] = {}
    end
    local plain = chunk(make_tables())
    for i = 1, ITEMS do
      plain(i, expected)
    end
    for row, results in ipairs(launch(chunk, #bodies, options)) do
      assert.same(expected[row], results, bodies[row])
    end
  end

  local function fails(message, body)
    local text = check.raises("gpu: kernel error: user.lua:", launch, join { body }, 1)
    check.contains(text, message)
  end

  describe("a Lua kernel", function()
    for _, kind in ipairs(idioms.KINDS) do
      it("means what Lua means by " .. kind, function()
        for first = 1, #idioms[kind], 8 do
          agrees(table.move(idioms[kind], first, first + 7, 1, {}))
        end
      end)
    end

    it("reads outside, and grows a list, without its checks too", function()
      agrees({ idioms["reads outside"][1], idioms["scratch lists"][17] }, { checked = false })
    end)

    it("fails where the nil of a read outside is used", function()
      fails(
        "index 0 is out of range for 'x', of length 9",
        "local v = x[i - 1] return v and 1 or v + 1"
      )
      fails("index 10 is out", "local v = x[i] while v ~= 0 do i = i + 1 v = x[i] end return i")
      fails("is no key of 'sparse'", "return sparse[i] + 1")
      fails("attempt to perform arithmetic on a string value", "return mixed[i % 2 + 1] + 1")
    end)

    it("fails past the capacity of a list, and for a row of another length", function()
      agrees { "local t = {} for k = 0, 247 + i do t[k] = k end return t[#t]" }
      local grows = "local t = {} for k = 1, 248 + i do table.insert(t, k) end return #t"
      fails("index 257 is past the capacity of a kernel's list, 0 to 256", grows)
      fails("position out of bounds", "local t = { 1 } table.insert(t, i, 5) return t[1]")
      fails("a list of 9 elements cannot fill 'm[]', of length 3", "m[i] = x return 0")
    end)

    it("formats a message as Lua does", function()
      local body = [[assert(i ~= 2, string.format("%d|%5d|%-4x|%05.1f|%g|%s|%s|%%|%c|%8.3e", i, -i, ]]
        .. "i * 99, x[i], x[i], i, things[i % 4 + 1].kind, 63 + i, i)) return 0"
      local _, message = pcall(join { body }(make_tables()), 2, { {} })
      fails(message .. " (item 2", body)
    end)

    it("runs over up to eight dimensions", function()
      for _, shape in ipairs { { 2, 3, 1, 5 }, { 3, 2, 2, 1, 2, 3, 2, 7 } } do
        local names = { table.unpack({ "a", "b", "c", "d", "e", "f", "g", "h" }, 1, #shape) }
        local source = "return function(%s, out) local n = 0 for k, i in ipairs { %s } do "
          .. "n = n * out.shape[k] + i - 1 end out[%s] = n + 1 end"
        local list, out = table.concat(names, ", "), device:buffer("i32", table.unpack(shape))
        device:kernel(load(source:format(list, list, table.concat(names, "][")))())(out.shape, out)
        assert.same(check.list(out.count), out:reshape(out.count):totable())
      end
      device:kernel(function(a, b, c, d)
        if a + b + c + d == 14 then
          error "last"
        end
      end) { 2, 3, 4, 5 }
      check.raises("(item 2, 3, 4, 5 of", device.sync, device)
    end)

    it("takes false for a number or a table that is missing, until it changes", function()
      local options, out = { limit = false, flag = false }, device:buffer("i32", 3)
      local kernel = device:kernel(function(i, extra)
        local v = options.limit and math.min(i, options.limit) or i
        out[i] = (extra and extra[1] + v or v) + (options.flag and 100 or 0)
      end)
      local function gives(extra, ...)
        kernel(3, extra)
        assert.same({ ... }, out:totable())
      end
      gives(false, 1, 2, 3)
      options.flag = true
      gives({ 10 }, 111, 112, 113)
      options.limit = 2
      gives(false, 101, 102, 102)
      check.raises("attempt to index a boolean", kernel, 3, true)
    end)

    it("reads a list of more tables than LuaJIT's stack holds", function()
      local Thing, things, out = {}, {}, device:buffer("i32", 2)
      Thing.__index = Thing
      function Thing:twice()
        return 2 * self.at.v
      end
      for k = 1, 9000 do
        things[k] = setmetatable({ at = { v = k } }, Thing)
      end
      device:kernel(function(i)
        out[i] = things[4500 * i]:twice()
      end)(2)
      assert.same({ 9000, 18000 }, out:totable())
    end)

    it("follows the script's tables as they change between launches", function()
      local weights, things = { [0] = 5 }, { { kind = "a" }, { kind = "b" } }
      local out = device:buffer("i32", 2)
      local kernel = device:kernel(function(i)
        local sum = (weights[i] or 0) + (things[i].kind == "b" and 100 or 0)
        for _, weight in pairs(weights) do
          sum = sum + 1000 * weight
        end
        out[i] = sum
      end)
      local function gives(...)
        kernel(2)
        assert.same({ ... }, out:totable())
      end
      gives(5000, 5100)
      weights[2], things[1].kind = 7, "b"
      gives(12100, 12107)
      weights[0], weights.named, things[2].kind = nil, 1, "c"
      gives(8100, 8007)
    end)
  end)
end)

it("a launch has at most eight dimensions, and groups in at most three", function()
  local kernel = gpu.kernel(function() end)
  check.raises("8", kernel, { 1, 1, 1, 1, 1, 1, 1, 1, 1 })
  check.raises("group", kernel, { 1, 1, 1, 1, group = { 1, 1, 1, 1 } })
end)

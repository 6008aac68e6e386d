-- Metamethods that a kernel must follow, or refuse.
local check = require "spec.support.check"
local devices = require "spec.support.devices"

local REFUSAL = "compile error: [^\n]*ipairs over a table whose __index gives elements"

devices.each(function(device)
  -- Gives a function that launches `f`, and expects what it does to a plain table.
  local function compare(f)
    local kernel, out = device:kernel(f), device:buffer("i32", 1)
    return function()
      local expected = {}
      f(1, expected)
      kernel(1, out)
      assert.equal(expected[1], out[1])
    end
  end

  local function refused(launch)
    assert.matches(REFUSAL, (select(2, pcall(launch))))
  end

  it("refuses ipairs for as long as __index goes on after the last element", function()
    local far = {}
    local class = { __index = setmetatable({ [10] = 100 }, { __index = far }) }
    local list = setmetatable({ 1, 2 }, class)
    for _, f in ipairs {
      function(i, out)
        for _, v in ipairs(list) do
          i = i + v
        end
        out[1] = i
      end,
      function(i, out)
        for _, v in ipairs(setmetatable({ 1, 2 }, class)) do
          i = i + v
        end
        out[1] = i
      end,
    } do
      local launch = compare(f)
      launch()
      far[3] = 30
      refused(launch)
      refused(compare(f))
      far[3] = nil
      launch()
    end
  end)

  it("unpacks as many values as __len says", function()
    local class = {
      __index = { [3] = 30 },
      __len = function()
        return 3
      end,
    }
    local list = setmetatable({ 1, 2 }, class)
    compare(function(i, out)
      local a, b, c = table.unpack(list)
      out[i] = a + b + c + 100 * select("#", table.unpack(setmetatable({ 1, 2, 3, 4 }, class), nil))
    end)()
  end)

  it("calls __newindex for just the elements that a table lacks", function()
    local doubling, wrapper, closed = {}, {}, { __newindex = {} }
    function doubling.__newindex(t, k, v)
      rawset(t, k, 2 * v)
    end
    function wrapper.__newindex(t, k, v)
      t.inner[k] = v + 1
    end
    local function f(i, out)
      local empty, pair = setmetatable({}, doubling), setmetatable({ 1, 2 }, doubling)
      local wrapped, grown = setmetatable({ inner = { 0, 0, 0 } }, wrapper), {}
      local full = setmetatable({ 0, 0, 0 }, closed)
      for k = 2, i do
        grown[k - 1] = k
      end
      setmetatable(grown, doubling)
      empty[i], pair[i], wrapped[i], grown[1], full[i] = i, i, i, 7, i
      out[i] = { empty[i], pair[i], wrapped.inner[i], grown[1], full[i] }
    end
    local expected, out = {}, device:buffer("i32", 3, 5)
    for i = 1, 3 do
      f(i, expected)
    end
    device:kernel(f)(3, out)
    assert.same(expected, out:totable())
  end)

  it("stores an element of a scratch list in a narrower buffer", function()
    local out = device:buffer("i32", 3)
    device:kernel(function(i)
      local list = {}
      list[i] = i + 1
      out[i] = list[i]
    end)(3)
    assert.same({ 2, 3, 4 }, out:totable())
  end)

  it("asks an environment's __index function at each launch", function()
    local globals = { settings = { scale = 2 }, math = math }
    local function define(body)
      local environment = setmetatable({}, {
        __index = function(_, name)
          return name == "fresh" and { globals.settings.scale } or globals[name]
        end,
      })
      return load("return function(i, out) " .. body .. " end", "=user", "t", environment)()
    end
    local launch = compare(define "out[i] = math.abs(settings.scale) + 10 * fresh[1]")
    local f, x = define "return i * settings.scale + fresh[1]", device:buffer("i32", { 1 })
    for _, scale in ipairs { 2, -3, 5.0, 7 } do
      globals.settings = { scale = scale }
      collectgarbage()
      launch()
      assert.equal(2 * scale, x:map(f)[1])
    end
    globals.settings = nil
    check.raises("attempt to index a nil value", x.map, x, define "return settings.scale")
  end)
end)

-- Functions of 32- and 64-bit integers keep their digits, and random numbers stay below 1.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"

local TIMES = { 1700000001, 1700000061 }

devices.each(function(device)
  -- A device without f64 computes in f32, and must say so.
  local function gives(want, element, action)
    local got
    check.warns(not device.f64 and device.id .. " has no f64" or nil, function()
      got = action()
    end)
    assert.equal(element, got.type)
    if device.f64 then
      assert.same(want, got:totable())
    end
  end

  it("maps, assigns and filters wide integers as Lua does", function()
    local t, cut = device:buffer("i64", TIMES), 1700000030.0
    gives({ TIMES[2] }, "i64", function()
      return t:filter(function(v)
        return v > cut
      end)
    end)
    gives({ 1, 61 }, "f32", function()
      return t:map(function(v)
        return v - 1.7e9
      end)
    end)
    gives({ -29, 31 }, "f16", function()
      return device:empty("f16", 2):assign(function(v, start)
        return v - start
      end, device:buffer("u32", TIMES), cut)
    end)
    gives({ 16785409 }, "i64", function()
      return device:buffer("i32", { 4097 }):map(function(k)
        return math.floor(k ^ 2)
      end)
    end)
    gives({ -1, 1 }, "f32", function()
      return device:buffer("i32", { 16777217, 16777218 }):map(function(k)
        return (-1) ^ k
      end)
    end)
    gives({ 61, 1 }, "f32", function()
      return device:buffer("u8", { 2, 1 }):map(function(k)
        return t[k] - 1.7e9
      end)
    end)
  end)

  it("reduces wide integers from a float as Lua does", function()
    local least
    check.warns(not device.f64 and "has no f64" or nil, function()
      least = device:buffer("i32", { 1700000003, 1700000001 }):reduce(math.min, math.huge)
    end)
    assert.same({ device.f64 and 1700000001 or 1.7e9, "float" }, { least, math.type(least) })
  end)

  it("keeps the f32 result of such a function, its overflow, and its random numbers", function()
    assert.same({ 1, math.huge }, device:buffer("i32", { 0, 100 }):map(math.exp):totable())
    local function draw(element)
      gpu.randomseed(5)
      return device
        :buffer(element, 3)
        :map(function()
          return math.random()
        end)
        :totable()
    end
    assert.same(draw "u8", draw "i64")
  end)

  it("warns of such a loss beside a float operand", function()
    check.warns(device.f64 and "convert a float operand to f64" or "has no f64", function()
      gpu.map(function(v, weight)
        return (v - 1.7e9) * weight
      end, device:buffer("i64", TIMES), device:buffer("f32", 2))
    end)
  end)

  it("warns of a mask that a function tests for truth", function()
    local mask = device:buffer("u8", { 0, 1 })
    check.warns("and so is this u8 element; write 'm ~= 0'", function()
      local picked = gpu.map(function(m, v)
        return m and v or 0
      end, mask, device:buffer("u8", { 5, 6 }))
      assert.same({ 5, 6 }, picked:totable())
    end)
  end)

  it("makes NaN of an infinity times a constant 0", function()
    local products = device:buffer("f32", { math.huge, -2 }):map(function(v)
      return v * 0
    end)
    assert.same({ true, -math.huge }, { products[1] ~= products[1], 1 / products[2] })
  end)

  -- One number in 4,096 would round up to 1.
  it("keeps math.random below 1 in f16", function()
    gpu.randomseed(3)
    local halves = device:empty("f16", device.name:find "Oclgrind" and 8000 or 40000)
    assert.equal(1 - 2 ^ -11, halves:assign(math.random):max())
    device:kernel(function(i, x)
      x[i] = i % 100 > 0 and math.random() or 0
    end)(#halves, halves)
    assert.equal(1 - 2 ^ -11, halves:max())
  end)
end)

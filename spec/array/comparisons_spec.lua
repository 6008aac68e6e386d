-- The type bool, comparing, and the bitwise operators.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local model = require "spec.array.model"
local sweep = require "spec.support.sweep"

local list, raises = check.list, check.raises

local SYMBOLS = { lt = "<", le = "<=", gt = ">", ge = ">=", eq = "==", ne = "~=" }
local NAMES = { "lt", "le", "gt", "ge", "eq", "ne" }

local function each(values, f)
  local made = {}
  for n, value in ipairs(values) do
    made[n] = f(value, n)
  end
  return made
end

describe("a bool buffer", function()
  it("holds booleans, and no numbers", function()
    local mask = gpu.buffer("bool", { { true, false }, { false, false } })
    mask[2][2] = true
    assert.same({ { true, false }, { false, true } }, mask:totable())
    assert.same({ "\1\0\0\1", false }, { mask:tobytes(), mask[{ 1, 2 }] })
    assert.matches("^bool%[2%]%[2%] on %S+ {{true, false}, {false, true}}$", tostring(mask))
    assert.same({ false, true }, gpu.pinned("bool", gpu.buffer("f32", { -0.0, 0 / 0 })):totable())
    raises("boolean expected at [2], got number", gpu.buffer, "bool", { true, 1 })
    raises("boolean expected, got number", mask.fill, mask, 1)
    raises("number expected at [1], got boolean", gpu.buffer, "u8", { true })
    raises("they must hold numbers", mask.matmul, mask, mask)
    raises("indices must be integers", mask.take, mask, mask[1])
  end)

  it("gives each result the documented type", function()
    local mask, halves = gpu.buffer("bool", 0), gpu.buffer("f16", 0)
    for want, results in pairs {
      i64 = { mask + mask, mask * 2, -mask, mask & 1, mask << mask, mask:cumsum(), mask:sum(1) },
      f32 = { mask * 0.5, mask / 2, mask:mean(1) },
      f16 = { mask * halves },
      u8 = { gpu.buffer("u8", 0) | mask },
      bool = { mask & mask, mask ~ true, ~mask, mask:eq(mask), halves:lt(1) },
    } do
      for _, result in ipairs(results) do
        assert.equal(want, result.type)
      end
    end
  end)

  it("comes from methods, since Lua's own comparisons give one answer", function()
    local x = gpu.buffer("f32", 2)
    for _, code in ipairs { "x < x", "x >= 1", "0 < x", "x <= x" } do
      raises("a:lt(b)", load("local x = ... return " .. code), x)
    end
    raises("f32[2] and f32[3] do not go together", x.eq, x, gpu.buffer("f32", 3))
    raises("buffer or number expected, got string", x.lt, x, "1")
    raises("number expected, got boolean", x.eq, x, true)
    raises("integers or bool expected, got f32[2]", x.band, x, 1)
    raises("number has no integer representation", x.band, gpu.buffer("u8", 1), 0.5)
    raises("unknown option 'equal_nan'", gpu.allclose, x, x, { equal_nan = true })
  end)
end)

devices.each(function(device)
  -- Lua compares integers with floats exactly.
  for _, name in ipairs(sweep.some(NAMES, device.backend == "cuda" and 6 or 1)) do
    local compare = load("local a, b = ... return a " .. SYMBOLS[name] .. " b")
    it("compares as Lua does in " .. name, function()
      local integers = { math.mininteger, -3, 0, 2, 3, 16777217, math.maxinteger }
      local floats = { 0 / 0, -math.huge, -0.0, 2.5, 3, 16777216, 2 ^ 63 }
      local x, y = device:buffer("i64", integers), device:buffer("f32", floats)
      for _, number in ipairs { 3, 3.0, 2.5, -2.5, 16777217.0, 1e300, 0 / 0, math.mininteger } do
        assert.same(
          each(integers, function(value)
            return compare(value, number)
          end),
          x[name](x, number):totable(),
          number
        )
      end
      assert.same(
        each(integers, function(value, n)
          return compare(value, floats[n])
        end),
        x[name](x, y):totable()
      )
      -- As in NumPy, a number is first rounded to a float buffer's type.
      for number, rounded in pairs { [2.5] = 2.5, [16777217] = 16777216, [-1e300] = -math.huge } do
        assert.same(
          each(floats, function(value)
            return compare(value, rounded)
          end),
          y[name](y, number):totable(),
          number
        )
      end
      local unsigned, signed =
        device:buffer("u64", { -1, 5, 5, 0 }), device:buffer("i8", { -1, 5, 6, -1 })
      assert.same(
        { compare(1, 0), compare(5, 5), compare(5, 6), compare(0, -1) },
        unsigned[name](unsigned, signed):totable()
      )
    end)
  end

  it("compares small integers with a number that they cannot hold", function()
    local x = device:buffer("u8", { 0, 255 })
    check.warns(nil, function()
      assert.same({ { true, true }, { false, false } }, { x:lt(300):totable(), x:lt(-1):totable() })
    end)
  end)

  it("combines, counts and scales masks", function()
    local x = device:buffer("f32", { 1, 2, 3, 4 })
    local above, odd = x:gt(2), device:frombytes("bool", "\2\0\255\0")
    assert.same({ false, false, true, false }, (above & odd):totable())
    assert.same({ false, true, true, false }, (~(above ~ odd)):totable())
    assert.same({ 1, 0, 3, 0 }, (x * odd):totable())
    assert.same({ 2, 0.5, true }, { odd:sum(), odd:mean(), odd:max() })
  end)

  for _, element in ipairs(sweep.some({ "i8", "u32", "i64", "u64" }, 1)) do
    it("works on the bits of " .. element .. " as NumPy does", function()
      math.randomseed(51)
      local xs, bits = model.values(element, 200), model.bits(element)
      local ys = list(200, function(n)
        return n % 9 == 0 and model.wrap(-n, element) or math.random(0, bits + 2)
      end)
      local x, y = device:buffer(element, xs), device:buffer(element, ys)
      local function shifted(a, b)
        local count = (b < 0 or b > 63) and 64 or b
        return element:find "i" and a < 0 and (count > 62 and -1 or a // (1 << count)) or a >> count
      end
      for _, case in ipairs {
        { x | y, load "local a, b = ... return a | b" },
        { x << y, load "local a, b = ... return b < 0 and 0 or a << b" },
        { x >> y, shifted },
      } do
        assert.same(
          each(xs, function(value, n)
            return model.wrap(case[2](value, ys[n]), element)
          end),
          case[1]:totable()
        )
      end
    end)
  end

  it("says whether buffers are close", function()
    local x = device:buffer("f32", { 0, 100, math.huge })
    local function close(values, options)
      return gpu.allclose(device:buffer("f32", values), x, options)
    end
    assert.same(
      { true, false },
      { close { 1e-9, 100.0005, math.huge }, close { 0, 100.002, math.huge } }
    )
    assert.same({ false, false }, { close { 0, 100, -math.huge }, close { 0 / 0, 100, math.huge } })
    assert.is_true(close({ 0.5, 110, math.huge }, { rtol = 0.1, atol = 0.5 }))
    assert.is_true(gpu.allclose(x:sub(1, 0), 1))
  end)
end)

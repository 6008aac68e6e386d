local check = require "spec.support.check"
local devices = require "spec.support.devices"
local model = require "spec.array.model"

local list, raises = check.list, check.raises

local OPERATORS = {}
for _, text in ipairs { "a + b", "a - b", "a * b", "a // b", "a % b", "-a" } do
  OPERATORS[#OPERATORS + 1] = { text, load("local a, b = ... return " .. text) }
end

local function unsigned_quotient(a, b)
  if b < 0 then
    return math.ult(a, b) and 0 or 1
  end
  local quotient = (a >> 1) // b << 1
  return quotient + (math.ult(a - quotient * b, b) and 0 or 1)
end

local function expected(operator, a, b, element)
  local text, apply = table.unpack(operator)
  if model.is_float(element) then
    return apply(a, b)
  elseif text:find "[/%%]" and b == 0 then
    return 0
  elseif text:find "[/%%]" and element == "u64" then
    return text:find "/" and unsigned_quotient(a, b) or a - unsigned_quotient(a, b) * b
  end
  return model.wrap(apply(a, b), element)
end

devices.each(function(device)
  for _, element in ipairs(model.types(device)) do
    it("computes with " .. element .. " as Lua does, at any count and offset", function()
      math.randomseed(7)
      for _, count in ipairs(model.counts(device, 0, 20011)) do
        local xs, ys = model.values(element, count), model.values(element, count)
        local x, y = model.view(device, element, xs), model.view(device, element, ys)
        for _, operator in ipairs(OPERATORS) do
          local want = list(count, function(i)
            return expected(operator, xs[i], ys[i], element)
          end)
          local result = operator[2](x, y)
          assert.equal(element, result.type)
          model.agree(want, result:totable(), element, operator[1], element == "f16" and 0.5)
        end
      end
    end)
  end

  it("takes a number on either side", function()
    local x = device:buffer("i8", { -128, -7, 7 })
    assert.same({ -128, 7, -7 }, (x // -1):totable())
    assert.same({ 126, -9, 5 }, (x - 2):totable())
    assert.same({ 0, 49, 49 }, (x * x):totable())
    assert.same({ -28, -5, 2 }, (100 % x):totable())
    check.warns("i8 cannot hold 300, so the result wraps; convert", function()
      for _ = 1, 3 do
        assert.same({ -84, 37, 51 }, (x + 300):totable())
      end
    end)
    check.warns("u8 cannot hold -1", function()
      assert.same({ 249 }, (-1 * device:buffer("u8", { 7 })):totable())
    end)
    check.warns(nil, function()
      assert.same({ -1, 120, -122 }, (x + 127):totable())
    end)
    raises("i8 cannot hold 300", debug.getmetatable(x).__mod, x, 300)
    raises("divide integers by zero", debug.getmetatable(x).__idiv, x, 0)
  end)

  it("divides and raises to powers in floats", function()
    local x = device:buffer("u8", { 6, 1, 0 })
    assert.same({ 2, 1 / 0 }, { (x / 3)[1], (1 / x)[3] })
    assert.same({ 36, 1, 0 }, (x ^ 2):totable())
    model.agree({ 64, 2, 1 }, (2 ^ x):totable(), "f32", "2 ^ x", 16)
  end)

  it("raises to the power 0.5 as C does, beside other powers of the same types", function()
    local x = device:buffer("f32", { 16, -0.0, -math.huge, math.huge, -1 })
    for _ = 1, 2 do
      local roots = (x ^ 0.5):totable()
      assert.same(
        { 4, math.huge, math.huge, math.huge },
        { roots[1], 1 / roots[2], roots[3], roots[4] }
      )
      assert.is_true(roots[5] ~= roots[5])
      assert.near(2, (x ^ 0.25)[1], 1e-5)
    end
  end)

  it("gives each result the documented type", function()
    local function of(element)
      return device:buffer(element, 0)
    end
    for want, results in pairs {
      f16 = { of "f16" + of "i64", of "f16" * 2.5, of "f16" / 2 },
      f32 = { of "f32" + of "f16", of "u16" / of "u8", of "i16" ^ 2, of "u8" + 0.5 },
      f64 = { of "i32" / 2, 1.0 * of "u64", of "f32" - of "f64" },
      i16 = { of "i16" + of "u8", of "i8" // of "i16", of "i16" * 3 },
      u32 = { of "u8" % of "u32" },
    } do
      for _, result in ipairs(results) do
        assert.equal(want, result.type)
      end
    end
    assert.same(
      { 254.5 },
      (device:buffer("u8", { 255 }) + device:buffer("f32", { -0.5 })):totable()
    )
    assert.same({ -45 }, (device:buffer("u8", { 255 }) + device:buffer("i16", { -300 })):totable())
  end)

  it("broadcasts shapes as NumPy does", function()
    math.randomseed(8)
    for _ = 1, 25 do
      local shape = list(math.random(4), function()
        return math.random(5)
      end)
      local operands, values, shapes = {}, {}, {}
      for side = 1, 2 do
        local count, skipped = 1, side == 2 and math.random(#shape) - 1 or 0
        shapes[side] = list(#shape, function(d)
          local length = d > skipped and math.random(3) > 1 and shape[d] or 1
          count = count * length
          return length
        end)
        values[side] = model.values("i32", count)
        operands[side] =
          model.view(device, "i32", values[side], table.unpack(shapes[side], skipped + 1))
      end
      local result = operands[1] - operands[2]
      local want = list(result.count, function(i)
        local rest, at, stride = i - 1, { 1, 1 }, { 1, 1 }
        for d = #shape, 1, -1 do
          local length = math.max(shapes[1][d], shapes[2][d])
          assert(result.shape[d] == length)
          for side = 1, 2 do
            at[side] = at[side] + rest % length % shapes[side][d] * stride[side]
            stride[side] = stride[side] * shapes[side][d]
          end
          rest = rest // length
        end
        return model.wrap(values[1][at[1]] - values[2][at[2]], "i32")
      end)
      assert.same(want, model.flat(result))
    end
  end)

  it("shows both sides of a mismatch", function()
    local add, x = debug.getmetatable(device:buffer("u8", 0)).__add, device:buffer("i32", 2, 3)
    raises("i32[2][3] and i32[2] do not go together", add, x, device:buffer("i32", 2))
    raises(
      "i32[2][3] and u32[3] do not go together: the signed type",
      add,
      x,
      device:buffer("u32", 3)
    )
    raises("pinned", add, x, device:pinned("i32", 3))
    raises("buffer or number expected, got table", add, x, {})
    raises("buffer or number expected, got nil", add, nil, x)
    for _, other in ipairs(devices.all) do
      if other ~= device then
        raises(
          ("on %s, and the other on %s"):format(device.id, other.id),
          add,
          x,
          other:buffer("i32", 3)
        )
      end
    end
  end)
end)

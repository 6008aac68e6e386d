-- map, assign, reduce and filter.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local model = require "spec.array.model"

local list, raises = check.list, check.raises

local function each(f, values, others)
  return list(#values, function(i)
    return f(values[i], others and others[i])
  end)
end

local function line_of(f, below)
  return "map_spec.lua:" .. debug.getinfo(f, "S").linedefined + (below or 0) .. ":"
end

local function add(a, b)
  return a + b
end

local function is_positive(x)
  return x > 0
end

-- The maps x -> m * x + c on 16 bits, packed as m << 16 | c. Composing them does not commute.
local function compose(first, second)
  local m, c = second >> 16 & 0xffff, second & 0xffff
  return (m * (first >> 16) & 0xffff) << 16 | (m * (first & 0xffff) + c) & 0xffff
end

devices.each(function(device)
  local counts = model.counts(device, 0, 15, 16, 17, 257, 1023, 1025, 4096)

  for _, element in ipairs(model.types(device)) do
    local floats = model.is_float(element)
    local natural = element == "f64" and "f64" or floats and "f32" or "i64"

    it("maps, assigns, reduces and filters " .. element .. " as plain Lua does", function()
      math.randomseed(21)
      local function mix(x, y)
        return x * 3 - y
      end
      local function larger(x, y)
        return x < y and y or x
      end
      for _, count in ipairs(counts) do
        local left, right = model.values(element, count), model.values(element, count)
        local a, b = model.view(device, element, left), model.view(device, element, right)
        local made = gpu.map(mix, a, b)
        assert.equal(natural, made.type)
        model.agree(each(mix, left, right), made:totable(), natural, "map")

        local sum, kept = 5, {}
        for _, value in ipairs(left) do
          sum, kept[#kept + 1] = sum + value, value > 0 and value or nil
        end
        assert.equal(sum, a:reduce(add, 5))
        local filtered = a:filter(is_positive)
        assert.equal(element, filtered.type)
        model.agree(kept, filtered:totable(), element, "filter")

        assert.equal(a, a:assign(larger, a, b))
        model.agree(each(larger, left, right), a:totable(), element, "assign")
      end
    end)
  end

  it("broadcasts buffers of any types, and numbers", function()
    math.randomseed(22)
    local function weigh(x, y, k, z)
      return x * k + y - z
    end
    for _ = 1, 12 do
      local shape = { math.random(4), math.random(5), math.random(23) }
      local buffers, values, shapes = {}, {}, {}
      for n, element in ipairs { "f32", "i8", "f16" } do
        shapes[n] = list(3, function(d)
          return (d == n or math.random(2) == 1) and shape[d] or 1
        end)
        local own = shapes[n]
        values[n] = model.values(element, own[1] * own[2] * own[3])
        buffers[n] =
          model.view(device, element, values[n], table.unpack(own, own[1] == 1 and 2 or 1))
      end
      local function at(n, i)
        local own, row, plane = shapes[n], i // shape[3] % shape[2], i // shape[3] // shape[2]
        return values[n][(plane % own[1] * own[2] + row % own[2]) * own[3] + i % shape[3] % own[3] + 1]
      end
      local k = math.random(-9, 9)
      local want = list(shape[1] * shape[2] * shape[3], function(i)
        return weigh(at(1, i - 1), at(2, i - 1), k, at(3, i - 1))
      end)
      local made = buffers[1]:map(weigh, buffers[2], k, buffers[3])
      assert.same({ shape[2], shape[3] }, { made.shape[#made.shape - 1], made.shape[#made.shape] })
      model.agree(want, model.flat(made), "f32", "map")
      made:fill(0):assign(weigh, buffers[1], buffers[2], k, buffers[3])
      model.agree(want, model.flat(made), "f32", "assign")
    end
  end)

  it("gives u8 for booleans, the type that is asked for, and f64 beside an f64", function()
    local x = device:buffer("f32", { -1, 0, 3 })
    local signs = x:map(is_positive)
    assert.same({ "u8", { 0, 0, 1 } }, { signs.type, signs:totable() })
    if device.f64 then
      local thirds = gpu.map("f64", function(value)
        return value / 3
      end, x)
      assert.same({ "f64", { -1 / 3, 0, 1 } }, { thirds.type, thirds:totable() })
    end
  end)

  it("assigns from an input that it overlaps, and writes nothing outside its view", function()
    math.randomseed(23)
    local count = 1031
    for _, shift in ipairs { -4, -1, 0, 1, 4 } do
      local values = model.values("f32", count + 16)
      local whole, want = device:buffer("f32", values), table.move(values, 1, #values, 1, {})
      local out = whole:sub(9, count + 8)
      out:assign(add, whole:sub(9 + shift, count + 8 + shift), out:sub(3, 3))
      out:assign(add, whole:sub(9 + shift, count + 8 + shift), out)
      for i = 9, count + 8 do
        want[i] = values[i + shift] + values[11]
      end
      values = table.move(want, 1, #want, 1, {})
      for i = 9, count + 8 do
        want[i] = values[i + shift] + values[i]
      end
      model.agree(want, whole:totable(), "f32", "shifted by " .. shift)
    end
    local b = device:buffer("i32", list(count))
    b:assign(function(i)
      return b[#b + 1 - i]
    end, b)
    assert.same(
      list(count, function(i)
        return count + 1 - i
      end),
      b:totable()
    )
  end)

  it("allocates nothing to assign in place", function()
    local x = device:buffer("f32", 4096):fill(1)
    x:assign(add, x, x)
    collectgarbage()
    device:trim()
    local before = device:usage()
    x:assign(add, x, x)
    local after = device:usage()
    assert.same({ before.used, before.cached, 4 }, { after.used, after.cached, x[4096] })
  end)

  it("reads upvalues at each call, and compiles once for all closures and sizes", function()
    local function scaler(factor, offsets)
      return function(x)
        local function scale(value)
          return value * factor
        end
        return scale(math.abs(x)) + offsets[1]
      end
    end
    local function run(count, factor)
      local x, offsets = device:buffer("f32", count):fill(-2), device:buffer("f32", { count })
      return x:map(scaler(factor, offsets))[count]
    end
    assert.equal(4, run(1, 1.5))
    -- Compiling hands the plan to this state, which takes far more than the call's few objects.
    for _, count in ipairs { 2, 67, 1024 } do
      collectgarbage "stop"
      local before = collectgarbage "count"
      local got = run(count, count + 0.5)
      local grown = collectgarbage "count" - before
      collectgarbage "restart"
      assert.equal(3 * count + 1, got)
      assert.is_true(grown < 3, grown .. " KiB")
    end
  end)

  it("tells closures apart by the functions that they call, and keeps none alive", function()
    local x, watched = device:buffer("f32", { 4, 9 }), setmetatable({}, { __mode = "k" })
    local function doubled(inner)
      return x:map(function(value)
        return 2 * inner(value)
      end):totable()
    end
    local function adder(amount)
      local function made(value)
        return value + amount
      end
      watched[made] = true
      return made
    end
    assert.same({ 4, 6 }, doubled(math.sqrt))
    assert.same({ { 10, 20 }, { 12, 22 } }, { doubled(adder(1)), doubled(adder(2)) })
    collectgarbage()
    assert.is_nil(next(watched))
    assert.same({ { 14, 24 }, { 4, 6 } }, { doubled(adder(3)), doubled(math.sqrt) })
  end)

  it("takes built-ins, and draws the random numbers of a kernel", function()
    local x = device:buffer("f32", { -1, 0, 2.5 })
    model.agree(each(math.exp, x:totable()), x:map(math.exp):totable(), "f32", "exp", 4)
    assert.equal(2.5, x:reduce(math.max, -math.huge))
    local drawn, want = device:empty("f32", 1031), device:empty("f32", 1031)
    gpu.randomseed(24)
    device:kernel(function(i)
      want[i] = math.random()
    end)(#want)
    gpu.randomseed(24)
    assert.same(want:totable(), drawn:assign(math.random):totable())
    assert.are_not.same(want:totable(), drawn:assign(math.random):totable())
  end)

  it("reduces in order, with the initial value once and first", function()
    math.randomseed(25)
    for _, count in ipairs(model.counts(device, 0, 16, 17, 257, 1025)) do
      local want = 0x30007
      local values = list(count, function()
        return math.random(0, 0xffffffff) | 1 << 16
      end)
      for _, value in ipairs(values) do
        want = compose(want, value)
      end
      assert.equal(want, model.view(device, "u32", values):reduce(compose, 0x30007))
    end
  end)

  it("reduces integers as floats if the function or the initial value makes them so", function()
    local sides = device:buffer("i8", { { 3, 4 }, { 12, 84 } })
    assert.equal(103.5, sides:reduce(add, 0.5))
    local length = sides:reduce(function(a, b)
      return math.sqrt(a * a + b * b)
    end, 0)
    assert.near(85, length, 1e-4)
  end)

  it("reduces floats to the same bits on every run", function()
    gpu.randomseed(26)
    local x = device:random("f32", devices.is_simulated(device) and 1031 or 1100003)
    local first, exact = x:reduce(add, 0), 0
    for _, value in ipairs(x:totable()) do
      exact = exact + value
    end
    assert.near(1, first / exact, 1e-5)
    assert.same({ first, first }, { x:reduce(add, 0), x:reduce(add, 0) })
  end)

  it("filters by Lua's truth, over all the elements", function()
    local function unless_negative(x)
      return x >= 0 and x or nil
    end
    local m = device:buffer("f32", { { 0, -1 }, { 2, -3 } })
    assert.same({ 0, 2 }, m:filter(unless_negative):totable())
    assert.same({}, m[1]:sub(2):filter(unless_negative):totable())
  end)

  it("reports a failed check with the script's line and the element", function()
    local x = device:buffer("f32", 1031)
    x[1030] = 300
    local function small(value)
      return value < 1000 and value or error "too large"
    end
    local bytes = gpu.map("u8", small, x)
    local message = raises("cannot hold 300.0 (item 1030 of", bytes.totable, bytes)
    check.contains(message, line_of(small))
    x[1030], x[7] = 0, 1 / 0
    bytes:assign(small, x)
    raises(line_of(small, 1) .. " too large (item 7 of", device.sync, device)
    local function round()
      x:map(math.floor)
    end
    round()
    raises(line_of(round, 1) .. " number inf has no integer", device.sync, device)
    assert.equal(0, x:sub(8):reduce(add, 0))
  end)

  it("checks a number at each call, and survives a function that never returns", function()
    local function divide(x, divisor)
      return x // divisor
    end
    local x = device:buffer("i32", { 7, -7 })
    assert.same({ 3, -4 }, x:map(divide, 2):totable())
    x:map(divide, 0)
    raises(line_of(divide, 1) .. " attempt to perform 'n//0'", device.sync, device)
    raises(": 7 (item 1 of", x.reduce, x:sub(1, 1), error, 7)
  end)

  it("refuses what cannot be compiled, with the script's line", function()
    local x = device:buffer("f32", 3)
    local function nothing() end
    local function waits()
      gpu.group.barrier()
    end
    raises(line_of(nothing) .. " the function must give a number or a boolean", x.map, x, nothing)
    raises("the function must give a number, not a boolean", x.reduce, x, is_positive, 0)
    raises(line_of(waits, 1) .. " an operation chooses its own groups", x.map, x, waits)
    raises(line_of(add, 1) .. " attempt to perform arithmetic on a nil", x.map, x, add)
    local function repeats()
      x:map(string.rep)
    end
    raises(line_of(repeats, 1) .. " a kernel cannot call 'string.rep'", repeats)
  end)

  it("refuses wrong arguments, and shows both sides of a mismatch", function()
    local m, v = device:buffer("f32", 2, 3), device:buffer("i8", 2)
    raises("#4 to 'gpu.map' (f32[2][3] and i8[2] do not go together", gpu.map, add, m, 1, v)
    raises("f32[3] and f32[2][3] do not go together", m.assign, m[1], add, m, 1)
    raises("buffer or number expected, got string", m.map, m, add, "1")
    raises("at least one buffer expected", gpu.map, add, 1, 2)
    raises("element type expected", gpu.map, "float", add, m)
    raises("function expected, got buffer; the function comes first", gpu.map, m)
    raises("function expected, got buffer; write copies a buffer", m.assign, m, m)
    raises("number expected, got no value; give an initial value", m.reduce, m, add)
    raises("f32 cannot hold", m.reduce, m, add, 1e300)
    raises("nothing expected", m.filter, m, is_positive, 1)
    raises("a pinned buffer is host memory", m.map, m, add, device:pinned("f32", 3))
    local many = list(17, function()
      return m
    end)
    raises("at most 16 buffers expected", gpu.map, math.max, table.unpack(many))
    assert.equal(0, gpu.map(math.max, table.unpack(many, 2))[2][3])
    for _, other in ipairs(devices.all) do
      if other ~= device then
        local both = ("one buffer is on %s, and the other on %s"):format(device.id, other.id)
        raises(both, m.map, m, add, other:buffer("f32", 3))
      end
    end
    v:free()
    raises("freed", gpu.map, add, m, v)
  end)
end)

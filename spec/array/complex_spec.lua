local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"
local sweep = require "spec.support.sweep"

local complex, i = gpu.complex, gpu.complex(0, 1)
local EPSILON = { c64 = 2 ^ -23, c128 = 2 ^ -52 }
local SPECIAL = { 0 / 0, math.huge, -math.huge, 0.0, -0.0, 1.0, -2.0 }

-- Each is Lua's expression of `x` and `y`, and NumPy's. With `special`, NumPy's results for NaN
-- and infinities are C's, and must be met.
local CASES = {
  { "x + y", "x + y", special = true },
  { "x - y", "x - y", special = true },
  { "x * y", "x * y" },
  { "x / y", "x / y", special = true },
  { "-x", "-x", special = true },
  { "x ^ 2", "x * x" },
  { "x ^ -3", "x ** -3" },
  { "x ^ 0.5", "np.sqrt(x)" },
  { "x ^ (y / 8)", "x ** (y / 8)", ulps = 200 },
  { "2 - x", "2 - x" },
  { "x * 0.5", "x * 0.5" },
  { "i / x", "1j / x" },
  { "x:conj()", "x.conj()", special = true },
  { "x:exp()", "np.exp(x)", special = true },
  { "x:log()", "np.log(x)", special = true },
  { "x:sqrt()", "np.sqrt(x)", special = true },
  { "x:abs()", "np.hypot(x.real, x.imag)", special = true, real = true },
  { "x:angle()", "np.angle(x)", special = true, real = true },
}

local function compile(expression)
  return load("local i = ... return function(x, y) return " .. expression .. " end")(i)
end

local function draw()
  local function part()
    return (math.random() - 0.5) * 2 ^ math.random(-3, 4)
  end
  return complex(part(), part())
end

-- Every pair of special parts for `x`, against four times as many for `y`, or else plain numbers.
local function columns(device, element, special)
  local function column(step)
    return check.list(4 * #SPECIAL * #SPECIAL, function(n)
      n = n * step + n // 49
      return special and complex(SPECIAL[n % 7 + 1], SPECIAL[n // 7 % 7 + 1]) or draw()
    end)
  end
  return device:buffer(element, column(1)), device:buffer(element, column(10))
end

-- Rounding may move a result by a part of its magnitude, however small one of its parts is.
local function agree(case, result, x, y)
  local source = "x = wide(x); y = wide(y); " .. case[2]
  local want = numpy.evaluate(source, { x = x, y = y })[1]
  assert.equal(case.real and (x.type == "c64" and "f32" or "f64") or x.type, result.type)
  assert.same(want.shape, { table.unpack(result.shape) })
  for n, got in ipairs(result:reshape(-1):totable()) do
    local parts = case.real and { got } or { got.re, got.im }
    local wanted, size = { table.unpack(want.values, #parts * (n - 1) + 1, #parts * n) }, 0
    for _, part in ipairs(wanted) do
      size = size + (math.abs(part) < math.huge and math.abs(part) or 0)
    end
    for index, part in ipairs(wanted) do
      local own = parts[index]
      local near = math.abs(part - own) <= (case.ulps or 16) * EPSILON[x.type] * size
      if not (near or part == own or part ~= part and own ~= own) then
        local format = "%s, element %d: expected %s and %s, got %s"
        error(format:format(case[1], n, wanted[1], wanted[2], got))
      end
    end
  end
end

describe("a complex number", function()
  it("has parts, equality and a text, and cannot be changed", function()
    local z = complex(1, -2.5)
    assert.same({ "float", 1, -2.5 }, { math.type(z.re), z.re, z.im })
    assert.is_true(z == complex(1, -2.5) and z ~= complex(1, 2.5) and z ~= gpu.buffer("c64", 1))
    assert.is_false(complex(0 / 0, 0) == complex(0 / 0, 0))
    assert.same({ "1.0-2.5i", "-inf+nani" }, { tostring(z), tostring(complex(-1 / 0, 0 / 0)) })
    assert.is_nil(z.real)
    check.raises("cannot be changed", function()
      z.re = 2
    end)
    check.raises("real number expected, got no value", complex, 1)
    check.raises("real number expected, got complex", complex, i, 1)
    check.raises("real number expected, got complex", gpu.math.floor, i)
    check.raises("a complex number and a table value", compile "x + y", i, {})
  end)

  it("computes as NumPy's does", function()
    math.randomseed(sweep.seed)
    for _, case in ipairs(CASES) do
      for _, special in ipairs { false, case.special } do
        local x, y = columns(gpu.device(), "c128", special)
        local f, xs, ys = compile(case[1]), x:totable(), y:totable()
        local results = check.list(#xs, function(n)
          return f(xs[n], ys[n])
        end)
        agree(case, gpu.buffer(case.real and "f64" or "c128", results), x, y)
      end
    end
    assert.same({ complex(-1, 0), complex(1, 0), complex(0, 0) }, { i ^ 2, i ^ 0, (0 * i) ^ 2.5 })
    local z = complex(1, math.huge)
    assert.same(
      { false, true, false },
      { gpu.math.isnan(z), gpu.math.isinf(z), gpu.math.isfinite(z) }
    )
  end)
end)

describe("a complex buffer", function()
  it("has the type that the manual gives beside another operand", function()
    local function of(element)
      return gpu.buffer(element, 0)
    end
    local mask = of "bool"
    for wanted, results in pairs {
      c64 = { of "c64" + of "i64", of "f16" * i, i ^ of "u8", of "c64" / 2, mask - of "c64" },
      c128 = { of "c64" + of "f64", of "c128" * of "c64", of "i32" / i, complex(of "i32", 1) },
      f32 = { of "c64":abs(), of "c64":imag(), of "u8":angle() },
      f64 = { of "c128":angle(), of "c128":real() },
      i8 = { of "i8":real(), of "i8":conj() },
    } do
      for _, result in ipairs(results) do
        assert.equal(wanted, result.type)
      end
    end
    assert.equal("c64", gpu.where(mask, i, 1).type)
    assert.equal("c128", gpu.where(mask, of "f64", i).type)
  end)

  it("refuses what has no meaning", function()
    local z, x = gpu.buffer("c64", 2), gpu.buffer("f32", 2)
    for expression in ("x//2 x%y y%x x:lt(1) y:ge(x) x:floor() x:sin() x:clamp(0,1)"):gmatch "%S+" do
      check.raises("real numbers expected, got c64[2]; this has no", compile(expression), z, x)
    end
    for part, expression in pairs {
      ["a real number expected, got 0.0+1.0i"] = "y:lt(i)",
      ["integers or bool expected, got c64[2]"] = "x & 1",
      ["c64 or c128 expected, got f32[2]"] = "y:imag()",
      ["f32 cannot hold the elements of c64; convert their real()"] = "x:convert 'f32'",
      ["number expected, got complex"] = "y:fill(i)",
      ["c64 cannot hold 0.0+1e+300i"] = "x * (1e300 * i)",
      ["c64 cannot hold 0.0+1e+39i at [2]"] = "x:write { 1, 1e39 * i }",
      ["a real type expected, got c64"] = "x.device:range('c64', 1, 2)",
      ["gpu.complex joins two buffers"] = "x.device:random('c64', 2)",
      ["compare with gpu.complex(x, 0)"] = "x:map(function(z) return z == 0 end)",
      ["attempt to compare a complex value"] = "x:map(function(z) return z < 1 end)",
      ["arithmetic on a complex value"] = "x:map(function(z) return z % 2 end)",
      ["has only re, im, abs"] = "x:map(function(z) return z.real end)",
      ["cannot hold a complex; store its re"] = "y:assign(function(z) return z end, x)",
      ["reduce takes real elements"] = "x:reduce(function(a, b) return a + b end, 0)",
    } do
      check.raises(part, compile(expression), z, x)
    end
    local add = gpu.kernel(function()
      gpu.atomic.add(z, 1, i)
    end)
    check.raises("needs real elements", add, 1)
  end)

  it("is converted on the CPU by its parts", function()
    local wide = gpu.pinned("c128", { complex(1e300, -0.1), complex(0, 2), 0 })
    local tenth = string.unpack("f", string.pack("f", 0.1))
    assert.same({ complex(0x1.fffffep127, -tenth), 2 * i, 0 * i }, wide:convert "c64":totable())
    assert.same({ true, true, false }, wide:convert "bool":totable())
    assert.same({ complex(-3, 0) }, gpu.pinned("i8", { -3 }):convert "c128":totable())
  end)
end)

devices.each(function(device)
  local count = 0
  -- Every device takes a spec whose `every` is 0.
  local function sometimes(every, name, run)
    count = count + 1
    if every == 0 or numpy.takes(device, count, every) then
      local seed = count
      it(name, function()
        math.randomseed(sweep.seed, seed)
        run()
      end)
    end
  end

  for _, element in ipairs { "c64", "c128" } do
    it("holds, fills and prints " .. element, function()
      local m = device:buffer(element, { { 1, i }, { complex(0.1, -2), -3 } })
      assert.same({ 4, i }, { m.count, m[1][2] })
      check.contains(m, "{{1.0+0.0i, 0.0+1.0i}, {0.1-2.0i, -3.0+0.0i}}")
      m[2]:fill(complex(5, 6))
      m[1][1] = complex(3, 4)
      assert.same({ { complex(3, 4), i }, { complex(5, 6), complex(5, 6) } }, m:totable())
      assert.same({ { 3, 5 }, { 0, 5 } }, m:t():real():totable())
      assert.same({ { 1, 4 }, { 6, 6 } }, m:flip(2):imag():totable())
      local long = device:empty(element, 1001):fill(complex(0.5, -8))
      local bytes = string.pack(element == "c64" and "ff" or "dd", 0.5, -8)
      assert.equal(bytes:rep(1001), long:tobytes())
    end)
  end

  if not device.f64 then
    it("says that it cannot compute with c128", function()
      local z = device:buffer("c128", 2)
      check.raises("not supported", compile "x + y", z, z)
      check.raises("not supported", z.map, z, compile "x")
    end)
  end

  for _, element in ipairs { "c64", device.f64 and "c128" or nil } do
    for _, case in ipairs(CASES) do
      sometimes(4, ("gives NumPy's %s on views of %s"):format(case[1], element), function()
        local f, shape = compile(case[1]), numpy.shape(numpy.most(device, 3000))
        local x = numpy.operand(device, element, shape, nil, draw)
        local y = numpy.operand(device, element, shape, nil, draw)
        agree(case, f(x, y), x, y)
      end)
    end

    local always = element == "c64" and (sweep.long or device.backend ~= "hip")
    sometimes(always and 0 or 1, "computes as NumPy does in a kernel, on " .. element, function()
      local lines, results = {}, {}
      local x, y = columns(device, element)
      for n, case in ipairs(CASES) do
        lines[n] = ("out[%d][n] = %s"):format(n, case[1])
        results[n] = device:empty(case.real and x:real().type or element, #x)
      end
      local source = "local i = ... return function(n, a, b, out) local x, y = a[n], b[n] %s end"
      local kernel = device:kernel(assert(load(source:format(table.concat(lines, "\n"))))(i))
      for _, special in ipairs { false, true } do
        x, y = columns(device, element, special)
        kernel(#x, x, y, results)
        for n, case in ipairs(CASES) do
          if case.special or not special then
            agree(case, results[n], x, y)
          end
        end
      end
      local large = element == "c64" and 3e38 or 1.7e308
      x:sub(1, 4):write {
        complex(large, -large),
        complex(-1e-30, 1e-31),
        complex(1, 1e-9),
        complex(math.log(large) + 0.3, 0.8),
      }
      kernel(#x, x, y, results)
      for n, case in ipairs(CASES) do
        local first, last = case[1] == "x:exp()" and 2 or 1, 4
        if ("x:exp() x:log() x:sqrt()"):find(case[1], 1, true) then
          agree(case, results[n]:sub(first, last), x:sub(first, last), y)
        end
      end
    end)

    sometimes(2, "joins, compares and chooses among " .. element, function()
      local shape, part = numpy.shape(300), element == "c64" and "f32" or "f64"
      local a, z = numpy.operand(device, part, shape), numpy.operand(device, element, shape)
      local joined, mask = complex(a, z:imag()), numpy.operand(device, "bool", shape)
      numpy.agree(
        { joined, z:ne(joined), gpu.where(mask, z, 2 + i), a * z },
        "j = a + 1j * z.imag; j, z != j, np.where(mask, z, 2 + 1j), a * z",
        { a = a, z = z, mask = mask }
      )
    end)

    sometimes(2, "writes through the parts and the slices of " .. element, function()
      local m = device:buffer(element, 2, 2)
      m[{ {}, 2 }] = complex(1, 2)
      m:imag()[2]:write { 7, 8 }
      assert.same({ { 0 * i, 7 * i }, { 1 + 2 * i, 1 + 8 * i } }, m:t():clone():totable())
    end)

    sometimes(2, "judges the closeness of " .. element .. " by magnitudes", function()
      local z = device:buffer(element, { 3 + 4 * i })
      for _ = 1, 2 do -- the second call stays in C
        assert.same({ 4 + 6 * i }, (z + (1 + 2 * i)):totable())
      end
      assert.is_true(gpu.allclose(z, 0, { atol = 5.01 }))
      assert.is_false(gpu.allclose(z, 0 * i, { atol = 4.99 }))
    end)

    sometimes(2, "converts to and from " .. element, function()
      local z = device:buffer("i16", { -3, 0 }):convert(element)
      assert.same({ complex(-3, 0), 0 * i }, z:totable())
      assert.same(
        { true, true, false },
        device:buffer(element, { i, 1, 0 }):convert "bool":totable()
      )
      local other = device:buffer(element == "c64" and "c128" or "c64", { 1.5 - 2 * i })
      assert.same({ 1.5 - 2 * i }, other:convert(element):totable())
    end)
  end

  sometimes(1, "maps with complex operands, upvalues and lists, and starts a sum at 0", function()
    local coefficients, z = { 1 + i, 2 * i, -3 + 0 * i }, device:buffer("c64", { i, 2 - i })
    local function horner(x, shift)
      local sum = 0
      for _, coefficient in ipairs(coefficients) do
        sum = sum * x + coefficient
      end
      return x == i and sum or sum + shift
    end
    for _, shift in ipairs { i, 5 + i } do
      coefficients[2] = shift
      assert.same({ horner(z[1], shift), horner(z[2], shift) }, z:map(horner, shift):totable())
    end
  end)

  sometimes(1, "shares complex numbers in a group, and shows one in a message", function()
    local element = device.f64 and "c128" or "c64"
    local z = device:buffer(element, { 1 + 2 * i, 3 - 4 * i })
    local exchange = device:kernel(function(n, most)
      local shared = gpu.group.shared(z.type, 2)
      shared[n] = shared[n] + z[n]
      gpu.group.barrier()
      z[n] = shared[3 - n]
      if z[n].re >= most then
        error(z[n])
      end
    end)
    exchange({ 2, group = { 2 } }, 9)
    assert.same({ 3 - 4 * i, 1 + 2 * i }, z:totable())
    exchange({ 2, group = { 2 } }, 2)
    check.raises("3.0-4.0i", z.totable, z)
  end)

  sometimes(1, "gives a C kernel complex numbers as float2", function()
    local z = device:buffer("c64", { 1 + 2 * i })
    device:kernel "kernel void add(global float2 *z, float2 by) { z[0] += by; }"(1, z, 3 - i)
    assert.same({ 4 + i }, z:totable())
  end)
end)

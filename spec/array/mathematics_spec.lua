local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"
local sweep = require "spec.support.sweep"

local NAN, HUGE = 0 / 0, math.huge

-- Each function: its name, NumPy's expression of `x`, `y` and `z`, and what its result is.
local FUNCTIONS = {
  { "rsqrt", "1 / np.sqrt(x)", "float" },
  { "asin", "np.arcsin(x)", "float" },
  { "acos", "np.arccos(x)", "float" },
  { "atan", "np.arctan(x)", "float" },
  { "atan", "np.arctan2(x, y)", "float" },
  { "hypot", "np.hypot(x, y)", "float" },
  { "erf", "np.vectorize(__import__('math').erf)(x)", "float" },
  { "sigmoid", "1 / (1 + np.exp(-x.astype(np.longdouble)))", "float" },
  { "abs", "np.abs(x)", "same" },
  { "floor", "np.floor(x) if x.dtype.kind == 'f' else x", "same" },
  { "ceil", "np.ceil(x) if x.dtype.kind == 'f' else x", "same" },
  { "round", "np.rint(x) if x.dtype.kind == 'f' else x", "same" },
  { "sign", "x if x.dtype == bool else np.sign(x)", "same" },
  { "min", "np.minimum(x, y)", "chosen" },
  { "max", "np.maximum(x, y)", "chosen" },
  { "clamp", "np.minimum(np.maximum(x, y), z)", "chosen" },
}
for name in ("sqrt exp expm1 log log1p log2 log10 sin cos tan sinh cosh tanh"):gmatch "%S+" do
  table.insert(FUNCTIONS, { name, "np." .. name .. "(x)", "float" })
end
for _, name in ipairs { "isnan", "isinf", "isfinite" } do
  table.insert(FUNCTIONS, { name, "np." .. name .. "(x)", "bool" })
end

local NAMES = { "x", "y", "z" }
local TYPES = { "bool", "bf16", table.unpack(check.types) }
local SPECIAL = { NAN, HUGE, -HUGE, 0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 100.0, -100.0 }

local function count_of(case)
  return case[2]:find "z%)" and 3 or case[2]:find "y%)" and 2 or 1
end

local function draw(element)
  local bits = tonumber(element:match "%d+")
  if not bits then
    return math.random(2) == 1
  elseif element:find "f" then
    return math.random(3) == 1 and SPECIAL[math.random(#SPECIAL)]
      or (math.random() - 0.5) * 4 ^ math.random(-5, 5)
  end
  local least = element:find "i" and -1 << bits - 1 or 0
  local ends = { least, least - 1 + (1 << bits), 0, 1 }
  return ends[math.random(8)] or math.random(least == 0 and 0 or -100, 100)
end

local function result_type(case, element)
  if case[3] == "float" and not element:find "f" then
    return (tonumber(element:match "%d+") or 8) <= 16 and "f32" or "f64"
  end
  return case[3] == "bool" and "bool" or element
end

-- Holds a flat or shaped result against NumPy's, with the signs of its zeros.
local function agree(case, result, operands, element)
  local statements = {}
  for name in pairs(operands) do
    local format = case[3] == "float" and "%s = %s.astype('f8')" or "%s = wide(%s)"
    statements[#statements + 1] = format:format(name, name)
  end
  local source = table.concat(statements, ";") .. ";" .. case[2]
  local ulps = case[3] ~= "float" and 0 or element:find "f16" and 1 or 16
  numpy.agree({ result }, source, operands, { ulps = ulps, label = case[1] })
  if element:find "f" and case[3] ~= "bool" and case[3] ~= "chosen" then
    local got = result:reshape(-1):totable()
    for n, want in ipairs(numpy.evaluate(source, operands)[1].values) do
      assert(want ~= 0 or 1 / want == 1 / got[n], case[1] .. " gives a zero of the wrong sign")
    end
  end
end

local function columns(device, element, count)
  local made = {}
  for _, name in ipairs(NAMES) do
    made[name] = device:buffer(
      element,
      check.list(count, function(n)
        return name == "x" and element:find "f" and SPECIAL[n] or draw(element)
      end)
    )
  end
  return made
end

describe("gpu.math", function()
  it("gives NumPy's results on Lua numbers", function()
    math.randomseed(sweep.seed)
    for _, element in ipairs { "f64", "i64" } do
      local operands = columns(gpu.device(), element, 200)
      local x, y, z = operands.x:totable(), operands.y:totable(), operands.z:totable()
      for _, case in ipairs(FUNCTIONS) do
        local wanted = result_type(case, element)
        local results = check.list(#x, function(n)
          local result = gpu.math[case[1]](table.unpack({ x[n], y[n], z[n] }, 1, count_of(case)))
          assert.equal(({ f64 = "float", i64 = "integer" })[wanted], math.type(result), case[1])
          return result
        end)
        agree(case, gpu.buffer(wanted, results), operands, element)
      end
    end
  end)

  it("gives each type of buffer the manual's type of result, also as a method", function()
    for _, element in ipairs(TYPES) do
      local x = gpu.buffer(element, 0, 3)
      for _, case in ipairs(FUNCTIONS) do
        local is_method = case[1] ~= "min" and case[1] ~= "max" and case[1] ~= "hypot"
        for _, f in ipairs { gpu.math[case[1]], is_method and x[case[1]] or nil } do
          local result = f(table.unpack({ x, x, x }, 1, count_of(case)))
          assert.same({ result_type(case, element), 3 }, { result.type, result.shape[2] }, case[1])
        end
      end
    end
    local function of(element)
      return gpu.buffer(element, 0)
    end
    for wanted, results in pairs {
      u8 = { gpu.math.max(of "u8", 1), of "u8":clamp(-5, 300), gpu.math.min(of "bool", of "u8") },
      i64 = { gpu.math.max(0, of "bool") },
      f32 = { of "bool":clamp(0, 0.5), gpu.math.hypot(3, of "i16"), of "f16":atan(of "bf16") },
      f64 = { gpu.math.min(of "i32", 0.5), gpu.math.clamp(1, of "f32", of "f64") },
    } do
      for _, result in ipairs(results) do
        assert.equal(wanted, result.type)
      end
    end
  end)

  it("says what is wrong with its arguments", function()
    local x, bytes = gpu.buffer("f32", 2), gpu.buffer("u8", 3)
    check.raises("buffer or real number expected, got string", gpu.math.sqrt, "4")
    check.raises("buffer or real number expected, got no value", gpu.math.max, 1)
    check.raises("nothing expected", gpu.math.log, 8, 2)
    check.raises("nest the calls", gpu.math.max, 1, 2, 3)
    check.raises("nest the calls", gpu.math.max, x, 2, 3)
    check.raises("log2 and log10 have other bases", x.log, x, 2)
    check.raises("to keep decimals", x.round, x, 2)
    check.raises("buffer or number expected, got no value", x.clamp, x, 0)
    check.raises("f32[2] and u8[3] do not go together", gpu.math.hypot, x, bytes)
    check.raises("convert them to one type", gpu.math.min, bytes, gpu.buffer("i8", 3))
    check.raises("u8 cannot hold 300", gpu.math.max, bytes, 300)
    check.raises("u8 cannot hold -1", bytes.clamp, bytes, 0, -1)
    check.raises("pinned", gpu.math.sin, gpu.pinned("f32", 1))
    for part, f in pairs {
      ["#2 to 'gpu.math.log' (nothing expected)"] = function(v)
        return gpu.math.log(v, 2)
      end,
      ["#1 to 'gpu.math.abs' (number expected, got boolean)"] = function(v)
        return gpu.math.abs(v > 0)
      end,
      ["#2 to 'gpu.math.min' (number expected, got nil)"] = gpu.math.min,
    } do
      check.raises(part, x.map, x, f)
    end
  end)
end)

describe("gpu.clock", function()
  it("counts the seconds that pass while the process sleeps", function()
    local start = gpu.clock()
    os.execute "sleep 0.05"
    local passed = gpu.clock() - start
    assert.is_true(passed >= 0.05 and passed < 40)
  end)
end)

local function it_if(taken, name, run)
  if taken then
    it(name, run)
  end
end

devices.each(function(device)
  for t, element in ipairs(TYPES) do
    for n, case in ipairs(FUNCTIONS) do
      local wanted = result_type(case, element)
      local possible = device.f64 or wanted ~= "f64" and element ~= "f64"
      local name = ("gives NumPy's %s of %d views of %s"):format(case[1], count_of(case), element)
      it_if(possible and numpy.takes(device, n + 5 * t, 17), name, function()
        math.randomseed(sweep.seed, 100 * t + n)
        local shape, operands, list = numpy.shape(numpy.most(device, 3000)), {}, {}
        for index = 1, count_of(case) do
          list[index] = numpy.operand(device, element, shape, nil, draw)
          operands[NAMES[index]] = list[index]
        end
        local result = gpu.math[case[1]](table.unpack(list))
        assert.equal(wanted, result.type)
        agree(case, result, operands, element)
      end)
    end
  end

  for t, element in ipairs { "f32", "f64", "i64" } do
    local always = element == "f32" and (sweep.long or device.backend ~= "hip")
    local taken = always or device.f64 and numpy.takes(device, t, 2)
    it_if(taken, "gives NumPy's gpu.math in a kernel, on " .. element, function()
      math.randomseed(sweep.seed)
      local operands, lines, results = columns(device, element, 64), {}, {}
      for n, case in ipairs(FUNCTIONS) do
        local arguments = table.concat({ "x[i]", "y[i]", "z[i]" }, ", ", 1, count_of(case))
        lines[n] = ("results[%d][i] = gpu.math.%s(%s)"):format(n, case[1], arguments)
        results[n] = device:empty(result_type(case, element), 64)
      end
      local source = "local gpu = ... return function(i, x, y, z, results) %s end"
      local f = assert(load(source:format(table.concat(lines, "\n"))))(gpu)
      device:kernel(f)(64, operands.x, operands.y, operands.z, results)
      for n, case in ipairs(FUNCTIONS) do
        agree(case, results[n], operands, element)
      end
    end)
  end

  it_if(numpy.takes(device, 0, 1), "takes numbers and loose bounds in gpu.math", function()
    local bytes, x = device:buffer("u8", { 0, 7, 255 }), device:buffer("f32", { -2, 3 })
    for _ = 1, 2 do -- the second call stays in C
      assert.same({ 5, 7, 200 }, bytes:clamp(5, 200):totable())
      assert.same({ 0, 7, 255 }, bytes:clamp(-5, 300):totable())
      assert.same({ 0, 3 }, gpu.math.max(0, x):totable())
      assert.same({ -2, 3 }, gpu.math.max(-1e300, x):totable())
    end
    assert.same({ -1, 1 }, x:map(gpu.math.sign):totable())
    assert.same({ 2, 3 }, x:map(gpu.math.abs):totable())
  end)
end)

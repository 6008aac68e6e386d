local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local model = require "spec.array.model"

local list, raises = check.list, check.raises

local function summarize(values, others, element)
  local answers = { sum = 0, dot = 0, argmin = 1, argmax = 1 }
  for i, value in ipairs(values) do
    answers.sum, answers.dot = answers.sum + value, answers.dot + value * others[i]
    answers.argmin = model.less(value, values[answers.argmin], element) and i or answers.argmin
    answers.argmax = model.less(values[answers.argmax], value, element) and i or answers.argmax
  end
  answers.min, answers.max = values[answers.argmin], values[answers.argmax]
  return answers
end

devices.each(function(device)
  local slow = device.name:find "Oclgrind"

  for _, element in ipairs(model.types(device)) do
    it("reduces and scans " .. element .. " as a plain loop does", function()
      math.randomseed(9)
      for _, count in ipairs(model.counts(device, 70001)) do
        local values, others = model.values(element, count), model.values(element, count)
        local b, c = model.view(device, element, values), model.view(device, element, others)
        for name, want in pairs(summarize(values, others, element)) do
          assert.equal(want, b[name](b, name == "dot" and c or nil), name .. " of " .. count)
        end
        local sum, sums = 0, b:cumsum()
        local want = list(count, function(i)
          sum = sum + values[i]
          return sum
        end)
        assert.equal(model.is_float(element) and element or "i64", sums.type)
        model.agree(want, sums:totable(), element, "cumsum", element == "f16" and 0.5)
      end
    end)
  end

  it("reduces along each dimension, which keeps size 1", function()
    math.randomseed(10)
    for _, shape in ipairs {
      { 3, 1, 5 },
      { 2, 70, 3 },
      not slow and { 3, 2, 17000 } or nil,
      not slow and { 17000, 2, 1 } or nil,
    } do
      local values = model.values("f32", shape[1] * shape[2] * shape[3])
      local b = model.view(device, "f32", values, table.unpack(shape))
      for d, inner in ipairs { shape[2] * shape[3], shape[3], 1 } do
        local lines = list(#values // shape[d], function(i)
          local line = list(shape[d], function(k)
            return values[((i - 1) // inner * shape[d] + k - 1) * inner + (i - 1) % inner + 1]
          end)
          local answers = summarize(line, line, "f32")
          answers.mean = answers.sum / shape[d]
          return answers
        end)
        for _, name in ipairs { "sum", "mean", "max", "argmin", "dot" } do
          local result = name == "dot" and b:dot(b, d) or b[name](b, d)
          assert.same({ 3, 1 }, { #result.shape, result.shape[d] })
          local want = list(#lines, function(i)
            return lines[i][name]
          end)
          model.agree(
            want,
            model.flat(result),
            "f32",
            name,
            (name == "mean" or name == "dot") and 4
          )
        end
      end
    end
    local flat = device:buffer("f32", 2)
    raises("(a dimension from 1 to 1 expected, got 2)", flat.sum, flat, 2)
    raises("(a dimension from 1 to 1 expected, got 1.5)", flat.argmax, flat, 1.5)
    raises("got 0; b:map(math.max, x) compares each element", flat.max, flat, 0)
    raises("got buffer; b:map(math.min, x) compares each element", flat.min, flat, flat)
  end)

  it("reduces many columns that run backwards", function()
    local m = device:buffer("i32", list(24)):reshape(2, 12):flip(1, 2)
    assert.same(
      { list(12, function(column)
        return 38 - 2 * column
      end) },
      m:sum(1):totable()
    )
  end)

  it("says in a recording that one number is a read", function()
    local b = device:buffer("f32", 2)
    raises("not allowed: a recording cannot read", gpu.record, b.sum, b)
  end)

  it("takes the mean of integers as a float", function()
    assert.equal(7 / 3, device:buffer("i8", { 1, 2, 4 }):mean())
    assert.equal(2.0 ^ 64, device:buffer("u64", { -1, -1 }):mean())
    assert.equal(-(1 << 39) + 2.5, device:buffer("i64", { 9, -(1 << 40), 5 }):sub(2):mean())
  end)

  it("propagates NaN and infinities, and has one answer for nothing", function()
    local b = device:buffer("f32", 1000)
    b[3] = 1 / 0
    assert.same({ 1 / 0, 1 / 0 }, { b:sum(), b:cumsum()[1000] })
    b[300], b[900] = 0 / 0, 0 / 0
    for _, value in ipairs { b:sum(), b:min(), b:max(), b:sub(1, 0):mean() } do
      assert.is_true(value ~= value)
    end
    assert.same({ 300, 300 }, { b:argmin(), b:argmax() })
    assert.same({ 0, {} }, { b:sub(1, 0):sum(), b:sub(1, 0):cumsum():totable() })
    assert.same({ { 0, 0 } }, device:buffer("f32", 0, 2):sum(1):totable())
    raises("no elements", b.max, b:sub(1, 0))
    raises("f32[1000] and f32[1] do not go together", b.dot, b, b:sub(1, 1))
  end)

  if not devices.is_simulated(device) and not devices.has_short_loops(device) then
    it("sums 2^28 floats within 1e-6, to the same bits each time", function()
      local b <close> = device:empty("f32", 1 << 28):fill(0.1)
      local exact, sum = b[1] * #b, b:sum()
      assert.near(1, sum / exact, 1e-6)
      assert.near(1, b:sub(1, 1 << 26):cumsum()[1 << 26] / (exact / 4), 1e-6)
      local noise = device:normal("f32", 1 << 22)
      assert.same({ noise:sum(), noise:cumsum()[#noise] }, { noise:sum(), noise:cumsum()[#noise] })
    end)
  end
end)

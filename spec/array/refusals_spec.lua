-- What the operations say of a wrong call, and that a remembered call is told from another.
local check = require "spec.support.check"
local gpu = require "gpu"

local function run(code)
  local names = { gpu = gpu, math = math, m = gpu.buffer("f32", 2, 3), v = gpu.buffer("f32", 4) }
  names.i, names.bytes, names.mask =
    gpu.buffer("i32", 2), gpu.buffer("u8", 2), gpu.buffer("bool", 3)
  names.z = gpu.buffer("c64", 2)
  return assert(
    load(
      code:find " = [^{]*$" and not code:find "{.* = " and code or "return " .. code,
      "=script",
      "t",
      names
    )
  )()
end

describe("an operation refuses", function()
  for _, case in ipairs {
    { "m:var(3)", "a dimension from 1 to 2 expected, got 3" },
    { "m:var { ddof = 1 }", "unknown option 'ddof'; expected buffer, correction" },
    { "m:std { correction = true }", "number expected for 'correction', got boolean" },
    { "m:sum(1, -2)", "dimension 1 is given twice" },
    { "m:norm(3)", "1, 2 or math.huge expected, got 3; dimensions follow it" },
    { "m:quantile(50)", "a fraction from 0 to 1 expected, got 50" },
    { "m:item()", "one element expected, got f32[2][3]" },
    { "z:max()", "real numbers expected, got c64[2]" },
    { "m:softmax(1, 2)", "softmax goes along one dimension" },
    { "m:gather(i, 1)", "f32[2][3] and i32[2] do not go together: the ranks must be equal" },
    { "m:gather(gpu.buffer('i32', 3, 1), 2)", "dimension 1 must be equal or 1" },
    { "m:gather(i)", "a dimension from 1 to 2 expected, got no value" },
    { "m:take(v)", "f32[2][3] and f32[4] do not go together: indices must be integers" },
    { "m:put(i, v)", "f32[4] does not broadcast to the f32[2][3] that the indices pick" },
    { "m:put(i, 1, 'sum')", '"add", "min" or "max" expected, got sum' },
    { "bytes:put(i, 300)", "300" },
    { "v:expand(2, 4):put(i, 1)", "read-only" },
    { "m[bytes]", "write b[key:ne(0)] or b:take(key)" },
    { "m[mask]", "f32[2][3] and bool[3] do not go together: a mask has the first dimensions" },
    { "m[bytes] = 1", "write b[key:ne(0)] or b:take(key)" },
    { "bytes:nonzero()", "b:ne(0) makes a mask" },
    { "v:histogram(0)", "from 1 to 2^30 bins expected, got 0" },
    { "v:histogram(4, 1, 0)", "the range from 1.0 to 0.0 must be finite and rising" },
    { "m:searchsorted(1)", "one dimension expected, got f32[2][3]" },
    { "gpu.concat { m, v }", "f32[2][3] and f32[4] do not go together: all dimensions but 1" },
    { "gpu.stack { m, m:t() }", "f32[2][3] and f32[3][2] do not go together: the shapes must be" },
    { "gpu.concat(m, m)", "write gpu.concat({ a, b })" },
    { "gpu.concat {}", "buffer expected at [1], got nil" },
    { "gpu.concat { m, 1 }", "buffer expected at [2], got number" },
    { "m:pad { 1, 1, 1 }", "3 widths are more than the dimensions of f32[2][3]" },
    { "m:pad { -1 }", "a width is a whole number from 0" },
    { "m:pad(1, 'reflect')", '"mirror" or "wrap" expected, got "reflect"' },
    { "v:sub(1, 0):pad(1, 'wrap')", "f32[0] has no elements to repeat" },
    { "m:tile(1 << 61, 1 << 61)", "overflows" },
    { "v:tril()", "two dimensions or more expected, got f32[4]" },
    { "gpu.integers('f32', 0, 1, 2)", "a type of integers expected, got f32" },
    { "gpu.integers('i32', 2, 1, 2)", "no integer lies from 2 to 1" },
    { "gpu.linspace('f32', 0, math.huge, 2)", "a finite number expected" },
  } do
    it(case[1], function()
      assert.matches("^script:1: ", check.raises(case[2], run, case[1]))
    end)
  end
end)

describe("a repeated call", function()
  it("follows a new layout, a changed option and a freed buffer", function()
    local m, options = gpu.buffer("f32", { { 1, 3 }, { 5, 11 } }), { correction = 0 }
    for _ = 1, 2 do
      assert.same({ { 1 }, { 9 } }, m:var(2, options):totable())
      assert.same({ { 4 }, { 16 } }, m:t():var(2, options):totable())
    end
    options.correction = 1
    assert.same({ { 2 }, { 18 } }, m:var(2, options):totable())
    m:free()
    check.raises("freed buffer", m.var, m, 2, options)
  end)

  it("keeps none of its buffers alive", function()
    local seen = setmetatable({}, { __mode = "k" })
    do
      local b, i = gpu.buffer("f32", 8), gpu.buffer("i32", { 1 })
      seen[b], seen[i] = true, true
      b:put(i, b:take(i)):roll(1):cumsum()
      gpu.concat { b, b }:mean()
    end
    collectgarbage()
    collectgarbage()
    assert.is_nil(next(seen))
  end)
end)

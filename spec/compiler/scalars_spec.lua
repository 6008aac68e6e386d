local check = require "spec.support.check"
local devices = require "spec.support.devices"
local scalars = require "gpu.compiler.scalars"
local stages = require "spec.compiler.stages"

local function compile(functions, device)
  return scalars.compile(functions, device or stages.device, stages.resource)
end

local function entry(body, result, ...)
  local source = ("function(a, b) %s end"):format(body)
  return { name = "f", source = source, operands = { ... }, result = result }
end

describe("a scalar function", function()
  it("is short plain C if it is short and has no branch", function()
    assert.equal(
      "static inline float f(float operand1, float operand2) {\n  return operand1 + operand2;\n}\n",
      compile { entry("return a + b", "f32", "f32", "f32") }
    )
    assert.is_nil(compile({ entry("return a * b + 1", "i32", "i32", "i32") }):find "long")
  end)

  it("shares its helpers and its float type with the others", function()
    local first, second =
      entry("return a % b", "f32", "f32", "f32"), entry("return b % a", "f64", "i8", "f32")
    second.name = "g"
    local code = compile { first, second }
    assert.equal(1, select(2, code:gsub("real gpu_float_modulo", "")))
    check.contains(code, "typedef double real;")
    assert.is_nil(code:find "#line" or code:find "status")
    assert.is_nil(compile({ entry("return a // b", "i32", "i32", "i32") }):find "#")
  end)

  it("is refused in f64 on a device that has none", function()
    local _, failure = pcall(compile, { entry("return a", "f64", "i8") }, { id = "test:1" })
    local message = "test:1 has no f64 arithmetic; convert to f32 first"
    assert.same({ kind = "not supported", message = message }, failure)
  end)
end)

-- A body, the result's type, what it gives, and each operand's type and C literal.
local CASES = {
  { "return a + b", "i8", (100 + 100 + 128) % 256 - 128, "i8", "100", "i8", "100" },
  { "return a * b", "u32", 0xfffffff0 * 3 & 0xffffffff, "u32", "0xfffffff0u", "u8", "3" },
  { "if b == 0 then return 0 end return a // b", "i32", -7 // 2, "i32", "-7", "i32", "2" },
  { "if b == 0 then return 0 end return a % b", "i64", 0, "i64", "5", "i64", "0" },
  { "return a < 0", "bool", 1, "u64", "0xffffffffffffffffUL" },
  { "return a and not b", "bool", 1, "bool", "1", "bool", "0" },
  { "return a < b", "f32", 1, "f32", "1.5f", "i16", "2" },
  { "return a", "i16", -2, "f32", "-2.75f" },
  { "return 2.5", "u8", 2, "f32", "0" },
  { "return a", "u64", math.mininteger, "f32", "0x1p63f" },
  { "return a", "f32", 1 << 24, "i32", "16777217" },
  { "return a * b", "f16", 0x7c00, "f32", "300", "f32", "300" },
  { "return a", "f16", 0x4000, "u8", "2" },
  { "return device('fmax', a, b) * math.sqrt(b)", "f32", 8, "f32", "NAN", "i32", "4" },
  { "local s = 0 for k = 1, a do s = s + k * b end return s", "i32", 30, "u8", "4", "i8", "3" },
}

devices.each(function(device)
  it("scalar functions convert their operands and their results", function()
    local functions, calls, expected = {}, {}, {}
    for index, case in ipairs(CASES) do
      functions[index] = entry(case[1], case[2], case[4], case[6])
      functions[index].name, expected[index] = "f" .. index, case[3]
      local arguments = table.concat({ case[5], case[7] }, ", ")
      calls[index] = ("out[%d] = (long)f%d(%s);"):format(index - 1, index, arguments)
    end
    local kernel = ("kernel void run(global long *out) { %s }"):format(table.concat(calls, "\n"))
    local out = device:buffer("i64", #CASES)
    device:kernel(compile(functions) .. kernel)(1, out)
    assert.same(expected, out:totable())
  end)
end)

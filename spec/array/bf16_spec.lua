local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"
local sweep = require "spec.support.sweep"

local LARGEST = 0x1.fep127

-- Rounds to 8 significant bits in Python's exact fractions, and clamps.
local ROUND = table.concat({
  "import fractions, math",
  "unit = lambda v: fractions.Fraction(2) ** (max(math.frexp(v)[1], -125) - 8)",
  "near = lambda v: float(round(fractions.Fraction(v) / unit(v)) * unit(v))",
  "most = float.fromhex('0x1.fep127')",
  "one = lambda v: max(-most, min(near(v), most)) if math.isfinite(v) else v",
  "rounded = lambda a: np.reshape([one(v) for v in a.ravel().tolist()], a.shape)",
}, ";") .. ";"

-- Values at a tie between two bf16, or as near to one as the type allows.
local function near_tie(element)
  local bits, tie, side =
    tonumber(element:match "%d+"), 2 * math.random(128, 255) + 1, math.random(-1, 1)
  if element:find "f" then
    local digits, range = ({ [16] = 11, [32] = 24, [64] = 53 })[bits], bits == 16 and 6 or 110
    local value = (tie + side * 2.0 ^ (9 - digits)) * 2.0 ^ math.random(-range, range)
    local special = { 0 / 0, math.huge, -0.0, bits > 16 and 0x1.fffffep127 or 65504 }
    return (special[math.random(20)] or value) * (math.random(2) == 1 and 1 or -1)
  end
  local signed = element:find "i"
  local value = (tie << math.random(0, bits - (signed and 10 or 9))) + side
  return signed and math.random(2) == 1 and -value or value
end

local SOURCES = { "f32", "f64", "i64", "f16", "i32", "u64", "u32", "i16" }

describe("bf16", function()
  it("holds the upper half of an f32, and refuses what would round to infinity", function()
    local b = gpu.buffer("bf16", { 1, -2.5, LARGEST, 2 ^ -133, 257, 259, -math.huge })
    local bits = { 0x3f80, 0xc020, 0x7f7f, 1, 0x4380, 0x4382, 0xff80 }
    assert.same(bits, b:view "u16":totable())
    assert.same({ 1, -2.5, LARGEST, 2 ^ -133, 256, 260, -math.huge }, b:totable())
    b[1] = (257 << 54) + 1
    assert.equal(258 << 54, b[1])
    check.raises("bf16 cannot hold 3.4e+38 at [1]", gpu.buffer, "bf16", { 3.4e38 })
    check.contains(gpu.buffer("bf16", { 0.1, 3.14159, 1e10 }), "{0.1, 3.14, 10000000000.0}")
  end)

  it("is rounded once by a conversion on the CPU", function()
    math.randomseed(sweep.seed)
    for _, element in ipairs(SOURCES) do
      local x = numpy.operand(gpu.device(), element, { 300 }, "dense", near_tie)
      numpy.agree({ gpu.pinned("bf16", x) }, ROUND .. "rounded(x)", { x = x })
    end
  end)

  it("gives f32 with f16, and else what f16 would", function()
    local b = gpu.buffer("bf16", 0)
    for other, wanted in pairs { f16 = "f32", f32 = "f32", f64 = "f64", i64 = "bf16", c64 = "c64" } do
      assert.equal(wanted, (b + gpu.buffer(other, 0)).type)
      assert.equal(wanted, (gpu.buffer(other, 0) / b).type)
    end
    assert.equal("bf16", (b * 0.5).type)
  end)
end)

devices.each(function(device)
  local case = 0
  local function sometimes(name, run)
    case = case + 1
    if numpy.takes(device, case, 1) then
      local seed = case
      it(name, function()
        math.randomseed(sweep.seed, seed)
        run()
      end)
    end
  end

  for _, element in ipairs(SOURCES) do
    sometimes("rounds " .. element .. " to bf16 once", function()
      local x = numpy.operand(device, element, { 300 }, "offset", near_tie)
      numpy.agree({ x:convert "bf16" }, ROUND .. "rounded(x)", { x = x })
    end)
  end

  sometimes("converts bf16 within the range of other types", function()
    local b = device:buffer("bf16", { 2.5, -LARGEST, 2 ^ 20 })
    assert.same({ 2.5, -65504, 65504 }, b:convert "f16":totable())
    assert.same({ 2, -128, 127 }, b:convert "i8":totable())
  end)

  sometimes("computes with views of bf16 in f32, and compares them", function()
    local shape = numpy.shape(300)
    local x, y = numpy.operand(device, "bf16", shape), numpy.operand(device, "bf16", shape)
    local source = ROUND .. "rounded(x * y), x < y, x == np.float32(one(1.126))"
    numpy.agree({ x * y, x:lt(y), x:eq(1.126) }, source, { x = x, y = y })
  end)

  it("reads, writes and checks bf16 in a Lua kernel", function()
    local x = device:buffer("bf16", { 1.5, 129, -3 })
    local scale = device:kernel(function(i, by)
      x[i] = x[i] * by + 1
    end)
    scale(3, 2.0)
    assert.same({ 4, 260, -5 }, x:totable())
    x:fill(1)
    scale(3, 3.4e38)
    check.raises("the bf16 buffer 'x' cannot hold 3.4e+38", x.totable, x)
  end)

  sometimes("maps to bf16, where a random number stays below 1", function()
    local drawn = device:empty("bf16", 3000):assign(math.random):totable()
    assert.equal(1 - 2 ^ -8, math.max(table.unpack(drawn)))
  end)

  sometimes("makes ranges and random numbers of bf16", function()
    assert.same({ 255, 256, 256, 258, 260 }, device:range("bf16", 255, 259):totable())
    gpu.randomseed(7)
    local narrow = device:random("bf16", 2000)
    gpu.randomseed(7)
    numpy.agree({ narrow }, "np.floor(x * 256) / 256", { x = device:random("f32", 2000) })
    gpu.randomseed(7)
    narrow = device:normal("bf16", 200)
    gpu.randomseed(7)
    numpy.agree({ narrow }, "x", { x = device:normal("f32", 200) }, { ulps = 0.51 })
  end)

  sometimes("gives a C kernel the bits of bf16", function()
    local x = device:buffer("bf16", { 1.5, -2 })
    device:kernel "kernel void negate(global ushort *x) { x[get_global_id(0)] ^= 0x8000; }"(2, x)
    assert.same({ -1.5, 2 }, x:totable())
  end)
end)

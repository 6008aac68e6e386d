local ranges = require "gpu.compiler.passes.ranges"
local stages = require "spec.compiler.stages"

local function stored(body, wide)
  local f = assert(load("return function(i, out, bytes, n) " .. body .. " end"))()
  local graph = stages.simplify { f, stages.buffer "i64", stages.buffer "u8", 100, wide = wide }
  return stages.find(graph, "op", "store")[1][4]
end

describe("range analysis", function()
  it("bounds arithmetic by its operands", function()
    for expression, expected in pairs {
      ["bytes[i] * 2 - 10"] = { -10, 500 },
      ["n % 7"] = { 0, 6 },
      ["n & 0xff0"] = { 0, 0xff0 },
      ["bytes[i] >> 4 | 16"] = { 0, 31 },
      ["out[i] >> 60"] = { 0, 15 },
      ["out[i] + 1"] = { math.mininteger, math.maxinteger },
    } do
      local value = stored("out[i] = " .. expression)
      assert.same(expected, { value.least, value.most })
    end
  end)

  it("keeps indices and counters in 32 bits, unless the sizes are wide", function()
    assert.equal("int", ranges.type_of(stored "out[i] = i + 1"))
    assert.equal("long", ranges.type_of(stored("out[i] = i + 1", true)))
    assert.equal("int", ranges.type_of(stored "for k = 1, n do out[i] = k end"))
    assert.equal(
      "int",
      ranges.type_of(stored "local k = 0 while k < n do k = k + 1 end out[i] = k")
    )
  end)

  it("gives 64 bits to what can outgrow 32", function()
    assert.equal("long", ranges.type_of(stored "out[i] = i * n"))
    assert.equal(
      "long",
      ranges.type_of(stored "local s = 0 for k = 1, n do s = s + k end out[i] = s")
    )
  end)
end)

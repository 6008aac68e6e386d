local ranges = require "gpu.compiler.passes.ranges"
local stages = require "spec.compiler.stages"

local function simplify(body, request)
  request = request or {}
  local f = assert(load("return function(i, x, m, n) " .. body .. " end"))()
  return stages.simplify(
    table.move({ f, stages.buffer "i64", stages.buffer("f32", 2), 9 }, 1, 4, 1, request)
  )
end

local function checks(body, request)
  return #stages.find(simplify(body, request), "op", "check")
end

describe("simplifying", function()
  it("drops what nothing uses, but not its check", function()
    local graph = simplify "local unused = x[x[i]] * 3"
    assert.same({ 0, 1 }, { #stages.find(graph, "op", "mul"), #stages.find(graph, "op", "check") })
  end)

  it("moves to the launch the checks that its sizes can settle", function()
    for _, body in ipairs {
      "x[i] = x[i] + x[1]",
      "if i > 1 and i < n then x[i] = x[i - 1] + x[i + 1] end",
      "if i == 1 or i == n then return end x[i] = x[i - 1] + x[i + 1]",
      "x[math.max(i - 1, 1)] = x[i % n + 1]",
      "for k = 1, n do m[i][k] = x[(i - 1) * n + k] end",
    } do
      assert.equal(0, checks(body), body)
      assert(checks(body, { doubted = false }) > 0, body)
    end
  end)

  it("keeps the checks that depend on data, or that a launch has doubted", function()
    assert.equal(1, checks "x[x[i]] = 1")
    assert.equal(1, checks("x[i] = x[i + 1]", { doubted = { true } }))
    assert.equal(1, checks "x[i] = i // x[i]")
    assert.equal(0, checks "local d = x[i] if d > 0 then x[i] = i // d end")
    assert.equal(0, checks("x[x[i]] = i // n", { checked = false }))
  end)

  it("computes in 32 bits what is masked to 32", function()
    local masked = simplify "x[i] = (x[i] * 1664525 + 1013904223) & 0xffffffff"
    assert.equal("uint", ranges.type_of(stages.find(masked, "op", "mul")[1]))
    local shifted = simplify "x[i] = (x[i] * 1664525 >> 1) & 0xffffffff"
    assert.equal("long", ranges.type_of(stages.find(shifted, "op", "mul")[1]))
  end)
end)

local Writer = require "gpu.compiler.emit.statements"
local check = require "spec.support.check"
local check_uniform = require "gpu.compiler.passes.uniform"
local generator = require "spec.compiler.generator"
local gpu = require "gpu"
local stages = require "spec.compiler.stages"
local sweep = require "spec.support.sweep"
local verify = require "spec.compiler.verify"

local buffer = stages.buffer

local function compile(body, ...)
  local source = ("local gpu = ... return function(i, x, ...) %s end"):format(body)
  return { assert(load(source, "=test"))(gpu), buffer "f32", ... }
end

-- The stages themselves verify the graph after inference, and after simplifying.
local function verify_stages(request)
  local graph = stages.simplify(request)
  check_uniform(graph)
  Writer.new(graph, stages.device):blocks()
  verify(graph)
end

describe("the graph", function()
  it("has only what is declared, for generated functions", function()
    local count = sweep.size(10, 200)
    for seed = sweep.seed * count + 1, (sweep.seed + 1) * count do
      local list = { { n = 2, f = 0.5, maybe = 4 }, { n = -9, f = 1e3 } }
      local f = assert(load(generator.batch(seed, 1)))(buffer "i64", list, -37, 1 << 40, 1.25)
      local doubles, strided = buffer "f64", seed % 2 == 0
      local request = { f, buffer "i64", buffer "i32", buffer("u8", 1, strided), doubles, doubles }
      table.move({ buffer("i64", 2), buffer("f64", 2, strided) }, 1, 2, #request + 1, request)
      assert.has_no.errors(function()
        verify_stages(request)
      end, "seed " .. seed)
    end
  end)

  it("has only what is declared, for complex numbers", function()
    local body = "local z, w = ... w[i] = z[i] / w[i] + (x[i] > 0 and z[i] or 1)"
    assert.has_no.errors(function()
      verify_stages(compile(body .. " print(-w[i])", buffer "c64", buffer "c128"))
    end)
  end)

  it("has only what is declared, for groups, atomics, random numbers and printing", function()
    assert.has_no.errors(function()
      verify_stages(compile [[
        local tile = gpu.group.shared("f16", gpu.group.size())
        tile[gpu.group.index()] = math.random()
        gpu.group.barrier()
        print(gpu.atomic.add(x, math.random(gpu.group.id()), tile[1]))]])
    end)
  end)

  it("is refused by that check with a field or an operand that is not declared", function()
    local graph = stages.infer(compile "x[i] = -x[i]")
    local negation = stages.find(graph, "op", "negate")[1]
    negation.callee = "sin"
    check.raises("negate has the undeclared field 'callee'", verify, graph)
    negation.callee, negation[1] = nil, graph:constant(1)
    check.raises("operand 1 of negate has the kind integer", verify, graph)
  end)
end)

describe("a loop", function()
  local function source(body, ...)
    return stages.compile(compile("local s = x[i] " .. body .. " x[i] = s", ...)).source
  end

  it("is written as a for statement", function()
    local code = source "for k = 1, 9 do while s < k do s = s * 2 end end"
    assert.equal(2, select(2, code:gsub("for %(;;%) {", "")))
    assert.is_nil(code:find "goto loop" or code:find "unroll")
  end)

  it("is kept from being unrolled where each step would have a copy of sin", function()
    check.contains(source "for k = 1, 20 do s = s + math.sin(s * k) end", "#pragma unroll 1\n")
    check.contains(source "local k = 0 while k < 20 do s, k = math.cos(s), k + 1 end", "unroll 1")
  end)

  it("may be unrolled where that can save work", function()
    for _, body in ipairs {
      "for k = 1, 3 do s = math.sin(s) end",
      "for k = 1, 20 do s = s * math.sin(k) end",
      "for k = 1, 20 do s = s * math.sin(i) end",
      "for k = 1, 20 do s = math.sin(s) * (1 / k) end",
      "for k = 1, 20 do if s > 9 then s = math.sin(s) end s = s * 2 end",
      "local t = { s, 2, 3, 4, 5, 6 } for k = 1, 6 do s = math.sin(s) * t[k] end",
    } do
      assert.is_nil(source(body):find "unroll", body)
    end
  end)
end)

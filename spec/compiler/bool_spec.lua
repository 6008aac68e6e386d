local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local stages = require "spec.compiler.stages"

local function compile(body)
  local f = assert(load("local gpu = ... return function(i, mask, x) " .. body .. " end"))(gpu)
  return stages.compile { f, stages.buffer "bool", stages.buffer "i32" }
end

local function apply(kind, result, f, ...)
  local operation = { kind = kind, result = result, operands = { ... } }
  return stages.compile { f, operation = operation, count = #operation.operands }
end

describe("a bool element in a kernel", function()
  it("is no number", function()
    check.raises("perform arithmetic on a boolean", compile, "x[i] = mask[i] + 1")
    check.raises("attempt to compare a boolean", compile, "mask[i] = mask[i] > 0")
    check.raises("compare a bool element with a number", compile, "mask[i] = mask[i] == 1")
    check.raises("a bool element with", compile, "local m = i > 1 and mask[i] mask[i] = 0 ~= m")
    check.raises("~= 0", compile, "mask[i] = x[i]")
    check.raises("32 or 64 bits, not bool", compile, "gpu.atomic.exchange(mask, i, true)")
  end)

  it("reaches an operation's function as an int, and leaves it as a uchar", function()
    local function both(a, b)
      return a and b
    end
    local plan = apply("reduce", "bool", both, "bool")
    check.contains(plan.source, "uchar lua_function(ulong item, int operand1, int operand2")
    assert.equal("bool", plan.result)
    assert.equal("u8", apply("map", nil, both, "bool", "bool").result)
    assert.equal("bool", apply("map", "bool", both, "bool", "bool").result)
    check.raises("~= 0", apply, "map", "bool", function(a)
      return a
    end, "i32")
  end)
end)

devices.each(function(device)
  describe("a bool buffer in a kernel", function()
    it("holds true and false, and any byte but 0 is true", function()
      local mask = device:buffer("u8", { 0, 1, 2, 255 }):view "bool"
      local out, flags = device:buffer("bool", 4), { true, false, true, true }
      device:kernel(function(i)
        out[i] = mask[i] == flags[i] or i == 1
      end)(4)
      assert.same({ true, false, true, true }, out:totable())
      flags = { false, true, false, true }
      device:kernel(function(i)
        out[i] = flags[i]
      end)(4)
      assert.same(flags, out:totable())
    end)

    it("gives booleans to the functions of map, filter and reduce", function()
      local function negate(flag)
        return not flag
      end
      local function either(a, b)
        return a or b
      end
      local mask = device:buffer("u8", { 0, 2, 0 }):view "bool"
      assert.same({ 1, 0, 1 }, mask:map(negate):totable())
      assert.same({ true, false, true }, gpu.map("bool", negate, mask):totable())
      assert.same({ false, false }, mask:filter(negate):totable())
      assert.is_true(mask:reduce(either, false))
      assert.is_false(mask:sub(3):reduce(either, false))
    end)

    it("can be shared by a group", function()
      local mask = device:buffer("bool", { true, false, false, false })
      device:kernel(function(i)
        local seen = gpu.group.shared("bool", 5)
        seen[i] = not mask[i]
        gpu.group.barrier()
        mask[i] = seen[6 - i]
      end) { 4, group = { 4 } }
      assert.same({ false, true, true, true }, mask:totable())
    end)
  end)
end)

local check = require "spec.support.check"
local compiler = require "gpu.compiler"
local devices = require "spec.support.devices"
local memo = require "gpu.compiler.memo"
local stages = require "spec.compiler.stages"

-- Gives a new closure that calls a new closure. Its globals are a plain table, as in most scripts.
local FACTORY = [[
local scale, steps, rounding = ...
local function helper(v) return rounding(v * scale) end
return function(i, x) x[i] = helper(x[i]) + steps[i] end]]
local make = assert(load(FACTORY, "=factory", "t", {}))

describe("the memo of plans", function()
  local function compiles(f, buffer)
    local request, compiled = { name = "m", checked = true, dimensions = 1, count = 1 }, false
    request.home = stages.device
    local script = stages.script { f, buffer or stages.buffer "f32" }
    local plan = memo.plan(script, request, function(recorder)
      compiled = true
      return compiler.compile(recorder, request, stages.resource)
    end)
    return compiled, plan
  end

  it("serves new closures with other numbers, and anchors the plan to them", function()
    assert.is_true((compiles(make(2, { 1, 2 }, math.floor))))
    local f = make(3, { 7, 8 }, math.floor)
    local compiled, plan = compiles(f)
    assert.is_false(compiled)
    local request = { f, stages.buffer "f32", name = "m", doubted = false }
    local fresh = stages.compile(request)
    assert.equal(fresh.source, plan.source)
    assert.equal(#fresh.anchors, #plan.anchors)
    for index, anchor in ipairs(fresh.anchors) do
      assert.equal(anchor, plan.anchors[index])
    end
  end)

  it("does not serve other types, layouts or functions", function()
    compiles(make(2, { 1, 2 }, math.floor))
    assert.is_true((compiles(make(2.5, { 1, 2 }, math.floor))))
    assert.is_true((compiles(make(1 << 40, { 1, 2 }, math.floor))))
    assert.is_true((compiles(make(2, { 1, 2, 0.5 }, math.floor))))
    assert.is_true((compiles(make(2, { 1, 2 }, math.ceil))))
    assert.is_true((compiles(make(2, { 1, 2 }, math.floor), stages.buffer("f32", 1, true))))
  end)
end)

devices.each(function(device)
  describe("kernels of new closures", function()
    it("each read their own upvalues, and bind their own functions", function()
      local kernels, x = {}, device:buffer("f32", 2)
      local cases = { { 3, math.floor }, { 5, math.floor }, { 5, math.ceil }, { 7, math.floor } }
      for _ = 1, 2 do
        for index, case in ipairs(cases) do
          local f, expected = make(case[1], { index, 2 }, case[2]), { 0.5, 1.5 }
          kernels[index] = kernels[index] or device:kernel(f)
          kernels[index](2, x:write(expected))
          f(1, expected)
          f(2, expected)
          assert.same(expected, x:totable())
        end
      end
    end)

    it("are not built again after garbage has been collected", function()
      local x = device:buffer("f32", { 0.5 })
      local function step(scale)
        device:kernel(make(scale, { 1 }, math.abs))(1, x)
        device:sync()
        collectgarbage()
        collectgarbage()
      end
      step(2)
      step(3)
      assert.same(
        {},
        check.logged(function()
          step(4)
        end)
      )
      assert.equal(((0.5 * 2 + 1) * 3 + 1) * 4 + 1, x[1])
    end)

    it("take globals from the __index function of their own environment", function()
      local x = device:buffer("f32", 1)
      for _, step in ipairs { math.floor, math.floor, math.ceil, math.floor } do
        local globals = setmetatable({}, {
          __index = function()
            return step
          end,
        })
        device:kernel(load("local i, x = ... x[i] = step(1.5)", "=t", "t", globals))(1, x)
        assert.equal(step(1.5), x[1])
      end
    end)

    it("keep the function that they were compiled with, and warn", function()
      local globals, x = { step = math.floor }, device:buffer("f32", 1)
      local chunk = assert(load("return function(i, x) x[i] = step(1.5) end", "=t", "t", globals))
      device:kernel(chunk())(1, x)
      local second = device:kernel(chunk())
      second(1, x)
      globals.step = math.ceil
      check.warns("'step' has been replaced", function()
        second(1, x)
      end)
      assert.equal(1, x[1])
      device:kernel(chunk())(1, x)
      assert.equal(2, x[1])
    end)
  end)
end)

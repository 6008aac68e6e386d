local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"

local function squares(x)
  return (x * x):sum()
end

describe("gpu.grad", function()
  it("says what is wrong with its function and its argument", function()
    local x = gpu.buffer("f32", { 1, 2 })
    check.raises("#1 to 'gpu.grad' (function expected, got buffer", gpu.grad, x)
    check.raises("the arguments go to the function", gpu.grad, squares, x)
    check.raises("#2 to 'gpu.differentiable' (function expected", gpu.differentiable, squares)
    check.raises("or a table of them, expected, got number", gpu.grad(squares), 3)
    check.raises("expected, got i32[2]", gpu.grad(squares), gpu.buffer("i32", 2))
    check.raises("no buffer of floats", gpu.grad(squares), { 1, 2 })
    check.raises("c64[1] has no derivative", gpu.grad(squares), { x, gpu.buffer("c64", 1) })
    check.raises("not of f32[2]; take its sum", gpu.grad(x.clone), x)
    check.raises("a buffer or a number first, not no value", gpu.grad(function() end), x)
  end)

  it("names the script's line and argument, as the operation does elsewhere", function()
    local x, line = gpu.buffer("f32", { 1, 2 }), debug.getinfo(1, "l").currentline
    local function wrong(v)
      return (v:sum(3))
    end
    local message = check.raises("grad_spec.lua:" .. line + 2 .. ": bad argument #1", wrong, x)
    assert.equal(message, select(2, pcall(gpu.grad(wrong), x)))
  end)

  it("passes an error on unchanged, and then works", function()
    local x, failure = gpu.buffer("f32", { 1, 2 }), {}
    local _, got = pcall(
      gpu.grad(function(v)
        local _ = v * v
        error(failure)
      end),
      x
    )
    assert.equal(failure, got)
    check.raises("yield", coroutine.wrap(gpu.grad(coroutine.yield)), x)
    assert.equal(5, squares(x))
    assert.same({ 2, 4 }, gpu.grad(squares)(x):totable())
  end)

  it("leaves finalizers out", function()
    local seen
    local slope = gpu.grad(function(v)
      setmetatable({}, {
        __gc = function()
          seen = { v:sum(), v:totable(), gpu.grad(squares)(v):totable() }
        end,
      })
      collectgarbage()
      return v:sum()
    end)(gpu.buffer("f32", { 1, 2 }))
    assert.same({ 3, { 1, 2 }, { 2, 4 } }, seen)
    assert.same({ 1, 1 }, slope:totable())
  end)

  it("warns where the function uses the caller's buffer in place of its argument", function()
    local x = gpu.buffer("f32", { 1, 2 })
    check.warns("in place of its first argument", function()
      gpu.grad(function()
        return squares(x)
      end)(x)
    end)
  end)
end)

devices.each(function(device)
  local function floats(values)
    return device:buffer("f32", values)
  end

  local function slope_of(f, values)
    return gpu.grad(f)(floats(values)):totable()
  end

  it("gives the gradient in the argument's form, and then all results", function()
    local class = { __index = {} }
    function class.__index:apply(x)
      return x * self.weight
    end
    local model = { layers = { setmetatable({ weight = floats { 2, 3 } }, class) }, name = "m" }
    model.unused, model.steps, model.itself =
      floats { { 1 }, { 2 } }, device:buffer("i32", 1), model
    local results = table.pack(gpu.grad(function(m, x, last)
      return m.itself.layers[1]:apply(x):sum(), m.name, nil, last
    end)(model, floats { 5, 7 }, false))
    local gradient = results[1]
    assert.same({ 5, 7 }, gradient.layers[1].weight:totable())
    assert.same({ { 0 }, { 0 } }, gradient.unused:totable())
    assert.same({}, { gradient.name, gradient.steps })
    assert.same({ 31 }, results[2]:totable())
    assert.same({ 5, "m", nil, false }, { results.n, table.unpack(results, 3, 5) })
  end)

  it("treats the same buffer as a constant where it is not the first argument", function()
    local x = floats { 3, 4 }
    assert.same({ 3, 4 }, gpu.grad(x.dot)(x, x):totable())
    local both = gpu.grad(function(p)
      return (p[1] + p[2]):sum()
    end) { x, x:flip() }
    both[1]:fill(9)
    assert.same({ 1, 1 }, both[2]:totable())
  end)

  it("gives buffers for the numbers that depend on the argument, and only for those", function()
    local other = floats { 1, 2 }
    for _, element in ipairs { "f16", "bf16", "f32" } do
      local slope, total = gpu.grad(function(x)
        assert.same({ "f32", "f32", 3, 2 }, { x[1].type, x:mean().type, other:sum(), x:argmax() })
        check.raises("a:item() gives a number", function()
          return x[1] < 1
        end)
        return x:dot(x) + x[2] * x[1]:item()
      end)(device:buffer(element, { 256, 512 }))
      assert.same({ element, { 512, 1280 } }, { slope.type, slope:totable() })
      assert.same({ "f32", 458752 }, { total.type, total:item() })
    end
  end)

  it("shares a slope equally among ties", function()
    local third = floats({ 1 / 3 })[1]
    for f, want in pairs {
      [floats({}).max] = { third, 0, third, third },
      [floats({}).median] = { third, 0, third, third },
      [function(x)
        return x:topk(1):sum()
      end] = { third, 0, third, third },
      [function(x)
        return gpu.math.max(x, 2):sum()
      end] = { 0.5, 0, 0.5, 0.5 },
      [function(x)
        return x:map(math.min, 2):sum()
      end] = { 0.5, 1, 0.5, 0.5 },
      [function(x)
        return (x - 2):abs():sum()
      end] = { 0, -1, 0, 0 },
      [function(x)
        return floats({ 2 }):put({ 1, 1, 1, 1 }, x, "max")
      end] = { 0.25, 0, 0.25, 0.25 },
    } do
      assert.is_true(gpu.allclose(floats(want), floats(slope_of(f, { 2, 1, 2, 2 }))))
    end
  end)

  it("takes nothing from a branch that is not taken, even NaN", function()
    assert.same(
      { 0, 0, 0.25 },
      slope_of(function(x)
        return gpu.where(x:gt(0), x:sqrt() * 1 + x:log() * 0, 0):sum()
      end, { -1, 0, 4 })
    )
    assert.same(
      { 0, 0 },
      slope_of(function(x)
        return x:norm() + x:std()
      end, { 0, 0 })
    )
  end)

  it("multiplies through zeros", function()
    assert.same({ 0, 6, 0 }, slope_of(floats({}).prod, { 2, 0, 3 }))
    assert.same(
      { 1, 8, 0 },
      slope_of(function(x)
        return x:cumprod():sum()
      end, { 2, 0, 3 })
    )
    assert.same(
      { 0, 4 },
      slope_of(function(x)
        return (x ^ 0 + x ^ 2):sum()
      end, { 0, 2 })
    )
  end)

  if not device.name:find "Oclgrind" then -- it reports the race for that index
    it("gives the slope of a repeated index to the value that won it", function()
      local slope, won = gpu.grad(function(x)
        return floats({ 0 }):put({ 1, 1, 1 }, x)
      end)(floats { 1, 2, 3 })
      assert.same(floats({ 1, 2, 3 }):eq(won):convert("f32"):totable(), slope:totable())
    end)
  end

  it("differentiates map with the upvalues that it had", function()
    assert.same(
      { 5, 5 },
      slope_of(function(x)
        local scale, table_of = 2.0, floats { 3 }
        local y = x:map(function(v)
          return v * (scale + table_of[1])
        end)
        scale, table_of[1] = 0.0, 0
        return y:sum()
      end, { 1, 2 })
    )
  end)

  it("drops a derivative with detach and item", function()
    assert.same(
      { 3, 4 },
      slope_of(function(x)
        local constant = x:detach()
        assert.same({ 1, 2 }, constant:totable())
        return (x * (constant + x[2]:item())):sum()
      end, { 1, 2 })
    )
  end)

  it("raises, and names detach, wherever else a derivative would be lost", function()
    local kernel = device:kernel(function(i, to, from)
      to[i] = from[i]
    end)
    local source = "kernel void clear(global float *x) { x[get_global_id(0)] = 0; }"
    local clear, constant = device:kernel(source), floats { 1, 2 }
    local replay = device:record(kernel, 2, constant, constant)
    -- stylua: ignore
    for _, lose in ipairs {
      function(x) x:totable() end,
      function(x) x[{ { 1 } }]:tobytes() end,
      function(x) (x + 1):save "never.npy" end,
      function(x) kernel(2, constant:clone(), x) end,
      function(x) clear(2, x * 2) end,
      function(x) x:reduce(math.max, 0) end,
      function(x) constant:map(function(v) return v * x[1] end) end,
      function(x) x:sub(2):map(function(v) constant[1] = v return v end) end,
      function(x) x:view "i32" end,
      function(x) gpu.complex(x, 1) end,
      function(x) device:pinned("f32", x) end,
      function(x) x[1] = 0 end,
      function(x) x:flip():fill(0) end,
      function(x) x:sort() end,
      function(x) constant:write(x) replay() end,
      function(x) local y = x:exp() y[1] = 0 return y:sum() end,
      function(x) local y = x:dot(constant) clear(2, constant) return y end,
    } do
      check.raises("detach", gpu.grad(lose), floats { 1, 2 })
    end
  end)

  it("takes a derivative that the script has written", function()
    local cube = device:kernel(function(i, y, x, n)
      y[i] = n * x[i] ^ 3
    end)
    local cubed = gpu.differentiable(function(x, n)
      local y = device:empty("f32", x.shape)
      cube(#x, y, x, n)
      return y, "more"
    end, function(slope, y, x)
      return slope * 3 * y / x
    end)
    local function total(x)
      local y, more = cubed(x, 2)
      assert.equal("more", more)
      return y:sum()
    end
    assert.equal(18, total(floats { 1, 2 }))
    assert.same({ 6, 24 }, slope_of(total, { 1, 2 }))
    assert.same(
      { 12, 24 },
      slope_of(function(x)
        return gpu.grad(total)(x):sum()
      end, { 1, 2 })
    )
    check.raises(
      "backward must give floats of the shape [2] for argument 1, not nil",
      gpu.grad(gpu.differentiable(squares, function() end)),
      floats { 1, 2 }
    )
  end)

  it("keeps nested gradients apart", function()
    assert.same(
      { 6 },
      slope_of(function(x)
        return x * gpu.grad(function(y)
          return x * y + y
        end)(x) - x
      end, { 3 })
    )
    local f = function(x)
      return x ^ 4
    end
    for _, want in ipairs { 32, 48, 48, 24, 0 } do
      f = gpu.grad(f)
      assert.near(want, f(floats { 2 }):item(), 1e-4)
    end
  end)

  it("takes empty buffers", function()
    local gradient = gpu.grad(function(p)
      return (p[1] * p[2]):sum() + p[1]:matmul(p[2]):sum() + p[2]:sum()
    end) { device:buffer("f32", 0, 2), floats { 1, 2 } }
    assert.same({ {}, { 1, 1 } }, { gradient[1]:totable(), gradient[2]:totable() })
  end)

  it("lets go of the tape's values as it uses them", function()
    local used = {}
    local note = gpu.differentiable(floats({}).clone, function(slope)
      collectgarbage()
      collectgarbage()
      used[#used + 1] = device:usage().used
      return slope
    end)
    gpu.grad(function(x)
      x = note(x)
      for _ = 1, 20 do
        x = x:tanh()
      end
      return note(x):sum()
    end)(device:buffer("f32", 1024))
    assert.is_true(used[1] - used[2] >= 18 * 4096, table.concat(used, " "))
  end)
end)

-- Recording whole steps: those that make buffers, are fused, or take gradients.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"

devices.each(function(device)
  local function floats(values)
    return device:buffer("f32", values)
  end

  it("overwrites the buffers that it made at each replay, and gives its results", function()
    local x, leaked = floats { 1, 2 }, {}
    local function leak(buffer)
      leaked[1] = buffer
      return buffer
    end
    local replay = device:record(function()
      local doubled = x * 2
      local sum = leak(doubled + floats { 10, 20 })
      doubled:free()
      return sum, nil, "text"
    end)
    check.raises("replay it to fill the buffer", leaked[1].sum, leaked[1])
    check.raises("replay it to fill the buffer", gpu.fuse(leaked[1].clone), leaked[1])
    local results = table.pack(replay())
    assert.same({ 3, { 12, 24 }, "text" }, { results.n, results[1]:totable(), results[3] })
    x:fill(0)
    assert.equal(results[1], (replay()))
    assert.same({ 10, 20 }, results[1]:totable())
  end)

  it("draws the random numbers that plain calls would", function()
    local function draw()
      local mixed = device:random("f32", 4) + device:normal("f32", 4)
      return mixed + device:integers("i32", 1, 99, 4) + device:permutation(4)
    end
    local replay = device:record(draw)
    gpu.randomseed(3)
    local want = { draw():totable(), draw():totable() }
    gpu.randomseed(3)
    assert.same(want, { replay():totable(), replay():totable() })
    assert.are_not.same(want[1], want[2])
  end)

  it("replays a fused step with a gradient", function()
    local w, slopes =
      floats { { 1, 2 }, { 3, 4 } }, gpu.grad(function(m)
        local dropped = m:map(function(v)
          return math.random() < 0.5 and 0.0 or v
        end)
        return dropped:matmul(m):sum() / 100
      end)
    local function step()
      local gradient, loss = slopes(w)
      w:write(w - gradient)
      return loss
    end
    local start, replay, losses = w:clone(), device:record(gpu.fuse(step)), {}
    for _, run in ipairs { step, replay } do
      gpu.randomseed(5)
      w:write(start)
      losses[run] = floats { run():item(), run():item(), run():item() }
    end
    assert.is_true(gpu.allclose(losses[step], losses[replay]))
  end)

  it("keeps the order of all commands that depend on each other", function()
    local double = device:kernel(function(i, x)
      x[i] = x[i] * 2 % 1009
    end)
    local function mix(list, seed)
      math.randomseed(seed)
      for _ = 1, device.backend == "opencl" and 10 or 150 do
        local to, from = list[math.random(#list)], list[math.random(#list)]
        if math.random(40) == 1 then
          double(2, to)
        else
          to:flip():write((to * 3 + from) % 1009)
        end
      end
    end
    local function start()
      return check.list(12, function(n)
        return floats { n, -n }
      end)
    end
    -- Only CUDA and HIP have graphs, and OpenCL's simulator is slow.
    for seed = 1, device.backend == "opencl" and 1 or 3 do
      local want, got = start(), start()
      mix(want, seed)
      gpu.record(mix, got, seed)()
      assert.same(gpu.stack(want):totable(), gpu.stack(got):totable())
    end
  end)

  it("refuses the changes to Lua's state that a replay cannot repeat", function()
    local x, count, state = floats { 1 }, 0, { layers = { { steps = 0 } } }
    for wanted, f in pairs {
      ["a new buffer in 'x'"] = function()
        x = x + 1
      end,
      ["a new buffer in 'mean'"] = function(given)
        given.layers[1].mean = x:clone():flip()
      end,
      ["changes the number 'count'"] = gpu.fuse(function()
        count = count + 1
      end),
      ["changes the number 'steps'"] = gpu.fuse(function()
        gpu.fuse(function()
          state.layers[1].steps = state.layers[1].steps + 1
        end)()
      end),
    } do
      x = floats { 1 }
      check.contains(check.raises(wanted, gpu.record, f, state), "keep state in buffers")
    end
  end)
end)

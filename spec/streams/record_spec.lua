local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local scratch = require "spec.support.scratch"

local raises = check.raises

devices.each(function(device)
  local scale = device:kernel(function(i, to, from, factor)
    to[i] = from[i] * factor
  end)

  describe("a recording", function()
    it("queues nothing, and replays launches and copies with the values of that time", function()
      local x, y, pinned =
        device:buffer("i32", { 1, 2, 3 }), device:buffer("i32", 3), device:pinned("i32", 3)
      local offset =
        device:kernel "kernel void offset(global int *x, int n) { x[get_global_id(0)] += n; }"
      local factor, list, calls = 2, { 10, 20, 30 }, 0
      local look_up = device:kernel(function(i, to)
        to[i] = to[i] + list[i]
      end)
      local replay = gpu.record(function(n)
        calls = calls + 1
        scale(3, y, x, factor)
        offset(2, y:sub(2), n)
        look_up(3, y)
        x:write(y)
        x:sub(2):write(x:sub(1, 2))
        y:write { 7, 8, 9 }
        y[1] = 6
        pinned:write(x)
      end, 100)
      assert.same({ 1, 2, 3 }, x:totable())
      factor, list[1] = 0, 0
      replay()
      assert.same({ { 12, 12, 124 }, { 6, 8, 9 } }, { pinned:totable(), y:totable() })
      device:stream():run(replay)
      assert.same({ 34, 34, 144 }, x:totable())
      assert.equal(1, calls)
      assert.matches("^recording of %d+ commands on " .. device.id, tostring(replay))
      raises("nothing expected", replay, 1)
    end)

    it("orders every buffer of a long loop with other streams, and sees each freed", function()
      local buffers = check.list(12, function()
        return device:buffer("i32", { 1 })
      end)
      local want = check.list(12, function(slot)
        return buffers[slot][1]
      end)
      local replay = gpu.record(function()
        for step = 1, 60 do
          local slot = step % (step <= 30 and 2 or 12) + 1
          scale(1, buffers[slot], buffers[slot], 2)
          want[slot] = want[slot] * 2
        end
      end)
      device:stream():run(replay)
      assert.same(
        want,
        check.list(12, function(slot)
          return buffers[slot][1]
        end)
      )
      buffers[7]:free()
      raises("has been freed", replay)
    end)

    it("advances its random numbers as the function itself would", function()
      local x = device:buffer("f32", 2, 8)
      local draw = device:kernel(function(i, to)
        to[i] = math.random()
      end)
      local function work()
        draw(8, x[1])
        draw(8, x[2])
      end
      local function twice(action)
        gpu.randomseed(5)
        action()
        local first = x:totable()
        action()
        return { first, x:totable() }
      end
      local direct = twice(work)
      assert.same(direct, twice(gpu.record(work)))
      assert.are_not.same(direct[1], direct[2])
    end)

    it("holds operations in place, and the replay of another", function()
      local x = device:buffer("i32", { 3, 1, 2 })
      local inner = gpu.record(function()
        scale(3, x, x, -1)
        scale(3, x, x, 2)
      end)
      local outer = gpu.record(function()
        inner()
        x:sort()
        x:sub(2):assign(math.abs, x:sub(1, 2))
      end)
      outer()
      assert.same({ -6, 6, 4 }, x:totable())
      outer()
      assert.same({ -12, 12, 8 }, x:totable())
    end)

    it("reports a kernel's error at each replay, on any stream", function()
      local x, short = device:buffer("i32", 4), device:buffer("i32", 2)
      local replay = gpu.record(function()
        scale(4, x, x, 1)
        scale(4, x, short, 1)
      end)
      for _, start in ipairs {
        replay,
        function()
          device:stream():run(replay)
        end,
        replay,
      } do
        start()
        raises("kernel error", device.sync, device)
        device:sync()
      end
    end)

    it("keeps its buffers and kernels alive, and raises once one is freed", function()
      local x = device:buffer("i32", 1)
      local replay = gpu.record(
        function(add, from)
          add(1, x, from)
          add(1, x, from)
        end,
        device:kernel "kernel void add(global int *x, global const int *y) { *x += *y; }",
        device:buffer("i32", { 4 })
      )
      collectgarbage()
      collectgarbage()
      device:buffer("i32", { 9 })
      device:trim()
      replay()
      assert.equal(8, x[1])
      x:free()
      raises("not allowed: a buffer of the recording has been freed", replay)
      local used = device:usage().used
      replay = nil -- luacheck: ignore 311
      collectgarbage()
      assert.is_true(device:usage().used < used)
    end)

    it("refuses reading and waiting", function()
      local x, pinned, event = device:buffer("i32", 2), device:pinned("i32", 2), device:event()
      local stream = device:stream()
      assert.equal(0, x[1])
      for _, action in ipairs {
        function()
          return x[1]
        end,
        function()
          return x:totable()
        end,
        function()
          return x:sum()
        end,
        function()
          pinned[1] = 1
        end,
        function()
          return pinned[1]
        end,
        function()
          device:sync()
        end,
        function()
          device:event()
        end,
        function()
          event:wait()
        end,
        function()
          stream:run(print)
        end,
        function()
          gpu.record(print)
        end,
        function()
          gpu.randomseed(1)
        end,
        function()
          gpu.time(print)
        end,
      } do
        check.contains(raises("not allowed", gpu.record, action), "record_spec.lua")
      end
      gpu.record(function()
        x[1] = 5
        check.contains(tostring(x), "not allowed")
      end)
      assert.equal(0, x[1])
    end)

    it("refuses a swap that a replay could not repeat", function()
      local u, v = device:buffer("i32", { 1 }), device:buffer("i32", 1)
      local function step()
        scale(1, v, u, 2)
        u, v = v, u
      end
      raises("leaves 'v' bound to another buffer", gpu.record, step)
      local grid = { now = u, later = v }
      raises("bound to another buffer", gpu.record, function()
        grid.now, grid.later = grid.later, grid.now
      end)
      u:fill(1)
      gpu.record(function()
        for _ = 1, 2 do
          scale(1, v, u, 3)
          u, v = v, u
        end
      end)()
      assert.equal(9, u[1])
    end)

    it("is discarded when its function raises or yields", function()
      local x, problem = device:buffer("i32", 1), {}
      local _, message = pcall(gpu.record, function()
        x:fill(1)
        error(problem)
      end)
      assert.equal(problem, message)
      raises("attempt to yield", coroutine.wrap(gpu.record), coroutine.yield)
      assert.equal(0, x[1])
      gpu.record(function() end)()
    end)
  end)
end)

describe("a recording, with stand-in drivers", function()
  local folder = scratch.folder(before_each, after_each)
  local SCRIPT = [[
    local x = gpu.buffer("i32", 1)
    local step = gpu.kernel "kernel void step(global int *x, int n) { *x = *x * 2 + n; }"
    local replay = gpu.record(function() for n = 1, 3 do step(1, x, n) end end)
    replay() replay()
    print(x[1])]]

  for _, backend in ipairs { "cuda", "hip" } do
    it("is one graph on " .. backend .. ", or a list where the driver makes none", function()
      local setup = child.standin(backend) .. "export STANDIN_CUDA_REPORT=report "
      assert.equal("99\n", child.run(folder, SCRIPT, setup))
      local report = dofile(folder:path "report")
      assert.same(
        { 2, 3, 0 },
        { report.calls.cuGraphLaunch, report.calls.cuGraphAddKernelNode_v2, report.live.graphs }
      )
      assert.is_nil(report.calls.cuLaunchKernel)
      setup = setup .. "STANDIN_CUDA_FAIL_IN=cuGraphAddKernelNode_v2 STANDIN_CUDA_FAIL=2"
      assert.equal("99\n", child.run(folder, SCRIPT, setup))
      report = dofile(folder:path "report")
      assert.same({ 6, 0 }, { report.calls.cuLaunchKernel, report.live.graphs })
    end)
  end

  it("counts against the memory limit, and holds a million commands at most", function()
    local script = [[
      local x = gpu.buffer("u8", 1 << 16)
      local text = x:tobytes()
      print(select(2, pcall(gpu.record, function() while true do x:fill(0) end end)):match "at most %d+")
      gpu.configure { memory_limit = 1 << 20 }
      print(select(2, pcall(gpu.record, function() while true do x:write(text) end end)):match "out of memory")
      print(#gpu.buffer("u8", 1 << 19))]]
    assert.equal(
      "at most 1000000\nout of memory\n524288\n",
      child.run(folder, script, child.standin "cuda")
    )
  end)
end)

local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local scratch = require "spec.support.scratch"

local raises = check.raises

local MIX = [[
  kernel void mix_in(global uint *to, global const uint *from, uint rounds) {
    uint i = get_global_id(0), value = to[i] ^ from[i] * 3;
    for (uint round = 0; round < rounds; round++) value = value * 1664525 + 1013904223;
    to[i] = value;
  }]]

local function mixed(to, from, rounds)
  local value = (to ~ from * 3) & 0xffffffff
  for _ = 1, rounds do
    value = (value * 1664525 + 1013904223) & 0xffffffff
  end
  return value
end

-- The streams that took the commands of `action`, in order, by the trace of a profile.
local function streams_of(folder, action)
  local numbers = {}
  assert(gpu.profile(action):save(folder:path "trace.json"))
  for _, event in ipairs(require("gpu.json").decode(folder:read "trace.json").traceEvents) do
    numbers[#numbers + 1] = event.ph == "X" and event.tid % 100 or nil
  end
  return numbers
end

local function number_of(stream)
  return tonumber(tostring(stream):match "^stream (%d+) on ")
end

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  describe("streams", function()
    it("give the result of program order for random work on random streams", function()
      local mix, COUNT = device:kernel(MIX), 16
      local add = device:kernel(function(i, to, from, index)
        to[i] = (to[i] + from[index]) & 0xffffffff
      end)
      -- Slow commands leave the others time to overtake them.
      local slow = devices.is_card(device) and 20000 or devices.is_simulated(device) and 40 or 4000
      for seed = 1, 3 do
        math.randomseed(seed)
        local streams = check.list(seed == 3 and 20 or 3, function()
          return device:stream()
        end)
        local buffers, models = {}, {}
        local pinned, held = device:pinned("u32", COUNT), nil
        for slot = 1, 5 do
          models[slot] = check.list(COUNT, function()
            return math.random(0, 0xffffffff)
          end)
          buffers[slot] = device:buffer("u32", models[slot])
        end
        local function update(slot, value_at)
          models[slot] = check.list(COUNT, value_at)
        end
        local function copy_of(list)
          return table.move(list, 1, COUNT, 1, {})
        end
        local steps = {
          function(a, b)
            local rounds = math.random(2) == 1 and slow or 1
            mix(COUNT, buffers[a], buffers[b], rounds)
            update(a, function(i)
              return mixed(models[a][i], models[b][i], rounds)
            end)
          end,
          function(a, b)
            add(COUNT, buffers[a], buffers[b], a)
            update(a, function(i)
              return (models[a][i] + models[b][a]) & 0xffffffff
            end)
          end,
          function(a, b)
            buffers[a]:sub(2):write(buffers[b]:sub(1, -2))
            table.move(models[b], 1, COUNT - 1, 2, models[a])
          end,
          function(a, b) -- the freed memory is the next to be handed out
            buffers[a]:free()
            buffers[a], models[a] = buffers[b]:clone(), copy_of(models[b])
          end,
          function(a)
            update(a, function(i)
              return a * i
            end)
            buffers[a]:write(models[a])
          end,
          function(a, b)
            buffers[a][b], models[a][b] = 7, 7
          end,
          function(a)
            pinned:write(buffers[a])
            held = copy_of(models[a])
          end,
          function(a)
            if held then
              buffers[a]:write(pinned)
              models[a] = copy_of(held)
            end
          end,
          function(a, b)
            local mix_twice = gpu.record(function()
              mix(COUNT, buffers[a], buffers[b], 2)
              mix(COUNT, buffers[b], buffers[a], 3)
            end)
            mix_twice()
            update(a, function(i)
              return mixed(models[a][i], models[b][i], 2)
            end)
            update(b, function(i)
              return mixed(models[b][i], models[a][i], 3)
            end)
          end,
        }
        for step = 1, 150 do
          local a = math.random(5)
          local b, action =
            (a + math.random(0, 3)) % 5 + 1, steps[math.max(math.random(-2, #steps), 1)]
          local stream = streams[math.random(0, #streams)]
          if stream then
            stream:run(action, a, b)
          else
            action(a, b)
          end
          if step % 25 == 0 then
            assert.equal(models[b][a], buffers[b][a], ("seed %d, step %d"):format(seed, step))
            assert.same(held, held and pinned:totable())
          end
        end
        for slot = 1, 5 do
          assert.same(models[slot], buffers[slot]:totable(), "seed " .. seed)
        end
      end
    end)

    it("take the work of their own coroutine, across a yield", function()
      local x, first, second = device:buffer("u8", 4), device:stream(), device:stream()
      local event
      local numbers = streams_of(folder, function()
        local resume = coroutine.wrap(function()
          event = first:run(function(value)
            x:fill(value)
            x:fill(coroutine.yield())
            second:run(x.fill, x, 4)
            coroutine.wrap(x.fill)(x, 5)
            x:fill(6)
          end, 1)
          x:fill(7)
        end)
        resume()
        x:fill(2)
        resume(3)
      end)
      local one, two = number_of(first), number_of(second)
      assert.same({ one, 0, one, two, 0, one, 0 }, numbers)
      assert.is_true(one ~= two and one > 0 and event:done())
    end)

    it("pass an error unchanged, and are then left", function()
      local x, stream, problem = device:buffer("u8", 4), device:stream(), {}
      assert.equal(problem, select(2, pcall(stream.run, stream, error, problem)))
      coroutine.wrap(stream.run)(stream, coroutine.yield)
      collectgarbage()
      assert.same(
        { 0 },
        streams_of(folder, function()
          x:fill(1)
        end)
      )
      raises("function expected, got number", stream.run, stream, 1)
      raises("stream expected, got buffer", stream.run, x, print)
    end)

    it("report a kernel's error once, to whoever first waits for its work", function()
      local x, y, stream = device:buffer("i32", 4), device:buffer("i32", 4), device:stream()
      local put = device:kernel(function(i, to, shift)
        to[i + shift] = i
      end)
      for _, wait in ipairs {
        function(event)
          event:wait()
        end,
        function(event)
          repeat
          until event:done()
        end,
        function()
          y:write(x):totable()
        end,
        function()
          device:sync()
        end,
      } do
        stream:run(put, 4, x, 1)
        local event = stream:run(put, 4, x, 0)
        raises("kernel error", wait, event)
        device:sync()
        assert.same({ 1, 2, 3, 4 }, x:totable())
        assert.is_true(event:done())
      end
    end)

    it("show what a kernel printed to a loop that only polls", function()
      local script = [[
        local event = gpu.stream():run(gpu.kernel(function(i) print("item", i) end), 1)
        repeat until event:done()
        print "after"]]
      assert.equal("item\t1\nafter\n", child.on(device, folder, script))
    end)

    if not device.name:find "Oclgrind" then -- it runs a kernel when it is asked about it
      it("give an event that is polled without a wait", function()
        assert.equal("false\n", child.on(device, folder, "print(gpu.stream():run(endless):done())"))
      end)
    end

    if device.type == "gpu" then -- a CPU's driver may run one kernel at a time
      it("go on beside one that is busy", function()
        -- Loading a kernel can wait for those that run, so both forms of `add` are loaded first.
        local script = [[
          local x = gpu.buffer("i32", { 1, 2 })
          local add = gpu.kernel(function(i, to, n) to[i] = to[i] + 1 // n end)
          local function divide_by_zero()
            add(2, x, 0)
            return select(2, pcall(x.totable, x)):match "kernel error"
          end
          divide_by_zero()
          add(2, x:fill(2), 1)
          local event = gpu.stream():run(endless)
          add(2, x, 1)
          print(x[2], divide_by_zero(), event:done())]]
        assert.equal("4\tkernel error\tfalse\n", child.on(device, folder, script))
      end)
    end
  end)

  describe("events", function()
    it("give times that add up", function()
      local mix, x = device:kernel(MIX), device:buffer("u32", 16)
      local first = device:event()
      mix(16, x, x, 200)
      local second = device:event()
      local third = device:stream():run(mix, 16, x, x, 200)
      local early, late, whole = second:since(first), third:since(second), third:since(first)
      assert.is_true(early > 0 and late > 0, early .. " " .. late)
      assert.near(whole, early + late, whole / 1000 + 2e-6)
      assert.is_true(first:done() and third:done())
      assert.equal("event on " .. device.id, tostring(first))
      raises("event expected, got no value", first.since, first)
    end)

    it("have their times right after a wait for the whole device", function()
      local mix, x = device:kernel(MIX), device:buffer("u32", 16)
      for _ = 1, 20 do
        local first = device:event()
        mix(16, x, x, 200)
        local second = device:event()
        mix(16, x, x, 1)
        device:sync()
        assert.is_true(second:since(first) > 0)
      end
    end)
  end)

  describe("kernel:compile", function()
    it("compiles for the launch, and runs nothing", function()
      local script = [[
        local compiled = 0
        gpu.configure { cache = false, log = function(_, text) compiled = compiled + (text:find "^compiled" or 0) end }
        local x, y = gpu.buffer("i32", { 1, 2 }), gpu.buffer("f32", { 1, 2 })
        local k = gpu.kernel(function(i, to) to[i] = to[i] * 3 end)
        local event = k:compile(2, x)
        k:compile(2, y)
        repeat until event:done()
        event:wait()
        print(x[2], event, pcall(event.since, event, event))
        k(2, x)
        k(2, y) -- it waits for the compiler
        print(x[2], y[2], compiled, k:compile(2, x):done())
        print(gpu.kernel "kernel void f(global int *x) {}":compile(1, x):done())
        local bad = gpu.kernel(function(i, to) to[i] = "text" end)
        print(select(2, pcall(bad.compile, bad, 2, x)):match "compile error")]]
      assert.matches(
        "^2\tevent of a compilation\tfalse\t[^\n]*has no time[^\n]*\n6\t6.0\t2\ttrue\ntrue\ncompile error\n$",
        child.on(device, folder, script)
      )
    end)

    it("lets the process end while it works #threads", function()
      local script = [[
        gpu.configure { cache = false }
        local x = gpu.buffer("i32", 2)
        for n = 1, 3 do
          gpu.kernel(load(("local i, x = ... x[i] = %d"):format(math.random(1e9)))):compile(2, x)
        end
        collectgarbage()]]
      assert.equal("", child.on(device, folder, script))
      assert.equal("", child.on(device, folder, script .. " os.exit(0)"))
    end)
  end)
end)

describe("kernel:compile with a stand-in compiler", function()
  local folder = scratch.folder(before_each, after_each)

  it("takes more kernels than may wait", function()
    local script = [[
      local x, kernels = gpu.buffer("i32", 1), {}
      for n = 1, 70 do
        kernels[n] = gpu.kernel(load(("local i, x = ... x[i] = x[i] + %d"):format(n % 2), "=same"))
        kernels[n]:compile(1, x)
      end
      for _, kernel in ipairs(kernels) do kernel(1, x) end
      print(x[1])]]
    assert.equal("35\n", child.run(folder, script, child.standin "cuda"))
  end)

  it("raises the vendor's failure from the event, and lets the launch try again", function()
    local script = [[
      gpu.configure { cache = false }
      local x, k = gpu.buffer("i32", 1), gpu.kernel(function(i, to) to[i] = 5 end)
      local event = k:compile(1, x)
      print(select(2, pcall(event.wait, event)):match "out of memory", (pcall(k, 1, x)))
      k(1, x)
      print(x[1])]]
    local setup = child.standin "cuda"
      .. "export STANDIN_NVRTC_FAIL_IN=nvrtcCompileProgram STANDIN_NVRTC_FAIL=1"
    assert.equal("out of memory\tfalse\n5\n", child.run(folder, script, setup))
  end)
end)

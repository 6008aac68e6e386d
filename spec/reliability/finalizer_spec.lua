-- A script's finalizers run at any moment. They must not change what the script around them gets.
local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local scratch = require "spec.support.scratch"

-- Runs `action` as a finalizer, now, and gives what pcall gave there.
local function in_finalizer(action, ...)
  local arguments, results = table.pack(...), nil
  setmetatable({}, {
    __gc = function()
      results = table.pack(pcall(action, table.unpack(arguments, 1, arguments.n)))
    end,
  })
  while not results do
    collectgarbage()
  end
  return table.unpack(results, 1, results.n)
end

local increment = gpu.kernel(function(i, x)
  x[i] = x[i] + 1
end, { name = "increment" })

devices.each(function(device)
  local function zero()
    return device:buffer("i32", 1)
  end

  -- Gives a buffer whose kernel has failed.
  local function spoiled()
    local x = zero()
    increment(2, x)
    return x
  end

  it("runs a finalizer's work at once, outside the recording that it interrupts", function()
    local recorded, aside = zero(), zero()
    local replay = gpu.record(function()
      increment(1, recorded)
      assert.same({ true, 7 }, {
        in_finalizer(function()
          aside:fill(2)
          aside:write { 3 }
          aside:write(device:buffer("i32", { 5 }))
          increment(1, aside)
          device:stream():run(increment, 1, aside):wait()
          assert.equal(0, recorded[1])
          return aside[1]
        end),
      })
      increment(1, recorded)
      check.raises("a recording cannot read", aside.totable, aside)
    end)
    replay()
    replay()
    assert.same({ 4, 7 }, { recorded[1], aside[1] })
  end)

  it("lets a finalizer make and replay a recording of its own inside another", function()
    local outer, inner = zero(), zero()
    local replay = gpu.record(function()
      assert(in_finalizer(function()
        local own = gpu.record(increment, 1, inner)
        own()
        own()
      end))
      increment(1, outer)
    end)
    assert.same({ 0, 2 }, { outer[1], inner[1] })
    replay()
    assert.same({ 1, 2 }, { outer[1], inner[1] })
  end)

  it("leaves a finalizer's work out of a time and a profile, but for its own", function()
    local x = zero()
    assert.equal(0, gpu.time(in_finalizer, increment, 1, x))
    local profile = gpu.profile(function()
      assert(in_finalizer(x.totable, x))
      increment(1, x)
      assert(in_finalizer(increment, 1, x))
    end)
    assert.same({ 1, "increment", 1 }, { #profile, profile[1].name, profile[1].count })
    local _, own = in_finalizer(gpu.profile, increment, 1, x)
    assert.same({ 1, 4 }, { own[1].count, x[1] })
  end)

  it("sends a finalizer's work to the main stream, in order, during a run", function()
    local x, stream = zero(), device:stream()
    stream:run(function()
      increment(1, x)
      assert(in_finalizer(x.fill, x, 10))
      increment(1, x)
    end)
    assert.equal(11, x[1])
  end)

  local waits = {
    ["reads an element"] = function(x)
      return x[1]
    end,
    ["reads bytes"] = function(x)
      return x:tobytes()
    end,
    ["waits for the device"] = function()
      device:sync()
    end,
    ["waits for an event"] = function()
      device:event():wait()
    end,
    ["times something"] = function()
      gpu.time(zero)
    end,
    ["prints a buffer"] = function(x)
      error(tostring(x))
    end,
  }
  for name, wait in pairs(waits) do
    it("still raises a kernel's error, once, after a finalizer " .. name, function()
      local other = zero()
      local bad = spoiled()
      for _ = 1, 2 do
        local done, message = in_finalizer(wait, other)
        assert.is_false(done)
        check.contains(message, "kernel error")
      end
      increment(1, other)
      check.raises("kernel 'increment'", bad.totable, bad)
      assert.equal(1, other[1])
    end)
  end

  it("keeps the error that printing left, while a finalizer queues work", function()
    local other = zero()
    local bad = spoiled()
    check.contains(bad, "kernel error")
    assert(in_finalizer(increment, 1, other))
    assert.is_false((in_finalizer(other.totable, other)))
    check.raises("kernel 'increment'", bad.totable, bad)
    assert.equal(1, other[1])
  end)
end)

describe("a finalizer", function()
  local folder = scratch.folder(before_each, after_each)

  it("may, in the middle of a call, make the same call or free its buffer", function()
    local script = scratch.quote(scratch.root .. "/spec/reliability/interrupted.lua")
    assert.equal("15 calls\n", folder:run("GPU_LOG=off lua5.4 " .. script))
  end)

  it("leaves a device's fault for the script, with the kernels' names", function()
    local script = [[
      setmetatable({}, { __gc = function() print((pcall(twice))) end })
      collectgarbage()
      print(select(2, pcall(gpu.sync)))]]
    local output =
      child.run(folder, script, child.standin "cuda" .. "export STANDIN_CUDA_FAULT=700")
    assert.matches("^false\ngpu: device fault: .*twice", output)
  end)
end)

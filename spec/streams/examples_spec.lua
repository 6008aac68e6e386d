local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local scratch = require "spec.support.scratch"

local function example(name, arguments)
  return ("timeout 100 lua5.4 %s/examples/%s.lua %s"):format(
    scratch.quote(scratch.root),
    name,
    arguments
  )
end

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  it("overlaps copies with kernels in examples/overlap.lua", function()
    local printed =
      folder:run(("GPU_DEVICE=%s %s"):format(device.id, example("overlap", "5 3 out.npy")))
    printed = printed:gsub("^MESA: [^\n]*\n", "") -- see docs/drivers.md
    assert.matches("^serial [%d.]+ s, overlapped [%d.]+ s", printed)
    local want = check.list(80, function(value)
      for _ = 1, 3 do
        value = ((value ~ value >> 15) * 1664525 + 1013904223) % (1 << 32)
      end
      return value
    end)
    assert.same(want, device:load(folder:path "out.npy"):reshape(80):totable())
  end)
end)

describe("examples/split.lua", function()
  local folder = scratch.folder(before_each, after_each)

  local function split(setup)
    local printed, pieces, workers = folder:run(setup .. "\n" .. example("split", 1000)), 0, 0
    for count in printed:gmatch "took (%d+) pieces" do
      pieces, workers = pieces + tonumber(count), workers + 1
    end
    assert.matches("\n168 primes up to 1000\n$", printed)
    assert.equal(math.ceil(1000 / 16), pieces)
    return workers
  end

  it("shares a job among the devices of this machine", function()
    assert.equal(#require("gpu").devices(), split "")
  end)

  it("shares a job among CUDA, HIP and OpenCL", function()
    assert.equal(3, split(child.standin "opencl" .. child.standin "hip" .. "unset GPU_BACKENDS"))
  end)
end)

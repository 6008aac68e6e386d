-- OpenGL beside the rest of the module: libraries, limits, failing drivers and the doctor.
local check = require "spec.support.check"
local child = require "spec.support.child"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local support = require "spec.gl.support"
local sweep = require "spec.support.sweep"

local contains = check.contains

local HOST = ([[
package.path = %q .. "/?.lua;" .. package.path
local host = require "spec.gl.host"
local gl = host.gl
]]):format(scratch.root)

describe("gpu.gl", function()
  local folder = scratch.folder(before_each, after_each)

  it("loads no library of OpenGL's, and says that there is no context", function()
    local output = child.run(
      folder,
      [[
      print(gpu.gl.device())
      print(pcall(gpu.gl.buffer, 1, "u8", 1))
      print(io.open("/proc/self/maps"):read("a"):find "/libE?GL")]],
      child.standin "cuda"
    )
    local none = "no OpenGL context is current on this thread"
    assert.equal(("nil\t%s\nfalse\tgpu: not allowed: %s\nnil\n"):format(none, none), output)
  end)

  it("is forbidden under a host's limits, unless they allow it", function()
    local output = child.run(folder, HOST .. [[
      local native, context = require "embedding", host.context "core"
      local s = gpu.gl.texture(host.texture(gl.RGBA8, 1, 1))
      for _, limits in ipairs { {}, { allow_gl = 1, size = native.LIMITS_BEFORE_GL }, { allow_gl = 1 } } do
        native.setlimits(limits)
        local results = {}
        for _, call in ipairs { gpu.gl.device, gpu.gl.texture, function() s:read() end } do
          local done, failure = pcall(call)
          results[#results + 1] = done and "ran" or failure:match "does not allow sharing with OpenGL" and "refused"
        end
        print(table.concat(results, " "))
      end]], child.standin "cuda" .. support.drawer "software" .. "export GPU_LOG=off")
    assert.equal(("refused refused refused\n"):rep(2) .. "ran ran ran\n", output)
  end)

  it("survives the failure of each call to the driver, and leaks nothing", function()
    local setup = child.standin "cuda"
      .. support.drawer("software", "NVIDIA")
      .. "export STANDIN_CUDA_DRAWS=1 STANDIN_CUDA_REPORT=report STANDIN_CUDA_FAIL="
    local start, step = sweep.steps(6)
    for n = start, math.huge, step do
      local output = child.run(folder, HOST .. [[
        host.context "core"
        local texture, buffer = host.texture(gl.RGBA8, 1, 1), host.buffer "...."
        local function work()
          local bytes = gpu.texture(gpu.frombytes("u8", "abcd"):reshape(1, 1, 4)):read()
          bytes = gpu.gl.texture(texture):write(bytes):read()
          gpu.gl.buffer(buffer, "u8", 1, 1, 4):write(bytes)
          return host.contents(buffer, 4)
        end
        local done, result = pcall(work)
        assert(done or result:find "gpu: ", result)
        print(done and result or select(2, pcall(work)))]], setup .. n)
      local report = dofile(folder:path "report")
      -- A backend that fails to start stays absent.
      assert(
        output:find "abcd\n$" or output:find "gpu: no device",
        ("%s: %s"):format(report.failed, output)
      )
      assert.equal(0, report.live.allocations, report.failed)
      if not report.failed then
        assert.is_true(n > 15)
        break
      end
    end
  end)

  it("survives the failure of each of the module's allocations, and leaks nothing", function()
    need(package.searchpath("host", package.cpath), "the host module that scripts/test builds")
    local output = child.run(
      folder,
      HOST
        .. [=[
      host.context "core"
      local starve, work = require("host").starve, ([[
        local gpu = ...
        local bytes = gpu.texture(gpu.frombytes("u8", "abcd"):reshape(1, 1, 4)):read()
        return gpu.gl.texture(%d):write(bytes):read():tobytes()]]):format(host.texture(gl.RGBA8, 1, 1))
      -- These load what belongs to the process, some of it only after a failure in choosing a device.
      for _, n in ipairs { -5, 1, 2, 3 } do starve(work, "c", n) end
      for n = 1, math.huge do
        local first, second, reached, live = starve(work, "c", n)
        assert(first == second or first:find "memory", first)
        assert(second == "abcd" and live == 0, ("%d: %s, %d live"):format(n, second, live))
        if not reached then print("calls: " .. n) break end
      end]=],
      child.standin "cuda" .. support.drawer("software", "NVIDIA") .. "export STANDIN_CUDA_DRAWS=1"
    )
    assert.is_true(tonumber(output:match "calls: (%d+)") > 5)
  end)
end)

describe("the doctor", function()
  local folder = scratch.folder(before_each, after_each)
  local SHOW = [[
    local report = gpu.doctor()
    assert(report:save "facts.json")
    assert(tostring(gpu.doctor { from = "facts.json" }) == tostring(report))
    print(report.gl.renderer, report.gl.own, report.gl.software, report.gl.devices[1].direct)
    print(report)]]

  it("says who would draw, and that a device cannot share with it", function()
    local output = child.run(folder, SHOW, child.standin "cuda" .. support.drawer "software")
    assert.matches("^llvmpipe [^\t]*\tfalse\ttrue\tfalse\n", output)
    contains(
      output,
      "draws a new EGL context\n  cuda:0  through pinned memory: a software renderer draws\n"
    )
  end)

  it("tries the program's own context, where it has one", function()
    local setup = child.standin "cuda"
      .. support.drawer("software", "NVIDIA")
      .. "export STANDIN_CUDA_DRAWS=1"
    local output = child.run(folder, HOST .. "host.context 'core'\n" .. SHOW, setup)
    contains(output, "NVIDIA card\ttrue\tfalse\ttrue\n")
    contains(
      output,
      "OpenGL: NVIDIA card draws this program's EGL context\n  cuda:0  shares directly\n"
    )
  end)
end)

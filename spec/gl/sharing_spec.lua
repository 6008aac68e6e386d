-- spec/gl/scenes.lua on each pairing of a real context and a device.
local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local support = require "spec.gl.support"
local sweep = require "spec.support.sweep"

local contains = check.contains

-- Gives the output, the one route that all copies took, and the count of warnings.
local function play(setup, kind, drawer, scene)
  local command = "%s%stimeout 200 lua5.4 spec/gl/play.lua %s %s %s"
  local display = kind == "glx" and support.display() or ""
  local output =
    scratch.run(command:format(setup, display, kind, drawer, scratch.quote(scene or "")))
  assert(not output:find "FAILED", output)
  assert.equal(1, select(2, output:gsub("route: ", "")), output)
  return output, output:match "route: ([^\n]*)", tonumber(output:match "warnings: (%d+)")
end

local function on(device)
  return ("export GPU_DEVICE=%s GPU_BACKENDS=%s\n"):format(device.id, device.backend)
end

local QUICK = "vertices"

devices.each(function(device)
  it("gives llvmpipe its frames through pinned memory, with one warning", function()
    local whole = devices.is_card(device)
      or os.getenv "GPU_PASS" == "machine" and not devices.is_simulated(device)
    for _, kind in ipairs(whole and sweep.some({ "core", "legacy", "es" }, 2) or { "core" }) do
      local output, route, warnings =
        play(on(device) .. support.drawer "software", kind, "software", not whole and QUICK or nil)
      contains(route, "a software renderer draws (llvmpipe")
      contains(output, "device: a software renderer draws")
      assert.equal(1, warnings)
    end
  end)

  if device.type == "cpu" and not devices.is_simulated(device) then
    it("gives its frames to a card that draws", function()
      local output, route, warnings = play(on(device) .. support.drawer "card", "core", "card")
      contains(route, "a card draws (NVIDIA")
      contains(route, device.id .. " computes on the CPU")
      assert.equal(1, warnings, output)
    end)
  elseif devices.is_card(device) and device.vendor == "NVIDIA" then
    for _, kind in ipairs { "core", "legacy", "es", "glx" } do
      it("shares with the card that draws, if its driver can: " .. kind, function()
        local setup = on(device) .. support.drawer "card" .. "export GL_DEVICE=1 GL_DOCTOR=1\n"
        local output, route = play(setup, kind, "card")
        contains(output, "device: " .. device.id)
        if device.backend == "opencl" and not support.opencl_shares(device) then
          contains(route, "lacks the extension cl_khr_gl_sharing")
          assert.matches(device.id .. " +through pinned memory", output)
        else
          assert.equal("direct", route)
          assert.matches(device.id .. " +shares directly", output)
        end
      end)
    end
  end
end)

describe("OpenGL", function()
  it("is shared as ES 3.0, which cannot be asked about a texture, and through GLX", function()
    local setup = "export GPU_DEVICE=cpu\n" .. support.drawer "software"
    need(require("gpu").device "cpu", "a CPU device")
    play(setup .. "export MESA_GLES_VERSION_OVERRIDE=3.0\n", "es", "software")
    play(setup, "glx", "software", sweep.size(QUICK, ""))
  end)

  -- The backend, who seems to draw, the context, and what else the pairing needs.
  for _, case in ipairs {
    { "cuda", "NVIDIA", "core", "STANDIN_CUDA_DRAWS=1" },
    { "cuda", "NVIDIA", "es", "STANDIN_CUDA_DRAWS=1", long = true },
    { "hip", "AMD", "glx", "STANDIN_CUDA_DRAWS=1", long = true },
    { "opencl", "NVIDIA", "legacy", "STANDIN_OPENCL_DRAWS=1 GL_DEVICE=1", long = true },
  } do
    local backend, vendor, kind, variables = table.unpack(case)
    it(("is shared directly by the stand-in for %s: %s"):format(backend, kind), function()
      local setup = child.standin(backend)
        .. support.drawer("software", vendor)
        .. ("unset GPU_DEVICE; export STANDIN_OPENCL_HABITS=nvidia %s\n"):format(variables)
      local output, route =
        play(setup, kind, "imitated", case.long and not sweep.long and QUICK or nil)
      assert.equal("direct", route)
      assert.matches(
        "device: " .. backend .. (backend == "opencl" and ":0/gl%d+\n" or ":0\n"),
        output
      )
    end)
  end

  for _, case in ipairs {
    {
      "cuda",
      "Intel",
      "STANDIN_CUDA_DRAWS=1",
      "another card draws (Intel card), not cuda:0",
      "is not among the devices",
    },
    { "cuda", "NVIDIA", "", "the driver of cuda:0 refuses to share", "device: cuda:0" },
    { "hip", "AMD", "STANDIN_CUDA_DRAWS=1", "this one is EGL's", "device: hip:0" },
    {
      "opencl",
      "NVIDIA",
      "",
      "a card draws (NVIDIA card), and opencl:0 computes on the CPU",
      "is not among",
    },
    {
      "opencl",
      "NVIDIA",
      "STANDIN_OPENCL_HABITS=nvidia",
      "lacks the extension cl_khr_gl_sharing",
      "device: opencl:0\n",
    },
    {
      "opencl",
      "NVIDIA",
      "STANDIN_OPENCL_HABITS=nvidia STANDIN_OPENCL_DRAWS=1",
      "make the buffers on gpu.gl.device()",
      "device: opencl:0/gl",
    },
  } do
    local backend, vendor, variables, reason, drawing = table.unpack(case)
    it("says why a copy leaves the card: " .. reason, function()
      local setup = child.standin(backend)
        .. support.drawer("software", vendor)
        .. ("unset GPU_DEVICE; export GPU_BACKENDS %s\n"):format(variables)
      local output, route, warnings = play(setup, "core", "imitated", QUICK)
      contains(route, reason)
      contains(output, drawing)
      assert.equal(1, warnings)
    end)
  end
end)

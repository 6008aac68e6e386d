-- What single vendors' drivers and compilers do differently, on stand-ins that do the same.
local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local scratch = require "spec.support.scratch"

local WIDTH = "kernel void width(global int *x) { x[get_global_id(0)] = get_local_size(0); }"

devices.each(function(device)
  it("launches a small kernel in groups of up to 1024", function()
    local size = math.min(device.max_group_size, 1024)
    local x = device:buffer("i32", size)
    device:kernel(WIDTH)({ size, group = { size } }, x)
    assert.equal(size, x[size])
  end)
end, function(device)
  return device.vendor == "NVIDIA"
end)

describe("a vendor's habit:", function()
  local folder = scratch.folder(before_each, after_each)

  local function on(backend, variables, script)
    local setup = child.standin(backend) .. "unset GPU_DEVICE; export " .. variables
    return child.run(folder, script, setup)
  end

  it("NVIDIA's OpenCL runs larger groups than it promises, while their registers fit", function()
    local script = [[
      local width, x = gpu.kernel %q, gpu.buffer("i32", 2048)
      print(select(2, pcall(width, { 1024, group = { 1024 } }, x)))
      print(select(2, pcall(width, { 2048, group = { 2048 } }, x)))
      width({ 512, group = { 512 } }, x)
      gpu.kernel(function(i, y) y[i] = y[i] + 1 end)({ 512, group = { 512 } }, x)
      print(x[512])]]
    local output =
      on("opencl", "STANDIN_OPENCL_HABITS=nvidia STANDIN_OPENCL_GROUP=512", script:format(WIDTH))
    check.contains(
      output,
      "not supported: opencl:0 has too few registers for a group of 1024 items"
    )
    assert.matches("at most 1024 items on opencl:0, got 2048.*\n513\n$", output)
  end)

  it("AMD's OpenCL gets a dimension of 2^32 items or more in parts", function()
    local script = [=[
      local marks = gpu.kernel [[kernel void marks(global int *x) {
        ulong i = get_global_id(0) + get_global_id(1), edge = 1ul << 31;
        if (i % edge < 3 || i % edge == edge - 1) x[i / edge * 4 + min(i % edge, 3ul)]++;
      }]]
      for _, size in ipairs { { (1 << 32) + 2 }, { 1, (1 << 32) + 2, group = { 1, 1 } } } do
        local x = gpu.buffer("i32", 12)
        marks(size, x)
        print(table.concat(x:totable()))
      end
      local last = gpu.buffer("i64", 1)
      gpu.kernel(function(i, n) if i == n then last[1] = i end end)(1 << 32, 1 << 32)
      print(last[1])]=]
    local ends = "100110011100\n" -- the stand-in runs the two ends of a long part
    assert.equal(ends .. ends .. "4294967296\n", on("opencl", "STANDIN_OPENCL_HABITS=amd", script))
  end)

  it("AMD's OpenCL is not given parts of a launch whose kernel could tell", function()
    local script = [[
      local size = gpu.kernel "kernel void size(global long *x) { *x = get_global_size(0); }"
      local x = gpu.buffer("i64", 1)
      print(select(2, pcall(size, 1 << 32, x)))
      print(x[1], pcall(size, (1 << 32) - 1, x))]]
    local output = on("opencl", "STANDIN_OPENCL_HABITS=amd", script)
    assert.matches("not supported: .*at most 4294967295 items in a dimension.*\n0\ttrue", output)
  end)

  it("NVIDIA's cards before sm_60 have no instruction that adds f64 atomically", function()
    local script = [[
      local sum, before = gpu.buffer("f64", { 0.25 }), gpu.buffer("f64", 100)
      gpu.kernel(function(i) before[i] = gpu.atomic.add(sum, 1, 2) end)(100)
      local values = before:totable()
      table.sort(values)
      print(sum[1], values[1], values[100])]]
    local variables = "STANDIN_CUDA_CAPABILITY=52 STANDIN_NVRTC_ARCHITECTURES=52"
    assert.equal("200.25\t0.25\t198.25\n", on("cuda", variables, script))
  end)

  for chip, integrated in pairs {
    ["gfx90c:xnack-"] = true,
    gfx1103 = true,
    gfx1100 = false,
    gfx90a = false,
  } do
    it(("HIP before 6.2 does not say whether %s is integrated"):format(chip), function()
      local output =
        on("hip", "STANDIN_HIP_ARCHITECTURE=" .. chip, "print(gpu.device().integrated)")
      assert.equal(tostring(integrated) .. "\n", output)
    end)
  end

  it("hiprtc writes files, so it is given no name that leads out of its folder", function()
    folder:run "mkdir a b"
    folder:write("b/good.cu", "__global__ void f(int *x) { *x = 7; }")
    folder:write("b/bad.cu", "\n__global__ void f() { wrong; }")
    folder:write("b/unused.h", "\0")
    folder:write("b/header.cu", '#if 0\n#include "../b/unused.h"\n#endif\n__global__ void f() {}')
    local script = [[
      local x = gpu.buffer("i32", 1)
      gpu.kernel { file = "a/../b/good.cu" }(1, x)
      print(x[1], gpu.kernel { file = "b/header.cu" }.name, pcall(gpu.kernel, { file = "a/../b/bad.cu" }))]]
    assert.matches(
      "^7\tf\tfalse\t.*compile error.*a/%.%./b/bad%.cu:2:",
      on("hip", "GPU_CACHE=off", script)
    )
  end)
end)

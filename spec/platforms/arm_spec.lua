-- The build for 64-bit Arm, under qemu-user, with Debian's Lua, libpng and Oclgrind for Arm.
local check = require "spec.support.check"
local cross = require "spec.platforms.cross"
local gpu = require "gpu"
local scratch = require "spec.support.scratch"

local quote = scratch.quote

describe("on 64-bit Arm #build #long", function()
  local folder = scratch.folder(before_each, after_each)

  local function build()
    return cross.build("arm64", "aarch64-linux-gnu-gcc", "qemu-aarch64")
  end
  local function oclgrind()
    return build() .. "/root/usr/lib/oclgrind/liboclgrind-rt-icd.so"
  end
  local function run(script)
    return cross.lua(build(), folder, script, "export OCL_ICD_VENDORS=" .. quote(oclgrind()))
  end

  it("runs kernels in C and in Lua, operations, streams and recordings", function()
    local output = run [[
      local function show(x) print(table.concat(x:totable(), " ")) end
      local x = gpu.buffer("i32", { 1, -2, 3 })
      gpu.kernel "kernel void f(global int *x, char by) { x[get_global_id(0)] *= by; }"(3, x, -2)
      show(x)
      local steps = { 10, 20, 30 }
      local add = gpu.kernel(function(i, x) x[i] = x[i] + steps[i] end)
      add:compile(#x, x):wait()
      local replay = gpu.record(add, #x, x)
      gpu.stream():run(replay)
      replay()
      show(x)
      show(x / 4)
      print(x:sum())
      local bad = gpu.kernel(function(i, x) x[i + 1] = 0 end)
      bad(#x, x)
      print((select(2, pcall(gpu.sync)):match "kernel error"))]]
    assert.equal("-2 4 -6\n18 44 54\n4.5 11.0 13.5\n116\nkernel error\n", output)
  end)

  it("stores every type as this machine does, and shares its files", function()
    for _, name in ipairs(check.types) do
      local values = check.list(300, function(i)
        return name:find "f" and (i - 150) / 7 or name:find "i" and i % 256 - 128 or i % 256
      end)
      assert(gpu.buffer(name, values):save(folder:path(name .. ".npy")))
    end
    local picture = { { { 1, 500, 65535 }, { 4, 5, 6 } } }
    assert(gpu.buffer("u16", picture):save(folder:path "there.png"))
    run(([[
      for name in (%q):gmatch "%%S+" do
        local values = assert(gpu.load(name .. ".npy")):totable()
        assert(gpu.buffer(name, values):save(name .. "-back.npy"))
      end
      assert(gpu.load("there.png"):save "back.png")]]):format(table.concat(check.types, " ")))
    for _, name in ipairs(check.types) do
      assert.equal(folder:read(name .. ".npy"), folder:read(name .. "-back.npy"), name)
    end
    assert.same(picture, gpu.load(folder:path "back.png"):totable())
  end)

  it("has a doctor that names the processor, and runs its trial kernel", function()
    local output = run "print(gpu.doctor())"
    check.contains(output, "(arm64")
    assert.matches("Oclgrind Simulator[^\n]*ran a kernel", output)
  end)

  -- qemu-user starts no second Arm program, so the module does without its probe there.
  it("has a probe that lists a driver", function()
    local command = "qemu-aarch64 -L %s %s list opencl %s"
    local root, probe = quote(build() .. "/root"), quote(build() .. "/gpu-probe")
    local output = folder:run(command:format(root, probe, quote(oclgrind())))
    assert.matches("^begin\n.*Oclgrind Simulator.*\nend\n$", output)
  end)
end)

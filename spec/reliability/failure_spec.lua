-- Drivers and allocations that fail.
local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

local contains = check.contains

local WORK = [[
  local gpu = ...
  local x, pinned = gpu.buffer("i32", { 1, 2, 3 }), gpu.pinned("i32", 2)
  gpu.kernel "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"(2, x:sub(2))
  pinned:write(x:sub(2))
  return x[1] .. " " .. pinned[1] .. " " .. pinned[2] .. " " .. #gpu.buffer("u8", 300000):tobytes()]]
local RIGHT = "1 4 6 300000"

-- Each of these takes temporaries, and launches more than once.
local OPERATIONS = [[
  local x = (...).buffer("i32", { 3, 1, 3 })
  local values, counts = x:put({ 2 }, 4, "add"):unique()
  return values[2] .. " " .. counts[1] .. " " .. x:sum()]]

local TRAINING = [[
  local gpu = ...
  local w = gpu.buffer("f32", { 1, 2 })
  local step = gpu.record(gpu.fuse(gpu.grad(function(v) return (v * v + v):sum() end)), w)
  return step()[2] .. " " .. gpu.texture(w:reshape(1, 2)):read():sum()]]

local LONG_LIST = [[
  local list = (...).buffer("u8", 300000):fill(7):totable()
  return ("%d %d"):format(#list, list[#list])]]

local STREAMS = [[
  local gpu = ...
  local x, stream = gpu.buffer("i32", 1), gpu.stream()
  local add = gpu.kernel(function(i, to, n) to[i] = to[i] + 4 // n end)
  add:compile(1, x, 1):wait()
  local start, replay = gpu.event(), gpu.record(function() add(1, x, 1) add(1, x, 2) x:fill(7) end)
  stream:run(replay):since(start)
  local profile = gpu.profile(add, 1, x, 4)
  return x[1] .. " " .. #profile]]

-- The Lua compiler allocates too often to fail each time in turn.
local STREAMS_IN_C = STREAMS:gsub(
  "%(function%(i, to, n%).-end%)",
  ' "kernel void add(global int *to, int n) { *to += 4 / n; }"'
)

local FAULT = [[
  local x = gpu.buffer("i32", 1)
  local fine = gpu.kernel "kernel void fine(global int *x) { *x = 1; }"
  local wild = gpu.kernel "kernel void wild(global int *x) { x[1L << 40] = 1; }"
  gpu.kernel "kernel void earlier(void) {}"(1)
  gpu.sync()
  fine(1, x)
  wild(1, x)
]]

local EXHAUST = [[
  local kept, size = {}, math.min(gpu.device().max_allocation, %d)
  twice()
  print(select(2, pcall(function()
    for i = 1, math.huge do
      kept[i] = gpu.empty("u8", size)
      kept[i][size] = i %% 256
    end
  end)))
  for i, buffer in ipairs(kept) do assert(buffer[size] == i %% 256) end
  table.remove(kept):free()
  print(gpu.buffer("u8", size // 2):fill(3)[1])]]

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  if device.type == "gpu" then
    it("names the kernels behind a fault, is then lost, and exits cleanly", function()
      local output = child.on(device, folder, FAULT .. [[
        print(x)
        print(select(2, pcall(gpu.sync)))
        print(select(2, pcall(gpu.buffer, "u8", 1)))]])
      local fault = "device fault: [^\n]*%(%-?%d+%)[^\n]*since the last wait: fine, wild"
      assert.matches(
        "^i32%[1%] on %S+ %(" .. fault .. "%)\ngpu: " .. fault .. "\ngpu: device lost: [^\n]*\n$",
        output
      )
    end)
  end

  if not device.name:find "Oclgrind" then
    it("runs out of memory with every buffer intact #alone", function()
      local size, setup = device.memory // 10, nil
      if device.type == "cpu" then
        size = 256 << 20
        -- A sanitizer's shadow memory does not fit under a limit; the device's own size stands in.
        setup = os.getenv "GPU_SANITIZE" and "export POCL_MEMORY_LIMIT=1" or "ulimit -v 3000000"
      end
      local output = child.on(device, folder, EXHAUST:format(size), setup)
      assert.matches("^[^\n]*gpu: out of memory: %d+ bytes were asked of [^\n]*\n3\n$", output)
    end)
  end
end)

describe("with stand-in drivers", function()
  local folder = scratch.folder(before_each, after_each)

  for _, case in ipairs {
    { "cuda", "CUDA" },
    { "cuda", "NVRTC" },
    { "hip", "CUDA" },
    { "opencl", "OPENCL" },
    { "cuda", "CUDA", STREAMS },
    { "opencl", "OPENCL", STREAMS },
    { "cuda", "CUDA", OPERATIONS, "5 2 11", " in operations" },
    { "cuda", "CUDA", TRAINING, "5.0 3.0", " in a training step" },
  } do
    local backend, library, work = table.unpack(case)
    local right = case[4] or work and "8 1" or RIGHT
    it(
      ("%s survives the failure of each call to %s%s, and leaks nothing"):format(
        backend,
        library,
        case[5] or work and " in streams" or ""
      ),
      function()
        local setup = child.standin(backend)
          .. ("export STANDIN_%s_REPORT=report STANDIN_%s_FAIL="):format(library, library)
        local script = ([[
        gpu.configure { cache = %s }
        local work = load(%q)
        local done, first = pcall(work, gpu)
        print((first:gsub("\n", " ")))
        print(done and first or (select(2, pcall(work, gpu))))]]):format(
          work and '"cache"' or false,
          work or WORK
        )
        local start, step = sweep.steps(4)
        -- A training step makes many calls, and each try is a process, which a sanitizer slows.
        step = work == TRAINING and os.getenv "GPU_SANITIZE" and 5 or step
        for n = start, math.huge, step do
          local first, second = child.run(folder, script, setup .. n):match "^([^\n]*)\n(.*)\n$"
          local report = dofile(folder:path "report")
          local label = ("call %d, %s: %s / %s"):format(n, report.failed, first, second)
          assert(first == right or first:find "gpu: [%a ]+: .*%(%-?%d+%)", label)
          assert(second == right or second:find "gpu: no device", label)
          for kind, count in pairs(report.live) do
            assert(count <= (kind == "contexts" and 1 or 0), label .. " leaks " .. kind)
          end
          if not report.failed then
            assert(first == right and n > 3, label)
            break
          end
        end
      end
    )
  end

  for _, case in ipairs {
    { "c", "", WORK, RIGHT },
    { "lua", "", WORK, RIGHT },
    { "c", " in streams", STREAMS_IN_C, "8 1" },
    { "lua", " in streams", STREAMS_IN_C, "8 1" },
    { "lua", " for a long list", LONG_LIST, "300000 7" },
  } do
    local kind, place, work, right = table.unpack(case)
    it(
      "survives the failure of each allocation in " .. kind .. place .. ", and leaks nothing",
      function()
        need(package.searchpath("host", package.cpath), "the host module that scripts/test builds")
        local start, step = sweep.steps(kind == "lua" and 11 or 2)
        local script = ([[
        local starve, work = require("host").starve, %q
        starve(work, "c", -5) -- fills the cache, and loads what belongs to the process
        for n = %d, math.huge, %d do
          local first, second, reached, live = starve(work, %q, n)
          assert(first == second or first:find "memory" or first:find "stack overflow", first)
          assert(second == %q and live == 0, ("%%d: %%s, %%d live"):format(n, second, live))
          if not reached then print(n) break end
        end]]):format(work, start, step, kind, right)
        -- With a cache that is warm already, the first run would not load the compiler.
        local setup = child.standin "cuda" .. "export GPU_CACHE=$PWD/cache"
        assert.is_true(tonumber(child.run(folder, script, setup)) > 10)
      end
    )
  end

  it("allocates up to max_allocation, though rounding would pass it", function()
    local script = [[
      local most = gpu.device().max_allocation
      for _, bytes in ipairs { most - 1000, most, most - 1 } do
        local b <close> = gpu.empty("u8", bytes)
        b[bytes] = 7
        io.write(b[bytes], " ")
      end
      print(most, select(2, pcall(gpu.empty, "u8", most + 1)):match "its max_allocation")]]
    assert.equal(
      "7 7 7 10000001\tits max_allocation\n",
      child.run(folder, script, child.standin "cuda" .. "export STANDIN_CUDA_MEMORY=10000001")
    )
  end)

  it("names a display's watchdog", function()
    for _, backend in ipairs { "cuda", "hip" } do
      local setup = child.standin(backend) .. "export STANDIN_CUDA_FAULT=702"
      local output = child.run(folder, "print(select(2, pcall(twice)))", setup)
      assert.matches("gpu: device fault: .*%(702%).*watchdog.*twice", output)
    end
  end)

  it("keeps other backends working after a fault", function()
    need(io.open "/etc/OpenCL/vendors/pocl.icd", "PoCL"):close()
    local setup = child.standin "cuda" .. "unset GPU_BACKENDS"
    assert.equal(
      "false\t2 4 6\n",
      child.run(folder, FAULT .. 'print(pcall(gpu.sync), twice(gpu.device "cpu"))', setup)
    )
  end)

  it("says why a backend is missing, in the driver's or the loader's words", function()
    local script = "print(gpu.backends().cuda.available, gpu.backends().cuda.reason)"
    local output = child.run(folder, script, child.standin "cuda" .. "export STANDIN_CUDA_INIT=100")
    assert.matches("^false\t.*CUDA_ERROR_NO_DEVICE %(100%)", output)
    folder:write("libcuda.so.1", "not a library")
    output =
      child.run(folder, script, "export GPU_BACKENDS=cuda LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH")
    assert.matches("^false\t.*libcuda.so.1: file too short", output)
  end)

  it("does not let one bad platform hide the others", function()
    local setup, root = child.standin "opencl"
    folder:run(
      ("cp %s/*.icd %s/*.icd ."):format(
        scratch.quote(root .. "relay"),
        scratch.quote(root .. "broken")
      )
    )
    local script = "print(#gpu.devices(), twice(), gpu.backends().opencl.reason)"
    assert.matches(
      "^1\t2 4 6\t.*CL_OUT_OF_HOST_MEMORY %(%-6%)",
      child.run(folder, script, setup .. "export OCL_ICD_VENDORS=$PWD/")
    )
  end)

  it("runs with a toolkit of a newer minor version, and passes over a newer major one", function()
    local setup = child.standin "cuda"
    assert.equal(
      "2 4 6\n",
      child.run(
        folder,
        "print(twice())",
        setup .. "export STANDIN_NVRTC_VERSION=13090 GPU_CACHE=off"
      )
    )
    need(io.open "/etc/OpenCL/vendors/pocl.icd", "PoCL"):close()
    local script = "print(twice(), gpu.device().backend, gpu.backends().cuda.reason)"
    local output = child.run(
      folder,
      script,
      child.standin "opencl" .. setup .. "unset GPU_BACKENDS; export STANDIN_CUDA_VERSION=10020"
    )
    contains(
      output,
      "gpu: warning: the default device is a CPU although this machine has a GPU; gpu.doctor()"
    )
    assert.matches("\n2 4 6\topencl\tNVRTC 13.*is newer than the CUDA 10 driver", output)
  end)

  it("converts on the host where there is no compiler", function()
    local script = [[print(gpu.buffer("f32", { 2.5, 300 }):convert "u8", select(2, pcall(twice)))]]
    local output = child.run(folder, script, child.standin "cuda" .. "export GPU_NVRTC=/absent")
    assert.matches(
      "^u8%[2%] on cuda:0 {2, 255}\t.*gpu: not supported: cuda:0 cannot compile kernels: GPU_NVRTC",
      output
    )
  end)

  it("works on two cards, and opens nothing else for the default", function()
    local script = [[
      local first = twice()
      print(first, twice(gpu.device "cuda:1"), io.open("/proc/self/maps"):read("a"):find "libOpenCL")]]
    local setup = child.standin "cuda" .. "unset GPU_BACKENDS; export STANDIN_CUDA_DEVICES=2"
    assert.equal("2 4 6\t2 4 6\tnil\n", child.run(folder, script, setup))
  end)

  it("reads a buffer element by element with few copies, and brakes a long queue", function()
    local script = [[
      local b = gpu.buffer("i32", 100000)
      for i = 1, #b do assert(b[i] == 0) end
      for i = 1, 10000 do b[i] = b[i] + 1 end]]
    child.run(folder, script, child.standin "cuda" .. "export STANDIN_CUDA_REPORT=report")
    local calls = dofile(folder:path "report").calls
    assert.equal(7, calls.cuMemcpyDtoHAsync_v2) -- 400,000 bytes in windows of 64 KiB
    script = [[
      endless()
      local x, count = gpu.buffer("u8", 1), 0
      io.popen("sleep 1; kill -INT " .. io.open("/proc/self/stat"):read "n")
      pcall(function() for i = 1, 100000 do x:fill(0) count = i end end)
      print(count)]]
    local queued = tonumber(child.run(folder, script, child.standin "cuda"))
    assert.is_true(queued >= 2048 and queued <= 4096, queued)
  end)

  it("reads the types and names that AMD's own hiprtc reports", function()
    need(select(2, scratch.try "/sbin/ldconfig -p | grep libhiprtc-builtins"), "AMD's hiprtc")
    local script = [[
      local p = gpu.program([=[#include <stdint.h>
        typedef float2 pair; __constant__ short table[5];
        template <class T> __global__ void a(const T *x, pair p) {}
        namespace n { __global__ void b(uint64_t *y, char c) { *y = table[c]; } }]=], { instances = { "a<double>" } })
      print(p:kernel "a<double>", p:kernel "n::b", gpu.kernel "kernel void c(local int3 *t, uchar u) {}")]]
    assert.equal(
      "kernel a<double>(x: const f64 buffer, p: f32x2)\tkernel n::b(y: u64 buffer, c: i8)\t"
        .. "kernel c(t: local i32x3 count, u: u8)\n",
      child.run(folder, script, child.standin "hip" .. "export STANDIN_HIPRTC=real GPU_CACHE=off")
    )
  end)
end)

-- A CPU device's pool is host memory, so it must make way for whatever else needs that.
local child = require "spec.support.child"
local gpu = require "gpu"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

-- leave(bytes) lets the process grow by only so much. crowd(bytes) first has the pool hold `bytes`
-- that are free, and then leaves 2 MiB.
local PROLOGUE = [[
  local MIB = 1 << 20
  local function leave(bytes)
    local status <close> = io.open "/proc/self/status"
    local size = tonumber(status:read("a"):match "VmSize:%s*(%d+)") << 10
    assert(os.execute(("prlimit --as=%d: --pid $PPID"):format(size + bytes)))
  end
  local function crowd(bytes)
    assert(os.execute "prlimit --as=unlimited: --pid $PPID")
    collectgarbage()
    gpu.empty("u8", bytes):free()
    assert(gpu.device():usage().cached >= bytes)
    leave(2 * MIB)
  end
]]

describe("with a pool that fills the address space", function()
  local folder = scratch.folder(before_each, after_each)

  local function run(script)
    need(not os.getenv "GPU_SANITIZE", "a build whose freed memory goes back at once", true)
    local device = need(gpu.device "pthread" or gpu.device "cpu", "a CPU device")
    -- With one arena, and a fixed threshold, malloc keeps no large reserve of its own.
    local setup = "export MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=131072"
    return child.on(device, folder, PROLOGUE .. script, setup)
  end

  it("reads, writes, loads and saves", function()
    local output = run [[
      local x = gpu.buffer("u8", 2048, 4096):fill(7)
      local rows = x:sub(1, 256)
      local function crowded(action, ...)
        crowd(256 * MIB)
        return assert(action(...))
      end
      print(#crowded(x.tobytes, x))
      local tables = crowded(rows.totable, rows)
      print(tables[256][4096], crowded(rows.write, rows, tables) == rows)
      for _, name in ipairs { "x.npy", "x.png" } do
        print(crowded(x.save, x, name), crowded(gpu.load, name).count)
      end]]
    assert.equal("8388608\n7\ttrue\ntrue\t8388608\ntrue\t8388608\n", output)
  end)

  it("compiles, in the call and in the background", function()
    local output = run [[
      gpu.configure { cache = false }
      local x = gpu.buffer("i32", 1)
      local set = gpu.kernel(function(i, x) x[i] = 5 end)
      crowd(640 * MIB)
      print(twice())
      crowd(640 * MIB)
      set:compile(1, x):wait()
      set(1, x)
      print(x[1])]]
    assert.equal("2 4 6\n5\n", output)
  end)

  it("refuses to compile where trimming does not give enough, and goes on", function()
    local output = run [[
      gpu.configure { cache = false }
      gpu.buffer("i32", 1)
      for _, left in ipairs { 60, 300 } do
        leave(left * MIB)
        print((select(2, pcall(twice)):match "out of memory: compiling for %S+ needs (400 MiB)"))
      end
      leave(420 * MIB)
      print(twice())]]
    assert.equal("400 MiB\n400 MiB\n2 4 6\n", output)
  end)
end)

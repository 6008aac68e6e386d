-- The module as a guest in its host's process.
local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)
  local function run(script, setup)
    return child.on(device, folder, script, setup)
  end
  local function with_host(script, setup)
    need(package.searchpath("host", package.cpath), "the host module that scripts/test builds")
    return run('local host = require "host"\n' .. script, setup)
  end

  local QUEUE = [[
    local x = gpu.buffer("i32", 1000)
    local kernel = gpu.kernel(("kernel void f(global int *x) { x[get_global_id(0)] += %d; }"):format(math.random(1e9)))
    for _ = 1, 20 do kernel(#x, x) end
  ]]

  it("exits quietly with work queued", function()
    assert.equal("", run(QUEUE))
    assert.equal("", run(QUEUE .. "os.exit(0)"))
  end)

  it("loads again in a new state, after one was closed with work queued", function()
    local script = child.script(QUEUE .. "local result = twice() x:fill(0) return result")
    assert.equal(
      "2 4 6\t2 4 6\n",
      with_host(("print(host.state(%q), host.state(%q))"):format(script, script))
    )
  end)

  it("gives finalizers in any order an error or the right result", function()
    local output = folder:lua(
      [[
      local kept = {}
      local function use()
        for _, action in ipairs { function() return kept.view[1] end, function() kept.kernel(1, kept.view) end,
          function() return kept.program:kernel "f" end, function() kept.new = kept.gpu.buffer("i32", { 2 }) end,
          function() return kept.new[1] end } do
          local done, result = pcall(action)
          assert(done or result:find "freed" or result:find "collected" or result:find "closing", result)
          assert(not done or type(result) ~= "number" or result == 2)
        end
        io.write(tostring(kept.view):sub(1, 6), " ")
      end
      first = setmetatable({}, { __gc = use })
      kept.gpu = require "gpu"
      second = setmetatable({}, { __gc = use })
      kept.view = kept.gpu.buffer("i32", { 1, 2 }):sub(2)
      kept.program = kept.gpu.program "kernel void f(global int *x) { *x = 2; }"
      third = setmetatable({}, { __gc = use })
      kept.kernel = kept.program:kernel "f"
      fourth = setmetatable({}, { __gc = use })]],
      "export GPU_DEVICE=" .. device.id
    )
    assert.equal(("i32[1] "):rep(4), output)
  end)

  it("gives a forked child a clear error, and works after an earlier fork", function()
    local script = [[
      if not host.fork() then print(twice()) return end
      local x = gpu.buffer("u8", 1)
      -- With work queued, the child would wait for ever in the exit handler of Intel's runtime.
      if x.device.vendor == "Intel" then gpu.sync() end
      local status = host.fork()
      if not status then
        print(select(2, pcall(x.totable, x)))
        print(select(2, pcall(gpu.devices)))
        return
      end
      print(status, twice())]]
    -- LeakSanitizer cannot look at a forked child's lost threads, and says so.
    local output = with_host(script, "export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0")
    local refusal = "gpu: not allowed: this process was forked[^\n]*\n"
    assert.matches("^2 4 6\n" .. refusal .. refusal .. "0\t2 4 6\n$", output)
  end)

  it("leaves the host's signal handlers in place", function()
    assert.equal(
      "0\t0\n",
      with_host [[
      host.set_handlers()
      gpu.configure { cache = false }
      gpu.devices()
      io.write(host.handlers_replaced(), "\t")
      twice()
      print(host.handlers_replaced())]]
    )
  end)

  it("leaves the list of OpenCL drivers whole for child processes", function()
    local script = 'gpu.devices() os.execute "echo $OCL_ICD_FILENAMES"'
    assert.matches(
      ":absent.so:gone.so\n$",
      run(script, "export OCL_ICD_FILENAMES=$OCL_ICD_FILENAMES:absent.so:gone.so")
    )
  end)

  it("gives the same results with no libraries, and with a decimal comma", function()
    local made = select(2, folder:try "localedef -i de_DE -f UTF-8 ./comma")
    need(made, "localedef and the locales package")
    local output = run(
      [[
      local write, show = io.write, tostring
      assert(os.setlocale "comma" and show(0.5) == "0,5")
      gpu.configure { cache = false }
      for _, library in ipairs { string, table, math, getmetatable "", package, _G } do
        local clear = next
        for key in clear, library do library[key] = library ~= _G and error or nil end
      end
      local x = gpu.buffer("f32", { 0.25 })
      gpu.kernel("kernel void f(global float *x) { *x += A + 1.5f; }", { defines = { A = 0.5 } })(1, x)
      write(show(x))]],
      "export LOCPATH=$PWD"
    )
    assert.equal("f32[1] on " .. device.id .. " {2.25}", output)
  end)

  if not device.name:find "Oclgrind" then -- it runs a kernel inside the wait, on the caller's thread
    it("runs eight states on eight threads #threads", function()
      local script = child.script [[
        local number, x = ..., gpu.buffer("i32", 64)
        local add = gpu.kernel "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }"
        for _ = 1, 50 do
          add(#x, x, number)
          x = gpu.buffer("i32", x:totable())
        end
        return x[64] .. " " .. twice()]]
      local want = check.list(8, function(number)
        return 50 * number .. " 2 4 6"
      end)
      assert.equal(
        table.concat(want, "\t") .. "\n",
        with_host(("print(host.threads(8, %q))"):format(script))
      )
    end)

    it("raises on Ctrl-C in a wait, keeps the work queued, and abandons it at the end", function()
      local script = [[
        endless()
        io.popen("sleep 0.3; kill -INT " .. io.open("/proc/self/stat"):read "n")
        print(pcall(gpu.sync))]]
      assert.matches("^false\t.*interrupted!\n$", run(script))
      assert.equal("", run "endless() os.exit(0)")
    end)
  end

  if device.backend == "cuda" then
    it("leaves the host's CUDA context current", function()
      local script = [[
        local own = assert(host.make_context())
        local x = gpu.buffer("f32", 4)
        print(host.current_context() == own, twice(), host.current_context() == own)
        x:free() gpu.device():trim()
        print(host.current_context() == own)]]
      assert.equal("true\t2 4 6\ttrue\ntrue\n", with_host(script))
    end)

    it("makes no context to list devices", function()
      local script = [[
        local _ = gpu.devices(), gpu.backends(), gpu.device():properties()
        print(host.primary_context_active(), twice(), host.primary_context_active())]]
      assert.equal("false\t2 4 6\ttrue\n", with_host(script))
    end)
  end

  it("does not pay a full collection for each buffer beside a big heap", function()
    local output = run [[
      local heap, cycles = {}, 0
      for i = 1, 500000 do heap[i] = {} end
      local function count() setmetatable({}, { __gc = function() cycles = cycles + 1 count() end }) end
      count()
      for _ = 1, 400 do gpu.empty("u8", 4 << 20) end
      print(cycles)]]
    -- On a small device, half the free memory caps the slack.
    assert.is_true(tonumber(output) <= 10 + (1600 << 20) // (device.memory // 2), output)
  end)
end)

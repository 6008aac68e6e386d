-- The build for musl, in a Lua that is built for musl too. Debian has no real driver for it, so the
-- device is the stand-in of spec/doctor/, which has memory and runs only the doctor's trial kernel.
local cross = require "spec.platforms.cross"
local json = require "gpu.json"
local scratch = require "spec.support.scratch"
local support = require "spec.doctor.support"

local NAMES = "for _, device in ipairs(gpu.devices()) do io.write(device.name, ';') end"

describe("with musl #build #long", function()
  local folder = scratch.folder(before_each, after_each)

  local function build()
    return cross.build("musl", "musl-gcc")
  end
  local function register(name, options)
    build()
    options.compiler = "musl-gcc"
    support.register(folder, name, options)
  end
  local function run(script, setup)
    return cross.lua(build(), folder, script, setup)
  end
  local function doctor()
    local command = "%s%s %s doctor --json >report.json"
    local lua, script =
      scratch.quote(build() .. "/lua"), scratch.quote(scratch.root .. "/bin/lua-gpu")
    folder:try(command:format(cross.setup(build()), lua, script))
    return json.decode(folder:read "report.json")
  end

  it("finds a driver beside ones that crash, and saves and loads", function()
    register("bad", { FAULT = "crash" })
    register("worse", { FAULT = "crash-on-load" })
    register("good", { NAME = "Good" })
    local output = run(NAMES .. [[
      assert(io.open("/proc/self/maps"):read("a"):find "musl")
      local x = gpu.buffer("i32", { 1, 2, 3 })
      assert(x:save "x.npy")
      print(table.concat(gpu.load("x.npy"):totable(), " "))]])
    assert.equal("Good;1 2 3\n", output)
  end)

  it("compiles a Lua function to the same source as with glibc", function()
    register("good", {})
    local script = [[
      local scale = 0.1
      io.write(gpu.kernel(function(i, x)
        for k = 1, 3 do x[i] = math.sin(x[i]) * scale + 1e-7 * k end
      end):source(4, gpu.buffer("f32", 4)))]]
    local source = run(script)
    assert.matches("sin", source)
    support.register(folder, "good", {})
    assert.equal(folder:run(support.ISOLATED .. "lua5.4 script.lua"), source)
  end)

  it("gives a compiler in the background far more than musl's 128 KiB of stack", function()
    register("deep", { FAULT = "deep-build" })
    local output = run [[
      local ready = gpu.kernel(function(i, x) x[i] = i end):compile(1, gpu.buffer("i32", 1))
      ready:wait()
      print(ready:done())]]
    assert.equal("true\n", output)
  end)

  it("tells a library that is absent from one whose dependency is", function()
    register("good", {})
    support.library(folder, "libhelp.so", "int help(void) { return 1; }", { compiler = "musl-gcc" })
    register("needy", { DEPENDENCY = { "help" }, flags = "-L. -lhelp" })
    folder:write("vendors/gone.icd", "libgone.so\n")
    local report = doctor()
    local said = {}
    for _, finding in ipairs(report.findings) do
      said[finding.message:match "libgone" or finding.message:match "needy" or ""] = finding
    end
    assert.matches("its file does not exist", said.libgone.message)
    assert.not_matches("its file does not exist", said.needy.message)
    assert.matches("Install libhelp.so", said.needy.fix, 1, true)
    assert.is_true(report.devices[1].works)
  end)

  it("takes no library of glibc's for its own", function()
    local output = run("print(gpu.doctor())", "unset GPU_BACKENDS")
    for _, backend in ipairs { "cuda", "hip" } do
      assert.matches(backend .. " +%- +not installed", output)
    end
  end)
end)

-- The doctor offers a fix only where the evidence points to it.
local machines = require "spec.doctor.machines"
local scratch = require "spec.support.scratch"
local support = require "spec.doctor.support"

local card = machines.card

describe("the doctor", function()
  local folder = scratch.folder(before_each, after_each)

  local function trial(run)
    local facts = machines.amd()
    machines.add_opencl(facts, "Radeon", "AMD").trial = run
    return facts
  end
  local function unloadable(reason, system)
    local facts = machines.new(system or "linux", card(0x8086, 0x56a0, "i915"))
    facts.drivers[1] = { name = "libigdrcl.so", alone = { outcome = "finished", error = reason } }
    return facts
  end
  local function intel(release, driver, device)
    local facts = machines.new("linux", card(0x8086, device or 0x9a49, "i915"))
    facts.system.release, facts.drivers[1] = release, machines.driver "libigdrcl.so"
    for key, value in pairs(driver) do
      facts.drivers[1][key] = value
    end
    return facts
  end
  local function code_43()
    local facts = machines.new("windows", card(0x10de, 0x2684, "nvlddmkm"))
    facts.cards[1].problem = 43
    return facts
  end
  local function busy_but_shared()
    local facts = machines.nvidia()
    facts.backends.cuda.listing.devices[1].trial =
      { step = "making a context", code = 46, error = "(46)" }
    facts.nvidia.cards = { { address = "0000:01:00.0", shared = true } }
    return facts
  end
  local function empty_pocl()
    local facts = machines.new "linux"
    facts.default, facts.backends.opencl.listing.devices = nil, nil
    facts.drivers[1] = machines.driver("libpocl.so.2", "Portable Computing Language")
    return facts
  end

  for _, case in ipairs {
    { "gpu-unreachable", "(3)", machines.nvidia(3) },
    { "platform-without-devices", "CL_DEVICE_NOT_FOUND", machines.amd() },
    { "platform-without-devices", "22.43", intel("6.1.0", { version = "22.43.24595" }, 0x3e92) },
    { "platform-without-devices", "25.13", intel("6.11.0", { version = "25.13.33276" }) },
    {
      "compile-failed",
      "bad kernel.bc",
      trial { step = "compiling", log = "error: bad kernel.bc" },
    },
    { "trial-failed", "(-5)", trial { step = "running", code = -5, error = "(-5)" } },
    { "trial-failed", "(46)", busy_but_shared() },
    { "wrong-result", "element 2", trial { step = "checking the result", error = "element 2" } },
    { "driver-crashed", "signal 7", trial { outcome = "crashed", ending = "died of signal 7" } },
    {
      "icd-unloadable",
      "static TLS",
      unloadable "libigdrcl.so: cannot allocate memory in static TLS block",
    },
    {
      "icd-unloadable",
      "denied",
      unloadable "a.so: cannot open shared object file: Permission denied",
    },
    { "no-kernel-driver", "code 43", code_43() },
    { "no-gpu", "libpocl.so.2", empty_pocl() },
  } do
    it(("admits that it knows no cause of %s with %s"):format(case[1], case[2]), function()
      case[3].variables = { "LD_LIBRARY_PATH=/opt/lib" }
      local found = support.finding(machines.diagnose(folder, case[3]), case[1])
      assert.matches("The cause is not one that the doctor knows.$", found.message)
      assert.matches(case[2], found.evidence, 1, true)
      assert.matches(case[3].system.release, found.evidence, 1, true)
      assert.matches("LD_LIBRARY_PATH=/opt/lib$", found.evidence)
      assert.matches("^None is known", found.fix)
      assert.is_nil(found.fix:lower():find "install" or found.fix:lower():find "update")
    end)
  end

  for _, case in ipairs {
    {
      "Install libz.so.1,",
      "Error loading shared library libz.so.1: No such file or directory (needed by /a.so)",
    },
    { "another version", "Error relocating /a.so: help: symbol not found" },
    { "has musl", "Error relocating /a.so: __snprintf_chk: symbol not found" },
    {
      "has musl",
      "Error loading shared library ld-linux-x86-64.so.2: No such file or directory (needed by /a.so)",
    },
    { "damaged", "Error loading shared library /a.so: Exec format error" },
    {
      "Install libz.1.dylib, or put its folder on DYLD",
      "dlopen(a, 0x0006): Library not loaded: @rpath/libz.1.dylib\n  Referenced from: a",
      "macos",
    },
    { "another version", "dlopen(a, 0x0006): Symbol not found: _help", "macos" },
    { "damaged", "dlopen(a, 0x0006): tried: 'a' (not a mach-o file)", "macos" },
    {
      "Install its build",
      "tried: 'a' (mach-o file, but is an incompatible architecture (have 'x86_64', need 'arm64'))",
      "macos",
    },
    { "newer glibc", "/lib/libc.so.6: version `GLIBC_2.38' not found (required by a.so)" },
    { "system's libstdc++", "/usr/lib/libstdc++.so.6: version `GLIBCXX_3.4.32' not found" },
  } do
    it("understands the loader's words: " .. case[2]:match "[^\n]*", function()
      local report = machines.diagnose(folder, unloadable(case[2], case[3]))
      assert.matches(case[1], report.findings[1].fix, 1, true)
    end)
  end

  it(
    "knows Intel's runtime by its version, and makes a condition of what it was not told",
    function()
      local function finding(driver, ...)
        return support.finding(machines.diagnose(folder, intel("6.10.3", driver, 0x3e92)), ...)
      end
      finding(
        { version = "22.43.24595" },
        "intel-runtime-too-old",
        "The runtime is 22.43",
        "OverrideGpuAddressSpace=48"
      )
      finding({}, "intel-runtime-too-old", "do not say which release", "If the variables below")
      finding({ version = "24.39.31294" }, "platform-without-devices", "Install its legacy build")
    end
  )

  it("does not take a refused file for a matter of groups when the facts do not say", function()
    local facts = machines.nvidia(100)
    facts.system.container, facts.nodes[1].denied = true, true
    support.finding(
      machines.diagnose(folder, facts),
      "device-permission",
      "do not say what refuses",
      "device rule"
    )
  end)

  it("does not blame a card for another card's refused file", function()
    local facts = machines.amd()
    facts.nodes[3] = { path = "/dev/dri/renderD129", denied = true, address = "0000:00:02.0" }
    assert.equal(
      "error platform-without-devices",
      support.problems(machines.diagnose(folder, facts))
    )
  end)

  it("knows conda's libamd_comgr from a failure's own words", function()
    local log = "/opt/conda/lib/libamd_comgr.so.2: undefined symbol: x"
    local report =
      machines.diagnose(folder, trial { step = "compiling", error = "(-11)", log = log })
    assert.equal("error amd-comgr-shadowed", support.problems(report))
    for words, id in pairs {
      ["Failed to load COMGR library"] = "amd-comgr-shadowed",
      ["/tmp/comgr-1a/input: error"] = "compile-failed",
    } do
      local facts = trial { step = "compiling", error = "(-11)", log = words }
      facts.variables = { "CONDA_PREFIX=/env", "LD_LIBRARY_PATH=/env/lib/:/opt/lib" }
      assert.equal("error " .. id, support.problems(machines.diagnose(folder, facts)))
    end
  end)

  it("promises no OpenCL in WSL while NVRTC is missing", function()
    local facts = machines.nvidia(nil, "/usr/lib/wsl/lib/libcuda.so.1")
    facts.cards, facts.nodes, facts.nvidia = {}, { { path = "/dev/dxg" } }, {}
    facts.backends.cuda.listing.devices[1].trial =
      { step = "finding a compiler", error = "no NVRTC" }
    local report = machines.diagnose(folder, facts)
    assert.equal("error compiler-missing", support.problems(report))
    support.finding(report, "compiler-missing", "WSL 2 has no OpenCL", "Install NVRTC")
    support.finding(report, "wsl-no-opencl")
  end)
end)

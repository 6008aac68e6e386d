-- The Windows build, under Wine: real DLLs and real registry keys, for constructed cards.
local check = require "spec.support.check"
local child = require "spec.support.child"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local support = require "spec.doctor.support"
local wine = require "spec.windows.wine"

local finding, problems = support.finding, support.problems
local NAMES = "for _, device in ipairs(gpu.devices()) do io.write(device.name, ';') end"
local CPU = { "CL_DEVICE_TYPE_CPU" }
local NARROW_COMPILER = "i686-w64-mingw32-gcc"

describe("on Windows #build #long", function()
  local folder = scratch.folder(before_each, after_each)
  lazy_teardown(wine.stop)

  local function spec(name, body)
    it(name, function()
      wine.install(folder)
      body()
    end)
  end
  local function driver(name, options)
    options.compiler = wine.compiler
    support.driver(folder, name, options)
    return wine.path(folder, name)
  end
  local function library(name, text, flags)
    support.library(folder, name, text, { compiler = wine.compiler, flags = flags })
  end
  local function intel_cpu()
    return driver("intelocl64.dll", { NAME = "Intel Core i7", VENDOR = 0x8086, TYPE = CPU })
  end

  spec("kernels run, through Wine's OpenCL.dll, and files have Unicode names", function()
    need(io.open "/etc/OpenCL/vendors/pocl.icd", "PoCL"):close()
    wine.registry(folder, {})
    local script = child.script [[
      assert(gpu.buffer("f32", { 0.5 }):save "данные.npy")
      print(twice(), gpu.load("данные.npy")[1], gpu.doctor().ok)]]
    assert.equal("2 4 6\t0.5\ttrue\n", wine.lua(folder, script, "export WINEDLLOVERRIDES=opencl=b"))
    folder:run "test -e данные.npy"
  end)

  spec("a process that is killed in the middle of a save leaves nothing", function()
    folder:write(
      "killed.c",
      [[
      #include "os/windows/private.h"
      static bool write_and_die(FILE *file, void *unused, gpu_error *error) {
        fputs("half", file);
        if (fflush(file) == 0 && puts("writing") >= 0) fflush(stdout);
        return TerminateProcess(GetCurrentProcess(), 1);
      }
      int main(void) {
        gpu_error error;
        return gpu_os_file_replace("out/a.npy", write_and_die, NULL, &error);
      }]]
    )
    local command = "mkdir out; src=%s; os=$src/os/windows; %s -I$src -o killed.exe killed.c \z
      $src/base/error.c $os/file.c $os/process.c $os/text.c"
    folder:run(command:format(scratch.quote(scratch.root .. "/src"), wine.compiler))
    assert.equal("writing\n", (wine.try(folder, "killed.exe")))
    folder:run "for _ in $(seq 50); do rmdir out && exit; sleep 0.1; done; false"
  end)

  spec("drivers are found under adapters, components and Vendors, with no loader", function()
    folder:run "mkdir 'драйвер 一'"
    wine.registry(folder, {
      cards = {
        {
          0x10de,
          0x2684,
          "GeForce",
          { OpenCLDriverName = driver("a.dll", { NAME = "A", VENDOR = 0x10de }) },
        },
      },
      component = { OpenCLDriverName = { driver("b.dll", { NAME = "B" }) } },
      [64] = {
        [driver("драйвер 一/c.dll", { NAME = "C" })] = 0,
        [driver("off.dll", { NAME = "Off" })] = 1,
      },
    })
    assert.equal("A;B;C;", wine.lua(folder, NAMES))
    local report = wine.doctor(folder)
    assert.equal("", problems(report))
    assert.same(
      { "GeForce", { "opencl:0" } },
      { report.hardware[1].name, report.hardware[1].devices }
    )
    finding(report, "opencl-loader-missing")
    finding(report, "icd-unregistered", "off.dll", "switched off")
  end)

  spec("discovery survives drivers that hang, exit and print", function()
    local vendors = { [driver("loud.dll", { FAULT = "print", NAME = "Loud" })] = 0 }
    for _, fault in ipairs { "hang", "exit", "wild" } do
      vendors[driver(fault .. ".dll", { FAULT = fault })] = 0
    end
    wine.registry(folder, { [64] = vendors })
    assert.equal("Loud;", wine.lua(folder, "gpu.configure { probe = 4 } " .. NAMES))
  end)

  spec("without gpu-probe.exe discovery goes on, and the doctor says so", function()
    wine.registry(folder, { [64] = { [intel_cpu()] = 0 } })
    folder:run "rm app/gpu-probe.exe"
    local report = wine.doctor(folder)
    finding(report, "probe-unavailable", "Put gpu-probe.exe beside gpu.dll")
    assert.is_true(report.devices[1].works)
  end)

  spec("no library comes from the current directory, and a dependency may be on PATH", function()
    folder:run "mkdir drivers tools"
    local trap =
      '#include <stdio.h>\n__attribute__((constructor)) void f(void) { fopen("trapped", "w"); }\n'
    library("helper.dll", trap .. "int help(void) { return 1; }")
    local needy =
      driver("drivers/needy.dll", { DEPENDENCY = { "help" }, flags = "helper.dll", NAME = "Needy" })
    folder:run "for name in OpenCL nvcuda amdhip64 bare; do cp helper.dll $name.dll; done"
    wine.registry(folder, { [64] = { [needy] = 0, ["bare.dll"] = 0, [".\\bare.dll"] = 0 } })
    check.contains(
      wine.lua(folder, "print(#gpu.devices(), gpu.doctor())", "export WINEPATH=."),
      "0\tgpu"
    )
    folder:run "test ! -e trapped && mv helper.dll tools"
    assert.equal(
      "Needy;",
      wine.lua(folder, NAMES, "export WINEPATH=" .. scratch.quote(wine.path(folder, "tools")))
    )
  end)

  spec("a Quadro P400 whose CUDA library lacks a dependency", function()
    library("nvfatbinaryLoader.dll", "int help(void) { return 1; }")
    library(
      "app/nvcuda.dll",
      "int help(void); int cuInit(void) { return help(); }",
      "nvfatbinaryLoader.dll"
    )
    wine.registry(
      folder,
      { cards = { { 0x10de, 0x1cb3, "NVIDIA Quadro P400" } }, [64] = { [intel_cpu()] = 0 } }
    )
    local report = wine.doctor(folder)
    assert.equal("error library-unloadable", problems(report))
    finding(
      report,
      "library-unloadable",
      "nvcuda.dll needs nvfatbinaryLoader.dll, which was not found"
    )
    finding(report, "cpu-fallback", "Intel Core i7")
    support.need_command(NARROW_COMPILER)
    support.library(
      folder,
      "app/nvfatbinaryLoader.dll",
      "int help;",
      { compiler = NARROW_COMPILER }
    )
    finding(wine.doctor(folder), "library-unloadable", "not found for this bitness")
  end)

  spec("a FirePro whose old driver lists only the CPU", function()
    local old = driver(
      "amdocl64.dll",
      { PLATFORM = "AMD Accelerated Parallel Processing", NAME = "Intel Xeon", TYPE = CPU }
    )
    local card = {
      0x1002,
      0x68c8,
      "ATI FirePro V4800",
      { DriverVersion = "8.723.0.0", DriverDate = "4-6-2010" },
    }
    wine.registry(folder, { cards = { card }, [64] = { [old] = 0 } })
    local report = wine.doctor(folder)
    assert.equal("error driver-too-old", problems(report))
    finding(
      report,
      "driver-too-old",
      "FirePro V4800",
      "only the CPU",
      "8.723.0.0, of 4-6-2010",
      "amd.com"
    )
  end)

  spec("an NVIDIA card works beside an AMD driver that crashes", function()
    wine.registry(folder, {
      cards = {
        {
          0x1002,
          0x67df,
          "Radeon RX 580",
          { OpenCLDriverName = driver("amdocl64.dll", { FAULT = "crash" }) },
        },
        {
          0x10de,
          0x1b80,
          "GeForce GTX 1080",
          { OpenCLDriverName = driver("nvopencl64.dll", { NAME = "GTX 1080", VENDOR = 0x10de }) },
        },
      },
    })
    assert.equal("GTX 1080;", wine.lua(folder, NAMES))
    local report = wine.doctor(folder)
    assert.equal("error driver-crashed", problems(report))
    finding(
      report,
      "driver-crashed",
      "AMD's OpenCL driver amdocl64.dll",
      "0xC0000005",
      "listing platforms"
    )
    assert.same({ false, true }, { report.hardware[1].works, report.hardware[2].works })
  end)

  spec("HIP takes the runtime that has an SDK, whatever the SDK's minor version", function()
    -- Every function succeeds, and there is one device, whose limits are all 1024.
    local function imitation(pattern, own)
      local text = own
      local source = scratch.run "cat src/backend/twin/api.h src/backend/hip/api.h"
      for name in (source .. " hiprtcGetErrorString "):gmatch(pattern) do
        text = text:find(" " .. name .. "%(") and text
          or ("%sint %s() { return 0; }\n"):format(text, name)
      end
      return text
    end
    for _, major in ipairs { 6, 7 } do
      local own = [[
        int hipRuntimeGetVersion(int *version) { *version = %d0400000; return 0; }
        int hipGetDeviceCount(int *count) { *count = 1; return 0; }
        int hipDeviceGetAttribute(int *value) { *value = 1024; return 0; }
        int hipDeviceTotalMem(long long *bytes) { *bytes = 1 << 30; return 0; }
        int hipMemGetInfo(long long *a, long long *b) { *a = *b = 1 << 30; return 0; }
        int hipMalloc(void **memory) { *memory = (void *)256; return 0; }]]
      library(("app/amdhip64_%d.dll"):format(major), imitation("%f[%w]hip%u%w+", own:format(major)))
    end
    folder:run "mkdir -p old/bin new/bin"
    library("old/bin/hiprtc0507.dll", "int nothing;")
    library("new/bin/hiprtc0602.dll", imitation("hiprtc%u%w+", ""))
    for _, sdk in ipairs { "old", "new" } do
      local own = '#include <stdio.h>\nint hipblasCreate() { puts("%s"); return 0; }\n'
      library(sdk .. "/bin/hipblas.dll", imitation("hipblas%u%w+", own:format(sdk)))
    end
    wine.registry(folder, {})
    local script = [[
      print(gpu.backends().hip.version, gpu.backends().hip.compiler)
      io.stdout:flush()
      local a = gpu.device("hip"):empty("f32", 256, 256)
      a:matmul(a)]]
    local setup = ("unset GPU_BLAS; export HIP_PATH=%s WINEPATH=%s"):format(
      scratch.quote(wine.path(folder, "old")),
      scratch.quote(wine.path(folder, "new/bin"))
    )
    assert.equal("6.4\thiprtc 6.2\nnew\n", wine.lua(folder, script, setup))
  end)

  -- This Wine runs only 64-bit programs, so the two views and bitnesses change places.

  spec("a program that has OpenCL only in the other bitness", function()
    support.need_command(NARROW_COMPILER)
    support.library(folder, "amdocl.dll", "int nothing;", { compiler = NARROW_COMPILER })
    wine.registry(folder, {
      cards = { { 0x1002, 0x67df, "Radeon RX 580" } },
      [32] = { [wine.path(folder, "amdocl.dll")] = 0 },
    })
    local windows = wine.windows_folder()
    folder:run(
      ("mv %s/system32/opencl.dll own && cp amdocl.dll %s/syswow64/opencl.dll"):format(
        windows,
        windows
      )
    )
    local done, report = pcall(wine.doctor, folder)
    folder:run(
      ("mv own %s/system32/opencl.dll && rm %s/syswow64/opencl.dll"):format(windows, windows)
    )
    assert(done, report)
    assert.equal("error wrong-bitness", problems(report))
    finding(
      report,
      "wrong-bitness",
      "SysWOW64\\OpenCL.dll is built for x86 (32-bit)",
      "WOW6432Node"
    )
  end)

  spec("a driver that only the other view has, and that cannot build once registered", function()
    support.need_command(NARROW_COMPILER)
    support.library(folder, "amdocl.dll", "int nothing;", { compiler = NARROW_COMPILER })
    driver("amdocl64.dll", { FAULT = "build", NAME = "Ellesmere", VENDOR = 0x1002 })
    wine.registry(folder, {
      cards = { { 0x1002, 0x67df, "Radeon RX 580" } },
      [32] = { [wine.path(folder, "amdocl.dll")] = 0 },
    })
    local report = wine.doctor(folder)
    assert.equal("error icd-unregistered", problems(report))
    local fix = finding(report, "icd-unregistered", "not registered for 64-bit", "(-11)").fix
    folder:write("fix.bat", fix:match "reg add.*" .. "\r\n")
    wine.run(folder, "cmd /c fix.bat")
    report = wine.doctor(folder)
    assert.equal("error compile-failed", problems(report))
    finding(report, "compile-failed", "(-11)", "the compiler back end was not found")
  end)

  it("builds for 32 bits too, and needs only the system's DLLs and Lua's", function()
    support.need_command(NARROW_COMPILER)
    local build = scratch.quote(need(os.getenv "GPU_BUILD", "scripts/test") .. "/windows32")
    scratch.run(("scripts/windows %s i686"):format(build))
    local imports =
      scratch.run(("cd %s && i686-w64-mingw32-objdump -p gpu.dll gpu-probe.exe"):format(build))
    local names = {}
    for name in imports:gmatch "DLL Name: (%w+)" do
      names[name:lower()] = true
    end
    assert.same({
      advapi32 = true,
      cfgmgr32 = true,
      kernel32 = true,
      lua54 = true,
      msvcrt = true,
      setupapi = true,
    }, names)
  end)
end)

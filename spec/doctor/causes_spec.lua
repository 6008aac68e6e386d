-- The doctor gathers the facts itself, in a namespace whose /dev and /sys are those of another machine.
local json = require "gpu.json"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local support = require "spec.doctor.support"

local finding, problems = support.finding, support.problems

local NVML = [[
  #include <stdlib.h>
  int nvmlInit_v2() { return 0; }
  int nvmlDeviceGetCount_v2(unsigned *count) { *count = 1; return 0; }
  int nvmlDeviceGetHandleByIndex_v2() { return 0; }
  int nvmlDeviceGetPciInfo_v3(void *card, unsigned *info) { info[5] = 1; return 0; }
  int nvmlDeviceGetComputeMode(void *card, int *mode) { *mode = 0; return 0; }
  int nvmlDeviceGetMigMode(void *card, unsigned *now) { *now = !!getenv("INSTANCE"); return 0; }
  int nvmlDeviceGetMaxMigDeviceCount(void *card, unsigned *count) { *count = 7; return 0; }
  int nvmlDeviceGetMigDeviceHandleByIndex(void *card, int i) { return i == atoi(getenv("INSTANCE")) ? 0 : 6; }]]

-- Has one function refuse the files below /dev/nvidia, as a control group or a sandbox does.
local REFUSE = [[
  #define _GNU_SOURCE
  #include <dlfcn.h>
  #include <errno.h>
  #include <string.h>
  long FUNCTION(const char *path, long other) {
    if (strncmp(path, "/dev/nvidia", 11) == 0) return errno = CODE, FAILURE;
    return ((long (*)())dlsym(RTLD_NEXT, __func__))(path, other);
  }]]

describe("on an imitated machine, the doctor", function()
  local folder = scratch.folder(before_each, after_each)
  before_each(function()
    need(select(2, scratch.try "unshare -rm mount -t tmpfs none /sys"), "user namespaces", true)
    folder:run "mkdir -p dev sys lib && touch dev/null"
  end)

  local function add_card(vendor, device, driver)
    folder:run(
      ("mkdir -p sys/bus/pci/devices/0000:01:00.0 && cd sys/bus/pci/devices/* && ln -s ../%s driver && \z
        echo 0x030000 >class && echo 0x%x >vendor && echo 0x%x >device"):format(
        driver,
        vendor,
        device
      )
    )
  end

  -- A libcuda whose every function gives CUDA_ERROR_NO_DEVICE.
  local function add_nvidia()
    add_card(0x10de, 0x20b0, "nvidia")
    folder:run "touch dev/nvidiactl dev/nvidia0 dev/nvidia-uvm && chmod 666 dev/nvidia*"
    local names, text = {}, ""
    for name in
      scratch.run("cat src/backend/twin/api.h src/backend/cuda/api.h"):gmatch "%f[%w]cu%u[%w_]+"
    do
      text, names[name] =
        text .. (names[name] and "" or ("int %s() { return 100; }\n"):format(name)), true
    end
    support.library(folder, "lib/libcuda.so.1", text)
  end

  local function examine(setup)
    local inside = "mount --bind /dev/null dev/null && mount --rbind dev /dev && mount --bind sys /sys && "
      .. ("%s\n%s doctor --json --save facts.json"):format(setup or "", support.command)
    local output = folder:try(
      support.ISOLATED
        .. "export container=test GPU_BACKENDS=cuda,opencl LD_LIBRARY_PATH=$PWD/lib\n"
        .. ("unshare -rm sh -c %s >report.json"):format(scratch.quote(inside))
    )
    assert(folder:read "report.json" ~= "", output)
    local report = json.decode(folder:read "report.json")
    local saved = assert(require("gpu").doctor { from = folder:path "facts.json" })
    assert.equal(problems(report), problems(saved))
    return report
  end
  local function add_cpu()
    support.register(folder, "cpu", { NAME = "Processor", TYPE = { "CL_DEVICE_TYPE_CPU" } })
  end

  it("finds that MIG is on with no instance, and blames it only then", function()
    add_nvidia()
    add_cpu()
    support.library(folder, "lib/libnvidia-ml.so.1", NVML)
    local report = examine "export INSTANCE=-1"
    assert.equal("error nvidia-mig-empty", problems(report))
    finding(report, "nvidia-mig-empty", "0000:01:00.0 has MIG on", "(100)", "mig -cgi", "-mig 0")
    assert.equal("error gpu-unreachable", problems(examine "export INSTANCE=6"))
    finding(examine(), "gpu-unreachable", "not one that the doctor knows", "(100)")
  end)

  for _, case in ipairs {
    { "access", "EPERM", "device-blocked", "mode 666", "Restart the container" },
    { "fopen", "EPERM", "device-blocked", "EPERM", "daemon-reload" },
    { "access", "EACCES", "device-permission", "modes allow it", "None is known" },
  } do
    it(
      ("gives %s, and names no group to join, when %s gives %s"):format(case[3], case[1], case[2]),
      function()
        need(not os.getenv "GPU_SANITIZE", "a build with no sanitizer, to preload a library", true)
        add_nvidia()
        add_cpu()
        local flags = ("-DFUNCTION=%s -DCODE=%s -DFAILURE=%d"):format(
          case[1],
          case[2],
          case[1] == "access" and -1 or 0
        )
        support.library(folder, "refuse.so", REFUSE, { flags = flags })
        local report = examine "export LD_PRELOAD=$PWD/refuse.so"
        assert.equal("error " .. case[3], problems(report))
        assert.is_nil(finding(report, table.unpack(case, 3)).fix:find "group")
      end
    )
  end

  it("says that no nvidia.icd can help in WSL", function()
    add_cpu()
    folder:run "touch dev/dxg lib/libnvidia-ml.so.1 && echo /absent/libnvidia-opencl.so.1 >vendors/nvidia.icd"
    local report = examine "export GPU_BACKENDS=opencl"
    assert.equal("error backend-disabled", problems(report))
    finding(report, "wsl-no-opencl", "no nvidia.icd can help", "vendors/nvidia.icd", "CUDA")
    assert.is_nil(json.encode(report.findings):find "icd%-unloadable")
  end)

  it("tries Intel's variables, and blames an old runtime only if they help", function()
    add_card(0x8086, 0x9a49, "i915")
    folder:run "mkdir dev/dri && touch dev/dri/renderD128"
    add_cpu()
    support.register(folder, "libigdrcl", { FAULT = "address-space", VENDOR = 0x8086 })
    local report = examine()
    assert.equal("error intel-runtime-too-old", problems(report))
    local fix = finding(report, "intel-runtime-too-old", "it lists the card", "24.13").fix
    assert.equal("", problems(examine(fix:match "\n.*")))
    support.register(folder, "libigdrcl", { FAULT = "empty" })
    finding(examine(), "platform-without-devices", "not one that the doctor knows")
  end)

  it("finds conda's libamd_comgr before ROCm's, and blames it only when ROCm fails", function()
    add_card(0x1002, 0x73bf, "amdgpu")
    local node = "sys/class/kfd/kfd/topology/nodes/1"
    folder:run(
      ("mkdir -p rocm env/lib dev/dri %s && echo simd_count 120 >%s/properties && \z
        touch dev/kfd dev/dri/renderD128 rocm/libamd_comgr.so.2 env/lib/libamd_comgr.so.2"):format(
        node,
        node
      )
    )
    add_cpu()
    folder:write("vendors/amd.icd", folder:path "rocm/libamdocl64.so\n")
    local conda = "export CONDA_PREFIX=$PWD/env LD_LIBRARY_PATH=$PWD/env/lib"
    for _, fault in ipairs { "build", "empty" } do
      support.driver(folder, "rocm/libamdocl64.so", { FAULT = fault, VENDOR = 0x1002 })
      local report = examine(conda)
      assert.equal("error amd-comgr-shadowed", problems(report))
      finding(
        report,
        "amd-comgr-shadowed",
        "conda's",
        "env/lib/libamd_comgr.so.2 first",
        "rocm/libamd_comgr.so.2"
      )
    end
    folder:run "ln -s rocm link"
    local own = examine "export LD_LIBRARY_PATH=$PWD/link:$PWD/env/lib"
    assert.equal("error platform-without-devices", problems(own))
    support.driver(folder, "rocm/libamdocl64.so", { VENDOR = 0x1002 })
    assert.equal("", problems(examine(conda)))
  end)

  it("knows a PoCL whose LLVM does not know the processor", function()
    local log = "error: unknown target CPU 'generic'"
    support.register(
      folder,
      "pocl",
      { FAULT = "build", LOG = log, TYPE = { "CL_DEVICE_TYPE_CPU" } }
    )
    local report = examine()
    assert.equal("error compile-failed", problems(report))
    finding(report, "compile-failed", log, "older than this processor", "newer LLVM")
  end)
end)

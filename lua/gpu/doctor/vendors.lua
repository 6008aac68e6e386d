-- What is known about the vendors: their cards, their files and their packages.

local vendors = {}

vendors.NAMES = { [0x10de] = "NVIDIA", [0x1002] = "AMD", [0x8086] = "Intel" }
vendors.ORDER = { "NVIDIA", "AMD", "Intel" }
vendors.OF_BACKEND = { cuda = "NVIDIA", hip = "AMD" }

-- Each masking variable, and the vendors whose drivers obey it.
vendors.MASKS = {
  CUDA_VISIBLE_DEVICES = { NVIDIA = true, AMD = true },
  HIP_VISIBLE_DEVICES = { AMD = true },
  ROCR_VISIBLE_DEVICES = { AMD = true },
  GPU_DEVICE_ORDINAL = { AMD = true },
}

-- With these, an old compute runtime of Intel's finds its GPUs on Linux 6.8 and later.
vendors.INTEL_WORKAROUND = "NEOReadDebugKeys=1 OverrideGpuAddressSpace=48"

-- OpenCL drivers' libraries: on Linux, and on Windows for each kind of program.
vendors.DRIVER_FILES = {
  linux = {
    "libnvidia-opencl.so.1",
    "libamdocl64.so",
    "/opt/rocm*/lib/libamdocl64.so",
    "/opt/rocm*/opencl/lib/libamdocl64.so",
    "/usr/lib*/intel-opencl/libigdrcl.so",
    "/usr/lib/*/intel-opencl/libigdrcl.so",
    "/usr/local/lib/intel-opencl/libigdrcl.so",
    "libRusticlOpenCL.so.1",
    "libpocl.so.2",
  },
  ["x86-64"] = { "nvopencl64.dll", "nvopencl.dll", "amdocl64.dll", "igdrcl64.dll" },
  x86 = { "nvopencl32.dll", "nvopencl.dll", "amdocl32.dll", "amdocl.dll", "igdrcl32.dll" },
}

local SIGNS = {
  { "nvidia", "NVIDIA" },
  { "nvopencl", "NVIDIA" },
  { "amdocl", "AMD" },
  { "atiocl", "AMD" },
  { "amd accelerated", "AMD" },
  { "igdrcl", "Intel" },
  { "intelopencl", "Intel" },
  { "intel.*graphics", "Intel" },
  { "rusticl", "Mesa" },
  { "mesaopencl", "Mesa" },
  { "clover", "Mesa" },
}

---@param driver table
---@return string? vendor "NVIDIA", "AMD", "Intel" or "Mesa", by its file's or platform's name
function vendors.of_driver(driver)
  local platform = driver.alone.platforms[1]
  local text = (driver.name:match "[^/\\]*$" .. " " .. (platform and platform.name or "")):lower()
  for _, sign in ipairs(SIGNS) do
    if text:find(sign[1]) then
      return sign[2]
    end
  end
  return nil
end

-- The first PCI device id of each run, its generation, and the last driver branch that has it.
local NVIDIA_GENERATIONS = {
  { 0x1e00 },
  { 0x1d80, "Volta", 580 },
  { 0x1b00, "Pascal", 580 },
  { 0x1600, "Maxwell", 580 },
  { 0x15f0, "Pascal", 580 },
  { 0x1340, "Maxwell", 580 },
  { 0x1280, "Kepler", 470 },
  { 0x1200, "Fermi", 390 },
  { 0x1180, "Kepler", 470 },
  { 0x1040, "Fermi or older", 390 },
  { 0x0fc0, "Kepler", 470 },
  { 0x0001, "Fermi or older", 390 },
}

---@param device integer a PCI device id
---@return string? generation of a card from before Turing
---@return integer? last_branch
function vendors.nvidia_generation(device)
  for _, run in ipairs(NVIDIA_GENERATIONS) do
    if device >= run[1] then
      return run[2], run[3]
    end
  end
  return nil, nil
end

local INSTALLERS = {
  { "ubuntu", "sudo apt install " },
  { "debian", "sudo apt install " },
  { "fedora", "sudo dnf install " },
  { "arch", "sudo pacman -S " },
}

local PACKAGES = {
  NVIDIA = {
    what = "NVIDIA's driver",
    debian = "nvidia-driver libcuda1 nvidia-opencl-icd",
    ubuntu = "ubuntu-drivers-common && sudo ubuntu-drivers install",
    fedora = "akmod-nvidia xorg-x11-drv-nvidia-cuda",
    arch = "nvidia-open opencl-nvidia",
    site = "https://www.nvidia.com/drivers",
  },
  AMD = {
    what = "ROCm's OpenCL or HIP runtime, or Mesa's rusticl",
    debian = "mesa-opencl-icd",
    fedora = "rocm-opencl",
    arch = "rocm-opencl-runtime",
    site = "https://www.amd.com/support",
  },
  Intel = {
    what = "Intel's compute runtime",
    debian = "intel-opencl-icd",
    fedora = "intel-compute-runtime",
    arch = "intel-compute-runtime",
    site = "https://www.intel.com/support",
  },
  CPU = { what = "PoCL", debian = "pocl-opencl-icd", fedora = "pocl", arch = "pocl" },
}

---@param system table
---@param vendor string or "CPU"
---@return string advice on installing its driver on this system
function vendors.install(system, vendor)
  local packages = PACKAGES[vendor]
  if system.name == "windows" then
    return packages.site
        and ("Install %s's current display driver for this card, from %s."):format(
          vendor,
          packages.site
        )
      or "Install Intel's CPU Runtime for OpenCL."
  end
  for _, installer in ipairs(INSTALLERS) do
    local family = installer[1]
    if packages[family] and (" " .. system.family .. " "):find(" " .. family .. " ", 1, true) then
      return ("Install %s:\n  %s%s"):format(packages.what, installer[2], packages[family])
    end
  end
  return ("Install %s."):format(packages.what)
end

return vendors

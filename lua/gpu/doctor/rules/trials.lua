-- Devices that are listed, and do not run the trial kernel.

local libraries = require "gpu.doctor.libraries"

local DEVICE_UNAVAILABLE = 46
local OUT_OF_MEMORY = { cuda = 2, hip = 2, opencl = -4 }
local COMPILER_MISMATCH, COMPILER_UNLOADABLE = -1, -2 -- as in src/backend/backend.h

---@param case gpu.doctor.Case
---@param device table
---@return string advice on the NVRTC that fits its card and driver
local function fitting_nvrtc(case, device)
  local architecture = tonumber(device.architecture:match "^sm_(%d+)") or 75
  local driver = tonumber(case.facts.backends.cuda.listing.version:match "^%d+") or 13
  local major = math.min(driver, architecture < 50 and 11 or architecture < 75 and 12 or 13)
  if major < 11 then
    return "Update NVIDIA's driver: gpu needs NVRTC 11.2 or later, and a driver of that version."
  end
  local package = major == 13 and '"nvidia-cuda-nvrtc==13.*"' or "nvidia-cuda-nvrtc-cu" .. major
  return (
    "Install NVRTC %d, from the CUDA %d toolkit or with pip in a virtual environment; it can stay "
    .. "beside other versions. GPU_NVRTC can name its file.\n  pip install %s"
  ):format(major, major, package)
end

---@param case gpu.doctor.Case
---@param device table
---@param subject string
---@return gpu.doctor.Draft
local function no_compiler(case, device, subject)
  local trial, cuda = device.trial, device.backend == "cuda"
  local draft = {
    id = "compiler-missing",
    message = ("There is no compiler for %s."):format(subject),
    evidence = { trial.error },
    fix = cuda and fitting_nvrtc(case, device)
      or device.backend == "hip" and "Install hiprtc and comgr of the runtime's version, from \z
        ROCm or the HIP SDK."
      or "Install the vendor's full OpenCL runtime.",
  }
  if trial.code == COMPILER_MISMATCH then
    draft.id, draft.message =
      "compiler-mismatch", ("The installed NVRTC does not fit %s."):format(subject)
  elseif trial.code == COMPILER_UNLOADABLE then
    draft = libraries.unloadable(
      case,
      "library-unloadable",
      cuda and "CUDA's compiler, NVRTC," or "HIP's compiler, hiprtc,",
      trial.error or ""
    )
  end
  if cuda and case:variable "GPU_NVRTC" then
    draft.fix = draft.fix
      .. "\nGPU_NVRTC is set, so no other file is looked for. To search again:"
      .. case:setting "GPU_NVRTC"
  end
  if device.card and device.card.works then
    draft.message = draft.message .. " Kernels use OpenCL meanwhile, so CUDA C++ does not run."
  elseif cuda and case.wsl then
    draft.message = draft.message
      .. " WSL 2 has no OpenCL for the card, so nothing runs on it meanwhile."
  end
  return draft
end

---@param device table
---@param subject string
---@return gpu.doctor.Draft
local function cannot_build(device, subject)
  local trial = device.trial
  local words = trial.log .. "\n" .. trial.output
  local draft = {
    id = "compile-failed",
    message = ("The driver of %s cannot build even a trivial kernel, so no program's kernel \z
      is at fault."):format(subject),
    evidence = {
      trial.error,
      trial.log:find "%S" and "The build log: " .. trial.log:sub(1, 2000)
        or "The build log is empty.",
      trial.output,
      ("The driver is %s%s."):format(
        device.driver,
        trial.compiler ~= "" and ", with " .. trial.compiler or ""
      ),
    },
    fix = "",
  }
  local lacks_file = words:find "cannot open file"
    or words:find "No such file"
    or words:find "not found"
  if words:find "unknown target CPU" and device.type == "cpu" then
    draft.message = draft.message
      .. " The LLVM that it is built on is older than this processor, and does not recognize it."
    draft.fix = "Install a PoCL that is built on a newer LLVM, such as conda-forge's or that of a \z
      later release of this system. Installing the same one again does not help. In a virtual \z
      machine, a CPU model that this LLVM knows helps too."
  elseif lacks_file and (words:find "libclc" or words:find "/clc/") then
    draft.fix = "Mesa's library of built-in functions is missing. Install libclc."
  elseif words:find "cannot find ROCm device library" then
    draft.fix = "ROCm's library of built-in functions is missing. Install its device libraries."
  else
    draft.unknown = true
  end
  return draft
end

---@param case gpu.doctor.Case
---@param device table
---@return boolean shared NVML says that its card takes any number of processes
local function is_shared(case, device)
  for _, card in ipairs(case.facts.nvidia.cards) do
    if card.address == device.pci then
      return card.shared == true
    end
  end
  return false
end

---@param case gpu.doctor.Case
---@param device table
---@param subject string
---@return gpu.doctor.Draft
local function judge(case, device, subject)
  local trial = device.trial
  if case.ending(trial) then
    return libraries.fatal(case, "With a small kernel, the driver of " .. subject, trial, "")
  elseif trial.step == "finding a compiler" then
    return no_compiler(case, device, subject)
  elseif
    device.backend == "cuda"
    and trial.code == DEVICE_UNAVAILABLE
    and not is_shared(case, device)
  then
    return {
      id = "nvidia-exclusive-mode",
      message = subject
        .. " takes no new process: it is in exclusive mode and in use, or is prohibited.",
      evidence = { trial.error },
      fix = "Stop the process that nvidia-smi shows on it, or let processes share it:\n  sudo \z
        nvidia-smi -c DEFAULT",
      settles = true,
    }
  elseif trial.step == "compiling" or trial.step == "loading the kernel" then
    return cannot_build(device, subject)
  elseif trial.step == "checking the result" then
    return {
      id = "wrong-result",
      message = subject .. " runs a small kernel and gets a wrong result.",
      evidence = { trial.error },
      fix = "Do not rely on this device.",
      unknown = true,
    }
  end
  local is_full = trial.code == OUT_OF_MEMORY[device.backend]
  return {
    id = "trial-failed",
    message = ("%s is listed, but fails while %s."):format(
      subject,
      trial.step ~= "" and trial.step or "starting"
    ),
    evidence = { trial.error, trial.output, ("The driver is %s."):format(device.driver) },
    fix = is_full and "Its memory is full. Stop the programs that hold it." or "",
    unknown = not is_full,
  }
end

--- Devices that fail in one way share a finding.
---@param case gpu.doctor.Case
local function trials(case)
  local groups = {}
  for _, device in ipairs(case.devices) do
    local trial = device.trial
    if trial.step ~= "done" then
      local key = table.concat({ device.driver, trial.step, trial.ending, trial.error }, "\n")
      if not groups[key] then
        groups[key] = { device = device, ids = {}, cards = {} }
        groups[#groups + 1] = groups[key]
      end
      table.insert(groups[key].ids, device.id)
      groups[key].cards[#groups[key].cards + 1] = device.card
    end
  end
  for _, group in ipairs(groups) do
    local device = group.device
    if not (device.card and device.card.settled) then
      local draft =
        judge(case, device, ("%s (%s)"):format(device.name, table.concat(group.ids, ", ")))
      draft.cards, draft.fault = group.cards, true
      case:report(draft)
    end
  end
end

return { trials }

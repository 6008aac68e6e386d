-- Why NVIDIA's driver does not start. Its OpenCL runs on libcuda, so each cause settles both.

local drivers = require "gpu.doctor.drivers"
local vendors = require "gpu.doctor.vendors"

local STUB, SYSTEM_NOT_READY, DRIVER_MISMATCH, NO_FORWARD_COMPATIBILITY = 34, 802, 803, 804
local UNKNOWN = 999

---@param case gpu.doctor.Case
---@param run table
---@return gpu.doctor.Draft?
local function wrong_library(case, run)
  local folder = run.library:match "^(.*)[/\\]" or ""
  local mismatch = run.code == DRIVER_MISMATCH or run.code == NO_FORWARD_COMPATIBILITY
  local loaded = "The loaded library is " .. run.library .. "."
  local path = case:variable "LD_LIBRARY_PATH"
  local remove = (
    "Take %s, and any link to its libcuda, off LD_LIBRARY_PATH and out of "
    .. "/etc/ld.so.conf.d; then run `sudo ldconfig`."
  ):format(folder)
  if run.code == STUB or folder:find "/stubs$" then
    return {
      id = "cuda-stub-library",
      message = "The CUDA toolkit's stub, which is only for linking, is found before the real \z
        driver.",
      evidence = { loaded, run.error, path and "LD_LIBRARY_PATH=" .. path },
      fix = remove,
    }
  elseif
    case.wsl
    and not run.library:find "^/usr/lib/wsl/"
    and (not case.facts.system.container or run.library:find "%.so%.%d%d%d%.")
  then
    -- A container is given WSL's own file in another folder. Only Linux's has a branch in its name.
    return {
      id = "wsl-driver-shadowed",
      message = "A Linux NVIDIA driver hides the one that Windows gives to WSL.",
      evidence = { loaded .. " WSL's is in /usr/lib/wsl/lib.", run.error },
      fix = "Remove the NVIDIA driver packages inside WSL, and keep only the toolkit.",
    }
  elseif mismatch and (folder .. "/"):find "/compat/" then
    return {
      id = "cuda-compat-library",
      message = "CUDA's forward-compatibility library is in use, and does not suit this card \z
        or driver.",
      evidence = { loaded, run.error },
      fix = remove,
    }
  end
  local module, library = case.facts.nvidia.version, run.library:match "%.so%.(%d+%.[%d.]+)$"
  if mismatch or module and library and module ~= library and not folder:find "/compat" then
    return {
      id = "nvidia-version-mismatch",
      message = "NVIDIA's kernel module and its library are of different versions, as after an \z
        update.",
      evidence = { module and "The kernel module is " .. module .. ".", loaded, run.error },
      fix = "Reboot. If that does not help, two versions are installed: remove one.",
    }
  end
  return nil
end

---@param case gpu.doctor.Case
---@param run table
---@return gpu.doctor.Draft?
local function missing_service(case, run)
  if run.code == SYSTEM_NOT_READY then
    local switches = 0
    for _, card in ipairs(case.facts.cards) do
      switches = switches + (card.vendor == 0x10de and card.class == 0x0680 and 1 or 0)
    end
    return {
      id = "nvidia-fabric-manager",
      message = switches > 0
          and "The cards are joined by NVSwitch, and wait for NVIDIA's fabric manager."
        or "The driver waits for a service. On cards that NVSwitch joins, that is NVIDIA's \z
          fabric manager.",
      evidence = {
        run.error,
        switches > 0 and ("NVSwitch devices on the PCI bus: %d."):format(switches)
          or "No NVSwitch is visible from here; in a virtual machine it may be the host's.",
      },
      fix = (switches > 0 and "Install" or "If these are such cards, install")
        .. " the fabric manager of exactly the driver's version, and start it:\n"
        .. "  sudo systemctl enable --now nvidia-fabricmanager",
    }
  elseif run.code == UNKNOWN and not case.windows and not case.wsl then
    local present = case:node "/dev/nvidia%-uvm"
    return {
      id = "nvidia-uvm",
      message = present
          and "CUDA does not start. Most often its nvidia_uvm module is stale after a suspend; \z
            " .. "less often the card itself has failed, which `sudo dmesg` shows as an Xid."
        or "CUDA needs /dev/nvidia-uvm, which does not exist.",
      evidence = { run.error, present and "/dev/nvidia-uvm exists." },
      fix = present
          and "Stop the programs that use CUDA, and load the module again:\n" .. "  sudo rmmod \z
            nvidia_uvm && sudo modprobe nvidia_uvm"
        or "Make it, on the host if this is a container:\n  sudo nvidia-modprobe -u -c 0",
    }
  end
  return nil
end

---@param case gpu.doctor.Case
local function start(case)
  local run = case.facts.backends.cuda.listing
  if not run.error or run.library == "" or case:is_settled "NVIDIA" then
    return
  end
  local draft = wrong_library(case, run) or missing_service(case, run)
  if draft then
    draft.cards, draft.settles = case:cards_of "NVIDIA", true
    case:report(draft)
  end
end

---@param case gpu.doctor.Case
local function no_compute(case)
  local facts, cards = case.facts, case:unlisted "NVIDIA"
  if
    cards[1]
    and facts.system.container
    and facts.nvidia.management
    and facts.backends.cuda.listing.absent
  then
    local capabilities = case:variable "NVIDIA_DRIVER_CAPABILITIES"
    case:report {
      id = "container-no-compute",
      message = "This container has NVIDIA's tools, so nvidia-smi works, but not its compute \z
        libraries.",
      evidence = {
        facts.nvidia.management .. " exists, and libcuda.so.1 does not.",
        capabilities and "NVIDIA_DRIVER_CAPABILITIES=" .. capabilities,
      },
      fix = "Ask for them when the container starts:\n"
        .. "  docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility ...",
      cards = cards,
      settles = true,
    }
  end
end

---@param case gpu.doctor.Case
local function mig(case)
  local cards, evidence = {}, {}
  for _, managed in ipairs(case.facts.nvidia.cards) do
    for _, card in ipairs(managed.instances == 0 and case:cards_of "NVIDIA" or {}) do
      local address = card.facts.address
      if not card.works and not cards[card] and (address == "" or address == managed.address) then
        cards[#cards + 1], cards[card] = card, true
        evidence[#evidence + 1] = ("NVML says that %s has MIG on, and shows no instance."):format(
          managed.address
        )
      end
    end
  end
  if cards[1] then
    evidence[#evidence + 1] = case.facts.backends.cuda.listing.error
    case:report {
      id = "nvidia-mig-empty",
      message = ("%s is in MIG mode, in which only its instances run kernels, and it has \z
        none."):format(case.names(cards)),
      evidence = evidence,
      fix = (
        case.facts.system.container
          and "If the host has an instance, start the container with its MIG UUID. If not, on \z
            the host: "
        or ""
      )
        .. "Make an instance from a profile that `nvidia-smi mig -lgip` lists, or turn MIG off:\n"
        .. "  sudo nvidia-smi mig -cgi PROFILE -C\n  sudo nvidia-smi -mig 0",
      cards = cards,
      settles = true,
    }
  end
end

---@param case gpu.doctor.Case
local function no_opencl_in_wsl(case)
  local evidence, wanted = { "This is WSL 2." }, false
  for _, card in ipairs(case:cards_of("NVIDIA", true)) do
    wanted = wanted or not card.works
  end
  for _, driver in ipairs(case.facts.drivers) do
    if vendors.of_driver(driver) == "NVIDIA" then
      if driver.alone.devices[1] then
        return
      end
      wanted = true
      evidence[#evidence + 1] = driver.source ~= "" and drivers.origin(driver) or nil
      evidence[#evidence + 1] = driver.alone.error
    end
  end
  if case.wsl and wanted then
    case:report {
      id = "wsl-no-opencl",
      message = "NVIDIA has no OpenCL driver for WSL 2, so no nvidia.icd can help.",
      evidence = evidence,
      fix = "Use the card through CUDA, which needs NVRTC. Install no Linux driver of \z
        NVIDIA's inside WSL.",
      severity = "info",
    }
  end
end

return { mig, start, no_compute, no_opencl_in_wsl }

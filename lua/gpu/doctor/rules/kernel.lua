-- Causes below every backend: containers, and the kernel's driver.

local vendors = require "gpu.doctor.vendors"

local PASS_THROUGH = {
  NVIDIA = "Install the NVIDIA Container Toolkit on the host, and start the container with the "
    .. "card:\n  docker run --gpus all ...",
  AMD = "Start the container with the card:\n  docker run --device /dev/kfd --device /dev/dri ...",
  Intel = "Start the container with the card:\n  docker run --device /dev/dri ...",
}

---@param case gpu.doctor.Case
---@param vendor string
---@return integer count of the device files that each stand for one card
local function count_nodes(case, vendor)
  local count = 0
  for _, node in ipairs(case.facts.nodes) do
    count = count
      + (node.path:find(vendor == "NVIDIA" and "^/dev/nvidia%d" or "renderD") and 1 or 0)
  end
  return count
end

---@param case gpu.doctor.Case
local function container(case)
  for _, vendor in ipairs(case.facts.system.container and vendors.ORDER or {}) do
    local cards = case:unlisted(vendor, function(card)
      return card.facts.driver ~= ""
        and card.facts.driver ~= "vfio-pci"
        and card.facts.driver ~= "nouveau"
    end)
    local given, listed = count_nodes(case, vendor), #case:cards_of(vendor) - #case:unlisted(vendor)
    local lacks_kfd = vendor == "AMD" and case.facts.kfd.targets[1] and not case:node "/dev/kfd"
    if cards[1] and (given <= listed or lacks_kfd) then
      case:report {
        id = "container-no-gpu",
        message = ("The host has %s, which this container was not given."):format(
          case.names(cards)
        ),
        evidence = {
          lacks_kfd and "There is no /dev/kfd." or ("There is no %s for it."):format(
            vendor == "NVIDIA" and "/dev/nvidiaN" or "/dev/dri/renderDN"
          ),
        },
        fix = PASS_THROUGH[vendor],
        cards = cards,
        settles = true,
        optional = true,
      }
    end
  end
end

local OTHER_DRIVERS = {
  ["vfio-pci"] = "It is reserved for a virtual machine. To use it here, take its id out of "
    .. "vfio-pci.ids (on the kernel's command line or in /etc/modprobe.d), and reboot.",
  ["pci-stub"] = "Take its id out of pci-stub.ids on the kernel's command line, and reboot.",
  nouveau = "Install NVIDIA's driver if it is not installed, keep nouveau from loading, rebuild "
    .. "the initramfs, and reboot:\n  echo 'blacklist nouveau' | sudo tee \z
      /etc/modprobe.d/no-nouveau.conf",
}

---@param case gpu.doctor.Case
local function other_driver(case)
  for _, driver in ipairs { "vfio-pci", "pci-stub", "nouveau" } do
    local cards = case:unlisted(nil, function(card)
      return card.facts.driver == driver
    end)
    if cards[1] then
      case:report {
        id = "other-driver-bound",
        message = ("%s is held by %s, which CUDA, HIP and the vendors' OpenCL cannot use."):format(
          case.names(cards),
          driver
        ),
        evidence = {
          ("/sys/bus/pci/devices/%s/driver is %s."):format(cards[1].facts.address, driver),
        },
        fix = OTHER_DRIVERS[driver],
        cards = cards,
        settles = true,
        optional = driver ~= "nouveau",
      }
    end
  end
end

---@param case gpu.doctor.Case
local function nvidia_unsupported(case)
  local nvidia, library = case.facts.nvidia, case.facts.backends.cuda.listing.library
  local version = nvidia.version or library:match "%.so%.(%d+%.[%d.]+)$"
  local branch = tonumber((version or ""):match "^%d+") or 0
  for _, card in ipairs(case:unlisted "NVIDIA") do
    local generation, last = vendors.nvidia_generation(card.facts.device or 0)
    if generation and (branch > last or nvidia.open) then
      case:report {
        id = "nvidia-card-unsupported",
        message = branch > last
            and ("%s is a %s card, which NVIDIA's driver dropped after branch %d."):format(
              card.name,
              generation,
              last
            )
          or ("%s is a %s card, and NVIDIA's open kernel module needs Turing or later."):format(
            card.name,
            generation
          ),
        evidence = {
          version and "The driver is " .. version .. ".",
          nvidia.open and "Its module is the open one.",
        },
        fix = ("Install branch %d of the driver, with the closed kernel module, and \z
          reboot."):format(last),
        cards = { card },
        settles = true,
      }
    end
  end
end

---@param card gpu.doctor.Card
---@return boolean
local function has_no_driver(card)
  local facts = card.facts
  return facts.vendor ~= nil
    and (facts.driver == "" or facts.driver:lower() == "basicdisplay" or (facts.problem or 0) ~= 0)
end

---@param case gpu.doctor.Case
local function nvidia_module(case)
  local facts, cards = case.facts, case:unlisted("NVIDIA", has_no_driver)
  local nvidia = facts.nvidia
  local has_libraries = facts.backends.cuda.listing.library:find "%.so%.%d+%.%d"
    or nvidia.management
  local unbuilt = nvidia.installed == false and has_libraries
  if cards[1] and not nvidia.version and (unbuilt or nvidia.installed) then
    local blocked = nvidia.installed and facts.system.secure_boot
    case:report {
      id = "nvidia-module-missing",
      message = unbuilt
          and "NVIDIA's driver is installed, but it has no module for the running kernel."
        or blocked and "NVIDIA's kernel module is not loaded. Most likely Secure Boot refuses \z
          its signature."
        or "NVIDIA's kernel module is installed, but it is not loaded.",
      evidence = {
        ("%s has no driver bound."):format(case.names(cards)),
        ("/lib/modules/%s %s nvidia.ko."):format(
          facts.system.release,
          unbuilt and "has no" or "has"
        ),
        blocked and "Secure Boot is on.",
      },
      fix = unbuilt
          and "Install this kernel's headers, build the module, and reboot:\n  sudo dkms \z
            autoinstall"
        or blocked and "Enrol the key that signed it (DKMS keeps its own in /var/lib/dkms), \z
          and confirm at the next boot:\n  sudo mokutil --import /var/lib/dkms/mok.pub"
        or "Load it. If that fails, `sudo dmesg` says why:\n  sudo modprobe nvidia",
      cards = cards,
      settles = true,
    }
  end
end

local PROBLEMS = {
  [22] = "It is disabled. Enable it in Device Manager.",
  [14] = "Restart Windows.",
}
-- The codes for which Device Manager itself asks for a driver to be installed.
local NOT_INSTALLED = { [0] = true, [1] = true, [18] = true, [28] = true }

---@param case gpu.doctor.Case
local function no_driver(case)
  for _, vendor in ipairs(vendors.ORDER) do
    local cards = case:unlisted(vendor, has_no_driver)
    if cards[1] then
      local facts = cards[1].facts
      local module = vendor == "AMD" and "amdgpu" or "i915"
      local is_failing = facts.problem
        and not (PROBLEMS[facts.problem] or NOT_INSTALLED[facts.problem])
      case:report {
        id = "no-kernel-driver",
        message = ("%s has no working driver in the system."):format(case.names(cards)),
        evidence = {
          not case.windows
            and ("/sys/bus/pci/devices/%s has no driver link."):format(facts.address),
          case.windows
            and facts.driver:lower() == "basicdisplay"
            and "It runs on Microsoft's Basic Display driver.",
          case.windows and facts.driver == "" and "Windows has no driver for it.",
          facts.problem and ("Device Manager shows code %d."):format(facts.problem),
        },
        fix = PROBLEMS[facts.problem]
          or is_failing and "Device Manager explains the code."
          or (case.windows or vendor == "NVIDIA") and vendors.install(case.facts.system, vendor)
          or (
            "Load the driver. If the card still has none, `sudo dmesg` says why, such as missing "
            .. "firmware, `nomodeset`, or a kernel that is older than the card:\n  sudo modprobe %s"
          ):format(module),
        unknown = is_failing,
        cards = cards,
        settles = true,
        optional = vendor == "Intel" or facts.problem == 22,
      }
    end
  end
end

return { other_driver, container, nvidia_unsupported, nvidia_module, no_driver }

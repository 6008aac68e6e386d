-- The facts that Linux keeps in files.

local NODES = { "/dev/nvidia*", "/dev/kfd", "/dev/dri/renderD*", "/dev/dxg" }
local DRIVER_MODULES = { [""] = true, ["-current"] = true, ["-tesla"] = true, ["-legacy"] = true }
local PCI_NAMES = { "/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids" }

---@param system table
---@param ask table
local function describe_system(system, ask)
  local release = "\n" .. (ask.read "/etc/os-release" or "")
  local function field(name)
    return release:match("\n" .. name .. "=[\"']?([^\"'\n]*)") or ""
  end
  system.distribution = field "PRETTY_NAME"
  system.family = (field "ID" .. " " .. field "ID_LIKE"):match "^%s*(.-)%s*$"
  local groups = ask.read "/proc/1/cgroup" or ""
  system.container = (
    ask.glob("/.dockerenv")[1]
    or ask.glob("/run/.containerenv")[1]
    or ask.variable "container"
    or ask.variable "KUBERNETES_SERVICE_HOST"
    or ask.variable "APPTAINER_CONTAINER"
    or groups:find "docker"
    or groups:find "kubepods"
  ) ~= nil
  -- Four bytes of attributes come before the value.
  local boot = ask.glob("/sys/firmware/efi/efivars/SecureBoot-*")[1]
  system.secure_boot = boot and (ask.read(boot) or ""):byte(5) == 1
end

---@param cards table[]
---@param ask table
local function name_cards(cards, ask)
  local list = cards[1] and (ask.read(PCI_NAMES[1]) or ask.read(PCI_NAMES[2])) or ""
  for _, card in ipairs(cards) do
    local about = ask.read(("/proc/driver/nvidia/gpus/%s/information"):format(card.address)) or ""
    local start = list:find(("\n%04x  "):format(card.vendor), 1, true)
    local products = start and list:sub(start, list:find("\n%x", start + 1) or -1) or ""
    local product = products:match(("\n\t%04x  ([^\n]+)"):format(card.device))
    card.name = about:match "Model:%s*([^\n]+)" or product and (product:match "%[(.+)%]" or product)
  end
end

---@param release string
---@param ask table
---@return table
local function nvidia_facts(release, ask)
  local loaded = ask.read "/proc/driver/nvidia/version"
  local modules = ask.read(("/lib/modules/%s/modules.dep"):format(release))
  local module
  for path in (modules or ""):gmatch "([^\n:]+):[^\n]*" do
    -- Debian names the module for its branch. The kernel's own nvidiafb is no part of the driver.
    if DRIVER_MODULES[path:match "/nvidia(%-?%l*)[%w-]*%.ko"] then
      module = path
    end
  end
  return {
    version = loaded and loaded:match "Kernel Module.- (%d+%.[%d.]+)",
    open = (loaded or module or ""):find(loaded and "Open Kernel Module" or "open") ~= nil,
    installed = modules and module ~= nil,
    management = ask.about("library", "libnvidia-ml.so.1").path,
  }
end

---@param ask table
---@return table
local function kfd_facts(ask)
  local nodes, targets = ask.glob "/sys/class/kfd/kfd/topology/nodes/*/properties", {}
  for _, path in ipairs(nodes) do
    local text = ask.read(path)
    -- A container is refused the nodes of the cards that it was not given.
    if not text or (tonumber(text:match "simd_count (%d+)") or 0) > 0 then
      targets[#targets + 1] = tonumber((text or ""):match "gfx_target_version (%d+)") or 0
    end
  end
  return { present = nodes[1] ~= nil, targets = targets }
end

---@param facts table gains what Linux adds
---@param ask table gpu.doctor.ask
return function(facts, ask)
  describe_system(facts.system, ask)
  name_cards(facts.cards, ask)
  facts.nvidia = nvidia_facts(facts.system.release, ask)
  facts.kfd = kfd_facts(ask)
  facts.nodes = {}
  for _, pattern in ipairs(NODES) do
    for _, path in ipairs(ask.glob(pattern)) do
      if not path:find "^/dev/nvidia%-" or path == "/dev/nvidia-uvm" then
        local node = ask.about("node", path)
        local render = path:match "renderD%d+"
        local about = render and ask.read(("/sys/class/drm/%s/device/uevent"):format(render))
        node.path, node.address = path, about and about:match "PCI_SLOT_NAME=(%S+)"
        table.insert(facts.nodes, node)
      end
    end
  end
end

-- Further facts for a Linux machine on which something fails. Each confirms or rules out one cause.

local vendors = require "gpu.doctor.vendors"

---@param listing table?
---@return integer count of its GPUs
local function count_gpus(listing)
  local count = 0
  for _, device in ipairs(listing and listing.devices or {}) do
    count = count + (device.type == "gpu" and 1 or 0)
  end
  return count
end

--- Some sandboxes refuse only the opening itself. That starts a card up, so a child does it.
---@param facts table
---@param probe fun(action: string, ...: string): table
local function open_nodes(facts, probe)
  local paths, by_path = {}, {}
  for _, node in ipairs(facts.nodes) do
    paths[#paths + 1], by_path[node.path] = not node.denied and node.path or nil, node
  end
  for _, refused in ipairs(paths[1] and probe("list", "nodes", table.unpack(paths)).nodes or {}) do
    local node = by_path[refused.path] or {}
    node.denied, node.refusal = true, refused.refusal
  end
end

---@param ask table
---@return string? version of Intel's compute runtime, which says it only through a device
local function intel_version(ask)
  local packages = "\n" .. (ask.read "/var/lib/dpkg/status" or "") .. "\n\n"
  local entry = packages:match "\nPackage: intel%-opencl%-icd\nStatus: %a+ ok installed\n.-\n\n"
  local folder = ask.glob("/var/lib/pacman/local/intel-compute-runtime-2*")[1]
  return entry and entry:match "\nVersion: (%d+%.[%d.]+)"
    or folder and folder:match "%-(%d+%.[%d.]+)"
end

---@param facts table
---@param ask table
---@param probe fun(action: string, ...: string): table
local function retry_intel(facts, ask, probe)
  for _, driver in ipairs(facts.drivers) do
    local name, alone = driver.name or "", driver.alone
    if name:find "igdrcl" and alone and alone.library and count_gpus(alone) == 0 then
      local retried = probe(vendors.INTEL_WORKAROUND, "opencl", name)
      driver.with_workaround = retried.outcome == "finished" and count_gpus(retried) or nil
      driver.version = not name:find "legacy" and intel_version(ask) or nil
    end
  end
end

--- The files that the loader takes before any in a library's own run path.
---@param name string
---@param ask table
---@return string[] paths
local function found_early(name, ask)
  local paths = {}
  for path in (ask.read "/proc/self/maps" or ""):gmatch " (/[^\n]*)" do
    paths[#paths + 1] = path:find("/" .. name, 1, true) and path or nil
  end
  for folder in (ask.variable "LD_LIBRARY_PATH" or ""):gmatch "[^:]+" do
    paths[#paths + 1] = ask.glob(folder .. "/" .. name)[1]
  end
  return paths
end

--- ROCm's runtimes open their compiler library by name, so another copy can take its place.
---@param facts table
---@param ask table
local function find_comgr(facts, ask)
  facts.comgr = { checked = true }
  local listing = facts.backends.hip.listing
  local runtimes = { listing and listing.library }
  for _, driver in ipairs(facts.drivers) do
    local is_amd = not driver.unused and (driver.name or ""):find "amdocl"
    runtimes[#runtimes + 1] = is_amd and ask.about("library", driver.name).real or nil
  end
  for _, runtime in ipairs(runtimes) do
    local folder = (runtime:match "^(.*)/" or ""):gsub("/opencl/lib$", "/lib")
    for _, own in ipairs(ask.glob(folder .. "/libamd_comgr.so.*")) do
      local name = own:match "/(libamd_comgr%.so%.%d+)$"
      local first = name and found_early(name, ask)[1]
      if first and ask.about("library", first).real ~= ask.about("library", own).real then
        facts.comgr.found, facts.comgr.own = first, own
        return
      end
    end
  end
end

---@param facts table gains what is learned
---@param ask table gpu.doctor.ask
---@param probe fun(action: string, ...: string): table runs the probe, or gives {} where it may not
return function(facts, ask, probe)
  open_nodes(facts, probe)
  if facts.nvidia.management then
    facts.nvidia.cards = probe("list", "nvml").cards
  end
  retry_intel(facts, ask, probe)
  find_comgr(facts, ask)
end

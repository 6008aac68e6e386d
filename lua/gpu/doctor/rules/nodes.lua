-- Device files that this process may not open.

local vendors = require "gpu.doctor.vendors"

local NODES = {
  NVIDIA = { "/dev/nvidiactl", "/dev/nvidia%d+", "/dev/nvidia%-uvm", "/dev/dxg" },
  AMD = { "/dev/kfd", "/dev/dri/renderD%d+" },
  Intel = { "/dev/dri/renderD%d+" },
}
local GROUP_READS_AND_WRITES = tonumber("060", 8)

---@param node table
---@param cards gpu.doctor.Card[]
---@param vendor string
---@return boolean needed by one of these cards, as far as is known
local function is_needed(node, cards, vendor)
  local needed = false
  for _, card in ipairs(cards) do
    needed = needed or node.address == "" or node.address == card.facts.address
  end
  for _, pattern in ipairs(needed and NODES[vendor] or {}) do
    if node.path:find("^" .. pattern .. "$") then
      return true
    end
  end
  return false
end

---@param node table
---@return string
local function describe(node)
  return ("%s (%sgroup %s) may not be read and written%s."):format(
    node.path,
    node.mode and ("mode %03o, "):format(node.mode) or "",
    node.group,
    node.refusal and ": " .. node.refusal or ""
  )
end

---@param case gpu.doctor.Case
---@param names string
---@return gpu.doctor.Draft
local function blocked(case, names)
  return {
    id = "device-blocked",
    message = (
      "The device rules of this %s (its cgroup) do not allow %s. The files' modes and groups are "
      .. "not the cause."
    ):format(case.facts.system.container and "container" or "job or service", names),
    evidence = {},
    fix = case.facts.system.container
        and "Restart the container. One that had the card loses its rule when the host runs \z
          `systemctl daemon-reload`. Name each device file when it starts, so that the rule \z
          lasts; mounting a file with -v gives no rule:\n  docker run --device /dev/... ..."
      or "Ask the batch system for the card, or give the service a DeviceAllow= line for each \z
        file.",
    optional = true,
  }
end

---@param case gpu.doctor.Case
---@param node table
---@return string
local function grant(case, node)
  local closed = node.mode and node.mode & GROUP_READS_AND_WRITES ~= GROUP_READS_AND_WRITES
  if closed or node.group == "root" then
    return "Have a udev rule give these files to a group such as video, with mode 0660, and \z
      join that."
  elseif case.facts.system.container then
    return "Start the container with that group:\n  docker run --group-add "
      .. case:quote(node.group)
      .. " ..."
  end
  return ('Join that group, then log out and in again:\n  sudo usermod -aG %s "$USER"'):format(
    case:quote(node.group)
  )
end

---@param case gpu.doctor.Case
---@param node table
---@param names string
---@return gpu.doctor.Draft
local function judge(case, node, names)
  if node.refusal == "EPERM" then
    return blocked(case, names)
  end
  local draft = {
    id = "device-permission",
    message = ("This user is not allowed to open %s."):format(names),
    evidence = {},
    fix = grant(case, node),
  }
  if node.mode_allows then
    draft.message = draft.message .. " The files' modes allow it, so something else refuses."
    draft.fix =
      "A security module such as SELinux or AppArmor logs what it refuses in the host's audit log."
    draft.unknown = true
  elseif not node.refusal and case.facts.system.container then
    draft.fix = "These facts do not say what refuses. If `ls -l` shows a mode that allows this \z
      user, the container has lost its device rule (cgroup): restart it. If not: " .. draft.fix
  end
  return draft
end

---@param case gpu.doctor.Case
local function refused(case)
  for _, vendor in ipairs(vendors.ORDER) do
    local cards, evidence, worst = case:unlisted(vendor), {}, nil
    for _, node in ipairs(case.facts.nodes) do
      if node.denied and is_needed(node, cards, vendor) then
        worst = node.refusal == "EPERM" and node or worst or node
        evidence[#evidence + 1] = describe(node)
      end
    end
    if worst then
      local draft = judge(case, worst, case.names(cards))
      draft.evidence, draft.cards, draft.settles = evidence, cards, true
      draft.optional = draft.optional or vendor == "Intel"
      case:report(draft)
    end
  end
end

return { refused }

-- A machine under diagnosis: its cards matched to the backends' devices, and the findings so far.

local facts_format = require "gpu.doctor.facts"
local vendors = require "gpu.doctor.vendors"

---@class gpu.doctor.Card
---@field facts table as on the PCI bus; only the defaults for a card that is known another way
---@field name string
---@field vendor string?
---@field is_gpu boolean
---@field routes table[] the devices that reach it
---@field works boolean? one of them ran the trial kernel
---@field causes string[] the ids of the findings about it
---@field settled boolean? a finding explains all that fails for it

---@class gpu.doctor.Case
---@field facts table
---@field windows boolean
---@field wsl boolean
---@field bits integer of the program: 32 or 64
---@field cards gpu.doctor.Card[]
---@field devices table[] each with `backend`, `works` and perhaps `card`
---@field findings table[]
---@field gpu_works boolean?
---@field any_works boolean?
local Case = {}
Case.__index = Case

---@param vendor string?
---@param name string
---@param address string
---@return gpu.doctor.Card
local function inferred_card(vendor, name, address)
  local facts =
    { address = address, name = name, driver = "", driver_version = "", driver_date = "" }
  return { facts = facts, name = name, vendor = vendor, is_gpu = true, routes = {}, causes = {} }
end

---@param facts table
---@return gpu.doctor.Card
local function card_on_bus(facts)
  local vendor, class = vendors.NAMES[facts.vendor], facts.class >> 8
  local name = facts.name ~= "" and facts.name
    or ("%s device %04x:%04x"):format(vendor or "PCI", facts.vendor, facts.device)
  local is_gpu = vendor ~= nil and (class == 0x03 or class == 0x12 and vendor ~= "Intel")
  return { facts = facts, name = name, vendor = vendor, is_gpu = is_gpu, routes = {}, causes = {} }
end

---@param card gpu.doctor.Card
---@param device table
---@return integer score of how surely the device is this card; 0 when it is not
local function likeness(card, device)
  local address = card.facts.address
  if not card.is_gpu or card.vendor ~= device.vendor then
    return 0
  elseif address ~= "" and address == device.pci then
    return 5
  elseif address ~= "" and device.pci ~= "" then
    -- AMD's OpenCL does not give the PCI domain, nor does Windows.
    return address:sub(-7) == device.pci:sub(-7) and 4 or 0
  end
  for _, route in ipairs(card.routes) do
    if route.driver == device.driver then
      return 0
    end
  end
  return device.name == card.name and 3 or card.facts.driver ~= "" and 2 or 1
end

---@param device table
function Case:place(device)
  local best, best_score = nil, 0
  for _, card in ipairs(self.cards) do
    local score = likeness(card, device)
    if score > best_score then
      best, best_score = card, score
    end
  end
  if not best then
    best = inferred_card(device.vendor, device.name, device.pci)
    table.insert(self.cards, best)
  end
  best.name = best.facts.name == "" and not best.routes[1] and device.name or best.name
  best.works = best.works or device.works
  self.gpu_works = self.gpu_works or device.works
  device.card = best
  table.insert(best.routes, device)
end

---@param backend table
---@param device table
---@return boolean
local function reaches_host(backend, device)
  for _, seen in ipairs(backend.host.devices) do
    if seen.name == device.name then
      return true
    end
  end
  return backend.host.outcome == ""
end

---@param facts table
---@return gpu.doctor.Case
function Case.new(facts)
  local case = { facts = facts, cards = {}, devices = {}, findings = {} }
  case.windows = facts.system.name == "windows"
  case.bits = facts.system.program:find "64" and 64 or 32
  setmetatable(case, Case)
  case.wsl = case:node "/dev/dxg" ~= nil or facts.system.release:find "microsoft.*WSL2" ~= nil
  for index, card in ipairs(facts.cards) do
    case.cards[index] = card_on_bus(card)
  end
  for _, name in ipairs(facts_format.BACKENDS) do
    local backend = facts.backends[name]
    for _, device in ipairs(backend.listing.devices) do
      device.backend, device.in_host = name, reaches_host(backend, device)
      device.works = device.trial.step == "done" and device.in_host
      case.any_works = case.any_works or device.works
      table.insert(case.devices, device)
      if device.type == "gpu" then
        case:place(device)
      end
    end
  end
  -- Some sandboxes, and WSL, show no PCI bus.
  local in_wsl = case:node "/dev/dxg"
    and (facts.backends.cuda.listing.library ~= "" or facts.nvidia.management)
  local is_seen = case:node "/dev/nvidia%d+" or in_wsl or facts.nvidia.cards[1]
  if is_seen and not case:cards_of("NVIDIA", true)[1] then
    table.insert(case.cards, inferred_card("NVIDIA", "an NVIDIA card", ""))
  end
  return case
end

---@param pattern string
---@return table? node the first device file whose whole path matches
function Case:node(pattern)
  for _, node in ipairs(self.facts.nodes) do
    if node.path:find("^" .. pattern .. "$") then
      return node
    end
  end
  return nil
end

---@param name string
---@return string? value
function Case:variable(name)
  for _, entry in ipairs(self.facts.variables) do
    if entry:sub(1, #name + 1) == name .. "=" then
      return entry:sub(#name + 2)
    end
  end
  return nil
end

---@param vendor string? nil for every vendor
---@param settled_too boolean?
---@return gpu.doctor.Card[]
function Case:cards_of(vendor, settled_too)
  local cards = {}
  for _, card in ipairs(self.cards) do
    if
      card.is_gpu
      and (not vendor or card.vendor == vendor)
      and (settled_too or not card.settled)
    then
      cards[#cards + 1] = card
    end
  end
  return cards
end

---@param vendor string? nil for every vendor
---@param wanted? fun(card: gpu.doctor.Card): any
---@return gpu.doctor.Card[] cards that no backend lists, and that are not settled
function Case:unlisted(vendor, wanted)
  local cards = {}
  for _, card in ipairs(self:cards_of(vendor)) do
    cards[#cards + 1] = not card.routes[1] and (not wanted or wanted(card)) and card or nil
  end
  return cards
end

---@param vendor string?
---@return boolean settled the vendor has cards, and all are
function Case:is_settled(vendor)
  return vendor ~= nil and self:cards_of(vendor, true)[1] ~= nil and not self:cards_of(vendor)[1]
end

---@param cards gpu.doctor.Card[]
---@return string
function Case.names(cards)
  local counts, names = {}, {}
  for _, card in ipairs(cards) do
    names[#names + 1] = not counts[card.name] and card.name or nil
    counts[card.name] = (counts[card.name] or 0) + 1
  end
  for index, name in ipairs(names) do
    names[index] = counts[name] > 1 and ("%d x %s"):format(counts[name], name) or name
  end
  return table.concat(names, " and ")
end

---@param text string
---@return string word for this system's shell
function Case:quote(text)
  text = text:gsub("%c", "?")
  if self.windows then
    return '"' .. text:gsub('["%%]', "?") .. '"'
  end
  return text:find "^[%w_./+-]+$" and text or "'" .. text:gsub("'", [['\'']]) .. "'"
end

---@param name string
---@param value string? nil to unset it
---@return string command on a line of its own
function Case:setting(name, value)
  if self.windows then
    return ("\n  set %s=%s"):format(name, value or "")
  end
  return value and ("\n  export %s=%s"):format(name, value) or "\n  unset " .. name
end

---@param run table
---@return string? evidence of how a child ended early
function Case.ending(run)
  if run.outcome ~= "crashed" and run.outcome ~= "hung" then
    return nil
  end
  local printed = run.output:match "^%s*(.*%S)"
  return ("The test process %s while %s."):format(
    run.ending,
    run.step ~= "" and run.step or "starting"
  ) .. (printed and "\nIt printed: " .. printed or "")
end

---@class gpu.doctor.Draft
---@field id string
---@field message string
---@field evidence table lines, among which false and nil are passed over
---@field fix string with `unknown`, only what is safe to say, or ""
---@field unknown? boolean no rule knows the cause
---@field cards? gpu.doctor.Card[] those that it concerns
---@field settles? boolean it explains all else that fails for them
---@field fault? boolean something is broken, even if no card is known to need it
---@field optional? boolean it may be meant, so it is no problem while another GPU works
---@field minor? boolean it is no problem while its cards work another way
---@field severity? string

---@param draft gpu.doctor.Draft
---@return string
function Case:severity(draft)
  local cards, lost = draft.cards or {}, false
  for _, card in ipairs(cards) do
    lost = lost or not card.works
  end
  if lost then
    return draft.optional and self.gpu_works and "info" or "error"
  elseif draft.fault then
    return self.any_works and "warning" or "error"
  end
  return cards[1] and not draft.minor and not draft.optional and "warning" or "info"
end

--- Says that the cause is unknown, and adds what someone who looks for it will ask about.
---@param draft gpu.doctor.Draft
---@param lines string[] the evidence so far
function Case:admit(draft, lines)
  local system = self.facts.system
  lines[#lines + 1] = ("The system is %s %s%s."):format(
    system.name,
    system.release,
    system.container and ", in a container" or ""
  )
  local card = draft.cards and draft.cards[1]
  local driver = card and (card.facts.driver .. " " .. card.facts.driver_version):match "^%s*(.*%S)"
  lines[#lines + 1] = driver and ("The card's system driver is %s."):format(driver)
  table.move(self.facts.variables, 1, #self.facts.variables, #lines + 1, lines)
  draft.message = draft.message .. " The cause is not one that the doctor knows."
  draft.fix = "None is known. "
    .. (draft.fix ~= "" and draft.fix .. "\n" or "")
    .. "For a bug report, attach the file from:\n  lua-gpu doctor --save facts.json"
end

---@param draft gpu.doctor.Draft
function Case:report(draft)
  local keys, lines = {}, {}
  for key, line in pairs(draft.evidence) do
    keys[#keys + 1] = line and line ~= "" and key or nil
  end
  table.sort(keys)
  for index, key in ipairs(keys) do
    lines[index] = draft.evidence[key]
  end
  if draft.unknown then
    self:admit(draft, lines)
  end
  table.insert(self.findings, {
    id = draft.id,
    severity = draft.severity or self:severity(draft),
    message = draft.message,
    evidence = table.concat(lines, "\n"),
    fix = draft.fix,
  })
  for _, card in ipairs(draft.cards or {}) do
    card.settled = card.settled or draft.settles
    table.insert(card.causes, draft.id)
  end
end

return Case

-- Variables that hide devices.

local facts_format = require "gpu.doctor.facts"
local vendors = require "gpu.doctor.vendors"

---@param case gpu.doctor.Case
local function masks(case)
  local evidence, commands, cards, affected = {}, "", {}, {}
  for _, name in ipairs(facts_format.BACKENDS) do
    local backend = case.facts.backends[name]
    if (backend.unmasked or 0) > #backend.listing.devices then
      affected[name] = true
      evidence[#evidence + 1] = ("%s lists %d, and %d without the mask."):format(
        name,
        #backend.listing.devices,
        backend.unmasked
      )
    end
  end
  if not evidence[1] then
    return
  end
  local masked = {}
  for _, entry in ipairs(case.facts.variables) do
    local name, value = entry:match "^([^=]*)=?(.*)"
    local obeying = vendors.MASKS[name]
    if obeying and (obeying.NVIDIA or affected.hip or not affected.cuda) then
      table.insert(evidence, 1, value == "" and name .. " is set and empty." or entry)
      commands = commands .. case:setting(name)
      masked.NVIDIA = masked.NVIDIA or obeying.NVIDIA
      masked.AMD = affected.hip or not affected.cuda
    end
  end
  for _, card in ipairs(case:unlisted()) do
    cards[#cards + 1] = masked[card.vendor] and card or nil
  end
  case:report {
    id = "devices-masked",
    message = ("A variable hides %s from this program."):format(
      cards[1] and case.names(cards) or "devices"
    ),
    evidence = evidence,
    fix = "Unless that is meant:" .. commands,
    cards = cards,
    settles = true,
    optional = true,
    fault = not case.gpu_works,
  }
end

return { masks }

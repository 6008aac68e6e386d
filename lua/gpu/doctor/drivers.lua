-- What the rules about OpenCL's drivers share.

local vendors = require "gpu.doctor.vendors"

local drivers = {}

---@param case gpu.doctor.Case
---@param driver table
---@return gpu.doctor.Card[] cards that the driver is for
function drivers.cards_of(case, driver)
  local vendor = vendors.of_driver(driver)
  if vendor == "Mesa" then
    return case:unlisted(nil, function(card)
      return card.vendor ~= "NVIDIA"
    end)
  end
  return vendor and case:cards_of(vendor) or {}
end

---@param driver table
---@return string
function drivers.title(driver)
  local vendor = vendors.of_driver(driver)
  return ("%s OpenCL driver %s"):format(
    vendor and vendor .. "'s" or "The",
    driver.name:match "[^/\\]*$"
  )
end

---@param driver table
---@return string
function drivers.origin(driver)
  return ("%s registers %s."):format(driver.source, driver.name ~= "" and driver.name or "nothing")
end

---@param listing table
---@param kind string?
---@return string? names of its devices of that type, or of any
function drivers.device_names(listing, kind)
  local names = {}
  for _, device in ipairs(listing.devices) do
    names[#names + 1] = (not kind or device.type == kind) and device.name or nil
  end
  return names[1] and table.concat(names, ", ")
end

---@param case gpu.doctor.Case
---@param judge fun(case: gpu.doctor.Case, driver: table): gpu.doctor.Draft?
---@param unused boolean which drivers to judge
function drivers.judge_each(case, judge, unused)
  for _, driver in ipairs(case.facts.drivers) do
    local vendor = vendors.of_driver(driver)
    -- A rule of its own covers NVIDIA's registration in WSL.
    local is_futile = case.wsl and vendor == "NVIDIA" and driver.alone.error
    local wanted = (driver.unused ~= nil) == unused
      and not case:is_settled(vendor)
      and not is_futile
    local draft = wanted and judge(case, driver)
    if draft then
      draft.evidence[9] = driver.source ~= "" and drivers.origin(driver)
      draft.cards = draft.cards or drivers.cards_of(case, driver)
      case:report(draft)
    end
  end
end

return drivers

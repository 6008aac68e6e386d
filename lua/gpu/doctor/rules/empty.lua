-- OpenCL drivers that load, and do not offer their vendor's card.

local drivers = require "gpu.doctor.drivers"
local vendors = require "gpu.doctor.vendors"

-- The high bytes of the PCI ids of Intel's Gen8 to Gen11 graphics.
local INTEL_LEGACY = " 16 19 22 31 3e 45 4e 59 5a 87 8a 9b "

---@param text string? such as "6.8.0-31-generic"
---@param major integer
---@param minor integer
---@return boolean? reached nil when the text has no version
local function at_least(text, major, minor)
  local first, second = (text or ""):match "^(%d+)%.(%d+)"
  return first
    and (tonumber(first) > major or tonumber(first) == major and tonumber(second) >= minor)
end

---@param card gpu.doctor.Card
---@return boolean
local function is_intel_legacy(card)
  return INTEL_LEGACY:find((" %02x "):format((card.facts.device or 0) >> 8)) ~= nil
end

--- From Linux 6.8, i915 reports an address space that Intel's runtime before 24.13 does not expect.
---@param case gpu.doctor.Case
---@param driver table
---@param card gpu.doctor.Card
---@return gpu.doctor.Draft?
local function intel_too_old(case, driver, card)
  local release, proven = case.facts.system.release, (driver.with_workaround or 0) > 0
  local is_fixed = at_least(driver.version, 24, 13)
  local untested = is_fixed == nil and not driver.with_workaround
  local exposed = card.facts.driver == "i915" and at_least(release, 6, 8)
  if
    vendors.of_driver(driver) ~= "Intel"
    or not (proven or exposed and (is_fixed == false or untested))
  then
    return nil
  end
  local commands = ""
  for name, value in vendors.INTEL_WORKAROUND:gmatch "(%w+)=(%w+)" do
    commands = commands .. case:setting(name, value)
  end
  return {
    id = "intel-runtime-too-old",
    message = (
      untested
        and "Intel's compute runtime does not offer %s. Releases before 24.13 find no GPU on \z
        Linux 6.8 and later; these facts do not say which release this is."
      or "Intel's compute runtime is too old for this kernel: before 24.13 it does not find %s on \z
        Linux 6.8 and later."
    ):format(card.name),
    evidence = {
      ("The kernel is %s."):format(release),
      driver.version and ("The runtime is %s."):format(driver.version),
      driver.alone.error,
      proven and ("With %s it lists the card."):format(vendors.INTEL_WORKAROUND),
    },
    fix = (untested and "If the variables below bring the card back, that is the cause. " or "")
      .. "Update Intel's compute runtime to 24.13 or later"
      .. (is_intel_legacy(card) and "; this card needs one before 24.35, or that release's \z
        legacy1 build" or "")
      .. ". Until then:"
      .. commands,
  }
end

---@param case gpu.doctor.Case
---@param driver table
---@param card gpu.doctor.Card
---@return string? advice unless the cause is unknown
local function advice(case, driver, card)
  local vendor, device = vendors.of_driver(driver), card.facts.device or 0
  local gallium = card.vendor == "AMD" and "radeonsi" or "iris"
  local rusticl = false -- Mesa installs it together with Clover
  for _, other in ipairs(vendor == "Mesa" and case.facts.drivers or {}) do
    rusticl = rusticl or other.name:find "Rusticl" ~= nil
  end
  local before_vega = device >> 8 == 0x67 or device >> 8 == 0x69 and device >> 4 ~= 0x69a
  if rusticl and not (case:variable "RUSTICL_ENABLE" or ""):find(gallium) then
    return "Rusticl offers only the cards that it is told to:"
      .. case:setting("RUSTICL_ENABLE", gallium)
  elseif case.windows then
    return nil
  elseif
    vendor == "Intel"
    and is_intel_legacy(card)
    and not driver.name:find "legacy"
    and at_least(driver.version, 24, 35) ~= false
  then
    return "From 24.35, Intel's runtime has dropped Gen8 to Gen11 graphics. "
      .. (driver.version and "Install" or "If yours is that new, install")
      .. " its legacy build, intel-opencl-icd-legacy1."
  elseif vendor == "AMD" and before_vega then
    return "ROCm has dropped Polaris and older cards. Install Mesa's rusticl, and:"
      .. case:setting("RUSTICL_ENABLE", "radeonsi")
  end
  return nil
end

---@param case gpu.doctor.Case
---@param driver table
---@return gpu.doctor.Draft?
local function without_card(case, driver)
  local run, cards = driver.alone, {}
  for _, card in ipairs(drivers.cards_of(case, driver)) do
    cards[#cards + 1] = not card.routes[1] and not card.causes[1] and card or nil
  end
  if not cards[1] or run.library == "" or drivers.device_names(run, "gpu") then
    return nil
  end
  local facts, reason = cards[1].facts, run.error or run.skipped
  local platform, only = run.platforms[1], drivers.device_names(run, "cpu")
  local version = platform and ("The platform is %s, %s."):format(platform.name, platform.version)
  if reason:find "1.2 is needed" or only and vendors.of_driver(driver) == "AMD" then
    return {
      id = "driver-too-old",
      message = ("The display driver of %s is too old to offer it through OpenCL 1.2."):format(
        case.names(cards)
      ),
      evidence = {
        version,
        only and ("It lists only the CPU (%s)."):format(only),
        reason,
        facts.driver_version ~= "" and ("The display driver is %s%s."):format(
          facts.driver_version,
          facts.driver_date ~= "" and ", of " .. facts.driver_date or ""
        ),
      },
      fix = vendors.install(case.facts.system, cards[1].vendor)
        .. "\nThe card's OpenCL comes with that driver, and not with an SDK. If even the last \z
          driver "
        .. "for the card lacks OpenCL 1.2, it cannot be used.",
      cards = cards,
    }
  elseif cards[1].vendor ~= "NVIDIA" or platform and not case.facts.backends.cuda.listing.code then
    local fix = advice(case, driver, cards[1])
    local draft = intel_too_old(case, driver, cards[1])
      or {
        id = "platform-without-devices",
        message = ("%s loads, but does not offer %s."):format(
          drivers.title(driver),
          case.names(cards)
        ),
        evidence = {
          version,
          reason,
          run.output,
          driver.version and ("Its package is %s."):format(driver.version),
        },
        fix = fix or "",
        unknown = not fix,
      }
    draft.cards, draft.optional =
      cards, cards[1].vendor == "Intel" or vendors.of_driver(driver) == "Mesa"
    return draft
  end
  return nil
end

---@param case gpu.doctor.Case
local function empty_platforms(case)
  drivers.judge_each(case, without_card, false)
end

return { empty_platforms }

-- OpenCL's drivers, their registrations and the loader.

local drivers = require "gpu.doctor.drivers"
local libraries = require "gpu.doctor.libraries"
local vendors = require "gpu.doctor.vendors"

---@param case gpu.doctor.Case
---@param driver table
---@return string advice to take its registration away
local function unregister(case, driver)
  if driver.source:find "^OCL_ICD" then
    return ("take it out of %s."):format(driver.source)
  elseif not case.windows then
    return ("remove %s."):format(driver.source)
  end
  return ("delete its value under %s."):format(driver.source)
end

---@param case gpu.doctor.Case
---@param driver table
---@return gpu.doctor.Draft?
local function broken(case, driver)
  local run, subject = driver.alone, drivers.title(driver)
  local skipped = "gpu skips it, but other OpenCL programs may not. To keep it from them, "
    .. unregister(case, driver)
  if case.ending(run) then
    return libraries.fatal(case, subject, run, skipped)
  elseif run.nonsense then
    local message = subject .. " gives answers that cannot be true."
    return {
      id = "driver-invalid",
      message = message,
      evidence = { run.error },
      fix = skipped,
      unknown = true,
      fault = true,
    }
  elseif driver.conflict.outcome ~= "" then
    local words = driver.conflict.output
    local is_llvm = words:find "LLVM" or words:find "registered more than once"
    return {
      id = "icd-conflict",
      message = subject
        .. " works alone, and fails beside another driver."
        .. (is_llvm and " Their copies of LLVM clash." or ""),
      evidence = { case.ending(driver.conflict) or driver.conflict.error },
      fix = is_llvm
          and "gpu skips it. Install drivers that are built on one LLVM, or " .. unregister(
            case,
            driver
          )
        or skipped,
      unknown = not is_llvm,
      fault = true,
    }
  elseif not run.error or run.library ~= "" then
    return nil
  end
  local draft = libraries.unloadable(case, "icd-unloadable", subject, run.error)
  if run.absent or driver.name == "" then
    draft.message = driver.name == "" and "An OpenCL registration is empty or cannot be read."
      or subject .. " is registered, but its file does not exist."
    draft.fix = "Install that driver again, or " .. unregister(case, driver)
    -- What a removed driver leaves behind harms no card that has another route.
    draft.minor, draft.unknown = true, false
  end
  draft.fault = not vendors.of_driver(driver)
  return draft
end

---@param case gpu.doctor.Case
---@param listing table
---@return boolean listed the backend already has each of its devices
local function already_listed(case, listing)
  local seen = {}
  for _, device in ipairs(case.facts.backends.opencl.listing.devices) do
    seen[device.name .. device.driver] = true
  end
  for _, device in ipairs(listing.devices) do
    if not seen[device.name .. device.driver] then
      return false
    end
  end
  return true
end

---@param case gpu.doctor.Case
---@return string name of the variable that moves the folder of registrations, if any does
local function folder_variable(case)
  return (case:variable "OCL_ICD_VENDORS" or "") ~= "" and "OCL_ICD_VENDORS" or "OPENCL_VENDOR_PATH"
end

---@param case gpu.doctor.Case
---@param driver table
---@return string
local function register(case, driver)
  if case.windows then
    return (
      "Register it, from an administrator's prompt:\n  reg add HKLM\\SOFTWARE\\Khronos\\OpenCL\\"
      .. "Vendors /v %s /t REG_DWORD /d 0 /f /reg:%d"
    ):format(case:quote(driver.name), case.bits)
  end
  local folder = case:variable(folder_variable(case)) or ""
  folder = folder ~= "" and folder or "/etc/OpenCL/vendors"
  local file = ("%s/%s.icd"):format(folder, (vendors.of_driver(driver) or "driver"):lower())
  return ("Register it:\n  sudo mkdir -p %s\n  echo %s | sudo tee %s"):format(
    case:quote(folder),
    case:quote(driver.name),
    case:quote(file)
  )
end

---@param case gpu.doctor.Case
---@param driver table
---@return gpu.doctor.Draft?
local function not_in_use(case, driver)
  local run = driver.alone
  if already_listed(case, run) then
    return nil
  end
  local offers = "Opened directly, it lists " .. drivers.device_names(run) .. "."
  if driver.unused == "overridden" then
    local name = folder_variable(case)
    return {
      id = "icd-hidden",
      message = ("%s is hidden by %s."):format(drivers.title(driver), name),
      evidence = { ("%s=%s"):format(name, case:variable(name) or ""), offers },
      fix = "Unless that is meant:" .. case:setting(name),
      optional = true,
      fault = not case.any_works,
    }
  end
  local other_view
  for _, other in ipairs(case.facts.drivers) do
    local related = other.unused == "other-view"
      and vendors.of_driver(other) == vendors.of_driver(driver)
    other_view = other_view or related and other ~= driver and drivers.origin(other)
  end
  local trial = run.devices[1].trial
  return {
    id = "icd-unregistered",
    message = ("%s is installed, but %s."):format(
      drivers.title(driver),
      driver.unused == "disabled" and "its registration is switched off"
        or (other_view or driver.unused == "other-view") and ("is not registered for %d-bit \z
          programs"):format(case.bits)
        or "nothing registers it"
    ),
    evidence = {
      offers,
      other_view,
      trial.error and ("Registering will not be enough: %s fails with %s\n%s"):format(
        trial.step,
        trial.error,
        trial.log
      ),
    },
    fix = (
      trial.error
        and "The vendor's installer registers the whole driver, so run that. Or, by hand: "
      or ""
    ) .. register(case, driver),
    minor = true,
    optional = driver.unused == "disabled",
    fault = not case.any_works,
  }
end

--- A program that has neither a loader nor a driver of its own bitness has one problem.
---@param case gpu.doctor.Case
local function other_bitness(case)
  local facts, evidence = case.facts, { case.facts.loader.error }
  local foreign = libraries.is_foreign(facts.loader.error or "")
  for _, driver in ipairs(facts.drivers) do
    if driver.alone.library ~= "" then
      return
    elseif driver.unused == "other-view" then
      foreign, evidence[#evidence + 1] = true, drivers.origin(driver)
    end
  end
  if foreign and not facts.backends.opencl.listing.devices[1] then
    local bits = case.bits
    case:report {
      id = "wrong-bitness",
      message = ("This is a %d-bit program, and OpenCL is installed only for %d-bit ones."):format(
        bits,
        96 - bits
      ),
      evidence = evidence,
      fix = (
        "Use a %d-bit Lua, or install a display driver that has %d-bit OpenCL. Copying the other "
        .. "library beside the program cannot work."
      ):format(96 - bits, bits),
      cards = case:unlisted(),
      settles = true,
      fault = true,
    }
  end
end

---@param case gpu.doctor.Case
---@param driver table
---@return gpu.doctor.Draft?
local function missed_by_loader(case, driver)
  local loader, platform = case.facts.loader, driver.alone.platforms[1]
  if loader.library == "" or not driver.alone.devices[1] or not platform then
    return nil
  end
  for _, found in ipairs(loader.platforms) do
    if found.name == platform.name and found.version == platform.version then
      return nil
    end
  end
  local prefix = case:variable "CONDA_PREFIX"
  local cause =
    "The .icd file may have a Windows line ending or a byte order mark, or a variable sends \z
      this loader to another folder."
  if driver.source == "OCL_ICD_FILENAMES" then
    cause = "This loader does not read OCL_ICD_FILENAMES; name the library in a .icd file."
  elseif prefix and loader.library:find(prefix, 1, true) or loader.library:find "^/nix/" then
    cause = "This loader reads the vendors folder of its own conda or Nix prefix."
      .. case:setting("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")
  elseif case.windows then
    cause = "This loader may be older than the driver; a current display driver brings a newer one."
  end
  return {
    id = "icd-hidden",
    message = drivers.title(driver) .. " is missed by the OpenCL loader, so gpu opens it directly.",
    evidence = { "The loader is " .. loader.library .. "." },
    fix = "None is needed for gpu. For other programs: " .. cause,
    cards = {},
  }
end

---@param case gpu.doctor.Case
local function loader_trouble(case)
  local facts, conflict = case.facts, false
  local loader = facts.loader
  for _, driver in ipairs(facts.drivers) do
    conflict = conflict or driver.conflict.outcome ~= ""
  end
  if case.ending(loader) and not conflict then
    case:report(
      libraries.fatal(case, "The OpenCL loader", loader, "gpu opens the drivers without it.")
    )
  elseif loader.error and loader.library == "" and facts.backends.opencl.listing.devices[1] then
    case:report {
      id = "opencl-loader-missing",
      message = "There is no usable OpenCL loader, so gpu opens the drivers directly.",
      evidence = { loader.error },
      fix = "None is needed for gpu. Other programs need "
        .. (
          case.windows and "OpenCL.dll, which comes with a display driver."
          or "libOpenCL.so.1, from ocl-icd."
        ),
    }
  elseif
    loader.error
    and not loader.absent
    and loader.library == ""
    and not libraries.is_foreign(loader.error)
  then
    case:report(libraries.unloadable(case, "library-unloadable", "The OpenCL loader", loader.error))
  end
end

---@param case gpu.doctor.Case
local function registrations(case)
  drivers.judge_each(case, broken, false)
  drivers.judge_each(case, not_in_use, true)
  if case.facts.loader.outcome == "finished" then
    drivers.judge_each(case, missed_by_loader, false)
  end
end

return { other_bitness, registrations, loader_trouble }

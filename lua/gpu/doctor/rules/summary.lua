-- What is left once the causes are known: cards that nothing explains, and the default device.

local facts_format = require "gpu.doctor.facts"
local vendors = require "gpu.doctor.vendors"

---@param case gpu.doctor.Case
---@param vendor string
---@return string[] backends that could reach its cards
---@return string[] disabled those of them that the setting leaves out
local function backends_for(case, vendor)
  local names, disabled = {}, {}
  for _, name in ipairs(facts_format.BACKENDS) do
    if (vendors.OF_BACKEND[name] or vendor) == vendor then
      names[#names + 1] = name
      disabled[#disabled + 1] = case.facts.backends[name].disabled and name or nil
    end
  end
  return names, disabled
end

---@param case gpu.doctor.Case
---@param vendor string
---@param cards gpu.doctor.Card[]
---@return gpu.doctor.Draft
local function unexplained(case, vendor, cards)
  local facts, names = case.facts, case.names(cards)
  local backends, disabled = backends_for(case, vendor)
  if disabled[1] then
    return {
      id = "backend-disabled",
      message = ("%s is not reached, and the settings leave out %s."):format(
        names,
        table.concat(disabled, " and ")
      ),
      evidence = {
        "GPU_BACKENDS or gpu.configure{backends = ...} lists the backends that may be used.",
      },
      fix = "Unless that is meant:" .. case:setting "GPU_BACKENDS",
      optional = true,
    }
  end
  local evidence, installed = {}, facts.unprobed ~= nil
  for _, name in ipairs(backends) do
    local run = facts.backends[name].listing
    installed = installed or name ~= "opencl" and not run.absent
    evidence[#evidence + 1] = ("%s: %s"):format(
      name,
      run.error or run.skipped ~= "" and run.skipped or "it lists only other devices"
    ) .. (run.output:find "%S" and "\nIt printed: " .. run.output or "")
  end
  for _, driver in ipairs(facts.drivers) do
    if
      not driver.unused
      and vendors.of_driver(driver) == vendor
      and not (case.wsl and vendor == "NVIDIA")
    then
      installed = true
      evidence[#evidence + 1] = driver.alone.error
        and ("%s: %s"):format(driver.name, driver.alone.error)
    end
  end
  if not installed and case.wsl and vendor == "NVIDIA" then
    return {
      id = "runtime-missing",
      message = ("WSL is given %s, but the loader does not find its libcuda."):format(names),
      evidence = evidence,
      fix = "Put WSL's folder on the library path:"
        .. case:setting("LD_LIBRARY_PATH", "/usr/lib/wsl/lib"),
    }
  elseif not installed then
    return {
      id = "runtime-missing",
      message = ("%s has its system driver, but no library for computing on it is \z
        installed."):format(names),
      evidence = evidence,
      fix = vendors.install(facts.system, vendor),
      optional = true,
    }
  end
  return {
    id = "gpu-unreachable",
    message = ("%s is in this machine, and no backend reaches it."):format(names),
    evidence = evidence,
    fix = case.windows and "Device Manager may say more."
      or vendor == "NVIDIA" and "`nvidia-smi` and `sudo dmesg` may say more."
      or "`sudo dmesg` may say more.",
    unknown = true,
  }
end

---@param case gpu.doctor.Case
local function unreachable(case)
  for _, vendor in ipairs(vendors.ORDER) do
    local cards = case:unlisted(vendor, function(card)
      return not card.causes[1]
    end)
    if cards[1] then
      local draft = unexplained(case, vendor, cards)
      draft.cards = cards
      case:report(draft)
    end
  end
end

---@param case gpu.doctor.Case
local function no_gpu(case)
  if case:cards_of(nil, true)[1] then
    return
  end
  local causes = {}
  for _, finding in ipairs(case.findings) do
    if finding.id == "devices-masked" then
      return
    end
    causes[#causes + 1] = finding.severity == "error" and finding.id or nil
  end
  local draft = {
    id = "no-gpu",
    message = (
      case.wsl and "No driver in WSL reaches a GPU, " or "This machine has no GPU to compute on, "
    ) .. (case.any_works and "so kernels run on the CPU." or "and no CPU driver works."),
    evidence = { "No card of NVIDIA, AMD or Intel is on the PCI bus, and no backend lists a GPU." },
    fix = case.any_works and "None is needed for that."
      or causes[1] and ("See %s."):format(table.concat(causes, " and "))
      or case.facts.backends.opencl.disabled and "CPU drivers need OpenCL, which the settings \z
        leave out:" .. case:setting "GPU_BACKENDS"
      or "A CPU driver can run kernels. " .. vendors.install(case.facts.system, "CPU"),
    severity = (case.any_works or causes[1]) and "info" or "error",
  }
  -- Installing a CPU driver is no fix where there is one already.
  for _, driver in ipairs(draft.severity == "error" and case.facts.drivers or {}) do
    if not driver.unused and not vendors.of_driver(driver) and driver.alone.error then
      table.insert(draft.evidence, ("%s: %s"):format(driver.name, driver.alone.error))
      draft.fix, draft.unknown = "", true
    end
  end
  case:report(draft)
end

---@param case gpu.doctor.Case
local function default_device(case)
  local facts, causes, seen, default = case.facts, {}, {}, nil
  for _, device in ipairs(case.devices) do
    default = device.id == facts.default and device or default
  end
  for _, card in ipairs(case:cards_of(nil, true)) do
    for _, id in ipairs(card.causes) do
      causes[#causes + 1], seen[id] = not seen[id] and id or nil, true
    end
  end
  if facts.selector ~= "" and not facts.default and case.devices[1] then
    case:report {
      id = "selector-unmatched",
      message = "The default device is chosen by a selector that matches no device.",
      evidence = { ("GPU_DEVICE or gpu.configure{device = ...} is '%s'."):format(facts.selector) },
      fix = "Choose one of the devices above, or:" .. case:setting "GPU_DEVICE",
      severity = "error",
    }
  elseif default and default.type == "cpu" and facts.selector == "" and causes[1] then
    case:report {
      id = "cpu-fallback",
      message = "Kernels run on the CPU, although this machine has a GPU.",
      evidence = { ("The default device is %s (%s)."):format(default.id, default.name) },
      fix = ("See %s."):format(table.concat(causes, " and ")),
    }
  end
end

---@param case gpu.doctor.Case
local function unprobed(case)
  local reason = case.facts.unprobed
  if reason then
    local is_refused = case.facts.system.name == "linux"
      and (
        reason:find "not implemented"
        or reason:find "No such file"
        or reason:find "denied"
        or reason:find "not permitted"
      )
    local fix = reason:find "setting" and "Set it to a number of seconds."
      or case.windows and "Put gpu-probe.exe beside gpu.dll."
      or is_refused
        and "Mount /proc, and allow memfd_create and running programs from memory \z
          (vm.memfd_noexec)."
    case:report {
      id = "probe-unavailable",
      message = "Drivers are opened without a test in a child process, so a bad one can crash this "
        .. "program, and the doctor sees less.",
      evidence = { "The probe does not run: " .. reason },
      fix = fix or "",
      unknown = not fix,
    }
  end
end

return { unreachable, no_gpu, default_device, unprobed }

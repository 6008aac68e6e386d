-- Why ROCm, which is under both HIP and AMD's OpenCL, misses or misreads a card.

local vendors = require "gpu.doctor.vendors"

---@param case gpu.doctor.Case
---@return boolean
local function has_rocm(case)
  for _, driver in ipairs(case.facts.drivers) do
    if not driver.unused and vendors.of_driver(driver) == "AMD" then
      return true
    end
  end
  return case.facts.backends.hip.listing.library ~= ""
end

---@param case gpu.doctor.Case
local function skipped_by_kfd(case)
  local kfd = case.facts.kfd
  local cards = case:unlisted("AMD", function(card)
    return card.facts.driver == "amdgpu"
  end)
  local listed = #case:cards_of "AMD" - #case:unlisted "AMD"
  if cards[1] and has_rocm(case) and #kfd.targets <= listed then
    case:report {
      id = "amd-kfd-skipped",
      message = (
        "The kernel's compute driver has left out %s. Most often its slot lacks PCIe atomics; "
        .. "otherwise ROCm does not support the chip."
      ):format(case.names(cards)),
      evidence = {
        kfd.present
            and "amdgpu is bound, and /sys/class/kfd/kfd/topology has no node for the card."
          or "amdgpu is bound, and there is no /sys/class/kfd.",
      },
      fix = "`sudo dmesg | grep kfd` says which. Move the card to a slot that is wired to the \z
        CPU, or "
        .. "install Mesa's rusticl, which does not need that driver, and:"
        .. case:setting("RUSTICL_ENABLE", "radeonsi"),
      cards = cards,
      settles = true,
    }
  end
end

---@param target integer as 100300
---@return string name as "gfx1030"
local function gfx(target)
  return ("gfx%d%x%x"):format(target // 10000, target // 100 % 100, target % 100)
end

---@param case gpu.doctor.Case
local function override(case)
  local value, cards = case:variable "HSA_OVERRIDE_GFX_VERSION", case:cards_of "AMD"
  if not value or not cards[1] then
    return
  end
  local major, minor, step = value:match "^(%d%d?)%.(%d%d?)%.(%d%d?)$"
  local claimed = major and tonumber(major) * 10000 + tonumber(minor) * 100 + tonumber(step)
  for _, target in ipairs(case.facts.kfd.targets) do
    if target > 0 and target ~= claimed then
      case:report {
        id = "amd-gfx-override",
        message = "A variable makes ROCm treat the card as another chip than it is.",
        evidence = {
          "HSA_OVERRIDE_GFX_VERSION=" .. value,
          ("The kernel reports %s."):format(gfx(target)),
        },
        fix = "That can work between close relatives. If kernels fail or hang:"
          .. case:setting "HSA_OVERRIDE_GFX_VERSION",
        cards = cards,
        settles = not case.gpu_works,
        minor = claimed and claimed // 100 == target // 100,
      }
      return
    end
  end
end

---@param case gpu.doctor.Case
---@return table[] runs in which one of ROCm's runtimes failed, each with its `library`
local function failures(case)
  local hip, runs = case.facts.backends.hip, {}
  local listings, opencl = { hip.listing, hip.host }, ""
  for _, driver in ipairs(case.facts.drivers) do
    if not driver.unused and vendors.of_driver(driver) == "AMD" then
      listings[#listings + 1], opencl = driver.alone, driver.alone.library
    end
  end
  local function add(run, library)
    local words = table.concat(
      { run.error or "", case.ending(run) or run.error and run.output or "", run.log:sub(1, 2000) },
      "\n"
    )
    runs[#runs + 1] = words:find "%S" and not run.absent and { library = library, words = words }
      or nil
  end
  for _, listing in ipairs(listings) do
    add(listing, listing.library)
  end
  for _, device in ipairs(case.devices) do
    if
      device.backend == "hip"
      or device.driver:find "^AMD"
      or device.card and device.vendor == "AMD" and opencl ~= ""
    then
      add(device.trial, device.backend == "hip" and hip.listing.library or opencl)
    end
  end
  return runs
end

---@param case gpu.doctor.Case
---@param run table
---@return string? path of a copy in conda's environment that the failure's own words point to
local function named_comgr(case, run)
  local prefix = case:variable "CONDA_PREFIX"
  for path in run.words:gmatch "/[^%s:'\"(]*libamd_comgr[%w.]*" do
    local is_conda = path:find "conda" or prefix and path:find(prefix .. "/", 1, true) == 1
    if is_conda and path:match "^.*/" ~= run.library:match "^.*/" then
      return path
    end
  end
  -- Every log names a temporary folder "comgr-...", which is no complaint about the library.
  local words = run.words:lower():gsub("comgr%-", "")
  local folder = prefix and prefix .. "/lib"
  local searched = ":" .. (case:variable "LD_LIBRARY_PATH" or ""):gsub("/%f[:\0]", "") .. ":"
  local is_suspect = folder
    and searched:find(":" .. folder .. ":", 1, true)
    and run.library:find(prefix, 1, true) ~= 1
  if
    is_suspect
    and words:find "comgr"
    and not words:find "/libamd_comgr"
    and not case.facts.comgr.checked
  then
    return folder .. "/libamd_comgr.so"
  end
  return nil
end

---@param case gpu.doctor.Case
local function shadowed_comgr(case)
  local comgr, runs, cards = case.facts.comgr, failures(case), case:cards_of "AMD"
  local found, run = comgr.found, runs[1]
  for _, other in ipairs(runs) do
    if not found then
      found, run = named_comgr(case, other), other
    end
  end
  if found and run and cards[1] then
    local prefix, path = case:variable "CONDA_PREFIX", case:variable "LD_LIBRARY_PATH"
    local is_conda = found:find "conda" or prefix and found:find(prefix .. "/", 1, true) == 1
    case:report {
      id = "amd-comgr-shadowed",
      message = ("ROCm fails, and gets %s libamd_comgr, its compiler library, in place of its \z
        own."):format(is_conda and "conda's" or "another installation's"),
      evidence = {
        (comgr.found and "The loader finds %s first." or "The failure points to %s."):format(found),
        comgr.own and ("ROCm's own is %s."):format(comgr.own),
        path and "LD_LIBRARY_PATH=" .. path,
        (run.words:gsub("\n+", "\n"):match "^%s*(.*%S)"),
      },
      fix = ("Take %s off LD_LIBRARY_PATH, or put ROCm's lib folder before it."):format(
        found:match "^(.*)/" or found
      )
        .. (
          is_conda
            and " Or leave conda's environment, or remove its copy:\n  conda remove rocm-comgr"
          or ""
        ),
      cards = cards,
      settles = true,
    }
  end
end

return { skipped_by_kfd, shadowed_comgr, override }

-- CUDA's and HIP's libraries, and any backend that a child can load and this program cannot.

local facts_format = require "gpu.doctor.facts"
local libraries = require "gpu.doctor.libraries"
local vendors = require "gpu.doctor.vendors"

local INSUFFICIENT_DRIVER = 35
local NEEDED = { cuda = "CUDA 11.2 (driver 460)", hip = "HIP 5.0" }

---@param case gpu.doctor.Case
---@param name string
---@return gpu.doctor.Draft?
local function failure(case, name)
  local run, title = case.facts.backends[name].listing, name:upper()
  if case.ending(run) then
    local others = name == "cuda" and "hip,opencl" or "cuda,opencl"
    local avoid = "This keeps programs from opening it:" .. case:setting("GPU_BACKENDS", others)
    return libraries.fatal(case, "The " .. title .. " driver", run, avoid)
  elseif not run.error or run.absent then
    return nil
  elseif run.error:find "too old" or run.code == INSUFFICIENT_DRIVER then
    return {
      id = "driver-too-old",
      message = ("The %s driver is too old: %s or later is needed."):format(title, NEEDED[name]),
      evidence = {
        run.error,
        run.library,
        run.version ~= "" and "Its version is " .. run.version .. ".",
      },
      fix = vendors.install(case.facts.system, vendors.OF_BACKEND[name]),
    }
  elseif run.library == "" then
    return libraries.unloadable(case, "library-unloadable", "The " .. title .. " driver", run.error)
  end
  return nil
end

---@param case gpu.doctor.Case
local function vendor_backends(case)
  for _, name in ipairs { "cuda", "hip" } do
    local vendor = vendors.OF_BACKEND[name]
    local draft = not case:is_settled(vendor) and failure(case, name)
    if draft then
      draft.cards = case:cards_of(vendor)
      -- NVIDIA's OpenCL is a layer over CUDA's library, and fails with it.
      draft.settles = name == "cuda" and draft.id ~= "wrong-bitness"
      case:report(draft)
    end
  end
end

---@param case gpu.doctor.Case
local function host_only(case)
  for _, name in ipairs(facts_format.BACKENDS) do
    local host, ids, cards = case.facts.backends[name].host, {}, {}
    for _, device in ipairs(case.devices) do
      if device.backend == name and not device.in_host then
        ids[#ids + 1], cards[#cards + 1] = device.id, device.card
      end
    end
    if ids[1] then
      local reason = host.error or host.skipped
      local is_clash = libraries.is_clash(reason)
      case:report {
        id = "library-unloadable",
        message = ("%s works in a new process, but not inside this program."):format(
          table.concat(ids, ", ")
        ),
        evidence = { reason },
        fix = is_clash
            and "The program has loaded another version of a library that the driver needs. \z
              Update or remove that copy, or load the driver's copy first with LD_PRELOAD."
          or "If the machine has changed since the program first looked, start the program again.",
        unknown = not is_clash,
        cards = cards,
        fault = true,
      }
    end
  end
end

return { vendor_backends, host_only }

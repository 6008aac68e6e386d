-- Runs the same specs on every route to every device that this process finds.
local busted = require "busted"
local gpu = require "gpu"
local sweep = require "spec.support.sweep"

local devices = {}

devices.all = gpu.devices { all = true }

-- Oclgrind and the stand-in CUDA card interpret kernels, far too slowly for large sizes.
function devices.is_simulated(device)
  return device.name:find "Oclgrind" ~= nil or device.name:find "Stand%-in" ~= nil
end

-- Mesa's CPU device leaves an item's loops after 65,535 steps, and is slow on large sizes.
function devices.has_short_loops(device)
  return device.name:find "^llvmpipe" ~= nil
end

function devices.is_intels_cpu(device)
  return device.type == "cpu" and device.driver:find "^Intel" ~= nil
end

function devices.is_card(device)
  return device.type == "gpu" and not devices.is_simulated(device)
end

-- A `wanted` for specs whose C is the same on every device, so that sanitizers need only one.
function devices.once_if_sanitized(device)
  return not os.getenv "GPU_SANITIZE" or device.backend == "cuda"
end

-- Where other devices run the same code, a short run gives a device only some of the files. Those
-- of spec/array go to the CPU and to the stand-in card in turns.
local function has_turn(device, file)
  local turn, is_array = 0, file:find "spec/array/" ~= nil
  for _, byte in ipairs { file:match("[^/]*$"):byte(1, -1) } do
    turn = turn + byte
  end
  if devices.is_card(device) or sweep.every_file then
    return true
  elseif device.backend == "hip" or device.name:find "Oclgrind" then
    return sweep.takes(turn + #device.backend, 4)
  end
  return not is_array or sweep.takes(turn + (device.backend == "cuda" and 1 or 0), 2)
end

-- `wanted` may leave out the devices that the specs do not concern.
function devices.each(define, wanted)
  assert(devices.all[1], tostring(gpu.backends()))
  local file = debug.getinfo(2, "S").source
  for _, device in ipairs(devices.all) do
    if has_turn(device, file) and (not wanted or wanted(device)) then
      busted.describe(("on %s (%s) #device"):format(device.id, device.name), function()
        if device.name:find "Oclgrind" then
          -- After each launch its race detector goes over every byte that is allocated.
          busted.before_each(function()
            collectgarbage()
            collectgarbage()
            device:trim()
          end)
        end
        define(device)
      end)
    end
  end
end

return devices

local compare = require "spec.compiler.differential"
local devices = require "spec.support.devices"
local sweep = require "spec.support.sweep"

-- Each pass and each device takes seeds of its own. A short run takes a fifth of them.
local COUNT = math.tointeger(tonumber(os.getenv "GPU_DIFFERENTIAL" or 100))
local first = ({ cuda = 1000000, hip = 2000000, intel = 3000000 })[os.getenv "GPU_PASS"] or 1

devices.each(function(device)
  local seed, count = first, device.name:find "Oclgrind" and COUNT // 5 or COUNT
  first = first + count
  if not sweep.long then
    count = count // 5
    seed = seed + sweep.seed % 5 * count
  end
  it(("%d generated functions give what the interpreter gives"):format(count), function()
    assert.same({}, compare(device, seed, count))
  end)
end, function(device)
  return device.f64
end)

local devices = require "spec.support.devices"
local programs = require "spec.array.fuse.programs"
local sweep = require "spec.support.sweep"

-- Nearly every program compiles kernels of its own.
local COUNT = math.tointeger(tonumber(os.getenv "GPU_FUSED_PROGRAMS" or sweep.size(2, 12)))

devices.each(function(device)
  it("gives the same results fused and plain in seeded random programs", function()
    for n = 1, COUNT do
      local seed = sweep.seed * COUNT + n
      local plain, fused = programs.outcomes(device, seed)
      assert.same(plain, fused, "seed " .. seed)
    end
  end)
end)

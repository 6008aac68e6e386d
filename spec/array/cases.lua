-- Specs that each compile a few kernels of their own, and that the devices therefore share.
local busted = require "busted"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"

-- Gives a function that adds a spec, which takes a device; and one that defines those for a device.
return function()
  local cases = {}
  local function add(name, run)
    cases[#cases + 1] = { name = name, run = run }
  end
  return add,
    function(device)
      for n, case in ipairs(cases) do
        if numpy.takes(device, n, 1) then
          busted.it(case.name, function()
            math.randomseed(n)
            gpu.randomseed(n)
            case.run(device)
          end)
        end
      end
    end
end

local check = require "spec.support.check"
local launch = require "spec.cluster.launch"
local scratch = require "spec.support.scratch"

describe("on several ranks and on one", function()
  local folder = scratch.folder(before_each, after_each)

  local function example(name, arguments)
    local script = scratch.quote(("%s/examples/%s.lua"):format(scratch.root, name))
    return ("lua5.4 %s %s"):format(script, arguments)
  end

  it("examples/cluster_heat.lua gives the plate of examples/heat.lua", function()
    local want = folder:run(example("heat", "13 40 one.npy"))
    local command = example("cluster_heat", "13 40 three.npy")
    assert.equal(want, (launch.try(folder, "MPICH", 3, command, "export GPU_NCCL=off")))
    assert.equal(folder:read "one.npy", folder:read "three.npy")
  end)

  it("examples/cluster_classifier.lua has the same losses #long", function()
    local command = example("cluster_classifier", "50")
    local outputs = { folder:run(command) }
    outputs[2] = launch.try(folder, "Open MPI", 2, command, "export GPU_NCCL=off")
    local losses = check.list(2, function(run)
      local first, last = outputs[run]:match "^step 1: loss (%S+)\nstep 50: loss (%S+)\n$"
      return { assert(tonumber(first), outputs[run]), tonumber(last) }
    end)
    assert.near(losses[1][1], losses[2][1], 2e-4)
    assert.near(losses[1][2], losses[2][2], 2e-3)
    assert.is_true(losses[2][2] < losses[2][1] / 2)
  end)
end)

-- The gradients of the examples that train, beside PyTorch's.
local devices = require "spec.support.devices"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

-- Runs an example up to its recording, takes its gradient there in a fused call, and prints how far
-- each part is from PyTorch's, as a share of that part's largest slope.
local SCRIPT = [[
local gpu = require "gpu"
local root, name = %q, %q
local grad, gradient, value = gpu.grad
function gpu.grad(f)
  return function(model, batch)
    gradient, value = gpu.fuse(grad(f))(model, batch)
    for key, buffer in pairs(model) do assert(buffer:save("model/" .. key .. ".npy")) end
    if batch then assert(batch:save "batch.npy") end
    for index = 1, 10 do
      local key, buffer = debug.getupvalue(f, index)
      if key == "points" or key == "labels" then assert(buffer:save(key .. ".npy")) end
    end
    for _, slope in pairs(gradient) do slope:keep() end
    value:keep()
    error("far enough", 0)
  end
end
function gpu.record(f) return f() end
arg = { [0] = ("%%s/examples/%%s.lua"):format(root, name), name == "transformer" and root .. "/LICENSE" or nil }
local _, reason = pcall(dofile, arg[0])
assert(reason == "far enough", reason)
assert(os.execute(("python3 '%%s/spec/array/grad/models.py' %%s"):format(root, name)))
print("loss", math.abs(value:item() / gpu.load("loss.npy"):item() - 1))
for key, slope in pairs(gradient) do
  local want = gpu.load("gradient/" .. key .. ".npy"):convert "f32"
  print(key, (slope - want):abs():max() / want:abs():max())
end
]]

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  for name, parts in pairs { classifier = 5, transformer = 12 } do
    it(("gives PyTorch's gradient in examples/%s.lua"):format(name), function()
      need(devices.is_card(device), "a card", true)
      local finds = [[python3 -c 'import importlib.util as u; exit(not u.find_spec("torch"))']]
      need(select(2, scratch.try(finds)), "PyTorch", true)
      local setup = "mkdir model gradient; export GPU_DEVICE=" .. device.id
      local output, count = folder:lua(SCRIPT:format(scratch.root, name), setup), 0
      for distance in output:gmatch "\t(%S+)\n" do
        count = count + 1
        assert(tonumber(distance) < 1e-4, output)
      end
      assert.equal(parts, count, output)
    end)
  end
end, function(device)
  return not devices.is_simulated(device)
end)

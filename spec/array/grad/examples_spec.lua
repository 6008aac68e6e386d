-- The examples that train. Each compiles about 60 kernels, so only a long run takes them.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  local function run(name, arguments)
    local script = scratch.quote(("%s/examples/%s.lua"):format(scratch.root, name))
    return folder:run(("GPU_DEVICE=%s lua5.4 %s %s"):format(device.id, script, arguments))
  end

  it("tells the arms of a spiral apart in examples/classifier.lua", function()
    local output = run("classifier", "200")
    check.contains(output, "step 200: loss")
    assert.is_true(tonumber(output:match "accuracy on new points: (%S+)") > 0.95, output)
  end)

  it("learns to repeat a line in examples/transformer.lua, whatever the file's form", function()
    local line = "Voilà: the quick brown fox jumps."
    folder:write("é saved.txt", "\u{FEFF}" .. (line .. "\r\n"):rep(20))
    local output = run("transformer", scratch.quote "é saved.txt" .. " 75")
    check.contains(output, "\n" .. line .. "\n")
    assert.is_nil(output:find "\r")
  end)
end, function(device)
  return sweep.long and not devices.is_simulated(device)
end)

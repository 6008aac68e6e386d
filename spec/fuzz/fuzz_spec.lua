-- A quick run of each target; or, for scripts/fuzz, a long run of the one in GPU_FUZZ.
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local QUICK = {
  npy = 2000,
  npz = 2000,
  safetensors = 2000,
  jpeg = 2000,
  cache = 1000,
  plan = 2000,
  verdict = 300,
  headers = 2000,
  facts = 200,
  preprocessor = 1000,
  translator = 300,
  bytecode = 1000,
  compiler = 300,
  einsum = 600,
}

-- AddressSanitizer reserves more addresses than any limit on them would allow. Each of PoCL's
-- threads counts against the limit, so they are few.
local CAP = os.getenv "GPU_SANITIZE" and "export ASAN_OPTIONS=$ASAN_OPTIONS:hard_rss_limit_mb=2048"
  or "ulimit -d 2097152"

local function fuzz(name, folder, seed, extent)
  need(package.searchpath("parsers", package.cpath), "scripts/test")
  local script = "%s\nPOCL_MAX_PTHREAD_COUNT=2 lua5.4 spec/fuzz/run.lua %s %s %s %s"
  local output, ended_well =
    scratch.try(script:format(CAP, name, scratch.quote(folder), seed, extent))
  assert(ended_well, ("%sThe last input is %s/input"):format(output, folder))
  assert(output:find " 0 faults\n$", output)
  return output
end

describe("fuzzing", function()
  local folder = scratch.folder(before_each, after_each)
  local chosen, seconds, seed = (os.getenv "GPU_FUZZ" or ""):match "(%S+) (%d+) (%d+)"

  if chosen then
    it(chosen .. " with the seed " .. seed, function()
      local kept = ("%s/fuzz/%s"):format(os.getenv "GPU_BUILD", chosen)
      scratch.run(("rm -rf %s && mkdir -p %s"):format(scratch.quote(kept), scratch.quote(kept)))
      io.write(fuzz(chosen, kept, seed, "seconds " .. seconds))
    end)
    return
  end

  for name in scratch.run("ls spec/fuzz/targets"):gmatch "(%S+)%.lua" do
    it(name .. " accepts some inputs and refuses others, with no fault", function()
      local output = fuzz(name, folder.location, 1, "inputs " .. QUICK[name])
      local accepted = tonumber(output:match "(%d+) accepted")
      assert(accepted > 0 and accepted < QUICK[name], output)
    end)
  end
end)

-- Pictures beside Pillow, and a large file beside plain reading.
local gpu = require "gpu"
local measure = require "bench.measure"

local folder, device = measure.build .. "/", assert(gpu.device())
local pillow = measure.command(("python3 bench/pictures.py '%s'"):format(folder))
local photograph, decoded = assert(gpu.load(folder .. "photograph.npy")), nil

local saving = measure.median(1, function()
  assert(photograph:save(folder .. "ours.png"))
end)
local share = #io.lines(folder .. "ours.png", "a")() / pillow.bytes
assert(share <= 1.1 and gpu.load(folder .. "ours.png"):eq(photograph):all())
measure.row {
  ("Saving a PNG, 4096², at %.2f of the size"):format(share),
  ours = saving,
  other = pillow.png,
  against = "Pillow",
  at_least = 1,
}

local loading = measure.median(5, function()
  decoded = assert(gpu.load(folder .. "photograph.jpg"))
  device:sync()
end)
assert(decoded and decoded:eq(gpu.load(folder .. "decoded.npy")):all())
measure.row {
  "Loading a JPEG, 4096²",
  ours = loading,
  other = pillow.jpeg,
  against = "Pillow",
  at_least = 1,
}

local path, weights = folder .. "weights.safetensors", gpu.random("f32", 1 << 28)
assert(gpu.save(path, { weights = weights }))
assert(os.execute(("sync '%s'"):format(path)))

---@param options string
local function dd(options)
  assert(os.execute(("dd if='%s' of=/dev/null status=none %s"):format(path, options)))
end

local FORGET = "iflag=nocache count=0" -- drops the file from the system's cache
local ours, plain = measure.median(3, function()
  dd(FORGET)
  local all = assert(gpu.load(path)) --[[@as table<string, gpu.Buffer>]]
  local loaded <close> = all.weights
  assert(loaded[#loaded] == weights[#weights])
end, function()
  dd(FORGET)
  dd "bs=4M"
end)
os.remove(path)
measure.row {
  "Loading a `.safetensors`, 1 GiB, from the disk",
  ours = ours,
  other = plain,
  against = "`dd`",
  bytes = weights.bytes,
  at_least = 0.9,
}

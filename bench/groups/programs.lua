-- Whole programs, beside torch.compile and jax.jit.
local gpu = require "gpu"
local measure = require "bench.measure"
local work = require "bench.programs.work"

local NAMES = { torch = "PyTorch", jax = "`jax.jit`" }
local ROWS = {
  { "formula", "`(x * x + y * y) ^ 0.5 * 0.5 + 1`, 2^26", 0.97, "torch", "jax" },
  { "softmax", "Softmax, 65536 × 1024", 0.97, "torch", "jax" },
  { "layer_norm", "Layer norm, 65536 × 1024", 0.97, "torch", "jax" },
  { "adam", "Adam, 4 × 2^24", 0.97, "torch", "jax" },
  { "small_adam", "Adam, the network's six buffers", 0.97, "torch", "jax" },
  { "replay", "The network's step, recorded", 1, "torch", "jax" },
  { "step", "The network's step, not recorded", 2.5, "torch" },
  { "attention", "Attention in `f16`, 16 × 2048 × 64", 1.1, "torch" },
}

local cold = ("GPU_CACHE=%s CUDA_CACHE_DISABLE=1 "):format(os.tmpname() .. ".cache")
local first = measure.command(cold .. "lua5.4 bench/programs/first.lua").step
local servers = { jax = measure.server "CUDA_CACHE_DISABLE=1 python3 bench/programs/peers.py jax" }
local theirs = servers.jax.ask "replay 1"
measure.row {
  "The network's first step",
  ours = first,
  other = theirs,
  against = NAMES.jax,
  at_least = 5,
}

-- The two compile at the same time.
servers.torch = measure.server "python3 bench/programs/peers.py torch"
for _, half in ipairs { "send", "receive" } do
  for _, row in ipairs(ROWS) do
    for _, peer in ipairs { table.unpack(row, 4) } do
      servers[peer][half](row[1] .. " 3")
    end
  end
end

for _, row in ipairs(ROWS) do
  local call, repeats = work[row[1]](), 50
  local batch = measure.timer(function()
    for _ = 1, repeats do
      call()
    end
    gpu.sync()
  end)
  for _, peer in ipairs { table.unpack(row, 4) } do
    local ours, other = measure.median_round(15, batch, function()
      return servers[peer].ask(row[1] .. " " .. repeats)
    end)
    local against = peer == "torch" and row[3] < 1 and "`torch.compile`" or NAMES[peer]
    measure.row {
      row[2],
      ours = ours / repeats,
      other = other / repeats,
      against = against,
      at_least = row[3],
    }
  end
end

for _, server in pairs(servers) do
  server.close()
end

---@param path string
---@return table<string, integer> lines of each program that are not blank
local function count_lines(path)
  local counts, name = {}, nil
  for line in io.lines(path) do
    local starts = line:match "program: (%S+)"
    name = starts or name
    if name and not starts and line:find "%S" then
      counts[name] = (counts[name] or 0) + 1
    end
  end
  counts.network = counts.network + counts.adam
  return counts
end

local ours, other = count_lines "bench/programs/gpu.lua", count_lines "bench/programs/pytorch.py"
for _, name in ipairs { "formula", "softmax", "layer_norm", "attention", "adam", "network" } do
  local title = ("Lines of `%s`"):format(name)
  measure.row {
    title,
    ours = ours[name],
    other = other[name],
    unit = "lines",
    against = "PyTorch",
    at_most = 1.3,
  }
end

-- CuPy and PyTorch, through peers.py.
local measure = require "bench.measure"

local peers = {}

local NAMES = { "cupy", "torch" }

---@type table<string, number>[]
local large = {}

---Work that the card bounds is timed apart.
---@param name string
---@return number seconds of the faster of the two
---@return number seconds of CuPy
function peers.apart(name)
  for index, peer in ipairs(NAMES) do
    large[index] = large[index] or measure.command("python3 bench/peers.py " .. peer .. " large")
  end
  return math.min(large[1][name], large[2][name]), large[1][name]
end

---@return string the processors that this thread may use, as a list for taskset
local function processors()
  return (assert(io.lines("/proc/self/status", "a")()):match "Cpus_allowed_list:%s*(%S+)")
end

---@param list string
local function keep_to(list)
  assert(os.execute(("taskset -cp %s $PPID >/dev/null"):format(list)))
end

local ALL = processors()
local ONE = ALL:match "%d+$"

---@type table<string, bench.Server>
local servers = {}

---@param peer string
---@param name string
---@return number seconds of one batch
local function ask(peer, name)
  servers[peer] = servers[peer]
    or measure.server(("python3 bench/peers.py %s serve %s"):format(peer, ONE))
  return servers[peer].ask(name)
end

---Work that the host bounds takes turns with each peer's, on one processor.
---@param name string
---@param count integer of rounds
---@param batch fun() as much work as the peers' batch of that name
---@return number ours
---@return number seconds of the peer beside which ours does worse
function peers.in_turns(name, count, batch)
  local worst
  for _, peer in ipairs(NAMES) do
    ask(peer, name)
    keep_to(ONE)
    local ours, other = measure.median_round(count, measure.timer(batch), function()
      return ask(peer, name)
    end)
    keep_to(ALL)
    worst = worst and worst[1] / worst[2] > ours / other and worst or { ours, other }
  end
  return worst[1], worst[2]
end

---@return number seconds of one launch in CuPy
function peers.launch()
  local seconds = {}
  for round = 0, 51 do
    seconds[round] = ask("cupy", "launch") / 1000
  end
  return measure.middle(seconds)
end

return peers

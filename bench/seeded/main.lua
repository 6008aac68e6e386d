-- Runs the cases of a seed beside the peers. It prints them all, with the profile of each that is
-- slower, and a summary. Start it with bench/run. With a SHARE such as 3/8 it only runs its part of
-- them once, to fill the caches of compiled kernels.
--   bench/seeded/main.lua cuda|cpu SEED COUNT [SHARE]
local cases = require "bench.seeded.cases"
local gpu = require "gpu"
local json = dofile "lua/gpu/json.lua"
local measure = require "bench.measure"
local operands = require "bench.seeded.operands"
local summary = require "bench.seeded.summary"

local on_cpu, seed, count = arg[1] == "cpu", math.tointeger(arg[2]), math.tointeger(arg[3])
assert(seed and count, "usage: bench/seeded/main.lua cuda|cpu SEED COUNT [SHARE]")
local share, shares = (arg[4] or ""):match "(%d+)/(%d+)"
local device, opencl = assert(gpu.device(arg[1])), not on_cpu and assert(gpu.device "opencl")

local ROUNDS, BATCH = 5, 1e-3 -- seconds of calls before each wait
local WARM_UP = 0.04 -- seconds
local TOLERANCE = { f16 = 0.03, bf16 = 0.1 }

local pipe = os.tmpname()
assert(os.remove(pipe) and os.execute("mkfifo " .. pipe))
local PEERS = on_cpu and { "numpy" } or share and { "cupy" } or { "cupy", "torch" }
local command = ("%s bench/seeded/peers.py %s >%s"):format(
  os.getenv "PYTHON" or "python3",
  table.concat(PEERS, ","),
  pipe
)
local requests, answers = assert(io.popen(command, "w")), assert(io.open(pipe))
os.remove(pipe)

---@param request table
---@return table answer
local function ask(request)
  requests:write((json.encode(request):gsub("\n", " ")), "\n"):flush()
  return json.decode(assert(answers:read(), "the peers have ended"))
end

---@param result gpu.Buffer|number
---@return number[] checksum its count, a weighted sum and its size, as peers.py has them
local function checksum(result)
  if type(result) == "number" then
    return { 1, result, math.abs(result) }
  end
  local flat = (result.type:find "^c" and result:real() or result):convert("f64"):reshape(-1)
  return { #flat, flat:dot(flat.device:range("i64", 0, #flat - 1) % 7 + 1), flat:norm(1) }
end

---@param case bench.Case
---@param ours number[]
---@param theirs any
---@return boolean
local function agrees(case, ours, theirs)
  local tolerance = case.work.random and 40 / math.sqrt(ours[1]) or TOLERANCE[case.type] or 2e-3
  return type(theirs) == "table"
    and ours[1] == theirs[1]
    and math.abs(ours[2] - theirs[2]) <= tolerance * (math.max(ours[3], theirs[3]) + 1e-3)
end

---@param case bench.Case
---@param on gpu.Device
---@return fun(calls: integer): number timer
---@return number[] checksum of its first call
local function begin(case, on)
  local names = { gpu = gpu, select = select, device = on, type = case.type, d = case.d }
  for _, operand in ipairs(case.operands) do
    names[operand.name] = operands.make(operand, on)
  end
  local run = assert(load("return " .. cases.source(case, "lua"), "=case", "t", names))
  local sum = checksum(run())
  collectgarbage()
  -- Dropped results come back to the pool at a collection, so it takes some calls to fill.
  local start, calls = gpu.clock(), 0
  while
    not share
    and (gpu.clock() < start + WARM_UP or calls < 12 and gpu.clock() < start + 10 * WARM_UP)
  do
    run()
    calls = calls + 1
    if calls & calls - 1 == 0 then
      on:sync()
    end
  end
  return function(batch)
    on:sync()
    start = gpu.clock()
    for _ = 1, batch do
      run()
    end
    on:sync()
    return gpu.clock() - start
  end,
    sum
end

---The timers take turns. One that is three times as slow as a rival is not timed again.
---@param timers table<string, fun(calls: integer): number>
---@return table<string, number> seconds of one call
local function race(timers)
  local calls, samples, seconds, best = {}, {}, {}, math.huge
  for name, timer in pairs(timers) do
    seconds[name] = timer(1)
    seconds[name] = seconds[name] < 0.1 and timer(2) / 2 or seconds[name]
    calls[name], samples[name] = math.min(math.ceil(BATCH / seconds[name]), 100), {}
    best = (name == "ours" or name == "opencl") and best or math.min(best, seconds[name])
  end
  for _ = 1, ROUNDS do
    for name, timer in pairs(timers) do
      if name == "ours" or name == "opencl" or seconds[name] < math.max(3 * best, BATCH) then
        table.insert(samples[name], timer(calls[name]) / calls[name])
      end
    end
  end
  for name, list in pairs(samples) do
    seconds[name] = list[1] and measure.middle(list) or seconds[name]
  end
  return seconds
end

---@param case bench.Case
---@return bench.Outcome?
local function run(case)
  local sent = {
    type = case.type,
    d = case.d,
    operands = case.operands,
    shift = case.work.positions and 1 or 0,
  }
  sent.xp, sent.torch = cases.source(case, "xp"), cases.source(case, "torch")
  local theirs, timer, sum = ask { case = sent }, begin(case, device)
  local timers, right = { ours = timer }, false
  for _, peer in ipairs(PEERS) do
    right = right or agrees(case, sum, theirs[peer])
    timers[peer] = type(theirs[peer]) == "table"
        and function(calls)
          return ask({ peer = peer, calls = calls })[1]
        end
      or nil
  end
  if opencl and case.count >= 1 << 24 and not summary.ON_LIBRARIES[case.work.family] then
    local other
    timers.opencl, other = begin(case, opencl)
    right = right and agrees(case, sum, other)
  end
  if share then
    return nil
  end
  local outcome = { family = case.work.family, label = cases.label(case), seconds = race(timers) }
  for _, peer in ipairs(PEERS) do
    local faster = outcome.seconds[peer]
      and outcome.seconds[peer] < (outcome.seconds[outcome.peer] or math.huge)
    outcome.peer = faster and peer or outcome.peer
  end
  assert(outcome.peer, "no peer runs it: " .. json.encode(theirs))
  assert(
    right,
    "the results differ: " .. json.encode({ ours = sum, theirs = theirs }):gsub("%s+", " ")
  )
  if summary.speed(outcome) < 1 then
    print(gpu.profile(timer, 1))
  end
  return outcome
end

local outcomes, failures = {}, 0
for n, case in ipairs(cases.draw(seed, count, on_cpu)) do
  if not share or n % math.tointeger(shares) == math.tointeger(share) then
    local done, outcome = pcall(run, case)
    if not done and not share then
      failures = failures + 1
      print(("FAILED %s: %s"):format(cases.label(case), outcome))
    elseif done and outcome then
      outcomes[#outcomes + 1] = outcome
      print(summary.line(outcome))
    end
    io.flush()
    collectgarbage()
    device:trim()
  end
end
requests:close()
if not share then
  local text, met, groups = summary.text(outcomes, on_cpu)
  text = ("On %s, with seed %d, %d cases ran and %d failed:\n\n%s"):format(
    device.name,
    seed,
    #outcomes,
    failures,
    text
  )
  print("\n" .. text)
  local kept = json.encode { text = text, groups = groups }
  assert(io.open(("%s/seeded-%s.json"):format(measure.build, arg[1]), "w")):write(kept):close()
  os.exit(met and failures == 0, true)
end

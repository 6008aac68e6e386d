-- The seeded benchmark's results as Markdown, held against their targets.
local report = require "bench.report"

---@class bench.Outcome
---@field family string
---@field label string
---@field seconds table<string, number> of ours, of each peer, and of ours through OpenCL
---@field peer string the fastest

---@class bench.Speeds
---@field name string
---@field target number|false of their geometric mean
---@field mean number
---@field speeds number[]

local summary = {}

---The families that run in the vendor's library, as they do in the peers.
summary.ON_LIBRARIES = { Products = true, Transforms = true, Solvers = true }

local WORST = 8
local NAMES = { cupy = "CuPy", torch = "PyTorch", numpy = "NumPy" }

---@param outcome bench.Outcome
---@return number
function summary.speed(outcome)
  return outcome.seconds[outcome.peer] / outcome.seconds.ours
end

---@param outcome bench.Outcome
---@return string
function summary.line(outcome)
  local seconds = outcome.seconds
  return ("| %s | %s%s | %s: %s | %.2f |"):format(
    outcome.label,
    report.figure(seconds.ours),
    seconds.opencl and "; OpenCL: " .. report.figure(seconds.opencl) or "",
    NAMES[outcome.peer],
    report.figure(seconds[outcome.peer]),
    summary.speed(outcome)
  )
end

---@param outcomes bench.Outcome[]
---@param on_cpu boolean
---@return bench.Speeds[] groups each family, all cases, and then those on OpenCL
local function gather(outcomes, on_cpu)
  local groups, named = {}, {}
  local function count(name, target, speed)
    if not named[name] then
      named[name] = { name = name, target = target, speeds = {} }
      table.insert(groups, named[name])
    end
    table.insert(named[name].speeds, speed)
  end
  for _, outcome in ipairs(outcomes) do
    local target = not on_cpu and (summary.ON_LIBRARIES[outcome.family] and 0.95 or 1)
    count(outcome.family, target, summary.speed(outcome))
  end
  for _, outcome in ipairs(outcomes) do
    count("**All**", on_cpu and 1 or 1.25, summary.speed(outcome))
  end
  for _, outcome in ipairs(outcomes) do
    local seconds = outcome.seconds
    if seconds.opencl then
      count("OpenCL beside CUDA, from 2^24 elements", 0.85, seconds.ours / seconds.opencl)
    end
  end
  for _, group in ipairs(groups) do
    group.mean = 1
    for _, speed in ipairs(group.speeds) do
      group.mean = group.mean * speed ^ (1 / #group.speeds)
    end
  end
  return groups
end

---@param outcomes bench.Outcome[]
---@param on_cpu boolean
---@return string text
---@return boolean met whether every target is
---@return bench.Speeds[] groups
function summary.text(outcomes, on_cpu)
  local lines = {
    "| Cases | How many | Geometric mean | Target | Least | Under 0.8 |",
    "|---|---|---|---|---|---|",
  }
  local groups, met = gather(outcomes, on_cpu), true
  for _, group in ipairs(groups) do
    local under = 0
    for _, speed in ipairs(group.speeds) do
      under = under + (speed < 0.8 and 1 or 0)
    end
    local missed = group.mean < (group.target or 0)
    local slow = group.name == "**All**" and not on_cpu and under > 0
    local target = group.target and "≥ " .. group.target .. (missed and " **missed**" or "") or ""
    met = met and not missed and not slow
    lines[#lines + 1] = ("| %s | %d | %.2f | %s | %.2f | %d%s |"):format(
      group.name,
      #group.speeds,
      group.mean,
      target,
      math.min(table.unpack(group.speeds)),
      under,
      slow and ", where the target is 0: **missed**" or ""
    )
  end
  table.sort(outcomes, function(a, b)
    return summary.speed(a) < summary.speed(b)
  end)
  lines[#lines + 1] = "\n| The worst cases | gpu | Peer | Speed |\n|---|---|---|---|"
  for index = 1, math.min(on_cpu and WORST // 2 or WORST, #outcomes) do
    lines[#lines + 1] = summary.line(outcomes[index])
  end
  return table.concat(lines, "\n") .. "\n", met, groups
end

return summary

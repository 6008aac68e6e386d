-- The seeded benchmark's results as Markdown, held against their targets.
local report = require "bench.report"

---@class bench.Outcome
---@field family string
---@field label string
---@field seconds table<string, number> of ours, of each peer, and of ours through OpenCL
---@field peer string the fastest

local summary = {}

local WORST = 8
local NAMES = { cupy = "CuPy", torch = "PyTorch", numpy = "NumPy" }

---@param outcome bench.Outcome
---@return number
local function speed(outcome)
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
    speed(outcome)
  )
end

---@param outcomes bench.Outcome[]
---@param on_cpu boolean
---@return string text
---@return boolean met whether every target is
function summary.text(outcomes, on_cpu)
  local lines = {
    "| Cases | How many | Geometric mean | Target | Least | Under 0.8 |",
    "|---|---|---|---|---|---|",
  }
  local groups, order, met = {}, {}, true
  local function count(name, target, ratio)
    groups[name] = groups[name] or { target = target }
    order[#order + 1] = not groups[name][1] and name or nil
    table.insert(groups[name], ratio)
  end
  for _, outcome in ipairs(outcomes) do
    count(
      outcome.family,
      not on_cpu and (outcome.family == "Products" and 0.95 or 1),
      speed(outcome)
    )
  end
  for _, outcome in ipairs(outcomes) do
    count("**All**", on_cpu and 1 or 1.25, speed(outcome))
  end
  for _, outcome in ipairs(outcomes) do
    if outcome.seconds.opencl then
      count(
        "OpenCL beside CUDA, from 2^24 elements",
        0.85,
        outcome.seconds.ours / outcome.seconds.opencl
      )
    end
  end
  for _, name in ipairs(order) do
    local ratios, logs, under = groups[name], 0, 0
    for _, ratio in ipairs(ratios) do
      logs, under = logs + math.log(ratio), under + (ratio < 0.8 and 1 or 0)
    end
    local mean, bounded = math.exp(logs / #ratios), name == "**All**" and not on_cpu
    local missed, slow = mean < (ratios.target or 0), bounded and under > 0
    local target = ratios.target and "≥ " .. ratios.target .. (missed and " **missed**" or "")
      or ""
    met = met and not missed and not slow
    lines[#lines + 1] = ("| %s | %d | %.2f | %s | %.2f | %d%s |"):format(
      name,
      #ratios,
      mean,
      target,
      math.min(table.unpack(ratios)),
      under,
      slow and ", where the target is 0: **missed**" or ""
    )
  end
  table.sort(outcomes, function(a, b)
    return speed(a) < speed(b)
  end)
  lines[#lines + 1] = "\n| The worst cases | gpu | Peer | Speed |\n|---|---|---|---|"
  for index = 1, math.min(on_cpu and WORST // 2 or WORST, #outcomes) do
    lines[#lines + 1] = summary.line(outcomes[index])
  end
  return table.concat(lines, "\n") .. "\n", met
end

return summary

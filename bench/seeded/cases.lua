-- The cases that a seed stands for.
local operands = require "bench.seeded.operands"
local works = require "bench.seeded.work"

---@class bench.Case
---@field work bench.Work
---@field type string
---@field shape integer[]
---@field count integer
---@field d integer
---@field operands bench.Operand[]
---@field [string] any what a work's `$name` stands for

local cases = {}

---@param work bench.Work
---@param most integer bits of the largest count
---@return bench.Case
local function draw(work, most)
  local rank = math.random(work.least_rank or 1, work.most_rank or 4)
  local bits, cuts = math.random() * (most - math.log(work.growth or 1, 2)), { 0, 1 }
  for _ = 2, rank do
    cuts[#cuts + 1] = math.random()
  end
  table.sort(cuts)
  local case = { work = work, type = work.types[math.random(#work.types)], shape = {}, count = 1 }
  for d = 1, rank do
    case.shape[d] = operands.round(2 ^ (bits * (cuts[d + 1] - cuts[d])))
    case.count = case.count * case.shape[d]
  end
  case.d, case.operands = math.random(rank), {}
  if not work.bare then
    operands.add(case, "a", case.type, case.shape, work.values)
  end
  if work.with then
    work.with(case)
  end
  return case
end

---The families take turns, and so do the works within each.
---@param seed integer
---@param count integer
---@param on_cpu boolean only what NumPy can do, with 2^20 to 2^24 elements
---@return bench.Case[]
function cases.draw(seed, count, on_cpu)
  math.randomseed(seed)
  local families, named, drawn = {}, {}, {}
  for _, work in ipairs(works) do
    if work.xp and not work.small or not on_cpu then
      named[work.family] = named[work.family] or {}
      families[#families + 1] = not named[work.family][1] and named[work.family] or nil
      table.insert(named[work.family], math.random(#named[work.family] + 1), work)
    end
  end
  for n = 0, count - 1 do
    local family = families[n % #families + 1]
    repeat
      local case = draw(family[n // #families % #family + 1], on_cpu and 24 or 28)
      drawn[n + 1] = case
    until not on_cpu or case.type ~= "bf16" and case.count >= 1 << 20 and case.count <= 1 << 24
  end
  return drawn
end

---@param case bench.Case
---@param language "lua"|"xp"|"torch"
---@return string|false
function cases.source(case, language)
  return case.work[language] and (case.work[language]:gsub("%$(%a+)", case))
end

---@param case bench.Case
---@return string
function cases.label(case)
  local source = (cases.source(case, "lua") --[[@as string]])
    :gsub("%f[%w]d%f[^%w]", case.d)
    :gsub("type", case.type)
  local parts = { "`" .. source:gsub("^%((.*)%)$", "%1") .. "`" }
  for _, operand in ipairs(case.operands) do
    local shape = table.concat(operand.shape, "][")
    local hot = operand.values == "hot" and ", mostly one" or ""
    parts[#parts + 1] = ("%s %s `%s[%s]`%s"):format(
      operand.name,
      operand.layout,
      operand.type,
      shape,
      hot
    )
  end
  return table.concat(parts, "; ")
end

return cases

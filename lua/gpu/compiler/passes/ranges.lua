-- The least and the most that each integer can be, and from those the C type that holds it.

local Graph = require "gpu.compiler.ir.graph"
local elements = require "gpu.compiler.ir.elements"

local ranges = {}

local LEAST, MOST = math.mininteger, math.maxinteger
local INT, UINT = elements.i32, elements.u32
local SAFE = 9.2e18 -- below 2^63 by more than a float's error
local RECENT_FACTS = 32

-- Where a growing range stops next, so that a loop is settled in a few passes.
local FLOORS = { 1, 0, -Graph.NARROW, INT.least, LEAST }
local CEILINGS = { Graph.NARROW, INT.most, UINT.most, MOST }

---@param value gpu.compiler.Value
---@return integer least
---@return integer most
local function range(value)
  if value.op == "constant" then
    return value.constant, value.constant
  end
  return value.least or LEAST, value.most or MOST
end

---Calls `use` for each recent fact about a value, with how the value stands to the other side.
---@param value gpu.compiler.Value
---@param facts? gpu.compiler.Fact
---@param use fun(relation: string, other: gpu.compiler.Value, fact: gpu.compiler.Fact)
function ranges.each_fact(value, facts, use)
  local found = {}
  for _ = 1, value.op ~= "constant" and RECENT_FACTS or 0 do
    if not facts then
      break
    elseif facts.left.number == value.number or facts.right.number == value.number then
      found[#found + 1] = facts
    end
    facts = facts.parent
  end
  for index = #found, 1, -1 do
    local fact = found[index]
    if fact.left.number == value.number then
      use(fact.relation, fact.right, fact)
    else
      use((fact.relation:gsub("l", "g")), fact.left, fact)
    end
  end
end

---@param value gpu.compiler.Value
---@param facts? gpu.compiler.Fact
---@return integer least
---@return integer most
function ranges.at(value, facts)
  local least, most = range(value)
  if facts then
    ranges.each_fact(value, facts, function(relation, other)
      local low, high = range(other)
      if relation == "ne" then
        least = low == high and least == low and least < most and least + 1 or least
        most = low == high and most == high and least < most and most - 1 or most
        return
      end
      high = relation == "lt" and high > LEAST and high - 1 or high
      low = relation == "gt" and low < MOST and low + 1 or low
      most = relation:find("^[le]") and math.max(least, math.min(most, high)) or most
      least = relation:find("^[ge]") and math.min(most, math.max(least, low)) or least
    end)
  end
  return least, most
end

---@param operation fun(x: number, y: number): any
---@return fun(a: integer, b: integer, c: integer, d: integer): integer?, integer?
local function by_corners(operation)
  return function(a, b, c, d)
    local least, most = MOST, LEAST
    for corner = 0, 3 do
      local x, y = corner < 2 and a or b, corner % 2 == 0 and c or d
      if math.abs(operation(x + 0.0, y)) > SAFE then
        return nil
      end
      least, most = math.min(least, operation(x, y)), math.max(most, operation(x, y))
    end
    return least, most
  end
end

---@param a integer
---@param b integer
---@param c integer
---@param d integer
---@return integer? least
---@return integer? most
local function bits(a, b, c, d)
  local mask = 0
  while mask < math.max(b, d, ~a, ~c) do
    mask = mask << 1 | 1
  end
  return (a < 0 or c < 0) and ~mask or 0, mask
end

---Each takes the ranges of two operands, and gives nothing where the result can be any integer.
---@type table<string, fun(a: integer, b: integer, c: integer, d: integer): integer?, integer?>
local RULES = { bor = bits, bxor = bits }

RULES.add = by_corners(function(x, y)
  return x + y
end)
RULES.sub = by_corners(function(x, y)
  return x - y
end)
RULES.mul = by_corners(function(x, y)
  return x * y
end)
local divide = by_corners(function(x, y)
  return x // y
end)

function RULES.idiv(a, b, c, d)
  if c > 0 then
    return divide(a, b, c, d)
  elseif a > LEAST then
    return a >= 0 and c == 0 and 0 or -math.max(-a, b), math.max(-a, b)
  end
end

function RULES.mod(_, _, c, d)
  return c < 0 and c + 1 or 0, d > 0 and d - 1 or 0
end

function RULES.remainder(a, b)
  return math.min(a, 0), math.max(b, 0)
end

function RULES.band(a, b, c, d)
  if a < 0 and c < 0 then
    return bits(a, b, c, d)
  end
  return 0, math.min(a >= 0 and b or MOST, c >= 0 and d or MOST)
end

function RULES.shl(a, b, c, d)
  if c >= 0 and d < 63 then
    return RULES.mul(a, b, 1 << c, 1 << d)
  end
end

function RULES.shr(a, b, c, d)
  if a >= 0 and c >= 0 then
    return a >> d, b >> c
  elseif c > 0 then
    return 0, -1 >> c
  end
end

function RULES.min(a, b, c, d)
  return math.min(a, c), math.min(b, d)
end

function RULES.max(a, b, c, d)
  return math.max(a, c), math.max(b, d)
end

function RULES.random(a, _, _, d)
  return a, math.max(a, d)
end

---@param value gpu.compiler.Value
---@param largest integer of a size
---@return integer? least
---@return integer? most
local function compute(value, largest)
  local op, facts = value.op, value.facts
  if RULES[op] then
    local a, b = ranges.at(value[1], facts)
    return RULES[op](a, b, ranges.at(value[2], facts))
  elseif op == "load" or op == "atomic" or op == "unpack" or op == "operand" or op == "channel" then
    local element = elements[value.element or value[1].element]
    return element.least, element.most
  elseif
    op == "position"
    or op == "stride"
    or op == "record"
    or op == "offset"
    or op == "search"
  then
    return 0, largest
  elseif op == "item" or op == "group_id" or op == "group_index" then
    return 1, op == "group_index" and value.group.most or largest
  elseif op == "advance" then
    return range(value[1])
  elseif op == "abs" then
    local a, b = ranges.at(value[1], facts)
    return a > LEAST and 0 or nil, a > LEAST and math.max(-a, b) or nil
  elseif op == "select" or op == "counter" then
    local a, b = ranges.at(value[2], facts)
    local c, d = ranges.at(value[3], facts)
    local low, high = 0, 0
    if op == "counter" then
      low, high = ranges.at(value[4], facts)
    end
    if low > 0 then
      return a, math.max(a, d)
    end
    return high < 0 and math.min(b, c) or math.min(a, c), high < 0 and b or math.max(b, d)
  end
end

---@param phi gpu.compiler.Value
---@return boolean changed whether it is a loop's, and the loop must be looked at again
local function update_phi(phi)
  local least, most, block = MOST, LEAST, phi.block
  for position = 1, block.loops and not phi.least and 1 or #phi do
    local low, high = ranges.at(phi[position], block.sources[position].facts)
    least, most = math.min(least, low), math.max(most, high)
  end
  if not block.loops or not phi.least then
    phi.least, phi.most = least, most
    return block.loops
  end
  local changed = least < phi.least or most > phi.most
  for index = 1, #FLOORS do
    phi.least = least < phi.least and FLOORS[index] <= least and FLOORS[index] or phi.least
  end
  for index = 1, #CEILINGS do
    phi.most = most > phi.most and CEILINGS[index] >= most and CEILINGS[index] or phi.most
  end
  return changed
end

---@param value gpu.compiler.Value an integer
---@return "int"|"uint"|"long"
function ranges.type_of(value)
  local least, most = range(value)
  return value.only_low_bits and "uint"
    or least >= INT.least and most <= INT.most and "int"
    or least >= 0 and most <= UINT.most and "uint"
    or "long"
end

---Sets `least` and `most` of every integer.
---@param graph gpu.compiler.Graph
function ranges.analyze(graph)
  local largest = graph.wide and 1 << 62 or Graph.NARROW
  for _, input in pairs(graph.reader.inputs) do
    if input.is_size or input.is_stride then
      input.least, input.most = input.is_size and 0 or -largest, largest
    end
  end
  repeat
    local changed = false
    for _, block in ipairs(graph.blocks) do
      for _, phi in ipairs(block.phis) do
        changed = phi.kind == "integer" and update_phi(phi) or changed
      end
      for _, value in ipairs(block) do
        if value.kind == "integer" then
          local least, most = compute(value, largest)
          value.least, value.most = least or LEAST, most or MOST
        end
      end
    end
  until not changed
end

---@param condition gpu.compiler.Value
---@param facts? gpu.compiler.Fact
---@return boolean holds whether the ranges alone make it true
function ranges.proves(condition, facts)
  local inner = condition[1]
  if condition.op == "between" then
    local least, most = ranges.at(inner, facts)
    return least >= condition[2].constant and most <= ranges.at(condition[3], facts)
  elseif condition.op == "not" and inner.op == "eq" then
    if inner[1].kind == "integer" and inner[2].kind == "integer" then
      local a, b = ranges.at(inner[1], facts)
      local c, d = ranges.at(inner[2], facts)
      return b < c or d < a
    end
  end
  return false
end

return ranges

-- Moves checks from the device to the launch. Where an index is made of the item's own indices,
-- loop counters and the launch's integers, a small program of interval arithmetic, run by
-- src/core/program/bounds.c, can show that no item will fail. The same program sizes shared memory.

local ranges = require "gpu.compiler.passes.ranges"

---@class gpu.compiler.Bound
---@field op string
---@field a integer an earlier step, counted from 1; or a word; or the low end of a constant
---@field b integer
---@field low boolean whether its low end is likely to be near enough to prove something
---@field high boolean
---@field exact? boolean it is one number at each launch
---@field bounded? boolean
---@field position? integer in the program

---Its three lists of sites ask for inference to be run again.
---@class gpu.compiler.Claims
---@field steps table[]
---@field claims table[]
---@field outgrown table<string, true>[] of tables that a loop may write past
---@field unused string[] of reads that may be outside, and whose results may not be used
---@field floated string[] of operations whose integers may outgrow a double
---@field renumbers boolean a broken claim led to those, so the next run may number claims anew

local ARITHMETIC =
  { add = true, sub = true, mul = true, idiv = true, mod = true, min = true, max = true }
local NEAR, EXACT = 1 << 16, 1 << 52
local MOST_STEPS = 1000
-- How many values one check may visit, and how many all the checks that pass that limit may.
local MOST_VISITS, MOST_IN_ALL = 200, 20000

local Bounds = {}
Bounds.__index = Bounds

---@param op string
---@param a any
---@param b any
---@param low boolean
---@param high boolean
---@return gpu.compiler.Bound
function Bounds:step(op, a, b, low, high)
  local key = ("%s %s %s"):format(op, a, b)
  self.known[key] = self.known[key] or { op = op, a = a, b = b, low = low, high = high }
  return self.known[key]
end

---@param least integer
---@param most integer
---@return gpu.compiler.Bound
function Bounds:constant(least, most)
  local same = least == most
  local step = self:step("constant", least, most, same or least > -NEAR, same or most < NEAR)
  step.exact = same and least > -EXACT and least < EXACT
  return step
end

---@param op string
---@param a gpu.compiler.Bound
---@param b gpu.compiler.Bound
---@return gpu.compiler.Bound
function Bounds:combine(op, a, b)
  local low, high = a.low and b.low, a.high and b.high
  if op == "min" or op == "below" then
    low, high = op == "min" and low or op == "below" and a.low, a.high or b.high
  elseif op == "max" or op == "above" then
    low, high = a.low or b.low, op == "max" and high or op == "above" and a.high
  elseif op == "span" then
    low, high = a.low, b.high
  elseif op == "except" then
    low, high = a.low, a.high
  elseif op == "mod" then
    low, high = b.low, b.high
  elseif op ~= "hull" then
    low, high = low and high, low and high
  end
  local step = self:step(op, a, b, low, high)
  step.exact = (ARITHMETIC[op] or op == "size") and a.exact and b.exact
  return step
end

---@param value gpu.compiler.Value
---@param facts? gpu.compiler.Fact
---@return gpu.compiler.Bound
function Bounds:of_operation(value, facts)
  local op, one = value.op, self:constant(1, 1)
  if op == "input" then
    local step = self:step("word", value.word, 0, true, true)
    step.exact = true
    return step
  elseif ARITHMETIC[op] then
    return self:combine(op, self:of(value[1], facts), self:of(value[2], facts))
  elseif (op == "shl" or op == "shr") and (value[2].constant or -1) & ~31 == 0 then
    local scale = 1 << value[2].constant
    if op == "shl" or ranges.at(value[1], facts) >= 0 then
      return self:combine(
        op == "shl" and "mul" or "idiv",
        self:of(value[1], facts),
        self:constant(scale, scale)
      )
    end
  elseif op == "item" or op == "group_index" then
    return self:combine("span", one, self:of(op == "item" and value.size or value.group))
  elseif op == "group_id" then
    local before = self:combine("sub", self:of(value.size), one)
    return self:combine(
      "span",
      one,
      self:combine("add", self:combine("idiv", before, self:of(value.group)), one)
    )
  elseif op == "select" then
    return self:combine("hull", self:of(value[2], facts), self:of(value[3], facts))
  elseif op == "counter" then
    local first, last = self:of(value[2], facts), self:of(value[3], facts)
    local low, high = ranges.at(value[4], facts)
    local rising, falling = self:combine("span", first, last), self:combine("span", last, first)
    return low > 0 and rising or high < 0 and falling or self:combine("hull", first, last)
  elseif op == "phi" and not value.block.loops then
    local hull
    for position, operand in ipairs(value) do
      local step = self:of(operand, value.block.sources[position].facts)
      hull = hull and self:combine("hull", hull, step) or step
    end
    return hull
  end
  return self:constant(ranges.at(value))
end

---@param value gpu.compiler.Value an integer
---@param facts? gpu.compiler.Fact
---@return gpu.compiler.Bound
function Bounds:of(value, facts)
  self.visits = self.visits + 1
  if self.visits > MOST_VISITS then
    return self:constant(ranges.at(value))
  end
  local step = self:of_operation(value, facts)
  ranges.each_fact(value, value.op ~= "input" and facts or nil, function(relation, other, fact)
    local limit = self:of(other, fact.parent)
    if relation == "lt" or relation == "gt" then
      limit = self:combine(relation == "lt" and "sub" or "add", limit, self:constant(1, 1))
    end
    step = relation:find("^[le]") and self:combine("below", step, limit) or step
    step = relation:find("^[ge]") and self:combine("above", step, limit) or step
    step = relation == "ne" and self:combine("except", step, limit) or step
  end)
  return step
end

---@param step gpu.compiler.Bound
---@return integer position in the program, from 0
function Bounds:place(step)
  if not step.position then
    local a, b = step.a, step.b
    if type(a) == "table" then
      a, b = self:place(a), self:place(b --[[@as any]])
    end
    step.position = #self.steps
    table.insert(self.steps, { op = step.op, a = a, b = b })
  end
  return step.position
end

---@param step gpu.compiler.Bound
---@return boolean whether all that it is made of has 32 bits, or is known at the launch
local function is_bounded(step)
  if step.op == "constant" or step.op == "word" then
    return step.op == "word" or step.a >= -(1 << 32) and step.b <= 1 << 32
  end
  step.bounded = step.bounded
    or (
      is_bounded(step.a --[[@as any]]) and is_bounded(step.b --[[@as any]])
    )
  return step.bounded
end

---@param check gpu.compiler.Value
---@param doubted table<integer, true>
---@return boolean moved
---@return boolean? movable
function Bounds:hoist(check, doubted)
  local condition, inner = check[1], check[1][1]
  local is_divisor = condition.op == "not" and inner.op == "eq" and inner[2].constant == 0
  local full = #self.steps > MOST_STEPS or self.spent > MOST_IN_ALL
  if full or not (condition.op == "between" or is_divisor) then
    return false
  end
  self.visits = 0
  local value, least = is_divisor and inner[1] or inner, is_divisor and 1 or condition[2].constant
  local limit = is_divisor and self:constant(EXACT - 1, EXACT - 1) or self:of(condition[3])
  local step = value.kind == "integer" and self:of(value, check.facts)
  self.spent = self.spent + (self.visits > MOST_VISITS and self.visits or 0)
  local is_near = step and (step.low and step.high or check.widens and is_bounded(step))
  if not (step and is_near and limit.exact) or is_divisor and not step.exact then
    return false
  end
  local claim = self:step("claim " .. least, step, limit, true, true)
  if not claim.position then
    self.count = self.count + 1
    claim.position = self.count
    if not doubted[claim.position] then
      table.insert(
        self.claims,
        { value = self:place(step), least = least, most = self:place(limit) }
      )
    end
  end
  return not doubted[claim.position], true
end

---@param graph gpu.compiler.Graph
---@param pointer gpu.compiler.Value
function Bounds:size_shared(graph, pointer)
  local count
  for _, dimension in ipairs(pointer.dimensions) do
    self.visits = 0
    local step = self:of(dimension)
    if not step.exact then
      graph.place = pointer.place
      graph:refuse(
        "the size of shared memory must be known at the launch; use constants, arguments or "
          .. "gpu.group.size"
      )
    end
    step = self:combine("size", step, step)
    count = count and self:combine("mul", count, step) or step
  end
  pointer.bound = self:place(count)
end

---Doubts every claim.
local ALL = setmetatable({}, {
  __index = function()
    return true
  end,
})

---Drops the checks that it can move, makes true the conditions that are only hoped for, and gives
---each `shared` its `bound`.
---@param graph gpu.compiler.Graph
---@param doubted? table<integer, true> claims that a launch has broken; nil moves no check
---@return gpu.compiler.Claims
return function(graph, doubted)
  local self = setmetatable({ known = {}, steps = {}, claims = {}, count = 0, spent = 0 }, Bounds)
  local outgrown, unused, floated, renumbers, one = {}, {}, {}, false, graph:constant(1)
  for _, block in ipairs(graph.blocks) do
    for _, value in ipairs(block) do
      if value.op == "shared" then
        self:size_shared(graph, value)
      elseif value.is_hoped then
        local as_check = { value, facts = value.facts }
        if ranges.proves(value, value.facts) or doubted and self:hoist(as_check, doubted) then
          value[1], value[2], value[3] = one, one, one
        end
      elseif value.op == "check" and value.effect then
        local moved, movable = false, false ---@type boolean, boolean?
        if doubted or value.grows then
          moved, movable = self:hoist(value, doubted or ALL)
        end
        value.effect = not moved or nil
        outgrown[#outgrown + 1] = movable and not moved and value.grows or nil
        floated[#floated + 1] = not moved and value.widens or nil
        local site = not (moved or graph.compared[value.unused]) and value.unused or nil
        unused[#unused + 1] = site
        renumbers = renumbers
          or movable == true and not moved and (value.grows or site or value.widens) ~= nil
      end
    end
  end
  return {
    steps = self.steps,
    claims = self.claims,
    outgrown = outgrown,
    unused = unused,
    floated = floated,
    renumbers = renumbers,
  }
end

-- Warns of a plain update that several items can make to one element, as in
-- `s[j] = s[j] + x[i][j]`. An update is safe if its index tells the items apart in every dimension
-- of the launch, or if a test picks one item along the others. Where in doubt, this says nothing.

local WORDS = require "gpu.compiler.ir.words"
local ranges = require "gpu.compiler.passes.ranges"

---What an integer shows of the item that computes it.
---@class gpu.compiler.Trace
---@field number integer the same for values that are computed alike
---@field tells integer the parts of the item's indices that follow from it, as bits
---@field varies? boolean it takes many values
---@field scaled? boolean it has a stride, so adding a small number keeps what it tells
---@field read? boolean it comes from a buffer

-- An index has a quotient and a remainder, as `group.id` and `group.index` are. Bit d - 1 stands
-- for the quotient in dimension d, and the bit eight above it for the remainder.
local QUOTIENTS, REMAINDERS = 0xff, 0xff00
local WHOLE = QUOTIENTS | REMAINDERS
local INDICES = { item = WHOLE, group_id = QUOTIENTS, group_index = REMAINDERS }
local KEEPS = {
  search = 0,
  idiv = QUOTIENTS,
  shr = QUOTIENTS,
  to_integer = QUOTIENTS,
  load = 0,
  atomic = 0,
  random = 0,
}
local MOST_FACTS = 64

---@param dimension integer
---@return integer bits of both its parts
local function parts_of(dimension)
  return 0x101 << dimension - 1
end

---@param value gpu.compiler.Value
---@param traces table<gpu.compiler.Value, gpu.compiler.Trace> of its operands
---@return gpu.compiler.Trace
local function follow(value, traces)
  local op, made, spreading = value.op, { tells = 0 }, 0
  for index, operand in ipairs(value) do
    local trace = traces[operand]
    if trace and (op ~= "counter" or index == 2) then
      made.tells, made.varies = made.tells | trace.tells, made.varies or trace.varies
      made.scaled, made.read = made.scaled or trace.scaled, made.read or trace.read
      spreading = spreading + (trace.varies and not trace.scaled and 1 or 0)
    end
  end
  local divisor = (op == "mod" or op == "band") and (value[2].constant or value[1].constant)
  made.tells = made.tells & (KEEPS[op] or divisor and REMAINDERS or WHOLE)
  if INDICES[op] then
    made.tells, made.varies = INDICES[op] & parts_of(value.dimension), true
  elseif op == "operand" or op == "sample" or op == "load" and value[1].read then
    made.varies, made.read, made.scaled = made.varies or op == "operand", true, false
  elseif op == "counter" then -- a loop between bounds from a buffer walks the item's own stretch
    made.tells, made.varies =
      made.read and WHOLE or made.tells, math.abs(value[4].constant or 0) == 1
  elseif op == "mul" or op == "shl" then
    made.scaled = true
  elseif (op == "add" or op == "sub") and spreading == 2 then -- i + j; but i + i % 4 may be safe
    local a, b = traces[value[1]].tells, traces[value[2]].tells
    made.tells = a & b ~= 0 and made.tells or 0
  end
  return made
end

---Adds what the tests around an update settle, as `if j == 1 then` settles `j`.
---@param tells integer
---@param facts? gpu.compiler.Fact
---@param traces table<gpu.compiler.Value, gpu.compiler.Trace>
---@return integer tells
local function add_tests(tells, facts, traces)
  local fact = facts
  while fact and facts and facts.depth <= MOST_FACTS do
    for _, sides in ipairs({ { fact.left, fact.right }, { fact.right, fact.left } }) do
      local own, other = traces[sides[1]], traces[sides[2]]
      local least, most = ranges.at(sides[1], facts)
      if least == most or fact.relation == "eq" and (not other or other.tells & ~tells == 0) then
        tells = tells | (own and own.tells or 0)
      end
    end
    fact = fact.parent
  end
  return fact and WHOLE or tells
end

---@param graph gpu.compiler.Graph
---@param store gpu.compiler.Value to an element that the item has read
---@param traces table<gpu.compiler.Value, gpu.compiler.Trace>
local function judge(graph, store, traces)
  local position = store[2]
  local own = traces[position].tells | (store[1].space == "local" and QUOTIENTS or 0)
  local tells = add_tests(own, store.facts, traces)
  local starts_fixed = position[1].op == "constant" or position[1].op == "input"
  local where = traces[position].read and "an index read from a buffer"
    or starts_fixed and position[3].op == "constant" and "a constant index"
    or "an index that several items share"
  local format = "'%s' is updated at %s, so items that meet there lose updates; use gpu.atomic"
  local text = format:format(store.origin, where)
  local at_once = graph.operation or traces[position].read
  for d = 1, graph.dimensions do
    if parts_of(d) & ~tells ~= 0 then
      local several = { word = WORDS.size + d - 1, from = 2 }
      graph:warn(store.place, text, not at_once and several or nil)
    end
  end
end

---@param graph gpu.compiler.Graph
return function(graph)
  local traces, numbers, loaded = {}, {}, {}
  ---@param value gpu.compiler.Value
  ---@return string
  local function name(value)
    return traces[value] and tostring(traces[value].number) or tostring(value)
  end
  for _, block in ipairs(graph.blocks) do
    for _, list in ipairs({ block.phis, block }) do
      for _, value in ipairs(list) do
        local unique = value.op == "phi" or value.op == "shared" or value.effect
        local key =
          { unique and tostring(value) or value.op, value.callee or value.dimension or "" }
        for index, operand in ipairs(unique and {} or value) do
          key[index + 2] = name(operand)
        end
        local text = table.concat(key, " ") .. (value.position or "")
        numbers[text] = numbers[text] or value.number
        traces[value] = follow(value, traces)
        traces[value].number = numbers[text]
        local accesses = (value.op == "load" or value.op == "store") and value[1].op ~= "private"
        local element = accesses and name(value[1]) .. " " .. name(value[2]) or ""
        if value.op == "load" and accesses then
          loaded[element] = true
        elseif loaded[element] and value[4].op ~= "constant" then -- all may set one flag
          judge(graph, value, traces)
        end
      end
    end
  end
end

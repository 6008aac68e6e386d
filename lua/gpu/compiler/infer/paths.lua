-- Splitting the current path: on a condition, or on which option a choice has.

local Graph = require "gpu.compiler.ir.graph"
local forms = require "gpu.compiler.infer.forms"
local merge = require "gpu.compiler.infer.merge"
local options = require "gpu.compiler.infer.options"
local registers = require "gpu.compiler.infer.registers"

local paths = {}

local OPPOSITES = { lt = "le", le = "lt", eq = "ne" }

---@param graph gpu.compiler.Graph
---@param condition gpu.compiler.Value
---@param holds boolean
local function learn(graph, condition, holds)
  if condition.op == "not" then
    learn(graph, condition[1], not holds)
  elseif
    OPPOSITES[condition.op]
    and condition[1].kind == "integer"
    and condition[2].kind == "integer"
  then
    graph.facts = {
      relation = holds and condition.op or OPPOSITES[condition.op],
      left = condition[holds and 1 or 2],
      right = condition[holds and 2 or 1],
      parent = graph.facts,
      depth = graph.facts and graph.facts.depth + 1 or 1,
    }
  end
end

---Calls `follow` for each outcome that the condition can have, in a block of its own.
---@param graph gpu.compiler.Graph
---@param condition gpu.compiler.Value
---@param follow fun(outcome: boolean)
function paths.branch(graph, condition, follow)
  if condition.op == "constant" then
    return follow(condition.constant)
  end
  local from, facts = graph.block, graph.facts
  graph.unused = next(graph.unused) and {} or graph.unused
  from.exit, from.condition, from.exit_place = "branch", condition, graph.place
  for _, outcome in ipairs({ true, false }) do
    from[outcome and "yes" or "no"], graph.facts = graph:start_block(), facts
    graph.block.sources[1] = from
    learn(graph, condition, outcome)
    follow(outcome)
  end
end

---What one case has led to.
---@class gpu.compiler.Outcome: gpu.compiler.State
---@field results? gpu.compiler.Value[] unless it never ends
---@field refusal? table

---A case that makes no sense for its option fails as it would in Lua, which is only if it is taken.
---@param graph gpu.compiler.Graph
---@param action fun(): gpu.compiler.Value ...
---@return gpu.compiler.Outcome
local function run_case(graph, action)
  local frame, place = graph.frame, graph.place
  local results = table.pack(pcall(action))
  local done, refusal = table.remove(results, 1), results[1]
  graph.frame, graph.place = frame, place
  local outcome = { block = graph.block, slots = graph.slots, facts = graph.facts }
  if done then
    outcome.results = results
  elseif refusal ~= Graph.ENDED then
    if type(refusal) ~= "table" or not refusal.text or refusal.remedy or graph.final then
      error(refusal, 0)
    end
    outcome.refusal = refusal
    pcall(graph.fail, graph, refusal.text)
  end
  return outcome
end

---@param graph gpu.compiler.Graph
---@param outcomes gpu.compiler.Outcome[]
---@return gpu.compiler.Value ... results
local function meet(graph, outcomes)
  local states, count, first = {}, 0, registers.temporary(graph)
  for _, outcome in ipairs(outcomes) do
    states[#states + 1] = outcome.results and outcome
    count = math.max(count, #(outcome.results or {}))
  end
  if not states[1] then
    error(outcomes[1].refusal or Graph.ENDED)
  end
  for _, state in ipairs(states) do
    for index = 1, count do
      state.slots[first + index] = state.results[index] or Graph.NIL
    end
  end
  graph.unites = true
  local done, failure = pcall(merge.states, graph, states)
  graph.unites = false
  if not done then
    error(failure, 0)
  end
  local results = table.move(graph.slots, first + 1, first + count, 1, {})
  table.move({}, 1, count, first + 1, graph.slots)
  return table.unpack(results)
end

---Calls `action` for each case from 1 to `count`, on the path where it is the first whose test
---holds. The last needs no test.
---@param graph gpu.compiler.Graph
---@param count integer
---@param test fun(case: integer): gpu.compiler.Value
---@param action fun(case: integer): gpu.compiler.Value ...
---@return gpu.compiler.Outcome[]
local function split(graph, count, test, action)
  local outcomes, slots, case, goes_on = {}, graph.slots, 0, true
  while goes_on do
    case, goes_on = case + 1, false
    graph:spend(1)
    paths.branch(graph, case < count and test(case) or graph:constant(true), function(holds)
      goes_on = not holds
      if holds then
        graph.slots = forms.with(slots, {})
        outcomes[#outcomes + 1] = run_case(graph, function()
          return action(case)
        end)
      end
    end)
  end
  return outcomes
end

---@param graph gpu.compiler.Graph
---@param condition gpu.compiler.Value
---@param action fun(holds: boolean): gpu.compiler.Value ...
---@return gpu.compiler.Value ... what it gives on the path that is taken
function paths.either(graph, condition, action)
  local outcomes = split(graph, 2, function()
    return condition
  end, function(case)
    return action(case == 1)
  end)
  return meet(graph, outcomes)
end

---@param ... gpu.compiler.Value
---@return gpu.compiler.Value? choice the first among them
function paths.find_choice(...)
  for index = 1, select("#", ...) do
    local value = select(index, ...)
    if type(value) == "table" and value.kind == "choice" then
      return value
    end
  end
end

---Calls `action` once for each option of the first choice among the values. Every choice that has
---its tag is then that option. Results that are all constants keep the tag too, so that a method
---meets only the object that it was found in.
---@param graph gpu.compiler.Graph
---@param action fun(graph: gpu.compiler.Graph, ...: any): gpu.compiler.Value ...
---@param ... any
---@return any ... results
function paths.each_option(graph, action, ...)
  local choice, values = paths.find_choice(...), table.pack(...)
  ---@cast choice -nil
  local outcomes = split(graph, #choice.options, function(case)
    return options.is(graph, choice, case)
  end, function(case)
    local narrowed = {}
    for index = 1, values.n do
      local value = values[index]
      narrowed[index] = type(value) == "table" and value.tag == choice.tag and value.options[case]
        or value
    end
    return action(graph, table.unpack(narrowed, 1, values.n))
  end)
  local constants = {}
  for case, outcome in ipairs(outcomes) do
    local only = outcome.results and not outcome.results[2] and outcome.results[1]
    constants[case] = only and options.is_constant(only) and only or nil
  end
  local results = table.pack(meet(graph, outcomes))
  for case = 1, #choice.options do
    if not constants[case] or results[1].kind ~= "choice" then
      return table.unpack(results)
    end
  end
  return options.choice(choice.tag, constants)
end

return paths

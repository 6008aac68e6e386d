-- What each instruction does to the registers and adds to the graph.

local Graph = require "gpu.compiler.ir.graph"
local access = require "gpu.compiler.infer.access"
local forms = require "gpu.compiler.infer.forms"
local numbers = require "gpu.compiler.infer.numbers"
local operators = require "gpu.compiler.infer.operators"
local registers = require "gpu.compiler.infer.registers"

local get = registers.get

---@alias gpu.compiler.Action fun(graph: gpu.compiler.Graph, instruction: table, block: table): ...

---@type table<string, gpu.compiler.Action>
local instructions = {}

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
local function branch(graph, condition, follow)
  if condition.op == "constant" then
    return follow(condition.constant)
  end
  local from, facts = graph.block, graph.facts
  from.exit, from.condition, from.exit_place = "branch", condition, graph.place
  for _, outcome in ipairs({ true, false }) do
    from[outcome and "yes" or "no"], graph.facts = graph:start_block(), facts
    graph.block.sources[1] = from
    learn(graph, condition, outcome)
    follow(outcome)
  end
end

---@type table<string, fun(graph: gpu.compiler.Graph, instruction: table): gpu.compiler.Value>
local results = {}

function results.move(graph, instruction)
  return get(graph, instruction[1])
end

function results.get(graph, instruction)
  return access.get(graph, get(graph, instruction[1]), get(graph, instruction[2]))
end

function results.binary(graph, instruction)
  local left, right = get(graph, instruction[1]), get(graph, instruction[2])
  return operators.binary(graph, instruction.operator, left, right)
end

function results.unary(graph, instruction)
  return operators.unary(graph, instruction.operator, get(graph, instruction[1]))
end

function results.concatenate(graph, instruction)
  local value = get(graph, instruction[#instruction])
  for index = #instruction - 1, 1, -1 do
    value = operators.concatenate(graph, get(graph, instruction[index]), value)
  end
  return value
end

function results.table(graph)
  return graph:table({})
end

function results.closure(graph, instruction)
  return registers.closure(graph, instruction.prototype)
end

for op, compute in pairs(results) do
  instructions[op] = function(graph, instruction)
    local value = compute(graph, instruction)
    registers.set(graph, instruction.to, value, instruction.assigns)
  end
end

function instructions.nothing() end

function instructions.clear(graph, instruction)
  registers.put(graph, instruction.a, #instruction.writes, {})
end

function instructions.assign_upvalue(graph, instruction)
  local name = graph.frame.callee.prototype.upvalues[instruction.index].name
  local returns = graph.operation or graph.frame.parent
  local advice = returns and "return the value" or "write the value to a buffer"
  graph:refuse("a kernel cannot assign to the upvalue '%s'; %s", name, advice)
end

function instructions.to_be_closed(graph)
  graph:refuse("a kernel cannot have a <close> variable; use a plain local")
end

function instructions.close(graph, instruction)
  registers.close(graph, instruction.a)
end

function instructions.set(graph, instruction)
  local object, key = get(graph, instruction[1]), get(graph, instruction[2])
  access.set(graph, object, key, get(graph, instruction[3]))
end

function instructions.method(graph, instruction)
  local object = get(graph, instruction[1])
  registers.set(graph, instruction.a + 1, object)
  registers.set(graph, instruction.a, access.get(graph, object, get(graph, instruction[2])))
end

function instructions.list(graph, instruction)
  local object, fields = get(graph, instruction.a), {}
  for index, value in ipairs(registers.take(graph, instruction.a + 1, instruction.count)) do
    fields[instruction.offset + index] = value
  end
  registers.drop(graph, instruction.a)
  registers.set(
    graph,
    instruction.a,
    forms.with(object, { fields = forms.with(object.fields, fields) })
  )
end

function instructions.call(graph, instruction)
  local callee = get(graph, instruction.a)
  local arguments = registers.take(graph, instruction.a + 1, instruction.count)
  registers.drop(graph, instruction.a)
  registers.put(graph, instruction.a, instruction.results, graph:call(callee, arguments))
end

function instructions.vararg(graph, instruction)
  registers.put(graph, instruction.a, instruction.results, registers.extra(graph))
end

instructions["return"] = function(graph, instruction)
  registers.finish(graph, registers.take(graph, instruction.a, instruction.count))
end

function instructions.compare(graph, instruction, block)
  local left, right = get(graph, instruction[1]), get(graph, instruction[2])
  branch(graph, operators.compare(graph, instruction.operator, left, right), function(outcome)
    registers.leave(graph, outcome == instruction.expected and block.target or block.next)
  end)
end

---@param instruction table a test
---@param block gpu.compiler.Block
---@return boolean whether it is the `or` of `c and v or w` or `v or 0`, which only passes `v` on
local function passes_on(instruction, block)
  local register, first = instruction.copy or instruction[1], block.next.instructions[1]
  local kept = instruction.copy or block.target.live[register] and not block.next.live[register]
  local is_default = first.op == "move" and first.to == register and type(first[1]) == "table"
  return instruction.expected and kept and (block.next.ways_in > 1 or is_default) or false
end

function instructions.test(graph, instruction, block)
  local value = get(graph, instruction[1])
  if not passes_on(instruction, block) then
    graph:note_condition(value)
  end
  local truth = graph:truth(value)
  branch(graph, truth, function(outcome)
    local shown, taken = value, outcome == instruction.expected
    if value.kind == "boolean" then
      shown = graph:constant(outcome)
    elseif value.kind == "optional" then
      shown = outcome and value.value
        or { kind = "optional", truthy = graph:constant(false), is_nil = value.is_nil }
    end
    if taken and instruction.copy then
      registers.leave(graph, block.target, instruction.copy, shown)
    else
      local tested = { kind = "tested", original = value, value = shown, truthy = outcome }
      local register = shown ~= value and instruction[1] or nil
      registers.leave(graph, taken and block.target or block.next, register, tested)
    end
  end)
end

---@param graph gpu.compiler.Graph
---@param step gpu.compiler.Value
---@param choose fun(rising: boolean): gpu.compiler.Value
---@return gpu.compiler.Value
local function by_direction(graph, step, choose)
  local rising = numbers.compare(graph, "lt", graph:constant(0), step)
  if rising.op == "constant" then
    return choose(rising.constant)
  end
  return graph:select(rising, choose(true), choose(false))
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@param limit gpu.compiler.Value
---@param step gpu.compiler.Value
---@return gpu.compiler.Value boolean
local function within(graph, value, limit, step)
  return by_direction(graph, step, function(rising)
    return numbers.compare(graph, "le", rising and value or limit, rising and limit or value)
  end)
end

---@param graph gpu.compiler.Graph
---@param register integer
---@return gpu.compiler.Value first
---@return gpu.compiler.Value limit
---@return gpu.compiler.Value step
local function numeric_range(graph, register)
  local values = registers.take(graph, register, 3)
  for index, role in ipairs({ "initial value", "limit", "step" }) do
    values[index] = graph:present(values[index], "count with")
    if not numbers.is_number(values[index]) then
      graph:refuse("'for' %s must be a number, not a %s", role, Graph.type_of(values[index]))
    end
  end
  local first, limit, step = table.unpack(values)
  local moves = graph:negate(numbers.compare(graph, "eq", step, graph:constant(0)))
  graph:check(moves, "'for' step is zero")
  if first.kind == "float" or step.kind == "float" then
    return numbers.to_float(graph, first),
      numbers.to_float(graph, limit),
      numbers.to_float(graph, step)
  end
  return first, limit, step
end

function instructions.loop_start(graph, instruction, block)
  local a, one = instruction.a, graph:constant(1)
  local first, limit, step = one, one, one
  if not instruction.generic then
    first, limit, step = numeric_range(graph, a)
  elseif get(graph, a).kind == "iterator" then
    registers.set(graph, a + 2, get(graph, a + 1))
    limit = access.count(graph, get(graph, a + 1))
  else
    graph:refuse("a generic 'for' in a kernel takes only ipairs; use that, or a numeric 'for'")
  end
  local last = limit
  if first.kind == "integer" and limit.kind == "float" then
    last = by_direction(graph, step, function(rising)
      return numbers.loop_limit(graph, limit, rising and "floor" or "ceil")
    end)
  end
  local runs = within(graph, first, limit.ratio and last or limit, step)
  registers.set(graph, a, first)
  registers.set(graph, a + 1, { kind = "range", first = first, last = last, step = step })
  branch(graph, runs, function(outcome)
    registers.leave(graph, outcome and block.next or block.target)
  end)
end

function instructions.loop_head(graph, instruction)
  local a = instruction.a
  local counter, range = get(graph, a), get(graph, a + 1)
  if counter.kind == "integer" and not range.unrolled then
    counter = graph:add("counter", "integer", counter, range.first, range.last, range.step)
    registers.set(graph, a, counter)
  end
  if instruction.generic then
    local element = access.get(graph, get(graph, a + 2), counter)
    if element.kind == "optional" then
      graph:refuse("ipairs over a list that may hold nil or false; use a numeric 'for'")
    end
    registers.put(graph, a + 4, #instruction.writes, { counter, element })
  else
    registers.set(graph, a + 3, counter)
  end
end

function instructions.loop_step(graph, instruction, block)
  local counter, range = get(graph, instruction.a), get(graph, instruction.a + 1)
  local following, goes_on
  if range.unrolled then
    following = graph:constant(counter.constant + range.step.constant)
    local wraps = (following.constant < counter.constant) ~= (range.step.constant < 0)
    goes_on = wraps and graph:constant(false) or within(graph, following, range.last, range.step)
  elseif counter.kind == "float" then
    following = graph:add("add", "float", counter, range.step)
    -- Adding too small a step changes nothing, and a zero step has failed its check.
    goes_on = within(graph, following, range.last, range.step)
    graph:check(
      graph:negate(graph:both(goes_on, graph:add("eq", "boolean", following, counter))),
      "'for' step is too small to change ",
      counter
    )
    goes_on = graph:both(goes_on, graph:negate(graph:add("eq", "boolean", following, counter)))
  else
    goes_on = graph:add("continues", "boolean", counter, range.last, range.step)
  end
  branch(graph, goes_on, function(outcome)
    if outcome then
      following = following or graph:add("advance", "integer", counter, range.step)
      registers.leave(graph, block.target, instruction.a, following)
    else
      registers.leave(graph, block.next)
    end
  end)
end

return instructions

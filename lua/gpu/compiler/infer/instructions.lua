-- What each instruction does to the registers and adds to the graph.

local Graph = require "gpu.compiler.ir.graph"
local access = require "gpu.compiler.infer.access"
local closures = require "gpu.compiler.infer.closures"
local forms = require "gpu.compiler.infer.forms"
local iteration = require "gpu.compiler.infer.iteration"
local lists = require "gpu.compiler.infer.lists"
local numbers = require "gpu.compiler.infer.numbers"
local operators = require "gpu.compiler.infer.operators"
local outside = require "gpu.compiler.infer.outside"
local paths = require "gpu.compiler.infer.paths"
local registers = require "gpu.compiler.infer.registers"

local branch, get = paths.branch, registers.get

---@alias gpu.compiler.Action fun(graph: gpu.compiler.Graph, instruction: table, block: table): ...

---@type table<string, gpu.compiler.Action>
local instructions = {}

---@type table<string, fun(graph: gpu.compiler.Graph, instruction: table): gpu.compiler.Value>
local results = {}

function results.move(graph, instruction)
  return get(graph, instruction[1])
end

function results.get(graph, instruction)
  local object, key = get(graph, instruction[1]), get(graph, instruction[2])
  return access.get(graph, object, key, key.kind ~= "string" and graph:site())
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

function results.table(graph, instruction)
  local object, fields = access.new_table(graph), {}
  for _, field in ipairs(instruction.template or {}) do
    local key, value = get(graph, field[1]), get(graph, field[2])
    if object.pool or key.kind ~= "string" and key.kind ~= "integer" then
      object = access.raw_set(graph, object, key, value)
    else
      fields[key.constant] = value
    end
  end
  return next(fields) and forms.with(object, { fields = forms.with(object.fields, fields) })
    or object
end

function results.pack(graph)
  return lists["table.pack"](graph, table.unpack(registers.extra(graph)))
end

function results.foreign(graph)
  return graph:refuse("a kernel has no FFI values; use plain numbers")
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
  closures.assign(graph, instruction.index, get(graph, instruction[1]))
end

function instructions.to_be_closed(graph)
  graph:refuse("a kernel cannot have a <close> variable; use a plain local")
end

function instructions.close(graph, instruction)
  closures.close(graph, instruction.a)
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
  local values = registers.take(graph, instruction.a + 1, instruction.count)
  local object = access.fill(graph, get(graph, instruction.a), instruction.offset, values)
  registers.drop(graph, instruction.a)
  registers.set(graph, instruction.a, object)
end

function instructions.call(graph, instruction)
  local callee = get(graph, instruction.a)
  local arguments = registers.take(graph, instruction.first, instruction.count)
  registers.drop(graph, instruction.a)
  registers.put(graph, instruction.a, instruction.results, graph:call(callee, arguments))
end

function instructions.vararg(graph, instruction)
  local values = registers.extra(graph)
  if instruction[1] then
    local list = get(graph, instruction[1])
    local count = access.get(graph, list, graph:constant("n"))
    values = { lists["table.unpack"](graph, list, graph:constant(1), count) }
  end
  registers.put(graph, instruction.a, instruction.results, values)
end

instructions["return"] = function(graph, instruction)
  local values = registers.take(graph, instruction.a, instruction.count)
  closures.close(graph, 0, values)
  registers.finish(graph, values)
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
  outside.note_test(graph, value)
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
  local range = {} ---@type any
  local first, limit, step
  if instruction.generic then
    range = iteration.start(graph, instruction)
    if not range then
      return registers.leave(graph, block.next)
    end
    first, limit, step = range.first, range.last, one
  else
    first, limit, step = numeric_range(graph, a)
  end
  local last = limit
  if first.kind == "integer" and limit.kind == "float" then
    last = by_direction(graph, step, function(rising)
      return numbers.loop_limit(graph, limit, rising and "floor" or "ceil")
    end)
  end
  local runs = within(graph, first, limit.ratio and last or limit, step)
  registers.set(graph, a, first)
  range.kind, range.first, range.last, range.step = "range", first, last, step
  registers.set(graph, a + 1, range)
  branch(graph, runs, function(outcome)
    registers.leave(graph, outcome and block.next or block.target)
  end)
end

function instructions.loop_head(graph, instruction, block)
  local a = instruction.a
  local counter, range = get(graph, a), get(graph, a + 1)
  if range.kind == "range" and counter.kind == "integer" and not range.unrolled then
    counter = graph:add("counter", "integer", counter, range.first, range.last, range.step)
    registers.set(graph, a, counter)
  end
  if instruction.generic then
    iteration.head(graph, instruction, block)
  else
    registers.set(graph, instruction.writes[1], counter)
  end
end

function instructions.loop_step(graph, instruction, block)
  local counter, range = get(graph, instruction.a), get(graph, instruction.a + 1)
  local following, goes_on
  if range.kind ~= "range" then
    return registers.leave(graph, block.target)
  elseif range.unrolled then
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

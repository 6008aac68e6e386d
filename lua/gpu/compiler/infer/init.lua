-- Infers types by running a function on what is known of its values, and writes what remains to be
-- done on the device into the graph. Calls are inlined and tables taken apart. A loop is run again
-- until the forms at its head stop growing.

local Graph = require "gpu.compiler.ir.graph"
local access = require "gpu.compiler.infer.access"
local build_flow = require "gpu.compiler.front.flow"
local forms = require "gpu.compiler.infer.forms"
local instructions = require "gpu.compiler.infer.instructions"
local library = require "gpu.compiler.infer.library"
local merge = require "gpu.compiler.infer.merge"
local numbers = require "gpu.compiler.infer.numbers"
local outside = require "gpu.compiler.infer.outside"
local paths = require "gpu.compiler.infer.paths"
local registers = require "gpu.compiler.infer.registers"
local scratch = require "gpu.compiler.infer.scratch"
local tables = require "gpu.compiler.infer.tables"

---One inlined call.
---@class gpu.compiler.Frame
---@field callee gpu.compiler.Value
---@field base integer its first slot
---@field parent? gpu.compiler.Frame
---@field memory table what its loops and calls learned in earlier passes
---@field arrivals table<any, gpu.compiler.State[]> by block, and under "return"
---@field journal gpu.compiler.State[][] the list that each arrival went to
---@field path string what the sites of its instructions start with
---@field makes_closures? boolean
---@field called_at? gpu.compiler.Place
---@field instruction? gpu.compiler.Instruction the one that is running
---@field top? integer the register after the last result of a call
---@field extra? integer how many values its `...` has

local MOST_INSTRUCTIONS = 100000
local MOST_NESTED = 3 -- a metamethod may call itself with its operands swapped
local MOST_CALLS, MOST_UNROLLED, MOST_RUNS = 60, 64, 100

local infer = {}

---An early pass over a loop knows too little, so a refusal only ends its path. It is raised if
---the last pass meets it too.
---@param graph gpu.compiler.Graph
---@param action function
---@param ... any
---@return any result
local function attempt(graph, action, ...)
  local frame = graph.frame
  local done, result = pcall(action, ...)
  graph.frame = frame
  if done then
    return result
  elseif type(result) == "string" and result:find("stack overflow", 1, true) then
    graph:give_up("loops and calls are nested too deep here; flatten them")
  elseif type(result) ~= "table" or graph.final then
    error(result, 0)
  end
  graph.refusal = graph.refusal or result ~= Graph.ENDED and result or nil
end

---@param graph gpu.compiler.Graph
---@param frame gpu.compiler.Frame
---@param block gpu.compiler.Block
---@param entered? boolean
local function run_block(graph, frame, block, entered)
  if not entered then
    graph.place = block.instructions[1].place
    merge.states(graph, frame.arrivals[block])
  end
  graph:spend(#block.instructions)
  graph.size = graph.size + #block.instructions
  if graph.size > MOST_INSTRUCTIONS then
    graph:give_up("a kernel has at most 100000 instructions, with all that it calls; split it")
  end
  for _, instruction in ipairs(block.instructions) do
    graph.place, frame.instruction = instruction.place, instruction
    registers.name_locals(graph, instruction)
    instructions[instruction.op](graph, instruction, block)
  end
  if block.next and not block.target then
    registers.leave(graph, block.next)
  end
end

local run_blocks

---@param graph gpu.compiler.Graph
---@param frame gpu.compiler.Frame
---@param block gpu.compiler.Block
---@return gpu.compiler.Loop
local function recall_loop(graph, frame, block)
  if not frame.memory[block] then
    local guessed = {}
    for register in pairs(block.assigned) do
      local value = graph.slots[frame.base + register]
      guessed[frame.base + register] = value and numbers.is_number(value) and value or nil
    end
    frame.memory[block] = { forms = guessed, moved = {}, shared = {} }
  end
  return frame.memory[block]
end

---@param range gpu.compiler.Value of a `for` loop
---@return boolean
local function is_short(range)
  local first, last, step = range.first.constant, range.last.constant, range.step.constant
  return math.type(first) == "integer"
    and last ~= nil
    and step ~= nil
    and math.abs((last - (first + 0.0)) / step) < MOST_UNROLLED
end

---Runs each step of a short `for` on its own, so that `t[k]` names one field of a table.
---@param graph gpu.compiler.Graph
---@param frame gpu.compiler.Frame
---@param block gpu.compiler.Block the head
---@param entry gpu.compiler.State
---@param range gpu.compiler.Value
local function unroll(graph, frame, block, entry, range)
  local states, entries, memory = { entry }, frame.arrivals[block], frame.memory
  while states[1] and not graph.refusal do
    local count = #entries
    frame.memory = {} -- the forms of one step say nothing of the next
    for position = block.position + 1, block.loop_end do
      frame.arrivals[frame.callee.prototype.flow[position]] = nil
    end
    attempt(graph, function()
      merge.states(graph, states)
      registers.set(graph, block.instructions[1].a + 1, forms.with(range, { unrolled = true }))
      run_block(graph, frame, block, true)
    end)
    run_blocks(graph, frame, block.position + 1, block.loop_end)
    states = table.move(entries, count + 1, #entries, 1, {})
  end
  frame.memory = memory
end

---@param graph gpu.compiler.Graph
---@param frame gpu.compiler.Frame
---@param block gpu.compiler.Block the head
local function run_loop(graph, frame, block)
  local place, entries = block.instructions[1].place, frame.arrivals[block]
  local count = entries and #entries or 0
  graph.place = place
  if count == 0 then
    run_blocks(graph, frame, block.position + 1, block.loop_end)
    if frame.arrivals[block] and frame.arrivals[block][1] then
      graph:refuse("a 'goto' enters this loop only in its middle; start the loop there")
    end
    return
  end
  merge.states(graph, entries)
  local entry = { block = graph.block, slots = graph.slots, facts = graph.facts }
  local loop = recall_loop(graph, frame, block)
  local blocks, arrivals, size, refusal = #graph.blocks, #frame.journal, graph.size, graph.refusal
  local function start_again()
    for index = #graph.blocks, blocks + 1, -1 do
      graph.blocks[index] = nil
    end
    while #frame.journal > arrivals do
      table.remove(table.remove(frame.journal))
    end
    graph.size, graph.refusal, graph.place = size, refusal, place
  end
  repeat
    start_again()
    local head = merge.enter_loop(graph, entry, loop)
    head.block.counted = block.instructions[1].op == "loop_head"
    attempt(graph, run_block, graph, frame, block, true)
    run_blocks(graph, frame, block.position + 1, block.loop_end)
    graph.place = place
    if entries[count + 1] then
      merge.states(graph, table.move(entries, count + 1, #entries, 1, {}))
    end
  until not entries[count + 1] or merge.close_loop(graph, head, loop)
  if not refusal and graph.refusal and graph.refusal.wants_constants then
    local range = block.instructions[1].op == "loop_head"
      and entry.slots[frame.base + block.instructions[1].a + 1]
    if range and range.kind == "range" and is_short(range) then
      start_again()
      unroll(graph, frame, block, entry, range)
    end
  end
end

---@param graph gpu.compiler.Graph
---@param frame gpu.compiler.Frame
---@param position integer
---@param last integer
function run_blocks(graph, frame, position, last)
  while position <= last do
    local block = frame.callee.prototype.flow[position]
    if block.loop_end then
      attempt(graph, run_loop, graph, frame, block)
    elseif frame.arrivals[block] and frame.arrivals[block][1] then
      attempt(graph, run_block, graph, frame, block)
    end
    position = (block.loop_end or position) + 1
  end
end

---@param graph gpu.compiler.Graph
---@param callee gpu.compiler.Value
---@return gpu.compiler.Frame
local function open_frame(graph, callee)
  local parent, prototype = graph.frame, callee.prototype
  local outer, nested, depth = parent, 0, 0
  while outer do
    nested = nested + (outer.callee.prototype == prototype and 1 or 0)
    outer, depth = outer.parent, depth + 1
  end
  if nested >= MOST_NESTED and not callee.is_prelude then
    local name = callee.origin and ("'%s'"):format(callee.origin) or "this function"
    graph:give_up("%s is recursive, and a kernel has no stack; write a loop", name)
  elseif depth >= MOST_CALLS then
    graph:give_up("calls are nested more than %d deep; flatten them", MOST_CALLS)
  end
  prototype.flow = prototype.flow or build_flow(prototype)
  local frame =
    { callee = callee, parent = parent, base = 0, memory = {}, arrivals = {}, journal = {} }
  frame.path = (parent and graph:site() or "") .. ">" .. prototype.place.line .. ":"
  if parent then
    local site = parent.memory[parent.instruction] or {}
    site[prototype] = site[prototype] or frame.memory
    parent.memory[parent.instruction], frame.memory = site, site[prototype]
    frame.base, frame.called_at = parent.base + registers.FRAME, graph.place
  end
  return frame
end

---@param graph gpu.compiler.Graph
---@param callee gpu.compiler.Value of the kind `function`, or a table that is `callable`
---@param arguments gpu.compiler.Value[]
---@return gpu.compiler.Value[] results
local function inline(graph, callee, arguments)
  local frame, place = open_frame(graph, callee.callable or callee), graph.place
  local prototype = frame.callee.prototype
  graph.frame = frame
  graph.slots[registers.temporary(graph)] = callee.callable and callee
  registers.receive(graph, arguments)
  registers.leave(graph, prototype.flow[1])
  run_blocks(graph, frame, 1, #prototype.flow)
  local returns, count, results = frame.arrivals["return"], 0, {}
  if not returns or not returns[1] then
    error(Graph.ENDED)
  end
  local uneven = false
  for _, state in ipairs(returns) do
    local last = state.count > 0 and state.slots[frame.base + state.count - 1]
    count = math.max(count, state.count)
    uneven = uneven or state.count ~= returns[1].count or last and last.may_be_absent ~= nil
  end
  count = frame.parent and count or math.min(count, graph.results)
  for _, state in ipairs(returns) do
    for index = 1, math.max(count, state.count) do
      local slot = frame.base + index - 1
      state.slots[slot] = index <= count and (state.slots[slot] or Graph.NIL) or nil
    end
  end
  graph.frame, graph.place = frame.parent, place
  merge.states(graph, returns)
  for index = 1, count do
    results[index], graph.slots[frame.base + index - 1] = graph.slots[frame.base + index - 1], nil
  end
  if uneven and frame.parent then -- it is nil on some path, so it is no node of the graph
    local plain = results[count].may_be_absent or results[count]
    results[count] = forms.with(plain, { may_be_absent = plain })
  end
  return results
end

---Inference reaches this as `graph:call`.
---@param graph gpu.compiler.Graph
---@param callee gpu.compiler.Value
---@param arguments gpu.compiler.Value[]
---@return gpu.compiler.Value[] results
local function call(graph, callee, arguments)
  callee = graph:present(callee, "call")
  if callee.kind == "choice" then
    return { paths.each_option(graph, library.call_for_option, callee, table.unpack(arguments)) }
  elseif callee.kind == "function" or callee.callable then
    return inline(graph, callee, arguments)
  elseif callee.kind == "builtin" then
    return library.call(graph, callee, arguments)
  end
  local handler = access.metamethod(graph, callee, "__call")
  if not handler or Graph.type_of(handler) ~= "function" then
    graph:misuse("call", callee)
  end
  return call(graph, handler --[[@as gpu.compiler.Value]], { callee, table.unpack(arguments) })
end

---Forgets an earlier run, but for its reads of the script's values.
---@param graph gpu.compiler.Graph
---@param entry {count: integer, result: any} what there was before the first
local function begin_run(graph, entry)
  local first = table.move(graph.blocks[1], 1, entry.count, 1, { phis = {}, sources = {} })
  graph.blocks, graph.block, graph.slots, graph.facts = { first }, first, {}, nil
  graph.size, graph.work, graph.result, graph.place = 0, 0, entry.result, graph.start
  graph.reads, graph.tests, graph.arrays, graph.private_bytes = {}, {}, {}, 0
  graph.refusal, graph.again, graph.rounded = nil, false, {}
  graph.comparisons, graph.compared = {}, {}
  tables.begin(graph)
end

---@param graph gpu.compiler.Graph
---@param waiting string[] sites that are still to be tried, which it takes
---@return string[] sites of the reads that have become lenient
local function relent(graph, waiting)
  local added = {}
  for _, site in ipairs(outside.find_reads(graph, graph.comparisons)) do
    graph.compared[site] = true
  end
  for _, site in ipairs(outside.find_reads(graph, graph.tests)) do
    waiting[#waiting + 1] = site
  end
  while waiting[1] do
    local site = table.remove(waiting)
    added[#added + 1] = graph.lenient[site] == nil and site or nil
    graph.lenient[site] = graph.lenient[site] ~= false
  end
  return added
end

---Once a read gives nil, the code that only nil reaches may be refused. That read must then go back
---to failing at once. To find it among several, half of them wait for a later run.
---@param graph gpu.compiler.Graph
---@param added string[] the sites that have last become lenient, of which it takes some
---@param waiting string[]
---@param hurries boolean there are too few runs left, so all stay errors
local function take_back(graph, added, waiting, hurries)
  local kept = hurries and 0 or #added // 2
  while #added > kept do
    local site = table.remove(added)
    waiting[#waiting + 1] = site
    if kept == 0 then
      graph.lenient[site] = false
    else
      graph.lenient[site] = nil
    end
  end
end

---Fills the graph with a call of the kernel's function. Each run starts with the cheapest meaning
---of its reads and its tables, and may learn that one needs more: then it is run again.
---@param graph gpu.compiler.Graph
---@param callee gpu.compiler.Value
---@param arguments gpu.compiler.Value[]
---@param finish? fun(graph: gpu.compiler.Graph, result: gpu.compiler.Value) takes its first result
function infer.kernel(graph, callee, arguments, finish)
  graph.call, graph.adopt, graph.results = call, scratch.adopt, finish and 1 or 0
  local entry, added, waiting = { count = #graph.block, result = graph.result }, {}, {}
  for index, site in ipairs(graph.deferred or {}) do
    graph.lenient[site], added[index] = true, site
  end
  for run = 1, MOST_RUNS do
    begin_run(graph, entry)
    local returns = attempt(graph, function()
      local results = call(graph, callee, arguments)
      if finish then
        finish(graph, results[1] or Graph.NIL)
      end
      return true
    end)
    if returns then
      graph.block.exit = "return"
    end
    local refusal = not graph.again and graph.refusal
    if refusal and refusal.remedy then
      refusal.remedy()
    end
    graph.again = graph.again or refusal and graph.reader:fix_falses(arguments) or false
    if refusal and not graph.again then
      take_back(graph, added[1] and added or error(refusal), waiting, run > MOST_RUNS / 2)
    elseif not graph.again then
      added = relent(graph, waiting)
      if not added[1] then
        return
      end
    end
  end
  graph:give_up("the tables of this kernel keep changing their forms; keep what grows in a buffer")
end

return infer

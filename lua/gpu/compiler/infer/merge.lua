-- Where paths meet: after a branch, and at the head of a loop.
--
-- A table is a value with an identity, and a write replaces every copy that has it. A place whose
-- table depends on the path taken gets a new identity; if the table may also be at another place,
-- both get one mark in their set `shared`, and a write to one must look at the other.

local Graph = require "gpu.compiler.ir.graph"
local forms = require "gpu.compiler.infer.forms"
local registers = require "gpu.compiler.infer.registers"
local nesting = require "gpu.compiler.infer.nesting"

---@class gpu.compiler.State
---@field block gpu.compiler.Node
---@field slots table<integer, gpu.compiler.Value>
---@field facts? gpu.compiler.Fact
---@field count? integer of the results, at a return

---What the passes over a loop have shown to change in it.
---@class gpu.compiler.Loop
---@field forms table<integer, gpu.compiler.Value> by slot
---@field moved table<string, true> by path
---@field shared table<string, table>
---@field forgets? boolean a `goto` enters it from the side, past the facts at its head

local merge = {}

---@param a? gpu.compiler.Fact
---@param b? gpu.compiler.Fact
---@return gpu.compiler.Fact?
local function common_facts(a, b)
  while a and b and a ~= b do
    if a.depth > b.depth then
      a = a.parent
    else
      b = b.parent
    end
  end
  return b and a
end

---@param from gpu.compiler.State
---@param to gpu.compiler.Node
local function jump(from, to)
  table.insert(to.sources, from.block)
  from.block.exit, from.block.target, from.block.position = "jump", to, #to.sources
  from.block.facts = from.facts
end

---@param block gpu.compiler.Node
---@param like gpu.compiler.Value
---@return gpu.compiler.Value
local function add_phi(block, like)
  local phi = { op = "phi", kind = like.kind, element = like.element, space = like.space }
  phi.block = block
  table.insert(block.phis, phi)
  return phi
end

---@param graph gpu.compiler.Graph
---@param slots table<integer, gpu.compiler.Value>
---@return table<string, gpu.compiler.Value> tables by path
local function survey(graph, slots)
  local found = {}
  nesting.map_slots(slots, function(value, path)
    graph:spend(1)
    found[path] = value
    return value
  end)
  return found
end

---@param surveys table<string, gpu.compiler.Value>[]
---@param notes gpu.compiler.Loop|{moved: table, shared: table}
---@return boolean grew
local function note_aliases(surveys, notes)
  local grew = false
  for _, tables in ipairs(surveys) do
    for _, sides in ipairs({ { tables, surveys[1] }, { surveys[1], tables } }) do
      for path, value in pairs(sides[1]) do
        local other = sides[2][path]
        if not other or other.identity ~= value.identity then
          grew, notes.moved[path] = grew or not notes.moved[path], true
        end
      end
    end
  end
  for _, tables in ipairs(surveys) do
    local places, moving = {}, {}
    for _, path in ipairs(Graph.sorted_keys(tables)) do
      local identity = tables[path].identity
      places[identity] = places[identity] or {}
      table.insert(places[identity], path)
      moving[identity] = moving[identity] or notes.moved[path]
    end
    for path, value in pairs(tables) do
      local paths, marks = places[value.identity], forms.union(notes.shared[path], value.shared)
      if paths[2] and moving[value.identity] then
        marks = forms.union(marks, { [table.concat(paths, " ")] = true })
      end
      grew, notes.shared[path] = grew or marks ~= notes.shared[path], marks
    end
  end
  return grew
end

---@param graph gpu.compiler.Graph
---@param before table<string, gpu.compiler.Value>
---@param notes gpu.compiler.Loop|{moved: table, shared: table}
local function relabel(graph, before, notes)
  nesting.map_slots(graph.slots, function(value, path)
    local kept = not notes.moved[path] and before[path]
    local identity = kept and kept.identity or graph:table({}).identity
    local shared = forms.union(value.shared, notes.shared[path])
    if identity == value.identity and shared == value.shared then
      return value
    end
    return forms.with(value, { identity = identity, shared = shared })
  end)
end

---@param value gpu.compiler.Value
---@return gpu.compiler.Value
local function as_tested(value)
  return value.kind == "tested" and value.value or value
end

---One value for those that the states have at one place, with a phi for each scalar that differs.
---@param graph gpu.compiler.Graph
---@param states gpu.compiler.State[]
---@param values gpu.compiler.Value[]
---@param block gpu.compiler.Node
---@return gpu.compiler.Value
local function merge_forms(graph, states, values, block)
  local form, lists, index = as_tested(values[1]), {}, 0
  for position = 2, #states do
    form = forms.join(graph, form, as_tested(values[position]))
  end
  for position, state in ipairs(states) do
    graph.block, graph.facts = state.block, state.facts
    lists[position] = forms.flatten(graph, as_tested(values[position]), form, {})
  end
  return forms.build(graph, form, function(like)
    index = index + 1
    local same = lists[1][index]
    for _, list in ipairs(lists) do
      same = list[index] == same and same
    end
    local phi = same or add_phi(block, like)
    for position, list in ipairs(same and {} or lists) do
      phi[position] = list[index] or forms.zero(graph, like)
    end
    return phi
  end)
end

---The same, but a table that is one on all the paths keeps the fields that none has changed.
---@param graph gpu.compiler.Graph
---@param states gpu.compiler.State[]
---@param values gpu.compiler.Value[]
---@param block gpu.compiler.Node
---@return gpu.compiler.Value
local function merge_values(graph, states, values, block)
  local first, identical, alike, one_table = values[1], true, true, true
  for _, value in ipairs(values) do
    identical = identical and value == first
    alike = alike and (value.original or value) == (first.original or first)
    one_table = one_table
      and value.kind == "table"
      and value.identity == first.identity
      and value.metatable == first.metatable
  end
  if alike then
    return identical and first or first.original or first
  elseif not one_table then
    return merge_forms(graph, states, values, block)
  end
  local changed, shared = {}, nil
  for _, value in ipairs(values) do
    shared = forms.union(shared, value.shared)
    for _, sides in ipairs({ { value.fields, first.fields }, { first.fields, value.fields } }) do
      for key, field in pairs(sides[1]) do
        changed[key] = changed[key] or sides[2][key] ~= field or nil
      end
    end
  end
  for _, key in ipairs(Graph.sorted_keys(changed)) do
    local fields = {}
    for position, value in ipairs(values) do
      fields[position] = value.fields[key] or Graph.NIL
    end
    changed[key] = merge_values(graph, states, fields, block)
  end
  return forms.with(first, { fields = forms.with(first.fields, changed), shared = shared })
end

---@param graph gpu.compiler.Graph
---@param states gpu.compiler.State[]
---@param slot any
---@param block gpu.compiler.Node
---@return gpu.compiler.Value?
local function merge_slot(graph, states, slot, block)
  local values = {}
  for position, state in ipairs(states) do
    local value = state.slots[slot]
    values[position] = value
    if not value then
      return nil
    end
  end
  return merge_values(graph, states, values, block)
end

---A variable that a function has captured on one path must last on the others too.
---@param graph gpu.compiler.Graph
---@param states gpu.compiler.State[]
local function share_captures(graph, states)
  local captured = {}
  for _, state in ipairs(states) do
    registers.list_captured(state.slots, captured)
  end
  for _, slot in ipairs(Graph.sorted_keys(captured)) do
    for _, state in ipairs(states) do
      registers.capture(state.slots, slot --[[@as integer]])
      state.slots[slot] = state.slots[slot]
        or forms.build(graph, as_tested(captured[slot]), function(like)
          return forms.zero(graph, like)
        end)
    end
  end
end

---Continues in a new block that all the states jump to.
---@param graph gpu.compiler.Graph
---@param states gpu.compiler.State[]
function merge.states(graph, states)
  local block, slots, facts, tables = graph:start_block(), {}, states[1].facts, graph.tables
  for _, state in ipairs(states) do
    jump(state, block)
    facts = common_facts(facts, state.facts)
  end
  if states[2] and graph.has_closures then
    share_captures(graph, states)
  end
  if states[2] then
    for _, slot in ipairs(Graph.sorted_keys(states[1].slots)) do
      slots[slot] = merge_slot(graph, states, slot, block)
    end
  else
    forms.with(states[1].slots, slots)
  end
  graph.block, graph.slots, graph.facts = block, slots, facts
  if graph.tables > tables then -- only a table that was put together anew can have moved
    local surveys, notes = {}, { moved = {}, shared = {} }
    for position, state in ipairs(states) do
      surveys[position] = survey(graph, state.slots)
    end
    note_aliases(surveys, notes)
    relabel(graph, surveys[1], notes)
  end
end

---Continues at a loop's head, with a phi for every scalar of the slots that are known to change.
---@param graph gpu.compiler.Graph
---@param entry gpu.compiler.State
---@param loop gpu.compiler.Loop
---@return gpu.compiler.State head
function merge.enter_loop(graph, entry, loop)
  local block, slots, tables = graph:start_block(), forms.with(entry.slots, {}), graph.tables
  block.loops, block.place = true, graph.place
  jump(entry, block)
  graph.block, graph.facts = entry.block, entry.facts
  for _, slot in ipairs(Graph.sorted_keys(loop.forms)) do
    if slots[slot] then
      local value, index = as_tested(slots[slot]), 0
      loop.forms[slot] = forms.join(graph, loop.forms[slot], value)
      local list = forms.flatten(graph, value, loop.forms[slot], {})
      slots[slot] = forms.build(graph, loop.forms[slot], function(like)
        local phi = add_phi(block, like)
        index = index + 1
        phi[1] = list[index] or forms.zero(graph, like)
        return phi
      end)
    end
  end
  graph.block, graph.slots, graph.facts = block, slots, not loop.forgets and entry.facts or nil
  if graph.tables > tables or next(loop.moved) or next(loop.shared) then
    local before = survey(graph, entry.slots)
    note_aliases({ before }, loop)
    relabel(graph, before, loop)
  end
  return { block = block, slots = forms.with(slots, {}), facts = graph.facts }
end

---Jumps from the current state back to a loop's head, if the head is general enough for it.
---@param graph gpu.compiler.Graph
---@param head gpu.compiler.State
---@param loop gpu.compiler.Loop
---@return boolean closed false when `loop` has grown, and another pass is needed
function merge.close_loop(graph, head, loop)
  local slots, grew = graph.slots, false
  if common_facts(head.facts, graph.facts) ~= head.facts then
    grew, loop.forgets = true, true
  end
  for _, slot in ipairs(Graph.sorted_keys(head.slots)) do
    local before, value, known = head.slots[slot], slots[slot], loop.forms[slot]
    local unchanged = value == before or value and value.original == before
    if value and before.kind ~= "cell" and (known or not unchanged) then
      loop.forms[slot] = forms.join(graph, known or as_tested(before), as_tested(value))
      grew = grew or not forms.same(known, loop.forms[slot])
    end
  end
  if note_aliases({ survey(graph, head.slots), survey(graph, slots) }, loop) or grew then
    return false
  end
  local phis, list = head.block.phis, {}
  for _, slot in ipairs(Graph.sorted_keys(loop.forms)) do
    if head.slots[slot] then
      forms.flatten(graph, slots[slot] and as_tested(slots[slot]), loop.forms[slot], list)
    end
  end
  for index, phi in ipairs(phis) do
    phi[2] = list[index] or phi
  end
  jump({ block = graph.block, slots = slots, facts = graph.facts }, head.block)
  return true
end

return merge

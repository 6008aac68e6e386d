-- Turns a bundle into a program: a list of values, each computed once from earlier ones, and the
-- stores that end it. It has no cells, sizes or numbers, so one kernel serves for all of those.

local nodes = require "gpu.array.fusion.nodes"
local types = require "gpu.array.types"

local programs = {}

---@class gpu.array.Value
---@field op "load"|"number"|"cast"|"call"|"reduce"|"finish"|"spread"
---@field [integer] integer the places of the values that it takes
---@field element? string its type; a `cast` keeps the bits
---@field place? integer among the operands, or among the numbers
---@field given? string the type that a number comes in
---@field index? integer its place, which the engine sets
---@field rule? { source: string, types: string[] }
---@field reduction? gpu.array.Reduction

---@class gpu.array.Program
---@field values gpu.array.Value[]
---@field stores { place: integer, value: integer }[]
---@field accesses gpu.array.Access[] its operands, over the bundle's shape
---@field numbers gpu.array.Number[]
---@field nodes gpu.array.Node[] all that it runs

---A value before it is known to be needed.
---@class gpu.array.Draft
---@field op string
---@field [integer] gpu.array.Draft
---@field element? string
---@field input? any
---@field node? gpu.array.Node
---@field rule? table
---@field reduction? gpu.array.Reduction

---@param draft gpu.array.Draft
---@param element string
---@return gpu.array.Draft
local function cast(draft, element)
  draft = draft.op == "cast" and draft[1] or draft
  return draft.element == element and draft or { op = "cast", element = element, draft }
end

---@param node gpu.array.Node a reduction
---@param number gpu.array.Draft
---@param a gpu.array.Draft
---@param b? gpu.array.Draft
---@return gpu.array.Draft
local function draft_reduction(node, number, a, b)
  local reduction, drafts = node.job.reduction, { a, number, b }
  for _, stage in next, reduction.stages or {} do
    local draft = { op = stage.op, element = stage.element }
    draft.rule, draft.reduction = stage.rule, stage.reduction
    for place = 1, #stage do
      draft[place] = drafts[stage[place]]
    end
    drafts[#drafts + 1] = draft
  end
  local last = reduction.stages and drafts[#drafts]
    or {
      op = reduction.spread and "spread" or "finish",
      element = node.target.element,
      { op = "reduce", reduction = reduction, a, b or a },
      reduction.spread and a or number,
    }
  last.node = node
  return last
end

---@param bundle gpu.array.Bundle
---@return { access: gpu.array.Access, draft: gpu.array.Draft }[] stores
---@return gpu.array.Draft[] reductions
local function draft_stores(bundle)
  local memory, known, stores, places, reductions = {}, {}, {}, {}, {}
  local function shared(key, draft)
    known[key] = known[key] or draft
    return known[key]
  end
  for index = 1, #bundle do
    local member, drafts = bundle[index], {}
    local function draft_of(formula)
      local input, node = formula.input, formula.node
      if drafts[formula] then
        return drafts[formula]
      elseif input and input.cell then
        local access = member.spread(input)
        local key = nodes.key(access)
        memory[key] = memory[key] or { op = "load", element = access.element, input = access }
        return memory[key]
      elseif input then
        local element = input.element == "bool" and "bool" or types.computed[input.element]
        return shared(input, { op = "number", element = element, input = input })
      end
      local draft, names = { op = "call", node = node, element = node.target.element }, {}
      draft.rule = node.rule and { source = node.rule.source, types = node.rule.types }
      for place, argument in next, formula.arguments do
        local value, taken = draft_of(argument), node.inputs[place]
        draft[place], names[place] =
          taken.cell and cast(value, taken.element) or value, tostring(value)
      end
      draft = node.job and draft_reduction(node, draft[1], draft[2], draft[3]) or draft
      drafts[formula] = shared(tostring(node) .. table.concat(names), draft)
      return drafts[formula]
    end
    local draft, target = draft_of(member.anchor.formula), member.spread(member.anchor.node.target)
    local key = nodes.key(target)
    memory[key], reductions[#reductions + 1] = draft, member.anchor.node.job and draft
    if member.anchor.stores then
      places[key] = places[key] or #stores + 1
      stores[places[key]] = { access = target, draft = draft }
    end
  end
  return stores, reductions
end

---@param bundle gpu.array.Bundle
---@return gpu.array.Program
function programs.make(bundle)
  local program = { values = {}, stores = {}, accesses = {}, numbers = {}, nodes = {} }
  local places = {}
  local function place_of(access)
    local key = nodes.key(access)
    if not places[key] then
      places[key], program.accesses[#program.accesses + 1] = #program.accesses + 1, access
    end
    return places[key]
  end
  local function add(draft)
    if places[draft] then
      return places[draft]
    end
    local value = { op = draft.op, element = draft.element }
    value.rule, value.reduction = draft.rule, draft.reduction
    for index = 1, #draft do
      value[index] = add(draft[index])
    end
    if draft.op == "load" then
      value.place = place_of(draft.input)
    elseif draft.op == "number" then
      value.place, value.given = #program.numbers + 1, draft.input.element
      program.numbers[value.place] = draft.input
    end
    program.nodes[#program.nodes + 1] = draft.node
    places[draft], program.values[#program.values + 1] = #program.values + 1, value
    return places[draft]
  end
  -- Even a reduction that nothing needs gives the bundle its lines, which other stores may rely on.
  local stores, reductions = draft_stores(bundle)
  for _, draft in next, reductions do
    add(draft)
  end
  for _, store in next, stores do
    add(store.draft)
  end
  for index, store in next, stores do
    local place = place_of(store.access)
    program.stores[index] =
      { place = place, value = add(cast(store.draft, program.accesses[place].element)) }
  end
  return program
end

---@param program gpu.array.Program
---@param engine string
---@return gpu.engines.Description
---@return integer[][] strides of each operand
function programs.describe(program, engine)
  local description, strides = { engine = engine, operands = {} }, {}
  description.values, description.stores = program.values, program.stores
  for place, access in next, program.accesses do
    description.operands[place], strides[place] = access.element, access.strides
  end
  return description, strides
end

return programs

-- Chooses the held operations that a demand needs. Each that must write to memory becomes an
-- anchor, and takes in the element-wise operations that it can compute for itself.

local nodes = require "gpu.array.fusion.nodes"

local slicing = {}

-- Of one anchor. A kernel's parameters must stay within GPU_MAX_ARGUMENTS.
local MOST_LOADS, MOST_NUMBERS, MOST_CALLS = 10, 24, 64
-- An operation with several readers is repeated for each only if all that it takes is this small.
local FEW_CALLS, FEW_LOADS = 4, 2

---How a value is computed: by a node from its arguments, or as the load or the number in `input`.
---@class gpu.array.Formula
---@field node? gpu.array.Node
---@field arguments? gpu.array.Formula[]
---@field input? gpu.array.Access|gpu.array.Number

---@class gpu.array.Anchor
---@field node gpu.array.Node
---@field formula gpu.array.Formula over the node's shape
---@field loads table<string, gpu.array.Access> by key
---@field numbers integer
---@field calls integer
---@field width? "f32"|"f64"
---@field stores boolean something will read its target from memory

---What the order of the nodes says of each.
---@class gpu.array.Survey
---@field writers table<integer, integer[]> for each cell, the places of the nodes that write it
---@field readers integer[] how many nodes read what each one wrote
---@field calls integer[] each one's operations, with all the held ones before it
---@field loads integer[] likewise
---@field movable table<integer, true> the places of those that a later node can run for itself

---@param survey gpu.array.Survey
---@param cell integer
---@param before integer
---@return integer place of the last node before that one that writes the cell, or 0
local function last_writer(survey, cell, before)
  local places = survey.writers[cell] or {}
  local low, high = 0, #places
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if places[middle] < before then
      low = middle
    else
      high = middle - 1
    end
  end
  return places[low] or 0
end

---@param list gpu.array.Node[]
---@return gpu.array.Survey
local function take_survey(list)
  local survey = { writers = {}, readers = {}, calls = {}, loads = {}, movable = {} }
  local is_read = {}
  for place, node in next, list do
    local calls, loads, seen = 1, 0, {}
    for _, input in next, node.inputs do
      if input.cell and not seen[input.cell] then
        local writer = last_writer(survey, input.cell, place)
        local held = survey.movable[writer]
        survey.readers[writer] = (survey.readers[writer] or 0) + 1
        seen[input.cell], is_read[input.cell] = true, true
        calls = math.min(calls + (held and survey.calls[writer] or 0), MOST_CALLS)
        loads = math.min(loads + (held and survey.loads[writer] or 1), MOST_LOADS)
      end
    end
    survey.calls[place], survey.loads[place] = calls, loads
    -- To repeat an update, a later node would need what the update has overwritten.
    survey.movable[place] = node.rule and not is_read[node.target.cell] or nil
    survey.writers[node.target.cell] = survey.writers[node.target.cell] or {}
    table.insert(survey.writers[node.target.cell], place)
  end
  return survey
end

---@param list gpu.array.Node[]
---@param survey gpu.array.Survey
---@param writer integer
---@param place integer of a later node
---@return boolean whether that one can repeat the writer at little cost, and from the same memory
local function can_repeat(list, survey, writer, place)
  local can = survey.calls[writer] <= FEW_CALLS and survey.loads[writer] <= FEW_LOADS
  for _, input in next, can and list[writer].inputs or {} do
    local earlier = input.cell and last_writer(survey, input.cell, place) or 0
    local is_held = survey.movable[earlier]
    can = can and earlier < writer and (not is_held or can_repeat(list, survey, earlier, place))
  end
  return can
end

---@param list gpu.array.Node[]
---@param survey gpu.array.Survey
---@param place integer
---@return gpu.array.Anchor
local function make_anchor(list, survey, place)
  local root = list[place]
  local anchor = { node = root, loads = {}, numbers = 0, calls = 1, width = root.width }
  local formulas, target, open = {}, nodes.key(root.target), 0

  ---@return table? inputs of the writer, if the anchor can run it in place of the load
  local function take_in(access, writer)
    local node = list[writer]
    local is_shared = survey.readers[writer] > 1 and not can_repeat(list, survey, writer, place)
    if not survey.movable[writer] or root.alone or is_shared then
      return nil
    elseif (anchor.width or node.width) ~= (node.width or anchor.width) then
      return nil
    end
    local inputs, loads, numbers = nodes.compose(node, access, root.shape), open - 1, anchor.numbers
    for _, input in next, inputs or {} do
      loads, numbers = loads + (input.cell and 1 or 0), numbers + (input.cell and 0 or 1)
      local changes = input.cell and last_writer(survey, input.cell, place) >= writer
      if
        changes or input.cell == root.target.cell and nodes.key(input --[[@as any]]) ~= target
      then
        return nil
      end
    end
    local fits = loads <= MOST_LOADS and numbers <= MOST_NUMBERS and anchor.calls < MOST_CALLS
    return fits and inputs or nil
  end

  ---@return gpu.array.Formula
  local function expand(node, inputs, own_place)
    local formula = { node = node, arguments = {} }
    for _, input in next, inputs do
      open, anchor.numbers =
        open + (input.cell and 1 or 0), anchor.numbers + (input.cell and 0 or 1)
    end
    for index, input in next, inputs do
      local argument = { input = input }
      if input.cell then
        local writer = last_writer(survey, input.cell, own_place)
        local key = nodes.key(input)
        argument = formulas[writer .. ":" .. key]
        local more = not argument and writer > 0 and take_in(input, writer)
        open = (argument or more) and open - 1 or open
        if more then
          anchor.calls, anchor.width = anchor.calls + 1, anchor.width or list[writer].width
          argument = expand(list[writer], more, writer)
        elseif not argument then
          argument, anchor.loads[key] = { input = input }, input
        end
        formulas[writer .. ":" .. key] = argument
      end
      formula.arguments[index] = argument
    end
    return formula
  end

  anchor.formula = expand(root, root.inputs, place)
  return anchor
end

---Goes back from the last node. For each cell it knows, at that point, whether its contents are
---`wanted` after this settling, are `loaded` during it, and whether the settling `overwrites` them.
---@param list gpu.array.Node[]
---@param live table<integer, true> the cells that the script can still read
---@param demand "read"|"write"|"all"|"none"
---@param cell integer that is to be read or written
---@return gpu.array.Anchor[] anchors in their order
---@return gpu.array.Node[] remaining those that stay held
function slicing.slice(list, live, demand, cell)
  local survey, anchors, remaining = take_survey(list), {}, {}
  local wanted, loaded, overwrites = { [cell] = true }, { [cell] = true }, {}
  for own in next, live do
    wanted[own], loaded[own] = true, loaded[own] or demand == "all"
  end
  overwrites[cell] = demand == "write"
  for place = #list, 1, -1 do
    local node = list[place]
    local target = node.target.cell
    local is_wanted, runs = wanted[target], loaded[target] or wanted[target] and overwrites[target]
    for _, input in next, node.inputs do
      runs = runs or is_wanted and input.cell and overwrites[input.cell]
    end
    if node.covers then
      wanted[target], loaded[target] = false, false
    end
    if runs then
      local anchor = make_anchor(list, survey, place)
      anchor.stores, overwrites[target] = is_wanted or false, true
      for _, load in next, anchor.loads do
        loaded[load.cell] = true
      end
      table.insert(anchors, 1, anchor)
    elseif is_wanted then
      for _, input in next, node.inputs do
        wanted[input.cell or 0] = true
      end
      table.insert(remaining, 1, node)
    end
  end
  return anchors, remaining
end

return slicing

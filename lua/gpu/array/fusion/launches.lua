-- The schedules of kernels/engines/fused/: each turns programs into a step of a plan.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local reducing = require "gpu.array.reducing"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local divide_up, view_cell = devices.divide_up, primitives.view_cell

local launches = {}

---@alias gpu.array.Run fun(blocks: lightuserdata[], numbers: any[])

local WIDE_LOAD = 16 -- bytes
local CPU_STRETCH = 8192 -- elements for each of a CPU's groups
local BATCH = 8 -- elements of a line that an item holds at once

---@param list any[] arguments, of which the views are let go
local function let_go(list)
  for _, value in next, list do
    if type(value) == "userdata" then
      value:free()
    end
  end
end

---Runs a node as the plain operation does, which has the schedules that are tuned for it.
---@param node gpu.array.Node
---@return gpu.array.Run
function launches.plain(node)
  local given = node.rule
  local rule = given and rules.get(given.name, given.source, given.result, given.types)
  return function(blocks, numbers)
    local values = { node.target, table.unpack(node.inputs) } ---@type any[]
    for index, input in next, values do
      values[index] = input.cell
          and view_cell(blocks[input.cell], input.element, input.offset, input.shape, input.steps)
        or numbers[input.number]
    end
    if rule then
      primitives.apply(rule, table.unpack(values))
    else
      node.job.run(values[1], values[3], values[4] or false, values[2])
    end
    let_go(values)
  end
end

---@param list any[] gains the program's operands and its numbers
---@param program gpu.array.Program
---@param blocks lightuserdata[]
---@param numbers any[]
local function add_arguments(list, program, blocks, numbers)
  for _, access in next, program.accesses do
    list[#list + 1] = view_cell(blocks[access.cell], access.element, access.offset, 1)
  end
  for _, input in next, program.numbers do
    local value = numbers[input.number]
    list[#list + 1] = input.is_word and value or check.fits(nil, input.element, value)
  end
end

---@param program gpu.array.Program
---@param engine string
---@return gpu.engines.Description
---@return integer[][] strides of each operand
local function describe(program, engine)
  local description, strides = { engine = engine, operands = {} }, {}
  description.values, description.stores = program.values, program.stores
  for place, access in next, program.accesses do
    description.operands[place], strides[place] = access.element, access.strides
  end
  return description, strides
end

---A program without reductions, with the schedule that its layout gives.
---@class gpu.array.Elements
---@field program gpu.array.Program
---@field description gpu.engines.Description
---@field walk gpu.array.Walk with no dimensions if all are dense, or one element
---@field count integer
---@field groups integer

---@param program gpu.array.Program
---@param shape integer[]
---@param device gpu.array.Device
---@return gpu.array.Elements
function launches.schedule(program, shape, device)
  local description, strides = describe(program, "elements")
  local first, steps, widest = program.stores[1].place, {}, 1
  local all = primitives.merge(true, shape, strides[first], table.unpack(strides))
  local walk, flat = { rank = all.rank }, all.rank == 1
  for index, word in next, { table.unpack(all) } do -- the first list only chose the order
    walk[#walk + 1] = (index <= all.rank or index > 2 * all.rank) and word or nil
  end
  for place, element in next, description.operands do
    local stride = walk[place * walk.rank + 1]
    steps[place] = (stride == 0 or stride == 1) and stride or "n"
    flat, widest = flat and steps[place] ~= "n", math.max(widest, types.size[element])
  end
  walk = flat and { rank = 0 } or walk
  description.rank, description.narrow, description.steps =
    walk.rank, not flat and all.narrow, steps
  description.lanes = device.group == 1 and 1
    or flat and primitives.quotient(WIDE_LOAD, widest)
    or 4
  description.stretch = device.group == 1 and CPU_STRETCH or device.group * description.lanes
  local count = views.count(shape)
  local groups = divide_up(count, description.stretch)
  return {
    program = program,
    description = description,
    walk = walk,
    count = count,
    groups = groups,
  }
end

---@param batch gpu.array.Elements[] that have one description, and do not depend on each other
---@param device gpu.array.Device
---@param name string
---@return gpu.array.Run
function launches.elements(batch, device, name)
  local description, words, groups, kernel = batch[1].description, {}, 0, nil
  description.name, description.members = name, #batch
  for index, member in next, batch do
    words[index], groups = { groups, member.count }, groups + member.groups
  end
  return function(blocks, numbers)
    kernel = kernel or devices.kernel(device, "fused", description)
    local list = {}
    for index, member in next, batch do
      add_arguments(list, member.program, blocks, numbers)
      list[#list + 1] = words[index]
    end
    list[#list + 1] = batch[1].walk
    primitives.launch(kernel, groups, table.unpack(list))
    let_go(list)
  end
end

---@param program gpu.array.Program
---@param chosen table<integer, true>
---@return integer? store if the program has one reduction, and ends where that is stored
local function find_last_store(program, chosen)
  local found
  for index, store in next, program.stores do
    local strides, is_of_line = program.accesses[store.place].strides, true
    for d in next, chosen do
      is_of_line = is_of_line and strides[d] == 0
    end
    if is_of_line and (found or program.values[store.value].op ~= "finish") then
      return nil
    end
    found = is_of_line and index or found
  end
  local uses = 0
  for _, value in next, program.values do
    uses = uses + (value.op == "reduce" and 1 or 0)
    for place = 1, #value do
      uses = uses + (program.values[value[place]].op == "finish" and 1 or 0)
    end
  end
  return uses == 1 and found or nil
end

---@param program gpu.array.Program
---@param node gpu.array.Node a reduction that it runs, whose lines any others have too
---@param name string
---@return gpu.array.Run
function launches.lines(program, node, name)
  local device, ordered, kernel = node.device, false, nil
  local job = node.job --[[@as gpu.array.Job]]
  local description, strides = describe(program, "lines")
  for _, value in next, program.values do
    ordered = ordered or value.reduction ~= nil and value.reduction.ordered == true
  end
  local lines = reducing.split(ordered, node.shape, node.chosen, table.unpack(strides))
  local by_rows, shift, chunk = reducing.share(device, job.lines)
  local last = find_last_store(program, node.chosen)
  last = chunk < lines.length and last or nil
  chunk = last and chunk or lines.length
  local room = device.group > 1 and BATCH * device.group or 0 -- for the lines that a group holds
  while by_rows and not last and shift > 0 and room > 0 and room < chunk * 2 ^ shift do
    shift = shift - 1
  end
  local parts, rank, steps = divide_up(lines.length, chunk), lines.along.rank, {}
  for place = 1, #strides do
    local moves = false
    for k = 1, rank do
      moves = moves or lines.along[place * rank + k] ~= 0
    end
    steps[place] = not moves and 0 or rank == 1 and lines.along[place + 1] == 1 and 1 or "n"
  end
  description.name, description.steps, description.batch = name, steps, BATCH
  description.across, description.along, description.columns = lines.across.rank, rank, not by_rows
  description.parts, description.held = last or false, chunk * 2 ^ shift <= room
  description.narrow = lines.across.narrow
    and lines.along.narrow
    and lines.count * lines.length < 2 ^ 30
  local groups = divide_up(lines.count, math.floor(2 ^ shift)) * parts
  local words, finish, bytes = { lines.count, lines.length, parts, chunk, shift }, nil, 0
  return function(blocks, numbers)
    kernel = kernel or devices.kernel(device, "fused", description)
    if last and not finish then
      finish, bytes =
        reducing.prepare_rest(job.reduction, device, lines, by_rows, parts, job.result)
    end
    local list, partials = {}, last and primitives.new(device.context, "u8", bytes) or false
    add_arguments(list, program, blocks, numbers)
    local arguments = { table.unpack(list) }
    for _, more in next, { partials, words, lines.across, lines.along } do
      arguments[#arguments + 1] = more
    end
    primitives.launch(kernel, groups, table.unpack(arguments))
    if partials and finish then
      finish(list[program.stores[last].place], partials, false, numbers[node.inputs[1].number])
      primitives.discard(partials)
    end
    let_go(list)
  end
end

return launches

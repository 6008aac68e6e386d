-- The schedules of kernels/engines/fused/: each turns programs into a step of a plan.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local programs = require "gpu.array.fusion.programs"
local reducing = require "gpu.array.reducing"
local rows = require "gpu.array.fusion.rows"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local divide_up, view_cell = devices.divide_up, primitives.view_cell

local launches = {}

---@alias gpu.array.Run fun(blocks: lightuserdata[], numbers: any[])

local WIDE_LOAD = 16 -- bytes
local CPU_STRETCH = 8192 -- elements for each of a CPU's groups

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

---@param list any[]
---@param ... any[] lists, whose values it gains
---@return any[] list
local function append(list, ...)
  for _, more in next, { ... } do
    table.move(more, 1, #more, #list + 1, list)
  end
  return list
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
  local description, strides = programs.describe(program, "elements")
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
  local description, list, groups, kernel = batch[1].description, {}, 0, nil
  description.name, description.members = name, #batch
  for _, member in next, batch do
    append(list, member.program.accesses, member.program.numbers, { groups, member.count })
    groups = groups + member.groups
  end
  local bindings = primitives.bind(append(list, batch[1].walk))
  return function(blocks, numbers)
    kernel = kernel or devices.kernel(device, "fused", description)
    primitives.launch_bound(kernel, groups, bindings, blocks, numbers)
  end
end

---@param program gpu.array.Program
---@param node gpu.array.Node a reduction that it runs, whose lines any others have too
---@param name string
---@return gpu.array.Run
function launches.lines(program, node, name)
  local device, job, kernel, finish, bytes = node.device, node.job, nil, nil, 0
  ---@cast job -nil
  local chosen = rows.schedule(program, job.lines, node.shape, node.chosen, device)
  local description, groups = chosen.description, chosen.groups
  local bindings =
    primitives.bind(append({}, program.accesses, program.numbers, { false }, chosen.words))
  description.name = name
  return function(blocks, numbers)
    kernel = kernel or devices.kernel(device, "fused", description)
    if not description.parts then
      return primitives.launch_bound(kernel, groups, bindings, blocks, numbers)
    elseif not finish then
      local lines, by_rows, parts = chosen.lines, chosen.by_rows, chosen.parts
      finish, bytes =
        reducing.prepare_rest(job.reduction, device, lines, by_rows, parts, job.result)
    end
    local stored = program.accesses[program.stores[description.parts].place]
    local partials = primitives.new(device.context, "u8", bytes)
    primitives.launch_bound(kernel, groups, bindings, blocks, numbers, partials)
    local result = view_cell(blocks[stored.cell], stored.element, stored.offset, 1)
    finish(result, partials, false, numbers[node.inputs[1].number])
    primitives.discard(partials)
    result:free()
  end
end

return launches

-- Plans one settling: its steps, and the cells that the graph can let go after each.

local bundles = require "gpu.array.fusion.bundles"
local devices = require "gpu.array.devices"
local launches = require "gpu.array.fusion.launches"
local primitives = require "gpu.array.primitives"
local programs = require "gpu.array.fusion.programs"
local slicing = require "gpu.array.fusion.slicing"

local plans = {}

local MOST_PARAMETERS = 200 -- of a batch, below GPU_MAX_ARGUMENTS
local MOST_BATCHED = 16

---@class gpu.array.PlanStep
---@field run? gpu.array.Run
---@field place? string the script's line to blame for a failure
---@field releases integer[] cells

---@class gpu.array.Launch
---@field nodes gpu.array.Node[]
---@field programs gpu.array.Program[]
---@field batch? gpu.array.Elements[]
---@field key? string equal for launches that could be one batch

---@param list gpu.array.Node[]
---@return string name as in "fused model.lua:12-15", for the file of the last
local function name_lines(list)
  local file, first, last = list[#list].file, math.huge, 0
  for _, node in next, list do
    if node.file == file then
      first, last = math.min(first, node.line), math.max(last, node.line)
    end
  end
  local _, characters = primitives.characters(file)
  local start = #characters
  while start > 1 and characters[start - 1] ~= "/" and characters[start - 1] ~= "\\" do
    start = start - 1
  end
  return table.concat(characters, "", start) .. ":" .. first .. (last > first and "-" .. last or "")
end

---Dense programs that are alike share a launch, where nothing between them is in the way.
---@param list gpu.array.Bundle[]
---@return gpu.array.Launch[]
local function batch_up(list)
  local all, last_store, last_use = {}, {}, {}
  for _, bundle in next, list do
    local program, earliest, elements, key = programs.make(bundle), 1, nil, nil
    local stored, reduces = {}, false
    for _, store in next, program.stores do
      stored[store.place] = true
    end
    for place, access in next, program.accesses do
      earliest =
        math.max(earliest, ((stored[place] and last_use or last_store)[access.cell] or 0) + 1)
    end
    for _, node in next, program.nodes do
      reduces = reduces or node.job ~= nil
    end
    if program.stores[1] and not reduces then
      local device = bundle[1].anchor.node.device
      elements = launches.schedule(program, bundle.shape, device)
      key = elements.walk.rank == 0 and device.id .. devices.spell(elements.description) or nil
    end
    local size, place = 2 * #program.accesses + #program.numbers + 2, key and earliest or #all + 1
    local most = math.min(MOST_BATCHED, primitives.quotient(MOST_PARAMETERS, size))
    while all[place] and (all[place].key ~= key or #all[place].batch >= most) do
      place = place + 1
    end
    if program.stores[1] then
      local launch = all[place] or { nodes = {}, programs = {}, batch = elements and {}, key = key }
      all[place], launch.programs[#launch.programs + 1] = launch, program
      table.move(program.nodes, 1, #program.nodes, #launch.nodes + 1, launch.nodes)
      table.insert(launch.batch or {}, elements or false)
      for index, access in next, program.accesses do
        last_use[access.cell] = math.max(last_use[access.cell] or 0, place)
        last_store[access.cell] = stored[index] and place or last_store[access.cell]
      end
    end
  end
  return all
end

---@param launch gpu.array.Launch
---@return gpu.array.Run
local function prepare(launch)
  local list, program = launch.nodes, launch.programs[1]
  local node = list[#list]
  local stored = program.accesses[program.stores[1].place]
  if not list[2] and not program.stores[2] and stored.cell == node.target.cell then
    return launches.plain(node)
  elseif launch.batch then
    return launches.elements(launch.batch, node.device, name_lines(list))
  end
  for _, other in next, list do
    node = other.job and other or node
  end
  return launches.lines(program, node, name_lines(list))
end

---@param list gpu.array.Node[] those that are held
---@param liveness string[] of each cell: "1" if the script can read it, "0", or "-" if it is gone
---@param demand "read"|"write"|"all"|"none"
---@param cell integer
---@return gpu.array.PlanStep[] steps
---@return gpu.array.Node[] remaining
function plans.make(list, liveness, demand, cell)
  local live, last_step, steps = {}, {}, { { releases = {} } }
  for own, mark in next, liveness do
    live[own], last_step[own] = mark == "1" or nil, mark ~= "-" and 1 or nil
  end
  local anchors, remaining = slicing.slice(list, live, demand, cell)
  for _, launch in next, batch_up(bundles.gather(anchors)) do
    local last = launch.nodes[#launch.nodes]
    steps[#steps + 1] =
      { run = prepare(launch), place = last.file .. ":" .. last.line, releases = {} }
    for _, program in next, launch.programs do
      for _, access in next, program.accesses do
        last_step[access.cell] = #steps
      end
    end
  end
  for _, node in next, remaining do
    for _, access in next, { node.target, table.unpack(node.inputs) } do
      last_step[access.cell or 0] = nil
    end
  end
  for own = 1, #liveness do
    table.insert(last_step[own] and steps[last_step[own]].releases or {}, own)
  end
  return steps, remaining
end

return plans

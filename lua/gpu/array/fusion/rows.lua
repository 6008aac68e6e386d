-- The schedule of kernels/engines/fused/lines.cl, for a program with reductions.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local programs = require "gpu.array.fusion.programs"
local reducing = require "gpu.array.reducing"
local types = require "gpu.array.types"

local divide_up = devices.divide_up

local rows = {}

local WIDE_LOAD, MOST_LANES = 16, 8 -- bytes; elements
local LEAST_BATCH, USUAL_BATCH, MOST_BATCH = 8, 16, 32 -- elements that an item has at once
local REGISTERS = 64 -- words of all its operands that it may hold

---@class gpu.array.Rows
---@field description gpu.engines.Description
---@field lines gpu.array.Lines
---@field by_rows boolean
---@field parts integer of each line
---@field groups integer
---@field words integer[] the kernel's last arguments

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

---@param walk gpu.array.Walk
---@param place integer of an operand
---@param unit integer
---@return boolean whether all its strides are multiples of that; or for 0, are 0
local function steps_by(walk, place, unit)
  for k = 1, walk.rank do
    local stride = walk[place * walk.rank + k]
    if stride ~= 0 and (unit == 0 or stride % unit ~= 0) then
      return false
    end
  end
  return true
end

---@param program gpu.array.Program
---@param lines gpu.array.Lines
---@param steps (integer|string)[]
---@return integer lanes of a wide load, if every line of every operand can be cut into those
local function choose_lanes(program, lines, steps)
  local lanes = MOST_LANES
  for place, access in next, program.accesses do
    local most = primitives.quotient(WIDE_LOAD, types.size[access.element])
    lanes = steps[place] == 0 and lanes or math.min(lanes, steps[place] == 1 and most or 1)
  end
  local fits = lines.length % lanes == 0
  for place, access in next, program.accesses do
    fits = fits
      and (steps[place] == 0 or access.offset % lanes == 0 and steps_by(lines.across, place, lanes))
  end
  return fits and lanes or 1
end

---Rows get more items, and then longer batches, until their items can hold them.
---@param chunk integer
---@param shift integer
---@param words integer of one element of each operand that is held
---@param widens boolean
---@return integer shift
---@return integer? batch unless they cannot
local function hold(chunk, shift, words, widens)
  -- Items that have short lines to themselves need few registers, so that many wait together.
  local most, batch = MOST_BATCH, shift == 8 and 1 or LEAST_BATCH
  while most > LEAST_BATCH and most * words > REGISTERS do
    most = primitives.quotient(most, 2)
  end
  while widens and shift > 0 and chunk * 2 ^ shift > 256 * math.min(most, USUAL_BATCH) do
    shift = shift - 1
  end
  while batch <= most and chunk * 2 ^ shift > 256 * batch do
    batch = 2 * batch
  end
  return shift, batch <= most and batch or nil
end

---@param program gpu.array.Program
---@param given gpu.array.Lines of a reduction that it runs, which any others have too
---@param shape integer[] of its accesses
---@param chosen table<integer, true> the dimensions of that which are reduced
---@param device gpu.array.Device
---@return gpu.array.Rows
function rows.schedule(program, given, shape, chosen, device)
  local description, strides = programs.describe(program, "lines")
  local ordered, on_gpu = false, device.group > 1
  for _, value in next, program.values do
    ordered = ordered or value.reduction ~= nil and value.reduction.ordered == true
  end
  local lines = reducing.split(ordered, shape, chosen, table.unpack(strides))
  local by_rows, shift, chunk = reducing.share(device, given)
  local last = find_last_store(program, chosen)
  last = chunk < lines.length and last or nil
  chunk = last and chunk or lines.length

  local along, steps, late, words = lines.along, {}, {}, 0
  for place, access in next, program.accesses do
    local is_dense = along.rank == 1 and along[place + 1] == 1
    steps[place] = steps_by(along, place, 0) and 0 or is_dense and 1 or "n"
    late[place] = lines.count > 1 and steps_by(lines.across, place, 0)
    local is_held = steps[place] ~= 0 and not late[place]
    words = words + (is_held and divide_up(types.size[access.element], 4) or 0)
  end
  local batch
  if on_gpu then
    shift, batch = hold(chunk, shift, words, by_rows and not last)
  end
  description.lanes = on_gpu and by_rows and choose_lanes(program, lines, steps) or 1
  description.packs = primitives.quotient(batch or LEAST_BATCH, description.lanes)
  description.steps, description.late, description.held = steps, batch and late, batch ~= nil
  description.across, description.along = lines.across.rank, along.rank
  description.parts, description.columns = last or false, not by_rows
  description.narrow = lines.across.narrow and along.narrow and lines.count * lines.length < 2 ^ 30

  local parts = divide_up(lines.length, chunk)
  local list = { lines.count, lines.length, parts, chunk, shift, table.unpack(lines.across) }
  return {
    description = description,
    lines = lines,
    by_rows = by_rows,
    parts = parts,
    groups = divide_up(lines.count, math.floor(2 ^ shift)) * parts,
    words = table.move(along, 1, #along, #list + 1, list),
  }
end

---@param device gpu.array.Device
---@param lines gpu.array.Lines
---@param element string the widest of two operands
---@return boolean whether a program with only those holds its rows
function rows.are_held(device, lines, element)
  local by_rows, shift = reducing.share(device, lines)
  local words = 2 * divide_up(types.size[element], 4)
  return device.group > 1 and by_rows and select(2, hold(lines.length, shift, words, true)) ~= nil
end

return rows

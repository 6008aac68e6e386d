-- reduce: the schedule of kernels/engines/runs.cl. The script's function need not commute, so each
-- item folds a run of neighbours, from the left.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local reductions = require "gpu.array.reductions"
local types = require "gpu.array.types"

local methods, refuse = primitives.methods, primitives.refuse

---@param source gpu.Buffer
---@param ... any
---@return string? type that the initial value asks of the result
local function check_initial(source, ...)
  local initial = select(3, ...)
  if select("#", ...) < 3 then
    refuse(3, "number expected, got no value; give an initial value")
  elseif type(initial) == "boolean" and source.type == "bool" then
    return "bool"
  elseif types.real[source.type] then
    check.fits(3, source.type, initial)
    return source.type
  elseif type(initial) ~= "number" then
    refuse(3, "number expected, got " .. primitives.type_name(3, ...))
  end
  return math.type(initial) == "float" and "f32" or nil
end

---@param request gpu.array.Request
---@return gpu.array.Walk walk through one line after another, with no dimensions if that is dense
local function walk_of(request)
  local shape, strides, d = request.shape, request.strides, request.list[1] or #request.shape
  table.insert(shape, (table.remove(shape, d)))
  table.insert(strides, (table.remove(strides, d)))
  local walk = primitives.merge(false, shape, strides)
  return walk.rank == 1 and walk[2] == 1 and { rank = 0 } or walk
end

function methods.reduce(...)
  local source, f, initial = check.operand(1, ...), select(2, ...), (select(3, ...))
  if type(f) ~= "function" then
    refuse(2, "function expected, got " .. primitives.type_name(2, ...))
  end
  local wanted, stray = check_initial(source, ...), type((select(4, ...))) == "string"
  local request = reductions.read({}, stray and 5 or 4, ...)
  local device, kept, walk = request.device, request.kept, walk_of(request)
  if request.list[2] then
    refuse(5, "nothing expected; reduce goes along one dimension")
  elseif not kept and source.count == 0 then
    return initial
  elseif not kept then
    primitives.check_may_read(device.context)
  end
  local key = "reduce" .. source.type .. (wanted or "") .. walk.rank .. tostring(walk.narrow)
  local description = {
    engine = "runs",
    name = "reduce",
    operands = { source.type },
    result = wanted,
    rank = walk.rank,
    narrow = walk.narrow,
  }
  local element = primitives.launch_function(key, f, device.context, description)
  local words, run = check.words(3, element, initial), device.group == 1 and 1024 or 16
  if source.count == 0 then
    return primitives.new(device.context, element, kept or 0):fill(initial)
  end
  local length, span = request.length, 1
  local lines = primitives.quotient(source.count, length)
  local partials = false ---@type gpu.Buffer|false
  repeat
    local runs = devices.divide_up(length, run)
    local result = runs == 1 and kept and primitives.new(device.context, element, kept)
      or primitives.new(device.context, element, lines * runs)
    local groups, sizes =
      devices.divide_up(lines * runs, device.group), { lines, length, run, span }
    local made = primitives.launch_function(
      key,
      f,
      device.context,
      description,
      groups,
      result,
      source,
      partials,
      sizes,
      words,
      walk
    )
    if made ~= element then
      refuse(nil, "gpu: not allowed: an upvalue changed its type during 'reduce'")
    elseif partials then
      primitives.discard(partials)
    end
    length, span, partials = runs, span * run, result
  until runs == 1
  if kept then
    return partials
  end
  local value = primitives.read_last(partials)
  primitives.discard(partials)
  return value
end

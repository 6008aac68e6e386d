-- The derivatives of operations that give elements in other places.

local primitives = require "gpu.array.primitives"
local slices = require "gpu.array.slices"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"

---@type table<string, gpu.array.Listener>
local listeners = {}

---For an operation that is its own inverse, or that only zeroes elements.
---@type gpu.array.Listener
local function repeated(tape, operation, a, ...)
  local rest = table.pack(...)
  return tapes.add(tape, operation(a, ...), { a }, function()
    return function(slope)
      return operation(slope, table.unpack(rest, 1, rest.n))
    end
  end)
end

listeners.transpose, listeners.tril, listeners.triu = repeated, repeated, repeated

function listeners.roll(tape, operation, ...)
  local a, n, d = ...
  return tapes.add(tape, operation(...), { a }, function()
    return function(slope)
      return slope:roll(-math.tointeger(n), d)
    end
  end)
end

---Finds where each element of a result came from, by moving positions in the same way.
---@param tape gpu.array.Tape
---@param result gpu.Buffer
---@param a gpu.Buffer
---@param move fun(positions: gpu.Buffer): gpu.Buffer gives 0 for an element that is a constant
---@return gpu.Buffer result
local function by_positions(tape, result, a, move)
  return tapes.add(tape, result, { a }, function()
    local shape, count = tools.shape(a), a.count
    local sources = move(tools.positions(a, shape, count)) + 1
    return function(slope)
      slope = tools.widened(slope)
      return primitives.view(
        tools.zeros(slope, count + 1):put(sources, slope, "add"),
        shape,
        nil,
        1
      )
    end
  end)
end

function listeners.tile(tape, operation, a, ...)
  local times = table.pack(...)
  return by_positions(tape, operation(a, ...), a, function(positions)
    return operation(positions, table.unpack(times, 1, times.n))
  end)
end

function listeners.pad(tape, operation, ...)
  local a, widths, edge = ...
  local result = operation(...)
  if type(edge) == "string" and edge ~= "zero" then
    return by_positions(tape, result, a, function(positions)
      return positions:pad(widths, edge)
    end)
  end
  return tapes.add(tape, result, { a }, function()
    local shape, before = tools.shape(a), {}
    for d = 1, #shape do
      local width = type(widths) ~= "table" and widths or widths[d] or 0
      before[d] = math.tointeger(type(width) == "table" and width[1] or width)
    end
    return function(slope)
      for d = 1, #shape do
        slope = tools.part(slope, d, before[d], shape[d])
      end
      return slope
    end
  end)
end

for name, inverse in next, { take = "put", gather = "scatter" } do
  listeners[name] = function(tape, operation, ...)
    local a, indices, given = ...
    return tapes.add(tape, operation(...), { a }, function()
      local shape, d = tools.shape(a), tools.dimension(a, given, 1)
      local listed = type(indices) == "table" and a.device:buffer("i64", indices)
      local get = tapes.keep(tape, listed or indices)
      return function(slope)
        slope = tools.widened(slope)
        return slope[inverse](tools.zeros(slope, shape), get(), slope, d, "add")
      end
    end)
  end
end

---@param element gpu.Buffer a view
---@return gpu.Buffer scalar that stands for the number in it
local function as_scalar(element)
  local wide = tools.widened(element)
  return wide == element and element:clone() or wide
end

function listeners.__index(tape, operation, a, key)
  if not primitives.is_buffer(key) then
    local view, single = slices.view(a, type(key) == "table" and key or { key })
    return single and primitives.under(tape, nil, as_scalar, view) or view
  elseif key.type ~= "bool" and key.type ~= "u8" then
    return listeners.take(tape, a.take, a, key)
  end
  return by_positions(tape, operation(a, key), a, function(positions)
    return positions[key]
  end)
end

for name, stacks in next, { concat = false, stack = true } do
  listeners[name] = function(tape, operation, ...)
    local result, given = operation(...), ...
    local d, list, starts = tools.dimension(result, select(2, ...), 1), {}, { 0 }
    for index = 1, #given do
      list[index] = given[index]
      starts[index + 1] = starts[index] + (stacks and 1 or list[index].shape[d])
    end
    return tapes.add(tape, result, list, function(index)
      return function(slope)
        local part = tools.part(slope, d, starts[index], starts[index + 1] - starts[index])
        return stacks and part:squeeze(d) or part
      end
    end)
  end
end

return listeners

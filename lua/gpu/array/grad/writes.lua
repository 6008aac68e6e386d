-- The derivatives of writes. What is overwritten loses its slope to what is written there.

local primitives = require "gpu.array.primitives"
local slices = require "gpu.array.slices"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"
local types = require "gpu.array.types"

local is_buffer = primitives.is_buffer

---@type table<string, gpu.array.Listener>
local listeners = {}

---@param tape gpu.array.Tape
---@param target gpu.Buffer
---@param source any
---@param broadcasts boolean or else it has the target's count
---@return gpu.Buffer target
local function add_write(tape, target, source, broadcasts)
  return tapes.add(tape, target, { source }, function()
    local shape = tools.shape(source)
    return function(slope)
      return broadcasts and slope or tools.reshaped(slope, shape)
    end
  end, "writes")
end

function listeners.write(tape, operation, ...)
  tapes.before_write(tape, (...))
  return add_write(tape, operation(...), select(2, ...), false)
end

---@param value any
---@return boolean whether it is a buffer where a number is wanted
local function is_scalar(value)
  return is_buffer(value) and value.count == 1
end

---@param target gpu.Buffer
---@param key any
---@param value any
local function set(target, key, value)
  target[key] = value
end

function listeners.fill(tape, operation, ...)
  local target, value = ...
  if is_buffer(target) and is_scalar(value) then
    listeners.__newindex(tape, set, target, {}, value)
    return target
  end
  tapes.before_write(tape, target)
  return add_write(tape, operation(...), nil, true)
end

---Of several values for one element any may win. So their positions are written first, and then
---each element takes the value that won there.
---@param target gpu.Buffer
---@param value any
---@param write fun(target: gpu.Buffer, value: any)
local function write_by_positions(target, value, write)
  if not is_buffer(value) then
    value = target.device:buffer(target.type, type(value) == "table" and value or { value })
  end
  local positions = tools.positions(value, tools.shape(value), value.count)
  local winners = tools.zeros(target, tools.shape(target), positions.type)
  write(winners, positions)
  if value.count > 0 then
    local new = tools.reshaped(value:convert(target.type), value.count)
    target:write(tools.where(winners:gt(0), new:take(winners:clamp(1, value.count)), target))
  end
end

---@param tape gpu.array.Tape
---@param target any
---@param value any
---@return boolean whether a write of the value to the target changes a slope
local function concerns(tape, target, value)
  local found = tapes.find(tape, target) or tapes.find(tape, value)
  return found ~= nil
    and is_buffer(target)
    and (types.is_float(target.type) or types.real[target.type] ~= nil)
end

function listeners.__newindex(tape, operation, target, key, value)
  local index = type(key) == "number" and math.tointeger(key)
  if is_buffer(key) and concerns(tape, target, value) then
    return primitives.under(tape, nil, write_by_positions, target, value, function(into, from)
      into[key] = from
    end)
  elseif is_buffer(key) then
    tapes.before_write(tape, target)
    return operation(target, key, value)
  elseif type(key) ~= "table" and not (index and index >= 1 and index <= #target) then
    return operation(target, key, value)
  end
  local view = slices.view(target, index and { index } or key)
  key = index and #target.shape == 1 and is_scalar(value) and { index } or key
  tapes.before_write(tape, view)
  operation(target, key, value)
  add_write(tape, view, value, type(key) == "table")
end

for name, reader in next, { put = "take", scatter = "gather" } do
  listeners[name] = function(tape, operation, ...)
    local target, indices, values, fourth, fifth = ...
    local how, rest = type(fourth) == "string" and fourth or fifth, table.pack(select(4, ...))
    if not concerns(tape, target, values) then
      tapes.before_write(tape, target)
      return operation(...)
    elseif not how then
      primitives.under(tape, nil, write_by_positions, target, values, function(into, from)
        operation(into, indices, from, table.unpack(rest, 1, rest.n))
      end)
      return target
    end
    -- The write may change the indices or the values, if they lie in the target.
    local old = how ~= "add" and tools.constant(target)
    local given = old
      and (is_buffer(values) and tools.constant(values):convert(target.type) or values)
    given = type(given) == "table" and target.device:buffer(target.type, given) or given
    local at = is_buffer(indices) and tools.constant(indices) or indices
    tapes.before_write(tape, target)
    operation(...)
    at = type(at) == "table" and target.device:buffer("i64", at) or at
    local d, won, stayed, counts = tools.dimension(target, fourth, 1), nil, nil, nil
    if old then
      won, stayed = target[reader](target, at, d):eq(given), old:eq(target)
      counts = operation(stayed:convert("i32"), at, won:convert("i32"), d, "add")
    end
    return tapes.add(tape, target, { target, values }, function(index)
      return function(slope)
        slope = counts and slope / counts or slope
        slope = index == 2 and slope[reader](slope, at, d) or slope
        return counts and tools.where(index == 2 and won or stayed, slope, 0) or slope
      end
    end, "writes")
  end
end

function listeners.free(tape, operation, ...)
  local block, _, _, is_view = primitives.storage((...))
  if block and not is_view then
    tapes.rescue(tape, ..., true)
  end
  return operation(...)
end

return listeners

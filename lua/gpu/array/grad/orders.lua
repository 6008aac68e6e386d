-- The derivatives of what rests on sorting. Equal elements share the slopes of their places.

local lines = require "gpu.array.grad.lines"
local primitives = require "gpu.array.primitives"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"

---@type table<string, gpu.array.Listener>
local listeners = {}

---@param values gpu.Buffer
---@param slope gpu.Buffer of the same values in order
---@param d integer
---@param descending? boolean
---@return gpu.Buffer slope of the values
local function unsorted(values, slope, d, descending)
  local shape, order = tools.shape(values), values:argsort(d, { descending = descending })
  local sorted, gaps = values:gather(order, d), shape[d] - 1
  local differs = tools.part(sorted, d, 0, gaps):ne(tools.part(sorted, d, 1, gaps))
  local runs = tools.padded(differs:convert("u8"), d, 1, 0, 1):cumsum(d)
  local own = tools.zeros(runs, shape):scatter(order, runs, d)
  slope = tools.widened(slope)
  local sums = tools.zeros(slope, shape):scatter(runs, slope, d, "add")
  local counts = tools.zeros(slope, shape, "i32"):scatter(runs, 1, d, "add")
  return sums:gather(own, d) / counts:gather(own, d)
end

function listeners.sort(tape, operation, ...)
  local buffer, second, third = ...
  local options = type(second) == "table" and second or third
  local before = tapes.find(tape, buffer) and tools.constant(buffer) or buffer
  tapes.before_write(tape, buffer)
  operation(...)
  local d = type(second) ~= "table" and second ~= nil and tools.dimension(buffer, second, 1)
  local descending = type(options) == "table" and options.descending or false
  return tapes.add(tape, buffer, { buffer }, function()
    return function(slope)
      if d then
        return unsorted(before, slope, d, descending)
      end
      local count = slope.count
      local flat =
        unsorted(tools.reshaped(before, count), tools.reshaped(slope, count), 1, descending)
      return tools.reshaped(flat, tools.shape(slope))
    end
  end, "writes")
end

function listeners.topk(tape, operation, ...)
  local a, largest, positions = ..., operation(...)
  local d = tools.dimension(a, select(3, ...), -1)
  tapes.add(tape, largest, { a }, function()
    local get = tapes.keep(tape, a)
    return function(slope)
      local rest = get().shape[d] - slope.shape[d]
      return unsorted(get(), tools.padded(slope, d, 0, rest, 0), d, true)
    end
  end)
  return largest, positions
end

---@param median? number
---@return gpu.array.Derivative
local function of_quantile(median)
  return function(keep, call, _, a)
    local get = keep(a)
    return function(slope)
      local rows, undo = lines.as_rows(call, get())
      local below, t = math.modf((median or call.detail) * (call.length - 1))
      local weights = tools.widened(tools.zeros(rows, call.length + 1))
      weights[math.floor(below) + 1], weights[math.floor(below) + 2] = 1 - t, t
      weights = primitives.view(weights, tools.shape(rows), { 0, 1 })
      return tools.chain(slope, undo(unsorted(rows, weights, 2)))
    end
  end
end

listeners.median = lines.listener(2, of_quantile(0.5))
listeners.quantile = lines.listener(3, of_quantile())

function listeners.unique(tape, operation, ...)
  local a, values, counts = ..., operation(...)
  tapes.add(tape, values, { a }, function()
    local positions, shares = values:searchsorted(a), counts:clone()
    return function(slope)
      return (tools.widened(slope) / shares):take(positions)
    end
  end)
  return values, counts
end

return listeners

-- The derivatives of convolve and resize. Their families load only when one of them is heard.

local primitives = require "gpu.array.primitives"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"

---@type table<string, gpu.array.Listener>
local listeners = {}

local FULL, VALID = { size = "full" }, { size = "valid" }

---@param buffer gpu.Buffer
---@param rank integer
---@return gpu.Buffer view that runs backwards in that many of its first dimensions
local function reversed(buffer, rank)
  local dimensions = {}
  for d = 1, rank do
    dimensions[d] = d
  end
  return buffer:flip(table.unpack(dimensions))
end

-- Any convolution is a "valid" one of a padded source, and pad has its own derivative.
function listeners.convolve(tape, operation, ...)
  local a = ...
  local weights, job = require("gpu.array.convolution").describe(...)
  if a.count == 0 then
    return tapes.add(tape, operation(...), { a, weights }, function() end)
  end
  local padded = primitives.under(tape, nil, a.pad, a, job.margins, job.edge)
  local result, rank = operation(padded, weights, VALID), #job.taps
  return tapes.add(tape, result, { padded, weights }, function(index)
    local get = tapes.keep(tape, index == 1 and weights or padded)
    return function(slope)
      if index == 1 then
        return slope:convolve(reversed(get(), rank), FULL)
      end
      local sums = get():convolve(reversed(slope, #slope.shape), VALID)
      return reversed(primitives.view(sums, job.taps), rank)
    end
  end)
end

local resample = tools.heard("resample", function(...)
  return require("gpu.array.resizing").resample(...)
end)

function listeners.resample(tape, operation, a, d, kept, filter, normalized)
  local given = a.shape[d]
  return tapes.add(tape, operation(a, d, kept, filter, normalized), { a }, function()
    return function(slope)
      if normalized then
        local shape = {}
        for index = 1, #slope.shape do
          shape[index] = index == d and given or 1
        end
        slope = slope / resample(tools.zeros(slope, shape):fill(1), d, kept, filter, false)
      end
      return resample(slope, d, given, filter, false)
    end
  end)
end

function listeners.resize(tape, operation, ...)
  local resizing = require "gpu.array.resizing"
  local picture, sides, filter = resizing.check(...)
  if picture.count == 0 then
    return tapes.add(tape, operation(...), { picture }, function() end)
  end
  return primitives.under(tape, nil, function()
    local result = picture
    for _, d in next, resizing.order(picture, sides) do
      result = filter == "nearest"
          and result:take(resizing.nearest(picture, picture.shape[d], sides[d]), d)
        or resample(result, d, sides[d], filter, true)
    end
    return result == picture and picture:clone() or result
  end)
end

return listeners

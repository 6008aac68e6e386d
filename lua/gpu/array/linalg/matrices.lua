-- Batches of matrices as the libraries take them: copies in column-major order, of a type that
-- they compute in.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local tables = require "gpu.array.tables"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

local refuse = primitives.refuse

local matrices = {}

---@class gpu.array.Batch
---@field device gpu.array.Device
---@field shape integer[] its leading dimensions
---@field count integer of matrices
---@field m integer rows
---@field n integer columns
---@field result string the type of the results
---@field element string the one that is computed in

---Raises unless a library can index a matrix of these sides.
---@param position integer
---@param m integer
---@param n integer
function matrices.check_size(position, m, n)
  if m * 1.0 * n >= 2 ^ 31 then
    refuse(
      position,
      "a matrix of " .. m .. " by " .. n .. " is past the limit of 2^31 - 1 elements"
    )
  end
end

---@param is_square boolean
---@param ... any the script's arguments
---@return gpu.Buffer first
---@return gpu.array.Batch
function matrices.check(is_square, ...)
  local a = check.operand(1, ...)
  local shape = primitives.layout(a)
  local n, m = table.remove(shape), table.remove(shape)
  if not m or is_square and m ~= n then
    local kind = is_square and "a square matrix" or "a matrix"
    refuse(1, kind .. ", or a batch of them, expected, got " .. check.describe(a))
  elseif primitives.is_recording() then
    local advice = "a recording holds only kernels, and gpu.linalg calls a library; call it outside"
    refuse(nil, "gpu: not allowed: " .. advice)
  end
  matrices.check_size(1, m, n)
  primitives.check_steps(a.count * 1.0 * math.min(m, n))
  local result = types.as_float(a.type)
  return a,
    {
      device = devices.of(a),
      shape = shape,
      count = views.count(shape),
      m = m,
      n = n,
      result = result,
      element = types.computed[result],
    }
end

---@param batch gpu.array.Batch
---@param ... integer
---@return integer[] shape the batch's, and then those lengths
function matrices.shape(batch, ...)
  return tables.append(batch.shape, ...)
end

---@param batch gpu.array.Batch
---@param element string
---@param ... integer
---@return gpu.Buffer with undefined elements
function matrices.new(batch, element, ...)
  return primitives.new(batch.device.context, element, matrices.shape(batch, ...))
end

---@param batch gpu.array.Batch
---@param kind string
---@param columns? integer of the right side
---@return gpu.array.Task
function matrices.task(batch, kind, columns)
  return { kind = kind, type = batch.element, count = batch.count, batch.m, batch.n, columns }
end

---@param buffer gpu.Buffer
---@param element string
---@param rows? integer only the first ones
---@param columns? integer
---@return gpu.Buffer copy of its transposes, which turns either order into the other
function matrices.turned(buffer, element, rows, columns)
  local shape, strides = primitives.layout(buffer)
  local d = #shape
  shape[d - 1], shape[d] = columns or shape[d], rows or shape[d - 1]
  strides[d - 1], strides[d] = strides[d], strides[d - 1]
  local view = primitives.view(buffer, shape, strides)
  local copy = view:convert(element)
  view:free()
  return copy
end

---@param buffer gpu.Buffer a temporary
---@param element string
---@return gpu.Buffer result itself, or a copy of that type in its place
function matrices.finish(buffer, element)
  local result = buffer.type == element and buffer or buffer:convert(element)
  matrices.release(result ~= buffer and buffer or nil)
  return result
end

---Gives back the memory of temporaries now.
---@param ... gpu.Buffer?
function matrices.release(...)
  for _, buffer in next, { ... } do
    primitives.discard(buffer)
  end
end

---@param batch gpu.array.Batch
---@param n integer
---@return gpu.Buffer identities
function matrices.identities(batch, n)
  local result = matrices.new(batch, batch.element, n, n):fill(0)
  local diagonal = primitives.view(result, { batch.count, n }, { n * n, n + 1 })
  diagonal:fill(1):free()
  return result
end

---@param buffer gpu.Buffer a dense one that is not empty
---@return boolean
function matrices.is_finite(buffer)
  local real = types.real[buffer.type]
  local parts = primitives.view(buffer, buffer.count * (real and 2 or 1), nil, 0, real)
  local largest = parts:norm(math.huge)
  parts:free()
  return largest < math.huge
end

return matrices

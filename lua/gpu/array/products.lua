-- The matrix product. A vector is a row on the left and a column on the right.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local methods = primitives.methods

-- The square that one group makes; and on a device with short loops, that and the inner dimension
-- that they are enough for.
local SIDE, SHORT_SIDE, SHORT_DEPTH = 128, 16, 1000000

-- Below this many multiplications, no library repays the time that it takes to load.
local LIBRARY_WORK = 2 ^ 24

local logged = {}

---@param device gpu.array.Device
---@param result gpu.Buffer
---@param a gpu.Buffer
---@param b gpu.Buffer
---@param m integer
---@param n integer
---@param k integer
---@return boolean queued
local function by_library(device, result, a, b, m, n, k)
  local suits = a.type == "f32" or a.type == "f64" and device.f64
  if
    not (device.has_library and suits and 1.0 * m * n * k >= LIBRARY_WORK) or device.short_loops
  then
    return false
  end
  local reason, level = primitives.offer_product(result, a, b, m, n, k)
  local message = reason and "matmul on " .. device.id .. " uses the built-in kernel: " .. reason
  if message and not logged[message] then
    logged[message] = true
    primitives.log(level, message)
  end
  return not reason
end

---@param device gpu.array.Device
---@param result gpu.Buffer
---@param a gpu.Buffer
---@param b gpu.Buffer
---@param m integer
---@param n integer
---@param k integer
local function by_kernel(device, result, a, b, m, n, k)
  local element, side = a.type, device.short_loops and SHORT_SIDE or SIDE
  if device.short_loops and k > SHORT_DEPTH then
    local text = " cuts long loops short, so an inner dimension can be "
      .. SHORT_DEPTH
      .. " at most"
    primitives.refuse(nil, "gpu: not supported: the driver of " .. device.id .. text)
  end
  local wrapping = types.size[element] == 8 and "u64" or "u32"
  local program = device.programs["matmul" .. element]
    or devices.open(device, "matmul" .. element, {
      engine = "matmul",
      name = "matmul",
      kernels = { "matmul" },
      operands = { element },
      computed = types.is_float(element) and types.computed[element] or wrapping,
      result = element,
      steps = side,
    })
  local groups = devices.divide_up(m, side) * devices.divide_up(n, side)
  primitives.launch(program.matmul, groups, result, a, b, m, n, k)
end

function methods.matmul(...)
  local a = check.operand(1, ...)
  local b = check.beside(a, 2, ...)
  primitives.check_no_more("the product is a new buffer", true, 3, ...)
  local left, right = primitives.layout(a), primitives.layout(b)
  if a.type ~= b.type then
    check.mismatch(2, a, b, "the types must be equal; convert one of them")
  elseif a.type == "bool" then
    check.mismatch(2, a, b, "they must hold numbers; convert them")
  elseif #left > 2 or #right > 2 or #left + #right == 2 then
    check.mismatch(2, a, b, "one must be a matrix, and the other a matrix or a vector")
  elseif left[#left] ~= right[1] then
    check.mismatch(2, a, b, "the inner dimensions must be equal")
  end
  local m, n, k = left[2] and left[1] or 1, right[2] or 1, right[1]
  local device, shape = devices.of(a), not left[2] and n or not right[2] and m or { m, n }
  local result = primitives.new(device.context, a.type, shape)
  if result.count > 0 then
    local first, second = copies.dense(a), copies.dense(b)
    if not by_library(device, result, first, second, m, n, k) then
      by_kernel(device, result, first, second, m, n, k)
    end
    copies.release(first, a)
    copies.release(second, b)
  end
  return result
end

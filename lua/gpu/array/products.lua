-- The matrix product. A vector is a row on the left and a column on the right.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local kernels = require "gpu.array.matmul.kernels"
local library = require "gpu.array.matmul.library"
local primitives = require "gpu.array.primitives"

local methods, new = primitives.methods, primitives.new

local products = {}

products.is_small = kernels.is_small

-- The longest inner dimension on a device with short loops.
local SHORT_DEPTH = 1000000

---Makes the last dimensions of the batch into more rows of `a`, while they all meet the same `b`.
---@param product gpu.array.Product
local function fold(product)
  local batch, a, b = product.batch, product.a, product.b
  for d = #batch, 1, -1 do
    if batch[d] > 1 then
      if b.batch[d] ~= 0 or product.m > 1 and a.batch[d] ~= product.m * a.across then
        return
      end
      a.across = product.m > 1 and a.across or a.batch[d]
      product.m, product.count = product.m * batch[d], primitives.quotient(product.count, batch[d])
      batch[d] = 1
    end
  end
end

---@param product gpu.array.Product with a result that is not empty; it is changed
---@return gpu.array.Multiplier
function products.plan(product)
  local device, last = product.device, #product.batch
  if device.short_loops and product.k > SHORT_DEPTH then
    local text = " cuts long loops short, so an inner dimension can be "
      .. SHORT_DEPTH
      .. " at most"
    primitives.refuse(nil, "gpu: not supported: the driver of " .. device.id .. text)
  end
  -- One matrix times many columns is those, as rows, times its transpose.
  local swaps = product.n == 1 and product.a.batch[last] == 0 and product.b.batch[last] ~= 0
  if swaps then
    product.a, product.b, product.m, product.n = product.b, product.a, 1, product.m
  end
  fold(product)
  local multiply = (library.suits(product) and library or kernels).plan(product)
  return swaps and function(result, a, b)
    multiply(result, b, a)
  end or multiply
end

---@param a gpu.Buffer
---@param b gpu.Buffer
---@return gpu.array.Product
---@return integer[] shape of the result
local function describe(a, b)
  local left, left_strides = primitives.layout(a)
  local right, right_strides = primitives.layout(b)
  if #left + #right == 2 then
    check.mismatch(2, a, b, "one must be a matrix; for two vectors, use a:dot(b)")
  end
  local k, a_step = table.remove(left), table.remove(left_strides)
  local m, a_across = table.remove(left), table.remove(left_strides)
  local n, b_across
  if right[2] then
    n, b_across = table.remove(right), table.remove(right_strides)
  end
  local depth, b_step = table.remove(right), table.remove(right_strides)
  if k ~= depth then
    local rule = "the inner dimensions must be equal, and are " .. k .. " and " .. depth
    check.mismatch(2, a, b, rule .. (k == n and "; perhaps a:matmul(b:t())" or ""))
  end
  local batch, a_batch, b_batch, count, rank = {}, {}, {}, 1, math.max(#left, #right)
  for d = 1, math.max(rank, 1) do
    local i, j = rank > 0 and d - rank + #left or 0, rank > 0 and d - rank + #right or 0
    local first, second = left[i] or 1, right[j] or 1
    if first ~= second and first ~= 1 and second ~= 1 then
      check.mismatch(2, a, b, "the dimensions before the last two must be equal or 1")
    end
    batch[d] = first == 1 and second or first
    a_batch[d], b_batch[d] =
      first > 1 and left_strides[i] or 0, second > 1 and right_strides[j] or 0
    count = count * batch[d]
  end
  local shape = { table.unpack(batch, 1, rank) }
  shape[#shape + 1] = m
  shape[#shape + 1] = n
  return {
    device = devices.of(a),
    element = a.type,
    batch = batch,
    count = count,
    m = m or 1,
    n = n or 1,
    k = k,
    a = { batch = a_batch, across = a_across or 0, step = a_step },
    b = { batch = b_batch, across = b_across or 0, step = b_step },
  },
    shape
end

function methods.matmul(...)
  local a = check.operand(1, ...)
  local b = check.beside(a, 2, ...)
  primitives.check_no_more("the product is a new buffer", true, 3, ...)
  if a.type ~= b.type then
    check.mismatch(2, a, b, "the types must be equal; convert one of them")
  elseif a.type == "bool" then
    check.mismatch(2, a, b, "they must hold numbers; convert them")
  end
  local _, shape = describe(a, b)
  local context, element, multiply = devices.of(a).context, a.type, nil
  return function(left, right)
    local result = new(context, element, shape)
    -- A result that is too large has been refused by now, so the plan's counts cannot overflow.
    if multiply == nil then
      multiply = result.count > 0 and products.plan((describe(left, right)))
    end
    if multiply then
      multiply(result, left, right)
    end
    return result
  end
end

return products

-- Handing a product to the vendor's library.

local devices = require "gpu.array.devices"
local kernels = require "gpu.array.matmul.kernels"
local primitives = require "gpu.array.primitives"
local tables = require "gpu.array.tables"
local tasks = require "gpu.array.tasks"
local types = require "gpu.array.types"

local append = tables.append

local library = {}

---How a library sees an operand: as matrices at equal distances, each with a stride of 1.
---@class gpu.array.Matrices
---@field along boolean that stride is along the inner dimension
---@field lead integer the other stride
---@field apart integer
---@field copy? fun(buffer: gpu.Buffer): gpu.Buffer makes a temporary that can be seen so

---@param product gpu.array.Product
---@param factor gpu.array.Factor
---@param side integer its length across
---@return gpu.array.Matrices
local function describe(product, factor, side)
  local k, across, step = product.k, factor.across, factor.step
  local walk = primitives.merge(false, product.batch, factor.batch)
  local apart = product.count == 1 and 0 or walk.rank == 1 and walk[2] or -1
  if apart >= 0 and (step == 1 or k == 1) and (side == 1 or across >= k) then
    return { along = true, lead = side == 1 and k or across, apart = apart }
  elseif apart >= 0 and (across == 1 or side == 1) and (k == 1 or step >= side) then
    return { along = false, lead = k == 1 and side or step, apart = apart }
  end
  local along = math.abs(step) <= math.abs(across)
  local batch, strides = apart == 0 and {} or product.batch, apart == 0 and {} or factor.batch
  local shape = along and append(batch, side, k) or append(batch, k, side)
  strides = along and append(strides, across, step) or append(strides, step, across)
  return {
    along = along,
    lead = shape[#shape],
    apart = apart == 0 and 0 or side * k,
    copy = function(buffer)
      local copy = primitives.new(devices.of(buffer).context, buffer.type, shape)
      local view = primitives.view(buffer, shape, strides)
      primitives.copy(copy, view)
      view:free()
      return copy
    end,
  }
end

---Whether the library is the one to ask. That depends only on the product, and not on whether the
---library is loaded already, so a script gives the same bits in every run.
---@param product gpu.array.Product
---@return boolean
function library.suits(product)
  local device, element, kind = product.device, product.element, types.kind[product.element]
  local has_type = (kind == "float" or kind == "complex")
    and (device.f64 or element ~= "f64" and element ~= "c128")
  if not (device.has_library and has_type) or device.short_loops or kernels.is_slight(product) then
    return false
  end
  -- A thin product takes no longer than a copy of its larger operand would.
  local m, n = product.m, product.n
  return math.min(m, n) > 4
    or not describe(product, m > n and product.a or product.b, math.max(m, n)).copy
end

---@param product gpu.array.Product
---@return gpu.array.Multiplier multiply which falls back on our own kernels
function library.plan(product)
  local left, right =
    describe(product, product.a, product.m), describe(product, product.b, product.n)
  local words = { product.count, product.m, product.n, product.k }
  words = append(words, left.along and 0 or 1, left.lead, left.apart)
  words = append(words, right.along and 1 or 0, right.lead, right.apart)
  local own, is_declined

  local function offer(result, a, b)
    local first, second = left.copy and left.copy(a), right.copy and right.copy(b)
    local reason, level = primitives.offer_product(result, first or a, second or b, words)
    if first then
      primitives.discard(first)
    end
    if second then
      primitives.discard(second)
    end
    if level then
      is_declined = level == "info" -- a failure may pass, but what is not supported stays so
      tasks.log(level, "matmul on " .. product.device.id .. " uses the built-in kernel: " .. reason)
    end
    return not reason
  end

  return function(result, a, b)
    if is_declined or not offer(result, a, b) then
      own = own or kernels.plan(product)
      own(result, a, b)
    end
  end
end

return library

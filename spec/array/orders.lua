-- Holds sort, argsort and topk against NumPy. Each takes a buffer, a dimension and a direction.
local assert = require "luassert"
local numpy = require "spec.array.numpy"

local orders = {}

-- Mostly ties, with every value that has a rule of its own.
function orders.special(element)
  if element == "bool" then
    return math.random(2) == 1
  elseif element:find "f" then
    local rare = { 0 / 0, -(0 / 0), 1 / 0, -1 / 0, 0.0, -0.0, 6e-8, -6e-8, 65504 }
    return rare[math.random(3 * #rare)] or math.random(-300, 300) / 7
  end
  local bits = tonumber(element:sub(2))
  local least = element:find "i" and -1 << bits - 1 or 0
  local rare = { least, least + (1 << bits) - 1, 0, 1, least + 1 }
  return rare[math.random(3 * #rare)] or least + (math.random(0) >> 64 - bits)
end

-- Python that leaves in `order` the stable order of `a` along an axis. Read backwards, the stable order
-- of the reversed rows is the stable descending one.
local function order_in_numpy(d, descending)
  local source = d and ("axis = %d; "):format(d - 1) or "a = a.ravel(); axis = 0; "
  local sorted = descending
      and "a.shape[axis] - 1 - np.flip(np.argsort(np.flip(a, axis), axis, 'stable'), axis)"
    or "np.argsort(a, axis, 'stable')"
  return source .. "order = " .. sorted .. "; "
end

function orders.argsort(a, d, descending)
  local got = a:argsort(d, { descending = descending })
  numpy.agree({ got }, order_in_numpy(d, descending) .. "order + 1", { a = a })
end

-- The bits are compared, so the zeros and the NaNs must keep their order too.
function orders.sort(a, d, descending)
  local before = a:clone()
  local bits = "u" .. 8 * #before:tobytes() // a.count
  assert.equal(a, a:sort(d, { descending = descending }))
  local source = "np.take_along_axis(bits.reshape(a.shape), order, axis).reshape(bits.shape)"
  numpy.agree(
    { a:clone():view(bits):reshape(a.shape) },
    order_in_numpy(d, descending) .. source,
    { a = before, bits = before:view(bits):reshape(a.shape) }
  )
end

function orders.topk(a, d, _, k)
  d = d or #a.shape
  k = k or math.floor(a.shape[d] ^ math.random())
  local source =
    "order = np.take(order, range(%d), axis); np.take_along_axis(a, order, axis), order + 1"
  numpy.agree({ a:topk(k, d) }, order_in_numpy(d, true) .. source:format(k), { a = a })
end

return orders

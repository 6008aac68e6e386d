-- Drawing an operand, and making it on a device. peers.py makes the same values and the same view.

---@class bench.Operand
---@field name string
---@field type string
---@field shape integer[]
---@field layout string
---@field values string "signed", "positive", "count", "sorted", "index", "hot" or "dominant"
---@field range integer of indices
---@field salt integer
---@field stored integer[] the shape of the dense buffer that it is a view of
---@field order integer[] of that buffer's dimensions in the view
---@field offset integer
---@field d integer the dimension that is sliced or broadcast

local operands = {}

local LAYOUTS = { "dense", "dense", "offset", "sliced", "transposed", "broadcast" }

---@param n integer
---@return integer prime the largest that is not above it, or 1
local function prime_below(n)
  local factor = 2
  while factor * factor <= n do
    n, factor = n % factor == 0 and n - 1 or n, n % factor == 0 and 2 or factor + 1
  end
  return n
end

---@param length number
---@return integer length a prime, a power of two or neither, equally often
function operands.round(length)
  local whole, kind = math.floor(length + 0.5), math.random(3)
  return kind == 1 and prime_below(whole)
    or kind == 2 and 1 << math.floor(math.log(whole, 2))
    or whole
end

---@param most integer
---@return integer size that is log-uniform
function operands.size(most)
  return operands.round(most ^ math.random())
end

---@param case bench.Case
---@param name string
---@param element string
---@param shape integer[]
---@param values? string
---@param range? integer
function operands.add(case, name, element, shape, values, range)
  local is_written = name == "a" and case.work.writes or values == "dominant"
  local layout = LAYOUTS[math.random(#LAYOUTS - (is_written and 1 or 0))]
  layout = (values == "sorted" or layout == "transposed" and #shape == 1) and "dense" or layout
  local d, order, stored = math.random(#shape), {}, {}
  for index = 1, #shape do
    table.insert(
      order,
      layout == "transposed" and math.random(math.max(index - 1, 1)) or index,
      index
    )
  end
  for index, place in ipairs(order) do
    stored[place] = shape[index]
  end
  stored[d] = layout == "sliced" and 2 * stored[d] or layout == "broadcast" and 1 or stored[d]
  case.operands[#case.operands + 1] = {
    name = name,
    type = element,
    shape = shape,
    layout = layout,
    values = values or "signed",
    range = range or 1,
    salt = math.random(1 << 30),
    stored = stored,
    order = order,
    offset = layout == "offset" and math.random(3) or 0,
    d = d,
  }
end

---@param operand bench.Operand
---@param device gpu.Device
---@param count integer
---@return gpu.Buffer flat
local function fill(operand, device, count)
  local salt, range, values = operand.salt, operand.range, operand.values
  local hashes = device:range("i64", 0, count - 1)
  hashes:assign(function(i)
    local h = (i * 0x3E3779B1 + salt) & 0xffffffff
    h = ((h ~ h >> 15) * 0x2C1B3C6D) & 0xffffffff
    return (h ~ h >> 13) >> 8
  end, hashes)
  if values == "index" or values == "hot" then
    local cold = values == "index" and 10 or 1
    return hashes:assign(function(h)
      return (h % 10 < cold and h // 10 % range or 0) + 1
    end, hashes)
  elseif values == "count" then -- few enough ones that an f32 sum of them all is exact
    return (hashes % 32):eq(0):convert(operand.type)
  elseif operand.type == "bool" then
    return (hashes % 2):convert "bool"
  elseif operand.type:find "^[iu]" then
    return (operand.type == "u8" and hashes % 256 or hashes):convert(operand.type)
  end
  local floats = hashes:convert "f32" * 2 ^ -23 + (values == "positive" and 0.5 or -1)
  return floats:convert(operand.type)
end

---@param operand bench.Operand
---@param device gpu.Device
---@return gpu.Buffer view
function operands.make(operand, device)
  local count = 1
  for _, length in ipairs(operand.stored) do
    count = count * length
  end
  local flat = fill(operand, device, count + operand.offset)
  if operand.values == "sorted" then
    return flat:sort()
  end
  local view = flat:sub(operand.offset + 1):reshape(table.unpack(operand.stored))
  if operand.layout == "sliced" then
    local parts = {}
    for d = 1, operand.d do
      parts[d] = d == operand.d and { 1, -1, 2 } or {}
    end
    view = view[parts]
  end
  view = view:permute(table.unpack(operand.order)):expand(table.unpack(operand.shape))
  if operand.values == "dominant" then
    local n = operand.shape[3]
    view:write(view / (2 * n) + device:eye(operand.type, n))
  end
  return view
end

return operands

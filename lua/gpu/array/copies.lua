-- Moving the elements of views that are not dense, without looking at them.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local copies = {}

---@param buffer gpu.Buffer
---@return gpu.Buffer view of its bits, so that one kernel serves all the types of a size
local function as_bits(buffer)
  local shape, strides = primitives.layout(buffer)
  return primitives.view(buffer, shape, strides, 0, types.bits[buffer.type])
end

---A view keeps its memory from the pool, so these are let go at once.
---@param name string
---@param target gpu.Buffer
---@param source gpu.Buffer|integer
local function move(name, target, source)
  local bits = as_bits(target)
  local rule = rules.get(name, "function(x) return x end", bits.type, { bits.type })
  primitives.apply(rule, bits, source)
  bits:free()
end

---@param target gpu.Buffer
---@param ... integer the bits of an element: one word, or two for a `c128`
function copies.fill(target, ...)
  if target.type ~= "c128" then
    return move("fill", target, (...))
  end
  for index, part in next, { target:real(), target:imag() } do
    move("fill", part, (select(index, ...)))
    part:free()
  end
end

---@param buffer gpu.Buffer
---@return gpu.Buffer dense the buffer itself, or a temporary copy for `copies.release`
function copies.dense(buffer)
  if buffer.dense then
    return buffer
  end
  local copy =
    primitives.temporary(devices.of(buffer).context, buffer.type, (primitives.layout(buffer)))
  copies.copy(copy, buffer)
  return copy
end

---@param dense gpu.Buffer
---@param buffer gpu.Buffer what it was made from
function copies.release(dense, buffer)
  if dense ~= buffer then
    primitives.discard(dense)
  end
end

---@param target gpu.Buffer
---@param source gpu.Buffer on its device, and of its type and count
function copies.copy(target, source)
  local bits = types.bits[source.type]
  if target.shape == source.shape then
    local from = as_bits(source)
    move("copy", target, from)
    from:free()
  elseif target.dense then
    local shaped = primitives.view(target, (primitives.layout(source)))
    copies.copy(shaped, source)
    shaped:free()
  else
    local dense = copies.dense(source)
    local shaped = primitives.view(dense, (primitives.layout(target)), nil, 0, bits)
    move("copy", target, shaped)
    shaped:free()
    copies.release(dense, source)
  end
end

return copies

-- Moving the elements of views that are not dense, without looking at them.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local copies = {}

---@param buffer gpu.Buffer
---@return gpu.Buffer view of its bits, so that one kernel serves all the types of a size
function copies.as_bits(buffer)
  local shape, strides = primitives.layout(buffer)
  return primitives.view(buffer, shape, strides, 0, types.bits[buffer.type])
end

local SAME = "function(x) return x end"
local JOINED = "function(low, high) return low | high << 32 end"

---@param word string of 8 bytes
---@return integer low
---@return integer high
local function halves_of(word)
  local bytes, low, high = primitives.characters(word), 0, 0
  for index = 4, 1, -1 do
    low, high = 256 * low + bytes[index], 256 * high + bytes[index + 4]
  end
  return low, high
end

---A view keeps its memory from the pool, so this lets go of its own at once.
---@param target gpu.Buffer
---@param word integer|string
local function fill(target, word)
  local bits = copies.as_bits(target)
  if type(word) == "string" then
    primitives.apply(rules.get("fill", JOINED, "u64", { "u32", "u32" }), bits, halves_of(word))
  else
    primitives.apply(rules.get("fill", SAME, bits.type, { bits.type }), bits, word)
  end
  bits:free()
end

---On LuaJIT, a word that no number equals comes as a string of its bytes.
---@param target gpu.Buffer
---@param ... integer|string the bits of an element: one word, or two for a `c128`
function copies.fill(target, ...)
  if target.type ~= "c128" then
    return fill(target, (...))
  end
  for index, part in next, { target:real(), target:imag() } do
    fill(part, (select(index, ...)))
    part:free()
  end
end

---@param buffer gpu.Buffer
---@return gpu.Buffer copy a dense temporary
function copies.temporary(buffer)
  local copy = primitives.new(devices.of(buffer).context, buffer.type, (primitives.layout(buffer)))
  copies.copy(copy, buffer)
  return copy
end

---@param buffer gpu.Buffer
---@param element string
---@return gpu.Buffer copy a dense temporary of that type, with the values stored as by `assign`
function copies.converted(buffer, element)
  local copy = primitives.new(devices.of(buffer).context, element, (primitives.layout(buffer)))
  return primitives.map(copy, primitives.identity, buffer)
end

---@param buffer gpu.Buffer
---@return gpu.Buffer dense the buffer itself, or a temporary copy for `copies.release`
function copies.dense(buffer)
  return buffer.dense and buffer or copies.temporary(buffer)
end

---@param dense gpu.Buffer
---@param buffer gpu.Buffer what it was made from
function copies.release(dense, buffer)
  if dense ~= buffer then
    primitives.discard(dense)
  end
end

---@param target gpu.Buffer
---@param source gpu.Buffer
---@param given? integer[]
---@return function routine
local function prepare_copy(target, source, given)
  local bits, shape, steps = types.bits[source.type], primitives.layout(target)
  local rule = rules.get("copy", SAME, bits, { bits })
  local strides = given and { table.unpack(given) } or select(2, primitives.layout(source))
  return function(to, from)
    to, from =
      primitives.view(to, shape, steps, 0, bits), primitives.view(from, shape, strides, 0, bits)
    primitives.apply(rule, to, from)
    to:free()
    from:free()
  end
end

---Copies a source of the target's shape and type. With strides, it copies the view that has those.
---@type fun(target: gpu.Buffer, source: gpu.Buffer, strides?: integer[])
copies.copy_as = primitives.remember(prepare_copy)

---@param target gpu.Buffer
---@param source gpu.Buffer on its device, and of its type and count
function copies.copy(target, source)
  if target.shape == source.shape then
    copies.copy_as(target, source)
  elseif target.dense then
    local shaped = primitives.view(target, (primitives.layout(source)))
    copies.copy_as(shaped, source)
    shaped:free()
  else
    local dense = copies.dense(source)
    local shaped = primitives.view(dense, (primitives.layout(target)))
    copies.copy_as(target, shaped)
    shaped:free()
    copies.release(dense, source)
  end
end

return copies

-- Plain Lua's idea of the element types, for the specs of operations.
local assert = require "luassert"
local check = require "spec.support.check"
local sweep = require "spec.support.sweep"

local model = {}

function model.is_float(element)
  return element:find "f" ~= nil
end

function model.bits(element)
  return tonumber(element:sub(2))
end

model.epsilon = { f16 = 2 ^ -10, f32 = 2 ^ -23, f64 = 2 ^ -52 }

function model.wrap(value, element)
  local unused = 64 - model.bits(element)
  local kept = value << unused >> unused
  return element:find "i" and unused > 0 and kept >> 63 - unused == 1 and kept - (1 << 64 - unused)
    or kept
end

function model.less(a, b, element)
  if element == "u64" then
    return math.ult(a, b)
  end
  return a < b
end

-- Floats are eighths that every type holds exactly; integers cover their whole range.
function model.values(element, count)
  local values = {}
  for i = 1, count do
    if element == "bool" then
      values[i] = math.random(2) == 1
    elseif model.is_float(element) then
      values[i] = math.random(-128, 128) / 8
    else
      values[i] = model.wrap(math.random(0) // (1 << math.random(0, 1) * math.random(62)), element)
    end
  end
  return values
end

-- A view at a random offset that holds the values, in a shape.
function model.view(device, element, values, ...)
  local offset = math.random(0, 1) * math.random(5)
  local view = device:buffer(element, offset + #values + 1):sub(offset + 1, -2):write(values)
  return ... and view:reshape(...) or view
end

function model.flat(buffer)
  return buffer:reshape(buffer.count):totable()
end

-- Integers must be equal, and floats within `ulps` of the type, measured at `scale` or above.
function model.agree(want, got, element, label, ulps, scale)
  assert.equal(#want, #got, label)
  local tolerance = (ulps or 0) * (model.epsilon[element] or 0)
  for i, value in ipairs(want) do
    local near = tolerance > 0
      and math.abs(value - got[i]) <= tolerance * math.max(math.abs(value), scale or 0)
    if
      value ~= got[i]
      and not (near and value - value == 0)
      and not (value ~= value and got[i] ~= got[i])
    then
      error(("%s, element %d of %d: expected %s, got %s"):format(label, i, #want, value, got[i]), 2)
    end
  end
end

-- Counts around the sizes of groups and tiles. Oclgrind is too slow for the larger ones.
function model.counts(device, ...)
  return device.name:find "Oclgrind" and { 1, 67, 1031 } or { 1, 2, 255, 1024, 4097, 8192, ... }
end

-- Each type compiles its own kernels. A card takes them all; elsewhere, one of each kind, and
-- a short run only one of those beside f32.
function model.types(device)
  if require("spec.support.devices").is_card(device) then
    return check.types
  end
  local others = device.name:find "Oclgrind" and {} or sweep.some({ "f16", "i8", "u64" }, 1)
  return { "f32", table.unpack(others) }
end

return model

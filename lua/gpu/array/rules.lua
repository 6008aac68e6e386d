-- Rules for the element-wise engine. A rule is an operation with its types settled: the source of a
-- scalar function, the type that each operand is converted to for it, and the type of the result.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local rules = {}

local made, warned = {}, {}

---@param name string for profiles and faults
---@param source string as lua/gpu/compiler/scalars.lua takes it
---@param result string
---@param operands string[]
---@param counts? boolean the function takes one more operand: the element's position, from 0
---@return gpu.array.Rule
function rules.get(name, source, result, operands, counts)
  local key = name .. source .. result .. table.concat(operands)
  made[key] = made[key]
    or primitives.rule({
      name = name,
      source = source,
      result = result,
      types = operands,
      counts = counts,
      width = types.width(result, table.unpack(operands)),
      fuses = not counts and types.are_real(result, table.unpack(operands)),
    })
  return made[key]
end

---An integer that the type cannot hold wraps as the result will, with one warning for each line.
---@param position integer
---@param element string
---@param value any a buffer, a number of any kind, or a boolean
---@param other any a buffer, if the value is none
---@return any value that the type holds
function rules.wrapped(position, element, value, other)
  if primitives.is_buffer(value) or primitives.word(element, value) then
    return value
  elseif math.type(value) ~= "integer" or types.is_float(element) then
    check.fits(position, element, value)
  end
  local place = primitives.caller()
  local key = place .. element .. other.device.id
  if not warned[key] then
    warned[key] = true
    local advice = 'convert the buffer to a wider type first, as in b:convert "i64"'
    local text = element .. " cannot hold " .. value .. ", so the result wraps; " .. advice
    primitives.log("warning", place .. ": " .. text)
  end
  local range = math.floor(256 ^ types.size[element])
  local least = types.kind[element] == "signed" and math.floor(-range / 2) or 0
  return (value - least) % range + least
end

return rules

-- Choosing between two values, by element.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local functions = primitives.functions

local CHOOSE = "function(mask, a, b) if mask then return a end return b end"

---@param a gpu.Buffer|number|boolean
---@param b gpu.Buffer|number|boolean
---@return string type of the result
local function result_type(a, b)
  if type(a) == "userdata" or type(b) == "userdata" then
    return check.common_type(3, a, b)
  elseif math.type(a) == "float" or math.type(b) == "float" then
    return "f32"
  end
  return (type(a) == "number" or type(b) == "number") and "i64" or "bool"
end

function functions.where(...)
  local mask = check.mask(1, ...)
  primitives.check_no_more("where takes a mask and two values", true, 4, ...)
  local buffers = { mask }
  local values = { check.any_value(buffers, 2, ...), check.any_value(buffers, 3, ...) }
  local result = result_type(values[1], values[2])
  local computed = result == "bool" and result or types.computed[result]
  for index, value in next, values do
    if type(value) == "boolean" and result ~= "bool" then
      value = value and 1 or 0
    end
    values[index] = rules.wrapped(index + 1, computed, value, mask)
  end
  local rule = rules.get("where", CHOOSE, result, { "bool", computed, computed })
  return primitives.apply(rule, nil, mask, values[1], values[2]), rule
end

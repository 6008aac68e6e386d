-- Choosing between two values, by element.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local functions = primitives.functions

local CHOOSE = "function(mask, a, b) if mask then return a end return b end"

---@param a gpu.Buffer|number|boolean|gpu.Complex
---@param b gpu.Buffer|number|boolean|gpu.Complex
---@return string type of the result
local function result_type(a, b)
  if primitives.is_buffer(a) or primitives.is_buffer(b) then
    return check.common_type(3, a, b)
  elseif primitives.is_complex(a) or primitives.is_complex(b) then
    return "c64"
  elseif math.type(a) == "float" or math.type(b) == "float" then
    return "f32"
  end
  return (type(a) == "number" or type(b) == "number") and "i64" or "bool"
end

function functions.where(...)
  local mask = check.mask(1, ...)
  primitives.check_no_more("where takes a mask and two values", true, 4, ...)
  local buffers, values = { mask }, { select(2, ...) }
  for index = 1, 2 do
    if type(values[index]) ~= "boolean" then
      check.numeric(buffers, index + 1, ...)
    end
  end
  local result = result_type(values[1], values[2])
  local computed = result == "bool" and result or types.computed[result]
  for index = 1, 2 do
    local value = values[index]
    if type(value) == "boolean" and result ~= "bool" then
      value = value and 1 or 0
    end
    values[index] = rules.wrapped(index + 1, computed, value, mask)
  end
  local rule = rules.get("where", CHOOSE, result, { "bool", computed, computed })
  return primitives.apply(rule, nil, mask, values[1], values[2]), rule
end

-- Making complex buffers of their parts, and taking them apart.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local types = require "gpu.array.types"

local fronted, methods = primitives.fronted, primitives.methods

function fronted.complex(...)
  primitives.check_no_more("a complex number has two parts", true, 3, ...)
  local buffers = {}
  local re = check.real(1, check.numeric(buffers, 1, ...))
  local im = check.real(2, check.numeric(buffers, 2, ...))
  local result = types.as_complex(buffers[2] and check.common_type(2, re, im) or buffers[1].type)
  local part = types.real[result]
  local source = "function(re, im) return complex(re, im) end"
  local rule = rules.get("complex", source, result, { part, part })
  re, im = rules.wrapped(1, part, re, im), rules.wrapped(2, part, im, re)
  return primitives.apply(rule, nil, re, im), rule
end

---@param buffer gpu.Buffer a complex one
---@param index 0|1
---@return gpu.Buffer view
local function part_of(buffer, index)
  local part, shape, strides = types.real[buffer.type], primitives.layout(buffer)
  for d = 1, #strides do
    strides[d] = 2 * strides[d]
  end
  local first = primitives.view(buffer, shape, strides, 0, part)
  if index == 0 or buffer.count == 0 then
    return first
  end
  local second = primitives.view(first, shape, strides, index)
  first:free()
  return second
end

function methods.real(...)
  local buffer = primitives.check_buffer(1, ...)
  primitives.check_no_more("the result is a view", true, 2, ...)
  if types.real[buffer.type] then
    return part_of(buffer, 0)
  end
  local shape, strides = primitives.layout(buffer)
  return primitives.view(buffer, shape, strides)
end

function methods.imag(...)
  local buffer = primitives.check_buffer(1, ...)
  primitives.check_no_more("the result is a view", true, 2, ...)
  if not types.real[buffer.type] then
    primitives.refuse(
      1,
      "c64 or c128 expected, got " .. check.describe(buffer) .. "; convert it first"
    )
  end
  return part_of(buffer, 1)
end

function methods.conj(...)
  local buffer = check.operand(1, ...)
  primitives.check_no_more("the result is a new buffer", true, 2, ...)
  if not types.real[buffer.type] then
    return buffer:clone()
  end
  local rule = rules.get("conj", "function(z) return z:conj() end", buffer.type, { buffer.type })
  return primitives.apply(rule, nil, buffer), rule
end

function methods.angle(...)
  local buffer = check.operand(1, ...)
  primitives.check_no_more("the angles are in radians", true, 2, ...)
  local result = types.real[buffer.type] or types.as_float(buffer.type)
  local source = "function(z) return z:angle() end"
  local rule = rules.get("angle", source, result, { types.as_complex(buffer.type) })
  return primitives.apply(rule, nil, buffer), rule
end

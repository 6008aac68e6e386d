-- The argument of a gradient: a buffer, or nested tables of them.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local slopes = require "gpu.array.grad.slopes"
local tapes = require "gpu.array.grad.tapes"
local types = require "gpu.array.types"

local leaves = {}

---One of the argument's float buffers.
---@class gpu.array.Leaf
---@field place gpu.array.Place of the copy that the function gets
---@field is_bypassed? boolean the function has used the caller's own buffer

---@param argument table
---@return table[] list of the tables in it that lead to a float buffer, itself first
local function find_tables(argument)
  local all, holders, leading, stack = { argument }, { [argument] = {} }, {}, { argument }
  for index = 1, math.huge do
    for _, value in next, all[index] do
      if type(value) == "table" then
        all[#all + 1], holders[value] = not holders[value] and value or nil, holders[value] or {}
        table.insert(holders[value], all[index])
      elseif primitives.is_buffer(value) and types.is_float(value.type) then
        stack[#stack + 1] = all[index]
      end
    end
    if index == #all then
      break
    end
  end
  while stack[1] do
    local found = table.remove(stack)
    for _, holder in next, not leading[found] and holders[found] or {} do
      stack[#stack + 1] = holder
    end
    leading[found] = true
  end
  local list = {}
  for _, found in next, all do
    list[#list + 1] = leading[found] and found or nil
  end
  return list
end

---The function gets copies, so that the same buffer is a constant wherever else it comes from.
---@param tape gpu.array.Tape
---@param ... any the argument first
---@return any copy
---@return fun(): any gradient once the tape has run backwards
function leaves.track(tape, ...)
  local argument = ...
  local is_float = primitives.is_buffer(argument) and types.is_float(argument.type)
  if not is_float and type(argument) ~= "table" then
    local got = primitives.is_buffer(argument) and check.describe(argument)
    local wanted = "a buffer of floats, or a table of them, expected, got "
    primitives.refuse(1, wanted .. (got or primitives.type_name(1, ...)))
  end
  local list, copies, gradients, found = find_tables({ argument }), {}, {}, {}
  for _, holder in next, list do
    copies[holder], gradients[holder] = primitives.like(holder, holder), {}
  end
  for _, holder in next, list do
    for key, value in next, holder do
      if primitives.is_buffer(value) and types.is_float(value.type) then
        local copy = check.operand(1, value):clone()
        local record = tapes.track(tape, copy, true)
        local leaf = { place = slopes.place(record, copy), into = gradients[holder], key = key }
        copies[holder][key], found[#found + 1], record.is_argument = copy, leaf, true
        tape.originals[primitives.storage(value)] = leaf
      elseif primitives.is_buffer(value) and types.real[value.type] then
        primitives.refuse(1, check.describe(value) .. " has no derivative; give its real parts")
      elseif copies[value] then
        copies[holder][key], gradients[holder][key] = copies[value], gradients[value]
      end
    end
  end
  if not found[1] then
    primitives.refuse(1, "this table has no buffer of floats to differentiate by")
  end
  return copies[list[1]][1],
    function()
      local warned = false
      for _, leaf in next, found do
        local record, slope = leaf.place.record, slopes.take(leaf.place)
        leaf.into[leaf.key] = slope and slope:clone()
          or primitives.new(record.context, record.element, record.shape):fill(0)
        if not slope and leaf.is_bypassed and not warned then
          local text = ": a gradient is zero, since the function uses a buffer from elsewhere in "
          primitives.log("warning", primitives.caller() .. text .. "place of its first argument")
          warned = true
        end
      end
      return gradients[list[1]][1]
    end
end

return leaves

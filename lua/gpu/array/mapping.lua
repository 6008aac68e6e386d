-- map, assign and filter: a function of the script's on the elements.

local check = require "gpu.array.check"
local compacting = require "gpu.array.compacting"
local primitives = require "gpu.array.primitives"

local functions, methods, refuse = primitives.functions, primitives.methods, primitives.refuse

local MOST_BUFFERS = 16

---@param position integer
---@param advice? string for a buffer in its place
---@param ... any
local function check_function(position, advice, ...)
  local value = select(position, ...)
  if type(value) ~= "function" then
    local more = advice and primitives.is_buffer(value) and "; " .. advice or ""
    refuse(position, "function expected, got " .. primitives.type_name(position, ...) .. more)
  end
end

---Checks the function at `position`, and the operands after it.
---@param buffers gpu.Buffer[] gains those that are buffers
---@param target? gpu.Buffer
---@param position integer
---@param ... any
local function check_operands(buffers, target, position, ...)
  check_function(position, target and "write copies a buffer" or "the function comes first", ...)
  local values = { ... }
  for index = position + 1, select("#", ...) do
    local value = values[index]
    if primitives.is_buffer(value) and buffers[MOST_BUFFERS] then
      refuse(index, "at most " .. MOST_BUFFERS .. " buffers expected")
    elseif primitives.is_buffer(value) and target then
      if not select(2, primitives.broadcasts(target, check.beside(target, index, ...))) then
        check.mismatch(index, target, value, "the second must broadcast to the first's shape")
      end
      buffers[#buffers + 1] = value
    elseif type(value) ~= "number" then
      check.numeric(buffers, index, ...)
    end
  end
end

function functions.map(...)
  local element, buffers = type((...)) == "string" and primitives.check_type(1, ...) or nil, {}
  local position = element and 2 or 1
  check_operands(buffers, nil, position, ...)
  if not buffers[1] then
    refuse(position + 1, "at least one buffer expected")
  end
  return primitives.map(element, select(position, ...))
end

function methods.map(...)
  local buffer, f = check.operand(1, ...), select(2, ...)
  check_operands({ buffer }, nil, 2, ...)
  return primitives.map(nil, f, buffer, select(3, ...))
end

function methods.assign(...)
  check_operands({}, check.operand(1, ...), 2, ...)
  return primitives.map(...)
end

function methods.filter(...)
  if select("#", ...) > 2 then
    refuse(3, "nothing expected; the function can use upvalues")
  end
  local buffer, f = check.operand(1, ...), select(2, ...)
  check_operands({}, nil, 2, ...)
  local flags = primitives.map(true, f, buffer)
  local kept = compacting.flagged(flags, buffer)
  primitives.discard(flags)
  return kept
end

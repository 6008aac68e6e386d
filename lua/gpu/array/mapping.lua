-- map, assign, filter and reduce: a function of the script's on the elements.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local scans = require "gpu.array.scans"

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
  local kept = scans.flagged(buffer, flags)
  primitives.discard(flags)
  return kept
end

---@param source gpu.Buffer
---@param ... any
---@return number|boolean initial
local function check_initial(source, ...)
  local initial = select(3, ...)
  if select("#", ...) < 3 then
    refuse(3, "number expected, got no value; give an initial value")
  elseif
    type(initial) ~= "number" and not (type(initial) == "boolean" and source.type == "bool")
  then
    refuse(3, "number expected, got " .. primitives.type_name(3, ...))
  end
  primitives.check_no_more("reduce runs over all elements", true, 4, ...)
  return initial
end

-- The function need not commute, so each item folds a run of neighbours, from the left.
function methods.reduce(...)
  local source, f = check.operand(1, ...), select(2, ...)
  check_function(2, nil, ...)
  local initial = check_initial(source, ...)
  if source.count == 0 then
    return initial
  end
  local device, shape, strides = devices.of(source), primitives.layout(source)
  local walk = source.dense and { rank = 0 } or primitives.merge(false, shape, strides)
  local wanted = type(initial) == "boolean" and "bool"
    or math.type(initial) == "float" and "f32"
    or nil
  local key = "reduce" .. source.type .. (wanted or "") .. walk.rank .. tostring(walk.narrow)
  local description = {
    engine = "runs",
    name = "reduce",
    operands = { source.type },
    result = wanted,
    rank = walk.rank,
    narrow = walk.narrow,
  }
  primitives.check_may_read(device.context)
  local element = primitives.launch_function(key, f, device.context, description)
  local word, run = check.fits(3, element, initial), device.group == 1 and 1024 or 16
  local count, span = source.count, 1
  local partials = false ---@type gpu.Buffer|false
  repeat
    local runs = devices.divide_up(count, run)
    local result, groups =
      primitives.temporary(device.context, element, runs), devices.divide_up(runs, device.group)
    local made = primitives.launch_function(
      key,
      f,
      device.context,
      description,
      groups,
      result,
      source,
      partials,
      count,
      run,
      span,
      word,
      walk
    )
    if made ~= element then
      refuse(nil, "gpu: not allowed: an upvalue changed its type during 'reduce'")
    elseif partials then
      primitives.discard(partials)
    end
    count, span, partials = runs, span * run, result
  until runs == 1
  local value = primitives.read_last(partials)
  primitives.discard(partials)
  return value
end

-- `b[{ ... }]` and `b[{ ... }] = v`.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local views = require "gpu.array.views"

local slices = {}

---@param text string
---@return any never
local function refuse(text)
  return primitives.refuse(nil, text)
end

---@param list table
---@param most integer
---@return boolean whether it is a list of at most that length, with no holes
local function is_list(list, most)
  local count = 0
  for _ in next, list do
    count = count + 1
    if count > most or list[count] == nil then
      return false
    end
  end
  return true
end

---@param value any
---@return integer
local function check_integer(value)
  local got = type(value) == "number" and value or "a " .. type(value)
  return got == value and math.tointeger(value) or refuse("a slice has whole numbers, not " .. got)
end

---@param buffer gpu.Buffer
---@param d integer
---@param length integer
---@param value any
---@return integer index from 1
local function check_index(buffer, d, length, value)
  local index = check_integer(value)
  if index == 0 or index > length or index < -length then
    refuse(
      "index "
        .. index
        .. " is out of range for dimension "
        .. d
        .. " of "
        .. check.describe(buffer)
    )
  end
  return index < 0 and length + index + 1 or index
end

---@param buffer gpu.Buffer
---@param parts table
---@return gpu.Buffer view
---@return boolean single whether no dimension is left, so that the view has one element
function slices.view(buffer, parts)
  local shape, strides = primitives.layout(buffer)
  if not is_list(parts, #shape) then
    refuse(
      "a slice of "
        .. check.describe(buffer)
        .. " is a list of up to "
        .. #shape
        .. " numbers or ranges; {} takes a whole dimension"
    )
  end
  local lengths, steps, shift = {}, {}, 0
  for d = 1, #shape do
    local part, first, length, step = parts[d], 1, shape[d], 1
    if type(part) ~= "table" and part ~= nil then
      first = check_index(buffer, d, length, part)
    elseif part and not is_list(part, 3) then
      refuse("a range in a slice is {}, { i }, { first, last } or { first, last, step }")
    elseif part and part[1] ~= nil then
      first = check_index(buffer, d, length, part[1])
      local last = part[2] == nil and first or check_index(buffer, d, length, part[2])
      step = part[3] == nil and 1 or check_integer(part[3])
      if step == 0 then
        refuse("the step of a slice is zero")
      end
      local reach = step > 0 and last - first or first - last
      length = reach < 0 and 0 or primitives.quotient(reach, math.abs(step)) + 1
    end
    shift = shift + (first - 1) * strides[d]
    if type(part) ~= "number" then
      lengths[#lengths + 1], steps[#steps + 1] = length, strides[d] * (length > 1 and step or 1)
    end
  end
  return primitives.view(buffer, lengths[1] and lengths or 1, lengths[1] and steps, shift),
    not lengths[1]
end

---@param buffer gpu.Buffer
---@param parts table
---@return gpu.Buffer|number|boolean
function slices.get(buffer, parts)
  local view, single = slices.view(buffer, parts)
  if not single then
    return view
  end
  local element = view[1]
  view:free()
  return element
end

---@param target gpu.Buffer
---@param source gpu.Buffer
local function assign(target, source)
  local spread = views.expand(source, (primitives.layout(target)))
    or check.mismatch(3, target, source, "the second must broadcast to the first's shape")
  ---@cast spread gpu.Buffer
  local context = devices.of(target).context
  local pinned = select(2, primitives.check_buffer(1, source))
  if
    (pinned or devices.of(source).context ~= context)
    and (source.type ~= target.type or not spread.dense)
  then
    local near = primitives.new(context, source.type, (primitives.layout(source)))
    primitives.copy(near, source)
    assign(target, near)
    primitives.discard(near)
  elseif source.type == target.type then
    primitives.copy(target, spread)
  else
    primitives.map(check.operand(1, target), primitives.identity, spread)
  end
  spread:free()
end

---@param buffer gpu.Buffer
---@param parts table
---@param value any
function slices.set(buffer, parts, value)
  local target = slices.view(buffer, parts)
  if type(value) == "table" then
    local source = primitives.from_table(devices.of(target).context, value, target.type)
    assign(target, source)
    primitives.discard(source)
  elseif primitives.is_buffer(value) then
    assign(target, value)
  elseif type(value) == "number" or type(value) == "boolean" or primitives.is_complex(value) then
    if type(value) == "boolean" and target.type ~= "bool" then
      value = value and 1 or 0
    end
    check.fits(3, target.type, value)
    target:fill(value)
  else
    refuse("number, table or buffer expected, got " .. primitives.type_name(1, value))
  end
  target:free()
end

return slices

-- Finds the one class that all the samples of a read have. A plan serves later launches for as
-- long as their values stay in it.

local Graph = require "gpu.compiler.ir.graph"
local numbers = require "gpu.compiler.infer.numbers"
local options = require "gpu.compiler.infer.options"

local classify = {}

local INTEGER_CLASSES = {
  { -Graph.NARROW, Graph.NARROW },
  { 0, (1 << 32) - 1 },
  { math.mininteger, math.maxinteger },
}

---@param a any
---@param b any
---@return boolean whether one piece of device code can read both
local function alike(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b or type(a) == "number" and type(b) == "number"
  elseif a.kind == "function" or a.kind == "builtin" then
    return a.address == b.address
  end
  return a.kind == b.kind and a.metatable == b.metatable
end

---@param read gpu.compiler.Read
---@return any[][] groups of its samples that are alike, without nil and false in a list
function classify.group(read)
  local groups, by_string = {}, {}
  for index = 1, read.count do
    local sample = read.samples[index]
    local group = type(sample) == "string" and by_string[sample]
    for _, other in ipairs(type(sample) ~= "string" and groups or {}) do
      group = group or alike(other[1], sample) and other
    end
    if (sample or not read.list) and not groups[options.MOST + 1] then
      groups[#groups + 1] = not group and {} or nil
      group = group or groups[#groups]
      group[#group + 1], by_string[type(sample) == "string" and sample] = sample, group
    end
  end
  return groups
end

---Sets the read's `class` and `sample`, `least` and `most` for integers, and `optional` where a
---list may hold nil or false. Samples that are not all alike make it a `choice`.
---@param read gpu.compiler.Read
---@return integer count of the numbers among its samples
function classify.read(read)
  local least, most, count, first, has_floats = 0, 0, 0, nil, false
  local is_mixed = false
  for index = 1, read.count do
    local sample = read.samples[index]
    if read.list and not sample then
      read.optional = true
    elseif first == nil then
      first = sample
    elseif not alike(first, sample) then
      is_mixed = true
    end
    if type(sample) == "number" then
      count, has_floats = count + 1, has_floats or math.type(sample) == "float"
      least, most = math.min(least, sample), math.max(most, sample)
    elseif type(sample) == "table" and sample.kind == "complex" then
      count = count + 1
    end
  end
  read.class = is_mixed and "choice"
    or type(first) == "number" and (has_floats and "float" or "integer")
    or type(first) == "table" and first.kind
    or type(first)
  read.sample = first
  read.optional = read.optional or read.list and read.class == "boolean" and read.step ~= "option"
  for _, class in ipairs(read.class == "integer" and INTEGER_CLASSES or {}) do
    if not read.least and least >= class[1] and most <= class[2] then
      read.least, read.most = class[1], class[2]
    end
  end
  return is_mixed and 0 or count
end

---@param number number
---@return string all that inference asks of it, alone or in a list
function classify.number(number)
  if math.type(number) == "float" then
    return (math.tointeger(number) or 0) >= numbers.DIGITS.f32 and "large float" or "float"
  end
  local position = 1
  while number < INTEGER_CLASSES[position][1] or number > INTEGER_CLASSES[position][2] do
    position = position + 1
  end
  return (number < 0 and "negative " or "integer ") .. position
end

return classify

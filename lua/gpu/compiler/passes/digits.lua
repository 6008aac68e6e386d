-- Warns where an integer loses digits to `f32` in a way that shows in the result. Scaling one and
-- storing it as a float does not. It shows where the float becomes an integer again, is an
-- exponent or a dividend, or meets another large number in a difference or a comparison.

local numbers = require "gpu.compiler.infer.numbers"
local ranges = require "gpu.compiler.passes.ranges"
local set = require "gpu.source.set"

---How large a number that comes from integers can be. One from a buffer can be anything. The others
---are about `scale * n ^ degree` at most, where the launch's `words` are below n.
---@class gpu.compiler.Magnitude
---@field scale number what the integers have been multiplied by
---@field degree number
---@field words table<integer, true>
---@field read? boolean it comes from a buffer

local LIMIT = numbers.DIGITS.f32
local SUMS, COMPARISONS = { add = true, sub = true }, { eq = true, lt = true, le = true }
local KEPT = set "add sub to_float negate abs fabs floor ceil trunc min max select phi"

---@param value gpu.compiler.Value
---@param known table<gpu.compiler.Value, gpu.compiler.Magnitude>
---@return gpu.compiler.Magnitude?
local function magnitude_of(value, known)
  if value.op == "input" and value.kind == "integer" then
    return { scale = 1, degree = 1, words = { [value.word] = true } }
  end
  return known[value]
end

---@param value gpu.compiler.Value
---@param known table<gpu.compiler.Value, gpu.compiler.Magnitude>
---@return gpu.compiler.Magnitude?
local function measure(value, known)
  local op = value.callee or value.op
  if value.kind == "integer" then
    local least, most = ranges.at(value)
    if least >= -LIMIT and most <= LIMIT or op == "to_integer" then
      return nil
    elseif op == "operand" or op == "atomic" or op == "load" and value[1].name ~= "tables" then
      return { scale = 1, degree = 0, words = {}, read = true }
    elseif op == "item" then
      return magnitude_of(value.size, known)
    end
  end
  local made
  for _, operand in ipairs(op ~= "load" and numbers.is_number(value) and value or {}) do
    local own = magnitude_of(operand, known)
    if own and (own.read or KEPT[op] or op == "mul" or op == "div" and operand == value[1]) then
      local multiplies = made and op == "mul"
      made = made or { scale = 0, degree = 0, words = {} }
      made.scale = multiplies and made.scale * own.scale or math.max(made.scale, own.scale)
      made.degree = multiplies and made.degree + own.degree or math.max(made.degree, own.degree)
      made.read = made.read or own.read
      for word in pairs(own.words) do
        made.words[word] = true
      end
    end
  end
  local factor = (op == "mul" or op == "div")
    and (value[2].constant or op == "mul" and value[1].constant)
  if made and factor and value.kind == "float" then
    made.scale = math.abs(op == "mul" and made.scale * factor or made.scale / factor)
  end
  -- Random bits that are scaled to a fraction have digits to spare.
  return made and made.scale > 1 / LIMIT and made or nil
end

---@param graph gpu.compiler.Graph
---@param device gpu.native.Device
---@return string
local function wording(graph, device)
  local advice = not graph.operation and 'give the kernel the option float = "f64"'
    or device.f64 and "convert a float operand to f64"
    or device.id .. " has no f64"
  return ("an integer past 2^24 loses digits as an f32 here; %s, or compute with integers"):format(
    advice
  )
end

---@param graph gpu.compiler.Graph
---@param text string
---@param value gpu.compiler.Value a sum, a difference or a comparison
---@param known table<gpu.compiler.Value, gpu.compiler.Magnitude>
local function judge_meeting(graph, text, value, known)
  for side = 1, 2 do
    local own, other = magnitude_of(value[side], known), value[3 - side]
    if own and other.kind == "float" and (own.read or SUMS[value.op]) then
      local large, size = LIMIT * own.scale, math.abs(other.constant or 0)
      if other.op == "input" then
        graph:warn(value.place, text, { word = other.word, from = large, float = true })
      elseif
        size >= large and size < 2 ^ 63
        or value.op ~= "add" and own.read and known[other] and known[other].read
      then
        graph:warn(value.place, text)
      end
    end
  end
end

---@param graph gpu.compiler.Graph
---@param text string
---@param value gpu.compiler.Value
---@param whole? gpu.compiler.Magnitude of its operand whose every digit counts
local function judge_use(graph, text, value, whole)
  if whole and whole.read then
    graph:warn(value.place, text)
  elseif whole then
    local from = math.floor((LIMIT / math.max(whole.scale, 1)) ^ (1 / whole.degree)) + 1
    for word in pairs(whole.words) do
      graph:warn(value.place, text, { word = word, from = from })
    end
  end
end

---@param graph gpu.compiler.Graph whose floats are `f32`
---@param device gpu.native.Device
return function(graph, device)
  local known, text = {}, wording(graph, device)
  if graph.narrows_operands then
    graph:warn(graph.start, text)
  end
  for _, block in ipairs(graph.blocks) do
    for _, list in ipairs({ block.phis, block }) do
      for _, value in ipairs(list) do
        local op = value.callee or value.op
        known[value] = measure(value, known)
        if SUMS[op] or COMPARISONS[op] then
          judge_meeting(graph, text, value, known)
        elseif op == "to_integer" or op == "fmod" or op == "gpu_float_modulo" then
          judge_use(graph, text, value, known[value[1]])
        elseif op == "pow" and (value[1].constant or -1) < 0 then
          judge_use(graph, text, value, known[value[2]])
        end
      end
    end
  end
end

-- How each description fills in its file of kernels/engines or kernels/tuned.

local elements = require "gpu.compiler.ir.elements"
local source = require "gpu.engines.source"

---Plain data that tells one of an operation's programs from every other.
---@class gpu.engines.Description
---@field engine string a name in this file
---@field name string of the operation
---@field operands (string|false)[] each buffer's type, or false for a number
---@field kernels? string[] those of the file that are wanted
---@field computed? string the type that is computed in
---@field result? string
---@field narrow? boolean its indices fit in 32 bits
---@field [string] any the engine's own

---@type table<string, fun(_: gpu.engines.Description, _: gpu.native.Device): gpu.engines.Template>
local templates = {}

local LAYOUT = "engines/layout.cl"
local INFINITIES = { f16 = "0x7c00", f32 = "0x7f800000", f64 = "0x7ff0000000000000" }

---@param element string
---@return string type that a scalar function takes for it
local function computed(element)
  return element == "f16" and "f32" or element
end

---A number arrives in the first bytes of a word.
---@param element string
---@param word string
---@return string expression
local function number(element, word)
  local format = element == "f32" and "as_float((uint)%s)" or element == "f64" and "as_double(%s)"
  return format and format:format(word)
    or source.value(element, ("(%s)%s"):format(source.stored(element), word))
end

---It applies a rule's function if the description has one, and otherwise a script's.
function templates.elementwise(description)
  local rule, steps, inputs, numbers, arguments = description.rule, description.steps, {}, {}, {}
  local defines, types = { R = source.stored(description.result), LANES = description.lanes }, {}
  for index, element in ipairs(description.operands) do
    local value
    if element then
      local n = #inputs + 1
      inputs[n] = ("X(%d, %s)"):format(n, source.stored(element))
      value = source.value(element, ("AT(%d)"):format(n))
    elseif rule then
      numbers[#numbers + 1] = ("ulong number%d, "):format(index)
      value = number(rule.types[index], "number" .. index)
      defines.USES_F16 = defines.USES_F16 or rule.types[index] == "f16"
    end
    types[index] = rule and computed(rule.types[index])
    arguments[#arguments + 1] = rule and ("(%s)%s"):format(elements[types[index]].c, value) or value
  end
  local count = #inputs + (rule and 1 or 2)
  for n = 0, count - 1 do
    local step = steps:sub(n + 1, n + 1)
    local name = n > #inputs and "POSITION" or n
    defines["ALIGNED_" .. name] = step == "1"
    defines["STEP_" .. name] = (step == "1" or step == "0") and step or ("STRIDE(%d)"):format(n)
  end
  if not rule then
    table.insert(arguments, 1, "position")
  elseif rule.counts then
    types[#types + 1], arguments[#arguments + 1] = "i64", "(long)(position)"
  end
  source.walk(defines, "WALK", description.rank, count)
  defines["INPUTS(X)"], defines.NUMBERS, defines.OPERANDS =
    table.concat(inputs, " "), table.concat(numbers), count
  local call = rule and "scalar(%s)" or "lua_function(%s FUNCTION_ARGUMENTS)"
  defines["CALL(AT, position)"] = call:format(table.concat(arguments, ", "))
  local functions
  if rule then
    defines.KERNEL_NAME, defines.FUNCTION_PARAMETERS =
      description.rank > 0 and "strided" or "flat", ""
    functions =
      { { name = "scalar", source = rule.source, operands = types, result = rule.result } }
  end
  local files = { description.rank > 0 and LAYOUT or nil }
  files[#files + 1] = "engines/elementwise.cl"
  return { files = files, defines = defines, functions = functions }
end

function templates.reduce(description)
  local reduction, c, defines =
    description.reduction, description.computed, source.typed(description)
  local operands, pair = description.operands[2] and 2 or 1, { c, c }
  source.walk(defines, "ACROSS", description.across, operands)
  source.walk(defines, "ALONG", description.along, operands)
  defines.OPERANDS, defines.ADJACENT = operands, description.adjacent
  defines.COMBINES, defines.FINISHES = reduction.combine ~= nil, reduction.finish ~= nil
  defines.POSITIONS, defines.PAIRS =
    reduction.positions or false, operands == 2 and not reduction.positions
  local displaces = c == "u64" and reduction.u64 or reduction.displaces
  local functions = {
    displaces and { name = "displaces", source = displaces, operands = pair, result = "bool" }
      or { name = "combine", source = reduction.combine, operands = pair, result = c },
  }
  for _, name in ipairs({ defines.PAIRS and "pair" or reduction.finish and "finish" or nil }) do
    functions[2] = { name = name, source = reduction[name], operands = pair, result = c }
  end
  return { files = { LAYOUT, "engines/reduce.cl" }, defines = defines, functions = functions }
end

---The reduce engine's schedule for a function that need not commute.
function templates.runs(description)
  local defines = source.typed(description)
  source.walk(defines, "WALK", description.rank, 1)
  return { files = { LAYOUT, "engines/runs.cl" }, defines = defines }
end

function templates.scan(description)
  local c, defines = description.computed, source.typed(description)
  source.walk(defines, "WALK", description.rank, 1)
  defines.SCANNED = "C"
  return {
    files = { LAYOUT, "engines/group_scan.cl", "engines/scan.cl" },
    defines = defines,
    functions = {
      { name = "combine", source = description.combine, operands = { c, c }, result = c },
    },
  }
end

---Keys are only bits, so a device sorts floats that it cannot compute with.
function templates.sort(description)
  local element = description.operands[1] --[[@as string]]
  local bits = 8 * elements[element].size
  local defines = {
    KEY = elements["u" .. bits].c,
    KEY_BITS = bits,
    KEY_INFINITY = INFINITIES[element] or 0,
    FLOAT = INFINITIES[element] ~= nil,
    SIGNED = element:find("^i") ~= nil,
    BOOL = element == "bool",
    POSITIONS = description.name == "argsort",
    STEPS = description.steps,
    SCANNED = "uint",
    ["combine(a, b)"] = "((a) + (b))",
  }
  return { files = { "engines/group_scan.cl", "tuned/sort.cl" }, defines = defines }
end

function templates.matmul(description, device)
  local defines = source.typed(description)
  defines.SIDE, defines.SHORT_LOOPS = description.steps, device.short_loops
  return { files = { "tuned/matmul.cl" }, defines = defines }
end

function templates.random(description)
  local defines = source.typed(description)
  defines.LANES = description.lanes
  return { files = { "lua/random.cl", "tuned/random.cl" }, defines = defines }
end

function templates.take(description)
  return { files = { "lua/status.cl", "tuned/take.cl" }, defines = source.typed(description) }
end

function templates.transpose(description)
  return { files = { "tuned/transpose.cl" }, defines = source.typed(description) }
end

return templates

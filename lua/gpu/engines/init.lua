-- Makes the request for one operation's program: its files in kernels/ops, and the macros that fit
-- them to its types and its device. src/lua/dispatch/ chooses those, and runs the kernels.

local native = require "gpu.native"
local request = require "gpu.program.request"

local ops = {}

---@class gpu.engines.Variant
---@field family string the file's name
---@field operation string
---@field a? string element types; an operand that has none is a number
---@field b? string
---@field inputs? string[] the types of all the buffers, where there may be any number
---@field compute string
---@field result string
---@field group integer items in a group
---@field steps integer what each item does, in the family's own unit
---@field simulated boolean Oclgrind cannot run a function that returns a struct once it is inlined
---@field short_loops? boolean as in src/backend/backend.h
---@field lanes integer elements in one wide load

local NAMES = { f16 = "ushort", f32 = "float", f64 = "double" }
for index, name in ipairs({ "char", "short", "int", "long" }) do
  NAMES["i" .. (4 << index)], NAMES["u" .. (4 << index)] = name, "u" .. name
end

local TUNED = { sort = true, matmul = true, generate = true, arrange = true }
local INFINITIES = { f16 = "0x7c00", f32 = "0x7f800000", f64 = "0x7ff0000000000000" }

---@param element string
---@return integer
local function bits(element)
  return tonumber(element:sub(2)) --[[@as integer]]
end

---Each adds its own macros, and names the files that go before its own.
---@type table<string, fun(variant: gpu.engines.Variant, defines: table): string?>
local FAMILIES = {}

function FAMILIES.arithmetic(variant, defines)
  defines.OPERATION = variant.operation
  defines.A_NUMBER, defines.B_NUMBER, defines.INPUT_COUNT = not variant.a, not variant.b, 2
  return "engines/broadcast.cl"
end

function FAMILIES.map(variant, defines)
  local inputs = {}
  for index, element in ipairs(variant.inputs) do
    local value = element == "f16" and "from_half" or "+"
    inputs[index] = ("X(%d, %s, %s)"):format(index - 1, NAMES[element], value)
    defines.USES_F16 = defines.USES_F16 or element == "f16"
  end
  defines["INPUTS(X)"], defines.INPUT_COUNT = table.concat(inputs, " "), math.max(#inputs, 1)
  return "engines/broadcast.cl"
end

function FAMILIES.fold() end

function FAMILIES.convert() end

function FAMILIES.reduce(variant, defines)
  local operation = variant.operation
  defines.BEATS = operation:find "min" and "<" or operation:find "max" and ">" or nil
  defines.SUMS, defines.POSITIONS = not defines.BEATS, operation:find "^arg" ~= nil
  defines.PRODUCTS, defines.AVERAGES = operation == "dot", operation == "mean"
end

function FAMILIES.scan(variant, defines)
  defines.FILTERS = variant.operation == "filter"
  defines.SCANNED = defines.FLOAT and "C" or "WRAPPING"
  return "engines/group_scan.cl"
end

function FAMILIES.sort(variant, defines)
  local element = variant.a --[[@as string]]
  defines.KEY, defines.KEY_BITS = NAMES["u" .. bits(element)], bits(element)
  defines.KEY_INFINITY, defines.POSITIONS = INFINITIES[element], variant.operation == "argsort"
  -- Keys are only bits, so a device sorts floats that it cannot compute with.
  defines.FLOAT, defines.SIGNED = INFINITIES[element] ~= nil, element:find "i" ~= nil
  defines.SCANNED, defines.BITS = "uint", 0
  return "engines/group_scan.cl"
end

function FAMILIES.generate()
  return "lua/random.cl"
end

function FAMILIES.arrange()
  return "lua/status.cl"
end

function FAMILIES.matmul(variant, defines)
  defines.SIDE, defines.SHORT_LOOPS = variant.steps, variant.short_loops
end

---@param variant gpu.engines.Variant
---@return string source
---@return table<string, string|number|true> defines
function ops.source(variant)
  local compute, result = variant.compute, variant.result
  local defines = {
    GROUP = variant.group,
    STEPS = variant.steps,
    LANES = variant.lanes,
    INLINE = variant.simulated and "" or "__attribute__((always_inline))",
    C = NAMES[compute],
    BITS = bits(compute),
    FLOAT = compute:find "f" ~= nil,
    SIGNED = compute:find "i" ~= nil,
    WRAPPING = bits(compute) == 64 and "ulong" or "uint",
    USES_F16 = variant.a == "f16" or variant.b == "f16" or result == "f16",
    R = NAMES[result],
    ["TO_R(x)"] = result == "f16" and "to_half(x)" or "((R)(x))",
  }
  for role, element in pairs({ A = variant.a or "u8", B = variant.b or "u8" }) do
    defines[role] = NAMES[element]
    defines[role .. "_VALUE(x)"] = element == "f16" and "from_half(x)" or "(x)"
  end
  local files = { "engines/common.cl", FAMILIES[variant.family](variant, defines) }
  files[#files + 1] = (TUNED[variant.family] and "tuned/" or "engines/") .. variant.family .. ".cl"
  for name, value in pairs(defines) do
    defines[name] = value or 0
  end
  for index, file in ipairs(files) do
    files[index] = ('#line 1 "kernels/%s"\n%s'):format(file, native.resource(file))
  end
  return table.concat(files), defines
end

---@param variant gpu.engines.Variant
---@return gpu.program.Request|string
function ops.request(variant)
  local source, defines = ops.source(variant)
  local flags = variant.simulated and "-w -cl-opt-disable" or "-w"
  return request.generated(source, flags, defines)
end

return ops

-- Puts an operation's program together: macros that fit a file of kernels/ to its types and its
-- device, its scalar functions, and that file.

local elements = require "gpu.compiler.ir.elements"
local native = require "gpu.native"

local source = {}

local READERS = { f16 = "from_half(%s)", bf16 = "from_bf16(%s)", bool = "((%s) != 0)" }
local WRITERS = { f16 = "to_half(x)", bf16 = "to_bf16(x)" }

---A complex element of each type from a real value, or from the other complex type.
local AS_COMPLEX = {
  c64 = {
    real = "(ulong)as_uint((float)@)",
    other = "upsample(as_uint((float)as_double(@.y)), as_uint((float)as_double(@.x)))",
  },
  c128 = {
    real = "(ulong2)(as_ulong((double)@), 0UL)",
    other = "(ulong2)(as_ulong((double)as_float((uint)@)), "
      .. "as_ulong((double)as_float((uint)(@ >> 32))))",
  },
}

---Plain data that tells one of an operation's programs from every other.
---@class gpu.engines.Description
---@field engine? string a file of templates/
---@field name string of the operation
---@field operands (string|false)[] each buffer's type, or false for a number
---@field derivatives? string as in gpu.compiler.Operation
---@field kernels? string[] those of the file that are wanted
---@field computed? string the type that is computed in
---@field result? string
---@field narrow? boolean its indices fit in 32 bits
---@field [string] any the engine's own

---What an engine makes of a description.
---@class gpu.engines.Template
---@field files string[] below kernels/
---@field defines table<string, string|number|boolean>
---@field functions? gpu.compiler.Scalar[]
---@field uncontracted? boolean a product and a sum round apart, as they do in two operations

---@param element string
---@return string type in memory
function source.stored(element)
  return element == "f16" and "ushort" or elements[element].c
end

---@param element string
---@param text string an element in memory
---@return string expression of its value; that of a bool is 0 or 1
function source.value(element, text)
  return (READERS[element] or "(%s)"):format(text)
end

---@param element string
---@return string type that a scalar function takes for it
function source.computed(element)
  return (element == "f16" or element == "bf16") and "f32" or element
end

---@param element string
---@param wanted? string the type that a scalar function takes it as, if it is another
---@param text string an element in memory
---@return string expression
function source.operand(element, wanted, text)
  local value = source.value(element, text)
  if AS_COMPLEX[wanted] and wanted ~= element then
    local form = AS_COMPLEX[wanted][AS_COMPLEX[element] and "other" or "real"]
    return (form:gsub("@", { ["@"] = value }))
  end
  return wanted and ("(%s)%s"):format(elements[source.computed(wanted)].c, value) or value
end

---A number arrives in the first bytes of a word. A `c128` has a word for each part.
---@param element string
---@param word string
---@param imaginary? string that second word, unless the number is real
---@return string expression for a scalar function
function source.number(element, word, imaginary)
  if element == "c128" then
    return ("(ulong2)((ulong)%s, (ulong)%s)"):format(word, imaginary or 0)
  end
  local format = element == "f32" and "as_float((uint)%s)" or element == "f64" and "as_double(%s)"
  return format and format:format(word)
    or source.operand(element, element, ("(%s)%s"):format(source.stored(element), word))
end

---Defines the parameters that hold a walk, as kernels/engines/layout.cl takes it.
---@param defines table
---@param name string
---@param rank integer
---@param operands integer
function source.walk(defines, name, rank, operands)
  local words = {}
  for index = 1, rank * (operands + 1) do
    words[index] = name:lower() .. index
  end
  defines[name .. "_RANK"], defines[name .. "_WORDS"] = rank, table.concat(words, ", ")
  defines[name .. "_PARAMETERS"] = (words[1] and ", long " or "") .. table.concat(words, ", long ")
end

---@param description gpu.engines.Description
---@return table defines of the types A, B, C and R, and which of the file's kernels are wanted
function source.typed(description)
  local computed, result = description.computed or "u32", description.result or "u32"
  local defines = {
    C = source.stored(computed),
    BITS = 8 * elements[computed].size,
    FLOAT = elements[computed].kind == "float",
    R = source.stored(result),
    ["TO_R(x)"] = WRITERS[result] or "((R)(x))",
    STEPS = description.steps or 1,
  }
  for index, role in ipairs({ "A", "B" }) do
    local element = description.operands[index] or "u8"
    defines[role], defines[role .. "_VALUE(x)"] = source.stored(element), source.value(element, "x")
  end
  for _, kernel in ipairs(description.kernels or {}) do
    defines["WITH_" .. kernel:upper()] = true
  end
  return defines
end

---@param template gpu.engines.Template
---@param description gpu.engines.Description
---@param group integer
---@param simulated boolean Oclgrind cannot run a function that returns a struct once it is inlined
---@return string macros
---@return string text of its files
function source.spell(template, description, group, simulated)
  local defines, lines = template.defines, {}
  defines.GROUP, defines.INLINE = group, simulated and "" or "__attribute__((always_inline))"
  defines.NARROW, defines.USES_F16 =
    description.narrow or false, defines.USES_F16 or description.result == "f16"
  for _, element in ipairs(description.operands) do
    defines.USES_F16 = defines.USES_F16 or element == "f16"
  end
  for name, value in pairs(defines) do
    lines[#lines + 1] = ("#define %s %s\n"):format(name, value == true and 1 or value or 0)
  end
  table.sort(lines)
  local files = { "engines/common.cl", table.unpack(template.files) }
  for index, file in ipairs(files) do
    files[index] = ('#line 1 "kernels/%s"\n%s'):format(file, native.resource(file))
  end
  return table.concat(lines), table.concat(files)
end

---@param ... string[]
---@return string[]
function source.joined(...)
  local all = {}
  for _, list in ipairs({ ... }) do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

return source

-- Fills in kernels/tuned/sort.cl. Keys are only bits, so a device sorts floats that it cannot
-- compute with.

local elements = require "gpu.compiler.ir.elements"

local INFINITIES = { f16 = "0x7c00", f32 = "0x7f800000", f64 = "0x7ff0000000000000" }

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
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

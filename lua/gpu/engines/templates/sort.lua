-- Fills in a file of kernels/tuned/sort/. Keys are only bits, so a device sorts floats that it
-- cannot compute with.

local elements = require "gpu.compiler.ir.elements"
local source = require "gpu.engines.source"

local INFINITIES =
  { f16 = "0x7c00", bf16 = "0x7f80", f32 = "0x7f800000", f64 = "0x7ff0000000000000" }

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local element = description.keys
  local bits = 8 * elements[element].size
  local defines = {
    KEY = elements["u" .. bits].c,
    KEY_BITS = bits,
    KEY_INFINITY = INFINITIES[element] or 0,
    FLOAT = INFINITIES[element] ~= nil,
    BOOL = element == "bool",
    POSITIONS = description.positions,
    POSITION = elements[description.position].c,
    ALONE = description.alone or false,
    STEPS = description.steps,
    SCANNED = "POSITION",
    ["combine(a, b)"] = "((a) + (b))",
    ["WITH_" .. description.kernels[1]:upper()] = true,
  }
  local helper = "engines/group_scan.cl"
  if description.rank then
    helper = "engines/layout.cl"
    source.walk(defines, "ROW", description.rank, 2)
  end
  local own = ("tuned/sort/%s.cl"):format(description.file)
  return { files = { helper, "tuned/sort/keys.cl", own }, defines = defines }
end

-- Fills in kernels/engines/scan.cl.

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local c, defines = description.computed, source.typed(description)
  source.walk(defines, "WALK", description.rank, 1)
  defines.SCANNED = "C"
  return {
    files = { "engines/layout.cl", "engines/group_scan.cl", "engines/scan.cl" },
    defines = defines,
    functions = {
      { name = "combine", source = description.combine, operands = { c, c }, result = c },
    },
  }
end

-- Fills in kernels/tuned/random.cl.

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local defines = source.typed(description)
  defines.LANES = description.lanes
  return { files = { "lua/random.cl", "tuned/random.cl" }, defines = defines }
end

-- Fills in kernels/engines/runs.cl: the reduce engine's schedule for a function that need not
-- commute.

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local defines = source.typed(description)
  source.walk(defines, "WALK", description.rank, 1)
  return { files = { "engines/layout.cl", "engines/runs.cl" }, defines = defines }
end

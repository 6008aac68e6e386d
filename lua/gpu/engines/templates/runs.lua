-- Fills in kernels/engines/runs.cl: the reduce engine's schedule for a function that need not
-- commute.

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local defines = source.typed(description)
  defines["A_TAKEN(x)"] = source.operand(description.operands[1], description.result, "x")
  source.walk(defines, "WALK", description.rank, 1)
  return { files = { "engines/layout.cl", "engines/runs.cl" }, defines = defines }
end

-- Fills in kernels/tuned/random.cl.

local source = require "gpu.engines.source"

---How many evenly spaced numbers below 1 the narrow floats hold.
local LEVELS = { f16 = 2048, bf16 = 256 }

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local defines = source.typed(description)
  defines.LANES, defines.LEVELS = description.lanes, LEVELS[description.result] or 0
  return { files = { "lua/random.cl", "tuned/random.cl" }, defines = defines }
end

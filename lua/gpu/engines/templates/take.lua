-- Fills in kernels/tuned/take.cl.

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  return { files = { "lua/status.cl", "tuned/take.cl" }, defines = source.typed(description) }
end

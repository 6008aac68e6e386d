-- Fills in kernels/tuned/transpose.cl.

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  return { files = { "tuned/transpose.cl" }, defines = source.typed(description) }
end

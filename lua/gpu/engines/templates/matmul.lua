-- Fills in kernels/tuned/matmul.cl.

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@param device gpu.native.Device
---@return gpu.engines.Template
return function(description, device)
  local defines = source.typed(description)
  defines.SIDE, defines.SHORT_LOOPS = description.steps, device.short_loops
  return { files = { "tuned/matmul.cl" }, defines = defines }
end

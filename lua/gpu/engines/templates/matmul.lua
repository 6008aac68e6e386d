-- Fills in a file of kernels/tuned/matmul/, which is named after its kernel.

local source = require "gpu.engines.source"

local PAIRS = { c64 = "float2", c128 = "double2" }

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local defines, kernel = source.typed(description), description.kernels[1]
  local pair = PAIRS[description.result]
  defines.COMPLEX, defines.C = pair ~= nil, pair or defines.C
  for name, value in pairs(description.settings) do
    defines[name] = value
  end
  source.walk(defines, "OUTER", description.rank, kernel == "dots" and 3 or 2)
  local own = ("tuned/matmul/%s.cl"):format(kernel)
  return { files = { "engines/layout.cl", "tuned/matmul/terms.cl", own }, defines = defines }
end

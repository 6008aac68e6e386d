-- Fills in any files of kernels/ from a description that has these fields beside the usual:
--   files      the names of those files
--   defines    their macros
--   functions  their scalar functions
--   walks      the rank of each walk by its name, and `walked`, how many operands those have
--   taken      the types that A_TAKEN(x) and B_TAKEN(x) convert the operands' elements to

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local defines = source.typed(description)
  for name, value in pairs(description.defines or {}) do
    defines[name] = value
  end
  for name, rank in pairs(description.walks or {}) do
    source.walk(defines, name, rank, description.walked)
  end
  for index, element in ipairs(description.taken or {}) do
    defines[("AB"):sub(index, index) .. "_TAKEN(x)"] =
      source.operand(description.operands[index], element, "x")
  end
  return { files = description.files, defines = defines, functions = description.functions }
end

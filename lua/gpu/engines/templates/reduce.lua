-- Fills in kernels/engines/reduce.cl.

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local reduction, c, defines =
    description.reduction, description.computed, source.typed(description)
  local operands, pair = description.operands[2] and 2 or 1, { c, c }
  source.walk(defines, "ACROSS", description.across, operands)
  source.walk(defines, "ALONG", description.along, operands)
  defines.OPERANDS, defines.ADJACENT = operands, description.adjacent
  defines.COMBINES, defines.FINISHES = reduction.combine ~= nil, reduction.finish ~= nil
  defines.POSITIONS, defines.PAIRS =
    reduction.positions or false, operands == 2 and not reduction.positions
  local displaces = c == "u64" and reduction.u64 or reduction.displaces
  local functions = {
    displaces and { name = "displaces", source = displaces, operands = pair, result = "bool" }
      or { name = "combine", source = reduction.combine, operands = pair, result = c },
  }
  for _, name in ipairs({ defines.PAIRS and "pair" or reduction.finish and "finish" or nil }) do
    functions[2] = { name = name, source = reduction[name], operands = pair, result = c }
  end
  return {
    files = { "engines/layout.cl", "engines/reduce.cl" },
    defines = defines,
    functions = functions,
  }
end

-- Fills in kernels/engines/elementwise/, with a rule's function if the description has one, and
-- otherwise with a script's.

local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local rule, steps, inputs, numbers, arguments = description.rule, description.steps, {}, {}, {}
  local defines, types = { R = source.stored(description.result), LANES = description.lanes }, {}
  for index, element in ipairs(description.operands) do
    local value
    if element then
      local n = #inputs + 1
      inputs[n] = ("X(%d, %s)"):format(n, source.stored(element))
      value = source.operand(element, rule and rule.types[index], ("AT(%d)"):format(n))
    elseif rule then
      numbers[#numbers + 1] = ("ulong number%d, "):format(index)
      numbers[#numbers + 1] = rule.types[index] == "c128" and ("ulong im%d, "):format(index) or nil
      value = source.number(rule.types[index], "number" .. index, "im" .. index)
      defines.USES_F16 = defines.USES_F16 or rule.types[index] == "f16"
    end
    types[index] = rule and source.computed(rule.types[index])
    arguments[#arguments + 1] = value
  end
  local count = #inputs + (rule and 1 or 2)
  for n = 0, count - 1 do
    local step = steps:sub(n + 1, n + 1)
    local name = n > #inputs and "POSITION" or n
    defines["ALIGNED_" .. name] = step == "1"
    defines["TURNED_" .. name] = step == "t"
    defines["STEP_" .. name] = (step == "1" or step == "0") and step or ("STRIDE(%d)"):format(n)
  end
  if not rule then
    table.insert(arguments, 1, "position")
  elseif rule.counts then
    types[#types + 1], arguments[#arguments + 1] = "i64", "(long)(position)"
  end
  source.walk(defines, "WALK", description.rank, count)
  defines["INPUTS(X)"], defines.NUMBERS, defines.OPERANDS =
    table.concat(inputs, " "), table.concat(numbers), count
  defines.TILED = description.tiled or 0
  local call = rule and "scalar(%s)" or "lua_function(%s FUNCTION_ARGUMENTS)"
  defines["CALL(AT, position)"] = call:format(table.concat(arguments, ", "))
  local functions
  if rule then
    defines.KERNEL_NAME, defines.FUNCTION_PARAMETERS =
      description.rank > 0 and "strided" or "flat", ""
    functions =
      { { name = "scalar", source = rule.source, operands = types, result = rule.result } }
  end
  local files = { description.rank > 0 and "engines/layout.cl" or nil }
  local schedule = description.tiled and "tiled" or description.rank > 0 and "strided" or "flat"
  table.insert(files, "engines/elementwise/head.cl")
  table.insert(files, ("engines/elementwise/%s.cl"):format(schedule))
  return { files = files, defines = defines, functions = functions }
end

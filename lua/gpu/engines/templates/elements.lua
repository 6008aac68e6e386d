-- Fills in kernels/engines/fused/elements.cl.

local Fused = require "gpu.engines.fused"
local source = require "gpu.engines.source"

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local fused, steps = Fused.new(description), description.steps
  local defines, parameters, choices, loaded = fused.defines, {}, {}, {}
  for member = 1, description.members do
    local prefix = ("member%d_"):format(member)
    local own, declarations, assignments = fused:parameters(description, prefix)
    parameters[member] = ("%s, ulong %sgroup, ulong %scount"):format(
      table.concat(own, ", "),
      prefix,
      prefix
    )
    local starts = { "0" }
    for place, step in ipairs(steps) do
      starts[#starts + 1] = step ~= 0 and prefix .. "start" .. place or nil
    end
    local choice = ("{ %s first_group = %sgroup; count = %scount; starts = %s; }"):format(
      table.concat(assignments, " "),
      prefix,
      prefix,
      table.concat(starts, " | ")
    )
    choices[member] = member == 1 and table.concat(declarations, " ") .. choice
      or ("if (get_group_id(0) >= %sgroup) %s"):format(prefix, choice)
  end
  if description.rank > 0 then -- a step of 0 is only that along the fastest dimension
    description.steps = {}
    fused = Fused.new(description)
    defines = fused.defines
  end
  for _, value in ipairs(fused.values) do
    loaded[value.op == "load" and value.place or 0] = true
  end
  local stores = {}
  for index, store in ipairs(description.stores) do
    stores[index] = ("PUT(%d) = v%d;"):format(store.place, store.value)
  end
  for place, step in ipairs(steps) do
    defines["STEP_" .. place] = step == "n" and ("STRIDE(%d)"):format(place) or step
  end
  defines.PARAMETERS, defines.CHOOSE = table.concat(parameters, ", "), table.concat(choices, " ")
  defines.CONSTANTS = fused:define(function(index)
    return not fused.varies[index]
  end)
  defines["COMPUTE(AT, PUT)"] = fused:define(function(index)
    return fused.varies[index]
  end) .. table.concat(stores, " ")
  defines["LOADED(X)"] = Fused.list(description, function(place)
    return loaded[place] and description.steps[place] ~= 0
  end)
  defines["STORED(X)"] = Fused.list(description, function(place)
    return fused.written[place]
  end)
  defines.LANES, defines.STRETCH, defines.OPERANDS = description.lanes, description.stretch, #steps
  source.walk(defines, "WALK", description.rank, #steps)
  return {
    files = { "engines/layout.cl", "engines/fused/elements.cl" },
    defines = defines,
    functions = fused.functions,
    uncontracted = true,
  }
end

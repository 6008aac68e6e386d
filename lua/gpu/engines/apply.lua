-- Plans `map` and `reduce`: the compiler makes a device function of the script's, and an engine
-- goes around it. src/lua/dispatch/applied.c runs the plan.

local compiler = require "gpu.compiler"
local elements = require "gpu.compiler.ir.elements"
local source = require "gpu.engines.source"

local apply = {}

local WIDE_LOAD = 16

---@param description gpu.engines.Description
---@param group integer
---@return integer count of the engine's own parameters, which come before the function's
local function count_parameters(description, group)
  if description.engine == "runs" then
    return 12 + 2 * description.rank
  end
  local inputs = 0
  for _, element in ipairs(description.operands) do
    inputs = inputs + (element and 1 or 0)
  end
  local schedule = (group == 1 and 1 or 0) + (description.tiled and 1 or 0)
  return 3 + 2 * inputs + schedule + description.rank * (inputs + 3)
end

---@param values lightuserdata
---@param request gpu.compiler.Request its `operation` has a description, a group, and any caller
---@return table plan as from `compiler.plan`
function apply.plan(values, request)
  local given = request.operation --[[@as table]]
  local description, group = given.description, given.group
  request.operation = {
    kind = description.name,
    operands = description.operands,
    result = description.result,
    place = given.file and { file = given.file, line = given.line },
    group = group,
    derivatives = description.derivatives,
  }
  local plan = compiler.plan(values, request)
  if not plan.source then
    return plan
  end
  description.result = plan.result
  local wide = description.rank == 0 or description.steps and description.steps:find("^1")
  plan.lanes = description.lanes or 1
  plan.lanes = math.min(plan.lanes, wide and WIDE_LOAD // elements[plan.result].size or plan.lanes)
  description.lanes = plan.lanes
  local template =
    require("gpu.engines.templates." .. description.engine)(description, request.home)
  local macros, text = source.spell(template, description, group, false)
  plan.source = plan.source .. macros .. text
  for _ = 1, count_parameters(description, group) do
    table.insert(plan.parameters, 1, { kind = "operation" })
  end
  return plan
end

return apply

-- Plans `map` and `reduce`: the compiler makes a device function of the script's, and a kernel from
-- kernels/ops goes around it. src/lua/dispatch/apply.c runs the plan.

local compiler = require "gpu.compiler"
local elements = require "gpu.compiler.ir.elements"
local ops = require "gpu.engines"

local apply = {}

local WIDE_LOAD = 16

---@param defines table<string, string|number|boolean>
---@return string
local function spell(defines)
  local lines = {}
  for name, value in pairs(defines) do
    lines[#lines + 1] = ("#define %s %s\n"):format(name, value == true and 1 or value)
  end
  table.sort(lines)
  return table.concat(lines)
end

---@param values lightuserdata
---@param request gpu.compiler.Request
---@return table plan as from `compiler.plan`
function apply.plan(values, request)
  local plan = compiler.plan(values, request)
  if not plan.source then
    return plan
  end
  local operation = request.operation --[[@as gpu.compiler.Operation]]
  local inputs, widest = {}, elements[plan.result].size
  for _, element in ipairs(operation.operands) do
    inputs[#inputs + 1] = element or nil
    widest = math.max(widest, element and elements[element].size or 0)
  end
  local folds = operation.kind == "reduce"
  plan.lanes = WIDE_LOAD // widest
  local source, defines = ops.source({
    family = folds and "fold" or "map",
    operation = operation.kind,
    a = inputs[1],
    inputs = inputs,
    compute = folds and plan.result or "u32",
    result = plan.result,
    group = operation.group,
    steps = 1,
    lanes = plan.lanes,
    simulated = false,
  })
  plan.source = plan.source .. spell(defines) .. source
  -- The parameters that the two kernels have before FUNCTION_PARAMETERS.
  for _ = 1, folds and 10 or 3 * #inputs + 6 do
    table.insert(plan.parameters, 1, { kind = "operation" })
  end
  return plan
end

return apply

-- Makes the request for the program that a description stands for.

local native = require "gpu.native"
local request = require "gpu.program.request"
local source = require "gpu.engines.source"

local engines = {}

---@param description gpu.engines.Description
---@param context lightuserdata
---@param group integer items in a group
---@return gpu.program.Request
function engines.request(description, context, group)
  local device = native.device(context)
  if (description.computed == "f64" or description.computed == "c128") and not device.f64 then
    local message = device.id .. " has no f64 arithmetic; convert to f32 first"
    error({ kind = "not supported", message = message })
  end
  local simulated = device.name:find("^Oclgrind") ~= nil
  local template = require("gpu.engines.templates." .. description.engine)(description, device)
  local macros, text = source.spell(template, description, group, simulated)
  local functions = template.functions
    and require("gpu.compiler.scalars").compile(template.functions, device, native.resource)
  return request.generated(
    (template.uncontracted and "#pragma OPENCL FP_CONTRACT OFF\n" or "")
      .. macros
      .. (functions or "")
      .. text,
    simulated and "-w -cl-opt-disable" or "-w"
  )
end

return engines

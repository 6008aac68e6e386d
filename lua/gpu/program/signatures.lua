-- The types of a C++ kernel's parameters and of variables, as codes that the compiler has put into
-- the binary. kernels/cxx/signature.cuh is the other half of that.

local job = require "gpu.program.job"

local signatures = {}

local KINDS = { [0] = "scalar", "boolean", "buffer", "local", "unusable" }

---@param code integer
---@return gpu.program.Parameter parameter without its name
function signatures.decode(code)
  local kind, element, lanes = KINDS[code & 7], job.TYPES[(code >> 3 & 15) + 1], code >> 7 & 31
  if kind == "scalar" then
    kind = not element and "struct" or lanes > 1 and "vector" or kind
  end
  return {
    name = "",
    kind = kind,
    type = element,
    lanes = lanes,
    writable = kind == "buffer" and code >> 12 & 1 == 1,
    alignment = code >> 13 & 8191,
    size = code >> 26,
  }
end

---@param binary string
---@param index integer
---@return integer[]
function signatures.codes(binary, index)
  local symbol = binary:match("__gpu_signatureILi" .. index .. "E([%w_]*)")
  if not symbol then
    error({ kind = "driver error", message = "the compiler did not report a kernel's types" })
  end
  local codes = {}
  for digits in symbol:gmatch("Ly(%d+)E") do
    codes[#codes + 1] = tonumber(digits)
  end
  return codes
end

local OBJECTS = { cudaTextureObject_t = false, hipTextureObject_t = false, CUtexObject = false }
OBJECTS.cudaSurfaceObject_t, OBJECTS.hipSurfaceObject_t, OBJECTS.CUsurfObject = true, true, true

---To the compiler, texture and surface objects are integers or pointers. Only their names tell.
---@param declared? string
---@return gpu.program.Parameter?
local function as_object(declared)
  local writable =
    OBJECTS[(declared or ""):gsub("%f[%w_]const%f[^%w_]", ""):match "^[%s:]*([%w_]+)%s*$"]
  return writable ~= nil
      and { name = "", kind = "texture", lanes = 1, writable = writable, alignment = 8, size = 8 }
    or nil
end

---@param type? gpu.translate.Type
---@param writes? boolean
---@return gpu.program.Parameter? parameter without its name, for an image or a sampler of OpenCL C
local function as_image(type, writes)
  local kind = type and (type.dimensions and "image" or type.name == "sampler_t" and "sampler")
  return type
      and kind
      and {
        name = "",
        kind = kind,
        lanes = type.dimensions or 1,
        writable = writes == true,
        alignment = type.size,
        size = type.size,
      }
    or nil
end

---@param binary string
---@param index integer
---@param outline? gpu.source.Kernel|gpu.translate.Kernel
---@return gpu.program.Parameter[]
function signatures.parameters(binary, index, outline)
  local list = {}
  for position, code in ipairs(signatures.codes(binary, index)) do
    local declared = outline and outline.parameters[position] or {}
    if outline and outline.types then
      list[position] = as_image(outline.types[position], outline.writes[position])
    else
      list[position] = as_object(declared.type)
    end
    list[position] = list[position] or signatures.decode(code)
    list[position].name, list[position].declared = declared.name or ("#" .. position), declared.type
  end
  return list
end

---@param kernel gpu.translate.Kernel
---@return gpu.program.Parameter[]? list unless one has a type that only the compiler can describe
function signatures.plain_parameters(kernel)
  local list = {}
  for position, type in ipairs(kernel.types) do
    local target = type.kind == "pointer" and type.target.space == "global" and type.target
    local number, declared = target or type, kernel.parameters[position] or {}
    local image = as_image(type, kernel.writes[position])
    if not image and (number.kind ~= "scalar" or number.plain.name == "bool" or number.aligned) then
      return nil
    end
    list[position] = image
      or {
        kind = target and "buffer" or "scalar",
        type = (number.float and "f" or number.signed and "i" or "u") .. 8 * number.size,
        lanes = 1,
        writable = target and not target.const or false,
        alignment = number.size,
        size = number.size,
      }
    list[position].name, list[position].declared = declared.name or ("#" .. position), declared.type
  end
  return list
end

return signatures

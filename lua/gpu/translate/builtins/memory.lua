-- Atomics, vector loads and stores, and copies that a group makes together.

local ROUNDING = require "gpu.translate.builtins.rounding"
local code = require "gpu.translate.code"
local types = require "gpu.translate.types"

-- How many operands follow the pointer.
local ATOMICS = { inc = 0, dec = 0, cmpxchg = 2 }
for operation in ("add sub xchg min max and or xor"):gmatch("%S+") do
  ATOMICS[operation] = 1
end

local WIDTHS = { [""] = 1, ["2"] = 2, ["3"] = 3, ["4"] = 4, ["8"] = 8, ["16"] = 16 }

---@param value gpu.translate.Value?
---@return gpu.translate.Type? target what it points to
local function pointee(value)
  return value and value.type.kind == "pointer" and value.type.target.plain or nil
end

---@param operation string
---@return gpu.translate.Builtin
local function atomic(operation)
  return function(unit, arguments)
    local type = #arguments == ATOMICS[operation] + 1 and pointee(arguments[1])
    if not type or type.kind ~= "scalar" or type.size < 4 or type.float and operation ~= "xchg" then
      return nil
    end
    local passed = { unit:convert(arguments[1], types.pointer(type)) }
    for index = 2, #arguments do
      passed[index] = unit:convert(arguments[index], type)
    end
    local name = ("__gpu_atomic_%s<%s>"):format(operation, type.spelling)
    return { type = type, code = code.call(name, passed) }
  end
end

---For the Lua compiler: the vendors add floats in one instruction, which OpenCL C cannot ask for.
---@type gpu.translate.Builtin
local function add_float(unit, arguments)
  local type = #arguments == 2 and pointee(arguments[1])
  if not type or type.kind ~= "scalar" or not type.float or type.size < 4 then
    return nil
  end
  local passed =
    { unit:convert(arguments[1], types.pointer(type)), unit:convert(arguments[2], type) }
  return { type = type, code = code.call("__gpu_atomic_add_float", passed) }
end

---How a `vload` or `vstore` function addresses memory.
---@class gpu.translate.Access
---@field lanes integer
---@field stride integer the elements that one step of the offset passes
---@field half boolean
---@field rounding string

---@param access gpu.translate.Access
---@param pointer gpu.translate.Value
---@return gpu.translate.Type? element the type of a lane, as the program sees it
local function element_type(access, pointer)
  local stored = pointee(pointer)
  if access.half then
    return stored == types.half and types.float or nil
  end
  return stored and stored.kind == "scalar" and stored ~= types.bool and stored or nil
end

---@param access gpu.translate.Access
---@return gpu.translate.Builtin
local function load(access)
  return function(unit, arguments)
    local element = #arguments == 2 and element_type(access, arguments[2])
    if not element then
      return nil
    end
    local result = types.vector(element, access.lanes)
    local body = unit.returning(result, function(lane)
      return (access.half and "__gpu_from_half(a2[%d].bits)" or "a2[%d]"):format(lane)
    end)
    local helper = { result = result, body = ("a2 += a1 * %d; %s"):format(access.stride, body) }
    return unit:helper(helper, { unit:convert(arguments[1], types.ulong), arguments[2] })
  end
end

---@param access gpu.translate.Access
---@return gpu.translate.Builtin
local function store(access)
  return function(unit, arguments)
    local element = #arguments == 3 and element_type(access, arguments[3])
    if not element or arguments[3].type.target.const then
      return nil
    elseif access.half and arguments[1].type.element == types.double then
      element = types.double
    end
    local statements = { ("a3 += a2 * %d;"):format(access.stride) }
    for lane = 0, access.lanes - 1 do
      local value = access.lanes == 1 and "a1" or ("a1.s[%d]"):format(lane)
      statements[lane + 2] = access.half
          and ("a3[%d].bits = __gpu_to_half<%s>(%s);"):format(lane, access.rounding, value)
        or ("a3[%d] = %s;"):format(lane, value)
    end
    return unit:helper({ result = types.void, body = table.concat(statements, " ") }, {
      unit:convert(arguments[1], types.vector(element, access.lanes)),
      unit:convert(arguments[2], types.ulong),
      arguments[3],
    })
  end
end

---@param name string
---@return gpu.translate.Builtin?
local function vector_access(name)
  local mode, verb, form, width = "", name:match("^v(load)(%D*)(%d*)$")
  if not verb then
    local stem = name:gsub("_rt[ezpn]$", "")
    verb, form, width = stem:match("^v(store)(%D*)(%d*)$")
    mode = name:sub(#stem + 1)
  end
  local lanes, half = WIDTHS[width], form == "_half" or form == "a_half"
  if not lanes or not half and (form ~= "" or lanes == 1 or ROUNDING[mode]) then
    return nil
  end
  local stride = form == "a_half" and lanes == 3 and 4 or lanes
  local rounding = ROUNDING[mode] or ROUNDING._rte
  local access = { lanes = lanes, stride = stride, half = half, rounding = rounding }
  return verb == "load" and load(access) or store(access)
end

---@param strided boolean
---@return gpu.translate.Builtin
local function group_copy(strided)
  return function(unit, arguments)
    local type = #arguments == (strided and 5 or 4) and pointee(arguments[1])
    if not type or type ~= pointee(arguments[2]) then
      return nil
    end
    local one = { code = "1" }
    local stride = strided and unit:convert(arguments[4], types.ulong) or one
    local gathering = arguments[1].type.target.space == "local"
    local call = code.call(("__gpu_group_copy<%s>"):format(types.spell(type)), {
      unit:convert(arguments[1], types.pointer(type)),
      gathering and one or stride,
      unit:convert(arguments[2], types.pointer(types.qualify(type, { const = true }))),
      gathering and stride or one,
      unit:convert(arguments[3], types.ulong),
      unit:cast(arguments[#arguments], types.ulong),
    })
    return { type = types.ulong, code = call }
  end
end

---@type table<string, gpu.translate.Builtin>
local NAMED = {
  __gpu_float_atomic_add = add_float,
  async_work_group_copy = group_copy(false),
  async_work_group_strided_copy = group_copy(true),
}

function NAMED.wait_group_events(unit, arguments)
  return #arguments == 2
    and unit:helper({ result = types.void, body = "__gpu_barrier(0);" }, arguments)
end

function NAMED.prefetch(_, arguments)
  return #arguments == 2
    and pointee(arguments[1])
    and { type = types.void, code = code.call("__gpu_prefetch", arguments) }
end

---@param name string
---@return gpu.translate.Builtin?
return function(name)
  local operation = name:match("^atomic_(%l+)$") or name:match("^atom_(%l+)$")
  return ATOMICS[operation] and atomic(operation) or NAMED[name] or vector_access(name)
end

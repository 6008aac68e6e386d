-- Reading and writing images, and asking about them.

local code = require "gpu.translate.code"
local types = require "gpu.translate.types"

local LANES = { f = types.float, i = types.int, ui = types.uint }
local QUERIES =
  { width = 1, height = 1, depth = 1, dim = 1, channel_data_type = 1, channel_order = 1 }

---@param arguments gpu.translate.Value[]
---@param position integer that of the coordinates
---@return gpu.translate.Type? lane their type, if they fit the image that comes first
local function coordinate_type(arguments, position)
  local dimensions = arguments[position] and arguments[1].type.dimensions
  local type = dimensions and arguments[position].type
  if not type or type.lanes ~= 1 and type.lanes ~= (dimensions == 2 and 2 or 4) then
    return nil
  end
  local whole = type.element == types.int or type.lanes == 1 and type.integer
  return whole and types.int or type.element == types.float and types.float or nil
end

---@param unit gpu.translate.Unit
---@param arguments gpu.translate.Value[]
---@param position integer
---@param lane gpu.translate.Type
---@return gpu.translate.Value
local function coordinates(unit, arguments, position, lane)
  return unit:convert(
    arguments[position],
    types.vector(lane, arguments[1].type.dimensions == 2 and 2 or 4)
  )
end

---@param element gpu.translate.Type
---@return gpu.translate.Builtin
local function read(element)
  return function(unit, arguments)
    local count = #arguments
    local lane = (count == 2 or count == 3) and coordinate_type(arguments, count)
    if
      not lane
      or count == 2 and lane.float
      or count == 3 and not (arguments[2].type.kind == "scalar" and arguments[2].type.integer)
    then
      return nil
    end
    local sampler = count == 3 and unit:convert(arguments[2], types.uint) or { code = "0u" }
    local passed = { arguments[1], sampler, coordinates(unit, arguments, count, lane) }
    local name = ("__gpu_read_image<%s>"):format(element.spelling)
    return { type = types.vector(element, 4), code = code.call(name, passed) }
  end
end

---@param element gpu.translate.Type
---@return gpu.translate.Builtin
local function write(element)
  return function(unit, arguments)
    if #arguments ~= 3 or coordinate_type(arguments, 2) ~= types.int then
      return nil
    end
    local colour = unit:convert(arguments[3], types.vector(element, 4))
    local passed = { arguments[1], coordinates(unit, arguments, 2, types.int), colour }
    return { type = types.void, code = code.call("__gpu_write_image", passed) }
  end
end

---@param what string
---@return gpu.translate.Builtin
local function query(what)
  return function(_, arguments)
    local dimensions = #arguments == 1 and arguments[1].type.dimensions
    if not dimensions or what == "depth" and dimensions == 2 then
      return nil
    end
    local lanes = what ~= "dim" and 1 or dimensions == 2 and 2 or 4
    return {
      type = types.vector(types.int, lanes),
      code = code.call("__gpu_image_" .. what, arguments),
    }
  end
end

---@param name string
---@return gpu.translate.Builtin?
return function(name)
  local reads, writes =
    LANES[name:match "^read_image(%l+)$"], LANES[name:match "^write_image(%l+)$"]
  local what = name:match "^get_image_([%l_]+)$"
  return reads and read(reads) or writes and write(writes) or QUERIES[what] and query(what) or nil
end

-- What all reductions share: their dimensions, their options and the three forms of their result.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local reducing = require "gpu.array.reducing"
local types = require "gpu.array.types"

local discard, new = primitives.discard, primitives.new

local reductions = {}

---What a call asks for.
---@class gpu.array.Request
---@field a gpu.Buffer
---@field device gpu.array.Device
---@field shape integer[] of `a`
---@field strides integer[]
---@field list integer[] the dimensions that were given
---@field chosen? table<integer, true> the same as a set, unless there are none
---@field length integer how many elements make one result
---@field kept? integer[] the result's shape, unless it is a Lua value
---@field options table

---Reads the dimensions and the options that end a call.
---@param form { advice: string?, options: table? } for a wrong dimension; those beside `buffer`
---@param position integer of the first dimension
---@param ... any
---@return gpu.array.Request
function reductions.read(form, position, ...)
  local a, values, last = check.operand(1, ...), { ... }, select("#", ...)
  local shape, strides = primitives.layout(a)
  local defaults, at = { buffer = false }, position
  for name, value in next, form.options or {} do
    defaults[name] = value
  end
  while at <= last and type(values[at]) ~= "table" do
    at = at + 1
  end
  local request = { a = a, device = devices.of(a), shape = shape, strides = strides, list = {} }
  request.options, request.length = check.options(defaults, at, ...), a.count
  if at > position and values[position] ~= nil then
    request.list, request.chosen =
      check.dimensions(#shape, form.advice or "", position, table.unpack(values, 1, at - 1))
    request.kept, request.length = { table.unpack(shape) }, 1
    for _, d in next, request.list do
      request.kept[d], request.length = 1, request.length * shape[d]
    end
  else
    primitives.check_no_more(
      "dimensions come first",
      true,
      position + 1,
      table.unpack(values, 1, at - 1)
    )
    request.kept = request.options.buffer and { 1 } or nil
  end
  return request
end

---@param request gpu.array.Request
---@return string type of a float result. A Lua number does without `f64` where the device does.
function reductions.float_type(request)
  local element = types.as_float(request.a.type)
  local wanted = request.kept or request.device.f64 or element == request.a.type
  return wanted and element or "f32"
end

---@param request gpu.array.Request
---@param reduction gpu.array.Reduction
---@param element string of the result
---@param second? { type: string, strides: integer[], own: boolean? } the call's, or `a` once more
---@param number? number for the reduction's `finish`
---@return fun(a: gpu.Buffer, b: any): any routine
function reductions.routine(request, reduction, element, second, number)
  local device, kept = request.device, request.kept
  local context, pinned = device.context, device.reaches_pinned
  local lines = reducing.split(
    reduction.ordered,
    request.shape,
    request.chosen,
    request.strides,
    second and second.strides
  )
  element = (kept or element == "bool") and element or types.computed[element]
  if not kept then
    primitives.check_may_read(context)
  end
  local run =
    reducing.prepare(reduction, device, lines, { request.a.type, second and second.type }, element)
  local word = number and check.fits(2, reduction.number, number) or 0
  local own, given = second and second.own or false, second and not second.own or false
  if kept then
    return function(a, b)
      local result = new(context, element, kept)
      run(result, a, own and a or given and b, word)
      return result
    end
  end
  -- Where kernels can write to pinned memory, one number comes back without a copy.
  return function(a, b)
    primitives.check_may_read(context)
    local result = new(context, element, 1, pinned)
    run(result, a, own and a or given and b, word)
    local value = primitives.read_last(result)
    discard(result)
    return value
  end
end

---Describes a reduction that has one field, `total`.
---@param name string
---@param computed string the type of that field and of the elements
---@param start string
---@param first string
---@param join string
---@return gpu.array.Reduction
function reductions.fold(name, computed, start, first, join)
  return {
    name = name,
    fields = { "total" },
    types = { computed },
    taken = computed,
    start = { start },
    first = { first },
    join = { join },
  }
end

---@param name string
---@param computed string
---@param term string
---@return gpu.array.Reduction
function reductions.sum(name, computed, term)
  local reduction =
    reductions.fold(name, computed, types.literal(computed, 0), term, "total + total2")
  reduction.adds = true
  return reduction
end

return reductions

-- unique and searchsorted, which both rest on sorted elements.

local check = require "gpu.array.check"
local compacting = require "gpu.array.compacting"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local sorting = require "gpu.array.sorting"
local types = require "gpu.array.types"

local methods = primitives.methods

---@param source gpu.Buffer
---@return gpu.Buffer values
---@return gpu.Buffer counts
local function unique(source)
  local sorted = sorting.sorted(source)
  local values, counts = compacting.runs(sorted)
  primitives.discard(sorted)
  return values, counts
end

function methods.unique(...)
  check.real(1, check.operand(1, ...))
  primitives.check_no_more("it goes over all elements, and always gives the counts", false, 2, ...)
  return unique
end

-- NaN comes after every number.
local PRECEDES = { [false] = "a < b or b ~= b and a == a", [true] = "a <= b or b ~= b" }
local UNSIGNED = { [false] = "math.ult(a, b)", [true] = "not math.ult(b, a)" }

---@param sorted gpu.Buffer
---@param values gpu.Buffer
---@param right boolean
---@return function routine
local function search(sorted, values, right)
  local device, count, shape = devices.of(sorted), values.count, primitives.layout(values)
  local taken = { types.computed[sorted.type], types.computed[values.type] }
  if taken[1] == "u64" or taken[2] == "u64" then
    local common = types.computed[check.common_type(2, sorted, values)]
    taken = { common, common }
  end
  local walk = values.dense and { rank = 0, narrow = true }
    or primitives.merge(false, primitives.layout(values))
  local line, steps =
    primitives.merge(false, primitives.layout(sorted)), device.group == 1 and 1024 or 1
  local precedes = (taken[1] == "u64" and UNSIGNED or PRECEDES)[right]
  local kernel = count > 0
    and devices.kernel(device, "search", {
      name = "searchsorted",
      files = { "engines/layout.cl", "tuned/search.cl" },
      operands = { sorted.type, values.type },
      taken = taken,
      steps = steps,
      walks = { WALK = walk.rank },
      walked = 1,
      narrow = walk.narrow and line.narrow,
      functions = { devices.scalar("precedes", "a, b", precedes, "bool", taken[1], taken[2]) },
    })
  local groups = devices.divide_up(count, device.group * steps)
  return function(a, b)
    local result = primitives.new(device.context, "i64", shape)
    if kernel then
      primitives.launch(kernel, groups, result, a, b, count, line, walk)
    end
    return result
  end
end

function methods.searchsorted(...)
  local sorted, given = check.real(1, check.operand(1, ...)), select(2, ...)
  local right, device = check.options({ right = false }, 3, ...).right, devices.of(sorted)
  if #sorted.shape ~= 1 then
    primitives.refuse(
      1,
      "one dimension expected, got " .. check.describe(sorted) .. "; reshape it, or take a row"
    )
  elseif primitives.is_buffer(given) then
    return search(sorted, check.real(2, check.beside(sorted, 2, ...)), right)
  elseif type(given) ~= "table" and type(given) ~= "number" then
    primitives.refuse(2, "buffer, table or number expected, got " .. primitives.type_name(2, ...))
  end
  -- As in comparing, a number is rounded to a float buffer's type, and meets integers exactly.
  local list, element = type(given) == "table" and given or { given }, sorted.type
  if not types.is_float(element) and element ~= "u64" then
    element = "i64"
    for _, value in next, list do
      local whole = type(value) ~= "number" or math.tointeger(value)
      element = whole and element or device.f64 and "f64" or "f32"
    end
  end
  local values = primitives.from_table(device.context, list, element)
  local result = search(sorted, values, right)(sorted, values)
  primitives.discard(values)
  return list == given and result or primitives.read_last(result)
end

-- The reduce engine's schedule. A line is the elements that make one result. Each pass of
-- kernels/engines/reduce.cl cuts every line into parts, and reduces each part to one value. Passes
-- follow until one part is left.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"

local divide_up = devices.divide_up

---Its scalar functions. It either adds from 0 with `combine`, or keeps one element by `displaces`.
---@class gpu.array.Reduction
---@field name? string
---@field combine? string
---@field pair? string makes one value of the elements of two operands
---@field finish? string takes the total and the length of a line
---@field displaces? string
---@field u64? string the same for `u64`
---@field positions? boolean the result is where the element is
---@field advice? string for a wrong dimension

local reducing = {}

local BATCH = 16 -- values that an item reads at once
local SHORTEST_ROW = 64 -- that is worth a whole group
local LONGEST_LOOP = 16384 -- on a device with short loops

---Enough parts to fill the device, and no more: the next pass reads them all again.
---@param device gpu.array.Device
---@param by_rows boolean a group takes each part; otherwise an item does
---@param lines integer
---@param length integer
---@return integer length of a part
local function choose_chunk(device, by_rows, lines, length)
  local wanted, grain, least = 262144, BATCH, 4
  if device.group == 1 then
    wanted, grain, least = 256, 16384, 1
  elseif by_rows then
    wanted, grain, least = 8192, device.group * BATCH, 2
  end
  if length <= grain * least then
    return grain * least
  end
  local grains = math.max(divide_up(divide_up(length, divide_up(wanted, lines)), grain), least)
  return grain
    * (device.short_loops and math.min(grains, math.floor(LONGEST_LOOP / BATCH)) or grains)
end

---@param length integer
---@param stride integer
---@param both? any there are two operands
---@return gpu.array.Walk
local function walk_of(length, stride, both)
  return { length, stride, both and stride or nil, rank = 1, narrow = false }
end

---@param reduction gpu.array.Reduction
---@param a gpu.Buffer
---@param b? gpu.Buffer
---@param chosen? table<integer, true> the dimensions to reduce, or all
---@return gpu.array.Walk across the lines
---@return gpu.array.Walk along one
---@return integer length of a line
local function split(reduction, a, b, chosen)
  if not chosen and a.dense and (not b or b.dense) then
    local count = a.count
    return walk_of(1, 0, b), walk_of(count, 1, b), count
  end
  local shape, strides = primitives.layout(a)
  local others, across, along, length = b and select(2, primitives.layout(b)), {}, {}, 1
  for d = 1, #shape do
    local reduced = not chosen or chosen[d]
    across[d], along[d] = reduced and 1 or shape[d], reduced and shape[d] or 1
    length = length * along[d]
  end
  return primitives.merge(false, across, strides, others),
    primitives.merge(not reduction.positions, along, strides, others),
    length
end

---@class gpu.array.Pass
---@field a gpu.Buffer
---@field b? gpu.Buffer the second operand, or the positions that the last pass found
---@field across gpu.array.Walk
---@field along gpu.array.Walk
---@field by_rows? boolean
---@field later? boolean

---@param reduction gpu.array.Reduction
---@param device gpu.array.Device
---@param computed string
---@param result string
---@param pass gpu.array.Pass
---@return lightuserdata kernel
local function find_kernel(reduction, device, computed, result, pass)
  local across, along, first, second = pass.across, pass.along, pass.a.type, pass.b and pass.b.type
  local name = pass.by_rows and "rows" or "columns"
  local adjacent = along.rank == 1 and along[2] == 1 and (along[3] or 1) == 1
  local narrow = across.rank + along.rank > 2 and across.narrow and along.narrow
  local layout = across.rank * 100 + along.rank * 10 + (adjacent and 1 or 0) + (narrow and 2 or 0)
  local key = reduction.name .. name .. first .. (second or "") .. computed .. result .. layout
  local program = device.programs[key]
    or devices.open(device, key, {
      engine = "reduce",
      name = reduction.name,
      kernels = { name },
      reduction = reduction,
      operands = { first, second },
      computed = computed,
      result = result,
      across = across.rank,
      along = along.rank,
      adjacent = adjacent,
      narrow = narrow,
    })
  return program[name]
end

---@param reduction gpu.array.Reduction
---@param device gpu.array.Device
---@param computed string
---@param result gpu.Buffer dense, with an element for each line
---@param a gpu.Buffer
---@param b? gpu.Buffer of the same shape
---@param chosen? table<integer, true> the dimensions to reduce, or all
function reducing.run(reduction, device, computed, result, a, b, chosen)
  local lines, across, along, length = result.count, split(reduction, a, b, chosen)
  local pass, whole = { a = a, b = b, across = across, along = along }, length
  while lines > 0 do
    across, along = pass.across, pass.along
    local finer = math.abs(along[along.rank + 1]) <= math.abs(across[across.rank + 1])
    pass.by_rows = lines == 1 or length >= SHORTEST_ROW and finer
    local chunk = choose_chunk(device, pass.by_rows, lines, length)
    local parts = length > chunk and divide_up(length, chunk) or 1
    local values, positions = not reduction.positions and result, reduction.positions and result
    if parts > 1 then
      values = primitives.temporary(device.context, computed, lines * parts)
      positions = positions and primitives.temporary(device.context, "i64", lines * parts)
    end
    primitives.launch(
      find_kernel(reduction, device, computed, values and values.type or computed, pass),
      pass.by_rows and lines * parts or divide_up(lines * parts, device.group),
      values,
      positions or false,
      pass.a,
      pass.b or false,
      lines,
      length,
      parts,
      chunk,
      parts > 1 and 1 or whole,
      across,
      along
    )
    if pass.later then
      primitives.discard(pass.a)
    end
    if pass.later and pass.b then
      primitives.discard(pass.b)
    end
    if parts == 1 then
      return
    end
    -- Neighbouring items have written their parts side by side.
    across = walk_of(lines, pass.by_rows and parts or 1, positions)
    along = walk_of(parts, pass.by_rows and 1 or lines, positions)
    pass = { a = values, b = positions or nil, across = across, along = along, later = true }
    length = parts
  end
end

return reducing

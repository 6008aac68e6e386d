-- What the schedules of sorting share: the description of their work, and the arguments of
-- kernels/tuned/sort/keys.cl.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local tables = require "gpu.array.tables"
local types = require "gpu.array.types"

local launches = {}

---Where the rows of a task lie in a buffer.
---@class gpu.array.Side
---@field strides integer[] between rows
---@field step integer between the keys of a row

---@class gpu.array.Sort
---@field name string of the operation
---@field device gpu.array.Device
---@field element string
---@field position "u32"|"u64" the type of positions on their way; a result has `i64`
---@field outer integer[] the lengths of the dimensions that are not sorted along
---@field rows integer their product
---@field length integer of a row
---@field keep integer how many of each row are written
---@field descending boolean
---@field from gpu.array.Side
---@field to gpu.array.Side
---@field values boolean the keys are written
---@field positions boolean their positions are written
---@field given? boolean the keys come with positions
---@field alone? boolean no group has more than one row
---@field passing? boolean the positions are for another launch

---@alias gpu.array.Part gpu.Buffer|false a buffer, unless the task has no use for it

---Queues a task. It takes the values and the positions to write, the keys, and any given positions.
---@alias gpu.array.Sorter fun(...: gpu.array.Part)

---@param task gpu.array.Sort
---@param length integer
---@return gpu.array.Side side with dense rows of that length
function launches.dense(task, length)
  local strides = {}
  for d = #task.outer, 1, -1 do
    strides[d], length = length, length * task.outer[d]
  end
  return { strides = strides, step = 1 }
end

---@param task gpu.array.Sort
---@param side gpu.array.Side
---@return boolean across its rows lie closer together than the keys of one do
function launches.is_across(task, side)
  local walk = primitives.merge(false, task.outer, side.strides)
  return task.rows > 1 and math.abs(walk[walk.rank + 1]) < math.abs(side.step)
end

---@param task gpu.array.Sort
---@return integer flip
function launches.flip(task)
  local sign = 0
  if types.kind[task.element] == "signed" then
    sign = -128 -- LuaJIT has a number for the least i64, and its 2^63 stands for the greatest
    for _ = 2, types.size[task.element] do
      sign = sign * 256
    end
  end
  return task.descending and -1 - sign or sign
end

---@param task gpu.array.Sort
---@return integer mode
function launches.mode(task)
  return (task.values and 1 or 0)
    + (task.passing and 0 or 2)
    + (task.given and 4 or 0)
    + (launches.is_across(task, task.from) and 8 or 0)
    + (launches.is_across(task, task.to) and 16 or 0)
end

---@param task gpu.array.Sort
---@param file string of kernels/tuned/sort/
---@param kernels string[]
---@param steps integer
---@param walk? gpu.array.Walk
---@return table<string, lightuserdata> kernels
function launches.open(task, file, kernels, steps, walk)
  local element = types.kind[task.element] == "signed" and types.bits[task.element] or task.element
  local layout = walk and walk.rank .. tostring(walk.narrow) .. tostring(task.alone) or ""
  local traits = { task.name, kernels[1], element, tostring(task.positions), task.position, steps }
  local key = table.concat(traits, " ") .. " " .. layout
  return task.device.programs[key]
    or devices.open(task.device, key, {
      engine = "sort",
      name = task.name,
      file = file,
      kernels = kernels,
      operands = {},
      keys = element,
      positions = task.positions,
      position = task.position,
      alone = task.alone,
      steps = steps,
      rank = walk and walk.rank,
      narrow = walk and walk.narrow,
    })
end

---Prepares a kernel that takes ROWS.
---@param task gpu.array.Sort
---@param file string
---@param name string
---@param steps integer
---@param ... integer its own words
---@return lightuserdata kernel
---@return integer[] words all that follow the four buffers
function launches.prepare(task, file, name, steps, ...)
  local walk = primitives.merge(false, task.outer, task.from.strides, task.to.strides)
  local words = {
    task.rows,
    task.length,
    task.keep,
    task.from.step,
    task.to.step,
    launches.flip(task),
    launches.mode(task),
  }
  for _, list in next, { walk, { ... } } do
    for index = 1, #list do
      words[#words + 1] = list[index]
    end
  end
  return launches.open(task, file, { name }, steps, walk)[name], words
end

---Chains launches, of which each reads what the one before it wrote to a dense temporary. Each
---also gets any further arguments.
---@param task gpu.array.Sort
---@param count integer
---@param make fun(part: gpu.array.Sort, index: integer): gpu.array.Sorter
---@return gpu.array.Sorter
function launches.chain(task, count, make)
  local dense, passes = launches.dense(task, task.length), {}
  for index = 1, count do
    local part = index < count and { to = dense, keep = task.length, values = true, passing = true }
      or {}
    if index > 1 then
      part.from, part.given = dense, task.positions
    end
    passes[index] = make(tables.with(task, part), index)
  end
  if count == 1 then
    return passes[1]
  end
  local context, total = task.device.context, task.rows * task.length
  local new, discard = primitives.new, primitives.discard
  local function make_pair()
    return new(context, task.element, total), task.positions and new(context, task.position, total)
  end
  return function(values, positions, keys, given, ...)
    local next_keys, next_given = make_pair()
    local spare_keys, spare_given
    if values == keys and count % 2 == 0 and keys.dense then
      spare_keys, spare_given = keys, false -- a sort in place can go to and fro
    elseif count > 2 then
      spare_keys, spare_given = make_pair()
    end
    local held = { next_keys, next_given, spare_keys ~= values and spare_keys, spare_given }
    for index = 1, count - 1 do
      passes[index](next_keys, next_given, keys, given, ...)
      keys, given, next_keys, next_given = next_keys, next_given, spare_keys, spare_given
      spare_keys, spare_given = keys, given
    end
    passes[count](values, positions, keys, given, ...)
    for _, buffer in next, held do
      if buffer then
        discard(buffer)
      end
    end
  end
end

return launches

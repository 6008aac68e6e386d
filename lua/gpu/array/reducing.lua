-- The reduce engine's schedule. A line is the elements that make one result. Each pass of
-- kernels/engines/reduce.cl cuts every line into parts, and reduces each part to one partial
-- result. Passes follow until one part is left.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local discard, launch, new = primitives.discard, primitives.launch, primitives.new
local divide_up, hold = devices.divide_up, primitives.hold

---A reduction whose types are settled. Its lists have an entry for each field of a partial result,
---and all but the first two hold Lua expressions.
---@class gpu.array.Reduction
---@field name string
---@field fields string[] their names
---@field types string[] all of one size, since Mesa 22's Rusticl copies padded structs wrongly
---@field start string[] for no elements
---@field first string[] for the element `x` at position `i`, and `y` of any second operand
---@field join string[] of the fields, and of those of another partial, whose names end in 2
---@field before_join? string statements that those may use
---@field finish? string of the fields, the length `n` of a line, and `number`
---@field spread? string in its place, for each element `x` and the fields
---@field stages? gpu.array.Value[] all its work in fused values, after `x`, `number` and any `y`
---@field taken string the type of `x` and `y`
---@field number? string the type of `number`
---@field adds? boolean its one field is a sum, which can be compensated
---@field ordered? boolean it uses `i`
---@field displaces? string whether a later first field, `new`, can change a partial that has `old`

---@class gpu.array.Lines
---@field count integer
---@field length integer of each
---@field across gpu.array.Walk from line to line
---@field along gpu.array.Walk through one
---@field shape integer[] this and the rest are what the lines were split from
---@field chosen? table<integer, true>
---@field strides integer[]
---@field others? integer[]

---A reduction of one layout, as a fused call holds it.
---@class gpu.array.Job
---@field reduction gpu.array.Reduction
---@field lines gpu.array.Lines
---@field result string
---@field width? "f32"|"f64"
---@field run gpu.array.Reducer

---@alias gpu.array.Reducer fun(to: gpu.Buffer, a: gpu.Buffer, b: gpu.Buffer|false, number: integer)

local reducing = {}

local BATCH = 16 -- values that an item reads at once
local ITEMS = 131072 -- that keep a GPU busy
local GROUPS = 8192 -- that hide the wait for the last of them
local LONGEST_LOOP = 16384 -- on a device with short loops

---@param ordered boolean|nil a line's elements must be visited in their order
---@param shape integer[]
---@param chosen? table<integer, true> the dimensions to reduce, or all
---@param ... integer[] the strides of each operand
---@return gpu.array.Lines
function reducing.split(ordered, shape, chosen, ...)
  local across, along, count, length = {}, {}, 1, 1
  for d = 1, #shape do
    local reduced = not chosen or chosen[d]
    across[d], along[d] = reduced and 1 or shape[d], reduced and shape[d] or 1
    count, length = count * across[d], length * along[d]
  end
  return {
    count = count,
    length = length,
    across = primitives.merge(false, across, ...),
    along = primitives.merge(not ordered, along, ...),
    shape = shape,
    chosen = chosen,
    strides = (...),
    others = (select(2, ...)),
  }
end

---@param lines gpu.array.Lines
---@return boolean whether a line's elements are nearer to each other than the lines are
function reducing.are_rows(lines)
  local along, across = lines.along[lines.along.rank + 1], lines.across[lines.across.rank + 1]
  return lines.count == 1 or along ~= 0 and (across == 0 or math.abs(along) <= math.abs(across))
end

---A line gets more items while each still has a batch to read, or the device has room for them.
---@param device gpu.array.Device
---@param lines gpu.array.Lines
---@param by_rows boolean
---@return integer shift a group takes 2^shift lines
---@return integer chunk the length of a part
local function share_on_gpu(device, lines, by_rows)
  local count, length, shift, width = lines.count, lines.length, 8, 1
  while shift > 0 do
    local full, spare = count * width >= ITEMS, count <= 2 ^ (shift - 1)
    if
      length <= width * (full and BATCH or 4)
      or not by_rows and not spare and (full or shift <= 5)
    then
      break
    end
    shift, width = shift - 1, 2 * width
  end
  local groups, batch = divide_up(count, math.floor(2 ^ shift)), width * BATCH
  local batches = math.max(divide_up(length, batch), 1)
  if batches > 8 and groups < GROUPS / 4 then
    batches = math.max(divide_up(batches, divide_up(GROUPS, groups)), 2)
  end
  return shift,
    batch * (device.short_loops and math.min(batches, math.floor(LONGEST_LOOP / BATCH)) or batches)
end

---Enough groups for the cores, each with enough work to repay its start.
---@param lines gpu.array.Lines
---@param by_rows boolean
---@return integer shift
---@return integer chunk
local function share_on_cpu(lines, by_rows)
  local shift, least = by_rows and 0 or 8, 16384
  while shift < 8 and 2 ^ shift * lines.length < least do
    shift = shift + 1
  end
  local groups = divide_up(lines.count, math.floor(2 ^ shift))
  local grain = by_rows and least or 256
  return shift,
    grain * math.max(divide_up(divide_up(lines.length, divide_up(256, groups)), grain), 1)
end

---@param device gpu.array.Device
---@param lines gpu.array.Lines
---@param whole? boolean the lines may not be cut into parts
---@return boolean by_rows
---@return integer shift
---@return integer chunk
function reducing.share(device, lines, whole)
  local by_rows = reducing.are_rows(lines)
  if device.group > 1 then
    return by_rows, share_on_gpu(device, lines, by_rows)
  end
  by_rows = by_rows or lines.count < 8 or whole or false
  return by_rows, share_on_cpu(lines, by_rows)
end

---@param device gpu.array.Device
---@param lines gpu.array.Lines
---@return boolean whether one pass, which gives each line one group at most, is soon done
function reducing.can_spread(device, lines)
  if device.group == 1 then
    return lines.count >= 4 or lines.length <= 65536
  end
  local each = 2 ^ share_on_gpu(device, lines, reducing.are_rows(lines))
  local steps = lines.length * each / device.group
  return steps <= (device.short_loops and 4096 or math.max(64, lines.count / each * 2))
end

---On a CPU, strides that are compiled in let the loop be vectorised.
---@param walk gpu.array.Walk
---@return integer|false stride the second operand's fastest, if the first one's is 1
local function adjacency(walk)
  local second = walk[2 * walk.rank + 1] or 1
  return walk[walk.rank + 1] == 1 and (second == 1 or second == 0) and second
end

---@param reduction gpu.array.Reduction
---@param device gpu.array.Device
---@param lines gpu.array.Lines
---@param operands (string|false)[] their types; none in a later pass
---@param result string
---@param whole integer the length of the first pass's lines
---@return gpu.array.Reducer
local function prepare(reduction, device, lines, operands, result, whole)
  local count, length, across, along = lines.count, lines.length, lines.across, lines.along
  local on_cpu = device.group == 1
  local by_rows, shift, chunk = reducing.share(device, lines, reduction.spread ~= nil)
  chunk = reduction.spread and math.max(length, 1) or chunk
  local parts = math.max(divide_up(length, chunk), 1)
  -- An index that could wrap keeps a CPU from wide loads, so it is narrow only to be divided.
  local divides = not on_cpu or along.rank > 1
  local kernel = devices.kernel(device, "reduce", {
    engine = "reduce",
    name = reduction.name,
    reduction = reduction,
    operands = operands,
    computed = reduction.types[1],
    result = parts == 1 and result or nil,
    later = not operands[1],
    walked = along[2 * along.rank + 1] and 2 or 1,
    across = across.rank,
    along = along.rank,
    columns = not by_rows,
    parts = parts > 1,
    screens = on_cpu and reduction.displaces ~= nil,
    long = on_cpu or math.min(length, chunk) * 2 ^ shift > (BATCH - 1) * device.group,
    adjacent = on_cpu and (not by_rows or along.rank == 1) and adjacency(
      by_rows and along or across
    ),
    narrow = divides and across.narrow and along.narrow and count * length < 2 ^ 30,
  })
  local groups = divide_up(count, math.floor(2 ^ shift)) * parts
  local words = { count, length, parts, chunk, whole, shift }
  if parts == 1 then
    return function(made, a, b, number)
      launch(kernel, groups, made, false, a, b, number, words, across, along)
    end
  end
  local finish, bytes =
    reducing.prepare_rest(reduction, device, lines, by_rows, parts, result, whole)
  local context = device.context
  return function(made, a, b, number)
    local partials = new(context, "u8", bytes)
    launch(kernel, groups, false, partials, a, b, number, words, across, along)
    finish(made, partials, false, number)
    discard(partials)
  end
end

---The passes after one that has cut the lines into parts.
---@param reduction gpu.array.Reduction
---@param device gpu.array.Device
---@param lines gpu.array.Lines
---@param by_rows boolean
---@param parts integer
---@param result string
---@param whole? integer the length of the first pass's lines, if that was not this one
---@return gpu.array.Reducer finish which takes the partial results
---@return integer bytes of those
function reducing.prepare_rest(reduction, device, lines, by_rows, parts, result, whole)
  local count, fields = lines.count, reduction.types
  local later = reducing.split(
    true,
    { count, parts },
    { [2] = true },
    by_rows and { parts, 1 } or { 1, count }
  )
  return prepare(reduction, device, later, {}, result, whole or lines.length),
    count * parts * #fields * types.size[fields[#fields]]
end

---@param reduction gpu.array.Reduction
---@param device gpu.array.Device
---@param lines gpu.array.Lines
---@param operands (string|false)[] their types
---@param result string the type of a new buffer with an element for each line, or to spread over
---@param own? fun(): gpu.array.Reducer prepares it, in place of this engine
---@return gpu.array.Reducer
function reducing.prepare(reduction, device, lines, operands, result, own)
  if lines.count == 0 or reduction.spread and lines.length == 0 then
    return function() end
  end
  ---@type any[]
  local used = { result, reduction.taken, reduction.types[1], table.unpack(operands) }
  local job = { reduction = reduction, lines = lines, result = result }
  job.width = types.width(table.unpack(used))
  local fuses = lines.length > 0
    and types.are_real(table.unpack(used))
    and (device.f64 or job.width ~= "f64")
  function job.run(...) -- a fused call may never need these kernels
    job.run = own and own() or prepare(reduction, device, lines, operands, result, lines.length)
    return job.run(...)
  end
  return function(made, a, b, number)
    if not (fuses and hold(job, made, number, a, b)) then
      job.run(made, a, b, number)
    end
  end
end

return reducing

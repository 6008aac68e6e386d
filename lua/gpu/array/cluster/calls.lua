-- The methods of a cluster. Each checks its arguments, has the ranks agree, and only then sends.

local check = require "gpu.array.check"
local link = require "gpu.array.cluster.link"
local parcels = require "gpu.array.cluster.parcels"
local primitives = require "gpu.array.primitives"
local transport = require "gpu.array.cluster.transport"
local types = require "gpu.array.types"

local refuse = primitives.refuse

local calls = {}

---@type table<string, fun(a: number, b: number): number>
local FOLDS = {
  sum = function(a, b)
    return a + b
  end,
  min = function(a, b)
    return (b < a or b ~= b) and b or a
  end,
  max = function(a, b)
    return (b > a or b ~= b) and b or a
  end,
}
FOLDS.mean = FOLDS.sum

---@param position integer
---@param c gpu.array.Cluster
---@param ... any
---@return integer
local function check_rank(position, c, ...)
  local given = select(position - 1, ...)
  local rank = type(given) == "number" and math.tointeger(given) or 0
  if rank < 1 or rank > c.size then
    local got = type(given) == "number" and given or primitives.type_name(position, c, ...)
    refuse(position, "a rank from 1 to " .. c.size .. " expected, got " .. got)
  end
  return rank
end

---@param position integer
---@param ... any
---@return gpu.Buffer
local function check_buffer(position, ...)
  local buffer = primitives.check_buffer(position, ...)
  link.check_constant(buffer)
  return buffer
end

---Comes before a buffer is changed, so that a gradient that needs its values can save them.
---@param buffer gpu.Buffer
local function check_target(buffer)
  primitives.check_writable(buffer)
  if primitives.tape() then
    buffer:write(buffer)
  end
end

---@param c gpu.array.Cluster
---@param ... any
---@return integer first
---@return integer last
function calls.share(c, ...)
  local count = primitives.check_integer(2, c, ...)
  primitives.check_no_more("share takes one count", false, 3, c, ...)
  if count < 0 then
    refuse(2, "a count cannot be negative")
  end
  local each, extra = primitives.quotient(count, c.size), count % c.size
  local before = (c.rank - 1) * each + math.min(c.rank - 1, extra)
  return before + 1, before + each + (c.rank <= extra and 1 or 0)
end

---@param c gpu.array.Cluster
---@param ... any
function calls.barrier(c, ...)
  primitives.check_no_more("a barrier is for all ranks", false, 2, c, ...)
  c.device:sync()
  link.agree("calls barrier")
end

---@param buffer gpu.Buffer
---@param how string
local function check_reducible(buffer, how)
  local kind = types.kind[buffer.type]
  local is_whole = kind ~= "float" and kind ~= "complex"
  if how == "mean" and is_whole or how == "sum" and kind == "bool" then
    refuse(2, check.describe(buffer) .. " cannot hold a " .. how .. "; convert it first")
  elseif kind == "complex" and (how == "min" or how == "max") then
    check.real(2, buffer)
  end
  check_target(buffer)
end

---@param c gpu.array.Cluster
---@param ... any
---@return any x
function calls.reduce(c, ...)
  local root, how = { (...) }, select(2, ...)
  how = how == nil and "sum" or how
  if not FOLDS[how] then
    refuse(3, '"sum", "mean", "min" or "max" expected, got ' .. tostring(how))
  end
  primitives.check_no_more("every rank gets the result", false, 4, c, ...)
  local parcel = parcels.list('calls reduce with "' .. how .. '"', root)
  for _, buffer in next, parcel.buffers do
    check_reducible(buffer, how)
  end
  parcels.agree(parcel)
  local count = #parcel.numbers
  local all = count > 0 and link.gather_numbers(parcel.numbers, c.rank, c.size) or {}
  for place = 1, count do
    local total = how == "mean" and all[place] + 0.0 or all[place]
    for other = place + count, #all, count do
      total = FOLDS[how](total, all[other])
    end
    parcel.holders[place][parcel.keys[place]] = how == "mean" and total / c.size or total
  end
  if c.size > 1 then
    transport.reduce(c, parcel.buffers, how)
  end
  return root[1]
end

---@param c gpu.array.Cluster
---@param ... any
---@return any x
function calls.broadcast(c, ...)
  local root, from = { (...) }, select(2, ...) == nil and 1 or check_rank(3, c, ...)
  primitives.check_no_more("every rank gets the result", false, 4, c, ...)
  local parcel = parcels.list("calls broadcast from rank " .. from, root)
  for _, buffer in next, c.rank ~= from and parcel.buffers or {} do
    check_target(buffer)
  end
  parcels.agree(parcel)
  local count = #parcel.numbers
  local all = count > 0 and link.gather_numbers(parcel.numbers, c.rank, c.size) or {}
  for place = 1, count do
    parcel.holders[place][parcel.keys[place]] = all[(from - 1) * count + place]
  end
  if c.size > 1 then
    transport.broadcast(c, parcel.buffers, from)
  end
  return root[1]
end

---@param c gpu.array.Cluster
---@param ... any
---@return gpu.Buffer
function calls.gather(c, ...)
  local buffer = check_buffer(2, c, ...)
  primitives.check_no_more("rows are joined along the first dimension", false, 3, c, ...)
  local shape = primitives.lengths(buffer)
  local row = check.spell(buffer.type, { table.unpack(shape, 2) })
  link.agree("calls gather with rows of " .. row)
  local lengths = link.gather_numbers({ shape[1] }, c.rank, c.size)
  shape[1] = 0
  for _, length in next, lengths do
    shape[1] = shape[1] + length
  end
  local result, first = primitives.new(primitives.context(buffer), buffer.type, shape), 1
  for rank, length in next, result.count > 0 and lengths or {} do
    local part = length > 0 and result:sub(first, first + length - 1)
    if part and rank == c.rank then
      part:write(buffer)
    end
    if part and c.size > 1 then
      transport.broadcast(c, { part }, rank)
    end
    first = first + length --[[@as integer]]
  end
  return result
end

---@param c gpu.array.Cluster
---@param ... any
---@return gpu.Buffer? into
function calls.exchange(c, ...)
  local to = select(2, ...) ~= nil and check_rank(3, c, ...)
  local from = select(4, ...) ~= nil and check_rank(5, c, ...)
  local out, into = to and check_buffer(2, c, ...), from and check_buffer(4, c, ...)
  primitives.check_no_more("one call has one buffer each way", false, 6, c, ...)
  local sends, receives = out and check.describe(out), into and check.describe(into)
  if into then
    check_target(into)
  end
  if (to == c.rank) ~= (from == c.rank) then
    refuse(to == c.rank and 3 or 5, "a rank that sends to itself must also receive from itself")
  elseif out and into and to == c.rank then
    if sends ~= receives then
      check.mismatch(4, out, into, "the types and the shapes must be equal")
    end
    return into:write(out)
  elseif not to and not from then
    return (select(3, ...))
  end
  local goes, comes, problem, is_stuck = link.agree_exchange(sends, to, receives, from)
  transport.exchange(c, goes and out, to or 0, comes and into, from or 0)
  if problem and is_stuck then
    link.agree(problem)
  end
  if problem then
    refuse(nil, "gpu: not allowed: " .. problem)
  end
  return (select(3, ...))
end

return calls

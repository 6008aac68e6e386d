-- Views in plain Lua, with no strides: a shape, and for each element in row-major order the cell of
-- a list that it is. Each view is made by asking, index by index, which element of the old it shows.
local check = require "spec.support.check"

local list = check.list

local naive = {}

function naive.count(shape)
  local count = 1
  for _, length in ipairs(shape) do
    count = count * length
  end
  return count
end

-- The indices of element `n`, and the way back.
function naive.indices(shape, n)
  local at, rest = {}, n - 1
  for d = #shape, 1, -1 do
    at[d], rest = rest % shape[d] + 1, rest // shape[d]
  end
  return at
end

function naive.position(shape, at)
  local n = 0
  for d, length in ipairs(shape) do
    n = n * length + at[d] - 1
  end
  return n + 1
end

function naive.dense(shape)
  return { shape = shape, cells = list(naive.count(shape)) }
end

-- `origin` turns the new indices into the old.
local function derive(old, shape, origin)
  local cells = list(naive.count(shape), function(n)
    return old.cells[naive.position(old.shape, origin(naive.indices(shape, n)))]
  end)
  return { shape = shape, cells = cells }
end

function naive.expand(old, shape)
  return derive(old, shape, function(at)
    return list(#old.shape, function(d)
      return old.shape[d] == 1 and 1 or at[d + #shape - #old.shape]
    end)
  end)
end

local function copy(shape)
  return { table.unpack(shape) }
end

-- Half of the time, the same place counted from the end.
local function spelled(index, length)
  return math.random(2) == 1 and index or index - length - 1
end

-- Each takes a model, and gives the source of a random step on it and the new model; or nothing.
local STEPS = {}

function STEPS.slice(old)
  local parts, shape, picks = {}, {}, {}
  for d, length in ipairs(old.shape) do
    local form = length > 0 and math.random(5) or 1
    local a, b = math.random(math.max(length, 1)), math.random(math.max(length, 1))
    local step = form == 5 and (a <= b and 1 or -1) * math.random(3) or 1
    if form == 1 then
      a, b = 1, length
    elseif form == 2 or form == 3 then
      b = a
    elseif form == 4 and math.random(12) > 1 then
      a, b = math.min(a, b), math.max(a, b)
    end
    local drops = form == 2 and (shape[1] or d < #old.shape)
    local first, last = spelled(a, length), spelled(b, length)
    parts[d] = drops and first
      or form == 1 and "{}"
      or form <= 3 and ("{%d}"):format(first)
      or ("{%d, %d%s}"):format(first, last, form == 5 and ", " .. step or "")
    picks[d] = {}
    for index = a, b, step do
      table.insert(picks[d], index)
    end
    picks[d].dimension = not drops and #shape + 1
    shape[#shape + 1] = not drops and #picks[d] or nil
  end
  return ("[{%s}]"):format(table.concat(parts, ", ")),
    derive(old, shape, function(at)
      return list(#picks, function(d)
        return picks[d][picks[d].dimension and at[picks[d].dimension] or 1]
      end)
    end)
end

function STEPS.sub(old)
  local ranges, shape, firsts = {}, copy(old.shape), {}
  for d = 1, math.random(#shape) do
    if shape[d] == 0 then
      return
    end
    firsts[d] = math.random(shape[d])
    local last = math.random(firsts[d], shape[d])
    ranges[d] = spelled(firsts[d], shape[d]) .. ", " .. spelled(last, shape[d])
    shape[d] = last - firsts[d] + 1
  end
  return (":sub(%s)"):format(table.concat(ranges, ", ")),
    derive(old, shape, function(at)
      return list(#at, function(d)
        return at[d] + (firsts[d] or 1) - 1
      end)
    end)
end

local function permuted(old, order)
  local shape = list(#order, function(d)
    return old.shape[order[d]]
  end)
  return derive(old, shape, function(at)
    local before = {}
    for d, from in ipairs(order) do
      before[from] = at[d]
    end
    return before
  end)
end

function STEPS.permute(old)
  local order = {}
  for d = 1, #old.shape do
    table.insert(order, math.random(d), d)
  end
  local given = list(#order, function(d)
    return spelled(order[d], #order)
  end)
  return (":permute(%s)"):format(table.concat(given, ", ")), permuted(old, order)
end

function STEPS.t(old)
  local order, rank = list(#old.shape), #old.shape
  if rank > 1 then
    order[rank - 1], order[rank] = rank, rank - 1
    return ":t()", permuted(old, order)
  end
end

function STEPS.flip(old)
  local d = math.random(#old.shape)
  return (":flip(%d)"):format(spelled(d, #old.shape)),
    derive(old, old.shape, function(at)
      at[d] = old.shape[d] + 1 - at[d]
      return at
    end)
end

function STEPS.diagonal(old)
  local shape = copy(old.shape)
  if #shape > 1 then
    local last = table.remove(shape)
    shape[#shape] = math.min(shape[#shape], last)
    return ":diagonal()",
      derive(old, shape, function(at)
        at[#at + 1] = at[#at]
        return at
      end)
  end
end

function STEPS.unsqueeze(old)
  local shape, d = copy(old.shape), math.random(#old.shape + 1)
  table.insert(shape, d, 1)
  return (":unsqueeze(%d)"):format(spelled(d, #shape)), { shape = shape, cells = old.cells }
end

function STEPS.squeeze(old)
  local shape = {}
  for _, length in ipairs(old.shape) do
    shape[#shape + 1] = length ~= 1 and length or nil
  end
  return ":squeeze()", { shape = shape[1] and shape or { 1 }, cells = old.cells }
end

-- Splitting one dimension never needs a copy.
function STEPS.reshape(old)
  local shape, d = copy(old.shape), math.random(#old.shape)
  if shape[d] % 2 == 0 and #old.cells > 0 then
    shape[d] = shape[d] // 2
    table.insert(shape, d + math.random(0, 1), 2)
    local given = copy(shape)
    given[math.random(#given)] = -1
    return (":reshape(%s)"):format(table.concat(given, ", ")), { shape = shape, cells = old.cells }
  end
end

local REPEATING = {}

function REPEATING.expand(old)
  local shape = list(#old.shape, function(d)
    return old.shape[d] == 1 and math.random(4) or old.shape[d]
  end)
  table.insert(shape, 1, math.random(2))
  return (":expand(%s)"):format(table.concat(shape, ", ")), naive.expand(old, shape)
end

function REPEATING.windows(old)
  local shape, d, step = copy(old.shape), math.random(#old.shape), math.random(3)
  if shape[d] > 0 then
    local size = math.random(math.min(shape[d], 4))
    shape[d], shape[#shape + 1] = (shape[d] - size) // step + 1, size
    return (":windows(%d, %d, %d)"):format(spelled(d, #old.shape), size, step),
      derive(old, shape, function(at)
        at[d] = (at[d] - 1) * step + table.remove(at)
        return at
      end)
  end
end

local function sorted(...)
  local steps = {}
  for _, group in ipairs { ... } do
    for name, step in pairs(group) do
      steps[#steps + 1] = { name, step }
    end
  end
  table.sort(steps, function(a, b)
    return a[1] < b[1]
  end)
  return steps
end

local WRITABLE, ANY = sorted(STEPS), sorted(STEPS, REPEATING)

-- A random chain of views of a dense buffer. Gives the view, its model, and its source.
function naive.chain(buffer, writable, most_rank)
  local model, text, steps = naive.dense(copy(buffer.shape)), "b", writable and WRITABLE or ANY
  for _ = 1, math.random(4) do
    local source, made = steps[math.random(#steps)][2](model)
    if made and #made.shape <= (most_rank or 8) and #made.cells <= 4 * buffer.count then
      model, text = made, text .. source
    end
  end
  local label = ("%s with b of %s%s"):format(text, buffer.type, buffer.shape)
  return assert(load("local b = ... return " .. text))(buffer), model, label
end

function naive.values(model, all)
  local values = {}
  for n, cell in ipairs(model.cells) do
    values[n] = all[cell]
  end
  return values
end

-- The elements of nested tables, in order.
function naive.flatten(rows, into)
  into = into or {}
  for index = 1, #rows do
    if type(rows[index]) == "table" then
      naive.flatten(rows[index], into)
    else
      into[#into + 1] = rows[index]
    end
  end
  return into
end

return naive

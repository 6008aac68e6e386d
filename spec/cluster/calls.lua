-- Every rank of a job runs this. Each can compute what any other holds, and so what to expect.
-- usage: calls.lua TRANSPORT TYPE...
local gpu = require "gpu"

local c = gpu.cluster()
local rank, size = c.rank, c.size
assert(c.transport == arg[1], c.transport)
assert(c == gpu.cluster() and c.device == gpu.device())

local function spell(value)
  if type(value) == "userdata" and value.totable then
    value = value:totable()
  end
  if type(value) ~= "table" then
    return value ~= value and "nan" or tostring(value)
  end
  local parts = {}
  for index, part in ipairs(value) do
    parts[index] = spell(part)
  end
  return "{" .. table.concat(parts, " ") .. "}"
end

local function same(want, got, what)
  want, got = spell(want), spell(got)
  assert(want == got, ("rank %d, %s: %s expected, got %s"):format(rank, what, want, got))
end

local function list(count, make)
  local made = {}
  for index = 1, count do
    made[index] = make(index)
  end
  return made
end

local TRIANGLE = size * (size + 1) // 2

-- Elements are Lua values here, so `u64` has its upper half as negative numbers.
local function describe(element)
  local kind, bits = element:match "^(%a+)(%d*)$"
  local about = { is_float = kind == "f" or kind == "bf", is_complex = kind == "c" }
  bits = tonumber(bits)
  function about.wrap(value)
    local low = bits and (kind == "i" or kind == "u") and value << 64 - bits
    return low and (kind == "u" and low >> 64 - bits or low // (1 << 64 - bits)) or value
  end
  function about.less(a, b)
    if kind == "bool" then
      return b and not a
    end
    return kind == "u" and math.ult(a, b) or kind ~= "u" and a < b
  end
  function about.values(of)
    math.randomseed(of)
    return list(12, function(index)
      if kind == "bool" then
        return math.random(2) == 1
      elseif about.is_complex then
        return gpu.complex(math.random(9), math.random(-9, -1))
      elseif about.is_float then
        local special = { 0 / 0, math.huge, -math.huge }
        return of == index % size + 1 and special[index] or 6.0 * math.random(-9, 9) + 3
      end
      return about.wrap(math.random(0))
    end)
  end
  return about
end

for _, element in ipairs { table.unpack(arg, 2) } do
  local about = describe(element)
  local folds = {}
  function folds.sum(a, b)
    return about.wrap(a + b)
  end
  function folds.min(a, b)
    return (b ~= b or about.less(b, a)) and { b } or { a }
  end
  function folds.max(a, b)
    return (b ~= b or about.less(a, b)) and { b } or { a }
  end
  local hows = element == "bool" and { "min", "max" }
    or about.is_complex and { "sum" }
    or { "sum", "min", "max" }
  for _, how in ipairs(hows) do
    local want = about.values(1)
    for other = 2, size do
      for index, value in ipairs(about.values(other)) do
        local both = folds[how](want[index], value)
        want[index] = how == "sum" and both or both[1]
      end
    end
    local buffer = gpu.buffer(element, about.values(rank))
    assert(c:reduce(buffer, how) == buffer)
    same(want, buffer, how .. " of " .. element)
  end
  local got = c:broadcast(gpu.buffer(element, about.values(rank)), size)
  same(about.values(size), got, "broadcast of " .. element)
end

do -- Numbers keep their kind, and a table is changed in place.
  same(TRIANGLE, c:reduce(rank), "a sum")
  same((size + 1) / 2, c:reduce(rank, "mean"), "a mean")
  same(size > 1 and 0.5 or 1, c:reduce(rank == 2 and 0.5 or 1, "min"), "mixed kinds")
  same(0 / 0, c:reduce(rank == 1 and 0 / 0 or 1, "max"), "NaN")
  same(size, c:broadcast(rank, size), "a broadcast")
  local tied = gpu.buffer("f32", { 2 * rank })
  local model = { tied = tied, again = tied, steps = 2 * rank, none = gpu.buffer("f32", 0) }
  for n = 1, 40 do
    local place = rank % 2 == 0 and n or 41 - n -- so that `pairs` has another order
    model["w" .. place] = { gpu.buffer("f32", place):fill(2 * rank * place) }
  end
  model.itself = model
  local transfers = 0
  for _, row in ipairs(gpu.profile(c.reduce, c, model, "mean")) do
    transfers = transfers + (row.name == "reduce" and row.count or 0)
  end
  assert(transfers == (c.transport:find "ccl" and 1 or 0))
  same({ size + 1.0 }, tied, "a buffer that a table has twice")
  same(size + 1.0, model.steps, "a number in a table")
  for n = 1, 40 do
    same((size + 1.0) * n, model["w" .. n][1][n], "w" .. n)
  end
end

do -- Views, pinned memory, and more than one piece.
  local m = gpu.buffer("i32", { { 1, 2, 3 }, { 4, 5, rank } })
  c:reduce(m[{ {}, 3 }])
  same({ { 1, 2, 3 * size }, { 4, 5, TRIANGLE } }, m, "a column")
  m:fill(rank)
  c:broadcast(m:flip():sub(1, 1))
  same({ { rank, rank, rank }, { 1, 1, 1 } }, m, "a row")
  same({ TRIANGLE }, c:reduce(gpu.pinned("i32", { rank })), "pinned memory")
  local count = (1 << 20) + 3
  local large = gpu.buffer("i32", count):fill(rank)
  large[count] = -rank
  c:reduce { large, m }
  same({ TRIANGLE, TRIANGLE, -TRIANGLE }, { large[1], large[count - 1], large[count] }, "pieces")
  large[count] = rank
  c:exchange(large, rank % size + 1, large, (rank - 2) % size + 1)
  same({ TRIANGLE, (rank - 2) % size + 1 }, { large[1], large[count] }, "a ring, in place")
end

do -- Rank r has r - 1 rows.
  local want = {}
  for other = 2, size do
    for _ = 2, other do
      want[#want + 1] = { other, other }
    end
  end
  same(want, c:gather(gpu.buffer("i32", 2, rank - 1):fill(rank):t()), "gather")
  local first, last = c:share(10)
  local all = c:gather(gpu.range("i32", first, last))
  same({ 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 }, all, "shares")
  assert(c:reduce(last - first, "max") - c:reduce(last - first, "min") <= 1)
end

do -- A chain has ends, and an exchange needs no third rank.
  local into = gpu.buffer("i32", 2, 2)
  local before = rank > 1 and rank - 1 or nil
  c:exchange(gpu.buffer("i32", { rank, 7 }), rank < size and rank + 1 or nil, into:t()[1], before)
  same({ { before or 0, 0 }, { before and 7 or 0, 0 } }, into, "a chain")
  for _ = 1, size > 1 and rank <= 2 and 3 or 0 do
    c:exchange(into, 3 - rank, into, 3 - rank)
  end
  c:barrier()
end

do -- A fused call and another stream keep the order of the program.
  local step = gpu.fuse(function(x)
    return c:reduce(x * rank) + 1
  end)
  local result
  gpu.stream():run(function()
    result = step(gpu.buffer("i32", { 1, 2 }))
  end)
  same({ TRIANGLE + 1, 2 * TRIANGLE + 1 }, result, "a fused call")
end

local drawn = c:gather(gpu.integers("i32", 1, 1 << 30, 1)):totable()
assert(size == 1 or drawn[1] ~= drawn[2], "two ranks have drawn the same number")
io.write(("rank %d of %d agrees\n"):format(rank, size))

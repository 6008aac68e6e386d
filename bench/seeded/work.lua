-- The work that the seeded benchmark draws from: each operation in Lua, in CuPy or NumPy (`xp`),
-- and in PyTorch. `a` is the drawn view, and `d` one of its dimensions, which is `k` in Python.

---@class bench.Work
---@field family string
---@field types string[]
---@field lua string
---@field xp string|false
---@field torch string|false
---@field with? fun(case: bench.Case) draws its other operands, and what `$name` stands for
---@field values? string of `a`, as operands.lua names them
---@field growth? number how many times larger than `a` its memory is
---@field least_rank? integer
---@field most_rank? integer
---@field writes? boolean
---@field random? boolean its result is
---@field positions? boolean its result counts from 1 in Lua
---@field bare? boolean no `a` is drawn for it
---@field small? boolean its cases are too small for the run on a CPU

local operands = require "bench.seeded.operands"

local FLOATS = { "f32", "f32", "f64", "f16", "bf16" }
local NUMBERS = { "f32", "f32", "f64", "f16", "bf16", "i32", "i64", "u8" }
local ANY = { "c64", table.unpack(NUMBERS) }
local INTEGERS, SUMMED = { "i32", "i64", "u8" }, { "f32", "f32", "f64", "i32", "i64" }

local all, family = {}, ""

---@param types string[]
---@param lua string
---@param xp string|false
---@param torch? string|false the same as `xp` unless it is given
---@param more? table
local function add(types, lua, xp, torch, more)
  local work = more or {}
  work.family, work.types, work.lua, work.xp = family, types, lua, xp
  work.torch = torch == nil and xp or torch
  all[#all + 1] = work
end

---@param case bench.Case
---@param length integer
---@return integer[] shape of `a`, with that length along `d`
local function along(case, length)
  local shape = { table.unpack(case.shape) }
  shape[case.d] = length
  return shape
end

---@param case bench.Case
local function second(case)
  local shape = { table.unpack(case.shape) }
  shape[case.d] = math.random(3) == 1 and 1 or shape[case.d]
  operands.add(case, "b", case.type, shape)
end

---@param case bench.Case
local function twin(case)
  operands.add(case, "b", case.type, case.shape)
end

---@param case bench.Case
local function mask(case)
  operands.add(case, "m", "bool", case.shape)
end

family = "Element-wise"
add(ANY, "a + b", "a + b", nil, { with = second })
add(ANY, "a * b", "a * b", nil, { with = second })
add(NUMBERS, "a * 3", "a * 3")
add(NUMBERS, "a:lt(b)", "a < b", nil, { with = second })
add(INTEGERS, "a & b", "a & b", nil, { with = second })
add(NUMBERS, "gpu.where(m, a, 0)", "xp.where(m, a, 0)", nil, { with = mask })
add(NUMBERS, "a:clamp(0, 1)", "xp.clip(a, 0, 1)")
add({ "f32" }, 'a:convert "f16"', "a.astype('f2')", "a.half()")
add(ANY, "a:clone()", "a.copy()", "a.clone(memory_format=xp.contiguous_format)")
for _, name in ipairs { "exp", "tanh", "sin", "abs" } do
  add(FLOATS, "a:" .. name .. "()", "xp." .. name .. "(a)")
end
add(FLOATS, "a:log()", "xp.log(a)", nil, { values = "positive" })
add(FLOATS, "a:sigmoid()", false, "a.sigmoid()")

family = "Reducing"
add(NUMBERS, "a:sum(d)", "a.sum(k, keepdims=True)")
add(SUMMED, "a:sum()", "a.sum().item()")
add(FLOATS, "a:mean(d)", "a.mean(k, keepdims=True)")
add(NUMBERS, "a:max(d)", "a.max(k, keepdims=True)", "a.amax(k, True)")
add(NUMBERS, "a:min()", "a.min().item()")
add(NUMBERS, "a:argmax(d)", "a.argmax(k, keepdims=True)", nil, { positions = true })
add(FLOATS, "a:var(d)", "a.var(k, keepdims=True)", "a.var(k, correction=0, keepdim=True)")
add(FLOATS, "a:norm(2, d)", "xp.linalg.norm(a, axis=k, keepdims=True)")
add(FLOATS, "a:prod(d)", "a.prod(k, keepdims=True)")
add({ "bool" }, "a:any(d)", "a.any(k, keepdims=True)")
add(FLOATS, "a:logsumexp(d)", false, "a.logsumexp(k, True)")
add(
  { "f32", "f64" },
  "a:median(d)",
  "xp.median(a, k, keepdims=True)",
  "a.quantile(0.5, k, True)",
  { growth = 4 }
)

family = "Along a dimension"
add(SUMMED, "a:cumsum(d)", "a.cumsum(k)", nil, { values = "positive" })
add(SUMMED, "a:cumsum()", "a.cumsum()", "a.flatten().cumsum(0)", { values = "positive" })
add({ "f32", "f64" }, "a:cumprod(d)", "a.cumprod(k)")
add(FLOATS, "a:softmax(d)", false, "a.softmax(k)")

family = "Sorting"
add(NUMBERS, "a:clone():sort(d)", "xp.sort(a, k)", "a.sort(k)[0]")
add(NUMBERS, "a:clone():sort()", "xp.sort(a, None)", "a.flatten().sort()[0]")
add(
  NUMBERS,
  "a:argsort(d)",
  "xp.argsort(a, k, kind='stable')",
  "a.argsort(dim=k, stable=True)",
  { positions = true }
)
add(NUMBERS, "(a:topk($n, d))", false, "a.topk($n, k)[0]", {
  with = function(case)
    case.n = operands.size(math.min(case.shape[case.d], 1024))
  end,
})

---@param case bench.Case
local function rows(case)
  local length = case.shape[case.d]
  operands.add(case, "i", "i64", { length }, math.random(3) == 1 and "hot" or "index", length)
end

---@param case bench.Case
local function cells(case)
  operands.add(
    case,
    "i",
    "i64",
    case.shape,
    math.random(3) == 1 and "hot" or "index",
    case.shape[case.d]
  )
end

---@param draw fun(case: bench.Case)
---@return table
local function updating(draw)
  return {
    writes = true,
    values = "count",
    with = function(case)
      draw(case)
      operands.add(case, "b", case.type, case.shape, "count")
    end,
  }
end

family = "Picking"
add(ANY, "a:take(i, d)", "a.take(i, k)", "a.index_select(k, i)", { with = rows })
add(ANY, "a:gather(i, d)", "xp.take_along_axis(a, i, k)", "a.gather(k, i)", { with = cells })
add(
  SUMMED,
  'a:put(i, b, d, "add")',
  "xp.add.at(a, (slice(None),) * k + (i,), b) or a",
  "a.index_add_(k, i, b)",
  updating(rows)
)
add(SUMMED, 'a:scatter(i, b, d, "add")', false, "a.scatter_add_(k, i, b)", updating(cells))
add(ANY, "a[m]", "a[m]", nil, { with = mask })

family = "Counting"
add(
  { "bool" },
  "(a:nonzero())",
  "a.nonzero()[0]",
  "a.nonzero(as_tuple=True)[0]",
  { positions = true }
)
add(NUMBERS, "(a:unique())", "xp.unique(a, return_counts=True)[0]", nil, { growth = 2 })
add(
  { "f32", "f64", "i32", "u8" },
  "(a:histogram($n, -1, 256))",
  "xp.histogram(a, $n, (-1, 256))[0]",
  "a.histc($n, -1, 256)",
  {
    with = function(case)
      case.n = operands.size(4096)
    end,
  }
)
add(SUMMED, "s:searchsorted(a)", "xp.searchsorted(s, a)", nil, {
  positions = true,
  with = function(case)
    operands.add(case, "s", case.type, { operands.size(1 << 24) }, "sorted")
  end,
})

family = "Joining"
add(ANY, "gpu.concat({ a, b, a }, d)", "xp.concatenate([a, b, a], k)", nil, {
  growth = 3,
  with = function(case)
    operands.add(case, "b", case.type, along(case, operands.size(case.shape[case.d])))
  end,
})
add(ANY, "gpu.stack({ a, b }, d)", "xp.stack([a, b], k)", nil, { with = twin, growth = 2 })
add(
  ANY,
  "a:pad(1)",
  "xp.pad(a, 1)",
  "xp.nn.functional.pad(a, (1, 1) * a.ndim)",
  { growth = 8, most_rank = 2 }
)
add(ANY, "a:roll(7, d)", "xp.roll(a, 7, k)")
add(ANY, "a:tile(2, 2)", "xp.tile(a, (2, 2))", nil, { growth = 4 })
add(ANY, "a:tril()", "xp.tril(a)", nil, { least_rank = 2 })
add(
  ANY,
  "a:transpose(1, -1)",
  "a.swapaxes(0, -1).copy()",
  "a.swapaxes(0, -1).clone(memory_format=xp.contiguous_format)",
  { least_rank = 2 }
)

---@param case bench.Case
local function count(case)
  case.n, case.side = case.count, math.ceil(case.count ^ 0.5)
end

family = "Making"
---@param types string[]
---@param lua string
---@param xp string
---@param torch string
---@param random? boolean
local function making(types, lua, xp, torch, random)
  add(types, "device:" .. lua, xp, torch, { with = count, bare = true, random = random })
end
making(
  { "f32", "f64" },
  "random(type, $n)",
  "random.random($n, dtype=dtype)",
  "xp.rand($n, dtype=dtype, device='cuda')",
  true
)
making(
  { "f32", "f64" },
  "normal(type, $n)",
  "random.standard_normal($n, dtype=dtype)",
  "xp.randn($n, dtype=dtype, device='cuda')",
  true
)
making(
  { "i32", "i64" },
  "integers(type, 0, 999, $n)",
  "random.integers(0, 1000, $n, dtype=dtype)",
  "xp.randint(1000, ($n,), dtype=dtype, device='cuda')",
  true
)
making(
  { "i64" },
  "permutation($n)",
  "xp.random.permutation($n)",
  "xp.randperm($n, device='cuda')",
  true
)
all[#all].positions = true
making(
  { "f32", "f64" },
  "linspace(type, 0, 1, $n)",
  "xp.linspace(0, 1, $n, dtype=dtype)",
  "xp.linspace(0, 1, $n, dtype=dtype, device='cuda')"
)
making(
  NUMBERS,
  "eye(type, $side)",
  "xp.eye($side, dtype=dtype)",
  "xp.eye($side, dtype=dtype, device='cuda')"
)

---@param batched boolean
---@return table
local function product(batched)
  local function with(case)
    local m, k, n, batch = operands.size(8192), operands.size(8192), operands.size(8192), {}
    if batched then
      m, k, n = operands.size(256), operands.size(256), operands.size(256)
      batch[1] = operands.size(math.min((1 << 26) // math.max(m * k, k * n, m * n), 65535))
    end
    case.count = (batch[1] or 1) * math.max(m * k, k * n, m * n)
    operands.add(case, "a", case.type, table.move({ m, k }, 1, 2, #batch + 1, { batch[1] }))
    operands.add(case, "b", case.type, table.move({ k, n }, 1, 2, #batch + 1, { batch[1] }))
  end
  return { with = with, bare = true }
end

family = "Products"
add(FLOATS, "a:matmul(b)", "a @ b", nil, product(false))
add(FLOATS, "a:matmul(b)", "a @ b", nil, product(true))
add(
  FLOATS,
  'gpu.einsum("hqd,hdk->hkq", a, b)',
  "xp.einsum('hqd,hdk->hkq', a, b)",
  nil,
  product(true)
)

family = "Transforms"
local SIGNALS = { "f32", "f64", "c64", "c64" }
add(SIGNALS, "a:fft(d)", "xp.fft.fft(a, None, k)", nil, { growth = 4 })
add(SIGNALS, "a:ifft(d)", "xp.fft.ifft(a, None, k)", nil, { growth = 4 })
add({ "f32", "f64" }, "a:rfft(d)", "xp.fft.rfft(a, None, k)", nil, { growth = 4 })
add(SIGNALS, "a:fft(-2, -1)", "xp.fft.fft2(a)", nil, { growth = 4, least_rank = 2 })

---A batch of square matrices near the identity, which are far from singular.
---@param case bench.Case
local function systems(case)
  local n = operands.size(1024)
  local batch = operands.size(math.min((1 << 22) // (n * n * n) + 1, 4096))
  case.count = batch * n * n
  operands.add(case, "a", case.type, { batch, n, n }, "dominant")
  if case.work.lua:find ", b" then
    operands.add(case, "b", case.type, { batch, n, operands.size(n) })
  end
end

family = "Solvers"
for _, calls in ipairs {
  { "solve(a, b)", "solve(a, b)" },
  { "inv(a)", "inv(a)" },
  { "det(a)", "det(a)" },
  { "cholesky(a)", "cholesky(a)" },
  { "qr(a)", "qr(a)[0]" },
  { "eigh(a)", "eigh(a)[0]" },
  { "svd(a)", "svd(a)[1]", 2 },
} do
  local lua = (calls[3] and "(select(2, gpu.linalg.%s))" or "(gpu.linalg.%s)"):format(calls[1])
  local more = { with = systems, bare = true, small = true }
  add({ "f32", "f64" }, lua, "xp.linalg." .. calls[2], nil, more)
end

return all

-- The operations at their edges: no elements, NaN, infinities, extremes and overlap.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"

local add, define = require "spec.array.cases"()

local NAN, INF = 0 / 0, math.huge

local function operand(device, element, layout, value, ...)
  return numpy.operand(device, element, { ... }, layout, value)
end

add(
  "keeps the digits of var and std beside a large mean, or a first element far from it",
  function(device)
    local a = operand(device, "f32", "dense", function()
      return 1e6 + math.random(-16, 16) / 8
    end, 3, numpy.most(device, 30000) // 3)
    a[2][1] = 0
    numpy.agree(
      { a:var(2), a:var(2, { correction = 1 }) },
      "x = wide(a); x.var(1, keepdims=True), x.var(1, ddof=1, keepdims=True)",
      { a = a },
      { ulps = 64 }
    )
    a = device:buffer("f32", { { 1, INF }, { NAN, 1 }, { 3e30, 3e30 } })
    numpy.agree(
      { a:var(2), a:var(2, { correction = 2 }) },
      "x = wide(a); x.var(1, keepdims=True), x.var(1, ddof=2, keepdims=True)",
      { a = a }
    )
  end
)

add("takes logsumexp and softmax of large and infinite numbers", function(device)
  local a = device:buffer("f32", {
    { 3e38, 3e38 },
    { 1e4, 10001 },
    { -INF, 2 },
    { -INF, -INF },
    { INF, 1 },
    { INF, INF },
    { NAN, 1 },
    { -1e30, 1e30 },
  })
  local source =
    "x = wide(a); e = np.exp(x - x.max(1, keepdims=True)); np.logaddexp.reduce(x, 1, keepdims=True), e / e.sum(1, keepdims=True)"
  numpy.agree({ a:logsumexp(2), a:softmax() }, source, { a = a }, { ulps = 8 })
end)

add("finds quantiles at the ends, and beside NaN and infinities", function(device)
  local a = device:buffer("f32", { { 4, 1, 9, 2 }, { 1, NAN, 2, 3 }, { 5, 5, 5, 5 } })
  for _, q in ipairs { 0, 1, 1 / 3, 0.5, 0.999 } do
    numpy.agree(
      { a:quantile(q, 2) },
      ("np.quantile(wide(a), %.17g, 1, keepdims=True)"):format(q),
      { a = a },
      { ulps = 2 }
    )
  end
  a = device:buffer("f32", { { 1, INF }, { -INF, INF }, { INF, INF }, { -3e38, 3e38 } })
  numpy.agree({ a:median(2) }, "np.median(wide(a), 1, keepdims=True)", { a = a })
end)

add("puts elements on and beside a histogram's edges in NumPy's bins", function(device)
  local _, edges = device:buffer("f32", 1):histogram(70, 0.1, 7.1)
  local a = gpu.concat {
    edges,
    edges * (1 + 2 ^ -23),
    edges * (1 - 2 ^ -23),
    device:buffer("f32", { NAN, INF, -INF }),
  }
  numpy.agree(
    { a:histogram(70, 0.1, 7.1) },
    "np.histogram(a, b)[0], np.linspace(0.1, 7.1, 71)",
    { a = a, b = edges },
    { ulps = 2 }
  )
  for _, values in ipairs { { 3, 3 }, {}, { -1, 0.5, 2 } } do
    a = device:buffer("f32", values)
    numpy.agree({ a:histogram(4) }, "np.histogram(a, 4)", { a = a })
  end
  check.raises("must be finite and rising", a.histogram, device:buffer("f32", { 1, NAN }), 4)
end)

add("has NumPy's answers for no elements", function(device)
  local a, i = device:buffer("f32", 0, 3), device:buffer("i64", 0)
  numpy.agree(
    {
      a:prod(1),
      a:any(),
      a:var(1),
      a:median(1),
      a:cumsum(1),
      a:softmax(),
      a:take(i, 2),
      a:put(i, 1),
      a:pad(1),
      a:tile(2),
      a:roll(1, 1),
      a:tril(),
      gpu.concat { a, a },
      a[a:gt(0)],
      a:unique(),
    },
    "k = dict(keepdims=True); a.prod(0, **k), a.any(), a.var(0, **k), np.full((1, 3), np.nan), a.cumsum(0), a, a.take(i, 1), a, np.pad(a, 1), np.tile(a, 2), a, a, a, a[a > 0], *np.unique(a, return_counts=True)",
    { a = a, i = i }
  )
  assert.same({ 1, 1 }, a[{ {}, 1 }]:searchsorted({ -1, 1 }):totable())
end)

add("orders NaN last and zeros alike in unique, searchsorted and put", function(device)
  local a = device:buffer("f32", { NAN, 0.0, -INF, -0.0, NAN, INF, 1 })
  local sorted, i = a:clone():sort(), device:buffer("i32", { 1, 2, 3, 3, 2, 4, 4 })
  numpy.agree(
    { sorted:searchsorted(a), device:buffer("f32", 4):put(i, a, "max"), a:unique() },
    "c = np.zeros(4); np.maximum.at(c, i - 1, a); np.sort(a).searchsorted(a) + 1, c, *np.unique(a, return_counts=True)",
    { a = a, i = i }
  )
end)

for _, element in ipairs { "u32", "u64", "i64" } do
  add("keeps the extremes of " .. element, function(device)
    local top = element == "u32" and 0xffffffff or element == "u64" and -1 or math.maxinteger
    local a = device:buffer(
      element,
      { top, 0, top - 1, element == "i64" and math.mininteger or top >> 1, top }
    )
    numpy.agree(
      { a:max(), a:argmin(), a:clone():sort():searchsorted(a) },
      "a.max(), a.argmin() + 1, np.sort(a).searchsorted(a) + 1",
      { a = a }
    )
  end)
end

add("reads all its inputs before it writes over them", function(device)
  local a = device:buffer(
    "i32",
    check.list(600, function(n)
      return 601 - n
    end)
  )
  local before = a:clone()
  numpy.agree({ a:put(a, a:flip(1)) }, "a[a.copy() - 1] = a[::-1].copy(); a", { a = before })
  local mask = a:gt(300)
  before = mask:clone()
  mask[mask:flip(1)] = true
  numpy.agree({ mask }, "a[a[::-1].copy()] = True; a", { a = before })
end)

add("reports an index outside, and writes nothing beyond the view", function(device)
  local whole = device:buffer("f32", 9)
  local inner = whole:sub(4, 6)
  for _, index in ipairs { 0, 4, -1, 1 << 32 | 1, math.mininteger } do
    for _, how in ipairs { false, "add" } do
      inner:put({ 2, index }, 1, how or nil)
      check.raises(
        ("index %d is out of range for a length of 3"):format(index),
        device.sync,
        device
      )
    end
  end
  inner:gather({ 3, 5 }, 1)
  check.raises("index 5 is out of range for a length of 3", device.sync, device)
  assert.same({ 0, 0, 0, 0, 2, 0, 0, 0, 0 }, whole:totable())
end)

add("draws every integer of a range equally often, and the same ones everywhere", function(device)
  local function draw(on, ...)
    gpu.randomseed(5)
    return on:integers(...):totable()
  end
  local counts = { [-1] = 0, [0] = 0, [1] = 0 }
  for _, value in ipairs(draw(device, "i8", -1, 1, 3000)) do
    counts[value] = counts[value] + 1
  end
  for _, count in pairs(counts) do
    assert.near(1000, count, 100) -- four standard deviations
  end
  -- A remainder would give the first third of this range half of the draws.
  local low = 0
  for _, value in ipairs(draw(device, "u64", 0, 3 << 62, 3000)) do
    low = low + (math.ult(value, 1 << 62) and 1 or 0)
  end
  assert.near(1000, low, 100)
  assert.same(draw(devices.all[1], "i8", -1, 1, 1500), draw(device, "i8", -1, 1, 1500))
end)

add("draws each order of four equally often, and mixes a long one", function(device)
  local rounds, counts, squares = numpy.most(device, 1200), {}, 0
  for _ = 1, rounds do
    local order = table.concat(device:permutation(4):totable())
    counts[order] = (counts[order] or 0) + 1
  end
  local orders = 0
  for _, count in pairs(counts) do
    orders, squares = orders + 1, squares + (count - rounds / 24) ^ 2 / (rounds / 24)
  end
  assert.equal(24, orders)
  assert.is_true(squares < 57) -- chi-square with 23 degrees of freedom, at one chance in 10,000
  local long = device:permutation(4099)
  numpy.agree(
    { device:range("i64", 1, 4099), true, true },
    "np.sort(a), abs(np.corrcoef(a, np.arange(4099))[0, 1]) < 0.07, abs(np.corrcoef(a[1:], a[:-1])[0, 1]) < 0.07",
    { a = long }
  )
end)

add("joins more buffers than a table of arguments could hold", function(device)
  local row = device:buffer("i32", { 1, 2 })
  local rows = check.list(device.name:find "Oclgrind" and 41 or 301, function(n)
    return n % 2 == 0 and row or row:flip(1)
  end)
  assert.same({ 2, 1, 2 }, gpu.stack(rows)[{ { -3, -1 }, 1 }]:totable())
end)

devices.each(define)

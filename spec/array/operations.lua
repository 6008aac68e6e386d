-- Each operation beside the NumPy that means the same, for spec/array/numpy_spec.lua.
--
-- A case has its Lua and its Python. In both, `a` is a random view and `d` one of its dimensions, which
-- Python has as `k`, from 0. `with` adds operands, and `_` stands for a random number that it returns.
local check = require "spec.support.check"
local numpy = require "spec.array.numpy"

local list = check.list

local INTEGERS = { "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64" }
local FLOATS = { "f32", "f16", "f64", "bf16" }
local REAL =
  { "f32", "i32", "f16", "u8", "f64", "bool", "i64", "bf16", "u64", "i8", "u16", "u32", "i16" }
local ANY = { "c64", "c128", table.unpack(REAL) }
local NUMBERS = { "f32", "i32", "f64", "u8", "f16", "i64", "bf16", "u64", "i16" }

local function copy(shape)
  return { table.unpack(shape) }
end

local function with_length(shape, d, length)
  local made = copy(shape)
  made[d] = length
  return made
end

local function indices(case, shape, length, unique)
  local element = length < 128 and INTEGERS[math.random(8)] or INTEGERS[math.random(5, 8)]
  if not unique then
    local hot = math.random(2) == 1 and math.random(length)
    return numpy.operand(case.device, case.index or element, shape, nil, function()
      return hot and math.random(10) > 1 and hot or math.random(length)
    end)
  end
  local order = {}
  for n = 1, length do
    table.insert(order, math.random(n), n)
  end
  return case.device:buffer("i32", order):sub(1, shape[1])
end

local function same(case, shape)
  return numpy.operand(case.device, case.element, shape)
end

-- Values whose products stay small, and whose sums every type holds.
local function unit(element)
  if element == "bool" then
    return math.random(50) > 1
  end
  return math.random(element:find "u" and 1 or -1, 1) | 1
end

local function sparse(element)
  local value = math.random(300) == 1 and 1 or 0
  return element == "bool" and value == 1 or element ~= "bool" and value
end

local operations = {}

local function add(lua, python, types, options)
  options = options or {}
  options.lua, options.python, options.types = lua, python, types
  operations[#operations + 1] = options
end

local SUM = "(a.astype('i8') if a.dtype.kind in 'biu' else wide(a))"
local ROUGH = { ulps = 8, scale = 16 }

local function reduction(name, python, types, options)
  for form, axis in pairs {
    ["()"] = "",
    ["(d)"] = "axis=k, keepdims=True",
  } do
    add("a:" .. name .. form, python:format(axis), types, setmetatable({}, { __index = options }))
  end
end

reduction("sum", SUM .. ".sum(%s)", ANY, { ulps = 1 })
reduction("prod", SUM .. ".prod(%s)", ANY, { value = unit })
reduction("mean", "wide(a).mean(%s)", ANY, { ulps = 2 })
reduction("min", "a.min(%s)", REAL)
reduction("max", "a.max(%s)", REAL)
reduction("argmin", "a.argmin(%s) + 1", REAL)
reduction("argmax", "a.argmax(%s) + 1", REAL)
reduction("any", "a.any(%s)", ANY, { value = sparse })
reduction("all", "a.all(%s)", ANY)
reduction("var", "wide(a).var(%s)", ANY, { ulps = 32, scale = 1 })
reduction("std", "wide(a).std(%s)", ANY, { ulps = 32, scale = 1 })
reduction("median", "np.median(a.astype('f8'), %s)", REAL, { ulps = 1 })
reduction("logsumexp", "x = a.astype('f8'); np.log(np.exp(x).sum(%s))", REAL, ROUGH)
table.sort(operations, function(a, b)
  return a.lua < b.lua
end)

local function several(case)
  local shape = case.a.shape
  case.e = case.d % #shape + 1
  case.axes = case.e == case.d and case.d or case.d .. ", " .. case.e
end

add(
  "a:sum($axes)",
  SUM .. ".sum(tuple(np.array([$axes]) - 1), keepdims=True)",
  ANY,
  { with = several, ulps = 1 }
)
add("a:max { buffer = true }", "a.max().reshape(1)", REAL)
add("a:mean({ buffer = true }):item()", "wide(a).mean()", FLOATS, { ulps = 2, own_ulps = true })
add(
  "a:var(d, { correction = 1 })",
  "wide(a).var(k, ddof=1, keepdims=True)",
  FLOATS,
  { ulps = 32, scale = 1 }
)
add("a:norm()", "np.sqrt((abs(wide(a) * 1.0) ** 2).sum())", ANY, { ulps = 4 })
add("a:norm(1, d)", "abs(wide(a) * 1.0).sum(k, keepdims=True)", ANY, { ulps = 4 })
add("a:norm(math.huge, d)", "abs(wide(a) * 1.0).max(k, keepdims=True)", ANY, { ulps = 4 })
add(
  "a:quantile($q, $axes)",
  "np.quantile(a.astype('f8'), $q, tuple(np.array([$axes]) - 1), keepdims=True)",
  REAL,
  {
    ulps = 4,
    scale = 100,
    with = function(case)
      several(case)
      case.q = ({ 0, 1, 0.25, math.random() })[math.random(4)]
    end,
  }
)
add("a:dot(b, d)", "(wide(a) * wide(b)).sum(k, keepdims=True)", { "f32", "f64", "i64", "c64" }, {
  ulps = 8,
  scale = 256,
  with = function(case)
    case.b = same(case, case.a.shape)
  end,
})
add("a:reduce(function(x, y) return y end, 0, d)", "a.take([-1], k)", NUMBERS)
add("a:reduce(math.max, 3, d)", "np.maximum(a.max(k, keepdims=True), 3)", { "f32", "i16" })
add("a:cumsum()", SUM .. ".cumsum()", ANY, { ulps = 1 })
add("a:cumsum(d)", SUM .. ".cumsum(k)", ANY, { ulps = 1 })
add("a:cumprod(d)", SUM .. ".cumprod(k)", ANY, { value = unit })
add(
  "a:softmax(d)",
  "x = a.astype('f8'); e = np.exp(x - x.max(k, keepdims=True)); e / e.sum(k, keepdims=True)",
  REAL,
  { ulps = 16, scale = 1e-3 }
)

add("a + b", "wide(a) + wide(b)", { "f32", "f16", "i64", "c128" }, {
  with = function(case)
    case.b = same(case, case.a.shape)
  end,
})
add("a:transpose(d, -1)", "a.swapaxes(k, -1)", ANY)

add("a:take(i, d)", "a.take(i.astype('i8') - 1, k)", ANY, {
  with = function(case)
    case.i = indices(case, numpy.shape(12, math.random(2)), case.a.shape[case.d])
  end,
})
add("a[i]", "a[i.astype('i8') - 1]", { "f32" }, {
  with = function(case)
    case.index = "i64"
    case.i = indices(case, numpy.shape(12, 1), #case.a)
  end,
})

local function along(case)
  local length = case.a.shape[case.d]
  case.i = indices(case, with_length(case.a.shape, case.d, math.random(2 * length)), length)
  case.b = numpy.operand(case.device, case.element, case.i.shape, nil, case.value)
end

add("a:gather(i, d)", "np.take_along_axis(a, i.astype('i8') - 1, k)", ANY, { with = along })

local AT =
  "at = list(np.indices(i.shape)); at[k] = i.astype('i8') - 1; c = wide(a); np.%s.at(c, tuple(at), wide(b)); c"
add(
  "a:scatter(i, b, d, 'add')",
  AT:format "add",
  ANY,
  { with = along, writes = true, value = sparse }
)
add("a:scatter(i, b, d, 'min')", AT:format "minimum", REAL, { with = along, writes = true })
add("a:put(i, b, d)", "np.moveaxis(a, k, 0)[i - 1] = np.moveaxis(b, k, 0); a", ANY, {
  writes = true,
  with = function(case)
    local length = case.a.shape[case.d]
    case.i = indices(case, { math.random(length) }, length, true)
    case.b = same(case, with_length(case.a.shape, case.d, #case.i))
  end,
})
add("a:put(i, 5, 'max')", "np.maximum.at(a, i.astype('i8') - 1, 5); a", NUMBERS, {
  writes = true,
  with = function(case)
    case.i = indices(case, numpy.shape(20, 2), #case.a)
  end,
})

local function masked(case)
  case.m = numpy.operand(case.device, "bool", { table.unpack(case.a.shape, 1, case.d) })
end

add("a[m]", "a[m]", ANY, { with = masked })
add(
  "(function() a[m] = 7 return a end)()",
  "a[m] = 7; a",
  NUMBERS,
  { with = masked, writes = true }
)
add(
  "(function() a[m] = a[m]:flip(1) return a end)()",
  "a[m] = a[m][::-1]; a",
  ANY,
  { with = masked, writes = true }
)
add("a:nonzero()", "tuple(at + 1 for at in a.nonzero())", { "bool" })
add("a:unique()", "np.unique(a, return_counts=True)", REAL)
add("a:histogram($n, -3, 12.5)", "np.histogram(wide(a) * 1.0, $n, (-3, 12.5))", NUMBERS, {
  ulps = 1,
  with = function(case)
    case.n = ({ 1, 31, 124, 1984, 7936 })[math.random(5)]
  end,
})
add("a:histogram { -4, 0, 0, 1.5, 9 }", "np.histogram(wide(a) * 1.0, [-4, 0, 0, 1.5, 9])", NUMBERS)
add(
  "b:searchsorted(a, { right = $right })",
  "b.searchsorted(a, 'right' if '$right' == 'true' else 'left') + 1",
  REAL,
  {
    with = function(case)
      case.b, case.right =
        same(case, numpy.shape(200, 1)):clone():sort(), tostring(math.random(2) == 1)
    end,
  }
)

add("gpu.concat({ a, b, a, a, b }, d)", "np.concatenate([a, b, a, a, b], k)", ANY, {
  with = function(case)
    case.b = same(case, with_length(case.a.shape, case.d, math.random(0, 5)))
  end,
})
add("gpu.stack({ a, b }, $axis)", "np.stack([a, b], $axis - ($axis > 0))", { "f32", "i16" }, {
  with = function(case)
    case.b = numpy.operand(case.device, "i8", case.a.shape)
    case.axis = math.random(#case.a.shape + 1) * (math.random(2) == 1 and 1 or -1)
  end,
})
for _, edge in ipairs {
  { "zero", "constant" },
  { "clamp", "edge" },
  { "mirror", "symmetric" },
  { "wrap", "wrap" },
} do
  add(
    ("a:pad({ $widths }, '%s')"):format(edge[1]),
    ("np.pad(a, [$pairs], '%s')"):format(edge[2]),
    ANY,
    {
      with = function(case)
        local widths = list(#case.a.shape, function(d)
          local most = d == case.d and math.min(case.a.shape[d], 9) or math.random(0, 1)
          return ("%d, %d"):format(math.random(0, most), math.random(0, most))
        end)
        case.widths, case.pairs =
          "{" .. table.concat(widths, "}, {") .. "}", "(" .. table.concat(widths, "), (") .. ")"
      end,
    }
  )
end
add(
  "a:pad({ 2 }, 9)",
  "np.pad(a, [(2, 2)] + [(0, 0)] * (a.ndim - 1), constant_values=9)",
  { "c128", table.unpack(NUMBERS) }
)

local function amount(case)
  case.n = math.random(-9, 9)
end

add("a:roll($n, d)", "np.roll(a, $n, k)", ANY, { with = amount })
add("a:roll($n)", "np.roll(a, $n)", { "f32" }, { with = amount })
add("a:tile(2, 1, 3)", "np.tile(a, (2, 1, 3))", ANY)
add("a:tril($n)", "np.tril(a, $n)", ANY, { with = amount, least_rank = 2 })
add("a:triu($n)", "np.triu(a, $n)", ANY, { with = amount, least_rank = 2 })
add("a.device:eye(a.type, #a)", "np.eye(len(a), dtype=a.dtype)", ANY, { most = 40 })
add(
  "a.device:linspace(a.type, 0.5, 99, #a)",
  "np.linspace(0.5, 99, len(a), dtype=a.dtype)",
  FLOATS,
  { ulps = 2 }
)

return operations

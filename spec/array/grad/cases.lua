-- A call of every operation that has a derivative. Each has the shapes of its buffers, and then an
-- expression or a body in `a`, `b` and `c`. Their elements are from 0.1 to 0.9.
local cases = {}

local function group(name, shapes, ...)
  cases[#cases + 1] = { name = name, shapes = shapes, ... }
end

for name in
  ("sqrt rsqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh erf sigmoid"):gmatch "%S+"
do
  group(name, { { 3 } }, ("a:%s()"):format(name), ("a:map(gpu.math.%s)"):format(name))
end

-- stylua: ignore start
group("signs and steps", { { 4 } },
  "(a - 0.5):abs()", "-a", "a * (a * 7):floor()", "a * (a * 7):ceil()", "a * (a * 7):round()",
  "a * (a - 0.5):sign()", "a * (a // 0.13)", "a:real() * a:conj()")
group("operators", { { 2, 3 }, { 3 } },
  "a + b", "a - b", "a * b", "a / b", "a ^ b", "a % (b / 3)", "2 - a", "2 / a", "a ^ 2", "a ^ 0.5",
  "3 ^ a", "(a - 0.5) ^ 3", "a * a", "a % 0.17", "a * b:gt(0.5)", "a ^ ints { 0, 1, 3 }",
  "ints { 2, 1, 3 } / a")
group("functions of several values", { { 2, 1 }, { 3 }, { 2, 3 } },
  "a:atan(b - 0.5)", "gpu.math.atan(2, a)", "gpu.math.hypot(a, b)", "gpu.math.max(a, b)",
  "gpu.math.min(a, b)", "gpu.math.max(c, 0.5)", "c:clamp(0.3, 0.7)", "c:clamp(a / 2, b)",
  "gpu.math.clamp(0.5, 0.2, c)", "gpu.where(c:gt(0.5), a, b)", "gpu.where(c:gt(0.5), 1, c * c)")
group("views", { { 3, 4 } },
  "a:t()", "a:flip()", "a:sub(2, 3, 2)", "a[2]", "a[{ {}, 2 }]", "a[{ { 3, 1, -2 }, { 1, 4, 3 } }]",
  "a:reshape(2, 6)", "a:diagonal()", "a:unsqueeze(2):expand(3, 2, 4)", "a:windows(2, 3)",
  "a:windows(1, 2):windows(2, 2, 2)", "a:reshape(2, 3, 2):permute(3, 1, 2)", "a:view 'f64'",
  "a[2][3] * a[{ 1, 4 }] + a[2][3]", "a[1]:unsqueeze(1):squeeze() * a", "a:t():clone()",
  "a.device:buffer('f64', a:t())", "a:sub(2, 1):sum() + a:sum()")
group("copies", { { 2, 3 }, { 2, 3 } },
  "a:transpose()", "a:tril()", "a:triu(1)", "a:roll(2)", "a:roll(-1, 2)", "a:t():roll(1)", "a:tile(2, 1, 2)",
  "a:pad(1)", "a:pad({ { 0, 2 } }, 7)", "a:pad(3, 'mirror')", "a:pad({ 0, 2 }, 'clamp')", "a:pad(2, 'wrap')",
  "gpu.concat { a, b, a }", "gpu.concat({ a, ints { { 1 }, { 2 } }, b }, -1)", "gpu.stack({ a, b }, 2)",
  "gpu.stack({ a[1], b[2] }, -1)")
group("indices and masks", { { 3, 2 } },
  "a:take { 3, 1, 3 }", "a:take(ints { { 2, 2 }, { 1, 2 } }, 2)", "a[ints { 2, 2 }]",
  "a:gather(ints { { 1, 1, 2 } }, 2)", "a[a:gt(0.5)]", "a[a[{ {}, 1 }]:gt(0.3)]",
  "a:filter(function(v) return v > 0.4 end)", "(a:unique())")
for _, name in ipairs { "sum", "mean", "prod", "max", "min", "var", "std", "logsumexp", "median" } do
  group(name, { { 2, 3, 2 } }, ("a:%s()"):format(name), ("a:%s(2)"):format(name),
    ("a:flip():%s(3, 1)"):format(name), ("a:%s { buffer = true }"):format(name))
end
group("other reductions", { { 2, 3 }, { 2, 3 } },
  "a:dot(b)", "a:dot(b, 1)", "a:dot(a)", "a:norm()", "(a - 0.5):norm(1, 2)", "(a - 0.5):norm(math.huge)",
  "a:norm { buffer = true }", "a:norm(2, 1)", "a:var(2, { correction = 1 })", "a:std { correction = 1 }",
  "a:quantile(0.3)", "a:quantile(1, 2)", "a:softmax()", "a:softmax(1)", "(a - a:detach() * a:gt(2)):sum()")
group("scans", { { 2, 5 } },
  "a:cumsum()", "a:cumsum(1)", "a:t():cumsum(-1)", "a:cumprod()", "a:cumprod(2)", "a:cumprod(1)")
group("sorting", { { 2, 4 } },
  "a:clone():sort()", "a:clone():sort(2, { descending = true })", "a:clone():t():sort(2)",
  "(a:topk(2))", "(a:topk(1, 1))", "a:gather(a:argsort(2), 2)")
group("matmul", { { 2, 2, 3 }, { 3, 2 }, { 3 } },
  "a[1]:matmul(b)", "a:matmul(b)", "a:matmul(c)", "c:matmul(b)", "c:matmul(a:t())", "b:matmul(a)",
  "a[2]:matmul(c)", "a:matmul(a:t())", "a:unsqueeze(2):matmul(a:t())")
group("einsum", { { 2, 2, 3 }, { 3, 2 }, { 3 } },
  "gpu.einsum('bij,jk->bki', a, b)", "gpu.einsum('iij,j', a, c)", "gpu.einsum('...j,j->...', a, c)",
  "gpu.einsum('ij->j', b)", "gpu.einsum('i,ij,,k->kj', c, b, 2.5, c)", "gpu.einsum('ijk', a)",
  "gpu.einsum('ij,ij->i', b, c:unsqueeze(2))", "gpu.einsum('i->', c)")
group("map", { { 2, 2 }, { 2 } },
  "a:map(function(x, y, n) return x * y / (n + x) - y ^ x end, b, 3)",
  "gpu.map(function(x, y) if x > y then return x * x end return math.sin(y) end, a, b)",
  "gpu.map('f64', function(n, x) local s = x for i = 1, n do s = s * x + i end return s end, ints { 1, 4 }, a)",
  "a:map(function(x) local r = 1.0 while math.abs(r * r - x) > 1e-14 do r = (r + x / r) / 2 end return r end)",
  "a:map(function(x, y) local v = { x = x, y = y } return math.max(v.x, v.y) * math.min(x, 0.5) + x % 0.17 end, b)",
  "a:map(function(x, y) return math.atan(x, y) + math.log(x, 1 + y) + gpu.math.hypot(x, y) + math.fmod(y, x / 3) end, b)",
  "a:map(function(x) return -x * math.floor(x * 5) + select(2, math.modf(x * 3)) + math.abs(x - 0.5) end)",
  "gpu.randomseed(5) return a:map(function(x) return math.random() < 0.5 and 0.0 or x * x * math.random() end)")
group("writes", { { 3, 2 }, { 2 } },
  "local y = a * 2 y[2] = b return y * y", "local y = a * 2 y[{ {}, 1 }] = b[2] return y * y",
  "local y = a * 2 y[{ { 1, 2 } }] = b return y * y", "local y = a * 2 y[1][2] = 5 return y * y",
  "local y = a * 2 y[3][1] = b:sum() return y * y", "local y = a * 2 y[1]:fill(b[1]) y[2]:fill(1) return y * y",
  "local y = zeros(6) y:write(a:t()) return y * y", "local y = a * 2 y:sub(1, 2):write(y:sub(2, 3)) return y * y",
  "local y = zeros(4, 2) y[1] = b for t = 1, 3 do y[t + 1] = (y[t] * a[t]):sin() end return y",
  "local y = zeros(2, 4) y[{ {}, 1 }] = b for t = 1, 3 do y[{ {}, t + 1 }] = y[{ {}, t }] * a[t] end return y",
  "local y = a * 2 y:assign(function(v, w) return v * v * w end, y, b) return y",
  "local y = zeros(3, 2) gpu.randomseed(3) y:assign(function(w) return w * w * math.random() end, b) return y",
  "local y = a * 2 y[a:gt(0.5)] = b[1] return y * y", "local y = a * 2 y[a:gt(0.5)] = 3 return y * y",
  "local y, m = a * 2, a:gt(0.5) y[m] = a[m]:flip() return y * y",
  "local y = a * 2 y[ints { 3, 1 }] = b return y * y", "local y = a * a y:free() y = a:exp() local z = y * y y:free() return z")
group("put and scatter", { { 3, 2 }, { 2, 2 } },
  "(a * 2):put({ 3, 1 }, b) ^ 2", "(a * 2):put({ 2, 2 }, b, 'add') ^ 2", "(a * 1):put(ints { 2, 2 }, b, 'max') ^ 2",
  "(a * 1):put({ 1, 3 }, b[1], 1, 'min') ^ 2", "(a * 1):put({ 2 }, 0.5, 2, 'max') ^ 2", "(a * 2):put({ 2 }, { 4, 5 }) ^ 2",
  "(a * 2):scatter(ints { { 1, 3 }, { 2, 1 } }, b, 1) ^ 2", "zeros(2, 2):scatter(ints { { 1, 1 } }, b, 2, 'add') ^ 2")
group("linear systems", { { 2, 2, 2 }, { 2, 1 } },
  "gpu.linalg.solve(a + eye(2), b)", "gpu.linalg.solve(a + eye(2), b:squeeze(2))", "gpu.linalg.solve(a[1] + eye(2), a)",
  "gpu.linalg.inv(a + eye(2))", "gpu.linalg.det(a + eye(2))", "gpu.linalg.det(a[2] + eye(2)) * b",
  "gpu.linalg.cholesky(a + eye(2))")
group("convolve and resize", { { 3, 2, 2 }, { 2, 3 } },
  "a:convolve(b) ^ 2", "a:convolve(b[1], { size = 'full', edge = 'mirror' }) ^ 2", "a:convolve({ 1, 2 }, { size = 'valid' })",
  "a:resize(2, 3) ^ 2", "b:resize(3, 2, 'cubic') ^ 2", "b:resize(3, 2, 'nearest') ^ 2")
-- stylua: ignore end

-- Gives the function that a case's text stands for.
function cases.load(text, device)
  local globals = { gpu = require "gpu", math = math, select = select }
  function globals.ints(values)
    return device:buffer("i32", values)
  end
  function globals.zeros(...)
    return device:buffer("f64", ...)
  end
  function globals.eye(n)
    return device:eye("f64", n)
  end
  local head = "local a, b, c = ... "
  return load(head .. "return " .. text, text, "t", globals)
    or assert(load(head .. text, text, "t", globals))
end

return cases

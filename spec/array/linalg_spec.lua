local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"
local sweep = require "spec.support.sweep"

local linalg = gpu.linalg

-- NumPy computes each residual in 64 bits. `same` gives the largest difference, as a share of a scale.
local PROLOGUE = table.concat({
  "H = lambda x: wide(x).conj().swapaxes(-1, -2)",
  "size = lambda x: np.abs(wide(x)).max() * max(x.shape[-2:]) + 1e-300",
  "same = lambda x, y, scale=1: np.abs(x - y).max() / scale if x.shape == y.shape else 9.0",
  "unit = lambda q: np.abs(H(q) @ q - np.eye(q.shape[-1])).max() / max(q.shape[-2:])",
  "a = wide(a); ",
}, "; ")

local function holds(source, operands)
  local element = operands.a.type
  local most = 30 * ((element == "f64" or element == "c128") and 2 ^ -52 or 2 ^ -23)
  for index, result in ipairs(numpy.evaluate(PROLOGUE .. source, operands)) do
    local label = ("%s%s: part %d of %s is %s"):format(
      element,
      operands.a.shape,
      index,
      source,
      result.values[1]
    )
    assert(result.values[1] <= most, label)
  end
end

-- Has NumPy make a buffer.
local function made(device, element, source, operands)
  local result = numpy.evaluate(source, operands)[1]
  local flat =
    device:buffer((element == "c128" or element == "f64") and "f64" or "f32", result.values)
  return flat:view(element):reshape(table.unpack(result.shape))
end

local function check_any(a)
  local q, r = linalg.qr(a)
  holds(
    "same(wide(q) @ r, a, size(a)), unit(q), same(np.triu(r), r), abs(q.shape[-1] - min(a.shape[-2:]))",
    { a = a, q = q, r = r }
  )
  local u, s, vh = linalg.svd(a)
  holds(
    "same(wide(u) * s[..., None, :] @ vh, a, size(a)), unit(u), unit(H(vh)), "
      .. "same(s, np.linalg.svd(a, compute_uv=False), size(a))",
    { a = a, u = u, s = s, vh = vh }
  )
end

local function check_square(a, b)
  local operands = { a = a, b = b, x = linalg.solve(a, b), inverse = linalg.inv(a) }
  holds(
    "x, b = (x[..., None], b[..., None]) if b.ndim == 1 else (x, b); "
      .. "np.abs(a @ x - b).max() / size(a) / size(x), "
      .. "np.abs(inverse @ a - np.eye(a.shape[-1])).max() / size(a) / size(inverse)",
    operands
  )
  local values, vectors = linalg.eigh(a)
  holds(
    "a = np.tril(a, -1) + H(np.tril(a, -1)) + a.real * np.eye(a.shape[-1]); "
      .. "same(a @ v, wide(v) * w[..., None, :], size(a)), unit(v), same(w, np.linalg.eigvalsh(a), size(a))",
    { a = a, w = values, v = vectors }
  )
end

local function normal(element)
  local function draw()
    return math.random() + math.random() - 1
  end
  return element:find "^c" and gpu.complex(draw(), draw()) or draw()
end

describe("gpu.linalg", function()
  it("says what is wrong with its arguments", function()
    local a, wide = gpu.buffer("f32", 3, 3), gpu.buffer("f32", 2, 3)
    check.raises("a square matrix, or a batch of them, expected, got f32[2][3]", linalg.inv, wide)
    check.raises("a matrix, or a batch of them, expected, got f32[3]", linalg.svd, a[1])
    check.raises("they must have as many rows; a batch of vectors", linalg.solve, a, wide)
    check.raises("must be equal or 1", linalg.solve, a:expand(2, 3, 3), a:expand(4, 3, 3))
    check.raises("reduced sizes", linalg.qr, a, "complete")
    check.raises("reads the lower triangle", linalg.eigh, a, "U")
    check.raises("limit of 2^31 - 1 elements", linalg.det, a[1]:sub(1, 1):expand(1 << 16, 1 << 16))
    check.raises("both above 20000", linalg.eigh, a[1]:sub(1, 1):expand(20001, 20001))
    check.raises("a recording holds only kernels", gpu.record, function()
      linalg.inv(a)
    end)
  end)

  it("takes empty matrices and batches", function()
    local function shapes(...)
      local texts = {}
      for index, result in ipairs { ... } do
        texts[index] = tostring(result):match "%S+"
      end
      return table.concat(texts, " ")
    end
    local none, tall = gpu.buffer("f16", 0, 2, 2), gpu.buffer("c64", 3, 0)
    assert.equal("f16[0][2][2] f16[0]", shapes(linalg.cholesky(none), linalg.det(none)))
    assert.equal("f16[0][2] f16[0][2][2]", shapes(linalg.eigh(none)))
    assert.equal("f32[0][2]", shapes(linalg.solve(none, gpu.buffer("f32", 2))))
    assert.equal("c64[3][0] f32[0] c64[0][0]", shapes(linalg.svd(tall)))
    assert.equal("c64[3][0] c64[0][0]", shapes(linalg.qr(tall)))
    assert.same({ 0, 0 }, linalg.lstsq(gpu.buffer("f32", 0, 2), gpu.buffer("f32", 0)):totable())
    assert.equal(1, linalg.det(gpu.buffer("f32", 0, 0)))
  end)

  it("raises in a gradient that it would lose", function()
    for _, name in ipairs { "qr", "eigh", "svd", "lstsq" } do
      check.raises(
        name .. " would lose the derivative",
        gpu.grad(function(a)
          return linalg[name](a, name == "lstsq" and a or nil):sum()
        end),
        gpu.eye("f32", 2)
      )
    end
  end)
end)

devices.each(function(device)
  local is_card = devices.is_card(device)

  for n, element in ipairs { "f32", "f64", "c64", "c128" } do
    local is_wide = n % 2 == 0
    if
      (device.f64 or not is_wide)
      and (is_card or (n + sweep.seed + #device.name) % sweep.size(4, 2) == 0)
    then
      it("decomposes and solves seeded views of " .. element, function()
        math.randomseed(100 * sweep.seed + n)
        for round = 1, tonumber(os.getenv "GPU_LINALG_CASES") or is_card and 6 or 1 do
          local most = is_card and round % 2 == 0 and 90 or 9
          local rows, columns, batch = math.random(most), math.random(most), math.random(3)
          local function operand(...)
            local layout = numpy.LAYOUTS[math.random(5)]
            return numpy.operand(
              device,
              element,
              batch > 1 and { batch, ... } or { ... },
              layout,
              normal
            )
          end
          local a, square, b =
            operand(rows, columns), operand(rows, rows), operand(rows, math.random(3))
          check_any(a)
          check_square(
            square,
            round % 3 == 0 and numpy.operand(device, element, { rows }, nil, normal) or b
          )
          holds(
            "same(x, np.linalg.pinv(a) @ b, np.linalg.cond(a).max() ** 2 * size(x))",
            { a = a, b = b, x = linalg.lstsq(a, b) }
          )
          local definite =
            made(device, element, "a @ a.conj().swapaxes(-1, -2) + np.eye(a.shape[-2])", { a = a })
          local lower = linalg.cholesky(definite:tril())
          holds(
            "same(lower @ H(lower), a, size(a)), same(np.tril(lower), lower)",
            { a = definite, lower = lower }
          )
          local small = square[batch > 1 and {
            {},
            { 1, math.min(rows, 9) },
            { 1, math.min(rows, 9) },
          } or { { 1, math.min(rows, 9) }, { 1, math.min(rows, 9) } }]
          holds(
            "want = np.linalg.det(a).reshape(-1); same(d / want, want / want, 9 * np.linalg.cond(a).max())",
            {
              a = small,
              d = batch > 1 and linalg.det(small) or device:buffer(element, { linalg.det(small) }),
            }
          )
        end
      end)

      it("factors batches of small matrices of " .. element .. ", at any scale", function()
        math.randomseed(100 * sweep.seed + n)
        local sides = { { 5, 3 }, { 2, 6 }, { 1, 1 }, is_card and { 60, 33 } or nil }
        for _, shape in ipairs(sides) do
          local a = numpy.operand(device, element, { 9, shape[1], shape[2] }, "dense", normal)
          local extreme = is_wide and 1e300 or 1e35
          a[1], a[2], a[3], a[4] = a[1] * 0, a[2]:triu(), a[3] * extreme, a[4] / extreme
          local q, r = linalg.qr(a)
          holds(
            "s = np.abs(a).max((1, 2), keepdims=True); s = s + (s == 0); "
              .. "same(wide(q) @ (r / s), a / s, max(a.shape[1:])), unit(q), same(np.triu(r), r), "
              .. "same(r / s, np.linalg.qr(a)[1] / s, 10 * max(a.shape[1:]))",
            { a = a, q = q, r = r }
          )
        end
      end)

      it("diagonalizes batches of small matrices of " .. element .. ", at any scale", function()
        math.randomseed(100 * sweep.seed + n)
        local more = is_card and { 4, 8, 9, 16, 17, 31, 32, 33, 70 } or {}
        for _, side in ipairs { 1, 2, 5, table.unpack(more) } do
          local a = numpy.operand(device, element, { 9, side, side }, "dense", normal)
          local extreme = is_wide and 1e300 or 1e35
          a[1], a[2], a[3], a[4] = a[1] * 0, a[2]:triu(), a[3] * extreme, a[4] / extreme
          a[5], a[6] = a[5] * 0 + 1, device:eye(element, side):flip(1) -- with equal eigenvalues
          local values, vectors = linalg.eigh(a)
          holds(
            "a = np.tril(a, -1) + H(np.tril(a, -1)) + a.real * np.eye(a.shape[-1]); "
              .. "s = np.abs(a).max((1, 2), keepdims=True); s = s + (s == 0); a, w = a / s, w / s[:, 0]; "
              .. "same(a @ v, wide(v) * w[:, None], len(a[0])), unit(v), "
              .. "same(w, np.linalg.eigvalsh(a), len(a[0])), float((np.diff(w) < 0).any())",
            { a = a, w = values, v = vectors }
          )
        end
      end)

      it(
        "finds the singular vectors of small matrices of " .. element .. ", at any scale",
        function()
          math.randomseed(100 * sweep.seed + n)
          local more = is_card and { { 16, 16 }, { 17, 4 }, { 32, 1 }, { 31, 32 }, { 32, 32 } }
            or {}
          for _, shape in ipairs { { 1, 1 }, { 2, 2 }, { 5, 3 }, { 2, 6 }, table.unpack(more) } do
            local a = numpy.operand(device, element, { 9, shape[1], shape[2] }, "dense", normal)
            local extreme = is_wide and 1e300 or 1e35
            a[1], a[2], a[3], a[4] = a[1] * 0, a[2]:triu(1), a[3] * extreme, a[4] / extreme
            a[5], a[6] = a[5] * 0 + 1, a[6]:tril(-1):flip(1) -- of low rank
            a[7] = shape[1] >= shape[2] and linalg.qr(a[7]) or a[7] -- with equal values
            local u, values, vh = linalg.svd(a)
            holds(
              "s = np.abs(a).max((1, 2), keepdims=True); s = s + (s == 0); a, w = a / s, w / s[:, 0]; "
                .. "same(wide(u) * w[:, None] @ vh, a, size(a)), unit(u), unit(H(vh)), "
                .. "same(w, np.linalg.svd(a, compute_uv=False), size(a)), float((np.diff(w) > 0).any())",
              { a = a, u = u, w = values, vh = vh }
            )
          end
        end
      )

      it("has a large matrix's singular values in order, in " .. element, function()
        local s = select(2, linalg.svd(device:eye(element, 40):flip(1) * 3))
        holds("same(s, np.full(40, 3.0), 40), float((np.diff(s) > 0).any())", { a = s, s = s })
      end)

      it("keeps small residuals on ill-conditioned matrices of " .. element, function()
        math.randomseed(n)
        for _, side in ipairs { 8, is_card and 100 or nil } do
          local seed = numpy.operand(device, element, { side, side }, "dense", normal)
          local graded = "u, s, vh = np.linalg.svd(wide(a)); u * np.logspace(0, -%d, len(s)) @ vh"
          local a = made(device, element, graded:format(is_wide and 14 or 6), { a = seed })
          check_any(a)
          check_square(a, seed)
          check_any(made(device, element, "a[:, :1] @ a[:1, :5]", { a = seed }))
          check_any(device:buffer(element, side, side - 1))
        end
      end)
    end
  end

  it("gives the shortest fit where the rank falls short", function()
    local a = device:buffer("f32", { { 1, 1 }, { 2, 2 }, { 3, 3 } })
    local x = linalg.lstsq(a, device:buffer("f32", { 2, 4, 6 }))
    assert.is_true(gpu.allclose(x, device:buffer("f32", { 1, 1 }), { atol = 1e-5 }))
  end)

  it("raises for a singular, an indefinite or an infinite matrix, and goes on", function()
    local flat = device:buffer("f32", { { { 2, 0 }, { 0, 2 } }, { { 1, 2 }, { 2, 4 } } })
    local function run(name, ...)
      return linalg[name](...):totable()
    end
    check.raises("the matrix is singular", run, "inv", flat)
    check.raises("the matrix is singular", run, "solve", flat[2], flat[1])
    check.raises("not positive definite", run, "cholesky", flat)
    check.raises("not positive definite", run, "cholesky", flat[2])
    check.raises("a NaN or an infinity", run, "svd", flat / 0)
    check.raises("a NaN or an infinity", run, "eigh", flat[2] / 0)
    check.raises("out of range", function()
      flat:take(device:buffer("i32", { 3 })):totable()
    end)
    check.raises("the matrix is singular", run, "inv", flat)
    assert.same({ 4, 0 }, run("det", flat))
    assert.same({ { 1, 0 }, { 0, 1 } }, run("solve", flat[1], flat[1]))
    assert.same({ { 0.5, 1 }, { 1, 2 } }, run("solve", flat[1], flat)[2])
  end)

  it("has a determinant whose partial products would overflow", function()
    local a = device:buffer("f32", 4, 4)
    a:diagonal():write { 2 ^ 100, 2 ^ 100, -2 ^ -100, 2 ^ -99 }
    assert.equal(-2, linalg.det(a))
  end)

  it("solves between the operations of a fused call", function()
    local a, b = device:buffer("f32", { { 1, 0 }, { 1, 2 } }), device:buffer("f32", { 1, 2 })
    local step = gpu.fuse(function()
      return linalg.solve(a * 2, b + 1) + 1
    end)
    assert.same({ 2, 1.25 }, step():totable())
  end)
end, devices.once_if_sanitized)

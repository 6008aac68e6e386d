-- What shares a kernel, and each schedule of those kernels.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local sweep = require "spec.support.sweep"

local function count_launches(f, ...)
  local count = 0
  for _, row in ipairs(gpu.profile(f, ...)) do
    count = count + (row.kind == "kernel" and row.count or 0)
  end
  return count
end

local function softmax(x)
  local e = (x - x:max(-1)):exp()
  return e / e:sum(-1)
end

devices.each(function(device)
  local function normal(...)
    return device:normal("f32", ...)
  end

  local function holds(launches, f, ...)
    local fused = gpu.fuse(f)
    assert.is_true(gpu.allclose(fused(...), f(...), { rtol = 1e-4, atol = 1e-4 }))
    local count = count_launches(fused, ...)
    assert(count >= 1 and count <= launches, tostring(gpu.profile(fused, ...)))
  end

  before_each(function()
    gpu.randomseed(7)
  end)

  it("runs a formula as one kernel, which a profile names by its lines", function()
    local line = debug.getinfo(1, "l").currentline
    local function formula(x, y)
      local length = (x * x + y * y) ^ 0.5
      return length * 0.5 + 1
    end
    local x = normal(2100)
    holds(1, formula, x, normal(2100))
    holds(1, formula, x:sub(2), normal(1))
    local name = ("kernels_spec.lua:%d-%d (fused)"):format(line + 2, line + 3)
    assert.equal(name, gpu.profile(gpu.fuse(formula), x, x)[1].name)
  end)

  it("fuses through views and broadcasts", function()
    holds(1, function(m, row)
      return (m * 2):t():flip(1):sub(2) + (row:exp() + 1):reshape(2, 3):t()[{ {}, 2 }]:reshape(3)
    end, normal(3, 5), normal(6))
  end)

  it("runs a softmax, a layer norm and a cross-entropy of rows as one kernel each", function()
    for _, shape in ipairs { { 70, 3 }, { 3, 300 }, { 2, 2500 } } do
      local x, y = normal(table.unpack(shape)), normal(table.unpack(shape))
      holds(1, softmax, x)
      holds(1, function()
        return (x - x:mean(2)) / (x:var(2) + 1e-5):sqrt() * y[1]
      end)
      holds(1, function()
        return (x * 2):logsumexp(2) - (x * y):sum(2) + (x + y):softmax():max(2)
      end)
    end
  end)

  it("holds rows of each length, in wide loads where they start and end well", function()
    local function formula(x, gain)
      local e = (x - x:max(2)):exp()
      return e * gain / e:sum(2) + x:argmax(2):convert(x.type)
    end
    local cases = {
      { "f32", 1024, 0 },
      { "f32", 1024, 1 },
      { "f16", 72, 0 },
      { "f32", 4100, 4 },
      { "f16", 8192, 8 },
      { "f32", 9000, 0 },
    }
    for _, case in
      ipairs(device.name:find "Oclgrind" and { cases[1], cases[3] } or sweep.some(cases, 2))
    do
      local element, length, skipped = table.unpack(case)
      local x = device:normal(element, 3, length + skipped):sub(1, 3, skipped + 1, -1)
      local gain = device:normal(element, length) * length
      local tolerance = element == "f16" and 1e-2 or 1e-4
      local got, want = gpu.fuse(formula)(x, gain), formula(x, gain)
      assert(gpu.allclose(got, want, { rtol = tolerance, atol = tolerance }), element .. length)
    end
  end)

  it("makes no copy that only another kernel reads", function()
    local m = normal(4, 4)
    holds(1, function()
      return m:clone():matmul(m)
    end)
  end)

  it("fuses into the reductions of columns, and of a few long lines", function()
    local long = normal(devices.is_simulated(device) and 40000 or 400000)
    holds(2, function()
      return (long * long + 1):mean { buffer = true }
    end)
    holds(2, function()
      return (-long:abs()):argmax(1)
    end)
    holds(4, function()
      return (long:reshape(-1, 40) * 2):mean(1) + 1
    end)
  end)

  it("updates many small buffers in one launch", function()
    local weights = check.list(6, function(n)
      return { value = device:buffer("f32", n * n):fill(n), speed = device:buffer("f32", n * n) }
    end)
    local step = gpu.fuse(function(rate)
      for _, w in ipairs(weights) do
        w.speed:write(w.speed * 0.5 + w.value)
        w.value:write(w.value - rate * w.speed)
      end
    end)
    step(0.5)
    assert.equal(1, count_launches(step, 0.25))
    for n, w in ipairs(weights) do
      assert.same({ n, n / 4, n / 4 }, { w.speed:max(), w.value:min(), w.value:max() })
    end
  end)

  it("reads what it has just updated in the same kernel", function()
    local function step(w, mean, square, slope)
      mean:write(0.5 * mean + 0.5 * slope)
      square:write(0.75 * square + 0.25 * slope * slope)
      w:write(w - mean / square)
    end
    local buffers = {}
    for index, value in ipairs { 5, 2, 4, 2 } do
      buffers[index] = device:buffer("f32", 9):fill(value)
    end
    local profile = gpu.profile(gpu.fuse(step), table.unpack(buffers))
    assert.same({ 1, 1, 4.5 }, { #profile, profile[1].count, buffers[1][9] })
  end)

  it("loses no digits of a held row's variance to a large mean", function()
    local row = { 1e7 + 1, 1e7 + 2, 1e7 + 3, 1e7 + 6 }
    local x = device:buffer("f32", { row, row, { 1, 2, 1 / 0, 4 } })
    local both = gpu.fuse(function()
      return x:var(2) * 2, x:std(2, { correction = 0.5 }) * 2
    end)
    local variances, deviations = both()
    assert.same({ 7, 4 }, { variances[2][1], deviations[2][1] })
    assert.is_true(gpu.math.isnan(variances[3][1]))
  end)

  it("rounds wherever the plain operations do", function()
    local x = normal(64)
    local function f()
      return ((x * 1000):convert("f16") * 3):convert "f32" + (x * x - x * x) + (x * 9):convert "i8"
    end
    assert.same(f():totable(), gpu.fuse(f)():totable())
  end)

  it("compiles nothing for a new number or a new size", function()
    local fused = gpu.fuse(function(x, scale)
      return (x * scale + 11):tanh() - x
    end)
    local small, large = normal(5), normal(5000)
    local function count_compilations(...)
      local arguments = { ... }
      local log = table.concat(check.logged(function()
        fused(table.unpack(arguments))
      end))
      return select(2, log:gsub("info: ", ""))
    end
    assert.equal(1, count_compilations(small, 1.5))
    assert.equal(0, count_compilations(large, 0.25))
  end)
end, devices.once_if_sanitized)

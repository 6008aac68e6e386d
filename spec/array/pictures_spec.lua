local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local need = require "spec.support.need"
local numpy = require "spec.array.numpy"
local sweep = require "spec.support.sweep"

local SIZES, EDGES = { "same", "valid", "full" }, { "zero", "clamp", "mirror", "wrap" }
local MODES = { zero = "constant", clamp = "edge", mirror = "symmetric", wrap = "wrap" }

local function needs(module)
  local source = ("import importlib.util; importlib.util.find_spec('%s') is not None"):format(
    module
  )
  need(numpy.evaluate(source, {})[1].values[1] == 1, "Python with " .. module)
end

-- SciPy's own sizes serve for zeros. For another edge NumPy pads, and SciPy takes the valid part.
local function convolves(a, weights, size, edge)
  needs "scipy"
  local source = "import scipy.signal; a = wide(a * 1.0); "
    .. "w = wide(w * 1.0).reshape(w.shape + (1,) * (a.ndim - w.ndim)); "
  local mode = size
  if edge ~= "zero" and size ~= "valid" then
    local widths = size == "full" and "(k - 1, k - 1)" or "(k // 2, (k - 1) // 2)"
    source, mode =
      source .. ("a = np.pad(a, [%s for k in w.shape], '%s'); "):format(widths, MODES[edge]),
      "valid"
  end
  local got = a:convolve(weights, { size = size, edge = edge })
  numpy.agree(
    { got },
    source .. ("scipy.signal.convolve(a, w, '%s', 'direct')"):format(mode),
    { a = a, w = weights },
    {
      ulps = 16,
      scale = 500 * math.sqrt(weights.count),
    }
  )
end

local function resizes(a, height, width, filter)
  needs "PIL"
  local got = a:resize(height, width, filter)
  local source = "from PIL import Image; planes = a.reshape(a.shape[:2] + (-1,)).transpose(2, 0, 1); "
    .. "want = np.stack([np.asarray(Image.fromarray(p).resize((%d, %d), Image.%s)) for p in planes], 2); "
    .. "errors = abs(want.reshape(got.shape) * 1.0 - got); errors.max(), errors.mean()"
  local name = filter == "nearest" and "NEAREST" or "BI" .. filter:upper()
  local errors = numpy.evaluate(source:format(width, height, name), { a = a, got = got })
  local label = ("%s%s to %d by %d, %s"):format(a.type, a.shape, height, width, filter)
  assert.same({ a.type, height, width }, { got.type, got.shape[1], got.shape[2] })
  -- Pillow's bytes have weights of 22 bits, so a tie may round the other way in each pass.
  assert(errors[1].values[1] <= (filter == "nearest" and 0 or a.type == "u8" and 2 or 1e-4), label)
  assert(got.count < 100 or errors[2].values[1] < 0.2, label)
end

describe("convolve and resize", function()
  it("give floats, and the picture's own type", function()
    local bytes = gpu.buffer("u8", 0, 3)
    assert.equal("f32", bytes:convolve({ 1, 2 }).type)
    assert.equal("f64", bytes:convolve(gpu.buffer("f64", 1)).type)
    assert.equal("f16[4][5][0]", tostring(gpu.buffer("f16", 1, 1, 0):resize(4, 5)):match "%S+")
  end)

  it("say what is wrong with their arguments", function()
    local a = gpu.buffer("f32", 3, 3)
    check.raises("the weights may not have more dimensions", a.convolve, a[1], a)
    check.raises("at least one weight expected", a.convolve, a, {})
    check.raises("table of options expected, got string", a.convolve, a, a, "full")
    check.raises('"valid" or "full" expected, got "all"', a.convolve, a, a, { size = "all" })
    check.raises('"wrap" expected, got "reflect"', a.convolve, a, a, { edge = "reflect" })
    check.raises(
      "at least as long in every dimension",
      a.convolve,
      a,
      gpu.buffer("f32", 2, 4),
      { size = "valid" }
    )
    check.raises("a side from 1 to 2^30 expected, got 0", a.resize, a, 2, 0)
    check.raises('"cubic" expected, got lanczos', a.resize, a, 2, 2, "lanczos")
    check.raises("a picture with sides from 1 to 2^30 expected, got f32[3]", a.resize, a[1], 2, 2)
    check.raises('only be resized with "nearest"', a.resize, gpu.buffer("bool", 2, 2), 3, 3)
  end)
end)

-- The type, the shapes of the source and the weights, the size and the edge.
local SCHEDULES = {
  { "u8", { 35, 23, 3 }, { 3, 4 }, "same", "mirror" },
  { "f32", { 2500 }, { 7 }, "full", "zero" },
  { "f32", { 5, 3, 9 }, { 19, 10 }, "same", "wrap" },
  { "f64", { 3, 4, 5 }, { 2, 3, 2 }, "full", "clamp" },
  { "f32", { 3, 2 }, { 4, 5 }, "valid", "zero" },
  { "f32", { 9, 8, 2 }, { 40, 30 }, "same", "clamp" },
  { "c64", { 20 }, { 5 }, "valid", "zero" },
  { "f16", { 6, 70 }, { 3 }, "same", "zero" },
}

devices.each(function(device)
  local count = tonumber(os.getenv "GPU_PICTURE_CASES") or devices.is_card(device) and 12 or 1

  for n, case in ipairs(SCHEDULES) do
    local element, shape, taps, size, edge = table.unpack(case)
    if (device.f64 or element ~= "f64") and (n == 1 or numpy.takes(device, n, 1)) then
      it(
        ("convolves %s[%s] with [%s] as SciPy does"):format(
          element,
          table.concat(shape, "]["),
          table.concat(taps, "][")
        ),
        function()
          math.randomseed(n)
          local weights = numpy.operand(device, element == "u8" and "f32" or element, taps, "dense")
          convolves(numpy.operand(device, element, shape, "dense"), weights, size, edge)
        end
      )
    end
  end

  it("convolves seeded views as SciPy does", function()
    for n = 1, count do
      math.randomseed(1000 * sweep.seed + n)
      local shape, size, taps = numpy.shape(numpy.most(device, 20000)), SIZES[math.random(3)], {}
      for d = 1, math.random(#shape) do
        taps[d] = math.random(size == "valid" and math.min(shape[d], 40) or d > 2 and 2 or 9)
      end
      local a = numpy.operand(device, ({ "f32", "u8", "i16" })[math.random(3)], shape)
      convolves(a, numpy.operand(device, "f32", taps), size, EDGES[math.random(4)])
    end
  end)

  it("takes a table of weights, anew at each call", function()
    local a = device:buffer("f32", { 1, 2, 3 })
    assert.same({ 2, 5, 8, 3 }, a:convolve({ 2, 1 }, { size = "full" }):totable())
    assert.same({ 1, 4, 7, 6 }, a:convolve({ 1, 2 }, { size = "full" }):totable())
  end)

  for index, filter in ipairs { "linear", "cubic", "nearest" } do
    it("resizes seeded views with Pillow's " .. filter .. " filter", function()
      local most = device.name:find "Oclgrind" and 12 or 60
      for n = 1, count do
        math.randomseed(1000 * sweep.seed + 3 * n + index)
        local shape = { math.random(most), math.random(most), n % 3 > 0 and math.random(4) or nil }
        local element = (n + index + sweep.seed) % 2 == 0 and "u8" or "f32"
        local a = numpy.operand(device, element, shape, count == 1 and "dense" or nil, function()
          return element == "u8" and math.random(0, 255) or math.random() * 20
        end)
        resizes(a, math.random(most), math.random(most), filter)
      end
    end)
  end
end, devices.once_if_sanitized)

local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local need = require "spec.support.need"
local numpy = require "spec.array.numpy"
local sweep = require "spec.support.sweep"

local KINDS = { "fft", "ifft", "rfft", "irfft" }

-- An error spreads over the whole result, so it is measured against the largest element.
local function agree(a, kind, dimensions, length)
  local arguments, axes = { table.unpack(dimensions) }, {}
  arguments[#arguments + 1] = length and { length = length }
  for index, d in ipairs(dimensions[1] and dimensions or { -1 }) do
    axes[index] = d > 0 and d - 1 or d
  end
  local got = a[kind](a, table.unpack(arguments))
  local source = ("axes = [%s]; s = [a.shape[k] for k in axes]; s[-1] = %s; "):format(
    table.concat(axes, ", "),
    length or kind == "irfft" and "2 * s[-1] - 2" or "s[-1]"
  ) .. ("want = np.fft.%sn(wide(a), s, axes); "):format(kind)
  source = source
    .. "got.shape == want.shape and abs(got - want).max() / max(abs(want).max(), 1e-30) + 1e-300"
  local difference = numpy.evaluate(source, { a = a, got = got })[1].values[1]
  local most = (got.type == "c128" or got.type == "f64") and 1e-14 or 4e-6
  local label = ("%s of %s%s over %s"):format(kind, a.type, a.shape, table.concat(axes, " "))
  assert(difference > 0 and difference < most, ("%s to %s: %s"):format(label, length, difference))
  assert.is_true(got.dense)
end

describe("a Fourier transform", function()
  it("gives the complex type of its source, and irfft the real one", function()
    for element, wanted in pairs { u8 = "c64", f16 = "c64", bool = "c64", i32 = "c128", f64 = "c128" } do
      assert.equal(wanted, gpu.buffer(element, 0, 4):fft().type)
    end
    assert.equal(
      "f32[0][6] f64[0][7]",
      ("%s %s"):format(
        tostring(gpu.buffer("c64", 0, 4):irfft()):match "%S+",
        tostring(gpu.buffer("c128", 0, 4):irfft { length = 7 }):match "%S+"
      )
    )
    assert.same({ 0, 0 }, gpu.buffer("c64", 0):irfft({ length = 2 }):totable())
  end)

  it("says what is wrong with its arguments", function()
    local x, z = gpu.buffer("f32", 2, 4), gpu.buffer("c64", 1)
    check.raises("got 8; a length goes in a table", x.fft, x, 8)
    check.raises("dimension 2 is given twice", x.fft, x, 2, -1)
    check.raises("unknown option 'norm'", x.ifft, x, { norm = "ortho" })
    check.raises("a length of at least 1 expected, got 2.5", x.fft, x, { length = 2.5 })
    check.raises("a length of at least 1 expected, got 0", x.fft, x, { length = 0 })
    check.raises("use fft, or take real()", z.rfft, z)
    check.raises("no points to transform along dimension 1; give a length", z.irfft, z)
    check.raises("no points to transform", x.fft, gpu.buffer("f32", 0))
    check.raises("out of memory", x.fft, x, { length = 1 << 50 })
  end)

  it("raises in a gradient that it would lose", function()
    check.raises(
      "rfft would lose the derivative",
      gpu.grad(function(x)
        return x:rfft():abs():sum()
      end),
      gpu.buffer("f32", 4)
    )
  end)
end)

-- Each has a schedule of its own: the type, the kind, the dimensions, and the shape.
local SCHEDULES = {
  { "c64", "fft", {}, { 3, 64 } },
  { "f32", "rfft", {}, { 2, 105 } },
  { "c64", "irfft", {}, { 3, 12 } },
  { "c128", "ifft", { 2 }, { 2, 24, 3 } },
  { "u8", "rfft", { 1, 2 }, { 4, 6, 3 } },
  { "c64", "ifft", {}, { 8192 } },
  { "f64", "fft", { 2 }, { 2, 37, 2 } },
  { "c64", "irfft", { 2, 1 }, { 5, 4 } },
  { "f32", "rfft", { 1 }, { 1000, 2 } },
  { "c64", "fft", { 1, 2 }, { 1, 2 } },
  { "c64", "irfft", {}, { 3001 } },
  { "f32", "rfft", { 2 }, { 2, 11 * 13, 3 } },
  { "c128", "ifft", {}, { 3, 2 * 31 } },
}

devices.each(function(device)
  local is_card = devices.is_card(device)

  for n, case in ipairs(SCHEDULES) do
    local element, kind, dimensions, shape = table.unpack(case)
    local is_wide = element == "f64" or element == "c128"
    if (device.f64 or not is_wide) and (n == 1 or numpy.takes(device, n, 1)) then
      it(
        ("%s of %s[%s] agrees with NumPy"):format(kind, element, table.concat(shape, "][")),
        function()
          math.randomseed(n)
          agree(numpy.operand(device, element, shape, "dense"), kind, dimensions)
        end
      )
    end
  end

  it("transforms many tiny rows, and many long columns", function()
    need(is_card, "a card", true)
    gpu.randomseed(1)
    local a = device:normal("f32", 1 << 18, 3, 3)
    agree(a, "rfft", {})
    agree(a, "ifft", { 1 })
    agree(a:rfft(1), "irfft", { 1 })
  end)

  it("transforms seeded views over seeded dimensions as NumPy does", function()
    local elements =
      { "f32", "c64", "f16", "i16", device.f64 and "f64" or nil, device.f64 and "c128" or nil }
    local count = tonumber(os.getenv "GPU_FOURIER_CASES") or is_card and 24 or sweep.size(1, 2)
    for n = 1, count do
      math.randomseed(1000 * sweep.seed + n)
      local element, kind = elements[math.random(#elements)], KINDS[math.random(#KINDS)]
      local shape, dimensions = numpy.shape(numpy.most(device, 50000)), {}
      for d = 1, #shape do
        if math.random(2) == 1 then
          table.insert(dimensions, math.random(#dimensions + 1), d)
        end
      end
      local final = shape[dimensions[#dimensions] or #shape]
      local length = (final == 1 or math.random(3) == 1) and math.random(2 * final + 1) or nil
      kind = kind == "rfft" and element:find "^c" and "irfft" or kind
      agree(numpy.operand(device, element, shape), kind, dimensions, length)
    end
  end)

  it("transforms in a fused call and in a recording", function()
    local x = device:buffer("c64", 3, 64):fill(1)
    local step = gpu.fuse(function()
      return (x * 2):fft():real() + 1
    end)
    assert.same({ 129, 1 }, step()[2]:sub(1, 2):totable())
    local target = device:buffer("f32", 3, 64)
    local recording = device:record(function()
      target:write(step())
    end)
    x:fill(2)
    recording()
    assert.same({ 257, 1 }, target[3]:sub(1, 2):totable())
  end)
end, devices.once_if_sanitized)

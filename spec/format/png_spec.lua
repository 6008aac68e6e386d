local builder = require "spec.format.png_builder"
local files = require "spec.format.files"
local gpu = require "gpu"

local chunk = builder.chunk

local function grid(height, width, pixel_at)
  local rows = {}
  for y = 1, height do
    rows[y] = {}
    for x = 1, width do
      rows[y][x] = pixel_at(y, x)
    end
  end
  return rows
end

local function random_pixels(height, width, channels, depth)
  return grid(height, width, function()
    local pixel = {}
    for channel = 1, channels do
      pixel[channel] = math.random(0, (1 << depth) - 1)
    end
    return pixel
  end)
end

local function map(pixels, change)
  return grid(#pixels, #pixels[1], function(y, x)
    return change(table.unpack(pixels[y][x]))
  end)
end

describe("a PNG file", function()
  local folder = files.folder(before_each, after_each)

  before_each(function()
    math.randomseed(2083)
  end)

  local function expect(picture, expected)
    local loaded = assert(folder:load("picture.png", builder.file(picture)))
    assert.equal(picture.depth == 16 and "u16" or "u8", loaded.type)
    assert.same(expected, loaded:totable())
  end

  local function small(chunks)
    local pixels = random_pixels(3, 4, 3, 8)
    return { pixels = pixels, depth = 8, color_type = builder.RGB, chunks = chunks }
  end

  for _, interlaced in ipairs { false, true } do
    -- Below 8 x 8, some passes of an interlaced picture are empty.
    local function each_size(color_type, channels, depth, check)
      for _, size in ipairs { { 1, 1 }, { 2, 3 }, { 11, 13 } } do
        local pixels = random_pixels(size[1], size[2], channels, depth)
        check { pixels = pixels, depth = depth, color_type = color_type, interlaced = interlaced }
      end
    end

    describe(interlaced and "that is interlaced" or "that is not interlaced", function()
      for _, depth in ipairs { 1, 2, 4, 8, 16 } do
        local highest = depth == 16 and 65535 or 255
        local scale = highest // ((1 << depth) - 1)

        it(("loads %d-bit gray, scaled to whole bytes"):format(depth), function()
          each_size(builder.GRAY, 1, depth, function(picture)
            local expected = map(picture.pixels, function(gray)
              return { gray * scale }
            end)
            expect(picture, expected)
          end)
        end)

        it(("loads %d-bit gray with tRNS as alpha"):format(depth), function()
          each_size(builder.GRAY, 1, depth, function(picture)
            local clear = picture.pixels[1][1][1]
            picture.chunks = chunk("tRNS", (">I2"):pack(clear))
            local expected = map(picture.pixels, function(gray)
              return { gray * scale, gray == clear and 0 or highest }
            end)
            expect(picture, expected)
          end)
        end)
      end

      for _, depth in ipairs { 1, 2, 4, 8 } do
        for _, alphas in ipairs { "", "\7" } do
          it(("expands a %d-bit palette, with %d tRNS entries"):format(depth, #alphas), function()
            local colors, palette = random_pixels(1, 1 << depth, 3, 8)[1], ""
            for _, color in ipairs(colors) do
              palette = palette .. string.char(table.unpack(color))
            end
            each_size(builder.PALETTE, 1, depth, function(picture)
              picture.chunks = chunk("PLTE", palette)
                .. (#alphas > 0 and chunk("tRNS", alphas) or "")
              local expected = map(picture.pixels, function(index)
                local red, green, blue = table.unpack(colors[index + 1])
                return { red, green, blue, #alphas > 0 and (alphas:byte(index + 1) or 255) or nil }
              end)
              expect(picture, expected)
            end)
          end)
        end
      end

      for _, depth in ipairs { 8, 16 } do
        for index, name in ipairs { "GRAY_ALPHA", "RGB", "RGBA" } do
          it(("loads %d-bit %s"):format(depth, name), function()
            each_size(builder[name], index + 1, depth, function(picture)
              expect(picture, picture.pixels)
            end)
          end)
        end

        it(("loads %d-bit RGB with tRNS as alpha"):format(depth), function()
          each_size(builder.RGB, 3, depth, function(picture)
            local clear = (">I2I2I2"):pack(table.unpack(picture.pixels[1][1]))
            picture.chunks = chunk("tRNS", clear)
            local expected = map(picture.pixels, function(red, green, blue)
              local is_clear = (">I2I2I2"):pack(red, green, blue) == clear
              return { red, green, blue, is_clear and 0 or (1 << depth) - 1 }
            end)
            expect(picture, expected)
          end)
        end)
      end
    end)
  end

  it("keeps its samples whatever gamma, background and significant bits it states", function()
    local picture = small(
      chunk("gAMA", (">I4"):pack(100000))
        .. chunk("sBIT", "\5\5\5")
        .. chunk("bKGD", (">I2I2I2"):pack(1, 2, 3))
    )
    expect(picture, picture.pixels)
  end)

  it("may hold more metadata than libpng takes by default", function()
    local picture = small(chunk("tEXt", "Comment\0" .. ("x"):rep(8000001)))
    expect(picture, picture.pixels)
  end)

  it("may be wider or higher than libpng's default limit of a million", function()
    local samples = ("\1\2\3"):rep(333334)
    for _, shape in ipairs { { 1, #samples, 1 }, { #samples, 1, 1 } } do
      assert(gpu.frombytes("u8", samples, table.unpack(shape)):save(folder:path "long.png"))
      local loaded = assert(gpu.load(folder:path "long.png"))
      assert.same(shape, files.shape(loaded))
      assert.is_true(loaded:tobytes() == samples)
    end
  end)

  it("loads as Pillow wrote it, with every filter that Pillow chooses", function()
    folder:python [[
import numpy
from PIL import Image
y, x = numpy.mgrid[:61, :83]
noise = numpy.random.RandomState(1).randint(0, 9, (61, 83))
rgba = numpy.dstack([3 * x, 4 * y + noise, x * y // 20, 255 - x - y]).astype("u1")
picture = Image.fromarray(rgba)
for mode in "1", "L", "LA", "RGB", "RGBA", "P":
    stored = picture.convert("RGB").convert(mode) if mode in "1P" else picture.convert(mode)
    stored.save(mode + ".png", optimize=True)
    open(mode, "wb").write(stored.convert({"1": "L", "P": "RGB"}.get(mode, mode)).tobytes())
deep = (x * 700 + y + noise).astype("<u2")
Image.frombytes("I;16", (83, 61), deep.tobytes()).save("deep.png")
deep.astype("=u2").tofile("deep")
]]
    for name, channels in pairs { ["1"] = 1, L = 1, LA = 2, RGB = 3, RGBA = 4, P = 3, deep = 1 } do
      local loaded = assert(gpu.load(folder:path(name .. ".png")))
      assert.same({ 61, 83, channels }, files.shape(loaded), name)
      assert.is_true(folder:read(name) == loaded:tobytes(), name)
    end
  end)

  it("is read by Pillow as it was saved", function()
    local samples = files.random_bytes(7 * 9 * 4)
    folder:write("samples", samples)
    local function save(name, element, size, ...)
      assert(gpu.frombytes(element, samples:sub(1, 63 * size), 7, 9, ...):save(folder:path(name)))
    end
    save("flat.png", "u8", 1)
    save("deep.png", "u16", 2)
    for channels, mode in ipairs { "L", "LA", "RGB", "RGBA" } do
      save(mode .. ".png", "u8", channels, channels)
    end
    folder:python [[
import numpy
from PIL import Image
samples = open("samples", "rb").read()
for name, mode in ("flat", "L"), ("L", "L"), ("LA", "LA"), ("RGB", "RGB"), ("RGBA", "RGBA"):
    picture = Image.open(name + ".png")
    assert (picture.mode, picture.size) == (mode, (9, 7)), name
    assert picture.tobytes() == samples[:63 * len(mode)], name
assert numpy.array(Image.open("deep.png")).astype("=u2").tobytes() == samples[:126]
]]
  end)

  it("holds what was saved, for random types and shapes", function()
    for _ = 1, 40 do
      local size, shape = math.random(2), { math.random(40), math.random(40), math.random(4) }
      local samples = files.random_bytes(size * shape[1] * shape[2] * shape[3])
      local saved = gpu.frombytes(size == 1 and "u8" or "u16", samples, table.unpack(shape))
      assert(saved:save(folder:path "random.png"))
      local loaded = assert(gpu.load(folder:path "random.png"))
      assert.same(
        { saved.type, shape, samples },
        { loaded.type, files.shape(loaded), loaded:tobytes() }
      )
    end
  end)

  it("is refused when it is cut anywhere", function()
    local whole = builder.file(small())
    for length = #builder.SIGNATURE, #whole - 1 do
      folder:refuses("cut.png", whole:sub(1, length), "truncated")
    end
  end)

  it("is refused when any one bit is wrong", function()
    local whole = builder.file(small(chunk("tRNS", (">I2I2I2"):pack(1, 2, 3))))
    for i = 1, #whole do
      local byte = string.char(whole:byte(i) ~ 1 << math.random(0, 7))
      folder:refuses("wrong.png", whole:sub(1, i - 1) .. byte .. whole:sub(i + 1), "")
    end
  end)

  local function claiming(width, height)
    return builder.header(width, height, 16, builder.RGBA)
      .. chunk("IDAT", builder.deflate "\0\0\0")
      .. chunk("IEND", "")
  end

  it("is refused when its data ends before its last row", function()
    folder:refuses("short.png", claiming(4, 4), "damaged")
  end)

  it("is refused past 2^30 pixels", function()
    folder:refuses("huge.png", claiming(1 << 15, (1 << 15) + 1), "limit of 2^30 pixels")
    folder:refuses("huge.png", claiming((1 << 31) - 1, (1 << 31) - 1), "limit of 2^30 pixels")
  end)

  it("is refused before memory is taken when it is too short for its size", function()
    folder:refuses("tiny.png", claiming(1 << 15, 1 << 15), "too short to hold 32768 x 32768")
    folder:refuses("tiny.png", claiming(1 << 30, 1), "too short to hold")
  end)

  it("loads when it is compressed as far as zlib goes", function()
    assert(gpu.buffer("u8", 3000, 3000):save(folder:path "blank.png"))
    assert.is_true(3000 * 3000 / #folder:read "blank.png" > 1000)
    assert.same({ 3000, 3000, 1 }, files.shape(assert(gpu.load(folder:path "blank.png"))))
  end)

  it("makes libpng print nothing, for a warning or for an error", function()
    folder:write("warning.png", builder.file(small(chunk("PLTE", "\1"))))
    folder:write("error.png", claiming(4, 4))
    local output = folder:lua [[
      local gpu = require "gpu"
      assert(gpu.load "warning.png")
      assert(not gpu.load "error.png")
    ]]
    assert.equal("", output)
  end)

  it("cannot be made of floats, nor of a shape that is no picture", function()
    local function refused(reason, ...)
      local buffer = gpu.buffer(...)
      local ok, message = pcall(buffer.save, buffer, folder:path "refused.png")
      assert.is_false(ok)
      assert.matches(reason, message, 1, true)
      assert.same({}, folder:list())
    end
    refused("convert", "f32", 2, 2)
    refused("convert", "i16", 2, 2)
    refused("[height][width]", "u8", 4)
    refused("1 to 4 channels", "u8", 2, 2, 5)
    refused("[height][width]", "u8", 2, 2, 2, 2)
    refused("at least one pixel", "u8", 0, 2)
  end)
end)

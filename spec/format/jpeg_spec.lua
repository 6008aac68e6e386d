local check = require "spec.support.check"
local files = require "spec.format.files"
local gpu = require "gpu"
local need = require "spec.support.need"

local PICTURE = [[
import numpy as np
from PIL import Image, ImageOps
y, x = np.mgrid[:37, :51]
noise = np.random.default_rng(5).integers(0, 20, (37, 51, 3))
picture = Image.fromarray((np.stack([4 * x, 6 * y, 2 * (x + y)], 2) + noise).astype("u1"))
def write(name, source, **options):
    source.save(name + ".jpg", **options)
    read = ImageOps.exif_transpose(Image.open(name + ".jpg"))
    np.save(name, np.atleast_3d(np.asarray(read.convert("L" if read.mode == "L" else "RGB"))))
]]

local function largest_difference(a, b)
  assert.same({ a.type, files.shape(a) }, { b.type, files.shape(b) })
  local first, second, largest = a:tobytes(), b:tobytes(), 0
  for i = 1, #first do
    largest = math.max(largest, math.abs(first:byte(i) - second:byte(i)))
  end
  return largest
end

describe("a JPEG file", function()
  local folder = files.folder(before_each, after_each)

  before_each(function()
    local dot = gpu.buffer("u8", 1, 1)
    need(pcall(dot.encode, dot, "jpg"), "TurboJPEG")
  end)

  local function agrees(name, most)
    local got, want =
      assert(gpu.load(folder:path(name .. ".jpg"))), gpu.load(folder:path(name .. ".npy"))
    assert.is_true(largest_difference(got, want) <= (most or 0), name)
  end

  it("loads as in Pillow: gray, progressive, subsampled and CMYK", function()
    folder:python(PICTURE .. [[
write("gray", picture.convert("L"))
write("progressive", picture, progressive=True, optimize=True)
for subsampling in range(3): write("sub%d" % subsampling, picture, subsampling=subsampling)
inks = np.concatenate([np.asarray(picture), np.asarray(picture)[::-1, :, :1] // 2], 2)
write("cmyk", Image.frombytes("CMYK", picture.size, inks.tobytes()))
]])
    for _, name in ipairs { "gray", "progressive", "sub0", "sub1", "sub2" } do
      agrees(name)
    end
    agrees("cmyk", 1)
  end)

  -- Pillow writes no other sampling. Blocks that are all alike can be read under any, though.
  it("loads with 4:4:0, 4:1:1 and 4:1:0 sampling", function()
    folder:python(PICTURE .. [[
for factors, name, size in (0x12, "440", (8, 16)), (0x41, "411", (32, 8)), (0x42, "410", (32, 16)):
    blocks = (factors >> 4) * (factors & 15)
    frame = b"\xff\xc0\0\x11\x08" + bytes([0, size[1], 0, size[0], 3, 1, factors, 0, 2, 0x11, 0, 3, 0x11, 0])
    codes = lambda kind, symbols: b"\xff\xc4\0" + bytes([19 + len(symbols), kind, 0, len(symbols)] + [0] * 14 + symbols)
    bits = "".join("01" + format(32 + 3 * n, "06b") + "00" for n in range(blocks + 2))
    bits += "1" * (-len(bits) % 8)
    data = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    open(name + ".jpg", "wb").write(b"\xff\xd8\xff\xdb\0\x43\0" + b"\2" * 64 + frame + codes(0, [0, 6]) + codes(16, [0])
        + b"\xff\xda\0\x0c\3\1\0\2\0\3\0\0\x3f\0" + data + b"\xff\xd9")
    np.save(name, np.asarray(Image.open(name + ".jpg")))
]])
    for _, name in ipairs { "440", "411", "410" } do
      agrees(name)
    end
  end)

  it("is turned upright from all eight orientations, in both byte orders", function()
    folder:python(PICTURE .. [[
import struct
for n in range(10):
    mark, order = (b"II*\0", "<") if n % 3 else (b"MM\0*", ">")
    tags = struct.pack(order + "IHHHII" + "HHIHHI", 8, 2, 0x100, 4, 1, 51, 0x112, 3, 1, n, 0, 0)
    write("turned%d" % n, picture.convert("L") if n == 6 else picture, exif=b"Exif\0\0" + mark + tags)
]])
    for n = 0, 9 do
      agrees("turned" .. n)
    end
  end)

  it("is read by Pillow as well as Pillow's own of that quality", function()
    folder:python(PICTURE .. 'np.save("source", np.asarray(picture))')
    local source = gpu.load(folder:path "source.npy")
    assert(source:save(folder:path "low.JPEG", { quality = 30 }))
    assert(gpu.save(folder:path "usual.jpg", source))
    folder:write("gray.jpg", source[{ {}, {}, 2 }]:encode("jpeg", { quality = 100 }))
    folder:python(PICTURE .. [[
for name, source, quality in ("low.JPEG", picture, 30), ("usual.jpg", picture, 90), ("gray.jpg", picture.split()[1], 100):
    source.save("theirs.jpg", quality=quality)
    assert np.array_equal(Image.open(name), Image.open("theirs.jpg")), name
]])
  end)

  it("is refused if it is cut short or lies, and loads with harmless faults", function()
    local file = gpu.frombytes("u8", files.random_bytes(16 * 24 * 3), 16, 24, 3):encode "jpg"
    for length = 0, #file - 1, 7 do
      assert.is_nil((gpu.decode(file:sub(1, length))))
    end
    local frame = file:find "\xff\xc0"
    local function changed(offset, bytes)
      return file:sub(1, frame + offset - 1) .. bytes .. file:sub(frame + offset + #bytes)
    end
    folder:refuses("a.jpg", changed(5, "\xff\0\xff\0"), "past the limit of 2^30 pixels")
    folder:refuses("a.jpg", changed(5, "\x70\0\x70\0"), "too short to hold 28672 x 28672 pixels")
    folder:refuses("a.jpg", changed(5, "\0\x40"), "the picture is damaged")
    folder:refuses("a.jpg", changed(4, "\12"), "12 bits a sample")
    folder:refuses("a.jpg", changed(1, "\xc3"), "lossless")
    local padded = file:sub(1, frame - 1) .. "junk" .. file:sub(frame) .. "a video follows"
    assert.equal(assert(gpu.decode(file)):tobytes(), assert(gpu.decode(padded)):tobytes())
    assert.is_nil((gpu.decode(padded:sub(1, #file - 100) .. "\xff\xd9")))
  end)

  it("says what it cannot hold", function()
    local b = gpu.buffer("u8", 2, 2, 3)
    check.raises("a JPEG holds u8, not f32", b.encode, gpu.buffer("f32", 2, 2), "jpg")
    check.raises("slice off any alpha", b.encode, gpu.buffer("u8", 2, 2, 4), "jpg")
    check.raises("at most 65,500 pixels", b.encode, gpu.buffer("u8", 1, 65501), "jpg")
    check.raises("a quality from 1 to 100 expected, got 0.9", b.encode, b, "jpg", { quality = 0.9 })
    check.raises("options go in a table", b.encode, b, "jpg", 90)
    check.raises("only a JPEG has a quality", b.encode, b, "png", { quality = 90 })
    check.raises('"png" or "jpg" expected, got "gif"', b.encode, b, "gif")
  end)
end)

describe("encode and decode", function()
  local folder = files.folder(before_each, after_each)

  it("give and take the bytes of a file", function()
    local b = gpu.frombytes("u16", files.random_bytes(60), 3, 5, 2):flip(2)
    for _, format in ipairs { "npy", ".PNG" } do
      assert(b:save(folder:path("a." .. format)))
      assert.equal(folder:read("a." .. format), b:encode(format))
      assert.equal(b:tobytes(), assert(gpu.device():decode(b:encode(format))):tobytes())
    end
    assert.same({ nil, "the file is truncated" }, { gpu.decode(b:encode("png"):sub(1, 60)) })
  end)

  it("pack a large PNG about as well as Pillow does, whatever is in it", function()
    folder:python [[
import numpy as np
random = np.random.default_rng(1)
y, x = np.mgrid[:600, :700]
np.save("photograph", (np.stack([x / 4, y / 3, (x + y) / 7], 2) + random.normal(20, 3, (600, 700, 3))).astype("u1"))
np.save("pattern", np.tile(random.integers(0, 256, (600, 35, 3), "u1"), (1, 20, 1)))
]]
    for _, name in ipairs { "photograph", "pattern" } do
      assert(gpu.load(folder:path(name .. ".npy")):save(folder:path(name .. ".png")))
    end
    folder:python [[
import numpy as np, os
from PIL import Image
for name in "photograph", "pattern":
    Image.fromarray(np.load(name + ".npy")).save("theirs.png")
    assert np.array_equal(Image.open(name + ".png"), np.load(name + ".npy"))
    assert os.path.getsize(name + ".png") <= 1.1 * os.path.getsize("theirs.png"), name
]]
  end)
end)

local files = require "spec.format.files"
local gpu = require "gpu"

local TYPES = { "f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64" }

local function size_of(element)
  return tonumber(element:sub(2)) // 8
end

local function npy(header, data, version)
  local prefix = version and ("<BBs4"):pack(version, 0, header) or ("<BBs2"):pack(1, 0, header)
  return "\x93NUMPY" .. prefix .. (data or "")
end

local function dictionary(descr, shape)
  return ("{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n"):format(descr, shape)
end

describe("a .npy file", function()
  local folder = files.folder(before_each, after_each)

  before_each(function()
    math.randomseed(1993)
  end)

  it("loads as NumPy wrote it, in every type, version, byte order and element order", function()
    folder:python [[
import itertools, numpy
for code in "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split():
    name = code[0] + str(8 * int(code[1]))
    noise = numpy.random.RandomState(3).bytes(13 * 17 * 21 * int(code[1]))
    open(name, "wb").write(noise)
    native = numpy.frombuffer(noise, code).reshape(13, 17, 21)
    swapped = native.byteswap().view(native.dtype.newbyteorder())
    for version, swap, order in itertools.product((1, 2, 3), (0, 1), "CF"):
        with open(f"{name}-{version}{swap}{order}.npy", "wb") as file:
            array = numpy.array(swapped if swap else native, order=order)
            numpy.lib.format.write_array(file, array, version=(version, 0))
]]
    for _, element in ipairs(TYPES) do
      for variant in ("10C 10F 11C 11F 20C 20F 21C 21F 30C 30F 31C 31F"):gmatch "%S+" do
        local name = ("%s-%s.npy"):format(element, variant)
        local loaded = assert(gpu.load(folder:path(name)))
        assert.same({ element, { 13, 17, 21 } }, { loaded.type, files.shape(loaded) }, name)
        assert.is_true(folder:read(element) == loaded:tobytes(), name)
      end
    end
  end)

  it("holds bool as NumPy's bool, which a picture cannot", function()
    local flags = gpu.frombytes("bool", "\0\1\7\0", 2, 2)
    assert(flags:save(folder:path "flags.npy"))
    folder:python [[
import numpy
flags = numpy.load("flags.npy")
assert flags.dtype == bool and flags.shape == (2, 2) and list(flags.tobytes()) == [0, 1, 1, 0]
]]
    assert.equal("u8", gpu.load(folder:path "flags.npy").type)
    assert.error_matches(function()
      flags:save(folder:path "flags.png")
    end, "a picture holds u8 or u16, not bool")
  end)

  it("holds complex numbers in either byte order, and has no bf16", function()
    folder:python [[
import numpy
for code in ("<c8", ">c8", "<c16", ">c16"):
    name = ("big" if code[0] == ">" else "little") + str(8 * int(code[2:]))
    numpy.save(name, numpy.array(((1 + 2j, 3), (-4j, 0.5 - 6j)), code, order="F"))
]]
    local z = gpu.complex
    for _, name in ipairs { "little64", "big64", "little128", "big128" } do
      local loaded = assert(gpu.load(folder:path(name .. ".npy")))
      assert.equal("c" .. name:match "%d+", loaded.type)
      assert.same({ { z(1, 2), z(3, 0) }, { z(0, -4), z(0.5, -6) } }, loaded:totable())
      assert(loaded:save(folder:path(loaded.type .. ".npy")))
    end
    folder:python [[
import numpy
for name, code in (("c64", "c8"), ("c128", "c16")):
    saved = numpy.load(name + ".npy")
    assert saved.dtype == code and saved.tolist() == [ [1 + 2j, 3], [-4j, 0.5 - 6j] ]
]]
    for name, reason in pairs { npy = "has no bf16; convert", png = "u8 or u16, not bf16" } do
      assert.error_matches(function()
        gpu.buffer("bf16", 2, 2):save(folder:path("halves." .. name))
      end, reason)
    end
  end)

  it("gives booleans as u8, a scalar as one element, and empty and 8-dimensional arrays", function()
    folder:python [[
import numpy
numpy.save("flags", numpy.array([True, False, True]))
numpy.save("scalar", numpy.float64(2.5))
numpy.save("empty", numpy.zeros((3, 0), "f4"))
deep = numpy.arange(48, dtype="u1").reshape(2, 1, 3, 1, 2, 2, 1, 2)
numpy.save("deep", numpy.asfortranarray(deep))
]]
    local flags = assert(gpu.load(folder:path "flags.npy"))
    assert.same({ "u8", { 1, 0, 1 } }, { flags.type, flags:totable() })
    assert.same({ 2.5 }, assert(gpu.load(folder:path "scalar.npy")):totable())
    assert.same({ 3, 0 }, files.shape(assert(gpu.load(folder:path "empty.npy"))))
    local deep = assert(gpu.load(folder:path "deep.npy"))
    assert.same({ 2, 1, 3, 1, 2, 2, 1, 2 }, files.shape(deep))
    for i, value in ipairs(deep:reshape(48):totable()) do
      assert.equal(i - 1, value)
    end
  end)

  it("is refused by name when NumPy wrote a kind that buffers lack", function()
    folder:python [[
import numpy
numpy.save("complex", numpy.zeros(2, numpy.clongdouble))
numpy.save("structured", numpy.zeros(2, [("x", "f4"), ("y", "i4")]))
numpy.save("string", numpy.array(["ab"]))
numpy.save("object", numpy.array([None]))
numpy.save("datetime", numpy.zeros(2, "M8[ns]"))
]]
    for _, kind in ipairs { "complex", "structured", "string", "object", "datetime" } do
      folder:refuses("other.npy", folder:read(kind .. ".npy"), kind .. " arrays")
    end
  end)

  it("is read by NumPy as it was saved, with its data aligned", function()
    for _, element in ipairs(TYPES) do
      local bytes = files.random_bytes(6 * size_of(element))
      folder:write(element, bytes)
      assert(gpu.frombytes(element, bytes, 2, 3):save(folder:path(element .. ".npy")))
    end
    assert(gpu.buffer("i32", { 1, 2, 3, 4 }):sub(2, 3):save(folder:path "view.npy"))
    assert(gpu.buffer("f32", 0, 5):save(folder:path "empty.npy"))
    folder:python [[
import numpy
for code in "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split():
    name = code[0] + str(8 * int(code[1]))
    array = numpy.load(name + ".npy", mmap_mode="r")
    assert (array.dtype, array.shape, array.offset % 64) == (numpy.dtype(code), (2, 3), 0), name
    assert array.tobytes() == open(name, "rb").read(), name
assert numpy.load("view.npy").tolist() == [2, 3]
assert numpy.load("empty.npy").shape == (0, 5)
]]
  end)

  it("holds what was saved, for random types and shapes", function()
    for _ = 1, 100 do
      local element, shape, count = TYPES[math.random(#TYPES)], {}, 1
      for axis = 1, math.random(8) do
        shape[axis] = math.random(30) == 1 and 0 or math.random(3)
        count = count * shape[axis]
      end
      local bytes = files.random_bytes(count * size_of(element))
      assert(gpu.frombytes(element, bytes, table.unpack(shape)):save(folder:path "random.npy"))
      local loaded = assert(gpu.load(folder:path "random.npy"))
      assert.same({ element, shape, bytes }, { loaded.type, files.shape(loaded), loaded:tobytes() })
    end
  end)

  it("loads with a header as other writers spell it", function()
    for _, header in ipairs {
      "{'descr': '<i2', 'fortran_order': False, 'shape': (2L,), }   \n",
      '{"shape":(2,),"fortran_order":True,"descr":"<i2"}',
      " { 'descr' : '<i2' ,\n'fortran_order' : False , 'shape' : ( 2 , ) }\n",
    } do
      local loaded = assert(folder:load("other.npy", npy(header, ("<i2i2"):pack(5, -6))))
      assert.same({ 5, -6 }, loaded:totable())
    end
  end)

  it("gives the first array when several were written to it", function()
    local two = npy(dictionary("|u1", "(2,)"), "\1\2") .. npy(dictionary("|u1", "(1,)"), "\3")
    assert.same({ 1, 2 }, assert(folder:load("two.npy", two)):totable())
  end)

  it("is refused when its header is damaged", function()
    for _, header in ipairs {
      "",
      "{}",
      "{'descr': '<f4', 'shape': (1,)}",
      "{'descr': '<f4', 'fortran_order': 0, 'shape': (1,)}",
      "{'descr': '<f4' 'fortran_order': False, 'shape': (1,)}",
      "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), 'shape': (1,)}",
      "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), 'more': 1}",
      "{'descr': '<f4",
      dictionary("", "(1,)"),
      dictionary("<f4", "(-1,)"),
      dictionary("<f4", "(1.5,)"),
      dictionary("<f4", "(1 1)"),
      dictionary("<f4", "(1,)") .. "\0",
    } do
      folder:refuses("damaged.npy", npy(header, "1234"), "header is damaged")
    end
    folder:refuses("future.npy", npy(dictionary("<f4", "(1,)"), "1234", 4), "version 4.0")
  end)

  it("is refused when it is cut anywhere", function()
    local whole = npy(dictionary("<f4", "(2,)"), "12345678")
    for length = #"\x93NUMPY", #whole - 1 do
      folder:refuses("cut.npy", whole:sub(1, length), "truncated")
    end
  end)

  it("never gives more than it holds, whichever bytes of its header change", function()
    local whole = npy(dictionary("<i2", "(3, 4)"), ("x"):rep(24))
    for _ = 1, 500 do
      local i = math.random(#whole - 24)
      local byte = math.random(2) == 1 and math.random(0, 255) or whole:byte(math.random(#whole))
      local changed = whole:sub(1, i - 1) .. string.char(byte) .. whole:sub(i + 1)
      local loaded, reason = folder:load("changed.npy", changed)
      assert.is_true(loaded and loaded.bytes <= 24 or type(reason) == "string", changed)
    end
  end)

  it("is refused before memory is taken when it lacks the data that it claims", function()
    local claim = npy(dictionary("<f8", "(1000000, 1000000)"), "12345678")
    folder:refuses("claim.npy", claim, "8000000000000 bytes of data expected, got 8")
  end)

  it("is refused when its shape overflows or has more than 8 dimensions", function()
    folder:refuses("big.npy", npy(dictionary("<f4", "(4294967296, 4294967296)")), "too large")
    folder:refuses("big.npy", npy(dictionary("|u1", "(18446744073709551617,)"), "1"), "too large")
    local nine = npy(dictionary("|u1", "(1, 1, 1, 1, 1, 1, 1, 1, 1)"), "1")
    folder:refuses("deep.npy", nine, "more than 8 dimensions")
  end)

  it("may have a header of 64 KiB, and no more", function()
    local header = dictionary("|u1", "(1,)")
    header = header .. (" "):rep(65536 - #header)
    assert.same({ 9 }, assert(folder:load("long.npy", npy(header, "\9", 2))):totable())
    folder:refuses("long.npy", npy(header .. " ", "\9", 2), "64 KiB")
  end)
end)

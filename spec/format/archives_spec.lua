local check = require "spec.support.check"
local devices = require "spec.support.devices"
local files = require "spec.format.files"
local gpu = require "gpu"

local ODD_NAMES = { "été 写真", "../up", "a/b", 'say "so"\\', "", "x.npy", "😀\n" }

local function safetensors(header, data)
  return string.pack("<s8", header) .. (data or "")
end

local function entry(name, element, shape, first, last)
  return ('"%s":{"dtype":"%s","shape":[%s],"data_offsets":[%d,%d]}'):format(
    name,
    element,
    shape,
    first,
    last
  )
end

local function summary(buffer)
  return { buffer.type, files.shape(buffer), buffer:totable() }
end

local function sample()
  local buffers = {
    turned = gpu.buffer("f64", { { 1, 2, 3 }, { 4, 5, 6 } }):t(),
    flags = gpu.frombytes("bool", "\0\7\1"),
    empty = gpu.buffer("i16", 2, 0),
    waves = gpu.buffer("c64", { gpu.complex(1, -2) }),
  }
  for index, name in ipairs(ODD_NAMES) do
    buffers[name] = gpu.buffer("u8", { index })
  end
  return buffers
end

describe("a .npz file", function()
  local folder = files.folder(before_each, after_each)

  it("loads as NumPy and other tools write it", function()
    folder:python [=[
import io, numpy as np, zipfile
arrays = {"été 写真": np.asfortranarray(np.arange(6, dtype=">i4").reshape(2, 3)), "flags": np.array([True, False]),
          "scalar": np.float16(1.5), "empty": np.zeros((0, 3), "c16")}
np.savez("stored", **arrays)
np.savez_compressed("compressed", **arrays)
np.savez("none")
class Pipe(io.RawIOBase):
    def write(self, data): return out.write(data)
with open("streamed.npz", "wb") as out, zipfile.ZipFile(Pipe(), "w", zipfile.ZIP_DEFLATED) as archive:
    archive.comment = b"made through a pipe"
    archive.writestr("folder/", b"")
    for name, array in arrays.items():
        with archive.open(name + ".npy", "w") as member: np.save(member, array)
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 1
np.savez_compressed("zip64", **arrays)
]=]
    assert.truthy(folder:read("zip64.npz"):find "PK\6\6")
    for _, name in ipairs { "stored", "compressed", "streamed", "zip64" } do
      local found = {}
      for key, buffer in pairs(assert(gpu.load(folder:path(name .. ".npz")))) do
        found[key] = summary(buffer)
      end
      assert.same({
        ["été 写真"] = { "i32", { 2, 3 }, { { 0, 1, 2 }, { 3, 4, 5 } } },
        flags = { "bool", { 2 }, { true, false } },
        scalar = { "f16", { 1 }, { 1.5 } },
        empty = { "c128", { 0, 3 }, {} },
      }, found, name)
    end
    assert.same({}, gpu.load(folder:path "none.npz"))
  end)

  it("reads a name in zip's own code page", function()
    folder:python 'import numpy; numpy.savez("old", cafX=[1])'
    assert.equal(
      "café",
      (next(assert(gpu.decode((folder:read("old.npz"):gsub("cafX", "caf\x82"))))))
    )
  end)

  it("is read by NumPy and by unzip as it was saved", function()
    assert(gpu.save(folder:path "ours.npz", sample()))
    assert(gpu.save(folder:path "none.npz", {}))
    folder:python [=[
import numpy as np
a = np.load("ours.npz")
assert a.zip.testzip() is None and len(a.files) == 11 and np.load("none.npz").files == []
assert a["turned"].tolist() == [[1, 4], [2, 5], [3, 6]] and a["flags"].view("u1").tolist() == [0, 1, 1]
assert a["empty"].shape == (2, 0) and a["waves"].dtype == "c8" and a["waves"][0] == 1 - 2j
assert [a[name][0] for name in ("été 写真", "../up", "a/b", "😀\n")] == [1, 2, 3, 7]
]=]
    folder:run "! command -v unzip || unzip -tq ours.npz"
  end)

  it("is refused, by the array's name, if it is damaged or lies", function()
    folder:python [=[
import numpy as np, zipfile
np.savez("text", fine=[1], words=np.array(["ab"]))
np.savez("plain", a=np.arange(100, dtype="u1"))
np.savez_compressed("zeros", a=np.zeros(100000, "u1"))
with zipfile.ZipFile("other.zip", "w") as archive: archive.writestr("data.pkl", "no array")
for name, method, count in ("bzip", zipfile.ZIP_BZIP2, 1), ("twice", 0, 2):
    with zipfile.ZipFile(name + ".npz", "w", method) as archive:
        for _ in range(count): archive.writestr("a.npy", zipfile.ZipFile("plain.npz").read("a.npy"))
start = zipfile.ZipFile("plain.npz").read("a.npy")
with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.writestr("a.npy", start + bytes(10000000))
    archive.filelist[0].file_size = len(start)
]=]
    local function refuses(content, words)
      folder:refuses("bad.npz", content, words)
    end
    refuses(folder:read "text.npz", "array 'words': string arrays")
    refuses(folder:read "other.zip", "array 'data.pkl': not a .npy file")
    refuses(folder:read "bzip.npz", "method 12 is not supported")
    refuses(folder:read "twice.npz", "two arrays of that name")
    refuses(
      folder:read "bomb.npz",
      "array 'a': the archive is damaged (it unpacks to more than it says)"
    )
    local plain, zeros = folder:read "plain.npz", folder:read "zeros.npz"
    refuses(plain:gsub("\50\51\52", "\50\0\52"), "a checksum is wrong")
    local size = zeros:find "PK\1\2" + 24
    refuses(
      zeros:sub(1, size - 1) .. "\0\0\0\x7f" .. zeros:sub(size + 4),
      "too short for the sizes"
    )
    for length = 0, #plain - 1 do
      assert.is_nil((gpu.decode(plain:sub(1, length))))
    end
  end)
end)

describe("a .safetensors file", function()
  local folder = files.folder(before_each, after_each)

  it("loads with metadata, scalars, empty tensors, bf16 and escaped names", function()
    local loaded = assert(gpu.decode(safetensors("{" .. table.concat({
      entry("half", "BF16", "1, 2", 8, 12),
      '"__metadata__" : {"format":"pt", "note":"}\\""}',
      entry("\\u00e9\\ud83d\\ude00\\u0000\\/", "I64", "", 0, 8),
      entry("empty", "F32", "0,5", 8, 8),
      entry("flags", "BOOL", "2", 12, 14),
    }, ",\n") .. "}   ", string.pack("<i8I2I2BB", -5, 0x3fc0, 0xc000, 0, 1))))
    assert.same({ "bf16", { 1, 2 }, { { 1.5, -2 } } }, summary(loaded.half))
    assert.same({ "i64", { 1 }, { -5 } }, summary(loaded["é😀\0/"]))
    assert.same({ "f32", { 0, 5 }, {} }, summary(loaded.empty))
    assert.same({ "bool", { 2 }, { false, true } }, summary(loaded.flags))
    assert.is_nil(loaded.__metadata__)
    assert.same({}, gpu.decode(safetensors "{}"))
  end)

  it("is not taken for a .npz when its length starts with PK", function()
    local header = "{" .. entry("a", "U8", "1", 0, 1) .. "}"
    assert.equal(
      7,
      assert(gpu.decode(safetensors(header .. (" "):rep(0x4b50 - #header), "\7"))).a[1]
    )
  end)

  it("is saved as JSON that Python reads, with every array aligned", function()
    assert(gpu.save(folder:path "ours.safetensors", sample()))
    folder:python [=[
import json, numpy as np
data = open("ours.safetensors", "rb").read()
start = 8 + int.from_bytes(data[:8], "little")
header, end = json.loads(data[8:start]), 0
types = {"F64": "f8", "BOOL": "u1", "I16": "i2", "C64": "c8", "U8": "u1"}
a = {}
for name, about in header.items():
    first, last = about["data_offsets"]
    a[name] = np.frombuffer(data[start + first : start + last], types[about["dtype"]]).reshape(about["shape"])
    assert first == end and (start + first) % a[name].itemsize == 0
    end = last
assert start + end == len(data) and a["turned"].tolist() == [[1, 4], [2, 5], [3, 6]] and a["waves"][0] == 1 - 2j
assert a['say "so"\\'][0] == 4 and a["😀\n"][0] == 7 and a["flags"].tolist() == [0, 1, 1]
]=]
  end)

  it("is refused, by the array's name, if it is damaged or lies", function()
    local function refuses(words, data, ...)
      folder:refuses(
        "bad.safetensors",
        safetensors("{" .. table.concat({ ... }, ",") .. "}", data),
        words
      )
    end
    local one = entry("a", "U8", "1", 0, 1)
    refuses("array 'w': arrays of type 'F8_E4M3' are not", "1", entry("w", "F8_E4M3", "1", 0, 1))
    refuses("do not hold the 8 bytes of its shape", "1234", entry("a", "F32", "2", 0, 4))
    refuses("array 'a': the file is truncated", "1", entry("a", "U8", 1 << 40, 0, 1 << 40))
    refuses("shape is too large", "", entry("a", "U8", "4294967296,4294967296", 0, 0))
    refuses("more than 8 dimensions", "1", entry("a", "U8", "1,1,1,1,1,1,1,1,1", 0, 1))
    refuses("does not start where", "1", one, entry("b", "U8", "1", 0, 1))
    refuses("two arrays of that name", "12", one, entry("a", "U8", "1", 1, 2))
    refuses("1 bytes after its last array", "12", one)
    refuses("header is damaged", "1", entry("a", "U8", "-1", 0, 1))
    refuses("header is damaged", "", '"__metadata__":' .. ("["):rep(100000))
    folder:refuses("long.safetensors", string.pack("<i8", 100000001) .. "{}", "the limit is 100 MB")
    local many = check.list(65537, function(index)
      return entry(index, "U8", "0", 0, 0)
    end)
    refuses("past the limit of 65,536 arrays", "", table.concat(many, ","))
  end)
end)

describe("a table of buffers", function()
  local folder = files.folder(before_each, after_each)

  for _, name in ipairs { "all.npz", "all.safetensors" } do
    it("keeps its names and elements through " .. name, function()
      local buffers = sample()
      buffers["nul\0inside"] = gpu.pinned("i8", { -1 })
      assert(gpu.save(folder:path(name), buffers))
      local loaded = assert(gpu.load(folder:path(name)))
      for key, buffer in pairs(buffers) do
        assert.same(summary(buffer), summary(loaded[key]))
        loaded[key] = nil
      end
      assert.same({ {}, { name } }, { loaded, folder:list() })
    end)
  end

  it("says what a format cannot hold", function()
    local b, npz, tensors = gpu.buffer("u8", 1), folder:path "a.npz", folder:path "a.safetensors"
    check.raises("use gpu.save(path, { name = b })", b.save, b, npz)
    check.raises("a table needs .npz or .safetensors", gpu.save, folder:path "a.npy", { b = b })
    check.raises("names expected as keys, got a number", gpu.save, npz, { b })
    check.raises("buffer expected for 'layer', got table", gpu.save, npz, { layer = { b } })
    check.raises("array 'w': a .npy file has no bf16", gpu.save, npz, { w = gpu.buffer("bf16", 1) })
    check.raises(
      "array 'z': a .safetensors file has no c128",
      gpu.save,
      tensors,
      { z = gpu.buffer("c128", 1) }
    )
    check.raises("array 'caf\\xe9': a name must be UTF-8", gpu.save, tensors, { ["caf\xe9"] = b })
    check.raises("keeps that name for itself", gpu.save, tensors, { __metadata__ = b })
    assert.same({}, folder:list())
  end)

  devices.each(function(device)
    it("moves arrays of several pieces, in either order", function()
      folder:python [=[
import numpy as np
a = np.arange(4500 * 1001, dtype="i4").reshape(4500, 1001)
np.savez("large", rows=a.astype(">i4"), columns=np.asfortranarray(a))
]=]
      local loaded = assert(device:load(folder:path "large.npz"))
      assert(gpu.save(folder:path "large.safetensors", loaded))
      loaded = assert(device:load(folder:path "large.safetensors"))
      local want = device:range("i32", 0, 4500 * 1001 - 1):tobytes()
      assert.same({ 4500, 1001 }, files.shape(loaded.columns))
      assert.is_true(loaded.rows:tobytes() == want and loaded.columns:tobytes() == want)
    end)
  end, function(device)
    return not devices.is_simulated(device)
  end)
end)

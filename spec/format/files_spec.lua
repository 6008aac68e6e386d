local devices = require "spec.support.devices"
local files = require "spec.format.files"
local gpu = require "gpu"

describe("loading and saving", function()
  local folder = files.folder(before_each, after_each)
  local pixels = { { { 1, 2, 3 }, { 4, 5, 6 } } }

  devices.each(function(device)
    it("takes a buffer to a file and back to its device", function()
      for _, name in ipairs { "round.npy", "round.png" } do
        assert(device:buffer("u8", pixels):save(folder:path(name)))
        local loaded = assert(device:load(folder:path(name)))
        assert.equal(device.id, loaded.device.id)
        assert.same(pixels, loaded:totable())
      end
    end)
  end)

  it("takes paths with spaces, accents and percent signs, and extensions in any case", function()
    for _, name in ipairs { "été à 100%s.npy", "写真 1.PNG", "a.png.Npy" } do
      assert(gpu.buffer("u8", pixels):save(folder:path(name)))
      assert.same(pixels, assert(gpu.load(folder:path(name))):totable())
    end
    assert.equal("\x89PNG", folder:read("写真 1.PNG"):sub(1, 4))
    assert.equal("\x93NUMPY", folder:read("a.png.Npy"):sub(1, 6))
  end)

  it("tells the formats apart by content when it loads", function()
    assert(gpu.buffer("u8", pixels):save(folder:path "picture.png"))
    assert.same(pixels, assert(folder:load("picture.npy", folder:read "picture.png")):totable())
    folder:refuses(
      "text.png",
      "not a picture at all",
      "not a .npy, .npz, .safetensors, .png or .jpg file"
    )
    folder:refuses("empty.npy", "", "not a .npy, .npz, .safetensors, .png or .jpg file")
  end)

  it("gives nil and a reason for a path that cannot be opened", function()
    local function fails(path, result, reason)
      assert.is_nil(result)
      assert.equal(path .. ": ", reason:sub(1, #path + 2))
    end
    local missing, directory = folder:path "missing/a.npy", folder:path "."
    fails(missing, gpu.load(missing))
    fails(directory, gpu.load(directory))
    fails(missing, gpu.buffer("u8", 1):save(missing))
  end)

  it("raises for an extension that names no format", function()
    assert.error_matches(function()
      gpu.buffer("u8", pixels):save(folder:path "picture.gif")
    end, "must end in %.npy, %.npz, %.safetensors, %.png or %.jpg")
  end)

  for _, name in ipairs { "old.npy", "old.png", "old.jpg", "old.npz", "old.safetensors" } do
    it(("leaves %s intact when a save fails halfway"):format(name), function()
      local save = (name == "old.npz" or name == "old.safetensors")
          and 'require("gpu").save(%q, { buffer = buffer })'
        or "buffer:save %q"
      folder:write(name, "the old contents")
      local before = folder:read(name)
      -- Only the save is under the limit: drivers may write files of their own as they start.
      local output = folder:lua(
        ([[
          local noise = {}
          for i = 1, 200 * 200 do
            noise[i] = math.random(0, 255)
          end
          local buffer = require("gpu").buffer("u8", noise):reshape(200, 200)
          buffer:tobytes()
          assert(os.execute "prlimit --fsize=4096 --pid $PPID")
          print(%s)
        ]]):format(save:format(name)),
        "trap '' XFSZ"
      )
      assert.matches("^nil\t" .. name .. ": File too large", output)
      assert.equal(before, folder:read(name))
      assert.same({ name }, folder:list())
    end)
  end
end)

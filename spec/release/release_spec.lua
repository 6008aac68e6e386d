-- What users wrote and saved with release 0.1.
local check = require "spec.support.check"
local gpu = require "gpu"
local need = require "spec.support.need"
local pages = require "spec.support.pages"
local scratch = require "spec.support.scratch"

local quote, HOME = scratch.quote, scratch.root .. "/spec/release/0.1"

describe("from release 0.1,", function()
  local folder = scratch.folder(before_each, after_each)

  it("each type of .npy and each kind of .png opens", function()
    for _, element in ipairs(check.types) do
      local loaded = assert(gpu.load(("%s/saved/%s.npy"):format(HOME, element)))
      assert.same({ element, { { 1, 2, 3 }, { 4, 5, 100 } } }, { loaded.type, loaded:totable() })
    end
    for channels = 1, 4 do
      local expected = check.list(2, function(y)
        return check.list(3, function(x)
          return check.list(channels, function(channel)
            return 100 * y + 10 * x + channel
          end)
        end)
      end)
      assert.same(expected, assert(gpu.load(("%s/saved/%d.png"):format(HOME, channels))):totable())
    end
  end)

  for page in scratch.run("ls spec/release/0.1/manual/*.md"):gmatch "%S+" do
    it("the code of " .. page .. " gives the results that it shows #build #long", function()
      pages.run(folder, page, (pages.read(page)))
    end)
  end

  for name, arguments in pairs(require "spec.release.examples") do
    it("the example " .. name .. " runs, and saves what it did then #build #long", function()
      local command =
        "cp %s/saved/3.png in.png && lua5.4 -l gpu -e 'gpu.randomseed(1)' %s/examples/%s.lua %s"
      folder:run(command:format(quote(HOME), quote(HOME), name, arguments))
      local saved = arguments:match(name .. "%.%a+")
      if saved then
        local now = assert(gpu.load(folder:path(saved))):convert "f32"
        local before = assert(gpu.load(HOME .. "/results/" .. saved)):convert "f32"
        assert.equal(before.shape, now.shape)
        -- The last bits of a device's sines differ, and a ray that grazes may then go elsewhere.
        assert.near(0, (now - before):abs():mean() / before:abs():mean(), 0.02)
      end
    end)
  end

  it("a host that was compiled with its luagpu.h works with today's library #build", function()
    local build = quote(need(os.getenv "GPU_BUILD", "scripts/test"))
    need(select(2, scratch.try "pkg-config lua5.4"), "pkg-config, and its file for Lua")
    local command = "cc -I%s %s/minimal.c -L%s -lluagpu $(pkg-config --cflags --libs lua5.4) && "
      .. "GPU_LOG=off LD_LIBRARY_PATH=%s:$LD_LIBRARY_PATH ./a.out"
    local output = folder:run(command:format(quote(HOME), quote(HOME), build, build))
    assert.equal("the sum of the squares is 338350\n", output)
  end)
end)

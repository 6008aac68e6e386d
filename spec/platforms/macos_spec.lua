-- The builds for macOS. Nothing here can run them, so the specs look at the files.
local check = require "spec.support.check"
local cross = require "spec.platforms.cross"
local macho = require "spec.platforms.macho"

for _, processor in ipairs { "x86_64", "arm64" } do
  describe(("the build for macOS on %s #build #long"):format(processor), function()
    local function read(name)
      local build = cross.build("macos-" .. processor, "zig")
      local file <close> = assert(io.open(build .. "/" .. name, "rb"))
      return file:read "a"
    end

    it("needs only the system's library and Lua, and exports none of its inner names", function()
      for _, name in ipairs { "gpu.so", "libluagpu.dylib" } do
        local file = macho.read(read(name))
        assert.equal(processor, file.processor)
        assert.same({ "/usr/lib/libSystem.B.dylib" }, file.libraries)
        check.contains(table.concat(file.unresolved, " "), "_lua_gettop")
        for _, symbol in ipairs(file.unresolved) do
          assert.matches("^_lua", symbol)
        end
        check.contains(table.concat(file.exported, " "), "_luaopen_gpu")
        for _, symbol in ipairs(file.exported) do
          assert.not_matches("^_gpu_", symbol)
        end
      end
    end)

    it("holds the whole probe, after its size, and names Apple's OpenCL framework", function()
      local module, probe = read "gpu.so", read "gpu-probe"
      assert.is_not_nil(module:find(("<s4"):pack(probe), 1, true))
      assert.is_not_nil(module:find("/System/Library/Frameworks/OpenCL.framework/", 1, true))
      local file = macho.read(probe)
      assert.same({ processor, {} }, { file.processor, file.unresolved })
      -- On Arm, macOS runs no code without a signature.
      assert.is_true(file.signed or processor == "x86_64")
    end)
  end)
end

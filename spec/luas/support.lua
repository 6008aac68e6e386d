-- Builds the module for another Lua, and runs the ordinary specs there, through runner.lua.
local busted = require "busted"
local dialect = require "gpu.dialect"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local quote = scratch.quote

local support = {}

-- They are in syntax that can be rewritten for each Lua, and between them use all of src/lua/.
local FILES =
  [[kernel array/fuse/fuse array/grad/grad array/map array/show array/sorting array/where
  compiler/idioms compiler/metatables compiler/refusals format/files streams/record streams/stream
  array/edges array/fourier array/linalg array/numpy array/pictures texture/texture
  luas/everywhere.lua]]

local function has(command)
  return (select(2, scratch.try(command)))
end

-- `lua` has a `name`, an `interpreter`, the folder of its `headers`, and `lacks`: for each reason
-- why a spec cannot hold there, patterns for its name and its message.
function support.describe(lua, define)
  local work = need(os.getenv "GPU_BUILD", "scripts/test") .. "/luas/" .. lua.name:gsub(" ", "")
  local is_ready

  local function copy_specs()
    local command =
      'rm -rf %s && mkdir -p %s/bin && cp -r spec %s && ln -s "$PWD/lua" "$PWD/examples" %s'
    scratch.run(command:gsub("%%s", function()
      return quote(work .. "/tree")
    end))
    for path in scratch.run("find spec -name '*.lua' -not -path '*/luas/*'"):gmatch "[^\n]+" do
      local source = scratch.run("cat " .. quote(path))
      source = lua.closes and source or source:gsub(" <close>", ""):gsub(" <const>", "")
      if lua.name == "LuaJIT" then
        source = dialect.rewrite(source)
        source = path:find "/compiler/" and source or source:gsub("table%.unpack", "table.spread")
      end
      assert(io.open(work .. "/tree/" .. path, "w")):write(source):close()
    end
    local link = 'ln -s "$(command -v %s)" %s'
    scratch.run(link:format(quote(lua.interpreter), quote(work .. "/tree/bin/lua5.4")))
  end

  -- Gives shell commands after which `lua5.4` is the other Lua, and finds the module.
  local function prepare()
    need(has("command -v " .. quote(lua.interpreter)), lua.name)
    need(has("test -e " .. quote(lua.headers .. "/lua.h")), "the headers of " .. lua.name)
    need(has "test -e /etc/OpenCL/vendors/pocl.icd", "PoCL")
    if not is_ready then
      local build = "cmake -S . -B %s -DCMAKE_BUILD_TYPE=Plain -DGPU_LIBRARIES=OFF -DGPU_WERROR=%s "
        .. "-DGPU_LUA_INCLUDE_DIR=%s && cmake --build %s"
      local strict = os.getenv "CI" == "true" and "ON" or "OFF"
      scratch.run(build:format(quote(work), strict, quote(lua.headers), quote(work)))
      copy_specs()
      is_ready = true
    end
    local variables = "export PATH=%s:$PATH LUA_CPATH=%s LUA_PATH=%s GPU_LONG= GPU_EVERY_FILE=1 "
      .. "GPU_BACKENDS=opencl OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd; unset OCL_ICD_FILENAMES\n"
    return variables:format(quote(work .. "/tree/bin"), quote(work .. "/?.so"), quote(package.path))
  end

  local function run(command)
    return scratch.run(
      prepare() .. "cd " .. quote(work .. "/tree") .. " && timeout 600 " .. command
    )
  end

  local function is_lacking(line)
    for _, patterns in pairs(lua.lacks) do
      for _, pattern in ipairs(patterns) do
        if line:find(pattern) then
          return true
        end
      end
    end
  end

  local function holds(path)
    local output, failures = run("lua5.4 spec/luas/runner.lua " .. path), {}
    for line in output:gmatch "%f[^\n\0]failed\t[^\n]*" do
      failures[#failures + 1] = not is_lacking(line) and line or nil
    end
    assert(#failures == 0, table.concat(failures, "\n"))
    assert(output:find "%f[^\n\0]passed\t", output)
  end

  busted.describe("on " .. lua.name .. " #build #long", function()
    for name in (FILES .. " " .. (lua.files or "")):gmatch "%S+" do
      local path = "spec/" .. name .. (name:find "%.lua$" and "" or "_spec.lua")
      busted.it("the specs of " .. path .. " hold", function()
        holds(path)
      end)
    end

    for reason in pairs(lua.lacks) do
      busted.it("the specs hold that need " .. reason, function()
        need(false, reason .. ", which " .. lua.name .. " lacks", true)
      end)
    end

    busted.it("100 generated functions give what that interpreter gives", function()
      local output = run "lua5.4 spec/compiler/differential.lua 1 100"
      assert(output:find "100 functions from seed 1, 0 differ", output)
    end)

    busted.it("a module for another Lua says so", function()
      local own = assert(package.searchpath("gpu", package.cpath))
      local load = "%s -e 'package.cpath = [[%s]] print(select(2, pcall(require, \"gpu\")))'"
      local output = run(load:format("lua5.4", own))
      assert(output:find("built for Lua 5.4, and this is " .. lua.name, 1, true), output)
      output = scratch.run(load:format("lua5.4", work .. "/gpu.so"))
      assert(output:find("built for " .. lua.name .. ", and this is Lua 5.4", 1, true), output)
    end)

    if define then
      define(prepare)
    end
  end)
end

return support

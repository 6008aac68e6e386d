local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local quote = scratch.quote

local function need_commands(...)
  for _, name in ipairs { ... } do
    need(select(2, scratch.try("command -v " .. name)), name)
  end
end

-- It compiles a kernel, so the Lua code inside the module must work too.
local PROGRAM = [[
  local gpu = require "gpu"
  local x = gpu.buffer("i32", { 1, 2, 3 })
  gpu.kernel "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"(#x, x)
  print(package.searchpath("gpu", package.cpath), table.unpack(x:totable()))
]]

-- Any of these in the way of the real header breaks a build that includes it.
local VENDOR_HEADERS = "cuda.h cuda_runtime.h nvrtc.h png.h zlib.h CL/cl.h CL/opencl.h CL/cl_icd.h "
  .. "CL/cl_platform.h hip/hip_runtime.h hip/hip_runtime_api.h hip/hiprtc.h"

describe("installing #build #long", function()
  local folder = scratch.folder(before_each, after_each)

  local function runs_from(module_folder)
    local setup =
      "mkdir -p elsewhere && cd elsewhere && export LUA_PATH=/nowhere/?.lua LUA_CPATH=%s"
    local output = folder:lua(PROGRAM, setup:format(quote(folder:path(module_folder) .. "/?.so")))
    assert.equal(folder:path(module_folder) .. "/gpu.so\t2\t4\t6\n", output)
  end

  local function luarocks(inside, tree, arguments, variables)
    local command =
      "cd %s && unset LUA_PATH LUA_CPATH && %s luarocks --lua-version 5.4 --tree %s %s"
    folder:run(command:format(quote(inside), variables or "", quote(folder:path(tree)), arguments))
  end

  -- The working tree's files, with nothing that was built.
  local function copy_checkout(name)
    need_commands("luarocks", "git", "tar")
    need(select(2, scratch.try "git rev-parse HEAD"), "a git checkout")
    local list = "git ls-files -z --cached --others --exclude-standard"
    local pack = "tar --null --files-from - --ignore-failed-read --create"
    local command = "mkdir %s && %s | %s | tar --extract --directory %s"
    scratch.run(command:format(quote(folder:path(name)), list, pack, quote(folder:path(name))))
  end

  it("works from a checkout whose path has a space, with no vendor's header", function()
    copy_checkout "my checkout"
    folder:run "mkdir -p traps/CL traps/hip"
    for header in VENDOR_HEADERS:gmatch "%S+" do
      folder:write("traps/" .. header, "#error a vendor's header was included\n")
    end
    luarocks("my checkout", "tree", "make", "CPATH=" .. quote(folder:path "traps"))
    folder:run "rm -r 'my checkout'"
    runs_from "tree/lib/lua/5.4"
    folder:run "test -f tree/lib/luarocks/rocks-5.4/gpu/scm-1/share/lua-gpu/definitions/buffers.lua"
    assert.equal("", folder:run "find tree -name '*luagpu*'")
    assert.matches("^gpu %d", folder:run "LUA_CPATH= tree/bin/lua-gpu --version")
    assert.matches('"backend"', folder:run "LUA_CPATH= tree/bin/lua-gpu devices --json")
  end)

  it("works from a clone, and from the rock that is packed from it", function()
    need_commands("zip", "unzip")
    copy_checkout "origin"
    folder:run [[
      git -C origin init -q && git -C origin add . &&
      git -C origin -c user.name=spec -c user.email=spec@example.org commit -qm Everything &&
      git clone -q origin clone
    ]]
    luarocks("clone", "first", "make")
    runs_from "first/lib/lua/5.4"
    luarocks(".", "first", "pack gpu")
    folder:run "rm -rf origin clone first"
    luarocks(".", "second", "install gpu-scm-1.*.rock")
    runs_from "second/lib/lua/5.4"
  end)

  describe("gpu.so", function()
    local module = quote(assert(package.searchpath("gpu", package.cpath)))

    it("works when it is copied alone", function()
      scratch.run(("cp %s %s"):format(module, quote(folder:path "gpu.so")))
      runs_from "."
    end)

    it("is linked to nothing but the C library", function()
      need_commands "readelf"
      local needed = {}
      for name in scratch.run("readelf --dynamic " .. module):gmatch "%(NEEDED%).-%[([%w_]+)" do
        needed[name] = true
      end
      assert.is_true(needed.libc)
      for name in ("libc libm libdl libpthread librt ld"):gmatch "%S+" do
        needed[name] = nil
      end
      assert.same({}, needed)
    end)

    it("exports only luaopen_gpu and the functions for hosts", function()
      need_commands "nm"
      local others = {}
      for name in scratch.run("nm --dynamic --defined-only " .. module):gmatch "(%S+)\n" do
        others[#others + 1] = not name:find "^luagpu_" and name or nil
      end
      assert.same({ "luaopen_gpu" }, others)
    end)
  end)
end)

describe("a step of the scripts", function()
  local function quietly(step)
    local script = "source scripts/packages.sh; quietly sh -c %s 2>&1; echo status $?"
    return scratch.run("bash -c " .. quote(script:format(quote(step))))
  end

  it("shows its output only if it fails, and keeps its status", function()
    assert.equal("status 0\n", quietly "echo one; echo two >&2")
    assert.equal("one\ntwo\nstatus 3\n", quietly "echo one; echo two >&2; exit 3")
  end)
end)

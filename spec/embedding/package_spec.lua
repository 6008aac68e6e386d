-- The installed libraries, and the hosts of examples/ built against them.
local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local quote = scratch.quote

local SQUARES = ("the sum of the squares is %d\n"):format(100 * 101 * 201 // 6)

local FALLING = [[return function(i, now, after)
  for field = 1, 4 do after[i][field] = now[i][field] - (field == 2 and 0.25 or 0) end
end]]

-- Each overwrites the particles if it runs at all.
local BROKEN = {
  { "return function(", "particles.lua:1: <name>" },
  { "while true do end", "the script takes too long" },
  { "return function(i, now, after) after[i][1] = 'x' end", "compile error: particles.lua:1" },
  {
    "return function(i, now, after) after[i][1], after[i + 1][2] = 9, 9 end",
    "kernel error: particles.lua:1",
  },
  { "return function(i, now, after) while true do after[i][1] = 9 end end", "1000 loop steps" },
  { "return function(i, now, after) now[i][1] = 9 end", "read-only" },
}

-- The centre after so many steps of particles.lua, then of FALLING. Both are linear, so it moves as
-- one particle does.
local function centre(springs, falls)
  local x, y, x_velocity, y_velocity = 257 / 512, 0, 0, 1
  for _ = 1, springs do
    x_velocity, y_velocity = x_velocity - x / 15, y_velocity - y / 15
    x, y = x + x_velocity / 60, y + y_velocity / 60
  end
  return x, y - falls / 4
end

describe("the installed package #build", function()
  local folder = scratch.folder(lazy_setup, lazy_teardown)
  local built = {}

  -- The value that CMake cached for the module's build, or for a build of the examples.
  local function cached(build, name)
    local file <close> = assert(io.open(build .. "/CMakeCache.txt"))
    return file:read("a"):match("\n" .. name .. ":%u+=([^\n]*)")
  end

  -- Installs, moves the result, and builds the examples in the folder `linkage`.
  local function build(linkage)
    local module = need(os.getenv "GPU_BUILD", "scripts/test")
    if not next(built) then
      folder:run(("cmake --install %s --prefix first && mv first prefix"):format(quote(module)))
    end
    if not built[linkage] then
      -- Linked to the stand-in driver with no run path, a program loads whichever is found.
      local driver = module .. "/standin/cuda/libcuda.so.1"
      local options = {
        "-DLINKAGE=" .. linkage,
        '-DCMAKE_PREFIX_PATH="$PWD/prefix;$LUA_DIR"',
        "-DCMAKE_C_FLAGS='-Wall -Wextra -Werror'",
        "-DCMAKE_SKIP_RPATH=ON",
        "-DCUDA_INCLUDE=" .. quote(cached(module, "GPU_CUDA_INCLUDE")),
        select(2, scratch.try("test -e " .. quote(driver))) and "-DCUDA_DRIVER=" .. quote(driver)
          or nil,
      }
      local source = quote(scratch.root .. "/examples/hosts")
      folder:run(("cmake -S %s -B %s %s"):format(source, linkage, table.concat(options, " ")))
      built[linkage] = folder:run("cmake --build " .. linkage)
    end
    return "prefix/" .. cached(module, "CMAKE_INSTALL_LIBDIR")
  end

  it("has a window that shows its script, and reloads it when it is saved", function()
    local support = require "spec.gl.support"
    build "static"
    need(select(2, folder:try "test -x static/window"), "GLFW's headers")
    local output = folder:run(
      support.drawer "software"
        .. "cd static; XVFB_OPTIONS='-fbdir .'\n"
        .. support.display()
        .. ([[
          timeout 200 ./window 2>log & window=$!
          lua5.4 %s/spec/gl/screen.lua; status=$?
          kill $window; cat log; exit $status]]):format(quote(scratch.root))
    )
    check.contains(output, "drops\ngrowth\nthe saved script\nthe last good script\n")
    check.contains(output, "go through pinned memory: a software renderer draws")
  end)

  local function run_minimal(program, libraries)
    local path = libraries and "LD_LIBRARY_PATH=" .. libraries .. ":$LD_LIBRARY_PATH " or ""
    assert.equal(SQUARES, folder:run(path .. "GPU_LOG=off " .. program))
    assert.equal(libraries ~= nil, folder:run("readelf -d " .. program):find "libluagpu" ~= nil)
  end

  it("builds a host through CMake, from wherever it is moved to", function()
    build "static"
    run_minimal "static/minimal"
    run_minimal("shared/minimal", build "shared")
  end)

  it("builds a host through pkg-config", function()
    need(select(2, scratch.try "pkg-config lua5.4"), "pkg-config, and its file for Lua")
    local libraries = build "static"
    local command =
      "export PKG_CONFIG_PATH=%s/pkgconfig; cc %s -o %s $(pkg-config --cflags luagpu lua5.4) %s $(pkg-config --libs lua5.4)"
    local source = quote(scratch.root .. "/examples/hosts/minimal.c")
    folder:run(command:format(libraries, source, "dynamic", "$(pkg-config --libs luagpu)"))
    run_minimal("./dynamic", libraries)
    local archive = "$(pkg-config --static --libs luagpu | sed s/-lluagpu/-l:libluagpu.a/)"
    folder:run(command:format(libraries, source, "whole", archive))
    run_minimal "./whole"
  end)

  it(
    "has a header for C99, C11 and C++, whose functions are all that the libraries export",
    function()
      local library = build "static" .. "/libluagpu.so"
      local declared = {}
      for name in folder:read("prefix/include/luagpu.h"):gmatch "\nLUAGPU_API [^(\n]-([%w_]+)%(" do
        declared[name] = true
      end
      for _, what in ipairs { "--dynamic " .. library, "-g " .. library:gsub("so$", "a") } do
        local exported = {}
        for name in folder:run("nm --defined-only " .. what):gmatch " %a (%S+)\n" do
          exported[name] = true
        end
        assert.same(declared, exported)
      end
      check.contains(folder:run("readelf -d " .. library), "NODELETE")
      folder:write("user.c", "#include <luagpu.h>\nlua_CFunction opener = luaopen_gpu;\n")
      local include = quote(cached(folder:path "static", "LUA_INCLUDE_DIR"))
      for _, compiler in ipairs { "cc -std=c99", "cc -std=c11", "c++ -x c++ -std=c++11" } do
        local command =
          "%s -Wall -Wextra -pedantic -Werror -Iprefix/include -isystem %s -c user.c && nm user.o"
        check.contains(folder:run(command:format(compiler, include)), "U luaopen_gpu\n")
      end
    end
  )

  local function simulate(backend, setup)
    build "static"
    local program = "static/particles-" .. backend
    need(select(2, folder:try("test -e " .. program)), backend .. "'s headers and library")
    folder:run(
      ("mkdir %s && cp static/*.lua %s && mkfifo %s/output"):format(backend, backend, backend)
    )
    local command = "cd %s || exit\n%s\ntimeout 120 ../%s >output 2>&1"
    local input <close> =
      assert(io.popen(command:format(quote(folder:path(backend)), setup, program), "w"))
    local output = assert(io.open(folder:path(backend .. "/output")))
    finally(function()
      output:close()
    end)
    local function expect(part)
      local line = output:read() or "the end"
      check.contains(line, part)
      return tonumber(line:match "^after (%d+) steps"), line
    end
    local function edit(source)
      folder:write("edited", source)
      assert(os.rename(folder:path "edited", folder:path(backend .. "/particles.lua")))
    end

    assert.equal(0, (expect "a new kernel runs"))
    local survived
    for _, case in ipairs(BROKEN) do
      edit(case[1])
      survived = expect(case[2])
    end
    edit(FALLING)
    local springs = expect "a new kernel runs"
    assert.is_true(springs > survived) -- the last good kernel went on
    input:write("\n"):flush()
    local steps, line = expect "the centre is at"
    local x, y = line:match "at (%S+) (%S+)"
    local expected_x, expected_y = centre(springs, steps - springs)
    assert.near(expected_x, tonumber(x), 1e-4)
    assert.near(expected_y, tonumber(y), 1e-4)
    assert(input:close())
  end

  it("runs the simulation on OpenCL, through broken kernels", function()
    local vendors = quote(os.getenv "OCL_ICD_VENDORS" or "/etc/OpenCL/vendors")
    local command = "mkdir vendors && cp %s/*.icd vendors && rm -f vendors/oclgrind.icd"
    folder:run(command:format(vendors))
    simulate("opencl", "export OCL_ICD_VENDORS=../vendors/")
  end)

  it("runs the simulation on CUDA, through broken kernels", function()
    simulate("cuda", devices.all[1].backend == "cuda" and "" or (child.standin "cuda"))
  end)
end)

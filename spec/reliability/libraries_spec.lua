-- The work that outside libraries do, when they are missing or memory runs out.
local check = require "spec.support.check"
local child = require "spec.support.child"
local files = require "spec.format.files"
local need = require "spec.support.need"
local sweep = require "spec.support.sweep"

local WORK = [[
  local gpu = ...
  local x = gpu.buffer("u8", { { 8, 8 }, { 8, 8 } })
  assert(gpu.save("a.npz", { x = x, y = x:t() }))
  assert(gpu.save("a.safetensors", assert(gpu.load "a.npz")))
  local picture = assert(gpu.decode(assert(gpu.load "a.safetensors").y:encode "jpg"))
  local values = gpu.linalg.eigh(gpu.buffer("f32", { { 3 } }))
  return picture[2][2][1] .. " " .. assert(gpu.load "packed.npz").a[2] .. " " .. values[1] ]]

describe("files and solvers", function()
  local folder = files.folder(before_each, after_each)

  before_each(function()
    folder:python 'import numpy; numpy.savez_compressed("packed", a=[1, 2]); numpy.savez("plain", a=[1, 2])'
  end)

  for kind, every in pairs { c = 3, lua = 3 } do
    it("survive the failure of allocations in " .. kind .. ", and leak nothing", function()
      need(package.searchpath("host", package.cpath), "the host module that scripts/test builds")
      local start, step = sweep.steps(every)
      local script = ([[
        local starve, work = require("host").starve, %q
        starve(work, "c", -5) -- fills the cache, and loads what belongs to the process
        for n = %d, math.huge, %d do
          local first, second, reached, live = starve(work, %q, n)
          assert(first == second or first:find "memory" or first:find "stack overflow", first)
          assert(second == "8 2 3.0" and live == 0, ("%%d: %%s, %%d live"):format(n, second, live))
          if not reached then print(n) break end
        end]]):format(WORK, start, step * (kind == "lua" and 701 or 1), kind)
      local setup = child.standin "cuda" .. "export GPU_CACHE=$PWD/cache GPU_SOLVER=off GPU_LOG=off"
      assert.is_true(tonumber(child.run(folder, script, setup)) > 10)
    end)
  end

  it("name the package of a library that does not load, and need none for the rest", function()
    folder:write("libz.so.1", "")
    folder:write("libturbojpeg.so.0", "")
    local script = [[
      print(pcall(gpu.load, "packed.npz"))
      print(pcall(gpu.buffer("u8", 1, 1).encode, gpu.buffer("u8", 1, 1), "jpg"))
      print(gpu.load("plain.npz").a[2])]]
    -- The stand-in driver, unlike PoCL, needs no zlib itself.
    folder:write("child.lua", child.script(script))
    local output =
      folder:run(child.standin "cuda" .. "LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH lua5.4 child.lua")
    check.contains(
      output,
      "not supported: packed.npz: array 'a': a compressed .npz needs zlib; install zlib1g"
    )
    check.contains(
      output,
      "not supported: JPEG files need libjpeg-turbo's TurboJPEG; install libturbojpeg0"
    )
    check.contains(output, ")\n2\n")
  end)
end)

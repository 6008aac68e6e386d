local gl = require "spec.gl.support"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local support = require "spec.luas.support"

local LUAJIT = {
  name = "LuaJIT",
  interpreter = "luajit",
  headers = "/usr/include/luajit-2.1",
  files = "arguments",
  lacks = {
    ["<close>"] = { "local c = nil" },
    ["string.pack's padding"] = { "passes scalars, vectors, structs", "has no string.pack" },
    ["__gc or __len on a table"] = {
      "refuses a finalizer",
      "leaves finalizers out",
      "as __len says",
    },
    ["__lt between two types"] = { "attempt to compare userdata with number" },
    ["integers"] = { "i %* 31 %% 2%^32", "no number of LuaJIT's equals" },
    ["the operators of Lua 5.3"] = {
      "unexpected symbol near '[/<]'",
      "cannot call 'ffi.new'",
      "perform 'n//0'",
    },
    ["a yield across a C function"] = { "attempt to yield across" },
    ["the line of a tail call"] = {
      "a recording refuses reading",
      "compiles for the launch, and runs",
    },
  },
}

local KERNEL = [[
local gpu = require "gpu"
local x = gpu.buffer("i32", { 1, 2, 3 })
gpu.kernel(function(i) x[i] = bit.lshift(x[i], 4) end)(#x)
io.stdout:write(table.concat((x + 1):totable(), " "))]]

-- Runs the example for some frames, beside the same steps in plain Lua, and reads the screen.
local WATCH_POND = [[
love.graphics.setDefaultFilter "nearest"
love.filesystem.load "pond.lua"()
local gpu, update, frames = require "gpu", love.update, 0
function love.errorhandler(message) print(message) os.exit(1) end
local now, last = {}, {}
for place = 0, 256 * 256 - 1 do
  now[place] = math.exp(-((math.floor(place / 256) - 127.5) ^ 2 + (place % 256 - 127.5) ^ 2) / 18)
  last[place] = now[place]
end
local function compare(picture)
  local worst, least, most = 0, 255, 0
  for place = 0, 256 * 256 - 1 do
    local blue = 255 * select(3, picture:getPixel(place % 256 * 2, math.floor(place / 256) * 2))
    worst = math.max(worst, math.abs(blue - 255 * math.min(math.max(0.5 + 3 * now[place], 0), 1)))
    least, most = math.min(least, blue), math.max(most, blue)
  end
  local frame = gpu.frombytes("u8", picture, 512, 512, 4)
  frame:flip(1):tobytes(picture)
  local moved = math.floor(255 * select(3, picture:getPixel(200, 511 - 250)) + 0.5)
  print(worst < 2.5, most - least > 100, moved == frame[251][201][3])
  love.event.quit()
end
function love.update()
  if frames == 40 then return end
  update()
  for place = 257, 256 * 255 - 2 do
    local around = now[place - 256] + now[place + 256] + now[place - 1] + now[place + 1]
    last[place] = 0.998 * (around / 2 - last[place])
  end
  now, last, frames = last, now, frames + 1
  if frames == 40 then love.graphics.captureScreenshot(compare) end
end]]

local function need_command(name)
  need(select(2, scratch.try("command -v " .. name)), name)
end

support.describe(LUAJIT, function(prepare)
  local folder = scratch.folder(before_each, after_each)

  it("Neovim runs a kernel", function()
    need_command "nvim"
    folder:write("kernel.lua", KERNEL)
    local command = "timeout 120 nvim --headless --clean -i NONE -c 'luafile kernel.lua' -c q"
    assert.equal("17 33 49", folder:run(prepare() .. command))
  end)

  it("LÖVE shows the example's pond, and shares its Data", function()
    need_command "love"
    folder:write("main.lua", WATCH_POND)
    folder:write("conf.lua", "function love.conf(t) t.modules.audio = false end")
    folder:run(("cp %s pond.lua"):format(scratch.quote(scratch.root .. "/examples/love/main.lua")))
    local command = 'GPU_LOG=off XDG_DATA_HOME="$PWD" XDG_RUNTIME_DIR="$PWD" timeout 120 love .'
    assert.equal("true\ttrue\ttrue\n", folder:run(prepare() .. gl.display() .. command))
  end)

  it("lua-gpu lists the devices", function()
    local command = "lua5.4 " .. scratch.quote(scratch.root .. "/bin/lua-gpu") .. " devices --json"
    assert.matches('"backend": "opencl"', folder:run(prepare() .. command))
  end)

  it("the build stops for the headers of Lua 5.1 and 5.2", function()
    for minor = 1, 2 do
      folder:write("lua.h", "#define LUA_VERSION_NUM\t50" .. minor .. "\n")
      local command = 'cmake -S %s -B build -DGPU_LUA_INCLUDE_DIR="$PWD"'
      local output, succeeded = folder:try(command:format(scratch.quote(scratch.root)))
      assert.is_false(succeeded)
      assert.matches("gpu needs LuaJIT 2.1, or Lua 5.3.*Lua%s+5%." .. minor, output)
    end
  end)
end)

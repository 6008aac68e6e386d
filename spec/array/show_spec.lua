local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local files = require "spec.format.files"
local gpu = require "gpu"
local scratch = require "spec.support.scratch"

local PLAIN =
  "unset NO_COLOR FORCE_COLOR COLORTERM LC_ALL LC_CTYPE LANG; export GPU_LOG=off COLUMNS=34 LINES=12 "

describe("b:show()", function()
  local folder = files.folder(before_each, after_each)

  it("refuses what it cannot draw", function()
    local cube = gpu.buffer("f32", 5, 5, 5)
    check.raises("got f32[5][5][5]; show a part of it", cube.show, cube)
    check.raises("show fits the terminal", cube.show, cube[1], 80)
  end)

  it("keeps a picture's aspect and colours, and honours NO_COLOR", function()
    local script = [[
      local picture = gpu.buffer("u8", 40, 160, 3)
      picture[{ { 1, 16 }, {}, 1 }] = 255
      picture:show()]]
    local output = child.run(folder, script, PLAIN .. "FORCE_COLOR=1 COLORTERM=truecolor")
    assert.equal(20, select(2, output:gsub("\27%[38;2;255;0;0m\27%[48;2;255;0;0m▀", "")))
    assert.equal(60, select(2, output:gsub("▀", "")))
    assert.not_matches("[^\n -~]", child.run(folder, script, PLAIN .. "FORCE_COLOR=1 NO_COLOR=1"))
  end)

  it("fits a terminal, in its 256 colours", function()
    folder:write("show.lua", 'require("gpu").random("f32", 300, 1000):show()')
    folder:write(
      "terminal.py",
      [[
import fcntl, os, pty, re, struct, subprocess, termios
ours, theirs = pty.openpty()
fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 14, 50, 0, 0))
names = {name: value for name, value in os.environ.items() if not re.match("COL|LINES|.*_COLOR|L(C_|ANG)", name)}
subprocess.Popen(["lua5.4", "show.lua"], stdout=theirs, env=dict(names, TERM="xterm"))
os.close(theirs)
text = b""
while b"(means)" not in text: text += os.read(ours, 65536)
lines = re.sub("\x1b.*?m", "", text.decode()).splitlines()
assert b"\x1b[38;5;" in text and len(lines) < 14 and 36 < max(map(len, lines)) <= 50, lines
]]
    )
    folder:python 'exec(open("terminal.py").read())'
  end)
end)

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  it("draws a matrix with its axes, its scale and its NaN", function()
    local script = 'gpu.buffer("f32", { { 0, 1 }, { 2, 0 / 0 }, { 4, 8 } }):t():show()'
    assert.equal(
      [[
f32[2][3], from 0 to 8
  |....----++++
1 +....----++++
  |::::????@@@@
2 +::::????@@@@
]],
      (child.on(device, folder, script, PLAIN):gsub("\n  %+.*", "\n"))
    )
  end)

  it("loses no spike of a long vector", function()
    local length = devices.is_card(device) and 3000000000
      or devices.is_simulated(device) and 2000
      or 1000000
    local script = ('local x = gpu.buffer("i8", %d) x[#x // 2] = 100 x[#x] = -7 x:show()'):format(
      length
    )
    local output = child.on(device, folder, script, PLAIN)
    check.contains(output, ("i8[%d], from -7 to 100\n 100 +         *\n"):format(length))
  end)
end)

describe("the example", function()
  local folder = files.folder(before_each, after_each)

  local function run(name, arguments)
    local script = scratch.quote(("%s/examples/%s.lua"):format(scratch.root, name))
    return folder:run(("%s; lua5.4 %s %s"):format(PLAIN, script, arguments))
  end

  it("lowpass.lua filters as SciPy does, and shows the result", function()
    assert(
      gpu.frombytes("u8", files.random_bytes(12 * 15 * 3), 12, 15, 3):save(folder:path "in.png")
    )
    check.contains(run("lowpass", "in.png out.png 0.1"), "u8[12][15][3], from ")
    folder:python [[
import numpy as np, scipy.ndimage
from PIL import Image
sigma = 1 / (2 * np.pi * 0.1)
want = np.fft.ifftn(scipy.ndimage.fourier_gaussian(np.fft.fftn(Image.open("in.png")), (sigma, sigma, 0))).real
assert abs(want - Image.open("out.png")).max() < 0.51
]]
  end)

  it("pca.lua finds the variances that its points were made with", function()
    local output = run("pca", "")
    -- Each wave has a squared length of 31.5, and the noise a variance of 1 in 64 directions.
    for k, strength in ipairs { 3, 2, 1, 0 } do
      local want = 100 * (31.5 * strength ^ 2 + 1) / (31.5 * 14 + 64)
      assert.near(want, tonumber(output:match("component " .. k .. " explains +([%d.]+)")), 1.5)
    end
    check.contains(output, "f32[64], from -0.1")
  end)
end)

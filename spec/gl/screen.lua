-- Watches the window of examples/hosts/window.c on the screen of an X server, while it edits the
-- window's script. Run it in the window's folder, where Xvfb keeps its screen.
local function write(name, text)
  assert(io.open(name .. ".new", "w")):write(text):close()
  assert(os.rename(name .. ".new", name))
end

local function read(name)
  local file <close> = assert(io.open(name, "rb"))
  return file:read "a"
end

-- The screen is an XWD file with 32 bits for a pixel. This gives the colour at a row and a column.
local function screen()
  local dump = read "Xvfb_screen0"
  local header, row_bytes, colours =
    (">I4"):unpack(dump), (">I4"):unpack(dump, 49), (">I4"):unpack(dump, 77)
  return function(y, x)
    return ("<I3"):unpack(dump, header + 12 * colours + y * row_bytes + 4 * x + 1)
  end
end

local function await(what, holds)
  for _ = 1, 600 do
    if holds(screen()) then
      return print(what)
    end
    os.execute "sleep 0.05"
  end
  error("the window never showed this: " .. what)
end

-- How many points of a grid have the colour of no second chemical, and how many glow.
local function survey(at)
  local dark, bright = 0, 0
  for y = 2, 510, 4 do
    for x = 2, 510, 4 do
      local colour = at(y, x)
      dark = dark + (colour == 0x00143C and 1 or 0)
      bright = bright + (colour >> 8 & 255 > 120 and 1 or 0)
    end
  end
  return dark, bright
end

local first
await("drops", function(at)
  local dark, bright = survey(at)
  first = bright
  return dark > 1000 and bright > 20
end)
await("growth", function(at)
  return select(2, survey(at)) > first + 300
end)

local function has_quarters(at)
  return at(100, 100) == 0x0000FF
    and at(100, 400) == 0x00FFFF
    and at(400, 100) == 0xFF00FF
    and at(400, 400) == 0xFFFFFF
end
write(
  "reaction.lua",
  [[local picture = assert((...).now).device:buffer("u8", 256, 256, 3):fill(255)
    picture[{ { 1, 128 }, {}, 1 }], picture[{ {}, { 1, 128 }, 2 }] = 0, 0
    return function() gpu.gl.texture():write(picture) end]]
)
await("the saved script", has_quarters)
write("reaction.lua", "return function() error 'a slip' end")
await("the last good script", function(at)
  return read("log"):find "reaction.lua:1: a slip" and has_quarters(at)
end)

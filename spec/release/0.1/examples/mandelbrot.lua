-- Draws the Mandelbrot set.
--   lua5.4 examples/mandelbrot.lua [output.png [width [height]]]
local gpu = require "gpu"

local output = arg[1] or "mandelbrot.png"
local width = math.tointeger(arg[2] or 1200)
local height = assert(math.tointeger(arg[3] or width * 2 // 3))
local LIMIT = 200

---@param real number
---@param imaginary number
---@return number steps until the point escapes, smoothed; 0 if it does not
local function escape_time(real, imaginary)
  local x, y = 0, 0
  for step = 1, LIMIT do
    x, y = x * x - y * y + real, 2 * x * y + imaginary
    local squared = x * x + y * y
    if squared > 256 then
      return math.max(step + 2 - math.log(math.log(squared, 2), 2), 0)
    end
  end
  return 0
end

local draw = gpu.kernel(function(y, x, picture)
  local time = escape_time((x - 0.5) / width * 3.3 - 2.3, (y - 0.5 - height / 2) / width * 3.3)
  local light = math.min(time / 24, 1)
  for channel = 1, 3 do
    local wave = 0.5 + 0.5 * math.cos(math.sqrt(time) * 1.1 + 2.2 + channel * 0.7)
    picture[y][x][channel] = math.floor(255 * light * wave)
  end
end)

local picture = gpu.empty("u8", height, width, 3)
draw({ height, width }, picture)
assert(picture:save(output))
print(("wrote %s on %s"):format(output, picture.device))

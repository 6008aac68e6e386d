-- Blurs a picture with a Gaussian, first along its rows and then along its columns.
--   lua5.4 examples/blur.lua [input.png [output.png [sigma]]]
local gpu = require "gpu"

local folder = arg[0]:match "^(.*[/\\])" or ""
local input, output = arg[1] or (folder .. "picture.png"), arg[2] or "blurred.png"
local sigma = tonumber(arg[3] or 3) + 0.0
local radius = math.ceil(3 * sigma)

local blur = gpu.kernel(function(y, x, channel, to, from, down, across)
  local height, width = from.shape[1], from.shape[2]
  local sum, total = 0, 0
  for step = -radius, radius do
    local weight = math.exp(-(step / sigma) ^ 2 / 2)
    local row = math.min(math.max(y + step * down, 1), height)
    local column = math.min(math.max(x + step * across, 1), width)
    sum, total = sum + weight * from[row][column][channel], total + weight
  end
  to[y][x][channel] = sum / total
end)

local picture = assert(gpu.load(input))
local once, twice = gpu.empty("f32", picture.shape), gpu.empty("f32", picture.shape)
blur(picture.shape, once, picture, 0, 1)
blur(picture.shape, twice, once, 1, 0)
assert(twice:convert(picture.type):save(output))
print(("wrote %s on %s"):format(output, picture.device))

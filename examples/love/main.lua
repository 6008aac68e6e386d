-- Ripples on a pond, computed by two Lua kernels and drawn by LÖVE. Click to drop a stone.
-- It needs the module's build for LuaJIT:
--   love examples/love
local gpu = require "gpu"
local love = require "love" ---@type table

local SIZE = 256
local height, before, pixels, image, screen

-- Outside the pond the water is level. `before` becomes the next step.
local step = gpu.kernel(function(y, x, now, last)
  local above, below = now[y - 1], now[y + 1]
  local around = (above and above[x] or 0) + (below and below[x] or 0)
  around = around + (now[y][x - 1] or 0) + (now[y][x + 1] or 0)
  last[y][x] = 0.998 * (around / 2 - last[y][x])
end)

local drop = gpu.kernel(function(y, x, water, row, column)
  water[y][x] = water[y][x] + math.exp(-((y - row) ^ 2 + (x - column) ^ 2) / 18)
end)

local paint = gpu.kernel(function(y, x, water, out)
  local light = math.min(math.max(0.5 + 3 * water[y][x], 0), 1)
  out[y][x] = { math.floor(60 * light), math.floor(200 * light), math.floor(255 * light), 255 }
end)

function love.mousepressed(x, y)
  local scale = SIZE / love.graphics.getWidth()
  drop(height.shape, height, y * scale + 0.5, x * scale + 0.5)
  drop(before.shape, before, y * scale + 0.5, x * scale + 0.5)
end

function love.load()
  love.window.setMode(2 * SIZE, 2 * SIZE)
  -- LÖVE does not tell a texture's name, but it leaves a new one bound.
  image = love.graphics.newImage(love.image.newImageData(SIZE, SIZE))
  screen = gpu.gl.texture()
  local device = assert(gpu.gl.device() or gpu.device())
  height, before = device:buffer("f32", SIZE, SIZE), device:buffer("f32", SIZE, SIZE)
  pixels = device:buffer("u8", SIZE, SIZE, 4)
  love.mousepressed(SIZE, SIZE)
end

function love.update()
  step(height.shape, height, before)
  height, before = before, height
end

function love.draw()
  paint(height.shape, height, pixels)
  screen:write(pixels)
  love.graphics.draw(image, 0, 0, 0, 2)
end

function love.quit()
  screen:free()
end

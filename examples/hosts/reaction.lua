-- Gray and Scott's reaction and diffusion, for window.c. Change FEED and KILL, and save:
-- 0.055 and 0.062 grow coral, 0.030 and 0.062 spots, and 0.018 and 0.051 waves.
local gpu = require "gpu"
local FEED, KILL, STEPS = 0.055, 0.062, 8

local state = ...
local screen = gpu.gl.texture()
local device = gpu.gl.device() or assert(gpu.device())
local height, width = screen.shape[1], screen.shape[2]
local size = { height, width }

if not state.now then -- all of the first chemical, and a few drops of the second
  state.now, state.next =
    device:buffer("f32", height, width, 2), device:buffer("f32", height, width, 2)
  gpu.kernel(function(y, x, cells)
    local drop = ((y + x // 3) % 64 - 32) ^ 2 + (x % 85 - 42) ^ 2 < 36
    cells[y][x][1], cells[y][x][2] = drop and 0.5 or 1, drop and 0.2 + math.random() / 5 or 0
  end)(size, state.now)
end

local react = gpu.kernel(function(y, x, now, after)
  local function spread(c)
    local across = now[y][x % width + 1][c] + now[y][(x - 2) % width + 1][c]
    return now[y % height + 1][x][c] + now[(y - 2) % height + 1][x][c] + across - 4 * now[y][x][c]
  end
  local u, v = now[y][x][1], now[y][x][2]
  after[y][x][1] = u + 0.16 * spread(1) - u * v * v + FEED * (1 - u)
  after[y][x][2] = v + 0.08 * spread(2) + u * v * v - (FEED + KILL) * v
end)

local paint = gpu.kernel(function(y, x, cells, picture)
  local glow, pixel = gpu.math.clamp(cells[y][x][2] * 3, 0, 1), picture[y][x]
  pixel[1], pixel[2], pixel[3] = 255 * glow ^ 2 // 1, (20 + 200 * glow) // 1, (60 + 90 * glow) // 1
end)

local picture = device:buffer("u8", screen.shape)

return function()
  for _ = 1, STEPS do
    react(size, state.now, state.next)
    state.now, state.next = state.next, state.now
  end
  paint(size, state.now, picture)
  screen:write(picture)
end

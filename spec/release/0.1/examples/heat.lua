-- Heat spreads through a square plate whose top edge is held at 100 degrees and the rest at 0.
--   lua5.4 examples/heat.lua [size [steps [output.npy]]]
local gpu = require "gpu"

local size, steps = assert(math.tointeger(arg[1] or 128)), math.tointeger(arg[2] or 4000)

local step = gpu.kernel(function(y, x, new, old)
  if y > 1 and y < size and x > 1 and x < size then
    local around = old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]
    new[y][x] = old[y][x] + 0.2 * (around - 4 * old[y][x])
  end
end)

local plate = gpu.buffer("f32", size, size)
plate[1]:fill(100)
local next_plate = plate:clone()
for _ = 1, steps do
  step(plate.shape, next_plate, plate)
  plate, next_plate = next_plate, plate
end

print(("the centre is at %.3f degrees after %d steps"):format(plate[size // 2][size // 2], steps))
if arg[3] then
  assert(plate:save(arg[3]))
end

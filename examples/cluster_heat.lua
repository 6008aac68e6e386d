-- heat.lua on several ranks. Each has some rows of the plate, between copies of its neighbours'
-- nearest rows, which it renews at every step.
--   mpirun -n 4 lua5.4 examples/cluster_heat.lua [size [steps [output.npy]]]
local gpu = require "gpu"

local size, steps = assert(math.tointeger(arg[1] or 128)), math.tointeger(arg[2] or 4000)
local c = gpu.cluster()
assert(size >= c.size, "each rank needs a row")
local first, last = c:share(size)
local above, below = c.rank > 1 and c.rank - 1 or nil, c.rank < c.size and c.rank + 1 or nil

local step = gpu.kernel(function(row, x, new, old)
  local y, place = row + 1, first + row - 1
  if place > 1 and place < size and x > 1 and x < size then
    local around = old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]
    new[y][x] = old[y][x] + 0.2 * (around - 4 * old[y][x])
  end
end)

local rows = last - first + 1
local part = gpu.buffer("f32", rows + 2, size)
part[2]:fill(first == 1 and 100 or 0)
local next_part = part:clone()
for _ = 1, steps do
  c:exchange(part[2], above, part[rows + 2], below)
  c:exchange(part[rows + 1], below, part[1], above)
  step({ rows, size }, next_part, part)
  part, next_part = next_part, part
end

local plate = c:gather(part:sub(2, -2))
if c.rank == 1 then
  print(("the centre is at %.3f degrees after %d steps"):format(plate[size // 2][size // 2], steps))
  assert(not arg[3] or plate:save(arg[3]))
end

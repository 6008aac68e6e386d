-- Multiplies two matrices tile by tile, through shared memory.
--   lua5.4 examples/matmul.lua [size [output.npy]]
local gpu = require "gpu"

local size = assert(math.tointeger(arg[1] or 500))
local TILE = 16

local multiply = gpu.kernel(function(row, column, product, a, b)
  local left, right = gpu.group.shared("f32", TILE, TILE), gpu.group.shared("f32", TILE, TILE)
  local y, x = gpu.group.index(1), gpu.group.index(2)
  local sum = 0
  for start = 0, size - 1, TILE do
    left[y][x] = row <= size and start + x <= size and a[row][start + x] or 0
    right[y][x] = start + y <= size and column <= size and b[start + y][column] or 0
    gpu.group.barrier()
    for k = 1, TILE do
      sum = sum + left[y][k] * right[k][x]
    end
    gpu.group.barrier()
  end
  if row <= size and column <= size then
    product[row][column] = sum
  end
end)

local fill = gpu.kernel(function(row, column, matrix, period)
  matrix[row][column] = (3 * row + column) % period - 2
end)

local a, b = gpu.empty("f32", size, size), gpu.empty("f32", size, size)
fill(a.shape, a, 5)
fill(b.shape, b, 7)
local product, covered = gpu.empty("f32", size, size), (size + TILE - 1) // TILE * TILE
multiply({ covered, covered, group = { TILE, TILE } }, product, a, b)

print(product)
if arg[2] then
  assert(product:save(arg[2]))
end

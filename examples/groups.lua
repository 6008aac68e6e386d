-- Grouped statistics of a table of sales: for each shop, the count, mean, spread and largest sale.
--   lua5.4 examples/groups.lua [rows [shops]]
local gpu = require "gpu"

local rows = assert(math.tointeger(arg[1] or 10000000))
local count = assert(math.tointeger(arg[2] or 8))

gpu.randomseed(1)
local shops = gpu.integers("i32", 1, count, rows)
local sales = 10 * shops + 5 * gpu.normal("f32", rows)

local start = gpu.clock()
local function by_shop(values, how, initial)
  return gpu.empty("f32", count):fill(initial or 0):put(shops, values, how)
end

local sizes = shops:histogram(count, 0.5, count + 0.5)
local means = by_shop(sales, "add") / sizes
local spreads = (by_shop((sales - means[shops]) ^ 2, "add") / sizes):sqrt()
local largest = by_shop(sales, "max", -math.huge)

print "shop      rows      mean    spread   largest"
for shop, size in ipairs(sizes) do
  print(("%4d %9d %9.3f %9.3f %9.3f"):format(shop, size, means[shop], spreads[shop], largest[shop]))
end
print(("%d rows in %.0f ms on %s"):format(rows, 1000 * (gpu.clock() - start), sales.device.id))

-- Stars of equal mass pull on each other, from rest on a spiral.
--   lua5.4 examples/nbody.lua [count [steps [output.npy]]]
local gpu = require "gpu"
package.path = (arg[0]:match "^(.*[/\\])" or "") .. "?.lua;" .. package.path
local vec3 = require "vec3"

local count, steps = assert(math.tointeger(arg[1] or 2048)), math.tointeger(arg[2] or 50)
local TICK, SOFTENING = 0.01, 0.01

---@param rows number[][]
---@param i integer
---@return vec3
local function get(rows, i)
  return vec3.new(rows[i][1], rows[i][2], rows[i][3])
end

---@param rows number[][]
---@param i integer
---@param v vec3
local function set(rows, i, v)
  rows[i][1], rows[i][2], rows[i][3] = v.x, v.y, v.z
end

local place = gpu.kernel(function(i, positions)
  local along = i / count
  set(positions, i, vec3.new(math.cos(20 * along), math.sin(20 * along), 0.2) * along)
end)

local accelerate = gpu.kernel(function(i, velocities, positions)
  local here, pull = get(positions, i), vec3.new(0, 0, 0)
  for j = 1, #positions do
    local apart = get(positions, j) - here
    local squared = apart:dot(apart) + SOFTENING
    pull = pull + apart * (1 / (squared * math.sqrt(squared)))
  end
  set(velocities, i, get(velocities, i) + pull * (TICK / count))
end)

local move = gpu.kernel(function(i, positions, velocities)
  set(positions, i, get(positions, i) + get(velocities, i) * TICK)
end)

local positions, velocities = gpu.empty("f32", count, 3), gpu.buffer("f32", count, 3)
place(count, positions)
for _ = 1, steps do
  accelerate(count, velocities, positions)
  move(count, positions, velocities)
end

local last = get(positions, count)
print(("the outermost star is at %.4f, %.4f, %.4f"):format(last.x, last.y, last.z))
if arg[3] then
  assert(positions:save(arg[3]))
end

-- Traces paths of light among matte and mirror spheres under a sky.
--   lua5.4 examples/pathtracer.lua [output.png [width [samples]]]
local gpu = require "gpu"
package.path = (arg[0]:match "^(.*[/\\])" or "") .. "?.lua;" .. package.path
local vec3 = require "vec3"

local output = arg[1] or "spheres.png"
local width, samples = math.tointeger(arg[2] or 600), math.tointeger(arg[3] or 64)
local height = width * 2 // 3
local BOUNCES = 6

local spheres = {
  {
    centre = vec3.new(0, -100.5, 3),
    radius = 100,
    colour = vec3.new(0.6, 0.6, 0.5),
    mirror = false,
  },
  {
    centre = vec3.new(-1.1, 0, 3),
    radius = 0.5,
    colour = vec3.new(0.8, 0.2, 0.15),
    mirror = false,
  },
  { centre = vec3.new(0, 0, 3.3), radius = 0.5, colour = vec3.new(0.9, 0.9, 0.9), mirror = true },
  { centre = vec3.new(1.1, 0, 3), radius = 0.5, colour = vec3.new(0.15, 0.3, 0.8), mirror = false },
}

---@param origin vec3
---@param direction vec3
---@return integer index of the nearest sphere on the ray, or 0
---@return number distance
local function nearest(origin, direction)
  local index, distance = 0, math.huge
  for k, sphere in ipairs(spheres) do
    local offset = sphere.centre - origin
    local along = offset:dot(direction)
    local inside = along ^ 2 - offset:dot(offset) + sphere.radius ^ 2
    if inside > 0 then
      local entry = along - math.sqrt(inside)
      if entry > 1e-3 and entry < distance then
        index, distance = k, entry
      end
    end
  end
  return index, distance
end

---@return vec3 direction chosen evenly over the sphere
local function random_direction()
  local z, angle = 2 * math.random() - 1, 2 * math.pi * math.random()
  local ring = math.sqrt(1 - z * z)
  return vec3.new(ring * math.cos(angle), ring * math.sin(angle), z)
end

---@param direction vec3
---@return vec3 light that comes back along one path from the eye
local function trace(direction)
  local origin, tint = vec3.new(0, 0.2, 0), vec3.new(1, 1, 1)
  for _ = 1, BOUNCES do
    local index, distance = nearest(origin, direction)
    if index == 0 then
      local up = (direction.y + 1) / 2
      return tint:times(vec3.new(1 - 0.6 * up, 1 - 0.35 * up, 1))
    end
    local sphere = spheres[index]
    origin, tint = origin + direction * distance, tint:times(sphere.colour)
    local normal = (origin - sphere.centre):unit()
    if sphere.mirror then
      direction = direction - normal * (2 * direction:dot(normal))
    else
      direction = (normal * 1.001 + random_direction()):unit()
    end
  end
  return vec3.new(0, 0, 0)
end

---@param light number
---@return integer
local function expose(light)
  return math.floor(255 * math.sqrt(math.min(light / samples, 1)) + 0.5)
end

local render = gpu.kernel(function(y, x, picture)
  local sum = vec3.new(0, 0, 0)
  for _ = 1, samples do
    local right, up = x - math.random() - width / 2, height / 2 - y + math.random()
    sum = sum + trace(vec3.new(right, up, width * 0.8):unit())
  end
  local pixel = picture[y][x]
  pixel[1], pixel[2], pixel[3] = expose(sum.x), expose(sum.y), expose(sum.z)
end)

local picture = gpu.empty("u8", height, width, 3)
render({ height, width }, picture)
assert(picture:save(output))
print(("wrote %s on %s"):format(output, picture.device))

-- An ordinary vector class. The examples use it in kernels and on the host alike.

---@class vec3
---@field x number
---@field y number
---@field z number
---@operator add(vec3): vec3
---@operator sub(vec3): vec3
---@operator mul(number): vec3
local vec3 = {}
vec3.__index = vec3

---@param x number
---@param y number
---@param z number
---@return vec3
function vec3.new(x, y, z)
  return setmetatable({ x = x, y = y, z = z }, vec3)
end

---@param a vec3
---@param b vec3
---@return vec3
function vec3.__add(a, b)
  return vec3.new(a.x + b.x, a.y + b.y, a.z + b.z)
end

---@param a vec3
---@param b vec3
---@return vec3
function vec3.__sub(a, b)
  return vec3.new(a.x - b.x, a.y - b.y, a.z - b.z)
end

---@param a vec3
---@param factor number
---@return vec3
function vec3.__mul(a, factor)
  return vec3.new(a.x * factor, a.y * factor, a.z * factor)
end

---@param other vec3
---@return vec3 product of each pair of components
function vec3:times(other)
  return vec3.new(self.x * other.x, self.y * other.y, self.z * other.z)
end

---@param other vec3
---@return number
function vec3:dot(other)
  return self.x * other.x + self.y * other.y + self.z * other.z
end

---@return vec3
function vec3:unit()
  return self * (1 / math.sqrt(self:dot(self)))
end

return vec3

-- Sampling in plain Lua, from the manual's words, and seeded textures to hold against it.
local model = {}

model.EDGES = { "zero", "clamp", "mirror", "wrap" }

local UNITS = { u8 = 255, u16 = 65535 }
local RANGES = { u8 = { 0, 255 }, u16 = { 0, 65535 }, i8 = { -128, 127 }, i16 = { -32768, 32767 } }
RANGES.i32, RANGES.u32 = { -(1 << 31), (1 << 31) - 1 }, { 0, (1 << 32) - 1 }

-- Nested lists of that shape. Floats are from -1 to 1, and exact as halves.
function model.random(type, length, ...)
  if not length then
    return RANGES[type] and math.random(table.unpack(RANGES[type])) or math.random(-512, 512) / 512
  end
  local list = {}
  for i = 1, length do
    list[i] = model.random(type, ...)
  end
  return list
end

local function element(list, i, edge)
  local n = #list
  i = edge == "clamp" and math.max(1, math.min(n, i))
    or edge == "wrap" and (i - 1) % n + 1
    or edge == "mirror" and math.min((i - 1) % (2 * n), -i % (2 * n)) + 1
    or i
  return list[i]
end

-- `how` has the `type`, the `filter` and the `edge`.
function model.sample(values, how, channel, at, ...)
  if not values then
    return 0
  elseif not at then
    local value = type(values) == "table" and values[channel] or values
    return UNITS[how.type] and value / UNITS[how.type] or value
  elseif how.filter == "nearest" then
    return model.sample(element(values, math.floor(at + 0.5), how.edge), how, channel, ...)
  end
  local below = math.floor(at)
  return (below + 1 - at) * model.sample(element(values, below, how.edge), how, channel, ...)
    + (at - below) * model.sample(element(values, below + 1, how.edge), how, channel, ...)
end

-- Points inside, on the elements and well outside. None is near a tie of the nearest filter.
function model.points(count, sizes)
  local points = {}
  for i = 1, count do
    points[i] = {}
    for d, size in ipairs(sizes) do
      local whole = i % 2 == 0 and math.random(0, size) or math.random(-2 * size, 3 * size)
      points[i][d] = whole + (i % 3 == 0 and 0 or math.random(-460, 460) / 1024)
    end
  end
  return points
end

-- A weight of 8 bits is off by at most 1/256, along each dimension, between values 2 apart.
function model.tolerance(how, dimensions)
  return how.filter == "linear" and dimensions * 2 / 256 or 1e-6
end

return model

local check = require "spec.support.check"
local devices = require "spec.support.devices"
local sweep = require "spec.support.sweep"

-- The model: IEEE rounding to `bits` digits in plain Lua, exact for floats and 64-bit integers.
local function round_even(x)
  local floor = x // 1
  return x - floor > 0.5 and floor + 1 or x - floor < 0.5 and floor or floor + floor % 2
end

local FLOATS = {
  f16 = { 11, -14, 65504 },
  f32 = { 24, -126, 0x1.fffffep127 },
  f64 = { 53, -1022, 0x1.fffffffffffffp1023 },
}

local function float_to_float(x, element)
  local bits, least, largest = table.unpack(FLOATS[element])
  if x - x ~= 0 or x == 0 or element == "f64" then
    return x
  end
  local exponent = (string.unpack("i8", string.pack("d", x)) >> 52 & 0x7ff) - 1023
  local step = 2.0 ^ (math.max(exponent, least) - bits + 1)
  return math.max(-largest, math.min(largest, round_even(x / step) * step))
end

local function integer_to_float(n, unsigned, element)
  local sign, magnitude, shift = 1, n, 0
  if n < 0 and not unsigned then
    sign, magnitude = -1, -n
  end
  while magnitude >> shift + FLOATS[element][1] ~= 0 do
    shift = shift + 1
  end
  local kept, rest, half = magnitude >> shift, magnitude & (1 << shift) - 1, 1 << shift - 1
  local up = shift > 0 and (rest > half or rest == half and kept & 1 == 1)
  return float_to_float(sign * (kept + (up and 1 or 0)) * 2.0 ^ shift, element)
end

local function expected(value, from, to)
  if FLOATS[to] then
    return FLOATS[from] and float_to_float(value, to) or integer_to_float(value, from == "u64", to)
  end
  local bits, signed = tonumber(to:sub(2)), to:find "i"
  local least, most = signed and -1 << bits - 1 or 0, (1 << (signed and bits - 1 or bits)) - 1
  if from == "u64" and value < 0 then
    return to == "u64" and value or most
  end
  value = value ~= value and 0 or FLOATS[from] and value - value == 0 and round_even(value) or value
  if to == "u64" and value >= 2 ^ 63 then
    return value >= 2 ^ 64 and -1 or math.tointeger(value - 2 ^ 64)
  end
  return value <= least and least or to ~= "u64" and value >= most and most or math.tointeger(value)
end

local EDGES = {
  0.5,
  1.5,
  2.5,
  127.5,
  255.5,
  65519,
  65520,
  2 ^ 31,
  2 ^ 32,
  2 ^ 63,
  2 ^ 64,
  1e300,
  1 / 0,
  0 / 0,
  2049 + 2 ^ -30,
}

-- Random bits, then values near the limits of each type.
local function samples(device, element)
  local random = check.list(40, function()
    return math.random(0) >> math.random(0, 1) * math.random(63)
  end)
  local near = {}
  for _, edge in ipairs(EDGES) do
    table.insert(near, expected(edge, "f64", element))
    table.insert(near, expected(-edge, "f64", element))
  end
  local bytes = string.pack(("i8"):rep(#random), table.unpack(random))
  return device:frombytes(element, bytes .. device:buffer(element, near):tobytes()):sub(2)
end

devices.each(function(device)
  for row, from in ipairs(check.types) do
    it("converts " .. from .. " to other types, on the device and on the host", function()
      math.randomseed(#from)
      local source = samples(device, from)
      local values = source:totable()
      for column, to in ipairs(check.types) do
        -- Each pair has a kernel of its own.
        local on_device = sweep.takes(row + column, 11) and source:convert(to) or nil
        for _, result in ipairs { device:pinned(to, source), on_device } do
          for index, got in ipairs(result:totable()) do
            local want = expected(values[index], from, to)
            if got ~= want and (got == got or want == want) then
              error(
                ("%q in %s as %s: expected %q, got %q"):format(values[index], from, to, want, got)
              )
            end
          end
        end
      end
    end)
  end
end)

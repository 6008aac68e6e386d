-- The measurements of `lua-gpu bench`. They run in the command's own state, on the public API.

local rates = {}

---The median time of one call, in batches that are long enough to time well.
---@param device table
---@param queue fun()
---@return number seconds
local function seconds_for(device, queue)
  local count, samples = 1, {}
  queue()
  device:sync()
  while #samples < 5 do
    local start = device:event()
    for _ = 1, count do
      queue()
    end
    local seconds = device:event():since(start)
    if seconds < 0.02 and count < 65536 then
      count, samples = count * 2, {}
    else
      table.insert(samples, seconds / count)
    end
  end
  table.sort(samples)
  return samples[3]
end

-- Four chains of V, which all settle at 2.
local MULTIPLY_ADD = [[
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
kernel void multiply_add(global V *x, T factor, int rounds) {
  V a = x[get_global_id(0)], b = a + (T)1, c = a + (T)2, d = a + (T)3;
  for (int i = 0; i < rounds; i++)
    a = a * factor + (T)1, b = b * factor + (T)1, c = c * factor + (T)1, d = d * factor + (T)1;
  x[get_global_id(0)] = (a + b + c + d) / (T)4;
}]]

---@param device table
---@param element "f32"|"f64"
---@return number operations in a second
function rates.arithmetic(device, element)
  local scalar, lanes = table.unpack(element == "f32" and { "float", 16 } or { "double", 8 })
  local kernel = device:kernel(MULTIPLY_ADD, { defines = { T = scalar, V = scalar .. lanes } })
  local items, rounds = device.compute_units * 2048, 2048
  local x <close> = device:buffer(element, items * lanes)
  local seconds = seconds_for(device, function()
    kernel(items, x, 0.5, rounds)
  end)
  assert(math.abs(x[#x] - 2) < 1e-5, "the device computed a wrong result")
  return 2 * 4 * lanes * rounds * items / seconds
end

---@param device table
---@param from_kind string how the source is made
---@param to_kind string
---@return number bytes in a second
function rates.copy(device, from_kind, to_kind)
  local bytes = math.min(256 * 1024 * 1024, device.max_allocation, math.floor(device.memory / 8))
  local from <close> = device[from_kind](device, "u8", bytes):fill(7)
  local to <close> = device[to_kind](device, "u8", bytes)
  local seconds = seconds_for(device, function()
    to:write(from)
  end)
  assert(to[bytes] == 7, "the device copied wrongly")
  return (from_kind == to_kind and 2 or 1) * bytes / seconds
end

---@param device table
---@return number seconds
function rates.launch_time(device)
  local x = device:buffer("f32", 256)
  local add = device:kernel(function(i, a, to, from)
    to[i] = to[i] + a * from[i]
  end)
  return seconds_for(device, function()
    add(256, 0, x, x)
  end)
end

return rates

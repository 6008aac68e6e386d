-- Writes the device function that samples one form of texture. kernels/lua/texture.cl has the
-- arithmetic that all forms share.

local sampling = {}

local VECTORS = { i8 = "int4", i16 = "int4", i32 = "int4", u32 = "uint4" }
local READERS = { float4 = "read_imagef", int4 = "read_imagei", uint4 = "read_imageui" }
local ELEMENTS = { u8 = "%s[%s] / 255.0f", u16 = "%s[%s] / 65535.0f" }
local AXES = { "x", "y", "z" }

---@param texture gpu.native.Object
---@return string type of its texels in OpenCL C
function sampling.vector(texture)
  return VECTORS[texture.type] or "float4"
end

---@param texture gpu.native.Object
---@param format string in which `$` stands for each axis in turn, from x on
---@param separator? string
---@return string
local function each_axis(texture, format, separator)
  local parts = {}
  for d = 1, texture.rank == 4 and 3 or 2 do
    parts[d] = format:gsub("%$", AXES[d])
  end
  return table.concat(parts, separator or ", ")
end

---Only a blend across the seam needs the device to wrap. All else is folded inside the texture
---first, so that whole coordinates stay exact.
---@param texture gpu.native.Object
---@param blends boolean the device does the blending
---@return string sampler
---@return string coordinate as for `each_axis`
local function choose_sampler(texture, blends)
  local format = "CLK_NORMALIZED_COORDS_%s | CLK_ADDRESS_%s | CLK_FILTER_%s"
  if not blends then
    return format:format("FALSE", "CLAMP_TO_EDGE", "NEAREST"), "$"
  elseif texture.linear and texture.edge == "wrap" then
    return format:format("TRUE", "REPEAT", "LINEAR"), "($ + 0.5f) / n$"
  end
  local edge = texture.edge == "zero" and "CLAMP" or "CLAMP_TO_EDGE"
  return format:format("FALSE", edge, texture.linear and "LINEAR" or "NEAREST"), "$ + 0.5f"
end

---@param texture gpu.native.Object
---@param blends boolean
---@return string declaration of a sampler
---@return string statement that returns what the image has at (x, y, z)
local function read_image(texture, blends)
  local name, sampler, coordinate = "sampler_" .. texture.form, choose_sampler(texture, blends)
  local vector = texture.rank == 4 and "(%s4)(%s, 0)" or "(%s2)(%s)"
  local place = vector:format(blends and "float" or "int", each_axis(texture, coordinate))
  return ("constant sampler_t %s = %s;\n"):format(name, sampler),
    ("return %s(t, %s, %s);"):format(READERS[sampling.vector(texture)], name, place)
end

---@param texture gpu.native.Object one in plain memory
---@return string statements that return the texel at (x, y, z), which is inside
local function read_memory(texture)
  local lanes, row =
    { "0", "0", "0", "0" }, texture.rank == 4 and "((size_t)z * ny + y)" or "(size_t)y"
  for channel = 1, texture.channels do
    lanes[channel] = texture.type == "f16" and ("vload_half(%d, t)"):format(channel - 1)
      or (ELEMENTS[texture.type] or "%s[%s]"):format("t", channel - 1)
  end
  local format = "t += (%s * nx + x) * %d;\n  return (%s)(%s);"
  return format:format(row, texture.channels, sampling.vector(texture), table.concat(lanes, ", "))
end

---@param texture gpu.native.Object
---@param name string of the function that gives one texel
---@param corner string[] the indices along the first axes, which are settled
---@return string expression that blends along the other axes
local function blend(texture, name, corner)
  local axis = #corner < (texture.rank == 4 and 3 or 2) and AXES[#corner + 1]
  if not axis then
    return ("%s(t, %s, %s)"):format(name, table.concat(corner, ", "), each_axis(texture, "n$"))
  end
  local function toward(step)
    local longer = { table.unpack(corner) }
    longer[#longer + 1] = "i" .. axis .. step
    return blend(texture, name, longer)
  end
  return texture.linear
      and ("gpu_blend(%s, %s, %s - i%s)"):format(toward(""), toward(" + 1"), axis, axis)
    or toward("")
end

---@param texture gpu.native.Object
---@param parameter string its type in OpenCL C
---@param device gpu.native.Device
---@return string name of a function of the texture, its coordinates from 1, and its sizes, x first
---@return string definition
function sampling.define(texture, parameter, device)
  local name, type = "sample_" .. texture.form, sampling.vector(texture)
  local sizes, edge = each_axis(texture, "int n$"), texture.edge
  local place = texture.linear and "at_$" or "floor(at_$ + (real)0.5f)"
  local head = ("static inline %s %s(%s t, %s, %s) {\n  float %s;\n  "):format(
    type,
    name,
    parameter,
    each_axis(texture, "real at_$"),
    sizes,
    each_axis(texture, ("$ = gpu_place_%s(%s, n$)"):format(edge, place))
  )
  -- A CPU has no unit that blends, and its drivers round in ways of their own.
  local blends, sampler, fetch = not device.cpu, "", read_memory(texture)
  if texture.image then
    sampler, fetch = read_image(texture, blends)
  end
  if texture.image and blends then
    return name, sampler .. head .. fetch .. "\n}"
  end
  local inside = edge == "zero"
      and ("if (%s) return (%s)(0);"):format(each_axis(texture, "$ < 0 || $ >= n$", " || "), type)
    or each_axis(
      texture,
      edge == "wrap" and "$ = $ < 0 ? n$ - 1 : $ < n$ ? $ : 0;" or "$ = clamp($, 0, n$ - 1);",
      " "
    )
  local texel = ("static inline %s %s_at(%s t, %s, %s) {\n  %s\n  %s\n}\n"):format(
    type,
    name,
    parameter,
    each_axis(texture, "int $"),
    sizes,
    inside,
    fetch
  )
  local body = ("int %s;\n  return %s;\n}"):format(
    each_axis(texture, "i$ = (int)floor($)"),
    blend(texture, name .. "_at", {})
  )
  return name, sampler .. texel .. head .. body
end

return sampling

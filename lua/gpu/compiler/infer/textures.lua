-- Textures: their fields, and `t:sample`.

local Graph = require "gpu.compiler.ir.graph"
local numbers = require "gpu.compiler.infer.numbers"
local views = require "gpu.compiler.infer.views"

local textures = {}

local BLENDS = { u8 = true, u16 = true, f16 = true, f32 = true }

---@param graph gpu.compiler.Graph
---@param texture gpu.compiler.Value
---@param key gpu.compiler.Value
---@return gpu.compiler.Value
function textures.get(graph, texture, key)
  local name, object = key.kind == "string" and key.constant, texture.read.sample
  local texts =
    { type = object.type, edge = object.edge, filter = object.linear and "linear" or "nearest" }
  if name == "sample" then
    return { kind = "builtin", builtin = "texture:sample", origin = name }
  elseif name == "shape" then
    return views.shape(texture.dimensions)
  elseif not texts[name] then
    local format =
      "a texture has only sample, shape, type, filter and edge in a kernel; use %s:sample(y, x)"
    graph:refuse(format, texture.origin)
  end
  return graph:constant(texts[name])
end

---@param graph gpu.compiler.Graph
---@param texture? gpu.compiler.Value
---@param ... gpu.compiler.Value its coordinates
---@return gpu.compiler.Value ... one for each channel
function textures.sample(graph, texture, ...)
  texture = graph:present(texture or Graph.NIL, "sample")
  if texture.kind ~= "texture" then
    graph:refuse("a texture expected before the coordinates; write t:sample(y, x), with a colon")
  end
  local object, operands, channels = texture.read.sample, { texture.read.pointer }, {}
  local count = object.rank == 4 and 3 or 2
  if select("#", ...) ~= count then
    local format = "the texture '%s' takes the coordinates (%s), got %d"
    graph:refuse(format, texture.origin, count == 3 and "z, y, x" or "y, x", select("#", ...))
  end
  for d, coordinate in ipairs({ ... }) do
    coordinate = graph:present(coordinate, "sample a texture at")
    if not numbers.is_number(coordinate) then
      graph:misuse("sample a texture at", coordinate)
    end
    operands[1 + d] = numbers.to_float(graph, coordinate)
    operands[1 + count + d] = texture.dimensions[d]
  end
  local texel = graph:add("sample", "texel", table.unpack(operands))
  for channel = 1, object.channels do
    channels[channel] = graph:add("channel", BLENDS[object.type] and "float" or "integer", texel)
    channels[channel].position, channels[channel].element = channel, object.type
  end
  return table.unpack(channels)
end

return textures

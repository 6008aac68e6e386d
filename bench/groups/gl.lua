-- A 4K frame into a texture of OpenGL's, beside plain C with CUDA's sharing.
local gpu = require "gpu"
local measure = require "bench.measure"

local own, immutable, mutable = measure.floor("gl", "open")()
local write, finish, last =
  measure.floor("gl", "write"), measure.floor("gl", "finish"), measure.floor("gl", "last")
local device = assert(gpu.device "cuda")

for index, case in ipairs {
  { "A 4K frame into a GL texture", immutable, 0.9 },
  { "The same, for a texture of `glTexImage2D`", mutable, 0.9 },
} do
  local texture <close> = gpu.gl.texture(case[2])
  local frame = device:buffer("u8", texture.shape):fill(index + 1)
  local ours, plain = measure.median(201, function()
    texture:write(frame)
    finish()
  end, function()
    write()
    finish()
  end)
  assert(texture.direct and last(case[2]) == index + 1 and last(own) == 1)
  measure.row { case[1], ours = ours, other = plain, against = "plain C", at_least = case[3] }
end

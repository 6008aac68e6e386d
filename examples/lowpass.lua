-- Takes the fine detail out of a photograph, by fading its high frequencies.
--   lua5.4 examples/lowpass.lua [input [output [cutoff]]]    the cutoff is in cycles for each pixel
local gpu = require "gpu"

local input = arg[1] or ((arg[0]:match "^(.*[/\\])" or "") .. "picture.png")
local output, cutoff = arg[2] or "smooth.png", tonumber(arg[3] or 0.03)

local picture = assert(gpu.load(input))
local height, width = picture.shape[1], picture.shape[2]
local down = (gpu.range("f32", 0, height - 1) / height + 0.5) % 1 - 0.5
local across = gpu.range("f32", 0, width / 2) / width
local gain = gpu.math.exp(-(down:unsqueeze(2) ^ 2 + across ^ 2) / (2 * cutoff ^ 2))
local spectrum = picture:rfft(1, 2) * gain:unsqueeze(3) ---@type gpu.Buffer
local smooth = spectrum:irfft(1, 2, { length = width }):convert(picture.type)
assert(smooth:save(output))
smooth:show()

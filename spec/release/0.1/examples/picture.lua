-- Reads a picture, traces its edges with a kernel, and writes the result.
--   lua5.4 examples/picture.lua [input.png [output.png]]
local gpu = require "gpu"

local folder = arg[0]:match "^(.*[/\\])" or ""
local input, output = arg[1] or folder .. "picture.png", arg[2] or "edges.png"

local edges = gpu.kernel [[
float sample(global const uchar *picture, int x, int y, int channel, int channels) {
  x = clamp(x, 0, (int)get_global_size(0) - 1);
  y = clamp(y, 0, (int)get_global_size(1) - 1);
  return picture[(y * get_global_size(0) + x) * channels + channel];
}

// Sobel's operator on each colour. Alpha, the second or fourth channel, is kept.
kernel void edges(global uchar *result, global const uchar *picture, int channels) {
  int x = get_global_id(0), y = get_global_id(1);
  for (int c = 0; c < channels; c++) {
    float2 slope = 0;
    for (int j = -1; j <= 1; j++)
      for (int i = -1; i <= 1; i++)
        slope += sample(picture, x + i, y + j, c, channels) *
                 (float2)(i * (2 - j * j), j * (2 - i * i));
    size_t at = (y * get_global_size(0) + x) * channels + c;
    bool alpha = channels % 2 == 0 && c == channels - 1;
    result[at] = alpha ? picture[at] : convert_uchar_sat_rte(length(slope));
  }
}
]]

local high_bytes = [[
kernel void high_bytes(global uchar *to, global const ushort *from) {
  to[get_global_id(0)] = from[get_global_id(0)] >> 8;
}
]]

local picture = assert(gpu.load(input))
if picture.type == "u16" then
  local deep = picture
  picture = gpu.empty("u8", deep.shape)
  gpu.kernel(high_bytes)(deep.count, picture, deep)
end
local height, width, channels = table.unpack(picture.shape)
local result = gpu.empty("u8", picture.shape)
edges({ width, height }, result, picture, channels)
assert(result:save(output))
print(("wrote %s (%d x %d) on %s"):format(output, width, height, picture.device))

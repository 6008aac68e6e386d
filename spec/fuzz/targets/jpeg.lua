-- JPEG files: their markers, EXIF, and turning what TurboJPEG decodes.
local parsers = require "parsers"

local function segment(marker, data)
  return string.pack(">BBI2", 0xff, marker, #data + 2) .. data
end

-- A flat picture of 7 by 5 pixels. Its one Huffman code, a 0, ends each block twice over.
local function file(order, orientation, channels)
  local tiff = (order == "<" and "II*\0" or "MM\0*")
    .. string.pack(
      order .. "I4I2 I2I2I4I4 I2I2I4I2I2",
      8,
      2,
      0x100,
      4,
      1,
      7,
      0x112,
      3,
      1,
      orientation,
      0
    )
  local frame, scan = string.pack(">BI2I2B", 8, 5, 7, channels), string.char(channels)
  for channel = 1, channels do
    frame, scan = frame .. string.char(channel, 0x11, 0), scan .. string.char(channel, 0)
  end
  local codes = "\1" .. ("\0"):rep(16)
  return "\xff\xd8"
    .. segment(0xe1, "Exif\0\0" .. tiff)
    .. segment(0xc0, frame)
    .. segment(0xdb, "\0" .. ("\1"):rep(64))
    .. segment(0xc4, "\0" .. codes .. "\16" .. codes)
    .. segment(0xda, scan .. "\0\63\0")
    .. "\0\xff\xd9"
end

return function()
  return {
    seeds = { file("<", 6, 1), file(">", 3, 3), file("<", 7, 4) },
    try = function(input)
      local bytes, reason = parsers.decode(input)
      assert(bytes or reason:find "^%S", reason)
      return bytes
    end,
  }
end

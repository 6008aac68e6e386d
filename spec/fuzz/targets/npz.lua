-- .npz archives: their records, ZIP64, and the members' own headers.
local parsers = require "parsers"

local function crc(text)
  local value = 0xffffffff
  for i = 1, #text do
    value = value ~ text:byte(i)
    for _ = 1, 8 do
      value = value >> 1 ~ (value & 1) * 0xedb88320
    end
  end
  return value ~ 0xffffffff
end

-- Its one member is a deflate stream of one stored block.
local function deflated(name, text)
  local packed = string.pack("<BI2I2", 1, #text, ~#text & 0xffff) .. text
  local middle =
    string.pack("<I2I2I2I4I4I4I4I2I2", 20, 0, 8, 0, crc(text), #packed, #text, #name, 0)
  local member = "PK\3\4" .. middle .. name .. packed
  local entry = "PK\1\2\20\0" .. middle .. ("\0"):rep(14) .. name
  return member
    .. entry
    .. string.pack("<c4I4I2I2I4I4s2", "PK\5\6", 0, 1, 1, #entry, #member, "note")
end

local HEADER = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n"
local NPY = "\x93NUMPY\1\0" .. string.pack("<s2", HEADER) .. ("\1"):rep(12)

local function wide(name, text)
  local sizes = string.pack("<I2I2I2I4I4i8I2", 45, 0x800, 0, 0, crc(text), -1, #name)
  local member = "PK\3\4" .. sizes .. "\0\0" .. name .. text
  local entry = "PK\1\2\45\0" .. sizes .. string.pack("<I2c10i4", 28, "", -1) .. name
  entry = entry .. string.pack("<I2I2i8i8i8", 1, 24, #text, #text, 0)
  return member
    .. entry
    .. string.pack("<c4i8c12i8i8i8i8", "PK\6\6", 44, "", 1, 1, #entry, #member)
    .. string.pack("<c4I4i8I4", "PK\6\7", 0, #member + #entry, 1)
    .. string.pack("<c4I4i4i8I2", "PK\5\6", 0, -1, -1, 0)
end

return function()
  return {
    seeds = { deflated("caf\x82.npy", NPY), wide("é.npy", NPY), "PK\5\6" .. ("\0"):rep(18) },
    try = function(input)
      local bytes, reason = parsers.decode(input)
      assert(bytes and bytes <= 1032 * #input or reason:find "^%S", reason)
      return bytes
    end,
  }
end

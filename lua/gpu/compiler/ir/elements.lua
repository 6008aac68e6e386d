-- The element types of buffers: their C names, their bytes, and the integers that they hold.

local LEAST, MOST = math.mininteger, math.maxinteger

---@type table<string, {c: string, size: integer, least: integer?, most: integer?}>
return {
  f16 = { c = "half", size = 2 },
  f32 = { c = "float", size = 4 },
  f64 = { c = "double", size = 8 },
  i8 = { c = "char", size = 1, least = -128, most = 127 },
  i16 = { c = "short", size = 2, least = -32768, most = 32767 },
  i32 = { c = "int", size = 4, least = -(1 << 31), most = (1 << 31) - 1 },
  i64 = { c = "long", size = 8, least = LEAST, most = MOST },
  u8 = { c = "uchar", size = 1, least = 0, most = 255 },
  u16 = { c = "ushort", size = 2, least = 0, most = 65535 },
  u32 = { c = "uint", size = 4, least = 0, most = (1 << 32) - 1 },
  u64 = { c = "ulong", size = 8, least = LEAST, most = MOST }, -- an integer's bit pattern
}

-- The element types of buffers: their C names, their bytes, and the integers that they hold.

local LEAST, MOST = math.mininteger, math.maxinteger

---@class gpu.compiler.Element
---@field kind "boolean"|"integer"|"float"|"complex" of the value that reading one gives
---@field c string
---@field size integer
---@field least? integer
---@field most? integer
---@field part? string the type of a complex element's two parts; the real one comes first
---@field doubles? boolean it needs `f64` arithmetic

---@type table<string, gpu.compiler.Element>
return {
  bool = { kind = "boolean", c = "uchar", size = 1 }, -- any byte but 0 is true
  f16 = { kind = "float", c = "half", size = 2 },
  bf16 = { kind = "float", c = "ushort", size = 2 }, -- the upper half of an f32
  f32 = { kind = "float", c = "float", size = 4 },
  f64 = { kind = "float", c = "double", size = 8, doubles = true },
  c64 = { kind = "complex", c = "ulong", size = 8, part = "f32" },
  c128 = { kind = "complex", c = "ulong2", size = 16, part = "f64", doubles = true },
  i8 = { kind = "integer", c = "char", size = 1, least = -128, most = 127 },
  i16 = { kind = "integer", c = "short", size = 2, least = -32768, most = 32767 },
  i32 = { kind = "integer", c = "int", size = 4, least = -(1 << 31), most = (1 << 31) - 1 },
  i64 = { kind = "integer", c = "long", size = 8, least = LEAST, most = MOST },
  u8 = { kind = "integer", c = "uchar", size = 1, least = 0, most = 255 },
  u16 = { kind = "integer", c = "ushort", size = 2, least = 0, most = 65535 },
  u32 = { kind = "integer", c = "uint", size = 4, least = 0, most = (1 << 32) - 1 },
  u64 = { kind = "integer", c = "ulong", size = 8, least = LEAST, most = MOST }, -- as its bits
}

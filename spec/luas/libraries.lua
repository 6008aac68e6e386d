-- What the specs use of Lua 5.4's libraries, for LuaJIT. Their operators have become calls.
-- luacheck: ignore 122 142 143
local bit, ffi = require "bit", require "ffi"

function math.tointeger(value)
  value = tonumber(value)
  return value and value % 1 == 0 and math.abs(value) < 2 ^ 63 and value or nil
end

function math.type(value)
  return type(value) == "number" and (math.tointeger(value) and "integer" or "float") or nil
end

math.maxinteger, math.mininteger = 2 ^ 53, -2 ^ 53

-- LuaJIT's own take no shape and no buffer.
local function as_table(list)
  local copy = type(list) == "userdata" and {} or list
  for index = 1, copy == list and 0 or #list do
    copy[index] = list[index]
  end
  return copy
end

for _, name in ipairs { "concat", "move" } do
  local own = table[name]
  table[name] = function(list, ...)
    return own(as_table(list), ...)
  end
end

table.unpack = rawget(_G, "unpack")

function table.pack(...)
  return { n = select("#", ...), ... }
end

local function operator(method, on_numbers)
  math["__" .. method] = function(a, b)
    local buffer = type(a) == "userdata" and a or type(b) == "userdata" and b
    if buffer then
      return buffer[({ shl = "lshift", shr = "rshift" })[method] or method](a, b)
    end
    return tonumber(on_numbers(method == "idiv" and a or ffi.new("int64_t", a), b))
  end
end

operator("idiv", function(a, b)
  return math.floor(a / b)
end)
for method, name in pairs {
  band = "band",
  bor = "bor",
  bxor = "bxor",
  bnot = "bnot",
  shl = "lshift",
  shr = "rshift",
} do
  operator(method, bit[name])
end

local C_TYPES = { f = "float", d = "double", j = "int64_t", b = "int8_t", B = "uint8_t" }
for _, bytes in ipairs { 1, 2, 4, 8 } do
  C_TYPES["i" .. bytes], C_TYPES["I" .. bytes] =
    "int" .. 8 * bytes .. "_t", "uint" .. 8 * bytes .. "_t"
end

local function each_type(format)
  local options = format:gmatch "%a%d?"
  return function()
    local option = options()
    return option and (C_TYPES[option] or error("LuaJIT has no string.pack")) .. "[1]"
  end
end

function string.packsize(format)
  return #format:pack()
end

function string.pack(format, ...)
  local parts = {}
  for name in each_type(format) do
    parts[#parts + 1] = ffi.string(ffi.new(name, (select(#parts + 1, ...)) or 0), ffi.sizeof(name))
  end
  return table.concat(parts)
end

function string.unpack(format, bytes, position)
  local values, offset = {}, (position or 1) - 1
  for name in each_type(format) do
    local cell = ffi.new(name)
    ffi.copy(cell, ffi.cast("const char *", bytes) + offset, ffi.sizeof(name))
    values[#values + 1], offset = tonumber(cell[0]), offset + ffi.sizeof(name)
  end
  values[#values + 1] = offset + 1
  return table.unpack(values)
end
function table.spread(list, ...)
  return table.unpack(as_table(list), ...)
end

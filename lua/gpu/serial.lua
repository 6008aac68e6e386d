-- Plain data as bytes, for the disk cache. Equal values give equal bytes.

local serial = {}

---By the tag of a string, an integer and a float.
local FORMATS = { s = "<s4", i = "<i8", f = "<d" }

---@param a string|integer
---@param b string|integer
---@return boolean
local function before(a, b)
  if type(a) ~= type(b) then
    return type(a) == "number"
  end
  return a < b
end

---@param value any
---@param parts string[]
local function write(value, parts)
  local kind = math.type(value) or type(value)
  if kind == "table" then
    local keys = {}
    for key in pairs(value) do
      keys[#keys + 1] = key
    end
    table.sort(keys, before)
    parts[#parts + 1] = string.pack("<c1I4", "t", #keys)
    for _, key in ipairs(keys) do
      write(key, parts)
      write(value[key], parts)
    end
  elseif kind == "boolean" then
    parts[#parts + 1] = value and "1" or "0"
  else
    local tag = kind:sub(1, 1)
    parts[#parts + 1] = tag .. string.pack(FORMATS[tag], value)
  end
end

---@param value any strings, numbers, booleans, and tables of them
---@return string
function serial.encode(value)
  local parts = {}
  write(value, parts)
  return table.concat(parts)
end

---@param bytes string
---@param position integer
---@return any value
---@return integer next
local function read(bytes, position)
  local tag, after = string.unpack("c1", bytes, position)
  if tag == "0" or tag == "1" then
    return tag == "1", after
  elseif tag ~= "t" then
    return string.unpack(FORMATS[tag], bytes, after)
  end
  local value, count = {}, string.unpack("<I4", bytes, after)
  after = after + 4
  for _ = 1, count do
    local key
    key, after = read(bytes, after)
    value[key], after = read(bytes, after)
  end
  return value, after
end

---@param bytes string
---@return table? value nil unless the bytes are one whole table
function serial.decode(bytes)
  local done, value, after = pcall(read, bytes, 1)
  return done and after == #bytes + 1 and type(value) == "table" and value or nil
end

return serial

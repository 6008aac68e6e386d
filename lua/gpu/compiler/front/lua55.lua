-- The bytecode of Lua 5.5, where it differs from that of 5.4.

local lua54 = require "gpu.compiler.front.lua54"
local shared = require "gpu.compiler.front.shared"

local lua55 = {}

local HEADER_BYTES, HIDDEN_VARARGS, VARARG_TABLE = 41, 1, 2

local OPCODES = table.move(lua54.OPCODES, 1, #lua54.OPCODES - 2, 1, {})
table.move({ "GETVARG", "ERRNNIL", "VARARGPREP", "EXTRAARG" }, 1, 4, #OPCODES + 1, OPCODES)

---@param self gpu.compiler.Decoding
---@param pc integer
---@return table
function lua55.decode(self, pc)
  local raw = self.words[pc]
  if raw.name == "SETLIST" then
    local count, offset = raw.b & 63, raw.bx >> 7
    offset = offset + (raw.k and self.words[pc + 1].ax << 10 or 0)
    return shared.fill(self, raw.a, count > 0 and count or -1, offset)
  elseif raw.name == "SELF" then
    raw.k = true
  elseif raw.name == "GETVARG" then
    return { op = "get", to = raw.a, raw.b, raw.c }
  elseif raw.name == "VARARGPREP" then
    local is_named = false
    for _, word in ipairs(self.words) do
      is_named = is_named or word.name == "GETVARG"
    end
    return (is_named or raw.has_table) and { op = "pack", to = self.count } or { op = "nothing" }
  elseif raw.name == "VARARG" and raw.k then
    local made = shared.vararg(raw.a, raw.c - 1)
    made[1] = raw.b -- the table has the values now
    return made
  end
  return lua54.decode(self, pc, 1)
end

---@param cursor gpu.compiler.Cursor
---@return integer
local function size(cursor)
  local value = 0
  repeat
    local byte = cursor:take("B")
    value = value << 7 | byte & 127
  until byte < 128
  return value
end

---@param cursor gpu.compiler.Cursor
---@param saved string[] each string is written once
---@return string?
local function text(cursor, saved)
  local length = size(cursor)
  if length == 0 then
    return saved[size(cursor)]
  end
  saved[#saved + 1] = cursor:bytes(length):sub(1, -2)
  return saved[#saved]
end

---@param cursor gpu.compiler.Cursor
---@param saved string[]
---@return table
local function constant(cursor, saved)
  local tag = cursor:take("B")
  if tag & 15 == 1 then
    return { constant = tag == 17 }
  elseif tag == 3 then
    local folded = size(cursor)
    return { constant = folded >> 1 ~ -(folded & 1) }
  end
  return { constant = tag == 19 and cursor:take("n") or tag > 0 and text(cursor, saved) or nil }
end

---@param cursor gpu.compiler.Cursor
---@return integer count of the 32-bit values that follow
local function aligned_size(cursor)
  local count = size(cursor)
  cursor:bytes(count > 0 and (1 - cursor.position) % 4 or 0)
  return count
end

---@param cursor gpu.compiler.Cursor
---@param saved string[]
---@return gpu.compiler.Dumped
local function read_function(cursor, saved)
  local self, absolute = { line = size(cursor) }, {}
  size(cursor)
  self.count = cursor:take("B")
  local flags = cursor:take("Bx")
  self.variadic = flags & (HIDDEN_VARARGS | VARARG_TABLE) ~= 0
  self.words = cursor:list(aligned_size(cursor), lua54.word, OPCODES)
  self.words[1].has_table = flags & VARARG_TABLE ~= 0
  self.constants = cursor:list(size(cursor), constant, saved)
  self.upvalues = cursor:list(size(cursor), lua54.upvalue)
  self.children = cursor:list(size(cursor), read_function, saved)
  self.source = text(cursor, saved)
  local steps = cursor:list(size(cursor), cursor.take, "b")
  for _ = 1, aligned_size(cursor) do
    local pc = cursor:take("i4")
    absolute[pc + 1] = cursor:take("i4")
  end
  self.lines = lua54.lines(self.line, steps, absolute)
  self.locals = cursor:list(size(cursor), function()
    return { name = text(cursor, saved), first = size(cursor) + 1, last = size(cursor) }
  end)
  self.names = cursor:list(size(cursor), text, saved)
  return self
end

---@param cursor gpu.compiler.Cursor
---@return gpu.compiler.Dumped
function lua55.read(cursor)
  cursor:bytes(HEADER_BYTES)
  return read_function(cursor, {})
end

return lua55

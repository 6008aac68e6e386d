-- The bytecode of Lua 5.3, as its ldump.c and lopcodes.h have it.

local shared = require "gpu.compiler.front.shared"

local lua53 = {}

local OPCODES =
  shared.names [[MOVE LOADK LOADKX LOADBOOL LOADNIL GETUPVAL GETTABUP GETTABLE SETTABUP
  SETUPVAL SETTABLE NEWTABLE SELF ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR UNM BNOT NOT
  LEN CONCAT JMP EQ LT LE TEST TESTSET CALL TAILCALL RETURN FORLOOP FORPREP TFORCALL TFORLOOP
  SETLIST CLOSURE VARARG EXTRAARG]]
local FIRST_BINARY, FIRST_UNARY, LAST_UNARY = 14, 26, 29
local HEADER_BYTES, JUMP_BIAS, FIELDS_PER_FLUSH = 34, 0x1ffff, 50

---@param cursor gpu.compiler.Cursor
---@return table fields
local function read_word(cursor)
  local word = cursor:take("I4")
  local code = (word & 63) + 1
  local raw = { name = assert(OPCODES[code]), code = code, a = word >> 6 & 255, ax = word >> 6 }
  raw.b, raw.c, raw.bx, raw.jump =
    word >> 23, word >> 14 & 511, word >> 14, (word >> 14) - JUMP_BIAS
  return raw
end

---@param self gpu.compiler.Decoding
---@param pc integer
---@return table? instruction that computes one register from operands, stores one, or compares
local function decode_data(self, pc)
  local raw, constants = self.words[pc], self.constants
  local name, a, b, c = raw.name, raw.a, raw.b, raw.c
  local left, right = b > 255 and constants[b - 255] or b, c > 255 and constants[c - 255] or c
  if raw.code >= FIRST_BINARY and raw.code < FIRST_UNARY then
    return { op = "binary", to = a, operator = name:lower(), left, right }
  elseif raw.code >= FIRST_UNARY and raw.code <= LAST_UNARY then
    return { op = "unary", to = a, operator = name:lower(), b }
  elseif name == "MOVE" or name == "GETUPVAL" then
    return { op = "move", to = a, name == "MOVE" and b or { upvalue = b + 1 } }
  elseif name == "LOADK" or name == "LOADKX" then
    return {
      op = "move",
      to = a,
      constants[(name == "LOADK" and raw.bx or self.words[pc + 1].ax) + 1],
    }
  elseif name == "LOADBOOL" then
    return { op = "move", to = a, next = c ~= 0 and self.list[pc + 2], { constant = b ~= 0 } }
  elseif name == "LOADNIL" then
    return { op = "clear", a = a, writes = shared.span(a, b + 1) }
  elseif name == "SETUPVAL" then
    return { op = "assign_upvalue", index = b + 1, a }
  elseif name:find("^GETTAB") then
    return { op = "get", to = a, name == "GETTABUP" and { upvalue = b + 1 } or b, right }
  elseif name:find("^SETTAB") then
    return { op = "set", name == "SETTABUP" and { upvalue = a + 1 } or a, left, right }
  elseif name == "SELF" then
    return { op = "method", a = a, writes = { a, a + 1 }, b, right }
  elseif name == "CONCAT" then
    return { op = "concatenate", to = a, table.unpack(shared.span(b, c - b + 1)) }
  elseif name == "NEWTABLE" then
    return { op = "table", to = a }
  elseif name == "EQ" or name == "LT" or name == "LE" then
    return { op = "compare", operator = name:lower(), expected = a ~= 0, left, right }
  elseif name == "TEST" or name == "TESTSET" then
    local copy = name == "TESTSET" and a or nil
    return { op = "test", copy = copy, expected = c ~= 0, copy and b or a }
  end
end

---@param self gpu.compiler.Decoding
---@param pc integer
---@return table
local function decode_jump(self, pc)
  local raw = self.words[pc]
  local step = pc + 1 + raw.jump
  local goal, back = self.words[step], self.words[step + 1]
  if goal.name == "TFORCALL" and step + 1 + back.jump == pc then
    local loop = { a = goal.a, variable = goal.a + 3, count = goal.c, step = step, exit = step + 2 }
    return shared.loop(self, pc, loop)
  end
  return { op = raw.a > 0 and "close" or "nothing", a = raw.a - 1, next = self.list[step] }
end

---@param self gpu.compiler.Decoding
---@param pc integer
---@return table
function lua53.decode(self, pc)
  local raw, made, list = self.words[pc], decode_data(self, pc), self.list
  local name, a, b, after = raw.name, raw.a, raw.b, self.words[pc + 1]
  if made and made.expected ~= nil then
    made.next, made.target = list[pc + 2], list[after.a > 0 and pc + 1 or pc + 2 + after.jump]
  elseif name == "JMP" then
    return decode_jump(self, pc)
  elseif name == "CALL" or name == "TAILCALL" then
    return shared.call(self, a, a + 1, b - 1, name == "CALL" and raw.c - 1 or -1)
  elseif name == "VARARG" then
    return shared.vararg(a, b - 1)
  elseif name == "RETURN" then
    return shared.finish(self, a, b - 1)
  elseif name == "SETLIST" then
    local batch = raw.c > 0 and raw.c or after.ax
    return shared.fill(self, a, b > 0 and b or -1, (batch - 1) * FIELDS_PER_FLUSH)
  elseif name == "CLOSURE" then
    return shared.closure(a, self.children[raw.bx + 1])
  elseif name == "FORPREP" then
    local step = pc + 1 + raw.jump
    return shared.loop(self, pc, { a = a, variable = a + 3, step = step, exit = step + 1 })
  end
  return made or { op = "nothing" }
end

---@param cursor gpu.compiler.Cursor
---@return string?
local function text(cursor)
  local length = cursor:take("B")
  length = length == 255 and cursor:take("T") or length
  return length > 0 and cursor:bytes(length - 1) or nil
end

---@param cursor gpu.compiler.Cursor
---@return table
local function constant(cursor)
  local tag = cursor:take("B")
  if tag == 1 then
    return { constant = cursor:take("B") ~= 0 }
  end
  local number = (tag == 3 or tag == 19) and cursor:take(tag == 3 and "n" or "j")
  return { constant = number or tag > 0 and text(cursor) or nil }
end

---@param cursor gpu.compiler.Cursor
---@return gpu.compiler.Dumped
local function read_function(cursor)
  local self = { source = text(cursor), line = cursor:take("ixxxx"), count = cursor:take("B") }
  self.variadic = cursor:take("Bx") ~= 0
  self.words = cursor:list(cursor:take("i"), read_word)
  self.constants = cursor:list(cursor:take("i"), constant)
  self.upvalues = cursor:list(cursor:take("i"), function()
    return { in_register = cursor:take("B") ~= 0, index = cursor:take("B") }
  end)
  self.children = cursor:list(cursor:take("i"), read_function)
  self.lines = cursor:list(cursor:take("i"), cursor.take, "i")
  self.locals = cursor:list(cursor:take("i"), function()
    return { name = text(cursor), first = cursor:take("i") + 1, last = cursor:take("i") }
  end)
  self.names = cursor:list(cursor:take("i"), text)
  return self
end

---@param cursor gpu.compiler.Cursor
---@return gpu.compiler.Dumped
function lua53.read(cursor)
  cursor:bytes(HEADER_BYTES)
  return read_function(cursor)
end

return lua53

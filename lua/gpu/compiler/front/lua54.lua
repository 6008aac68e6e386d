-- The bytecode of Lua 5.4, as its ldump.c and lopcodes.h have it.

local shared = require "gpu.compiler.front.shared"

local lua54 = {}

lua54.OPCODES = shared.names [[MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL
  GETUPVAL SETUPVAL GETTABUP GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF
  ADDI ADDK SUBK MULK MODK POWK DIVK IDIVK BANDK BORK BXORK SHRI SHLI ADD SUB MUL MOD POW DIV IDIV
  BAND BOR BXOR SHL SHR MMBIN MMBINI MMBINK UNM BNOT NOT LEN CONCAT CLOSE TBC JMP EQ LT LE EQK EQI
  LTI LEI GTI GEI TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP TFORPREP
  TFORCALL TFORLOOP SETLIST CLOSURE VARARG VARARGPREP EXTRAARG]]

local EVENTS = shared.names "add sub mul mod pow div idiv band bor bxor shl shr"
local FIRST_EVENT, HEADER_BYTES, ABSOLUTE_LINE, JUMP_BIAS = 6, 32, -128, 0xffffff

---@param cursor gpu.compiler.Cursor
---@param opcodes string[]
---@return table fields
function lua54.word(cursor, opcodes)
  local word = cursor:take("I4")
  return {
    name = assert(opcodes[(word & 127) + 1]),
    a = word >> 7 & 255,
    k = word >> 15 & 1 == 1,
    b = word >> 16 & 255,
    c = word >> 24,
    bx = word >> 15,
    ax = word >> 7,
  }
end

---The instructions that compute one register from operands, or store one.
---@param raw table
---@param after table the next word
---@param constants table[]
---@return table? instruction
local function decode_data(raw, after, constants)
  local name, a, b, c = raw.name, raw.a, raw.b, raw.c
  local stored = raw.k and constants[c + 1] or c
  if after.name:find("^MMBIN") then
    -- The word for the metamethod has the operator and the operands as the source wrote them.
    local left, right = after.a, after.b
    right = after.name == "MMBINI" and { constant = right - 127 }
      or after.name == "MMBINK" and constants[right + 1]
      or right
    if after.k then
      left, right = right, left
    end
    return { op = "binary", to = a, operator = EVENTS[after.c - FIRST_EVENT + 1], left, right }
  elseif name == "MOVE" or name == "GETUPVAL" then
    return { op = "move", to = a, name == "MOVE" and b or { upvalue = b + 1 } }
  elseif name == "LOADI" or name == "LOADF" then
    return { op = "move", to = a, { constant = raw.bx - (name == "LOADI" and 65535 or 65535.0) } }
  elseif name == "LOADK" or name == "LOADKX" then
    return { op = "move", to = a, constants[(name == "LOADK" and raw.bx or after.ax) + 1] }
  elseif name == "LOADFALSE" or name == "LFALSESKIP" or name == "LOADTRUE" then
    return { op = "move", to = a, { constant = name == "LOADTRUE" } }
  elseif name == "SETUPVAL" then
    return { op = "assign_upvalue", index = b + 1, a }
  elseif name:find("^GET") then
    local key = name == "GETTABLE" and c or name == "GETI" and { constant = c } or constants[c + 1]
    return { op = "get", to = a, name == "GETTABUP" and { upvalue = b + 1 } or b, key }
  elseif name:find("^SET[TIF]") then
    local key = name == "SETTABLE" and b or name == "SETI" and { constant = b } or constants[b + 1]
    return { op = "set", name == "SETTABUP" and { upvalue = a + 1 } or a, key, stored }
  elseif name == "SELF" then
    return { op = "method", a = a, writes = { a, a + 1 }, b, stored }
  elseif name == "UNM" or name == "BNOT" or name == "NOT" or name == "LEN" then
    return { op = "unary", to = a, operator = name:lower(), b }
  elseif name == "CONCAT" then
    return { op = "concatenate", to = a, table.unpack(shared.span(a, b)) }
  elseif name == "NEWTABLE" then
    return { op = "table", to = a }
  elseif name == "LOADNIL" then
    return { op = "clear", a = a, writes = shared.span(a, b + 1) }
  end
end

---@param raw table
---@param constants table[]
---@return table? instruction that takes the jump after it when its outcome is `expected`
local function decode_test(raw, constants)
  local name, a, b = raw.name, raw.a, raw.b
  local relation, form = name:match("^([ELG][QTE])([KI]?)$")
  if relation then
    local other = form == "K" and constants[b + 1]
      or form == "I" and { constant = b - (raw.c == 0 and 127 or 127.0) }
      or b
    local swapped = relation:find("^G")
    local operator = relation:gsub("G", "L"):lower()
    return { op = "compare", operator = operator, swapped and other or a, swapped and a or other }
  elseif name == "TEST" or name == "TESTSET" then
    return { op = "test", copy = name == "TESTSET" and a or nil, name == "TEST" and a or b }
  end
end

---@param self gpu.compiler.Decoding
---@param raw table
---@param after table
---@return table? instruction
local function decode_list(self, raw, after)
  local name, a, b = raw.name, raw.a, raw.b
  if name == "CALL" or name == "TAILCALL" then
    return shared.call(self, a, a + 1, b - 1, name == "CALL" and raw.c - 1 or -1)
  elseif name == "VARARG" then
    return shared.vararg(a, raw.c - 1)
  elseif name:find("^RETURN") then
    return shared.finish(self, a, name == "RETURN" and b - 1 or name == "RETURN1" and 1 or 0)
  elseif name == "SETLIST" then
    return shared.fill(self, a, b > 0 and b or -1, raw.c + (raw.k and after.ax << 8 or 0))
  end
end

---@param self gpu.compiler.Decoding
---@param pc integer
---@param hidden? integer how many fewer registers than Lua 5.4 a loop has before its variables
---@return table
function lua54.decode(self, pc, hidden)
  local raw, list, after = self.words[pc], self.list, self.words[pc + 1] or { name = "" }
  local name, a = raw.name, raw.a
  local made = decode_data(raw, after, self.constants) or decode_test(raw, self.constants)
  made = made or decode_list(self, raw, after) or { op = "nothing" }
  if made.op == "compare" or made.op == "test" then
    made.expected, made.next, made.target = raw.k, list[pc + 2], list[pc + 2 + after.ax - JUMP_BIAS]
  elseif name == "LFALSESKIP" or made.op == "binary" then
    made.next = list[pc + 2]
  elseif name == "JMP" then
    made.next = list[pc + 1 + raw.ax - JUMP_BIAS]
  elseif name == "CLOSE" or name == "TBC" then
    made.op, made.a = name == "CLOSE" and "close" or "to_be_closed", a
  elseif name == "CLOSURE" then
    return shared.closure(a, self.children[raw.bx + 1])
  elseif name == "FORPREP" then
    local step, variable = pc + raw.bx + 1, a + 3 - (hidden or 0)
    return shared.loop(self, pc, { a = a, variable = variable, step = step, exit = step + 1 })
  elseif name == "TFORPREP" then
    local step = pc + raw.bx + 1
    local loop = { a = a, variable = a + 4 - (hidden or 0), step = step, exit = step + 2 }
    loop.count, loop.closes = self.words[step].c, true
    return shared.loop(self, pc, loop)
  end
  return made
end

---@param line integer where the function starts
---@param steps integer[]
---@param absolute table<integer, integer>
---@return integer[] lines
function lua54.lines(line, steps, absolute)
  local lines = {}
  for pc, step in ipairs(steps) do
    line = step == ABSOLUTE_LINE and absolute[pc] or line + step
    lines[pc] = line
  end
  return lines
end

---@param cursor gpu.compiler.Cursor
---@return table
function lua54.upvalue(cursor)
  return { in_register = cursor:take("B") ~= 0, index = cursor:take("Bx") }
end

---@param cursor gpu.compiler.Cursor
---@return integer
local function size(cursor)
  local value = 0
  repeat
    local byte = cursor:take("B")
    value = value << 7 | byte & 127
    assert(value >> 48 == 0, "a size overflows")
  until byte >= 128
  return value
end

---@param cursor gpu.compiler.Cursor
---@return string?
local function text(cursor)
  local length = size(cursor)
  return length > 0 and cursor:bytes(length - 1) or nil
end

---@param cursor gpu.compiler.Cursor
---@return table
local function constant(cursor)
  local tag = cursor:take("B")
  if tag & 15 == 1 then
    return { constant = tag == 17 }
  end
  local number = (tag == 3 or tag == 19) and cursor:take(tag == 3 and "j" or "n")
  return { constant = number or tag > 0 and text(cursor) or nil }
end

---@param cursor gpu.compiler.Cursor
---@return gpu.compiler.Dumped
local function read_function(cursor)
  local self, absolute = { source = text(cursor), line = size(cursor) }, {}
  size(cursor)
  self.count, self.variadic = cursor:take("B"), cursor:take("Bx") ~= 0
  self.words = cursor:list(size(cursor), lua54.word, lua54.OPCODES)
  self.constants = cursor:list(size(cursor), constant)
  self.upvalues = cursor:list(size(cursor), lua54.upvalue)
  self.children = cursor:list(size(cursor), read_function)
  local steps = cursor:list(size(cursor), cursor.take, "b")
  for _ = 1, size(cursor) do
    local pc = size(cursor)
    absolute[pc + 1] = size(cursor)
  end
  self.lines = lua54.lines(self.line, steps, absolute)
  self.locals = cursor:list(size(cursor), function()
    return { name = text(cursor), first = size(cursor) + 1, last = size(cursor) }
  end)
  self.names = cursor:list(size(cursor), text)
  return self
end

---@param cursor gpu.compiler.Cursor
---@return gpu.compiler.Dumped
function lua54.read(cursor)
  cursor:bytes(HEADER_BYTES)
  return read_function(cursor)
end

return lua54

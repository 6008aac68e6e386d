-- The bytecode of LuaJIT 2.1, as its lj_bcdump.h and lj_bc.h have it. A function's environment
-- becomes its last upvalue, and a whole number an integer.

local shared = require "gpu.compiler.front.shared"

local luajit = {}

local OPCODES = shared.names [[ISLT ISGE ISLE ISGT ISEQV ISNEV ISEQS ISNES ISEQN ISNEN ISEQP ISNEP
  ISTC ISFC IST ISF ISTYPE ISNUM MOV NOT UNM LEN ADDVN SUBVN MULVN DIVVN MODVN ADDNV SUBNV MULNV
  DIVNV MODNV ADDVV SUBVV MULVV DIVVV MODVV POW CAT KSTR KCDATA KSHORT KNUM KPRI KNIL UGET USETV
  USETS USETN USETP UCLO FNEW TNEW TDUP GGET GSET TGETV TGETS TGETB TGETR TSETV TSETS TSETB TSETM
  TSETR CALLM CALL CALLMT CALLT ITERC ITERN VARG ISNEXT RETM RET RET0 RET1 FORI JFORI FORL IFORL
  JFORL ITERL IITERL JITERL LOOP ILOOP JLOOP JMP]]
local PRIMITIVES = { [0] = {}, { constant = false }, { constant = true } }
local STRIPPED, TWO_SLOT_FRAMES, VARIADIC, IN_REGISTER = 2, 8, 2, 0x8000
local JUMP_BIAS, FIRST_STRING, FIRST_NAME = 0x8000, 5, 7

---@param self gpu.compiler.Decoding
---@param kind string the letter that an opcode has for it
---@param value integer
---@return gpu.compiler.Operand
local function operand(self, kind, value)
  return kind == "S" and self.constants.objects[value]
    or kind == "N" and self.constants.numbers[value]
    or kind == "P" and PRIMITIVES[value]
    or kind == "B" and { constant = value }
    or value
end

---@param self gpu.compiler.Decoding
---@param raw table
---@return table? instruction that computes one register from operands, or stores one
local function decode_data(self, raw)
  local name, a, b, c, d = raw.name, raw.a, raw.b, raw.c, raw.d
  local kind, globals = name:sub(-1), { upvalue = #self.upvalues }
  local operator, form = name:match("^(%u%u%u)([VN][VN])$")
  if operator and not name:find("^IS") or name == "POW" then
    local other = operand(self, form and form ~= "VV" and "N" or "V", c)
    local left, right = form == "NV" and other or b, form == "NV" and b or other
    return { op = "binary", to = a, operator = (operator or name):lower(), left, right }
  elseif name == "NOT" or name == "UNM" or name == "LEN" then
    return { op = "unary", to = a, operator = name:lower(), d }
  elseif name == "MOV" or name == "UGET" then
    return { op = "move", to = a, name == "MOV" and d or { upvalue = d + 1 } }
  elseif name == "KSTR" or name == "KNUM" or name == "KPRI" then
    return { op = "move", to = a, operand(self, name:sub(2, 2), d) }
  elseif name == "KSHORT" then
    return { op = "move", to = a, { constant = d - (d & 0x8000) * 2 } }
  elseif name == "KCDATA" then
    return { op = "foreign", to = a }
  elseif name == "KNIL" then
    return { op = "clear", a = a, writes = shared.span(a, d - a + 1) }
  elseif name:find("^USET") then
    return { op = "assign_upvalue", index = a + 1, operand(self, kind, d) }
  elseif name == "GGET" then
    return { op = "get", to = a, globals, operand(self, "S", d) }
  elseif name == "GSET" then
    return { op = "set", globals, operand(self, "S", d), a }
  elseif name:find("^TGET") then
    return { op = "get", to = a, b, operand(self, kind, c) }
  elseif name:find("^TSET[^M]") then
    return { op = "set", b, operand(self, kind, c), a }
  elseif name == "CAT" then
    return { op = "concatenate", to = a, table.unpack(shared.span(b, c - b + 1)) }
  elseif name == "TNEW" or name == "TDUP" then
    return { op = "table", to = a, template = name == "TDUP" and self.constants.objects[d] or nil }
  elseif name == "FNEW" then
    return shared.closure(a, self.children[self.constants.objects[d]])
  end
end

---@param self gpu.compiler.Decoding
---@param raw table
---@return table? instruction that takes the jump after it when its outcome is `expected`
local function decode_test(self, raw)
  local relation, kind = raw.name:match("^IS([LGEN][TEQ])([VSNP]?)$")
  local truth, copies = raw.name:match("^IS([TF])(C?)$")
  if relation then
    local operator = kind ~= "" and "eq" or (relation == "LT" or relation == "GE") and "lt" or "le"
    local expected = relation:find("^[LE]") ~= nil
    return {
      op = "compare",
      operator = operator,
      expected = expected,
      raw.a,
      operand(self, kind, raw.d),
    }
  elseif truth then
    return { op = "test", copy = copies ~= "" and raw.a or nil, expected = truth == "T", raw.d }
  end
end

---@param self gpu.compiler.Decoding
---@param pc integer
---@return table
local function decode_jump(self, pc)
  local raw = self.words[pc]
  local step = pc + 1 + raw.d - JUMP_BIAS
  local goal, back = self.words[step], self.words[step + 1]
  if goal.name:find("^ITER[CN]") and step + 1 + back.d - JUMP_BIAS == pc then
    local loop = { a = goal.a - 3, variable = goal.a, step = step, exit = step + 2 }
    loop.count = goal.b - 1
    return shared.loop(self, pc, loop)
  end
  -- A return closes its variables itself, when it knows what leaves with it.
  local closes = raw.name == "UCLO"
    and not goal.name:find("^RET")
    and not goal.name:find("^CALLM?T")
  return { op = closes and "close" or "nothing", a = raw.a, next = self.list[step] }
end

---@param self gpu.compiler.Decoding
---@param pc integer
---@return table
function luajit.decode(self, pc)
  local raw, list = self.words[pc], self.list
  local name, a, made = raw.name, raw.a, decode_data(self, raw) or decode_test(self, raw)
  if made and made.expected ~= nil then
    local after = self.words[pc + 1]
    made.next = list[pc + 2]
    made.target = list[after.name == "JMP" and pc + 2 + after.d - JUMP_BIAS or pc + 1]
  elseif name == "JMP" or name == "UCLO" or name == "ISNEXT" then
    return decode_jump(self, pc)
  elseif name:find("^CALL") then
    local is_tail, first = name:find("T$") ~= nil, a + self.constants.frame
    local count = name:find("M") and -1 or (is_tail and raw.d or raw.c) - 1
    made = shared.call(self, a, first, count, is_tail and -1 or raw.b - 1)
    if is_tail then
      made.next = shared.finish(self, a, 1)
      made.next.count, made.next.writes, made.next.pc = -1, {}, pc + 0.5
    end
  elseif name == "VARG" then
    return shared.vararg(a, raw.b - 1)
  elseif name:find("^RET") then
    return shared.finish(self, a, name == "RETM" and -1 or raw.d - 1)
  elseif name == "TSETM" then -- the first index is in the low bits of a float
    local bits = string.unpack("i8", string.pack("d", self.constants.numbers[raw.d].constant))
    return shared.fill(self, a - 1, -1, (bits & 0xffffffff) - 1)
  elseif name == "FORI" then
    local exit = pc + 1 + raw.d - JUMP_BIAS
    return shared.loop(self, pc, { a = a, variable = a + 3, step = exit - 1, exit = exit })
  end
  return made or { op = "nothing" }
end

---@param cursor gpu.compiler.Cursor
---@return integer
local function size(cursor)
  local value, shift = 0, 0
  repeat
    local byte = cursor:take("B")
    value, shift = value | (byte & 127) << shift, shift + 7
    assert(shift < 42, "a size overflows")
  until byte < 128
  return value
end

---@param low integer
---@param high? integer without it, the low half is a signed integer
---@return table constant
local function number(low, high)
  local value = string.unpack(high and "d" or "i4", string.pack("i8", low | (high or 0) << 32))
  local is_whole = math.abs(value) <= 2 ^ 53 and (value ~= 0 or 1 / value > 0)
  return { constant = is_whole and math.tointeger(value) or value }
end

---@param cursor gpu.compiler.Cursor
---@return table constant
local function read_field(cursor)
  local kind = size(cursor)
  return PRIMITIVES[kind]
    or kind >= FIRST_STRING and { constant = cursor:bytes(kind - FIRST_STRING) }
    or number(size(cursor), kind == 4 and size(cursor) or nil)
end

---@param cursor gpu.compiler.Cursor
---@return table[][] template the keys and values that a constructor has as constants
local function read_template(cursor)
  local listed, named, fields = size(cursor), size(cursor), {}
  for index = 0, listed + named - 1 do
    local key = index < listed and { constant = index } or read_field(cursor)
    local value = read_field(cursor)
    fields[#fields + 1] = value.constant ~= nil and { key, value } or nil
  end
  return fields
end

---@param cursor gpu.compiler.Cursor
---@param self gpu.compiler.Dumped
---@param stack gpu.compiler.Dumped[] the functions that have been read, which a parent takes
---@return any object for a function, its place among the children
local function read_object(cursor, self, stack)
  local kind = size(cursor)
  if kind == 0 then
    local child = assert(table.remove(stack))
    child.upvalues[#child.upvalues].index = #self.upvalues - 1
    table.insert(self.children, child)
    return #self.children
  elseif kind >= FIRST_STRING then
    return { constant = cursor:bytes(kind - FIRST_STRING) }
  end
  return kind == 1 and read_template(cursor) or cursor:list(kind == 4 and 4 or 2, size)
end

---@param cursor gpu.compiler.Cursor
---@param self gpu.compiler.Dumped
---@param height integer of the function, in lines
local function read_names(cursor, self, height)
  self.lines = cursor:list(#self.words, function()
    return self.line + cursor:take(height < 1 << 8 and "I1" or height < 1 << 16 and "I2" or "I4")
  end)
  self.names = cursor:list(#self.upvalues - 1, cursor.take, "z")
  local first = 0
  while cursor.dump:byte(cursor.position) ~= 0 do
    local is_hidden = cursor.dump:byte(cursor.position) < FIRST_NAME
    local name = cursor:take(is_hidden and "B" or "z")
    first = first + size(cursor)
    local variable = { name = is_hidden and "(for state)" or name, first = first }
    variable.last = first + size(cursor) - 1
    table.insert(self.locals, variable)
  end
end

---@param cursor gpu.compiler.Cursor
---@param flags integer of the dump
---@param stack gpu.compiler.Dumped[]
---@return gpu.compiler.Dumped
local function read_function(cursor, flags, stack)
  local self = { children = {}, lines = {}, locals = {}, names = {}, line = 0 }
  self.variadic, self.count = cursor:take("B") & VARIADIC ~= 0, cursor:take("Bx")
  local upvalues, objects, numbers, words =
    cursor:take("B"), size(cursor), size(cursor), size(cursor)
  local has_names = flags & STRIPPED == 0 and size(cursor) > 0
  self.line = has_names and size(cursor) or 0
  local height = has_names and size(cursor)
  self.words = cursor:list(words, function()
    local word = cursor:take("I4")
    local name = assert(OPCODES[(word & 255) + 1])
    local d = word >> 16
    return { name = name, a = word >> 8 & 255, b = d >> 8, c = d & 255, d = d }
  end)
  self.upvalues = cursor:list(upvalues, function()
    local place = cursor:take("I2")
    return { in_register = place & IN_REGISTER ~= 0, index = place & 255 }
  end)
  table.insert(self.upvalues, { in_register = false, index = 0, name = "_ENV" })
  self.constants = { objects = {}, numbers = {}, frame = flags & TWO_SLOT_FRAMES ~= 0 and 2 or 1 }
  for index = objects - 1, 0, -1 do
    self.constants.objects[index] = read_object(cursor, self, stack)
  end
  for index = 0, numbers - 1 do
    local low = size(cursor)
    self.constants.numbers[index] = number(low >> 1, low & 1 == 1 and size(cursor) or nil)
  end
  if height then
    read_names(cursor, self, height)
  end
  return self
end

---@param cursor gpu.compiler.Cursor
---@return gpu.compiler.Dumped
function luajit.read(cursor)
  cursor:bytes(4)
  local flags, stack = size(cursor), {}
  local source = flags & STRIPPED == 0 and cursor:bytes(size(cursor)) or nil
  for length in size, cursor do
    if length == 0 then
      break
    end
    local following = cursor.position + length
    local dumped = read_function(cursor, flags, stack)
    stack[#stack + 1], cursor.position = dumped, following
  end
  stack[1].source = source
  return stack[1]
end

return luajit

-- Reads what `lua_dump` writes. Only this file knows Lua 5.4's format and opcodes: it gives the
-- later stages a smaller set of instructions, which refer to each other directly.

---@alias gpu.compiler.Operand integer|{constant: any}|{upvalue: integer} an integer is a register

---@class gpu.compiler.Instruction
---@field op string
---@field place gpu.compiler.Place
---@field next? gpu.compiler.Instruction
---@field target? gpu.compiler.Instruction
---@field reads integer[]
---@field writes integer[]
---@field [string] any

---@class gpu.compiler.Place
---@field file string
---@field line integer

---@class gpu.compiler.Prototype
---@field place gpu.compiler.Place
---@field parameters string[]
---@field variadic boolean
---@field upvalues {in_register: boolean, index: integer, name: string}[]
---@field first gpu.compiler.Instruction
---@field flow? gpu.compiler.Block[]

local OPCODES = {}
for name in
  ([[MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL GETTABUP
  GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK MULK MODK POWK
  DIVK IDIVK BANDK BORK BXORK SHRI SHLI ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR MMBIN
  MMBINI MMBINK UNM BNOT NOT LEN CONCAT CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI TEST TESTSET
  CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP TFORPREP TFORCALL TFORLOOP SETLIST CLOSURE
  VARARG VARARGPREP EXTRAARG]]):gmatch("%S+")
do
  OPCODES[#OPCODES + 1] = name
end

local EVENTS =
  { "add", "sub", "mul", "mod", "pow", "div", "idiv", "band", "bor", "bxor", "shl", "shr" }
local FIRST_EVENT, HEADER_BYTES, ABSOLUTE_LINE = 6, 32, -128

---@param word integer
---@return table fields
local function split(word)
  return {
    name = OPCODES[(word & 127) + 1],
    a = word >> 7 & 255,
    k = word >> 15 & 1 == 1,
    b = word >> 16 & 255,
    c = word >> 24,
    bx = word >> 15,
    ax = word >> 7,
  }
end

---@param first integer
---@param count integer
---@return integer[]
local function span(first, count)
  local registers = {}
  for index = 1, count do
    registers[index] = first + index - 1
  end
  return registers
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
    return { op = "method", writes = { a, a + 1 }, b, stored }
  elseif name == "UNM" or name == "BNOT" or name == "NOT" or name == "LEN" then
    return { op = "unary", to = a, operator = name:lower(), b }
  elseif name == "CONCAT" then
    return { op = "concatenate", to = a, table.unpack(span(a, b)) }
  elseif name == "NEWTABLE" then
    return { op = "table", to = a }
  elseif name == "LOADNIL" then
    return { op = "clear", writes = span(a, b + 1) }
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

---@param raw table
---@param after table
---@param open integer the register of the last call or `...` with any number of results
---@return table? instruction `count` and `results` are -1 for "all that there are"
local function decode_list(raw, after, open)
  local name, a, b = raw.name, raw.a, raw.b
  local all = span(a, open - a + 1)
  if name == "CALL" or name == "TAILCALL" then
    local results = name == "CALL" and raw.c - 1 or -1
    local reads, writes = b > 0 and span(a, b) or all, span(a, results < 0 and 1 or results)
    return { op = "call", count = b - 1, results = results, reads = reads, writes = writes }
  elseif name == "VARARG" then
    return { op = "vararg", results = raw.c - 1, writes = span(a, raw.c == 0 and 1 or raw.c - 1) }
  elseif name:find("^RETURN") then
    local count = name == "RETURN" and b - 1 or tonumber(name:sub(-1)) --[[@as integer]]
    return { op = "return", count = count, reads = count >= 0 and span(a, count) or all }
  elseif name == "SETLIST" then
    local offset, reads = raw.c + (raw.k and after.ax << 8 or 0), b > 0 and span(a, b + 1) or all
    return { op = "list", count = b > 0 and b or -1, offset = offset, reads = reads }
  end
end

---@param words table[]
---@param constants table[]
---@param children gpu.compiler.Prototype[]
---@param places gpu.compiler.Place[]
---@return gpu.compiler.Instruction[]
local function decode(words, constants, children, places)
  local list, open = {}, 0
  for pc = 1, #words do
    list[pc] = {}
  end
  for pc, raw in ipairs(words) do
    local name, a, after = raw.name, raw.a, words[pc + 1] or { name = "" }
    local made = decode_data(raw, after, constants) or decode_test(raw, constants)
    made = made or decode_list(raw, after, open) or { op = "nothing" }
    made.a, made.next, made.place = a, list[pc + 1], places[pc]
    if made.op == "compare" or made.op == "test" then
      made.expected, made.next, made.target =
        raw.k, list[pc + 2], list[pc + 2 + after.ax - 0xffffff]
    elseif made.op == "return" then
      made.next = nil
    elseif name == "LFALSESKIP" or made.op == "binary" then
      made.next = list[pc + 2]
    elseif name == "JMP" then
      made.next = list[pc + 1 + raw.ax - 0xffffff]
    elseif name == "CLOSE" or name == "TBC" then
      made.op = name == "CLOSE" and "close" or "to_be_closed"
    elseif name == "CLOSURE" then
      made.op, made.to, made.prototype, made.reads = "closure", a, children[raw.bx + 1], {}
      for _, upvalue in ipairs(made.prototype.upvalues) do
        made.reads[#made.reads + 1] = upvalue.in_register and upvalue.index or nil
      end
    elseif name == "FORPREP" or name == "TFORPREP" then
      -- Both loops get one shape: a test on entry, a head that sets the variables, and a step.
      local generic = name == "TFORPREP"
      local step = pc + raw.bx + 1
      local writes = generic and span(a + 4, words[step].c) or { a + 3 }
      local head = { op = "loop_head", a = a, generic = generic, place = places[pc], pc = pc + 0.5 }
      local own = span(a, generic and 4 or 3)
      head.reads, head.writes, head.next = generic and own or span(a, 2), writes, list[pc + 1]
      head.count, head.target = #writes, generic and list[step] or nil
      made.op, made.generic, made.reads, made.writes = "loop_start", generic, own, own
      made.next, made.target = head, list[step + (generic and 2 or 1)]
      words[step].head = head
    elseif raw.head then
      made.op, made.reads, made.writes, made.target = "loop_step", span(a, 2), { a }, raw.head
      made.next = list[pc + (name == "TFORCALL" and 2 or 1)]
    end
    open = made.results == -1 and a or open
    made.writes, made.reads, made.pc = made.writes or { made.to }, made.reads or {}, pc
    for _, operand in ipairs(made) do
      made.reads[#made.reads + 1] = type(operand) == "number" and operand --[[@as integer]] or nil
    end
    for key, value in pairs(made) do
      list[pc][key] = value
    end
  end
  return list
end

---Gives each instruction the locals that start at it (`names`), and the one that it assigns.
---@param list gpu.compiler.Instruction[]
---@param locals {name: string, first: integer, last: integer}[]
local function attach_names(list, locals)
  local active, position = {}, 1
  for pc, instruction in ipairs(list) do
    while active[1] and active[#active].last < pc do
      active[#active] = nil
    end
    while locals[position] and locals[position].first <= pc do
      local variable = locals[position]
      if variable.last >= pc then
        instruction.names = instruction.names or {}
        table.insert(instruction.names, { register = #active, name = variable.name })
        active[#active + 1] = variable
      end
      position = position + 1
    end
    local assigned = instruction.to and active[instruction.to + 1]
    instruction.assigns = assigned and assigned.name
  end
end

---@param source? string a chunk's name
---@return string file as Lua's own messages show it
local function file_of(source)
  if not source or source:find("^[@=]") then
    return source and source:sub(2) or "?"
  end
  local line = source:match("^[^\r\n]*"):sub(1, 45)
  return ('[string "%s%s"]'):format(line, line == source and "" or "...")
end

---@param dump string
---@param only_place? gpu.compiler.Place
---@return gpu.compiler.Prototype
local function read_dump(dump, only_place)
  assert(dump:sub(1, 6) == "\27Lua\x54\0", "another version")
  local position = HEADER_BYTES + 1

  local function take(format)
    local value
    value, position = string.unpack(format, dump, position)
    return value
  end

  local function size()
    local value = 0
    repeat
      local byte = take("B")
      value = value << 7 | byte & 127
      assert(value >> 48 == 0, "a size overflows")
    until byte >= 128
    return value
  end

  local function text()
    local length = size()
    position = position + math.max(length - 1, 0)
    return length > 0 and dump:sub(position - length + 1, position - 1) or nil
  end

  local function list(read, argument)
    local items = {}
    for index = 1, size() do
      items[index] = read(argument)
    end
    return items
  end

  local function constant()
    local tag = take("B")
    if tag & 15 == 1 then
      return { constant = tag == 17 }
    end
    return {
      constant = tag == 3 and take("j") or tag == 19 and take("n") or tag > 0 and text() or nil,
    }
  end

  local function read_places(file, line, count)
    local steps, absolute, places, by_line = list(take, "b"), {}, {}, {}
    for _ = 1, size() do
      local pc = size()
      absolute[pc + 1] = size()
    end
    for pc = 1, count do
      line = steps[pc] == ABSOLUTE_LINE and absolute[pc] or line + (steps[pc] or 0)
      by_line[line] = by_line[line] or { file = file, line = line }
      places[pc] = only_place or by_line[line]
    end
    return places
  end

  local function prototype(source)
    source = text() or source
    local place = { file = file_of(source), line = size() }
    size()
    local count, variadic = take("B"), take("Bx") ~= 0
    local words = list(function()
      return split(take("I4"))
    end)
    local constants = list(constant)
    local upvalues = list(function()
      return { in_register = take("B") ~= 0, index = take("Bx") }
    end)
    local children = list(prototype, source)
    local places = read_places(place.file, place.line, #words)
    local locals = list(function()
      return { name = text(), first = size() + 1, last = size() }
    end)
    local names, parameters = list(text), {}
    for index, upvalue in ipairs(upvalues) do
      upvalue.name = names[index] or ("upvalue " .. index)
    end
    for index = 1, count do
      parameters[index] = locals[index] and locals[index].name or ("parameter " .. index)
    end
    local instructions = decode(words, constants, children, places)
    attach_names(instructions, locals)
    return {
      place = place,
      parameters = parameters,
      variadic = variadic,
      upvalues = upvalues,
      first = instructions[1],
    }
  end

  return prototype(nil)
end

---`load` does not verify a binary chunk, so a function's bytecode may make no sense.
---@param dump string
---@param place? gpu.compiler.Place for every instruction, in place of its own
---@return gpu.compiler.Prototype
return function(dump, place)
  local done, result = pcall(read_dump, dump, place)
  if done then
    return result
  end
  local refusal = { kind = "compile error", message = "the function's bytecode is damaged" }
  error(result == "not enough memory" and result or refusal, 0)
end

-- What the readers of all the bytecode formats have in common. They give the later stages one small
-- set of instructions, which refer to each other directly.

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

---A function as a dump has it.
---@class gpu.compiler.Dumped
---@field source? string
---@field line integer
---@field count integer of its parameters
---@field variadic boolean
---@field words table[] its instructions, taken apart
---@field lines integer[] one for each, unless it is stripped
---@field constants table
---@field upvalues table[]
---@field children gpu.compiler.Dumped[]
---@field locals {name: string, first: integer, last: integer}[]
---@field names string[] of its upvalues

---What a format's `decode` works on.
---@class gpu.compiler.Decoding: gpu.compiler.Dumped
---@field list gpu.compiler.Instruction[] empty until each is decoded
---@field children gpu.compiler.Prototype[]
---@field open integer the register of the last call or `...` with any number of results

---@class gpu.compiler.Format
---@field read fun(cursor: gpu.compiler.Cursor): gpu.compiler.Dumped
---@field decode fun(self: gpu.compiler.Decoding, pc: integer): table

local shared = {}

---@class gpu.compiler.Cursor
---@field dump string
---@field position integer
local Cursor = {}
Cursor.__index = Cursor

---@param dump string
---@return gpu.compiler.Cursor
function shared.cursor(dump)
  return setmetatable({ dump = dump, position = 1 }, Cursor)
end

---@param format string as for `string.unpack`
---@return any
function Cursor:take(format)
  local value
  value, self.position = string.unpack(format, self.dump, self.position)
  return value
end

---@param count integer
---@return string
function Cursor:bytes(count)
  assert(count >= 0 and count <= #self.dump - self.position + 1, "the dump is cut short")
  self.position = self.position + count
  return self.dump:sub(self.position - count, self.position - 1)
end

---@generic T
---@param count integer
---@param read fun(cursor: gpu.compiler.Cursor, argument: any): T
---@param argument? any
---@return T[]
function Cursor:list(count, read, argument)
  assert(count <= #self.dump, "a size overflows")
  local items = {}
  for index = 1, count do
    items[index] = read(self, argument)
  end
  return items
end

---@param text string
---@return string[]
function shared.names(text)
  local names = {}
  for name in text:gmatch("%S+") do
    names[#names + 1] = name
  end
  return names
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

shared.span = span

---A `count` of -1, here and below, stands for all up to the last result of the call before.
---@param self gpu.compiler.Decoding
---@param first integer
---@param count integer
---@return integer[]
local function values(self, first, count)
  return span(first, count < 0 and self.open - first + 1 or count)
end

---@param self gpu.compiler.Decoding
---@param a integer the register of the function, and of its first result
---@param first integer that of its first argument
---@param count integer
---@param results integer
---@return table
function shared.call(self, a, first, count, results)
  local reads = { a, table.unpack(values(self, first, count)) }
  local made = { op = "call", a = a, first = first, count = count, results = results }
  made.reads, made.writes = reads, span(a, results < 0 and 1 or results)
  return made
end

---@param a integer
---@param results integer
---@return table
function shared.vararg(a, results)
  return { op = "vararg", a = a, results = results, writes = span(a, results < 0 and 1 or results) }
end

---@param self gpu.compiler.Decoding
---@param a integer
---@param count integer
---@return table
function shared.finish(self, a, count)
  return { op = "return", a = a, count = count, reads = values(self, a, count) }
end

---@param self gpu.compiler.Decoding
---@param a integer the table's register, which its elements follow
---@param count integer
---@param offset integer
---@return table
function shared.fill(self, a, count, offset)
  local reads = { a, table.unpack(values(self, a + 1, count)) }
  return { op = "list", a = a, count = count, offset = offset, reads = reads }
end

---@param to integer
---@param prototype gpu.compiler.Prototype
---@return table
function shared.closure(to, prototype)
  local reads = {}
  for _, upvalue in ipairs(prototype.upvalues) do
    reads[#reads + 1] = upvalue.in_register and upvalue.index or nil
  end
  return { op = "closure", to = to, prototype = prototype, reads = reads }
end

---@class gpu.compiler.ForLoop
---@field a integer the first of its three values
---@field variable integer the register of its first variable
---@field count? integer of the variables of a generic loop
---@field closes? boolean it takes a fourth value
---@field step integer the position of the instruction that its body ends in
---@field exit integer

---Both loops get one shape: a test on entry, a head that sets the variables, and a step. This gives
---the first, and leaves the last in that word's `made`.
---@param self gpu.compiler.Decoding
---@param pc integer
---@param loop gpu.compiler.ForLoop
---@return table
function shared.loop(self, pc, loop)
  local a, generic, list = loop.a, loop.count ~= nil, self.list
  local head = { op = "loop_head", a = a, generic = generic, pc = pc + 0.5, next = list[pc + 1] }
  head.reads, head.writes = span(a, generic and 3 or 2), span(loop.variable, loop.count or 1)
  head.target = generic and list[loop.step] or nil
  local step = { op = "loop_step", a = a, reads = span(a, 2), writes = { a }, target = head }
  self.words[loop.step].made, step.next = step, list[loop.exit]
  local own = span(a, loop.closes and 4 or 3)
  local made = { op = "loop_start", a = a, generic = generic, closes = loop.closes }
  made.reads, made.writes, made.next, made.target = own, own, head, list[loop.exit]
  return made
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

---Fills in what most instructions have alike.
---@param self gpu.compiler.Decoding
---@param pc integer
---@param made table
---@param place gpu.compiler.Place
local function complete(self, pc, made, place)
  made.next = made.op ~= "return" and (made.next or self.list[pc + 1]) or nil
  made.writes, made.reads = made.writes or { made.to }, made.reads or {}
  made.place, made.pc, self.open = place, pc, made.results == -1 and made.a or self.open
  for _, operand in ipairs(made) do
    made.reads[#made.reads + 1] = type(operand) == "number" and operand --[[@as integer]] or nil
  end
  if made.next and made.next.pc == pc + 0.5 then
    made.next.place = place
  end
  for key, value in pairs(made) do
    self.list[pc][key] = value
  end
end

---@param dumped gpu.compiler.Dumped
---@param decode fun(self: gpu.compiler.Decoding, pc: integer): table
---@param only_place? gpu.compiler.Place
---@return gpu.compiler.Prototype
function shared.prototype(dumped, decode, only_place)
  local self = dumped --[[@as table]]
  local file, places = file_of(dumped.source), {}
  for index, child in ipairs(dumped.children) do
    child.source = child.source or dumped.source
    self.children[index] = shared.prototype(child, decode, only_place)
  end
  self.list, self.open = {}, 0
  for pc = 1, #self.words do
    self.list[pc] = {}
  end
  for pc, word in ipairs(self.words) do
    local line = self.lines[pc] or self.line
    places[line] = places[line] or { file = file, line = line }
    complete(self, pc, word.made or decode(self, pc), only_place or places[line])
  end
  attach_names(self.list, self.locals)
  local parameters = {}
  for index, upvalue in ipairs(self.upvalues) do
    upvalue.name = upvalue.name or self.names[index] or ("upvalue " .. index)
  end
  for index = 1, self.count do
    parameters[index] = self.locals[index] and self.locals[index].name or ("parameter " .. index)
  end
  return {
    place = { file = file, line = self.line },
    parameters = parameters,
    variadic = self.variadic,
    upvalues = self.upvalues,
    first = self.list[1],
  }
end

return shared

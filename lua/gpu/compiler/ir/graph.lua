-- The typed program that inference builds: blocks of scalar operations, each assigned once.
-- ir/operations.lua lists the operations, and ir/types.lua every field.

---@class gpu.compiler.Graph
local Graph = {}
Graph.__index = Graph

---Sizes up to this are narrow: they, and their near neighbours, fit in 32 bits.
Graph.NARROW = (1 << 31) - (1 << 16)

---Raised to leave a path that the kernel cannot go on from.
Graph.ENDED = {}

Graph.NIL = { kind = "nil" }

Graph.SCALARS = { integer = true, float = true, boolean = true, pointer = true }

---The fields that the compiler keeps in a table for itself.
Graph.HIDDEN = { address = "\0address", region = "\0region", top = "\0top" }

local MOST_DETAILS = 24 -- a failure's record has room for these and the item
local MOST_WORK, MOST_WARNINGS = 5000000, 32

---@param fields table
---@return gpu.compiler.Graph
function Graph.new(fields)
  local self = setmetatable(fields, Graph)
  self.blocks, self.constants, self.slots, self.tables, self.work = {}, {}, {}, 0, 0
  self.warnings, self.lenient, self.scratch, self.preludes, self.unused = {}, {}, {}, {}, {}
  self:start_block()
  return self
end

---@return gpu.compiler.Node
function Graph:start_block()
  self.block = { phis = {}, sources = {} }
  table.insert(self.blocks, self.block)
  return self.block
end

---@param value any nil, a boolean, a number or a string
---@return gpu.compiler.Value
function Graph:constant(value)
  if value == nil then
    return Graph.NIL
  end
  local kind = math.type(value) or type(value)
  local key = kind == "float" and "f" .. string.pack("n", value)
    or kind == "string" and "s" .. value
    or value
  self.constants[key] = self.constants[key] or { kind = kind, op = "constant", constant = value }
  return self.constants[key]
end

---Adds an operation with no effect but its result.
---@param op string
---@param kind string
---@param ... gpu.compiler.Value
---@return gpu.compiler.Value
function Graph:add(op, kind, ...)
  local value = { op = op, kind = kind, place = self.place, facts = self.facts, ... }
  self.block[#self.block + 1] = value
  return value
end

---Adds one that stays even if nothing uses it.
---@param op string
---@param kind string
---@param ... gpu.compiler.Value
---@return gpu.compiler.Value
function Graph:effect(op, kind, ...)
  local value = self:add(op, kind, ...)
  value.effect = true
  return value
end

---@param condition gpu.compiler.Value
---@param yes gpu.compiler.Value
---@param no gpu.compiler.Value
---@return gpu.compiler.Value
function Graph:select(condition, yes, no)
  if condition.op == "constant" or yes == no then
    return condition.constant and yes or no
  end
  local value = self:add("select", yes.kind, condition, yes, no)
  value.element, value.space = yes.element, yes.space
  return value
end

---@param value gpu.compiler.Value a boolean
---@return gpu.compiler.Value
function Graph:negate(value)
  if value.op == "constant" then
    return self:constant(not value.constant)
  end
  return value.op == "not" and value[1] or self:add("not", "boolean", value)
end

---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value
function Graph:both(a, b)
  if a.op == "constant" or b.op == "constant" then
    return (a.constant == true or b.constant == false) and b or a
  end
  return self:add("and", "boolean", a, b)
end

---@param value gpu.compiler.Value
---@return gpu.compiler.Value boolean
function Graph:truth(value)
  return value.kind == "boolean" and value or value.truthy or self:constant(value.kind ~= "nil")
end

---@param value gpu.compiler.Value
---@return gpu.compiler.Value boolean
function Graph:is_nil(value)
  return value.is_nil or self:constant(value.kind == "nil")
end

---@param value gpu.compiler.Value
---@return gpu.compiler.Value inner what it holds if it is an optional; a boolean if that is nothing
function Graph.unwrap(value)
  return value.kind == "optional" and (value.value or value.truthy) or value
end

---@param value gpu.compiler.Value
---@return string name of its type in Lua's words
function Graph.type_of(value)
  value = value.callable or value.options and value.options[1] or value
  local names = { integer = "number", float = "number", outer = "table", builtin = "function" }
  return names[value.kind] or value.kind == "text" and "string" or value.kind
end

---@param format string
---@param ... any
---@return any never
function Graph:refuse(format, ...)
  local text = format:format(...)
  local message = ("%s:%d: %s"):format(self.place.file, self.place.line, text)
  local frame = self.frame
  while frame and frame.callee.is_prelude do
    frame = frame.parent
  end
  local caller = frame and frame.called_at
  if caller then
    message = ("%s (called from %s:%d)"):format(message, caller.file, caller.line)
  end
  error({ kind = "compile error", message = message, text = text })
end

---The same, for what might compile if the counter of a loop around it were a constant.
---@param message string
---@param remedy? fun() is called if that does not help, and may set `again`
---@return any never
function Graph:refuse_variable(message, remedy)
  local _, refusal = pcall(self.refuse, self, "%s", message)
  refusal.wants_constants, refusal.remedy = true, remedy
  error(refusal)
end

---The same, for what no other pass over a loop can mend.
---@param format string
---@param ... any
---@return any never
function Graph:give_up(format, ...)
  self.final = true
  self:refuse(format, ...)
end

---Counts the steps of inference: an instruction in one pass, or a value where paths meet.
---@param steps integer
function Graph:spend(steps)
  self.work = self.work + steps
  if self.work > MOST_WORK then
    local format = "this kernel takes more than %d steps to compile; split it, or keep its large "
      .. "tables in buffers"
    self:give_up(format, MOST_WORK)
  end
end

---@class gpu.compiler.Trigger
---@field message? string
---@field word? integer one of the launch's
---@field from? number the magnitude that it must reach
---@field float? boolean it holds an `f32`

---Has a message logged, once: at the first launch, or at the first that meets the trigger.
---@param place gpu.compiler.Place
---@param text string
---@param trigger? gpu.compiler.Trigger
function Graph:warn(place, text, trigger)
  local warning = trigger or {}
  warning.message = ("%s:%d: %s"):format(place.file, place.line, text)
  local key = ("%s %s %s"):format(warning.word, warning.from, warning.message)
  if not self.warnings[key] and #self.warnings < MOST_WARNINGS then
    self.warnings[key], self.warnings[#self.warnings + 1] = true, warning
  end
end

---Notes that the value is used as a condition. A mask's 0 is true, which its user seldom means.
---The block keeps the note, since a later pass over a loop may drop both.
---@param value gpu.compiler.Value
function Graph:note_condition(value)
  local inside = value.inside
  value = inside and value.value or value
  local element = value.op == "operand" and value.element or value.op == "load" and value[1].element
  if element and value.kind == "integer" then
    self.block.always_true = { place = self.place, element = element, name = value.name }
    self.block.always_true.inside = inside
  end
end

---@param block gpu.compiler.Node
---@return boolean whether it jumps back to the head of a loop
function Graph.goes_back(block)
  return block.exit == "jump" and block.position == 2 and block.target.loops and true or false
end

---@param block gpu.compiler.Node
---@return gpu.compiler.Node[]
function Graph.successors(block)
  return block.exit == "branch" and { block.yes, block.no } or { block.target }
end

---Turns text and values into a template, as in src/core/stream/status.h, and its operands.
---@param parts (string|gpu.compiler.Value)[]
---@param into gpu.compiler.Value[]
---@return string template
function Graph:describe(parts, into)
  local pieces = {}
  for index, part in ipairs(parts) do
    if type(part) == "string" or part.kind == "string" then
      local text = type(part) == "string" and part or part.constant
      pieces[index] = text:gsub("[%%\0]", { ["%"] = "%%", ["\0"] = "%0" })
    elseif part.kind == "nil" then
      pieces[index] = "nil"
    elseif part.kind == "text" then
      pieces[index] = self:describe(part.parts, into)
    elseif part.kind == "optional" then
      local shown = part.value or Graph.NIL
      table.move({ part.truthy, part.is_nil }, 1, 2, #into + 1, into)
      pieces[index] = "%(" .. self:describe({ shown }, into) .. "%)"
    elseif part.kind == "formatted" then
      pieces[index] = ("%%<%s>%s"):format(part.spec, self:describe({ part.value }, into):sub(2))
    elseif part.kind == "choice" then
      local shown = {}
      into[#into + 1] = part.tag
      for place, option in ipairs(part.options) do
        local name = Graph.type_of(option)
        shown[place] =
          self:describe({ (name == "table" or name == "function") and name or option }, into)
      end
      pieces[index] = "%[" .. table.concat(shown, "%|") .. "%]"
    elseif part.kind == "complex" then
      table.move(part, 1, 2, #into + 1, into)
      pieces[index] = self.float == "f64" and "%d%Di" or "%f%Fi"
    elseif Graph.SCALARS[part.kind] then
      local double = part.kind == "float" and self.float == "f64"
      into[#into + 1], pieces[index] = part, double and "%d" or "%" .. part.kind:sub(1, 1)
    else
      self:refuse("a kernel cannot show a %s; show the numbers in it", Graph.type_of(part))
    end
  end
  return table.concat(pieces)
end

---Makes it a `kernel error` for the condition to be false.
---@param condition gpu.compiler.Value
---@param ... string|gpu.compiler.Value the message
---@return gpu.compiler.Value? check
function Graph:check(condition, ...)
  if condition.constant == true then
    return nil
  end
  local check = self:effect("check", "nil", condition)
  check.template =
    self:describe({ ("%s:%d: "):format(self.place.file, self.place.line), ... }, check)
  if #check > MOST_DETAILS + 1 then
    self:refuse("a message holds at most %d values", MOST_DETAILS)
  end
  return check
end

---@param ... string|gpu.compiler.Value the message
---@return any never
function Graph:fail(...)
  self:check(self:constant(false), ...)
  self.block.exit = "fail"
  error(Graph.ENDED)
end

---@param value gpu.compiler.Value
---@param least integer
---@param most gpu.compiler.Value
---@return gpu.compiler.Value boolean
function Graph:between(value, least, most)
  if value.op == "constant" and most.op == "constant" then
    return self:constant(value.constant >= least and value.constant <= most.constant)
  end
  return self:add("between", "boolean", value, self:constant(least), most)
end

---@param value gpu.compiler.Value that Lua is sure to use, if it has just been read
function Graph:note_use(value)
  local check = self.unused[value]
  if check then
    check.unused = nil
  end
end

---The value itself, for a use that nil and false do not have.
---@param value gpu.compiler.Value
---@param action string
---@return gpu.compiler.Value
function Graph:present(value, action)
  self:note_use(value)
  if value.kind ~= "optional" then
    return value
  elseif not value.value then
    return Graph.NIL
  end
  local why = value.why and self:check(value.inside, table.unpack(value.why))
  local text = ("attempt to %s a nil or false value"):format(action)
  local check = value.truthy ~= value.inside and self:check(value.truthy, text) or why
  if check then
    check.guards_all = not Graph.SCALARS[value.value.kind] and value.value.kind ~= "complex"
  end
  return value.value
end

---@param action string
---@param value gpu.compiler.Value
---@return any never
function Graph:misuse(action, value)
  local kind, name = Graph.type_of(value), value.origin or value.name
  local advice = kind == "string" and "; a kernel has no strings but its messages, so use numbers"
    or name and (" ('%s')"):format(name)
  if kind == "boolean" and (action:find("^perform") or action == "compare") then
    advice = (advice or "") .. "; 'x and 1 or 0' makes a number of it"
  end
  return self:refuse("attempt to %s a %s value%s", action, kind, advice or "")
end

---@param fields table<any, gpu.compiler.Value>
---@return gpu.compiler.Value
function Graph:table(fields)
  self.tables = self.tables + 1
  return { kind = "table", identity = self.tables, fields = fields }
end

---@return string site that tells the running instruction, in this call of it, from all others
function Graph:site()
  return self.frame.path .. self.frame.instruction.pc
end

---@param key string|integer
---@return boolean
function Graph.is_hidden(key)
  return type(key) == "string" and Graph.HIDDEN[key:sub(2)] == key
end

---@param fields table<string|integer, any>
---@return (string|integer)[] keys in an order that is the same in every run
function Graph.sorted_keys(fields)
  local keys = {}
  for key in pairs(fields) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then
      return type(a) == "number"
    end
    return a < b
  end)
  return keys
end

return Graph

-- Spells the operations that give a value, in OpenCL C.

local elements = require "gpu.compiler.ir.elements"
local literal = require "gpu.compiler.emit.literal"
local numbers = require "gpu.compiler.infer.numbers"
local ranges = require "gpu.compiler.passes.ranges"
local sampling = require "gpu.compiler.emit.sampling"
local simplify = require "gpu.compiler.passes.simplify"

---@class gpu.compiler.Writer
---@field graph gpu.compiler.Graph
---@field real "float"|"double"
---@field device gpu.native.Device
---@field lines any[] statements, and tables that mark a `place`, a `block` or a `directive`
---@field place gpu.compiler.Place of the statement that is being written
---@field marked? gpu.compiler.Place the last one in `lines`
---@field counts table<string, integer> of the identifiers with each stem
---@field parameters gpu.compiler.Value[]
---@field variables gpu.compiler.Value[]
---@field sites table the templates of messages, and each one's number
---@field definitions table
---@field resumes string[] the labels after barriers, on a CPU
---@field open_loops gpu.compiler.Node[] their heads, outermost first
---@field details? integer how many values a failure's message has at most
---@field counts_steps? boolean
---@field wide_atomics? boolean
---@field whole_launch? boolean
---@field prefix? string for every identifier; with one, Lua's variables need none of their own
---@field straight? boolean the graph has no branch, so a value can move between its blocks
local Writer = {}
Writer.__index = Writer

-- stylua: ignore
local SYMBOLS = {
  add = "+", sub = "-", mul = "*", div = "/", band = "&", bor = "|", bxor = "^", shl = "<<",
  shr = ">>", advance = "+", offset = "+", eq = "==", lt = "<", le = "<=",
}
local UNSIGNED = { int = "uint", uint = "uint", long = "ulong" }

---@param graph gpu.compiler.Graph
---@param device gpu.native.Device
---@return gpu.compiler.Writer
function Writer.new(graph, device)
  local self = setmetatable({ graph = graph, device = device }, Writer)
  self.real, self.place = graph.float == "f64" and "double" or "float", graph.start
  self.lines, self.counts, self.parameters, self.variables = {}, {}, {}, {}
  self.sites, self.definitions, self.resumes, self.open_loops = {}, {}, {}, {}
  return self
end

---@param value gpu.compiler.Value
---@return string
function Writer:type_of(value)
  if value.op == "private" then
    return elements[value.element].c
  elseif value.texture and value.texture.image then
    return ("read_only image%dd_t "):format(value.texture.rank == 4 and 3 or 2)
  elseif value.kind == "texel" then
    return sampling.vector(value[1].texture)
  elseif value.kind == "pointer" then
    return ("%s %s *"):format(value.space, elements[value.element].c)
  end
  return value.kind == "integer" and ranges.type_of(value)
    or value.kind == "float" and self.real
    or value.kind == "packed" and elements[value.element].c
    or "int"
end

---@param text string
---@return string text that binds as tightly as a cast's operand
local function enclose(text)
  local bare = text:gsub("%b()", ""):gsub("%b[]", "")
  return (bare:find(" ") or text:find("^%-")) and "(" .. text .. ")" or text
end

---@param value gpu.compiler.Value
---@param type? string
---@return string expression for a place that takes any
function Writer:whole(value, type)
  local own = self:type_of(value)
  if value.op == "constant" then
    return literal(value.constant, type or own)
  end
  local text = value.op == "null" and "0" or value.text or self:name(value)
  if type and (type ~= own or value.op == "memory" or value.op == "null") then
    return ("(%s)%s"):format(type, enclose(text))
  end
  return text
end

---@param value gpu.compiler.Value
---@param type? string
---@return string expression for an operator's side
function Writer:operand(value, type)
  return enclose(self:whole(value, type))
end

---@param a gpu.compiler.Value
---@param symbol string
---@param b gpu.compiler.Value
---@param type? string
---@return string
function Writer:binary(a, symbol, b, type)
  return ("%s %s %s"):format(self:operand(a, type), symbol, self:operand(b, type))
end

---@param name string
---@param type? string
---@param ... gpu.compiler.Value
---@return string
function Writer:call(name, type, ...)
  local arguments = {}
  for index, value in ipairs({ ... }) do
    arguments[index] = self:whole(value, type)
  end
  return ("%s(%s)"):format(name, table.concat(arguments, ", "))
end

---@param ... gpu.compiler.Value integers
---@return string type the narrowest that holds them all
local function common_type(...)
  local least, most = 0, 0
  for _, value in ipairs({ ... }) do
    local low, high = ranges.at(value)
    least, most = math.min(least, low), math.max(most, high)
  end
  return ranges.type_of({ kind = "integer", least = least, most = most })
end

---Each gives an expression, and its C type where that is not the value's own.
---@type table<string, fun(writer: gpu.compiler.Writer, value: gpu.compiler.Value): ...>
local SPELL = {}

---Signed arithmetic must not overflow in C, so it is unsigned wherever Lua's might wrap.
---@param writer gpu.compiler.Writer
---@param value gpu.compiler.Value
---@return string
---@return string?
local function arithmetic(writer, value)
  if value.kind == "float" then
    local zero = value[1].constant == 0 and 1 or value[2].constant == 0 and 2
    if value.op == "mul" and zero and writer.device.mesa then -- it makes 0 of infinity times 0
      local other = writer:operand(value[3 - zero], writer.real)
      local sign = 1 / value[zero].constant < 0 and "-" or ""
      return ("%scopysign(%s - %s, %s)"):format(sign, other, other, other)
    end
    return writer:binary(value[1], SYMBOLS[value.op], value[2], writer.real)
  end
  local type = writer:type_of(value)
  local narrow = writer:type_of(value[1]) == "int" and writer:type_of(value[2]) == "int"
  local exact = type == "int" and narrow or type == "long" and value.least > math.mininteger
  type = exact and value.op ~= "shl" and not writer.graph.goes_on and type or UNSIGNED[type]
  return writer:binary(value[1], SYMBOLS[value.op], value[2], type), type
end

for op in ("add sub mul div band bor bxor advance offset"):gmatch("%S+") do
  SPELL[op] = arithmetic
end

for _, op in ipairs({ "shl", "shr" }) do
  SPELL[op] = function(writer, value)
    local least, most = ranges.at(value[2], value.facts)
    if simplify.is_ring(value) then
      return arithmetic(writer, value)
    elseif least < 0 or most > 63 then
      return writer:call(
        op == "shl" and "gpu_shift_left" or "gpu_shift_right",
        "long",
        value[1],
        value[2]
      ),
        "long"
    end
    local narrow = op == "shr"
      and most < 32
      and ranges.at(value[1]) >= 0
      and writer:type_of(value[1]) ~= "long"
    local type = narrow and "uint" or "ulong"
    return writer:binary(value[1], SYMBOLS[op], value[2], type), type
  end
end

local DIVISIONS = { idiv = "gpu_divide_", mod = "gpu_modulo_", remainder = "gpu_remainder_" }
for op, helper in pairs(DIVISIONS) do
  SPELL[op] = function(writer, value)
    local a, b, divisor = value[1], value[2], value[2].constant or 0
    local type = common_type(a, b, value)
    if ranges.at(a, value.facts) >= 0 and ranges.at(b, value.facts) > 0 then
      type = UNSIGNED[type]
      return writer:binary(a, op == "idiv" and "/" or "%", b, type), type
    elseif op ~= "remainder" and divisor > 0 and divisor & divisor - 1 == 0 then
      local amount = op == "mod" and divisor - 1 or math.tointeger(math.log(divisor, 2))
      return writer:binary(a, op == "mod" and "&" or ">>", writer.graph:constant(amount), type),
        type
    end
    type = type == "int" and op ~= "remainder" and type or "long"
    return writer:call(helper .. type, type, a, b), type
  end
end

for op, tests in pairs({
  eq = { "== 0", "== 0" },
  lt = { "== -1", "== 1" },
  le = { "<= 0", "<= 1u" },
}) do
  SPELL[op] = function(writer, value)
    local a, b = value[1], value[2]
    if a.kind == b.kind then
      return writer:binary(a, SYMBOLS[op], b, a.kind == "integer" and common_type(a, b) or nil)
    end
    local integer, float = a.kind == "integer" and a or b, a.kind == "integer" and b or a
    local least, most = ranges.at(integer, value.facts)
    local digits = numbers.DIGITS[writer.graph.float]
    if least >= -digits and most <= digits then
      return writer:binary(a, SYMBOLS[op], b, writer.real)
    end
    local order = ("gpu_order(%s, %s)"):format(writer:whole(integer, "long"), writer:whole(float))
    local test = tests[integer == a and 1 or 2]
    return ("%s%s %s"):format(test:find("u") and "(uint)" or "", order, test)
  end
end

for _, op in ipairs({ "min", "max" }) do
  SPELL[op] = function(writer, value)
    if value.kind == "float" then
      return writer:call("gpu_float_" .. op, nil, value[1], value[2])
    end
    local type = common_type(value[1], value[2])
    return writer:call(op, type, value[1], value[2]), type
  end
end

function SPELL.between(writer, value)
  local index, least, most = value[1], value[2], value[3]
  local type = common_type(index, least, most)
  if least.constant == 1 and (most.is_size or ranges.at(most) >= 0) then
    local less = writer:binary(index, "-", least, UNSIGNED[type])
    return ("%s < %s"):format(less, writer:operand(most, UNSIGNED[type]))
  elseif writer.device.mesa and least.constant == -(1 << 31) and most.constant == (1 << 31) - 1 then
    -- Mesa 22 finds an int that was made a long to be above the greatest int.
    local wide = enclose(writer:operand(index, "long"))
    return ("%s == (long)(int)%s"):format(wide, wide)
  end
  return ("%s && %s"):format(
    writer:binary(index, ">=", least, type),
    writer:binary(index, "<=", most, type)
  )
end

function SPELL.position(writer, value)
  local type = writer:type_of(value)
  type = writer.graph.goes_on and UNSIGNED[type] or type
  local index = value[3].constant
      and writer:operand(writer.graph:constant(value[3].constant - 1), type)
    or writer:binary(value[3], "-", writer.graph:constant(1), type)
  if value[1].constant == 0 then
    return index, type
  end
  return ("%s + %s"):format(writer:binary(value[1], "*", value[2], type), enclose(index)), type
end

---An item that has failed and goes on must not reach what lies between a view's elements.
function SPELL.stride(writer, value)
  local type, one = writer:type_of(value), writer.graph:constant(1)
  type = writer.graph.goes_on and UNSIGNED[type] or type
  local index = writer:binary(value[3], "-", one, type)
  if writer.graph.goes_on then
    index = ("min(%s, %s)"):format(index, writer:binary(value[4], "-", one, type))
  end
  local stride = writer:operand(value[2], type)
  return ("%s + %s * %s"):format(writer:operand(value[1], type), enclose(index), stride), type
end

function SPELL.record(writer, value)
  local format = "%s + (%s - 1u) * %du"
  return format:format(
    writer:operand(value[1], "uint"),
    writer:operand(value[2], "uint"),
    value.list.words
  ),
    "uint"
end

function SPELL.search(writer, value)
  local format = "gpu_find_key(%s + %s, %s, %du, %s)"
  local records, start = writer:operand(value[1]), writer:operand(value[2])
  local count, key = writer:whole(value[3], "uint"), writer:whole(value[4], "long")
  return format:format(records, start, count, value.list.words, key), "uint"
end

function SPELL.unpack(writer, value)
  if value.kind == "integer" then
    return writer:whole(value[1]), "long"
  end
  return writer:call("as_" .. writer.real, writer.real == "float" and "int" or "long", value[1])
end

function SPELL.continues(writer, value)
  local counter, last, step = value[1], value[2], value[3]
  local type = common_type(counter, last, step)
  if step.constant == 1 or step.constant == -1 then
    return writer:binary(counter, step.constant == 1 and "<" or ">", last, type)
  end
  local unsigned = UNSIGNED[type]
  local size = writer:operand(step, unsigned)
  local rising = ("%s >= %s"):format(writer:binary(last, "-", counter, unsigned), size)
  local falling = ("%s >= -%s"):format(writer:binary(counter, "-", last, unsigned), size)
  if step.constant and step.constant ~= 0 then
    return step.constant > 0 and rising or falling
  end
  return ("%s > 0 ? %s : %s < 0 && %s"):format(
    writer:operand(step),
    rising,
    writer:operand(step, "long"),
    falling
  )
end

function SPELL.counter(writer, value)
  return writer:whole(value[1], writer:type_of(value))
end

function SPELL.select(writer, value)
  return ("%s ? %s"):format(
    writer:operand(value[1]),
    writer:binary(value[2], ":", value[3], writer:type_of(value))
  )
end

SPELL["not"] = function(writer, value)
  return "!" .. writer:operand(value[1])
end

SPELL["and"] = function(writer, value)
  return writer:binary(value[1], "&&", value[2])
end

function SPELL.unsigned_less(writer, value)
  return writer:binary(value[1], "<", value[2], "ulong")
end

function SPELL.negate(writer, value)
  return "-" .. writer:operand(value[1])
end

function SPELL.abs(writer, value)
  local type = writer:type_of(value[1]) == "int" and "int" or "long"
  return writer:call("gpu_absolute_" .. type, type, value[1]), UNSIGNED[type]
end

function SPELL.apply(writer, value)
  return writer:call(value.callee, nil, table.unpack(value))
end

function SPELL.pack(writer, value)
  local part = elements[elements[value.element].part].c
  return writer:call("gpu_pack_" .. value.element, part, value[1], value[2])
end

for op, forms in pairs({
  real_part = { c64 = "as_float((uint)%s)", c128 = "as_double(%s.x)" },
  imaginary_part = { c64 = "as_float((uint)(%s >> 32))", c128 = "as_double(%s.y)" },
}) do
  SPELL[op] = function(writer, value)
    local element = value[1].element
    return forms[element]:format(writer:operand(value[1])), elements[elements[element].part].c
  end
end

function SPELL.to_float(writer, value)
  return writer:whole(value[1], writer.real)
end

function SPELL.fits_integer(writer, value)
  return writer:call("gpu_fits_integer", nil, value[1])
end

function SPELL.to_integer(writer, value)
  if value.checked and not writer.graph.goes_on then
    return writer:whole(value[1], "long")
  end
  return writer:call("convert_long_sat", nil, value[1])
end

function SPELL.random(writer, value)
  if value.kind == "float" then
    local type = elements[writer.graph.plain_float].c
    local drawn = ("gpu_random_%s(&generator)"):format(type)
    return value.ceiling and ("fmin(%s, %s)"):format(drawn, literal(value.ceiling, type)) or drawn,
      type
  end
  return ("gpu_random_between(&generator, %s, %s)"):format(
    writer:whole(value[1], "long"),
    writer:whole(value[2], "long")
  ),
    "long"
end

---A launch of more than three dimensions runs as one.
---@param dimension integer
---@return string expression of the item's index there, from 0
function Writer:unfold(dimension)
  local type, sizes = self.graph.wide and "ulong" or "uint", self.graph.sizes
  local text = ("(%s)get_global_id(0)"):format(type)
  for d = #sizes, dimension + 1, -1 do
    text = ("%s / %s"):format(text, self:operand(sizes[d], type))
  end
  return dimension == 1 and text or ("%s %% %s"):format(text, self:operand(sizes[dimension], type))
end

for op, name in pairs({
  item = "get_global_id",
  group_id = "get_group_id",
  group_index = "get_local_id",
}) do
  SPELL[op] = function(writer, value)
    if writer.graph.dimensions > 3 then
      return ("(%s)(%s) + 1"):format(writer:type_of(value), writer:unfold(value.dimension))
    end
    return ("(%s)%s(%d) + 1"):format(
      writer:type_of(value),
      name,
      writer.graph.dimensions - value.dimension
    )
  end
end

function SPELL.operand(_, value)
  return "operand" .. value.position, value.declared
end

---@param access gpu.compiler.Value a load, store or atomic
---@return string? condition under which it stays inside its memory, where a failed item could not
function Writer:guard(access)
  local guarded = self.graph.guarded
  simplify.each_memory(access[1], function(memory)
    guarded = guarded or memory.guarded
  end)
  return guarded and self:binary(access[2], "<", access[3], self.graph.wide and "ulong" or "uint")
    or nil
end

function SPELL.load(writer, value)
  local pointer, position, guard =
    writer:operand(value[1]), writer:whole(value[2]), writer:guard(value)
  local element, text = value[1].element, ("%s[%s]"):format(pointer, position)
  local type = elements[element].c
  if value[4] then
    guard = writer:operand(value[4]) .. (guard and " && " .. guard or "")
  end
  if element == "f16" then
    text, type = ("vload_half(%s, %s)"):format(position, pointer), "float"
  elseif element == "bf16" then
    text, type = ("as_float((uint)%s << 16)"):format(text), "float"
  end
  if value.kind == "boolean" then
    return ("%s%s != 0"):format(guard and guard .. " && " or "", text)
  end
  local zero = element == "c128" and "(ulong2)0" or "0"
  return guard and ("%s ? %s : %s"):format(guard, text, zero) or text, type
end

function SPELL.sample(writer, value)
  local memory, count = value[1], #value // 2
  local type = writer:type_of(memory):gsub("^global", "global const")
  local name, definition = sampling.define(memory.texture, type, writer.device)
  local arguments = { writer:name(memory) }
  for d = 1, count do
    arguments[1 + d] = writer:whole(value[2 + count - d], writer.real)
    arguments[1 + count + d] = writer:whole(value[#value + 1 - d], "int")
  end
  writer:define(definition)
  return ("%s(%s)"):format(name, table.concat(arguments, ", "))
end

function SPELL.channel(writer, value)
  local lane = writer:type_of(value[1]):sub(1, -2)
  return ("%s.s%d"):format(writer:operand(value[1]), value.position - 1), lane
end

function SPELL.atomic(writer, value)
  local element, space, operation = elements[value[1].element], value[1].space, value.operation
  local type = element.c == "ulong" and "long" or element.c
  local name
  writer.wide_atomics = writer.wide_atomics or element.size == 8
  if element.least then
    local short = { exchange = "xchg", compare_exchange = "cmpxchg" }
    name = (element.size == 8 and "atom_" or "atomic_") .. (short[operation] or operation)
  else
    name = ("atomic_%s_%s_%s"):format(operation, space, type)
    writer:define(("gpu_define_%s(%s, %s, %s)"):format(operation, name, space, type))
  end
  local address = ("(volatile %s %s *)%s + %s"):format(
    space,
    type,
    writer:operand(value[1]),
    writer:operand(value[2])
  )
  local text, guard = writer:call(name, type, table.unpack(value, 4)), writer:guard(value)
  text = ("%s(%s, %s"):format(name, address, text:sub(#name + 2))
  return guard and ("%s ? %s : 0"):format(guard, text) or text, type
end

---@param value gpu.compiler.Value
---@return string expression of the value's own type
function Writer:spell(value)
  local text, type = SPELL[value.op](self, value)
  local own = self:type_of(value)
  return type and type ~= own and ("(%s)%s"):format(own, enclose(text)) or text
end

return Writer

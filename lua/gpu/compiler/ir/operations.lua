-- Every operation that a graph can hold: the kinds of its operands and of its result, and its own
-- fields. ir/types.lua says what each field means. spec/compiler/verify.lua holds graphs to this.

---@class gpu.compiler.Signature
---@field gives string the kinds that its result may have, between `|`
---@field takes string[] likewise for each operand; `same` is the result's kind
---@field rest? string the kinds of any further operands
---@field fields table<string, boolean> each is true if it must be there
---@field effect? boolean it stays even if nothing uses it
---@field outside? boolean it is in no block, and is there from the start
---@field unique? boolean two with the same operands may differ
---@field varies? boolean it differs between the items of a group
---@field unknown? boolean no compiler can compute it, even from constants
---@field ring? boolean the low 32 bits of an integer result depend only on those of its operands

---@type table<string, gpu.compiler.Signature>
local operations = {}

local ALIASES = { number = "integer|float", element = "integer|float|boolean" }
ALIASES.scalar, ALIASES.stored = ALIASES.element .. "|pointer", ALIASES.element .. "|packed"

---@param names string of operations that are declared alike
---@param signature string as in "pointer integer... -> float"
---@param fields? string their names; one that may be missing ends in `?`
---@param traits? string any of the flags of gpu.compiler.Signature
local function declare(names, signature, fields, traits)
  local takes, gives = signature:gsub("%a+", ALIASES):match("^(.-) ?%-> (.+)$")
  local made = { gives = gives, takes = {}, fields = {} }
  for kinds, dots in takes:gmatch("([%a|]+)(%.*)") do
    made.takes[#made.takes + 1], made.rest =
      dots == "" and kinds or nil, dots ~= "" and kinds or nil
  end
  for field, mark in (fields or ""):gmatch("([%w_]+)(%??)") do
    made.fields[field] = mark == ""
  end
  for trait in (traits or ""):gmatch("%S+") do
    made[trait] = true
  end
  for name in names:gmatch("%S+") do
    operations[name] = made
  end
end

-- What is there from the start.
declare("constant", "-> element", "constant", "outside")
declare("input", "-> element", "word sample? is_size? is_stride?", "outside unknown")
declare("memory", "-> pointer", "element space read? offset? start? texture?", "outside unknown")
declare("private", "-> pointer", "element space length", "outside unknown")
declare("null", "-> pointer", "element space", "outside")

-- Who is running, and on what.
declare("item", "-> integer", "dimension size", "varies unknown")
declare("group_id", "-> integer", "dimension size group", "unknown")
declare("group_index", "-> integer", "dimension size group", "varies unknown")
declare("operand", "-> stored", "element position declared?", "unique unknown")

-- Choices: by the way that a block was reached, and by a condition.
declare("phi", "same... -> scalar", "block element? space? ceiling?", "unique")
declare("select", "boolean same same -> scalar", "element? space? ceiling?")

-- Lua's arithmetic. `remainder` is `math.fmod`, and `apply` a float function of OpenCL C.
declare("add sub mul", "same same -> number", "", "ring")
declare("band bor bxor", "same same -> integer", "", "ring")
declare("idiv mod remainder shl shr", "same same -> integer")
declare("div", "same same -> float", "ratio?")
declare("min max", "same same -> number", "ceiling?")
declare("abs", "same -> integer")
declare("negate", "same -> float")
declare("apply", "same... -> float", "callee")
declare("to_float", "integer -> float")
declare("to_integer", "float -> integer", "checked?")
declare("random", "integer... -> number", "ceiling?", "effect varies unknown")

-- A complex number is two floats, but `packed` on its way to or from an element.
declare("pack", "float float -> packed", "element")
declare("real_part imaginary_part", "packed -> float")

-- Conditions. `between` takes a value and then both its bounds.
declare("eq", "element element -> boolean")
declare("lt le", "number number -> boolean")
declare("unsigned_less", "integer integer -> boolean")
declare("between", "integer integer integer -> boolean", "is_hoped?")
declare("fits_integer", "float -> boolean")
declare("not", "same -> boolean")
declare("and", "same same -> boolean")

-- A numeric `for`: (value, first, last, step), (counter, last, step) and (counter, step).
declare("counter", "same same same same -> integer")
declare("continues", "integer integer integer -> boolean")
declare("advance", "same same -> integer")

-- Places in a buffer: (row, length, index) and (start, stride, index, length).
declare("position", "same same same -> integer")
declare("stride", "same same same same -> integer")

-- A list of the script's: its element at (start, index), a word of that, and the word's value.
declare("record", "same same -> integer", "list", "unique")
-- `search` gives the place of a key among (records, start, count), or 0.
declare("search", "pointer same same same -> integer", "list", "unique unknown")
declare("offset", "same same -> integer")
declare("unpack", "integer -> number", "element", "unique")

-- Memory. An access takes a pointer, a position, and the count of the elements behind the pointer.
-- A load may have a condition, without which it gives 0.
declare("shared", "integer -> pointer", "element space dimensions bound? count?", "unique unknown")
declare("load", "pointer integer integer boolean... -> stored", "element?", "unique unknown")
declare("store", "pointer integer integer stored -> nil", "origin", "effect")
declare(
  "atomic",
  "pointer integer integer number... -> number",
  "operation",
  "effect varies unknown"
)
declare("barrier", "-> nil", "", "effect")

-- A texture's memory, its coordinates and its sizes give a `texel`, which has all its channels.
declare("sample", "pointer number... -> texel", "", "unique unknown")
declare("channel", "texel -> number", "position element", "unique")

-- What leaves the device. The operands after a condition are the values in the message.
declare(
  "check",
  "boolean element... -> nil",
  "template memory? guards_all? goes_on? grows? unused? widens?",
  "effect"
)
declare("print", "element... -> nil", "template", "effect")
declare("result", "stored -> nil", "", "effect")
declare("return", "stored -> nil", "element", "effect")

return operations

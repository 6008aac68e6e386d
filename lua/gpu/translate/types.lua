-- The types of OpenCL C, with their layout and their spelling in C++.

---@class gpu.translate.Qualifiers
---@field const? boolean
---@field volatile? boolean
---@field restrict? boolean
---@field space? "global"|"local"|"constant"|"private"
---@field aligned? integer asked for by an attribute
---@field packed? boolean it lies in a packed member, and so at any address

---@class gpu.translate.Type: gpu.translate.Qualifiers
---@field kind "void"|"scalar"|"half"|"vector"|"pointer"|"array"|"record"|"function"
---@field name string in OpenCL C, for messages; equal names mean equal types
---@field plain gpu.translate.Type the same without qualifiers
---@field spelling string in C++, unless it is derived from `target`
---@field size integer nil while it is incomplete
---@field alignment integer
---@field element gpu.translate.Type of a vector; a scalar is its own element
---@field lanes integer 1 for a scalar
---@field integer? boolean
---@field float? boolean
---@field signed? boolean
---@field target gpu.translate.Type what a pointer or array holds, or a function returns
---@field levels? integer how many targets are below it
---@field length? integer
---@field union? boolean
---@field dimensions? integer of an image, which is a record that shows no members
---@field untagged? integer for a record with no tag, the position of its opening brace
---@field pointers? boolean a member holds one
---@field members gpu.translate.Member[]
---@field fields table<string, gpu.translate.Member[]> the path to each member, by its name
---@field parameters gpu.translate.Declarator[]

---@class gpu.translate.Member
---@field spelling string
---@field type gpu.translate.Type
---@field position integer
---@field attributes gpu.translate.Attributes
---@field packed? boolean
---@field offset? integer

local types = {}

types.LARGEST_OBJECT = 1 << 40

---The types that OpenCL C predefines, by name.
---@type table<string, gpu.translate.Type>
types.named = {}

---@param fields table
---@return gpu.translate.Type
function types.new(fields)
  fields.plain = fields
  fields.levels = fields.target and (fields.target.levels or 0) + 1
  return fields
end

local function predefine(fields)
  fields.alignment = fields.size
  types.named[fields.name] = types.new(fields)
  return fields
end

local function scalar(name, spelling, size, class)
  local type = predefine { kind = "scalar", name = name, spelling = spelling, size = size }
  type.element, type.lanes = type, 1
  type.float, type.integer, type.signed = class == "float", class ~= "float", class ~= "unsigned"
  for _, lanes in ipairs(name ~= "bool" and { 2, 3, 4, 8, 16 } or {}) do
    predefine {
      kind = "vector",
      name = name .. lanes,
      spelling = ("__gpu_vector<%s, %d>"):format(spelling, lanes),
      size = size * (lanes == 3 and 4 or lanes),
      element = type,
      lanes = lanes,
      float = type.float,
      integer = type.integer,
      signed = type.signed,
    }
  end
  return type
end

types.void = predefine { kind = "void", name = "void", spelling = "void" }
types.half = predefine { kind = "half", name = "half", spelling = "__gpu_half", size = 2 }
types.bool = scalar("bool", "bool", 1, "unsigned")
types.char = scalar("char", "signed char", 1, "signed")
types.uchar = scalar("uchar", "unsigned char", 1, "unsigned")
types.short = scalar("short", "short", 2, "signed")
types.ushort = scalar("ushort", "unsigned short", 2, "unsigned")
types.int = scalar("int", "int", 4, "signed")
types.uint = scalar("uint", "unsigned", 4, "unsigned")
types.long = scalar("long", "long long", 8, "signed")
types.ulong = scalar("ulong", "unsigned long long", 8, "unsigned")
types.float = scalar("float", "float", 4, "float")
types.double = scalar("double", "double", 8, "float")

types.named._Bool = types.bool
types.named.size_t, types.named.uintptr_t = types.ulong, types.ulong
types.named.ptrdiff_t, types.named.intptr_t = types.long, types.long
types.named.event_t, types.named.cl_mem_fence_flags = types.ulong, types.uint

types.sampler = predefine { kind = "scalar", name = "sampler_t", spelling = "unsigned", size = 4 }
types.sampler.element, types.sampler.lanes = types.sampler, 1
types.sampler.float, types.sampler.integer, types.sampler.signed = false, true, false
for dimensions = 2, 3 do
  predefine {
    kind = "record",
    name = ("image%dd_t"):format(dimensions),
    spelling = ("__gpu_image<%d>"):format(dimensions),
    size = 8,
    dimensions = dimensions,
    members = {},
    fields = {},
  }
end

---@param element gpu.translate.Type
---@param lanes integer
---@return gpu.translate.Type type the scalar itself for one lane; nil if there is no such vector
function types.vector(element, lanes)
  return lanes == 1 and element.plain or types.named[element.name .. lanes]
end

local INTEGERS = { "char", "short", [4] = "int", [8] = "long" }

---@param size integer bytes in a lane
---@param signed boolean?
---@param lanes integer
---@return gpu.translate.Type
function types.integer(size, signed, lanes)
  return types.vector(types.named[(signed and "" or "u") .. INTEGERS[size]], lanes)
end

---@param type gpu.translate.Type
---@return gpu.translate.Type result of comparing two values of the type
function types.truth(type)
  return type.lanes == 1 and types.int or types.integer(type.element.size, true, type.lanes)
end

---@param type gpu.translate.Type
---@param qualifiers gpu.translate.Qualifiers
---@return gpu.translate.Type
function types.qualify(type, qualifiers)
  local space, aligned = qualifiers.space or type.space, qualifiers.aligned or type.aligned
  if type.kind == "array" then
    local shared = setmetatable({ aligned = false }, { __index = qualifiers })
    local array = types.array(types.qualify(type.target, shared), type.length)
    array.aligned = aligned
    return array
  end
  local qualified = {
    const = qualifiers.const or type.const or space == "constant" or nil,
    volatile = qualifiers.volatile or type.volatile,
    restrict = qualifiers.restrict or type.restrict,
    space = space,
    aligned = aligned,
    packed = qualifiers.packed or type.packed,
  }
  return next(qualified) and setmetatable(qualified, { __index = type.plain }) or type
end

---@param target gpu.translate.Type
---@return gpu.translate.Type
function types.pointer(target)
  local space = target.space and target.space ~= "private" and target.space .. " " or ""
  local name = space .. target.name .. " *"
  return types.new { kind = "pointer", name = name, target = target, size = 8, alignment = 8 }
end

---@param target gpu.translate.Type
---@param length? integer
---@return gpu.translate.Type
function types.array(target, length)
  return types.new {
    kind = "array",
    name = ("%s[%s]"):format(target.name, length or ""),
    target = target,
    length = length,
    size = length and target.size * length,
    alignment = target.alignment,
    aligned = target.aligned,
    space = target.space,
    const = target.const,
  }
end

---@param type gpu.translate.Type
---@return boolean
function types.holds_pointer(type)
  while type.kind == "array" do
    type = type.target
  end
  return type.kind == "pointer" or type.pointers == true
end

---@param type gpu.translate.Type a scalar
---@return gpu.translate.Type
function types.promote(type)
  return type.size < 4 and types.int or type.plain
end

---The usual arithmetic conversions.
---@param left gpu.translate.Type
---@param right gpu.translate.Type
---@return gpu.translate.Type
function types.common(left, right)
  left, right = types.promote(left), types.promote(right)
  if left.float ~= right.float then
    return left.float and left or right
  elseif left.size ~= right.size then
    return left.size > right.size and left or right
  end
  return left.signed and right or left
end

---@param type gpu.translate.Type
---@param declarator? string
---@param writable? boolean leave out the object's own `const`
---@return string declaration in C++
function types.spell(type, declarator, writable)
  declarator = declarator or ""
  if type.kind == "array" then
    return types.spell(type.target, ("%s[%s]"):format(declarator, type.length or ""), writable)
  end
  local qualifiers = (type.const and not writable and "const " or "")
    .. (type.volatile and "volatile " or "")
  if type.kind == "pointer" then
    declarator = "*" .. qualifiers .. (type.restrict and "__restrict__ " or "") .. declarator
    local array = type.target.kind == "array"
    return types.spell(type.target, array and "(" .. declarator .. ")" or declarator)
  end
  return qualifiers .. type.spelling .. (declarator == "" and "" or " " .. declarator)
end

return types

-- Parses the two halves of a declaration: its specifiers, and each declarator.

local fail = require "gpu.source.fail"
local set = require "gpu.source.set"
local types = require "gpu.translate.types"
local unsupported = require "gpu.translate.unsupported"

---@class gpu.translate.Unit
local Unit = require "gpu.translate.unit"

---@class gpu.translate.Specifiers
---@field type gpu.translate.Type
---@field attributes gpu.translate.Attributes
---@field typedef? boolean
---@field extern? boolean
---@field static? boolean
---@field kernel? boolean
---@field write_only? boolean
---@field read_write? boolean

---@class gpu.translate.Declarator
---@field name gpu.source.Token nil in a type name
---@field writes? boolean a parameter is a `write_only` image
---@field type gpu.translate.Type
---@field attributes gpu.translate.Attributes

---@type table<string, {[1]: string, [2]: string|boolean}>
local QUALIFIERS = {}
for word in pairs(set "const volatile restrict") do
  for _, form in ipairs { "%s", "__%s", "__%s__" } do
    QUALIFIERS[form:format(word)] = { word, true }
  end
end
for space in pairs(set "global local constant private") do
  QUALIFIERS[space], QUALIFIERS["__" .. space] = { "space", space }, { "space", space }
end

local STORAGE = set [[typedef extern static kernel __kernel inline __inline __inline__ register auto
  read_only __read_only write_only __write_only read_write __read_write __extension__]]
local ARITHMETIC = set "char short int long signed unsigned"
local TYPEOF = set "__typeof __typeof__"
local OPENERS = set "struct union enum __attribute__ __attribute"

---Words that cannot name anything.
Unit.keywords = set "if else for while do switch case default break continue return goto sizeof"
for _, words in ipairs { QUALIFIERS, STORAGE, ARITHMETIC, TYPEOF, OPENERS } do
  for word in pairs(words) do
    Unit.keywords[word] = true
  end
end

---@param token gpu.source.Token
---@return boolean
function Unit:starts_type(token)
  local text = token.text
  if token.kind ~= "name" then
    return false
  elseif QUALIFIERS[text] or STORAGE[text] or ARITHMETIC[text] or TYPEOF[text] or OPENERS[text] then
    return true
  end
  local symbol = self:lookup(text)
  return symbol ~= nil and symbol.kind == "type"
end

---@param qualifiers gpu.translate.Qualifiers
---@return boolean found
function Unit:accept_qualifier(qualifiers)
  local qualifier = QUALIFIERS[self.token.text]
  if qualifier then
    self:take()
    qualifiers[qualifier[1]] = qualifier[2]
  end
  return qualifier ~= nil
end

---@return gpu.translate.Type
function Unit:parse_typeof()
  self:expect("(")
  local type = self:starts_type(self.token) and self:nested(self.parse_type)
    or self:parse_expression().type
  self:expect(")")
  return type
end

---@return gpu.translate.Type? type a struct, union, enumeration or typedef name, if one comes next
function Unit:accept_named_type()
  local text = self.token.text
  if text == "struct" or text == "union" then
    return self:parse_record(self:take())
  elseif self:accept("enum") then
    return self:parse_enumeration()
  elseif TYPEOF[text] then
    self:take()
    return self:parse_typeof()
  end
  local symbol = self.token.kind == "name" and self:lookup(text)
  if symbol and symbol.kind == "type" then
    self:take()
    return symbol.type
  end
end

function Unit:unknown_type()
  local token = self.token
  local construct = token.kind == "name" and unsupported(token.text)
  if construct then
    self:refuse(construct, token)
  elseif token.kind == "name" and not self.keywords[token.text] then
    fail(token, "unknown type name '%s'", token.text)
  end
  self:missing("a type")
end

---@return gpu.translate.Specifiers
function Unit:parse_specifiers()
  local specifiers = { attributes = {} } ---@type table<string, any>
  local qualifiers, words, type = {}, {}, nil
  while true do
    self:parse_attributes(specifiers.attributes)
    local text = self.token.text
    if STORAGE[text] then
      specifiers[self:take().text:match("^_*(.*)")] = true
    elseif ARITHMETIC[text] and not type then
      words[self:take().text] = true
    elseif not self:accept_qualifier(qualifiers) then
      local named = not type and not next(words) and self:accept_named_type()
      if not named then
        break
      end
      type = named
    end
  end
  if next(words) then
    local size = words.char and 1 or words.short and 2 or words.long and 8 or 4
    type = types.integer(size, not words.unsigned, 1)
  elseif not type then
    self:unknown_type()
  end
  specifiers.type = types.qualify(type --[[@as gpu.translate.Type]], qualifiers)
  return specifiers
end

---@return gpu.translate.Declarator[]
function Unit:parse_parameters()
  local parameters = {}
  if self.token.text == "void" and self:peek().text == ")" then
    self:take()
  elseif self.token.text ~= ")" then
    repeat
      if self.token.text == "..." then
        self:fail("OpenCL C has no variadic functions")
      end
      local specifiers = self:parse_specifiers()
      local parameter = self:parse_declarator(specifiers, false)
      parameter.writes = specifiers.write_only
      if specifiers.read_write and parameter.type.dimensions then
        self:refuse("a 'read_write' image (OpenCL 2)")
      end
      if parameter.type.kind == "array" then
        parameter.type = types.pointer(parameter.type.target)
      elseif not parameter.type.size then
        self:fail("a parameter cannot have the type %s", parameter.type.name)
      end
      self:check_not_half(parameter.type)
      parameters[#parameters + 1] = parameter
    until not self:accept(",")
  end
  self:expect(")")
  return parameters
end

---One way in which a declarator derives a type from another.
---@class gpu.translate.Step
---@field pointer? gpu.translate.Qualifiers
---@field length? integer
---@field parameters? gpu.translate.Declarator[]

---@return gpu.translate.Step
function Unit:parse_suffix()
  if self:take().text == "(" then
    return { parameters = self:nested(self.parse_parameters) }
  end
  repeat
  until not self:accept_qualifier({}) and not self:accept("static")
  local length = self.token.text ~= "]" and self:parse_integer("the size of an array") or nil
  self:expect("]")
  return { length = length }
end

---@param declarator table receives the name and the attributes
---@return gpu.translate.Step[] steps in the order in which they apply
function Unit:parse_steps(declarator)
  local steps, inner = {}, {}
  while self:accept("*") do
    local qualifiers = {}
    repeat
      self:parse_attributes(declarator.attributes)
    until not self:accept_qualifier(qualifiers)
    steps[#steps + 1] = { pointer = qualifiers }
  end
  if self.token.text == "(" and self:peek().text ~= ")" and not self:starts_type(self:peek()) then
    self:take()
    if self.token.text == "^" then
      self:refuse("a block (OpenCL 2)")
    end
    inner = self:nested(self.parse_steps, declarator)
    self:expect(")")
  elseif self.token.kind == "name" and not self.keywords[self.token.text] then
    declarator.name = self:take()
  end
  local suffixes = {}
  while self.token.text == "[" or self.token.text == "(" do
    suffixes[#suffixes + 1] = self:parse_suffix()
  end
  for index = #suffixes, 1, -1 do
    steps[#steps + 1] = suffixes[index]
  end
  return table.move(inner, 1, #inner, #steps + 1, steps)
end

local MOST_LEVELS = 64

---@param type gpu.translate.Type
---@param step gpu.translate.Step
---@return gpu.translate.Type
function Unit:derive(type, step)
  if type.kind == "function" then
    self:fail("OpenCL C has no pointers to functions")
  elseif (type.levels or 0) >= MOST_LEVELS then
    self:fail("a type has more than %d levels", MOST_LEVELS)
  elseif step.pointer then
    return types.qualify(types.pointer(type), step.pointer)
  elseif step.parameters then
    local fields = { kind = "function", name = "a function", target = type.plain }
    fields.parameters = step.parameters
    return types.new(fields)
  elseif not type.size then
    self:fail("an array cannot hold %s", type.name)
  elseif type.size % (type.aligned or 1) ~= 0 then
    self:refuse("an array of a type whose size is no multiple of its alignment")
  elseif step.length and (step.length < 1 or step.length > types.LARGEST_OBJECT // type.size) then
    self:fail("an array cannot have %d elements", step.length)
  end
  return types.array(type, step.length)
end

---@param specifiers gpu.translate.Specifiers
---@param named boolean whether a name is required
---@return gpu.translate.Declarator
function Unit:parse_declarator(specifiers, named)
  local attributes = setmetatable({}, { __index = specifiers.attributes })
  local declarator, type = { attributes = attributes }, specifiers.type
  local steps = self:parse_steps(declarator)
  if named and not declarator.name then
    self:missing("a name")
  end
  self:parse_attributes(attributes)
  if attributes.lanes then
    local vector = attributes.lanes > 1 and types.vector(type, attributes.lanes)
    type = types.qualify(vector or self:refuse("this ext_vector_type"), type)
  end
  for _, step in ipairs(steps) do
    type = self:derive(type, step)
  end
  local own = type.aligned or type.alignment or 1
  if specifiers.typedef and (attributes.aligned or own) < own then
    self:refuse("a typedef that lowers a type's alignment")
  end
  declarator.type = types.qualify(type, {
    aligned = attributes.aligned and math.max(attributes.aligned, own),
  })
  return declarator
end

---@return gpu.translate.Type
function Unit:parse_type()
  local declarator = self:parse_declarator(self:parse_specifiers(), false)
  if declarator.name then
    self:fail("unexpected '%s' in a type", declarator.name.text)
  elseif declarator.type.kind == "function" then
    self:fail("OpenCL C has no pointers to functions")
  end
  return declarator.type
end

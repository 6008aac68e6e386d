-- Resolves C's initialisers (designators, elided braces) into the full, ordered lists of C++.

local code = require "gpu.translate.code"
local constants = require "gpu.translate.constants"
local types = require "gpu.translate.types"

---@class gpu.translate.Unit
local Unit = require "gpu.translate.unit"

-- Each element before a designated one is written out, so the gaps of a program are limited.
local MOST_SKIPPED = 1 << 22

---What initialises one object: a value, or else something for some of its parts.
---@class gpu.translate.Initializer
---@field type gpu.translate.Type
---@field value? gpu.translate.Value
---@field parts table<integer, gpu.translate.Initializer>
---@field count integer the position of the last part
---@field next integer the position that the next item fills

---@param type gpu.translate.Type
---@return gpu.translate.Initializer
local function blank(type)
  return { type = type, parts = {}, count = 0, next = 1 }
end

---@param type gpu.translate.Type
---@return boolean
local function is_aggregate(type)
  return type.kind == "array" or type.kind == "record"
end

---@param type gpu.translate.Type
---@param value gpu.translate.Value
---@return boolean whole whether the value initialises all of the type, and not just its first part
local function covers(type, value)
  if type.kind == "array" then
    return value.bytes ~= nil and type.target.kind == "scalar" and type.target.size == 1
  end
  return type.kind ~= "record" or type.plain == value.type.plain
end

---@param node gpu.translate.Initializer
---@return boolean
local function is_full(node)
  local type = node.type
  local length = type.union and 1 or type.members and #type.members or type.length
  return length ~= nil and node.next > length
end

---@param node gpu.translate.Initializer
---@param position integer
---@return gpu.translate.Initializer part
function Unit:enter_part(node, position)
  local type = node.type
  if node.value then
    self:refuse("an initialiser that overrides a part of an earlier one")
  elseif not type.target and not type.members[position] then
    self:fail("%s has no member to initialise", type.name)
  elseif type.union and node.count ~= position then
    node.parts, node.count = {}, 0
  end
  self.skipped = self.skipped + math.max(position - node.count - 1, 0)
  if self.skipped > MOST_SKIPPED then
    self:refuse(("skipping more than %d elements with designators"):format(MOST_SKIPPED))
  end
  local part = node.parts[position] or blank(type.target or type.members[position].type)
  node.parts[position], node.next, part.next = part, position + 1, 1
  node.count = math.max(node.count, position)
  return part
end

---@param root gpu.translate.Initializer
---@return gpu.translate.Initializer[] path from the root to the designated part
function Unit:parse_designators(root)
  local path = { root }
  repeat
    local node = path[#path]
    if self:take().text == "[" then
      local index = self:parse_integer("a designator")
      if self.token.text == "..." then
        self:refuse("a range of designators")
      elseif node.type.kind ~= "array" or index < 0 or index >= (node.type.length or math.huge) then
        self:fail("%s has no element %d", node.type.name, index)
      end
      self:expect("]")
      path[#path + 1] = self:enter_part(node, math.min(index, math.maxinteger // 2) + 1)
    else
      local name = self:expect_name().text
      local members = node.type.fields and node.type.fields[name]
      if not members then
        self:fail("%s has no member '%s'", node.type.name, name)
      end
      for _, member in ipairs(members) do
        path[#path + 1] = self:enter_part(path[#path], member.position)
      end
    end
  until self.token.text ~= "[" and self.token.text ~= "."
  self:expect("=")
  return path
end

---@param node gpu.translate.Initializer
---@param value gpu.translate.Value
function Unit:fill(node, value)
  node.parts, node.count, node.value = {}, 0, nil
  if node.type.kind ~= "array" then
    node.value = self:convert(value, node.type)
    return
  elseif not covers(node.type, value) or #value.bytes > (node.type.length or math.huge) then
    self:fail("cannot initialise %s with %s", node.type.name, value.type.name)
  end
  for position = 1, math.min(#value.bytes + 1, node.type.length or math.huge) do
    local byte = constants.value(value.bytes:byte(position) or 0, types.int)
    self:fill(self:enter_part(node, position), byte)
  end
end

---The braces around a scalar or the lanes of a vector.
---@param node gpu.translate.Initializer
function Unit:parse_braced_value(node)
  local values, lanes = {}, 0
  while self.token.text ~= "}" do
    values[#values + 1] = self:parse_assignment()
    lanes = lanes + (values[#values].type.lanes or 1)
    if not self:accept(",") then
      break
    end
  end
  for _ = lanes + 1, node.type.lanes or 1 do
    values[#values + 1] = constants.value(0, types.int)
  end
  if node.type.kind ~= "vector" and #values > 1 then
    self:fail("too many initialisers for %s", node.type.name)
  end
  self:fill(
    node,
    node.type.kind == "vector" and self:vector_literal(node.type, values) or values[1]
  )
end

---@param root gpu.translate.Initializer
function Unit:parse_items(root)
  local path = { root }
  while self.token.text ~= "}" do
    if self.token.text == "[" or self.token.text == "." then
      path = self:parse_designators(root)
    else
      while is_full(path[#path]) do
        path[#path] = nil
        if not path[1] then
          self:fail("too many initialisers for %s", root.type.name)
        end
      end
      path[#path + 1] = self:enter_part(path[#path], path[#path].next)
    end
    if self.token.text == "{" then
      self:nested(self.parse_braces, table.remove(path))
    else
      local value = self:parse_assignment()
      while not covers(path[#path].type, value) do
        path[#path + 1] = self:enter_part(path[#path], 1)
      end
      self:fill(table.remove(path), value)
    end
    if not self:accept(",") then
      break
    end
  end
end

---@param node gpu.translate.Initializer
function Unit:parse_braces(node)
  self:expect("{")
  node.parts, node.count, node.value = {}, 0, nil
  if not is_aggregate(node.type) then
    self:parse_braced_value(node)
  elseif self.token.kind == "string" and node.type.target and node.type.target.size == 1 then
    self:fill(node, self:parse_assignment())
    self:accept(",")
  else
    self:parse_items(node)
  end
  self:expect("}")
end

---@param node gpu.translate.Initializer?
---@param offset integer of its bytes in the whole object
---@return gpu.translate.Code
function Unit:write_initializer(node, offset)
  if not node or node.value then
    return node and node.value.code or "{}"
  elseif node.type.kind == "array" and offset % node.type.alignment ~= 0 and not self.static then
    -- NVRTC stores such elements as if they were aligned, which faults.
    self:refuse("an initialiser for an array that packing has misaligned")
  elseif node.type.union and node.count > 1 then
    if self.static then
      self:refuse("a constant union that is initialised through a member other than its first")
    end
    local part = node.parts[node.count]
    local member = { Unit.box(part.type), "{", self:write_initializer(part, 0), "}" }
    return { "__gpu_overlay<", node.type.spelling, ">(", member, ")" }
  end
  local pieces = {}
  for position = 1, node.count do
    local members = node.type.members
    local start = members and members[position].offset or (position - 1) * node.type.target.size
    pieces[position] = self:write_initializer(node.parts[position], offset + start)
  end
  return { "{", code.list(pieces), "}" }
end

---@param type gpu.translate.Type
---@return gpu.translate.Value value with an array's length filled in
---@return boolean braced whether its code is a list, which is no expression
function Unit:parse_initializer(type)
  local root = blank(type)
  if not type.size and type.kind ~= "array" then
    self:fail("cannot initialise the incomplete type %s", type.name)
  elseif self.token.text == "{" then
    self:parse_braces(root)
  else
    self:fill(root, self:parse_assignment())
  end
  if not type.size then
    type = types.qualify(self:derive(type.target, { length = root.count }), type)
  end
  local constant = root.value and root.value.constant
  return { type = type, code = self:write_initializer(root, 0), constant = constant },
    not root.value
end

---@param type gpu.translate.Type
---@return string spelling of a struct that holds the type, so that even an array can be assigned
function Unit.box(type)
  return ("__gpu_box<%s>"):format(types.spell(type.plain, "", true))
end

---The object lives in a variable of the function, since a C++ temporary would die too soon.
---@param type gpu.translate.Type
---@return gpu.translate.Value
function Unit:compound_literal(type)
  local value = self:parse_initializer(type)
  local box = Unit.box(value.type)
  local object = { box, "{", value.code, "}" }
  if self.static or not self.current then
    return { type = value.type, code = { "(", object, ".value)" } }
  end
  local name = self:unique("literal")
  table.insert(self.current.temporaries, ("[[maybe_unused]] %s %s; "):format(box, name))
  return { type = value.type, code = { "(", name, " = ", object, ").value" }, lvalue = true }
end

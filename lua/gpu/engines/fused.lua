-- Writes the values of a fused program as statements of OpenCL C, for the templates `elements` and
-- `lines`. Each value is held as its element would be in memory, so it rounds as it does unfused.

local source = require "gpu.engines.source"

---@class gpu.engines.Fused
---@field values gpu.array.Value[]
---@field functions gpu.compiler.Scalar[]
---@field names table<string, string> of those, by all that they are made of
---@field varies table<integer, boolean> the values that differ from one element to the next
---@field written table<integer, true> the operands that are stored
---@field defines table
local Fused = {}
Fused.__index = Fused

local FLOATS = { float = "uint", double = "ulong" }

---@param description gpu.engines.Description whose `steps` are 0 for an operand that stays put
---@return gpu.engines.Fused
function Fused.new(description)
  local self =
    { values = description.values, functions = {}, names = {}, varies = {}, written = {} }
  self.defines = {}
  for index, value in ipairs(self.values) do
    local varies = value.op == "load" and description.steps[value.place] ~= 0
    for _, taken in ipairs(value.op ~= "reduce" and value or {}) do
      varies = varies or self.varies[taken]
    end
    self.varies[index] = varies
    self.defines.USES_F16 = self.defines.USES_F16 or value.element == "f16" or value.given == "f16"
  end
  for _, store in ipairs(description.stores) do
    self.written[store.place] = true
  end
  return setmetatable(self, Fused)
end

---@param text string a Lua function
---@param operands string[]
---@param result string
---@param arguments string[]
---@return string expression that calls it
function Fused:call(text, operands, result, arguments)
  local key = text .. table.concat(operands, " ") .. " " .. result
  if not self.names[key] then
    self.names[key] = "scalar" .. #self.functions + 1
    local scalar = { name = self.names[key], source = text, operands = operands, result = result }
    table.insert(self.functions, scalar)
  end
  return ("%s(%s)"):format(self.names[key], table.concat(arguments, ", "))
end

---@param index integer
---@param wanted string
---@return string expression of that value, as a scalar function takes that type
function Fused:taken(index, wanted)
  return source.operand(self.values[index].element, wanted, "v" .. index)
end

---@param value gpu.array.Value
---@return string expression
function Fused:spell(value)
  if value.op == "load" then
    return ("%s(%d)"):format(self.varies[value.index] and "AT" or "ONCE", value.place)
  elseif value.op == "number" then
    return source.number(value.given, "number" .. value.place)
  elseif value.op == "cast" then
    local from, to = source.stored(self.values[value[1]].element), source.stored(value.element)
    local bits = FLOATS[from] and ("as_%s(v%d)"):format(FLOATS[from], value[1]) or "v" .. value[1]
    return FLOATS[to] and ("as_%s((%s)%s)"):format(to, FLOATS[to], bits)
      or ("(%s)%s"):format(to, bits)
  end
  local operands, arguments = {}, {}
  for place, element in ipairs(value.rule.types) do
    operands[place], arguments[place] = source.computed(element), self:taken(value[place], element)
  end
  return self:call(value.rule.source, operands, value.element, arguments)
end

---@param wanted fun(index: integer): boolean
---@return string statements that define those values, as `v1` and so on
function Fused:define(wanted)
  local lines = {}
  for index, value in ipairs(self.values) do
    if value.op ~= "reduce" and wanted(index) then
      value.index = index
      lines[#lines + 1] = ("const %s v%d = %s;"):format(
        source.stored(value.element),
        index,
        self:spell(value)
      )
    end
  end
  return table.concat(lines, " ")
end

---@param description gpu.engines.Description
---@param wanted fun(place: integer): boolean?
---@return string macro that is X(n, type in memory) for each of those operands
function Fused.list(description, wanted)
  local parts = {}
  for place, element in
    ipairs(description.operands --[=[@as string[]]=])
  do
    parts[#parts + 1] = wanted(place) and ("X(%d, %s)"):format(place, source.stored(element)) or nil
  end
  return table.concat(parts, " ")
end

---@param description gpu.engines.Description
---@param prefix string
---@return string[] parameters for its operands and its numbers
---@return string[] declarations of `operand1`, `number1` and so on
---@return string[] assignments to them from those parameters
function Fused:parameters(description, prefix)
  local parameters, declarations, assignments = {}, {}, {}
  for place, element in
    ipairs(description.operands --[=[@as string[]]=])
  do
    local name, kind = "operand" .. place, self.written[place] and "global " or "global const "
    kind = kind .. source.stored(element) .. " *"
    parameters[place] = ("%s%s%s, ulong %sstart%d"):format(kind, prefix, name, prefix, place)
    declarations[place] = kind .. name .. ";"
    assignments[place] = ("%s = %s%s + %sstart%d;"):format(name, prefix, name, prefix, place)
  end
  for _, value in ipairs(self.values) do
    if value.op == "number" then
      local name = "number" .. value.place
      table.insert(parameters, "ulong " .. prefix .. name)
      table.insert(declarations, "ulong " .. name .. ";")
      table.insert(assignments, ("%s = %s%s;"):format(name, prefix, name))
    end
  end
  return parameters, declarations, assignments
end

return Fused

-- Walks the tables that a kernel has made, wherever they are nested. Each table keeps a summary of
-- what is below it, so a walk need not enter the parts that cannot concern it.

local forms = require "gpu.compiler.infer.forms"

---What is below a table, at any depth.
---@class gpu.compiler.Summary
---@field fields table the fields that it describes; a changed copy of the table has others
---@field size integer how many values
---@field least number the range of the tables' identities, which is empty if there are none
---@field most number
---@field shared boolean whether one of those tables may have another name

---@alias gpu.compiler.Change fun(table: gpu.compiler.Value, path: string): gpu.compiler.Value
---@alias gpu.compiler.Filter fun(below: gpu.compiler.Summary): boolean

local nesting = {}

---@param value gpu.compiler.Value of the kind `table`
---@return gpu.compiler.Summary
function nesting.summary(value)
  local known = value.summary
  if known and known.fields == value.fields then
    return known
  end
  local size, least, most, shared = 0, math.huge, 0, false
  for _, field in pairs(value.fields) do
    local inner = field.kind == "optional" and field.value or field
    size = size + 1
    if inner.kind == "table" then
      local below = nesting.summary(inner)
      size, shared = size + below.size, shared or below.shared or inner.shared ~= nil
      least = math.min(least, below.least, inner.identity)
      most = math.max(most, below.most, inner.identity)
    end
  end
  value.summary =
    { fields = value.fields, size = size, least = least, most = most, shared = shared }
  return value.summary
end

---Passes each table inside a value through `change`, inner ones first.
---@param value gpu.compiler.Value
---@param change gpu.compiler.Change
---@param enters? gpu.compiler.Filter whether to look below a table
---@param path? string without one, `change` gets none
---@return gpu.compiler.Value value itself, if nothing changed
function nesting.map(value, change, enters, path)
  if value.kind == "tested" then
    local original = nesting.map(value.original, change, enters, path)
    if original == value.original then
      return value
    end
    return {
      kind = "tested",
      original = original,
      value = value.truthy and original.value or value.value,
      truthy = value.truthy,
    }
  elseif value.kind == "optional" and value.value then
    local inner = nesting.map(value.value, change, enters, path)
    return inner == value.value and value or forms.with(value, { value = inner })
  elseif value.kind ~= "table" then
    return value
  end
  local below, changed = nesting.summary(value), nil
  if below.least <= below.most and (not enters or enters(below)) then
    for key, field in pairs(value.fields) do
      local inner = nesting.map(field, change, enters, path and ("%s.%q"):format(path, key))
      if inner ~= field then
        changed = changed or {}
        changed[key] = inner
      end
    end
  end
  return change(
    changed and forms.with(value, { fields = forms.with(value.fields, changed) }) or value,
    path --[[@as string]]
  )
end

---The same for every register. Without a filter, `change` gets each table's path.
---@param slots table<integer, gpu.compiler.Value>
---@param change gpu.compiler.Change
---@param enters? gpu.compiler.Filter
function nesting.map_slots(slots, change, enters)
  for slot, value in pairs(slots) do
    if value.kind == "table" or value.kind == "optional" or value.kind == "tested" then
      slots[slot] = nesting.map(value, change, enters, not enters and tostring(slot) or nil)
    end
  end
end

return nesting

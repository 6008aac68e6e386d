-- Making a table from another, which stays as it is.

local tables = {}

---@generic T: table
---@param model T
---@param changes table gains the model's other fields
---@return T changes
function tables.with(model, changes)
  for key, value in next, model do
    if changes[key] == nil then
      changes[key] = value
    end
  end
  return changes
end

---@param list integer[]
---@param ... integer
---@return integer[] longer
function tables.append(list, ...)
  local longer = { table.unpack(list) }
  for index = 1, select("#", ...) do
    longer[#longer + 1] = select(index, ...)
  end
  return longer
end

return tables

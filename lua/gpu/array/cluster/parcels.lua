-- Lists the buffers and the numbers in a call's argument, in an order that every rank finds.

local check = require "gpu.array.check"
local link = require "gpu.array.cluster.link"
local primitives = require "gpu.array.primitives"

local parcels = {}

local MOST_DEPTH = 100

---@class gpu.array.Parcel
---@field buffers gpu.Buffer[]
---@field numbers number[]
---@field holders table[] of each number
---@field keys any[] of each number
---@field lines string[] for `link.agree`

---@param a string|number
---@param b string|number
---@return boolean
local function precedes(a, b)
  if type(a) ~= type(b) then
    return type(a) == "number"
  end
  return a < b
end

---@param holder table
---@param path string
---@return (string|number)[]
local function sorted_keys(holder, path)
  local keys = {}
  for key in next, holder do
    if type(key) ~= "string" and type(key) ~= "number" then
      primitives.refuse(2, path .. " has a " .. type(key) .. " as a key; use strings or numbers")
    end
    keys[#keys + 1] = key
  end
  table.sort(keys, precedes)
  return keys
end

---What is met a second time is left out, so that it is reduced only once.
---@param parcel gpu.array.Parcel
---@param seen table<any, string> paths
---@param holder table
---@param key any
---@param path string
---@param depth integer
local function add(parcel, seen, holder, key, path, depth)
  local value, lines = holder[key], parcel.lines
  if type(value) == "number" then
    local place = #parcel.numbers + 1
    parcel.numbers[place], parcel.holders[place], parcel.keys[place] = value, holder, key
    lines[#lines + 1] = "has a number as " .. path
  elseif seen[value] then
    lines[#lines + 1] = "has " .. seen[value] .. " again as " .. path
  elseif primitives.is_buffer(value) then
    link.check_constant(value)
    parcel.buffers[#parcel.buffers + 1], seen[value] = value, path
    lines[#lines + 1] = "has " .. check.describe(value) .. " as " .. path
  elseif type(value) ~= "table" then
    local wanted = "a number, a buffer or a table of them expected"
    local got = ", got " .. primitives.type_name(1, value)
    primitives.refuse(2, wanted .. (depth > 0 and " at " .. path or "") .. got)
  elseif depth == MOST_DEPTH then
    primitives.refuse(2, "tables are nested more than " .. MOST_DEPTH .. " deep")
  else
    seen[value] = path
    for _, inner in next, sorted_keys(value, path) do
      local step = type(inner) == "string" and "." .. inner or "[" .. inner .. "]"
      add(parcel, seen, value, inner, path .. step, depth + 1)
    end
  end
end

---@param call string as in "calls barrier"
---@param root any[] with the argument at 1, where its result goes if it is a number
---@return gpu.array.Parcel
function parcels.list(call, root)
  local parcel = { buffers = {}, numbers = {}, holders = {}, keys = {}, lines = { call } }
  add(parcel, {}, root, 1, "x", 0)
  return parcel
end

---@param parcel gpu.array.Parcel
function parcels.agree(parcel)
  link.agree(table.concat(parcel.lines, "\n") .. "\n")
end

return parcels

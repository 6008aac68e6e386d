-- Remembers plans, so that a new closure of a function does not compile it again.
--
-- A plan depends on the request, and on what the compiler saw of the script's values.
-- So each look is recorded with the gist of what it found. If the same looks at other values have
-- the same gists, the plan serves for those, once its anchors name them.

local classify = require "gpu.compiler.infer.classify"

---@class gpu.compiler.Look
---@field name string of a function of gpu.compiler.Script
---@field subject integer an argument's index, or the earlier look that found the object
---@field detail any
---@field gist string

---@class gpu.compiler.Remembered
---@field looks gpu.compiler.Look[]
---@field found table<integer, integer> by handle, the look that gave it
---@field plan table

local memo = {}

memo.LOOKS = { "argument", "field", "keys", "survey", "length", "metatable", "upvalue", "dump" }

local MOST_LOOKS, MOST_VARIANTS, MOST_BYTES, LOOK_BYTES = 2048, 8, 1 << 20, 256

---@type table<string, gpu.compiler.Remembered[]>, integer
local remembered, bytes = {}, 0

---@param value any plain data
---@return string text that is equal for equal data
local function spell(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local parts = {}
  for key, field in pairs(value) do
    parts[#parts + 1] = spell(key) .. "=" .. spell(field)
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

---@param ranks table of the addresses so far, with their count at 0
---@param address any
---@return integer rank that says only which earlier address it equals
local function rank_of(ranks, address)
  if address and not ranks[address] then
    ranks[0] = ranks[0] + 1
    ranks[address] = ranks[0]
  end
  return address and ranks[address] or 0
end

---@param ranks table
---@param look {name: string, detail: any}
---@param value any what it found
---@param cell? lightuserdata the identity of an upvalue
---@return string gist all of it that can change a plan
local function gist_of(ranks, look, value, cell)
  local gist
  if look.name == "dump" or look.name == "length" then
    return tostring(value)
  elseif look.name == "keys" then
    local set = {}
    for _, key in ipairs(value) do
      set[key] = true
    end
    return spell(set)
  elseif type(value) == "number" then
    gist = classify.number(value) .. (math[look.detail] == value and " of math" or "")
  elseif type(value) ~= "table" then
    gist = spell(value)
  elseif value.kind == "table" or value.kind == "function" then
    local rank, metatable = rank_of(ranks, value.address), rank_of(ranks, value.metatable)
    gist = ("%s %d %d %d"):format(value.kind, rank, metatable, value.length or 0)
  elseif value.kind == "builtin" then
    gist = "builtin " .. value.address
  else
    local device, layout =
      value.device or {}, value.form or value.repeats and "repeats" or value.strided
    local format = "%s %s %s %s %s %s"
    gist = format:format(value.kind, value.type, value.rank, layout, device.id, device.context)
  end
  return cell and gist .. " " .. rank_of(ranks, cell) or gist
end

---@param script gpu.compiler.Script
---@param entry gpu.compiler.Remembered
---@return gpu.compiler.Script script that records its looks in the entry
local function recording(script, entry)
  local recorder, ranks = setmetatable({}, { __index = script }), { [0] = 0 }
  for _, name in ipairs(memo.LOOKS) do
    recorder[name] = function(subject, detail)
      local value, cell = script[name](subject, detail)
      if #entry.looks <= MOST_LOOKS then
        local look = { name = name, detail = detail }
        look.subject = name == "argument" and subject or entry.found[subject.handle]
        look.gist, entry.looks[#entry.looks + 1] = gist_of(ranks, look, value, cell), look
        if type(value) == "table" and value.handle then
          entry.found[value.handle] = #entry.looks
        end
      end
      return value, cell
    end
  end
  return recorder
end

---@param script gpu.compiler.Script
---@param looks gpu.compiler.Look[]
---@return any[]? values what each look finds now, if all have the gists that they had
local function look_again(script, looks)
  local values, ranks = {}, { [0] = 0 }
  for index, look in ipairs(looks) do
    local subject = look.name == "argument" and look.subject or values[look.subject]
    local value, cell = script[look.name](subject, look.detail)
    if gist_of(ranks, look, value, cell) ~= look.gist then
      return nil
    end
    values[index] = value
  end
  return values
end

---@param entry gpu.compiler.Remembered
---@param values? any[] from `look_again`
---@return table plan whose fields and list of parameters its taker may change
local function copy_plan(entry, values)
  local plan = {}
  for key, field in pairs(entry.plan) do
    plan[key] = field
  end
  if plan.ask then -- as `Reader:global` words it
    local environment = values and values[entry.found[plan.environment]]
    local owner = values and values[entry.found[plan.owner]]
    plan.ask = environment and environment.address .. " " .. plan.key or plan.ask
    plan.owner = owner and owner.handle or plan.owner
    return plan
  end
  plan.recurs = values ~= nil
  plan.parameters, plan.anchors = table.move(plan.parameters, 1, #plan.parameters, 1, {}), {}
  for index, anchor in ipairs(entry.plan.anchors) do
    local object = values and type(anchor) ~= "string" and values[entry.found[anchor]]
    plan.anchors[index] = object and object.handle or anchor
  end
  return plan
end

---@param key string
---@param entry gpu.compiler.Remembered
local function remember(key, entry)
  local size = 2 * #key + #(entry.plan.source or "") + LOOK_BYTES * #entry.looks
  if bytes + size > MOST_BYTES then
    remembered, bytes = {}, 0
  end
  local variants = remembered[key] or {}
  table.insert(variants, 1, entry)
  remembered[key], variants[MOST_VARIANTS + 1], bytes = variants, nil, bytes + size
end

---@param script gpu.compiler.Script
---@param request gpu.compiler.Request
---@param compile fun(script: gpu.compiler.Script): table called unless a plan is remembered
---@return table plan as from `compiler.plan`
function memo.plan(script, request, compile)
  local callee = script.argument(0)
  local key = spell(request) .. (callee.kind == "function" and script.dump(callee) or "")
  for _, entry in ipairs(remembered[key] or {}) do
    local values = look_again(script, entry.looks)
    if values then
      return copy_plan(entry, values)
    end
  end
  local entry = { looks = {}, found = {}, plan = {} }
  entry.plan = compile(recording(script, entry))
  if entry.plan.misuse then
    return entry.plan
  elseif #entry.looks <= MOST_LOOKS then
    remember(key, entry)
  end
  return copy_plan(entry)
end

return memo

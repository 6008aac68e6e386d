-- The variables of a function that is made in a kernel. While one is in scope, the function uses
-- its register. When its scope ends, it moves to a *box*, which is a table of one value. A function
-- that outlives it then becomes a table of its boxes, and so meets other paths as any table does.

local Graph = require "gpu.compiler.ir.graph"
local forms = require "gpu.compiler.infer.forms"
local options = require "gpu.compiler.infer.options"
local registers = require "gpu.compiler.infer.registers"
local tables = require "gpu.compiler.infer.tables"

---Where an upvalue is. With none of these, its variable has been lost.
---@class gpu.compiler.Capture
---@field owner? gpu.compiler.Value a function of the script's, whose upvalue `index` it is
---@field index? integer
---@field slot? integer that holds the variable; with a `box`, the function that has that
---@field box? integer the place of its box in its function

local closures = {}

---@param graph gpu.compiler.Graph
---@param index integer of an upvalue of the running function
---@param value gpu.compiler.Value
function closures.assign(graph, index, value)
  local capture = registers.find_upvalue(graph, index)
  if capture.owner then
    local name = graph.frame.callee.prototype.upvalues[index].name
    local returns = graph.operation or graph.frame.parent
    local advice = returns and "return the value" or "write the value to a buffer"
    graph:refuse("a kernel cannot assign to the upvalue '%s'; %s", name, advice)
  elseif capture.box then
    tables.update(graph, registers.read(graph, capture.slot).fields[capture.box], { value })
  else
    graph.slots[capture.slot] = value
  end
end

---One ending of some variables' scope.
---@class gpu.compiler.Closing
---@field graph gpu.compiler.Graph
---@field first integer the slots that end
---@field last integer
---@field boxes table<integer, gpu.compiler.Value|false> by slot; false while one is being made
---@field done table<gpu.compiler.Value, gpu.compiler.Value>

---@type fun(closing: gpu.compiler.Closing, value: gpu.compiler.Value): gpu.compiler.Value
local rewrite

---@param closing gpu.compiler.Closing
---@param capture gpu.compiler.Capture
---@return gpu.compiler.Value|false box unless the variable is lost, as that of a recursion is
local function box_of(closing, capture)
  local graph, slot = closing.graph, capture.slot --[[@as integer]]
  if capture.box then
    return rewrite(closing, registers.read(graph, slot)).fields[capture.box]
  elseif closing.boxes[slot] == nil then
    closing.boxes[slot] = false
    local value = registers.is_captured(graph, slot)
      and rewrite(closing, registers.read(graph, slot))
    closing.boxes[slot] = value and tables.new(graph, { value }, graph:site() .. " " .. slot)
  end
  return closing.boxes[slot]
end

---@param closing gpu.compiler.Closing
---@param closure gpu.compiler.Value
---@param may_box boolean
---@return gpu.compiler.Value closure itself, if none of its variables ends
---@return table<integer, gpu.compiler.Value> boxes that it needs from now on
local function recapture(closing, closure, may_box)
  local captures, boxes, changes = {}, {}, false
  for index, capture in ipairs(closure.captures or {}) do
    local ends = capture.slot and capture.slot >= closing.first and capture.slot <= closing.last
    boxes[index] = ends and may_box and box_of(closing, capture) or nil
    captures[index] = not ends and capture or { box = boxes[index] and index }
    changes = changes or ends
  end
  return changes and forms.with(closure, { captures = captures }) or closure, boxes
end

---@param closing gpu.compiler.Closing
---@param value gpu.compiler.Value a table, or a function that has become one
---@return gpu.compiler.Value
local function rewrite_table(closing, value)
  local callable, changed = value.callable, {}
  if callable then
    callable, changed = recapture(closing, callable, true)
  end
  closing.graph:spend(1)
  for _, key in ipairs(Graph.sorted_keys(value.fields)) do
    local field = rewrite(closing, value.fields[key])
    changed[key] = field ~= value.fields[key] and field or changed[key]
  end
  if callable == value.callable and not next(changed) then
    return value
  end
  return forms.with(value, { callable = callable, fields = forms.with(value.fields, changed) })
end

---@param closing gpu.compiler.Closing
---@param value gpu.compiler.Value
---@return gpu.compiler.Value
local function rewrite_anew(closing, value)
  if value.kind == "function" then
    local callable, boxes = recapture(closing, value, true)
    local made = callable ~= value and tables.new(closing.graph, boxes, closing.graph:site())
    return made and forms.with(made, { callable = callable }) or value
  elseif value.kind == "table" then
    return rewrite_table(closing, value)
  elseif value.kind == "choice" then
    local list, changes = {}, false
    for place, option in ipairs(value.options) do
      list[place] = recapture(closing, option, false)
      changes = changes or list[place] ~= option
    end
    return changes and options.choice(value.tag, list) or value
  end
  local inner = value.value and rewrite(closing, value.value)
  local original = value.original and rewrite(closing, value.original)
  local is_same = inner == value.value and original == value.original
  return is_same and value or forms.with(value, { value = inner, original = original })
end

function rewrite(closing, value)
  closing.done[value] = closing.done[value] or rewrite_anew(closing, value)
  return closing.done[value]
end

---@param graph gpu.compiler.Graph
---@param first integer the scope of this register and those above it ends
---@param results? gpu.compiler.Value[] with these, the whole frame does
function closures.close(graph, first, results)
  if not graph.frame.makes_closures then
    return
  end
  local low, high = registers.span(graph, first, results ~= nil)
  local closing = { graph = graph, first = low, last = high, boxes = {}, done = {} }
  local changed = {}
  for _, slot in ipairs(Graph.sorted_keys(graph.slots)) do
    local value = graph.slots[slot]
    local rewritten = (slot < low or slot > high) and rewrite(closing, value) or value
    changed[slot] = rewritten ~= value and rewritten or nil
  end
  for index, value in ipairs(results or {}) do
    results[index] = rewrite(closing, value) ---@diagnostic disable-line: need-check-nil
  end
  for slot, value in pairs(changed) do
    graph.slots[slot] = value
  end
  registers.close(graph, first)
end

return closures

-- Holds a graph to what lua/gpu/compiler/ir/ declares. Raises at the first difference.
local operations = require "gpu.compiler.ir.operations"

-- The fields that ir/types.lua declares for a class, under the headings that `takes` accepts.
local function declared(class, takes)
  local fields, inside, heading = {}, false, ""
  for line in io.lines "lua/gpu/compiler/ir/types.lua" do
    local name = line:match "^%-%-%-@class gpu%.compiler%.(%w+)"
    inside = name == class or inside and not name
    heading = line:match "^%-%-%-(%u.*):$" or heading
    local field = inside and line:match "^%-%-%-@field ([%w_]+)"
    if field and (not takes or takes(heading)) then
      fields[field] = true
    end
  end
  return fields
end

local OF_BLOCKS, OF_GRAPHS = declared "Node", declared "Graph"
local OF_ANY_NODE = declared("Computed", function(heading)
  return not heading:find "some operations"
end)
OF_ANY_NODE.kind = true

local function check_fields(object, what, known, own)
  for key in pairs(object) do
    local fine = math.type(key) or known[key] or own and own[key] ~= nil
    assert(fine, ("%s has the undeclared field '%s'"):format(what, key))
  end
end

local function is_among(kind, kinds)
  return ("|" .. kinds .. "|"):find("|" .. kind .. "|", 1, true)
end

local function check_node(value, placed)
  local op = tostring(value.op)
  local signature = assert(operations[op], "the operation " .. op .. " is not declared")
  assert(is_among(value.kind, signature.gives), op .. " gives a " .. value.kind)
  assert(not signature.outside == (placed[value] or false), op .. " is in the wrong place")
  assert(signature.effect or not value.effect, op .. " has an effect")
  check_fields(value, op, OF_ANY_NODE, signature.fields)
  for field, needed in pairs(signature.fields) do
    assert(not needed or value[field] ~= nil, op .. " lacks the field " .. field)
  end
  assert(#value >= #signature.takes, op .. " has too few operands")
  for index, operand in ipairs(value) do
    local kinds = assert(signature.takes[index] or signature.rest, op .. " has too many operands")
    local fits = is_among(operand.kind, kinds == "same" and value.kind or kinds)
    assert(fits, ("operand %d of %s has the kind %s"):format(index, op, operand.kind))
    if not placed[operand] then
      check_node(operand, placed)
    end
  end
end

local function check_loops(blocks)
  local open = {}
  for _, block in ipairs(blocks) do
    if block.loops and block.sources[2] then
      assert(#block.sources == 2, "a loop has several ways back")
      open[#open + 1] = block
    end
    if block.exit == "jump" and block.target.loops and block.position == 2 then
      assert(table.remove(open) == block.target, "loops do not nest")
    end
  end
  assert(not open[1], "a loop's way back comes before its head")
end

return function(graph)
  local placed = {}
  check_fields(graph, "the graph", OF_GRAPHS)
  for _, block in ipairs(graph.blocks) do
    check_fields(block, "a block", OF_BLOCKS)
    for _, phi in ipairs(block.phis) do
      assert(#phi == #block.sources, "a phi has not one operand for each source")
      placed[phi] = true
    end
    for _, value in ipairs(block) do
      placed[value] = true
    end
  end
  for value in pairs(placed) do
    check_node(value, placed)
  end
  check_loops(graph.blocks)
end

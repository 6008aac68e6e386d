-- Joins anchors into bundles, each of which one kernel runs. An item of that kernel does all the
-- anchors at one point of their shape, so an anchor can take what another has made at that point.

local nodes = require "gpu.array.fusion.nodes"
local reducing = require "gpu.array.reducing"

local bundles = {}

-- Of one bundle. Its parameters must stay within GPU_MAX_ARGUMENTS, and its partial results within
-- the 32 KiB of local memory that every device has.
local MOST_ACCESSES, MOST_NUMBERS, MOST_CALLS, MOST_REDUCTIONS = 12, 32, 96, 4
local RECENT = 16 -- bundles that an anchor may join

---An anchor in a bundle.
---@class gpu.array.Member
---@field anchor gpu.array.Anchor
---@field spread fun(access: gpu.array.Access): gpu.array.Access gives it over the bundle's shape

---@class gpu.array.Bundle
---@field [integer] gpu.array.Member
---@field shape integer[]
---@field reduces? gpu.array.Node its first reduction, whose lines any others have too
---@field width? "f32"|"f64"
---@field uses table<integer, table<string, "loads"|"stores">> by cell, and then by key
---@field accesses integer that it loads or stores
---@field numbers integer
---@field calls integer
---@field reductions integer
---@field closed? boolean nothing can join it

---@param access gpu.array.Access
---@return gpu.array.Access
local function unchanged(access)
  return access
end

---@param node gpu.array.Node
---@return string text that is equal for nodes with the same lines
local function spell_lines(node)
  local marks = {}
  for d, length in next, node.shape do
    marks[d] = node.chosen[d] and -length or length
  end
  return table.concat(marks, " ")
end

---An anchor has the bundle's shape, or one point for each of its lines.
---@param bundle gpu.array.Bundle
---@param node gpu.array.Node
---@return (fun(access: gpu.array.Access): gpu.array.Access)? spread unless it has neither
local function find_spread(bundle, node)
  local own, reduces = table.concat(node.shape, " "), bundle.reduces
  if own == table.concat(bundle.shape, " ") then
    local agrees = not (node.job and reduces) or spell_lines(node) == spell_lines(reduces)
    return agrees and unchanged or nil
  elseif node.job or not reduces then
    return nil
  end
  local kept = {}
  for d, length in next, bundle.shape do
    kept[#kept + 1] = not reduces.chosen[d] and length or nil
  end
  return own == (kept[1] and table.concat(kept, " ") or "1")
      and function(access)
        local strides, from = {}, 0
        for d = 1, #bundle.shape do
          from = reduces.chosen[d] and from or from + 1
          strides[d] = reduces.chosen[d] and 0 or access.strides[from]
        end
        return {
          cell = access.cell,
          element = access.element,
          offset = access.offset,
          strides = strides,
        }
      end
    or nil
end

---Calls `visit` with the cell and the key of each load, and then of the target.
---@param member gpu.array.Member
---@param visit fun(cell: integer, key: string, writes: boolean)
local function each_use(member, visit)
  for _, load in next, member.anchor.loads do
    visit(load.cell, nodes.key(member.spread(load)), false)
  end
  local target = member.anchor.node.target
  visit(target.cell, nodes.key(member.spread(target)), true)
end

---@param bundle gpu.array.Bundle
---@param anchor gpu.array.Anchor
---@return gpu.array.Member? member if it can join, and would save a trip to memory
local function try_to_join(bundle, anchor)
  local node, first = anchor.node, bundle[1].anchor.node
  local spread = not bundle.closed and not node.alone and find_spread(bundle, node)
  local agrees = (bundle.width or anchor.width) == (anchor.width or bundle.width)
  if not spread or not agrees or node.device ~= first.device then
    return nil
  end
  local member, accesses, shares, clashes = { anchor = anchor, spread = spread }, 0, false, false
  each_use(member, function(cell, key, writes)
    local uses = bundle.uses[cell] or {}
    for other, use in next, uses do
      clashes = clashes or other ~= key and (writes or use == "stores")
    end
    shares, accesses = shares or uses[key] ~= nil, accesses + (uses[key] and 0 or 1)
  end)
  local fits = bundle.accesses + accesses <= MOST_ACCESSES
    and bundle.numbers + anchor.numbers <= MOST_NUMBERS
    and bundle.calls + anchor.calls <= MOST_CALLS
    and (not node.job or bundle.reductions < MOST_REDUCTIONS)
  return shares and fits and not clashes and member or nil
end

---@param bundle gpu.array.Bundle
---@param member gpu.array.Member
local function add(bundle, member)
  local anchor, node = member.anchor, member.anchor.node
  bundle[#bundle + 1], bundle.width = member, bundle.width or anchor.width
  bundle.numbers, bundle.calls = bundle.numbers + anchor.numbers, bundle.calls + anchor.calls
  if node.job and not bundle.reduces then
    -- A few long lines are cut into parts, so nothing in the kernel can use their results.
    bundle.reduces, bundle.closed =
      node, node.alone or not reducing.can_spread(node.device, node.job.lines)
  end
  bundle.reductions = bundle.reductions + (node.job and 1 or 0)
  each_use(member, function(cell, key, writes)
    local uses = bundle.uses[cell] or {}
    bundle.accesses = bundle.accesses + (uses[key] and 0 or 1)
    bundle.uses[cell], uses[key] = uses, writes and "stores" or uses[key] or "loads"
  end)
end

---Also sets `stores` in each anchor whose target a later bundle loads.
---@param anchors gpu.array.Anchor[]
---@return gpu.array.Bundle[] bundles in an order that they can run in
function bundles.gather(anchors)
  local list, last_store, last_use, writers = {}, {}, {}, {}
  for _, anchor in next, anchors do
    local target = anchor.node.target.cell
    local earliest = math.max(last_use[target] or 1, #list - RECENT + 1)
    for _, load in next, anchor.loads do
      earliest = math.max(earliest, last_store[load.cell] or 1)
    end
    local place, member = earliest - 1, nil
    while not member and list[place + 1] do
      place = place + 1
      member = try_to_join(list[place], anchor)
    end
    if not member then
      place, member = #list + 1, { anchor = anchor, spread = unchanged }
      list[place] = {
        shape = anchor.node.shape,
        uses = {},
        accesses = 0,
        numbers = 0,
        calls = 0,
        reductions = 0,
      }
    end
    for _, load in next, anchor.loads do
      for writer, home in next, writers[load.cell] or {} do
        writer.stores = writer.stores or home ~= place
      end
      last_use[load.cell] = math.max(last_use[load.cell] or 0, place)
    end
    add(list[place], member)
    writers[target] = writers[target] or {}
    writers[target][anchor], last_store[target], last_use[target] = place, place, place
  end
  return list
end

return bundles

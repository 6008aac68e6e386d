-- Removes what the device need not do: phis with one source, checks that cannot fail, values that
-- nothing uses, and the high halves of integers that are masked later.

local elements = require "gpu.compiler.ir.elements"
local find_loops = require "gpu.compiler.passes.loops"
local hoist = require "gpu.compiler.passes.bounds"
local operations = require "gpu.compiler.ir.operations"
local ranges = require "gpu.compiler.passes.ranges"

local simplify = {}

local CHOICES = { random = true, phi = true, select = true, min = true, max = true }
local BELOW_ONE = { f16 = 1 - 0x1p-11, bf16 = 1 - 0x1p-8, f32 = 1 - 0x1p-24 }

---@param value gpu.compiler.Value
---@return gpu.compiler.Value
local function resolve(value)
  local last = value
  while last.replacement do
    last = last.replacement
  end
  while value ~= last do
    value, value.replacement = value.replacement, last
  end
  return last
end

---@param graph gpu.compiler.Graph
local function remove_trivial_phis(graph)
  repeat
    local changed = false
    for _, block in ipairs(graph.blocks) do
      local kept = {}
      for _, phi in ipairs(block.phis) do
        local only, count = nil, 0
        for _, operand in ipairs(phi) do
          operand = resolve(operand)
          if operand ~= phi and operand ~= only then
            only, count = operand, count + 1
          end
        end
        phi.replacement, changed = count == 1 and only or nil, changed or count == 1
        kept[#kept + 1] = count ~= 1 and phi or nil
      end
      block.phis = kept
    end
  until not changed
end

---Gives one `number` to the values that are computed alike, so that a fact about one serves all.
---@param graph gpu.compiler.Graph
local function number_values(graph)
  local known, count, seen = {}, 0, {}
  local function prepare(value)
    value = resolve(value)
    if not value.number then
      count = count + 1
      value.number = count
    end
    return value
  end
  local function prepare_all(list, facts)
    for index, operand in ipairs(list) do
      list[index] = prepare(operand)
    end
    while facts and not seen[facts] do
      facts.left, facts.right, seen[facts] = prepare(facts.left), prepare(facts.right), true
      facts = facts.parent
    end
  end
  for _, block in ipairs(graph.blocks) do
    for _, value in ipairs(block) do
      prepare_all(value, value.facts)
      prepare_all(value.dimensions or {})
      if value.kind == "integer" and not value.effect and not operations[value.op].unique then
        local key = value.op .. (value.dimension or "")
        for _, operand in ipairs(value) do
          key = key .. " " .. operand.number
        end
        known[key] = known[key] or prepare(value).number
        value.number = known[key]
      end
      prepare(value)
    end
    block.condition = block.condition and prepare(block.condition)
    prepare_all({}, block.facts)
  end
  for _, block in ipairs(graph.blocks) do
    for _, phi in ipairs(block.phis) do
      prepare_all(prepare(phi))
    end
  end
end

---Leaves each value that is needed with the count of its `uses`, and the `user` block if only one.
---@param graph gpu.compiler.Graph
local function remove_unused(graph)
  local stack = {}
  local function use(value, block)
    stack[#stack + 1] = not value.uses and not value.effect and value or nil
    value.uses, value.user = (value.uses or 0) + 1, block
  end
  for _, block in ipairs(graph.blocks) do
    for _, value in ipairs(block) do
      value.home, stack[#stack + 1] = block, value.effect and value or nil
    end
    if block.exit == "branch" then
      use(block.condition, block)
    end
  end
  while stack[1] do
    local value = table.remove(stack)
    for _, operand in ipairs(value) do
      use(operand, value.home)
    end
  end
  for _, block in ipairs(graph.blocks) do
    for _, list in ipairs({ block, block.phis }) do
      local count = 0
      for index = 1, #list do
        local value = list[index]
        list[index] = nil
        if value.uses or value.effect then
          count = count + 1
          list[count] = value
        end
      end
    end
  end
end

---@param value gpu.compiler.Value
---@return boolean
function simplify.is_ring(value)
  local small_shift = value.op == "shl" and (value[2].constant or -1) & ~31 == 0
  return value.kind == "integer" and (operations[value.op].ring or small_shift)
end

---@param graph gpu.compiler.Graph
local function narrow_masked(graph)
  local whole = {}
  for _, block in ipairs(graph.blocks) do
    for _, phi in ipairs(block.phis) do
      for _, operand in ipairs(phi) do
        whole[operand] = true
      end
    end
  end
  for position = #graph.blocks, 1, -1 do
    local block = graph.blocks[position]
    for index = #block, 1, -1 do
      local value = block[index]
      local ring = simplify.is_ring(value)
      value.only_low_bits = ring and not whole[value] and ranges.type_of(value) == "long" or nil
      local returned = value.op == "return" and elements[value.element]
      local masks = ring and ranges.type_of(value) ~= "long"
        or returned and returned.kind == "integer" and returned.size <= 4
      for _, operand in ipairs(masks and {} or value) do
        whole[operand] = true
      end
    end
  end
end

---@param pointer gpu.compiler.Value
---@param visit fun(memory: gpu.compiler.Value) called for all that it may point to
---@param seen? table
function simplify.each_memory(pointer, visit, seen)
  seen = seen or {}
  if pointer.op ~= "phi" and pointer.op ~= "select" then
    return visit(pointer)
  end
  seen[pointer] = true
  for _, operand in ipairs(pointer) do
    if operand.kind == "pointer" and not seen[operand] then
      simplify.each_memory(operand, visit, seen)
    end
  end
end

---A random number below 1 must stay so in an element with fewer digits. Gives a `ceiling` to each
---that can reach the store unchanged.
---@param value gpu.compiler.Value
---@param ceiling number
local function cap_random(value, ceiling)
  if value.kind == "float" and CHOICES[value.op] and ceiling < (value.ceiling or 1) then
    value.ceiling = ceiling
    for _, operand in ipairs(value) do
      cap_random(operand, ceiling)
    end
  end
end

---Notes what the kernel does as a whole: `has` by operation, and `written` on memory.
---@param graph gpu.compiler.Graph
local function survey(graph)
  graph.has = {}
  for _, block in ipairs(graph.blocks) do
    for _, value in ipairs(block) do
      graph.has[value.op] = true
      local element = value.op == "result" and graph.result
      if value.op == "store" or value.op == "atomic" then
        element = value[1].element
        simplify.each_memory(value[1], function(memory)
          memory.written = true
        end)
      end
      if BELOW_ONE[element] and element ~= graph.plain_float then
        cap_random(value[#value], BELOW_ONE[element])
      end
    end
  end
end

---@param graph gpu.compiler.Graph
---@param doubted? table<integer, true> as for gpu.compiler.passes.bounds
function simplify.run(graph, doubted)
  remove_trivial_phis(graph)
  number_values(graph)
  ranges.analyze(graph)
  for _, block in ipairs(graph.blocks) do
    for _, value in ipairs(block) do
      if value.op == "check" then
        value.effect = (graph.checked or value.grows or value.widens)
            and not ranges.proves(value[1], value.facts)
          or nil
        value.memory = value.memory and resolve(value.memory)
      end
    end
  end
  graph.bounds = hoist(graph, doubted)
  remove_unused(graph)
  narrow_masked(graph)
  survey(graph)
  find_loops(graph)
end

return simplify

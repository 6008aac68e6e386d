-- The control flow of one function: its blocks in an order where only loops jump backwards, and
-- the registers that are live at each.

---@class gpu.compiler.Block
---@field position integer
---@field instructions gpu.compiler.Instruction[]
---@field next? gpu.compiler.Block
---@field target? gpu.compiler.Block
---@field live table<integer, true> on entry
---@field ways_in integer
---@field loop_end? integer for the head of a loop, the position of its last block; loops nest
---@field assigned? table<integer, true> the registers that the loop writes

---@param first gpu.compiler.Instruction
---@return table<gpu.compiler.Instruction, true>
local function find_leaders(first)
  local leaders, seen, stack = { [first] = true }, { [first] = true }, { first }
  while stack[1] do
    local instruction = table.remove(stack)
    for _, successor in ipairs({ instruction.next, instruction.target }) do
      leaders[successor] = (instruction.target or seen[successor]) and true or leaders[successor]
      if not seen[successor] then
        seen[successor], stack[#stack + 1] = true, successor
      end
    end
  end
  return leaders
end

---Reverse postorder. Visiting the later successor first keeps the order of the source.
---@param first gpu.compiler.Instruction
---@return gpu.compiler.Block[]
local function order_blocks(first)
  local leaders, block_of, finished = find_leaders(first), {}, {}
  local function visit(leader)
    if not leader or block_of[leader] then
      return block_of[leader]
    end
    local block, last = { instructions = { leader }, live = {}, ways_in = 0 }, leader
    block_of[leader] = block
    while last.next and not leaders[last.next] do
      last = last.next
      table.insert(block.instructions, last)
    end
    if last.target and last.target.pc > last.next.pc then
      visit(last.target)
    end
    block.next = visit(last.next)
    block.target = visit(last.target)
    finished[#finished + 1] = block
    return block
  end
  visit(first)
  local blocks = {}
  for position = 1, #finished do
    blocks[position] = finished[#finished + 1 - position]
    blocks[position].position = position
  end
  return blocks
end

---@param blocks gpu.compiler.Block[]
local function find_loops(blocks)
  for position, block in ipairs(blocks) do
    for _, successor in ipairs({ block.next, block.target }) do
      successor.ways_in = successor.ways_in + 1
      successor.loop_end = successor.position <= position and position or successor.loop_end
    end
  end
  for position = #blocks, 1, -1 do
    local head, inner = blocks[position], position
    head.assigned = head.loop_end and {}
    while head.loop_end and inner <= head.loop_end do
      head.loop_end = math.max(head.loop_end, blocks[inner].loop_end or 0)
      for _, instruction in ipairs(blocks[inner].instructions) do
        for _, register in ipairs(instruction.writes) do
          head.assigned[register] = true
        end
      end
      inner = inner + 1
    end
  end
end

---@param block gpu.compiler.Block
---@return boolean grew
local function update_live(block)
  local live, instructions, grew = {}, block.instructions, false
  for register in pairs(block.target and block.target.live or {}) do
    live[register] = register ~= instructions[#instructions].copy or nil
  end
  for register in pairs(block.next and block.next.live or {}) do
    live[register] = true
  end
  for index = #instructions, 1, -1 do
    for _, register in ipairs(instructions[index].writes) do
      live[register] = nil
    end
    for _, register in ipairs(instructions[index].reads) do
      live[register] = true
    end
  end
  for register in pairs(live) do
    grew = grew or not block.live[register]
  end
  block.live = live
  return grew
end

---@param prototype gpu.compiler.Prototype
---@return gpu.compiler.Block[]
return function(prototype)
  local blocks = order_blocks(prototype.first)
  find_loops(blocks)
  repeat
    local grew = false
    for position = #blocks, 1, -1 do
      grew = update_live(blocks[position]) or grew
    end
  until not grew
  return blocks
end

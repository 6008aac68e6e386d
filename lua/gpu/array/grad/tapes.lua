-- A tape lists the steps by which a function's result depends on its argument, and runs them
-- backwards.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local slopes = require "gpu.array.grad.slopes"
local tools = require "gpu.array.grad.tools"
local types = require "gpu.array.types"

local find_record, storage = primitives.find_record, primitives.storage

local tapes = {}

local MOST_STEPS = 10000000

---src/lua/buffer/tape.c reads the first three fields.
---@class gpu.array.Tape
---@field outer gpu.array.Tape|false that of the gradient around this one
---@field hear fun(tape: gpu.array.Tape, name: string, operation: function, ...): ...
---@field records table<lightuserdata, gpu.array.Record> by block
---@field steps gpu.array.Step[]
---@field kept table<lightuserdata, gpu.array.Kept> the latest of each block, since it was written
---@field originals table<lightuserdata, gpu.array.Leaf> the caller's buffers, by block

---Turns the slope of a step's result into that of one input.
---@alias gpu.array.Pull fun(slope: gpu.Buffer): gpu.Buffer?

---@class gpu.array.Step
---@field place gpu.array.Place of its result
---@field passes boolean an earlier step needs that slope too
---@field [integer] gpu.array.Place|gpu.array.Pull each input's place, and then its pull

---A value that a pull needs.
---@class gpu.array.Kept
---@field buffer gpu.Buffer
---@field revision integer
---@field earlier? gpu.array.Kept of the same block
---@field writer? string the script's line that overwrote it

---@param reason string
---@return any never
function tapes.refuse(reason)
  return primitives.refuse(nil, "gpu: not allowed: " .. reason)
end

---@param what string
---@return any never
function tapes.refuse_loss(what)
  return tapes.refuse(
    what .. " would lose the derivative of a buffer; use its detach() to drop that"
  )
end

---@param tape gpu.array.Tape
---@param value any
---@return gpu.array.Record? record if the value is a buffer that depends on the argument
function tapes.find(tape, value)
  local record, element = find_record(tape.records, value)
  if record then
    return element == record.element and record
      or tapes.refuse_loss("seeing " .. record.element .. " as " .. element)
  end
end

---@param tape gpu.array.Tape
---@param buffer gpu.Buffer
---@param is_new boolean the buffer is dense, and all that will ever be used of its block
---@return gpu.array.Record
function tapes.track(tape, buffer, is_new)
  local block, generation, _, is_view, bytes = storage(buffer)
  ---@cast block -nil
  if select(2, primitives.check_buffer(1, buffer)) then
    tapes.refuse_loss("a copy to pinned memory")
  end
  local count = is_view and not is_new and primitives.quotient(bytes, types.size[buffer.type])
  local record = {
    generation = generation,
    context = primitives.context(buffer),
    element = buffer.type,
    shape = count and { count } or tools.shape(buffer),
    count = count or buffer.count,
    offset = 0,
    whole = true,
    record = false,
  } ---@type any
  tape.records[block], record.record = record, record
  return record
end

---Holds a value for a pull.
---@param tape gpu.array.Tape
---@param value any
---@return fun(): any get gives it back, or raises if it has changed
function tapes.keep(tape, value)
  local block, _, revision = storage(value)
  if not block then
    return function()
      return value
    end
  end
  local kept = { buffer = primitives.alias(value), revision = revision, earlier = tape.kept[block] }
  tape.kept[block] = kept
  return function()
    if select(3, storage(kept.buffer)) ~= kept.revision then
      local reason = " has overwritten the "
        .. check.spell(kept.buffer.type, tools.shape(kept.buffer))
      local advice = " that a derivative needs; write to a clone, or use detach() where it was read"
      tapes.refuse((kept.writer or "a kernel") .. reason .. advice)
    end
    return kept.buffer
  end
end

---Copies the kept values of a block that is about to change, but for those that surely will.
---@param tape gpu.array.Tape
---@param target gpu.Buffer
---@param frees? boolean the block is about to be freed
function tapes.rescue(tape, target, frees)
  local block = storage(target) --[[@as lightuserdata]]
  local kept = tape.kept[block] ---@type gpu.array.Kept?
  tape.kept[block] = nil
  while kept do
    local buffer = kept.buffer
    local is_current = select(3, storage(buffer)) == kept.revision
    if not frees and buffer.dense and target.dense and primitives.overlap(buffer, target) then
      kept.writer = primitives.caller()
    elseif is_current then
      kept.buffer = buffer:clone()
      kept.revision = select(3, storage(kept.buffer))
    end
    kept, kept.earlier = kept.earlier, nil
  end
end

---Comes before every write to a buffer.
---@param tape gpu.array.Tape
---@param target any
function tapes.before_write(tape, target)
  local record = tapes.find(tape, target)
  if record and record.is_argument then
    tapes.refuse("a function cannot write to its gradient's argument; use a clone, or detach()")
  elseif storage(target) then
    tapes.rescue(tape, target)
  end
end

---Adds a step that has just given or written `result`.
---@param tape gpu.array.Tape
---@param result gpu.Buffer
---@param inputs any[] of which only the buffers that depend on the argument count
---@param make fun(index: integer): gpu.array.Pull? called now for each of those
---@param manner? "writes"|"passes" it is no new buffer; or it is, and another step has made it
---@return gpu.Buffer result
function tapes.add(tape, result, inputs, make, manner)
  local record, element, depends = tapes.find(tape, result), result.type, false
  if not types.is_float(element) and not types.real[element] then
    return result
  end
  local step = { place = false, passes = false } ---@type any
  local has_elements = result.count > 0
  for index, input in next, inputs do
    local source = tapes.find(tape, input)
    if source and types.real[element] then
      tapes.refuse_loss("a complex result")
    end
    local pull = source and has_elements and input.count > 0 and make(index)
    if pull then
      step[#step + 1], step[#step + 2] = slopes.place(source --[[@as any]], input), pull
    end
    depends = depends or source ~= nil
  end
  if tape.steps[MOST_STEPS] then
    tapes.refuse("a gradient has at most " .. MOST_STEPS .. " operations; use whole buffers")
  elseif depends or record then
    step.passes = manner == "passes" and record ~= nil
    step.place = slopes.place(record or tapes.track(tape, result, manner ~= "writes"), result)
    tape.steps[#tape.steps + 1] = has_elements and step or nil
  end
  return result
end

---Leaves each argument's slope in its record. A step lets go of its values as soon as it has run.
---@param tape gpu.array.Tape
---@param result any
function tapes.run_backwards(tape, result)
  local record, steps = tapes.find(tape, result), tape.steps
  for _, kept in next, tape.kept do -- or a step's values would hold those of others
    while kept do
      kept, kept.earlier = kept.earlier, nil
    end
  end
  tape.kept = {}
  if record then
    slopes.add(slopes.place(record, result), primitives.new(record.context, result.type, 1):fill(1))
  end
  while steps[1] do
    local step = table.remove(steps)
    local slope = (step.passes and slopes.read or slopes.take)(step.place)
    for index = 1, slope and #step or 0, 2 do
      local pulled = step[index + 1](slope)
      if pulled then
        slopes.add(step[index], pulled)
      end
    end
  end
end

return tapes

-- Takes each operation that runs under a tape to its derivative.

local primitives = require "gpu.array.primitives"
local tapes = require "gpu.array.grad.tapes"
local types = require "gpu.array.types"

---Does an operation by calling `operation`, and adds its step to the tape. The operations that it
---calls are heard only by the tapes around this one.
---@alias gpu.array.Listener fun(tape: gpu.array.Tape, operation: function, ...): ...

local hearing = {}

---@type table<string, gpu.array.Listener>
local listeners = {}
local groups = {
  require "gpu.array.grad.elementwise",
  require "gpu.array.grad.mapping",
  require "gpu.array.grad.moves",
  require "gpu.array.grad.orders",
  require "gpu.array.grad.pictures",
  require "gpu.array.grad.products",
  require "gpu.array.grad.systems",
  require "gpu.array.grad.totals",
  require "gpu.array.grad.writes",
}
for _, group in next, groups do
  for name, listener in next, group do
    listeners[name] = listener
  end
end

---These change a buffer that a pull may need, or take their buffers in a list.
local ALWAYS = { concat = true, stack = true, sort = true, assign = true, free = true }
for _, name in next, { "write", "fill", "put", "scatter", "__newindex" } do
  ALWAYS[name] = true
end

---These drop a derivative on purpose, or give floats only as the edges of bins.
local DROPS = { item = true, detach = true, histogram = true }

---Masks and positions have no derivative, and a view has that of its block.
---@param tape gpu.array.Tape
---@param name string
---@param ... any the results of an operation that has no listener
---@return any ...
local function check_results(tape, name, ...)
  for _, result in next, { ... } do
    local element = primitives.is_buffer(result) and result.type
    local is_float = element and (types.is_float(element) or types.real[element])
      or math.type(result) == "float"
    if not tapes.find(tape, result) and is_float or name == "reduce" then
      tapes.refuse_loss(name)
    end
  end
  return ...
end

---@param tape gpu.array.Tape
---@param name string
---@param operation function
---@param ... any
---@return any ...
function hearing.hear(tape, name, operation, ...)
  local depends = false
  for _, value in next, { ... } do
    local record = tapes.find(tape, value)
    local original = not record and tape.originals[primitives.storage(value) or false]
    if original then
      original.is_bypassed = true
    end
    depends = depends or record ~= nil
  end
  if DROPS[name] or not depends and not ALWAYS[name] then
    return operation(...)
  elseif listeners[name] then
    return listeners[name](tape, operation, ...)
  end
  return check_results(tape, name, operation(...))
end

return hearing

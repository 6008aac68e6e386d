-- What the operations that call a vendor's library share.

local primitives = require "gpu.array.primitives"

local tasks = {}

local logged = {}

---Logs each message once.
---@param level string
---@param message string
---@return nil
function tasks.log(level, message)
  if not logged[message] then
    logged[message] = true
    primitives.log(level, message)
  end
end

---Queues a task that has been measured. Its work space comes from the pool, like any buffer.
---@param task gpu.array.Task
---@param operands gpu.array.Operands
---@param bytes integer
---@return string? reason unless the library took it
function tasks.queue(task, operands, bytes)
  local work = primitives.new(primitives.context(operands.a), "u8", math.max(bytes, 16))
  local reason = primitives.queue_task(task, operands, work)
  primitives.discard(work)
  return reason
end

return tasks

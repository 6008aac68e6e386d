---@meta _
-- Streams, events and timing

---@class gpu
local gpu = {}

---@class (exact) gpu.Device
local device = {}

---A new stream.
---@return gpu.Stream
function gpu.stream() end

---@return gpu.Stream
function device:stream() end

---A queue whose work may overlap that of others. Results stay those of program order.
---@class (exact) gpu.Stream
local stream = {}

---Calls `f(...)`. The work that it queues in this coroutine goes to the stream.
---@param f gpu.Callable
---@param ... any
---@return gpu.Event
function stream:run(f, ...) end

---@alias gpu.Callable function|gpu.LuaKernel|gpu.Kernel|gpu.Recording

---Marks this point of the queue.
---@return gpu.Event
function gpu.event() end

---@return gpu.Event
function device:event() end

---A point in a stream, or the end of a compilation.
---@class (exact) gpu.Event
local event = {}

---Whether the work before the event is over. It never blocks, and raises a pending error.
---@return boolean
function event:done() end

---Waits for the event, and raises a pending error.
function event:wait() end

---Waits, and gives the device's time between two events.
---@param earlier gpu.Event
---@return number seconds
function event:since(earlier) end

---Calls `f(...)` once, and records its launches and copies in place of queueing them. It may not
---read or wait. The buffers that it makes belong to the recording, and each replay overwrites them.
---@param f gpu.Callable
---@param ... any
---@return gpu.Recording
function gpu.record(f, ...) end

---@param f gpu.Callable
---@param ... any
---@return gpu.Recording
function device:record(f, ...) end

---Calling it replays the commands, with the same buffers and numbers, and gives the results of the
---function. Random numbers advance.
---@class (exact) gpu.Recording
---@overload fun(): ...

---Seconds on a monotonic clock, from any start. It does not wait for a device.
---
---```lua
---local start = gpu.clock()
---gpu.sync()
---print(gpu.clock() - start >= 0) --> true
---```
---@return number seconds
function gpu.clock() end

---Calls `f(...)`, waits, and gives the device's time for its work, without compiling.
---@param f gpu.Callable
---@param ... any
---@return number seconds
function gpu.time(f, ...) end

---@param f gpu.Callable
---@param ... any
---@return number seconds
function device:time(f, ...) end

---Calls `f(...)`, waits, and gives the device's time for each kernel and kind of transfer.
---@param f gpu.Callable
---@param ... any
---@return gpu.Profile
function gpu.profile(f, ...) end

---@param f gpu.Callable
---@param ... any
---@return gpu.Profile
function device:profile(f, ...) end

---A list that prints itself.
---@class (exact) gpu.Profile
---@field [integer] gpu.ProfileRow the longest first
local profile = {}

---Writes a trace that Perfetto opens.
---@param path string
---@return true?
---@return string? reason
function profile:save(path) end

---@class (exact) gpu.ProfileRow
---@field name string
---@field kind "kernel"|"transfer"
---@field device string its id
---@field count integer
---@field seconds number
---@field bytes? integer of a transfer

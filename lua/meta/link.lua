---@meta gpu.array.cluster.link
-- What lua/gpu/array/cluster/ may ask of the other ranks: src/lua/cluster/link.c. Ranks count from
-- 1. A buffer is dense and not empty. It goes through MPI if it is pinned, and else through NCCL.

local link = {}

---Waits for all ranks, and raises on each unless they give the same text.
---@param text string lines that each go on from "rank 2"
function link.agree(text) end

---Waits for the peers of an exchange.
---@param sends string|false the buffer's type and shape
---@param to integer|false
---@param receives string|false
---@param from integer|false
---@return boolean sends that half must go ahead
---@return boolean receives likewise
---@return string? problem
---@return boolean? stuck the problem is for `link.agree`, since a peer is in another call
function link.agree_exchange(sends, to, receives, from) end

---@param numbers number[]
---@param rank integer
---@param size integer
---@return number[] numbers of rank 1, then of rank 2, and so on
function link.gather_numbers(numbers, rank, size) end

---@param buffer gpu.Buffer of `i32`, `i64`, `f32` or `f64`
---@param how "sum"|"min"|"max"
function link.reduce(buffer, how) end

---@param buffer gpu.Buffer
---@param root integer
function link.broadcast(buffer, root) end

---@param into gpu.Buffer|false
---@param from integer|false
---@param out gpu.Buffer|false
---@param to integer|false
function link.exchange(into, from, out, to) end

---Raises if the buffer has a derivative.
---@param buffer gpu.Buffer
function link.check_constant(buffer) end

return link

---@meta _
-- Products

---@class gpu
local gpu = {}

---@class (exact) gpu.Buffer
local buffer = {}

---The matrix product of the last two dimensions, of one type. The dimensions before those
---broadcast, and one side may be a vector.
---
---```lua
---local m = gpu.buffer("i32", { { 1, 2 }, { 3, 4 } })
---print(m:matmul(m:t())[1]) --> i32[2] on cuda:0 {5, 11}
---print(gpu.buffer("f32", 10, 3, 4):matmul(gpu.buffer("f32", 4, 5)).shape) --> {10, 3, 5}
---```
---@param other gpu.Buffer
---@return gpu.Buffer
function buffer:matmul(other) end

---Sums of products, as NumPy's `einsum`. Each operand's dimensions have letters, and those that the
---result lacks are summed. A result with no dimensions is a Lua number.
---
---```lua
---local m = gpu.buffer("i32", { { 1, 2 }, { 3, 4 } })
---print(gpu.einsum("ij,kj->ik", m, m)[1]) --> i32[2] on cuda:0 {5, 11}
---print(gpu.einsum("ii", m)) --> 5
---```
---@param subscripts string such as `"hqd,hkd->hqk"`
---@param ... gpu.Buffer|number
---@return any result a buffer, or a number
function gpu.einsum(subscripts, ...) end

---@meta _
-- Products

---@class (exact) gpu.Buffer
local buffer = {}

---The matrix product of the last two dimensions, of one type. The dimensions before those broadcast,
---and one side may be a vector.
---
---```lua
---local m = gpu.buffer("i32", { { 1, 2 }, { 3, 4 } })
---print(m:matmul(m:t())[1]) --> i32[2] on cuda:0 {5, 11}
---print(gpu.buffer("f32", 10, 3, 4):matmul(gpu.buffer("f32", 4, 5)).shape) --> {10, 3, 5}
---```
---@param other gpu.Buffer
---@return gpu.Buffer
function buffer:matmul(other) end

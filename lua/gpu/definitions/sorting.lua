---@meta _
-- Sorting

---@class (exact) gpu.Buffer
local buffer = {}

---@class (exact) gpu.SortOptions
---@field descending? boolean puts the largest first

---Sorts in place along a dimension, or with none all the elements. NaN counts as the largest.
---
---```lua
---local m = gpu.buffer("i32", { { 3, 1, 2 }, { 9, 7, 8 } })
---print(m:sort(2, { descending = true })[1]) --> i32[3] on cuda:0 {3, 2, 1}
---```
---@param dimension? integer
---@param options? gpu.SortOptions
---@return gpu.Buffer itself
---@overload fun(self, options: gpu.SortOptions): gpu.Buffer
function buffer:sort(dimension, options) end

---The `i64` positions that would sort the elements along a dimension, or with none a flat buffer of
---those that would sort them all. Equal elements keep their order, also when descending.
---
---```lua
---local x = gpu.buffer("f32", { 2, 5, 1, 5 })
---print(x:argsort { descending = true }) --> i64[4] on cuda:0 {2, 4, 1, 3}
---```
---@param dimension? integer
---@param options? gpu.SortOptions
---@return gpu.Buffer
---@overload fun(self, options: gpu.SortOptions): gpu.Buffer
function buffer:argsort(dimension, options) end

---The `k` largest elements along a dimension, by default the last, from the largest down.
---
---```lua
---local values, positions = gpu.buffer("i32", { 2, 5, 1, 7 }):topk(2)
---print(values[1], values[2], positions[1], positions[2]) --> 7  5  4  2
---```
---@param k integer
---@param dimension? integer
---@return gpu.Buffer values
---@return gpu.Buffer positions as `i64`; of equal elements, the earliest
function buffer:topk(k, dimension) end

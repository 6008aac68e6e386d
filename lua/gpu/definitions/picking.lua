---@meta _
-- Picking, counting and joining

---@class gpu
local gpu = {}

---@class (exact) gpu.Buffer
local buffer = {}

---How `put` and `scatter` combine a value with the element that is there.
---@alias gpu.How "add"|"min"|"max"

---The slices at the indices along `d`, by default the rows. The indices' shape takes the place of
---that dimension. `b[indices]` is the same for rows.
---
---```lua
---local m = gpu.buffer("i32", { { 1, 2, 3 }, { 4, 5, 6 } })
---print(m:take({ 3, 1 }, 2)[2]) --> i32[2] on cuda:0 {6, 4}
---```
---@param indices gpu.Buffer|table
---@param d? integer
---@return gpu.Buffer
function buffer:take(indices, d) end

---For each index, the element that it picks along `d`. The indices have the buffer's rank.
---
---```lua
---local m = gpu.buffer("i32", { { 1, 2, 3 }, { 4, 5, 6 } })
---print(m:gather({ { 3 }, { 1 } }, 2):squeeze()) --> i32[2] on cuda:0 {3, 4}
---```
---@param indices gpu.Buffer|table
---@param d integer
---@return gpu.Buffer
function buffer:gather(indices, d) end

---Writes the values to the slices that `take` would read. With `how`, repeated indices all count.
---
---```lua
---print(gpu.buffer("i32", 3):put({ 1, 3, 3 }, 5, "add")) --> i32[3] on cuda:0 {5, 0, 10}
---```
---@param indices gpu.Buffer|table
---@param values gpu.Buffer|table|number|boolean|gpu.Complex
---@param d? integer|gpu.How
---@param how? gpu.How
---@return gpu.Buffer itself
function buffer:put(indices, values, d, how) end

---Writes the values to the elements that `gather` would read.
---
---```lua
---print(gpu.buffer("i32", 2, 3):scatter({ { 3 }, { 1 } }, 1, 2)[1]) --> i32[3] on cuda:0 {0, 0, 1}
---```
---@param indices gpu.Buffer|table
---@param values gpu.Buffer|table|number|boolean|gpu.Complex
---@param d integer
---@param how? gpu.How
---@return gpu.Buffer itself
function buffer:scatter(indices, values, d, how) end

---Waits, and gives the indices of a mask's true elements, in a buffer for each dimension.
---
---```lua
---print(gpu.buffer("i32", { 0, 7, 8 }):gt(0):nonzero()) --> i64[2] on cuda:0 {2, 3}
---```
---@return gpu.Buffer ...
function buffer:nonzero() end

---Waits, and gives the different values in order, and how often each occurs.
---
---```lua
---local values, counts = gpu.buffer("i32", { 7, 2, 7 }):unique()
---print(values[2], counts[2]) --> 7  2
---```
---@return gpu.Buffer values
---@return gpu.Buffer counts
function buffer:unique() end

---Counts the elements in even bins from `low` to `high`, by default the least and the greatest; or
---between the given edges. A bin holds its lower edge, and the last its upper one too.
---
---```lua
---print((gpu.range("f32", 0, 4):histogram(2))) --> i64[2] on cuda:0 {2, 3}
---```
---@param bins integer|gpu.Buffer|table
---@param low? number
---@param high? number
---@return gpu.Buffer counts
---@return gpu.Buffer edges
function buffer:histogram(bins, low, high) end

---For each value, the first position in this sorted buffer at which it could be inserted in order.
---With `right` it is the last.
---
---```lua
---print(gpu.buffer("i32", { 10, 20, 30 }):searchsorted { 5, 20 }) --> i64[2] on cuda:0 {1, 2}
---```
---@param values gpu.Buffer|table
---@param options? { right: boolean? }
---@return gpu.Buffer
---@overload fun(self, value: number, options?: { right: boolean? }): integer
function buffer:searchsorted(values, options) end

---The buffers joined along `d`, by default the first dimension.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2 })
---print(gpu.concat { x, x * 10 }) --> i32[4] on cuda:0 {1, 2, 10, 20}
---```
---@param list gpu.Buffer[]
---@param d? integer
---@return gpu.Buffer
function gpu.concat(list, d) end

---Buffers of one shape joined along a new dimension, which becomes number `d`, by default 1.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2 })
---print(gpu.stack({ x, x * 10 }, 2)[2]) --> i32[2] on cuda:0 {2, 20}
---```
---@param list gpu.Buffer[]
---@param d? integer
---@return gpu.Buffer
function gpu.stack(list, d) end

---A copy with a border. `widths` has a number or `{ before, after }` for each of the first
---dimensions, or is one number for them all. The border holds a constant, or repeats the buffer.
---
---```lua
---print(gpu.range("i32", 1, 3):pad({ { 2, 0 } }, "mirror")) --> i32[5] on cuda:0 {2, 1, 1, 2, 3}
---```
---@param widths table|integer
---@param edge? "zero"|"clamp"|"mirror"|"wrap"|number|boolean|gpu.Complex
---@return gpu.Buffer
function buffer:pad(widths, edge) end

---A copy in which the elements have moved `n` places along `d`, and come round at the end. Without
---`d` they move through all dimensions.
---
---```lua
---print(gpu.range("i32", 1, 4):roll(1)) --> i32[4] on cuda:0 {4, 1, 2, 3}
---```
---@param n integer
---@param d? integer
---@return gpu.Buffer
function buffer:roll(n, d) end

---The buffer repeated so many times along each of the last dimensions.
---
---```lua
---print(gpu.range("i32", 1, 2):tile(3, 2).shape) --> {3, 4}
---```
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function buffer:tile(n, ...) end

---A copy with zeros above the diagonal, or above the `k`-th one over it.
---
---```lua
---print(gpu.range("i32", 1, 4):reshape(2, 2):tril()[1]) --> i32[2] on cuda:0 {1, 0}
---```
---@param k? integer
---@return gpu.Buffer
function buffer:tril(k) end

---A copy with zeros below the diagonal, or below the `k`-th one over it.
---
---```lua
---print(gpu.range("i32", 1, 4):reshape(2, 2):triu()[2]) --> i32[2] on cuda:0 {0, 4}
---```
---@param k? integer
---@return gpu.Buffer
function buffer:triu(k) end

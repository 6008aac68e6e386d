---@meta _
-- Views

---@class (exact) gpu.Buffer
local buffer = {}

---A view of rows `i` to `j`, or to the last. Further pairs are ranges of the next dimensions.
---Negative indices count from the end.
---
---```lua
---local m = gpu.range("i32", 1, 6):reshape(2, 3)
---print(m:sub(2, 2, 2, -1)) --> i32[1][2] on cuda:0 {{5, 6}}
---```
---@param i integer
---@param j? integer
---@param ... integer
---@return gpu.Buffer
function buffer:sub(i, j, ...) end

---A view of the same elements in another shape. One length may be -1, for what is left. Where
---that would need a copy, it raises.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:reshape(-1, 2).shape) --> {2, 2}
---```
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function buffer:reshape(n, ...) end

---A view of a dense buffer's bytes as another type. The last dimension changes to fit.
---@param type gpu.Type
---@return gpu.Buffer
function buffer:view(type) end

---A view whose dimensions are the buffer's, in the order given.
---
---```lua
---print(gpu.buffer("u8", 48, 64, 3):permute(3, 1, 2).shape) --> {3, 48, 64}
---```
---@param d integer
---@param ... integer
---@return gpu.Buffer
function buffer:permute(d, ...) end

---A view with the last two dimensions exchanged.
---
---```lua
---local m = gpu.range("i32", 1, 6):reshape(2, 3)
---print(m:t()[3]) --> i32[2] on cuda:0 {3, 6}
---```
---@return gpu.Buffer
function buffer:t() end

---A view that runs backwards along the dimensions given, or along all.
---
---```lua
---local m = gpu.range("i32", 1, 6):reshape(2, 3)
---print(m:flip(-1)[1]) --> i32[3] on cuda:0 {3, 2, 1}
---```
---@param ... integer
---@return gpu.Buffer
function buffer:flip(...) end

---A view of the diagonal of the last two dimensions.
---
---```lua
---local m = gpu.range("i32", 1, 6):reshape(2, 3)
---print(m:diagonal()) --> i32[2] on cuda:0 {1, 5}
---```
---@return gpu.Buffer
function buffer:diagonal() end

---A view without the dimensions given, which have length 1, or without all such. One dimension
---always stays.
---
---```lua
---local m = gpu.range("i32", 1, 6):reshape(2, 3)
---print(m:sum(2):squeeze()) --> i64[2] on cuda:0 {6, 15}
---```
---@param ... integer
---@return gpu.Buffer
function buffer:squeeze(...) end

---A view with a new dimension of length 1, which becomes number `d`.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:unsqueeze(-1).shape) --> {4, 1}
---```
---@param d integer
---@return gpu.Buffer
function buffer:unsqueeze(d) end

---A view broadcast to a shape, in which -1 keeps a length. It is read-only where elements repeat.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:expand(3, -1):sum()) --> 30
---```
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function buffer:expand(n, ...) end

---A view of sliding windows along `d`, in a new last dimension. It is read-only where they overlap.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:windows(1, 2):sum(2):squeeze()) --> i64[3] on cuda:0 {3, 5, 7}
---```
---@param d integer
---@param size integer
---@param step? integer
---@return gpu.Buffer
function buffer:windows(d, size, step) end

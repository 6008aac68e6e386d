---@meta _
-- Comparing, and bits

---@class gpu
local gpu = {}

---@class (exact) gpu.Buffer
local buffer = {}

---A `bool` buffer of whether each element is less than the other's.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:lt(2)) --> bool[4] on cuda:0 {true, false, false, false}
---```
---@param other gpu.Buffer|number|boolean
---@return gpu.Buffer
function buffer:lt(other) end

---A `bool` buffer of whether each element is at most the other's.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:le(2)) --> bool[4] on cuda:0 {true, true, false, false}
---```
---@param other gpu.Buffer|number|boolean
---@return gpu.Buffer
function buffer:le(other) end

---A `bool` buffer of whether each element is greater than the other's.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:gt(2)) --> bool[4] on cuda:0 {false, false, true, true}
---```
---@param other gpu.Buffer|number|boolean
---@return gpu.Buffer
function buffer:gt(other) end

---A `bool` buffer of whether each element is at least the other's.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:ge(2)) --> bool[4] on cuda:0 {false, true, true, true}
---```
---@param other gpu.Buffer|number|boolean
---@return gpu.Buffer
function buffer:ge(other) end

---A `bool` buffer of whether each element is equal to the other's.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:eq(2)) --> bool[4] on cuda:0 {false, true, false, false}
---```
---@param other gpu.Buffer|number|boolean|gpu.Complex
---@return gpu.Buffer
function buffer:eq(other) end

---A `bool` buffer of whether each element is not equal to the other's.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:ne(2)) --> bool[4] on cuda:0 {true, false, true, true}
---```
---@param other gpu.Buffer|number|boolean|gpu.Complex
---@return gpu.Buffer
function buffer:ne(other) end

---The elements of `a` where the mask is true, and of `b` elsewhere. All three broadcast.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(gpu.where(x:gt(2), x, 0)) --> i32[4] on cuda:0 {0, 0, 3, 4}
---```
---@param mask gpu.Buffer of type `bool`
---@param a gpu.Buffer|number|boolean|gpu.Complex
---@param b gpu.Buffer|number|boolean|gpu.Complex
---@return gpu.Buffer
function gpu.where(mask, a, b) end

---Waits, and gives whether every `|a - b|` is at most `atol + rtol * |b|`. The defaults are 1e-8
---and 1e-5. NaN is close to nothing, and an infinity only to itself.
---
---```lua
---local x = gpu.buffer("f32", { 1, 2 })
---print(gpu.allclose(x, x + 1e-6), gpu.allclose(x, 1, { atol = 0.5 })) --> true  false
---```
---@param a gpu.Buffer|number|gpu.Complex
---@param b gpu.Buffer|number|gpu.Complex
---@param options? { rtol: number?, atol: number? }
---@return boolean
function gpu.allclose(a, b, options) end

---The same as `buffer & other`, on integers or on `bool`.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:band(2)) --> i32[4] on cuda:0 {0, 2, 2, 0}
---```
---@param other gpu.Buffer|integer|boolean
---@return gpu.Buffer
function buffer:band(other) end

---The same as `buffer | other`, on integers or on `bool`.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:bor(2)) --> i32[4] on cuda:0 {3, 2, 3, 6}
---```
---@param other gpu.Buffer|integer|boolean
---@return gpu.Buffer
function buffer:bor(other) end

---The same as `buffer ~ other`, on integers or on `bool`.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:bxor(2)) --> i32[4] on cuda:0 {3, 0, 1, 6}
---```
---@param other gpu.Buffer|integer|boolean
---@return gpu.Buffer
function buffer:bxor(other) end

---The same as `~buffer`: each integer's bits flipped, or each `bool` negated.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:gt(1):bnot():sum()) --> 1
---```
---@return gpu.Buffer
function buffer:bnot() end

---The same as `buffer << count`.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:lshift(2)[4]) --> 16
---```
---@param count gpu.Buffer|integer
---@return gpu.Buffer
function buffer:lshift(count) end

---The same as `buffer >> count`, which keeps the sign of a signed type.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print((-x):rshift(1)[3]) --> -2
---```
---@param count gpu.Buffer|integer
---@return gpu.Buffer
function buffer:rshift(count) end

---The same as `buffer // other`.
---
---```lua
---local x = gpu.buffer("i32", { 1, 2, 3, 4 })
---print(x:idiv(2)[3]) --> 1
---```
---@param other gpu.Buffer|number
---@return gpu.Buffer
function buffer:idiv(other) end

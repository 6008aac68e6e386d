---@meta _
-- Reducing

---@class (exact) gpu.Buffer
local buffer = {}

---With `buffer = true`, a reduction of all elements gives a buffer of one element without a wait.
---@alias gpu.Reducing { buffer: boolean?, correction: number? }

---The sum of all elements. Integers add as `i64`. With dimensions, each reduction gives a buffer
---that keeps those with length 1. A negative one counts from the end.
---
---```lua
---local m = gpu.buffer("i32", { { 1, 2, 3 }, { 4, 5, 6 } })
---print(m:sum(), m:sum(2).shape) --> 21  {2, 1}
---```
---@return number
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:sum() end

---The product. Integers multiply as `i64`, and wrap.
---
---```lua
---print(gpu.range("i32", 1, 5):prod()) --> 120
---```
---@return number
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:prod() end

---The mean, as a float.
---@return number
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:mean() end

---The variance: the mean square distance from the mean. The option `correction` is taken from the
---count before dividing, so 1 gives a sample's variance.
---
---```lua
---local x = gpu.buffer("f32", { 1, 3 })
---print(x:var(), x:var { correction = 1 }) --> 1.0  2.0
---```
---@return number
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer|gpu.Reducing): gpu.Buffer
function buffer:var() end

---The square root of `var`, with the same option.
---
---```lua
---print(gpu.buffer("f32", { 1, 5 }):std()) --> 2.0
---```
---@return number
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer|gpu.Reducing): gpu.Buffer
function buffer:std() end

---The least element; NaN if there is one.
---@return number
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:min() end

---The greatest element; NaN if there is one.
---@return number
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:max() end

---The position of the first least element or NaN, among all or along a dimension.
---@return integer
---@overload fun(self, dimension: integer|gpu.Reducing): gpu.Buffer
function buffer:argmin() end

---The position of the first greatest element or NaN, among all or along a dimension.
---@return integer
---@overload fun(self, dimension: integer|gpu.Reducing): gpu.Buffer
function buffer:argmax() end

---Whether any element is true, or not 0.
---
---```lua
---print(gpu.range("i32", 1, 5):gt(4):any()) --> true
---```
---@return boolean
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:any() end

---Whether every element is true, or not 0.
---
---```lua
---print(gpu.range("i32", 1, 5):gt(4):all()) --> false
---```
---@return boolean
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:all() end

---The logarithm of the sum of the exponentials, without overflow.
---
---```lua
---print(gpu.buffer("f32", { 1000, -math.huge }):logsumexp()) --> 1000.0
---```
---@return number
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:logsumexp() end

---The middle value, or the mean of the two middle ones; NaN if there is one.
---
---```lua
---print(gpu.buffer("f32", { 9, 1, 2, 4 }):median()) --> 3.0
---```
---@return number
---@overload fun(self, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:median() end

---The value at the fraction `q` of the way through the sorted elements, by linear interpolation.
---
---```lua
---print(gpu.range("f32", 0, 10):quantile(0.25)) --> 2.5
---```
---@param q number from 0 to 1
---@return number
---@overload fun(self, q: number, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:quantile(q) end

---The length of the elements as a vector. `p` is 1, 2 or `math.huge`, and 2 by default.
---
---```lua
---local x = gpu.buffer("f32", { 3, -4 })
---print(x:norm(), x:norm(1), x:norm(math.huge)) --> 5.0  7.0  4.0
---```
---@param p? number
---@return number
---@overload fun(self, p: number?, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:norm(p) end

---The sum of the products with a buffer of the same shape.
---@param other gpu.Buffer
---@return number
---@overload fun(self, other: gpu.Buffer, dimension: integer|gpu.Reducing, ...: integer): gpu.Buffer
function buffer:dot(other) end

---Waits, and gives the one element of a buffer.
---
---```lua
---local total = gpu.range("i32", 1, 4):sum { buffer = true }
---print(total.shape, total:item()) --> {1}  10
---```
---@return any
function buffer:item() end

---Running sums along a dimension; or without one, over all elements in a flat buffer. Integers give
---`i64`.
---
---```lua
---print(gpu.range("i32", 1, 4):reshape(2, 2):cumsum(1)[2]) --> i64[2] on cuda:0 {4, 6}
---```
---@param d? integer
---@return gpu.Buffer
function buffer:cumsum(d) end

---Running products, as `cumsum` gives sums.
---
---```lua
---print(gpu.range("i32", 1, 4):cumprod()) --> i64[4] on cuda:0 {1, 2, 6, 24}
---```
---@param d? integer
---@return gpu.Buffer
function buffer:cumprod(d) end

---The exponentials, scaled to add up to 1 along a dimension, by default the last.
---
---```lua
---print(gpu.buffer("f32", { 1000, 1000 }):softmax()) --> f32[2] on cuda:0 {0.5, 0.5}
---```
---@param d? integer
---@return gpu.Buffer
function buffer:softmax(d) end

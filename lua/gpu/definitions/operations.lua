---@meta _
-- Operations

---@class gpu
local gpu = {}

---@class (exact) gpu.Device
local device = {}

---@class (exact) gpu.Buffer
local buffer = {}

---A new buffer of `f` on each element of the buffers and numbers, which broadcast, in one kernel.
---Without a `type` it has the kernel's float type, `i64`, or `u8` for booleans.
---
---```lua
---local x = gpu.buffer("f32", { 1, 2, 3 })
---print(gpu.map(function(v, k) return k * v + 1 end, x, 10)[3]) --> 31.0
---```
---@param f function
---@param ... gpu.Buffer|number
---@return gpu.Buffer
---@overload fun(type: gpu.Type, f: function, ...: gpu.Buffer|number): gpu.Buffer
function gpu.map(f, ...) end

---The same as `gpu.map(f, buffer, ...)`. It is also how to apply a function of `math`.
---
---```lua
---local x = gpu.buffer("f32", { -4, 9 })
---print(x:map(math.abs):map(math.sqrt)[1]) --> 2.0
---print(x:map(function(v) return v > 0 end):sum()) --> 1
---```
---@param f function
---@param ... gpu.Buffer|number
---@return gpu.Buffer
function buffer:map(f, ...) end

---As `gpu.map(f, ...)`, into this buffer. The operands broadcast to its shape.
---@param f function
---@param ... gpu.Buffer|number
---@return gpu.Buffer itself
function buffer:assign(f, ...) end

---A flat buffer of the elements for which `f` gives neither `false` nor `nil`, in their order.
---@param f fun(element: number): any
---@return gpu.Buffer
function buffer:filter(f) end

---Folds `initial` and then all the elements, in their order. `f` must be associative.
---@param f fun(a: number, b: number): number
---@param initial number|boolean
---@return any
function buffer:reduce(f, initial) end

---The sum of all elements. Integers add as `i64`. With dimensions, each reduction gives a buffer
---that keeps those with length 1. A negative one counts from the end.
---
---```lua
---local m = gpu.buffer("i32", { { 1, 2, 3 }, { 4, 5, 6 } })
---print(m:sum(), m:sum(2).shape) --> 21  {2, 1}
---```
---@return number
---@overload fun(self, dimension: integer, ...: integer): gpu.Buffer
function buffer:sum() end

---The mean, as a float, of all elements or along a dimension.
---@return number
---@overload fun(self, dimension: integer, ...: integer): gpu.Buffer
function buffer:mean() end

---The least element, of all or along a dimension; NaN if there is one.
---@return number
---@overload fun(self, dimension: integer, ...: integer): gpu.Buffer
function buffer:min() end

---The greatest element, of all or along a dimension; NaN if there is one.
---@return number
---@overload fun(self, dimension: integer, ...: integer): gpu.Buffer
function buffer:max() end

---The position of the first least element or NaN, among all or along a dimension.
---@return integer
---@overload fun(self, dimension: integer): gpu.Buffer
function buffer:argmin() end

---The position of the first greatest element or NaN, among all or along a dimension.
---@return integer
---@overload fun(self, dimension: integer): gpu.Buffer
function buffer:argmax() end

---The sum of the products with a buffer of the same shape, of all elements or along a dimension.
---@param other gpu.Buffer
---@return number
---@overload fun(self, other: gpu.Buffer, dimension: integer, ...: integer): gpu.Buffer
function buffer:dot(other) end

---Running sums over all elements, in a flat buffer. Integers give `i64`.
---@return gpu.Buffer
function buffer:cumsum() end

---The rows, or elements, at the indices, in their shape.
---@param indices gpu.Buffer|table
---@return gpu.Buffer
function buffer:take(indices) end

---A copy with two dimensions exchanged; without them, a matrix's rows and columns.
---@param d1? integer
---@param d2? integer
---@return gpu.Buffer
function buffer:transpose(d1, d2) end

---The values of a numeric `for`.
---@param type gpu.Type
---@param first number
---@param last number
---@param step? number
---@return gpu.Buffer
function gpu.range(type, first, last, step) end

---@param type gpu.Type
---@param first number
---@param last number
---@param step? number
---@return gpu.Buffer
function device:range(type, first, last, step) end

---Uniform numbers in [0, 1).
---@param type gpu.FloatType
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function gpu.random(type, n, ...) end

---@param type gpu.FloatType
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function device:random(type, n, ...) end

---Normal numbers with mean 0 and variance 1.
---@param type gpu.FloatType
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function gpu.normal(type, n, ...) end

---@param type gpu.FloatType
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function device:normal(type, n, ...) end

---Seeds `gpu.random`, `gpu.normal` and the `math.random` of kernels. One seed gives the same
---uniform numbers on every backend.
---@param seed integer
function gpu.randomseed(seed) end

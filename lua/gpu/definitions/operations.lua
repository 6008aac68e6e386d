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

---Folds `initial` and then all the elements, in their order; or each line along a dimension. `f`
---must be associative.
---@param f fun(a: number, b: number): number
---@param initial number|boolean
---@return any
---@overload fun(self, f: function, initial: number|boolean, d: integer|gpu.Reducing): gpu.Buffer
function buffer:reduce(f, initial) end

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

---`n` evenly spaced values, with both ends.
---
---```lua
---print(gpu.linspace("f32", 0, 1, 3)) --> f32[3] on cuda:0 {0.0, 0.5, 1.0}
---```
---@param type gpu.Type
---@param first number
---@param last number
---@param n integer
---@return gpu.Buffer
function gpu.linspace(type, first, last, n) end

---@param type gpu.Type
---@param first number
---@param last number
---@param n integer
---@return gpu.Buffer
function device:linspace(type, first, last, n) end

---A matrix with ones on its diagonal. It is square unless it is given its columns.
---
---```lua
---print(gpu.eye("i32", 3)[2]) --> i32[3] on cuda:0 {0, 1, 0}
---```
---@param type gpu.Type
---@param n integer
---@param columns? integer
---@return gpu.Buffer
function gpu.eye(type, n, columns) end

---@param type gpu.Type
---@param n integer
---@param columns? integer
---@return gpu.Buffer
function device:eye(type, n, columns) end

---Uniform integers from `low` to `high`, with both ends.
---
---```lua
---print(gpu.integers("u8", 1, 6, 1000):max()) --> 6
---```
---@param type gpu.Type
---@param low integer
---@param high integer
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function gpu.integers(type, low, high, n, ...) end

---@param type gpu.Type
---@param low integer
---@param high integer
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function device:integers(type, low, high, n, ...) end

---The integers from 1 to `n` in a random order, as `i64`.
---
---```lua
---print(gpu.permutation(4):sum()) --> 10
---```
---@param n integer
---@return gpu.Buffer
function gpu.permutation(n) end

---@param n integer
---@return gpu.Buffer
function device:permutation(n) end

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

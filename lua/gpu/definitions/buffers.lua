---@meta _
-- Buffers

---@class gpu
local gpu = {}

---@class (exact) gpu.Device
local device = {}

---The type of a buffer's elements. `f16` and `bf16` compute as `f32`. Those of `bool` are
---`true` and `false`, and those of `c64` and `c128` are complex numbers.
---@alias gpu.Type gpu.FloatType|gpu.ComplexType|gpu.IntegerType|"bool"

---@alias gpu.IntegerType "i8"|"i16"|"i32"|"i64"|"u8"|"u16"|"u32"|"u64"

---@alias gpu.FloatType "bf16"|"f16"|"f32"|"f64"

---@alias gpu.ComplexType "c64"|"c128"

---Zeros of the shape `n, ...`; or the numbers of a table, nested for more dimensions; or a
---converted copy of a buffer on any device.
---
---```lua
---local m = gpu.buffer("i32", { { 1, 2, 3 }, { 4, 5, 6 } })
---print(#m, m.count, m[2][1]) --> 2  6  4
---```
---@param type gpu.Type
---@param n integer|gpu.Shape|table|gpu.Buffer
---@param ... integer
---@return gpu.Buffer
function gpu.buffer(type, n, ...) end

---@param type gpu.Type
---@param n integer|gpu.Shape|table|gpu.Buffer
---@param ... integer
---@return gpu.Buffer
function device:buffer(type, n, ...) end

---A buffer that is not cleared.
---@param type gpu.Type
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function gpu.empty(type, n, ...) end

---@param type gpu.Type
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function device:empty(type, n, ...) end

---A buffer of a string's raw bytes. It is flat unless a shape is given.
---@param type gpu.Type
---@param bytes string|userdata on LuaJIT, also an FFI array or a Data object
---@param n? integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function gpu.frombytes(type, bytes, n, ...) end

---@param type gpu.Type
---@param bytes string|userdata on LuaJIT, also an FFI array or a Data object
---@param n? integer|gpu.Shape
---@param ... integer
---@return gpu.Buffer
function device:frombytes(type, bytes, n, ...) end

---As `gpu.buffer`, in page-locked host memory. It is cheap to index, and `write` to or from it does
---not wait. Kernels and operations refuse it.
---@param type gpu.Type
---@param n integer|gpu.Shape|table|gpu.Buffer
---@param ... integer
---@return gpu.Buffer
function gpu.pinned(type, n, ...) end

---@param type gpu.Type
---@param n integer|gpu.Shape|table|gpu.Buffer
---@param ... integer
---@return gpu.Buffer
function device:pinned(type, n, ...) end

---An array on a device. `#b` is its first dimension. Arithmetic is by element, between buffers or
---with a number, and shapes broadcast as NumPy's do. `b[{ s1, s2 }]` is a slice, in which each `s`
---is a number, `{}`, `{ i }` or `{ first, last, step }`. `b[indices]` is `take`, and `b[mask]`
---selects elements or rows. All can be assigned to.
---
---```lua
---local m = gpu.buffer("i32", { { 1, 2, 3 }, { 4, 5, 6 } })
---m[{ {}, 2 }] = 0
---print(m[{ 2, { 2, -1 } }]) --> i32[2] on cuda:0 {0, 6}
---```
---@class (exact) gpu.Buffer
---@field type gpu.Type
---@field shape gpu.Shape
---@field count integer all its elements
---@field bytes integer
---@field strides integer[] for each dimension, the elements from one index to the next
---@field dense boolean its elements lie side by side, in row-major order
---@field device gpu.Device
---@field [integer] any an element, or a row as a view; `nil` outside the buffer
---@field [table] any a slice as a view, or one element
---@field [userdata] any a copy of what indices or a mask pick
---@operator len: integer
---@operator add(gpu.Buffer|number|gpu.Complex): gpu.Buffer
---@operator sub(gpu.Buffer|number|gpu.Complex): gpu.Buffer
---@operator mul(gpu.Buffer|number|gpu.Complex): gpu.Buffer
---@operator div(gpu.Buffer|number|gpu.Complex): gpu.Buffer
---@operator idiv(gpu.Buffer|number): gpu.Buffer
---@operator mod(gpu.Buffer|number): gpu.Buffer
---@operator pow(gpu.Buffer|number|gpu.Complex): gpu.Buffer
---@operator unm: gpu.Buffer
---@operator band(gpu.Buffer|integer|boolean): gpu.Buffer
---@operator bor(gpu.Buffer|integer|boolean): gpu.Buffer
---@operator bxor(gpu.Buffer|integer|boolean): gpu.Buffer
---@operator shl(gpu.Buffer|integer): gpu.Buffer
---@operator shr(gpu.Buffer|integer): gpu.Buffer
---@operator bnot: gpu.Buffer
local buffer = {}

---A read-only list of dimensions. It is accepted wherever `n, ...` or a launch's size goes, and two
---compare with `==`.
---@class (exact) gpu.Shape
---@field [integer] integer
---@operator len: integer

---Overwrites the buffer from a table, raw bytes, or a buffer of its type on any device.
---@param source table|string|userdata|gpu.Buffer
---@return gpu.Buffer itself
function buffer:write(source) end

---Sets every element.
---@param value number|boolean|gpu.Complex
---@return gpu.Buffer itself
function buffer:fill(value) end

---Waits, and gives the elements in a table, nested for more dimensions.
---@return table
function buffer:totable() end

---Waits, and gives the raw bytes. On LuaJIT it can fill an FFI array or a Data object instead.
---@return string
---@overload fun(self: gpu.Buffer, memory: userdata): userdata
function buffer:tobytes() end

---A dense copy on the same device.
---@return gpu.Buffer
function buffer:clone() end

---A copy of another type, rounded to nearest and clamped. NaN becomes 0 in an integer type.
---In `bool`, all but 0 is true.
---@param type gpu.Type
---@return gpu.Buffer
function buffer:convert(type) end

---Releases the memory, as a `<close>` variable and the collector do. Later use raises, also through
---a view.
function buffer:free() end

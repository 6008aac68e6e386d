---@meta _
-- Complex numbers

---@class gpu
local gpu = {}

---@class (exact) gpu.Buffer
local buffer = {}

---A complex number, which cannot be changed. It is an element of a `c64` or `c128` buffer, and
---works in kernels too. Two compare with `==`, but none equals a real number.
---@class (exact) gpu.Complex
---@field re number
---@field im number
---@operator add(gpu.Complex|number): gpu.Complex
---@operator sub(gpu.Complex|number): gpu.Complex
---@operator mul(gpu.Complex|number): gpu.Complex
---@operator div(gpu.Complex|number): gpu.Complex
---@operator pow(gpu.Complex|number): gpu.Complex
---@operator unm: gpu.Complex
local complex = {}

---A complex number from its parts. If either is a buffer, so is the result.
---
---```lua
---local i = gpu.complex(0, 1)
---print(i * i + 2 * i, i.im) --> -1.0+2.0i  1.0
---```
---@param re gpu.Buffer|number
---@param im gpu.Buffer|number
---@return gpu.Buffer
---@overload fun(re: number, im: number): gpu.Complex
function gpu.complex(re, im) end

---Its magnitude.
---
---```lua
---print(gpu.complex(3, 4):abs()) --> 5.0
---```
---@return number
function complex:abs() end

---Its angle in radians, from -pi to pi.
---
---```lua
---print(gpu.complex(-1, 0):angle()) --> 3.1415926535898
---```
---@return number
function complex:angle() end

---Its conjugate.
---
---```lua
---print(gpu.complex(3, 4):conj()) --> 3.0-4.0i
---```
---@return gpu.Complex
function complex:conj() end

---The power of e.
---
---```lua
---print(gpu.complex(0, 0):exp()) --> 1.0+0.0i
---```
---@return gpu.Complex
function complex:exp() end

---The natural logarithm, whose imaginary part is from -pi to pi.
---
---```lua
---print(gpu.complex(-1, 0):log()) --> 0.0+3.1415926535898i
---```
---@return gpu.Complex
function complex:log() end

---The square root whose real part is not negative.
---
---```lua
---print(gpu.complex(3, 4):sqrt()) --> 2.0+1.0i
---```
---@return gpu.Complex
function complex:sqrt() end

---A view of the real parts. For a real buffer it is a view of all of it.
---
---```lua
---print(gpu.buffer("c64", { gpu.complex(0, 2) }):real()) --> f32[1] on cuda:0 {0.0}
---```
---@return gpu.Buffer
function buffer:real() end

---A view of a complex buffer's imaginary parts.
---
---```lua
---print(gpu.buffer("c64", { gpu.complex(0, 2) }):imag()) --> f32[1] on cuda:0 {2.0}
---```
---@return gpu.Buffer
function buffer:imag() end

---The conjugates, in a new buffer.
---
---```lua
---print(gpu.buffer("c64", { gpu.complex(0, 2) }):conj()) --> c64[1] on cuda:0 {0.0-2.0i}
---```
---@return gpu.Buffer
function buffer:conj() end

---The angles in radians, from -pi to pi, as floats.
---
---```lua
---print(gpu.buffer("c64", { gpu.complex(0, 2) }):angle()) --> such as f32[1] on cuda:0 {1.5707964}
---```
---@return gpu.Buffer
function buffer:angle() end

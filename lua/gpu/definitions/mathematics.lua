---@meta _
-- Mathematics

---@class gpu
local gpu = {}

---@class (exact) gpu.Buffer
local buffer = {}

---Functions with NumPy's results, for numbers, for kernels and for each element of a buffer. A
---float buffer keeps its type. Where the result is a float, integers give `f32` from 8 or 16 bits,
---and else `f64`.
---
---```lua
---local relu = gpu.math.max(gpu.buffer("f32", { -1, 2 }), 0)
---print(relu, gpu.math.max(-1, 0)) --> f32[2] on cuda:0 {0.0, 2.0}  0
---```
---@class gpu.math
gpu.math = {}

---The magnitude. Integers keep their type, and so the least one wraps to itself.
---
---```lua
---print(gpu.math.abs(-3), gpu.math.abs(gpu.complex(3, 4))) --> 3  5.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
---@overload fun(x: gpu.Complex): number
function gpu.math.abs(x) end

---@return gpu.Buffer
function buffer:abs() end

---The square root. That of a negative real number is NaN.
---
---```lua
---print(gpu.math.sqrt(16), gpu.math.sqrt(gpu.complex(-4, 0))) --> 4.0  0.0+2.0i
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
---@overload fun(x: gpu.Complex): gpu.Complex
function gpu.math.sqrt(x) end

---@return gpu.Buffer
function buffer:sqrt() end

---One over the square root.
---
---```lua
---print(gpu.math.rsqrt(16)) --> 0.25
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.rsqrt(x) end

---@return gpu.Buffer
function buffer:rsqrt() end

---The power of e.
---
---```lua
---print(gpu.math.exp(1)) --> 2.718281828459
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
---@overload fun(x: gpu.Complex): gpu.Complex
function gpu.math.exp(x) end

---@return gpu.Buffer
function buffer:exp() end

---`exp(x) - 1`, with all its digits near 0.
---
---```lua
---print(gpu.math.expm1(1e-20)) --> 1e-20
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.expm1(x) end

---@return gpu.Buffer
function buffer:expm1() end

---The natural logarithm.
---
---```lua
---print(gpu.math.log(1), gpu.math.log(0)) --> 0.0  -inf
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
---@overload fun(x: gpu.Complex): gpu.Complex
function gpu.math.log(x) end

---@return gpu.Buffer
function buffer:log() end

---`log(1 + x)`, with all its digits near 0.
---
---```lua
---print(gpu.math.log1p(1e-20)) --> 1e-20
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.log1p(x) end

---@return gpu.Buffer
function buffer:log1p() end

---The logarithm to base 2.
---
---```lua
---print(gpu.math.log2(1024)) --> 10.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.log2(x) end

---@return gpu.Buffer
function buffer:log2() end

---The logarithm to base 10.
---
---```lua
---print(gpu.math.log10(1000)) --> 3.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.log10(x) end

---@return gpu.Buffer
function buffer:log10() end

---The sine of an angle in radians.
---
---```lua
---print(gpu.math.sin(math.pi / 2)) --> 1.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.sin(x) end

---@return gpu.Buffer
function buffer:sin() end

---The cosine of an angle in radians.
---
---```lua
---print(gpu.math.cos(math.pi)) --> -1.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.cos(x) end

---@return gpu.Buffer
function buffer:cos() end

---The tangent of an angle in radians.
---
---```lua
---print(gpu.math.tan(1)) --> 1.5574077246549
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.tan(x) end

---@return gpu.Buffer
function buffer:tan() end

---The angle with this sine, from -pi/2 to pi/2.
---
---```lua
---print(gpu.math.asin(1)) --> 1.5707963267949
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.asin(x) end

---@return gpu.Buffer
function buffer:asin() end

---The angle with this cosine, from 0 to pi.
---
---```lua
---print(gpu.math.acos(-1)) --> 3.1415926535898
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.acos(x) end

---@return gpu.Buffer
function buffer:acos() end

---The angle with the tangent `y`. With `x`, the angle of the point `(x, y)`, from -pi to pi.
---
---```lua
---print(gpu.math.atan(1), gpu.math.atan(0, -1)) --> 0.78539816339745  3.1415926535898
---```
---@param y gpu.Buffer|number
---@param x? gpu.Buffer|number
---@return gpu.Buffer
---@overload fun(y: number, x?: number): number
function gpu.math.atan(y, x) end

---@param x? gpu.Buffer|number
---@return gpu.Buffer
function buffer:atan(x) end

---The hyperbolic sine.
---
---```lua
---print(gpu.math.sinh(1)) --> 1.1752011936438
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.sinh(x) end

---@return gpu.Buffer
function buffer:sinh() end

---The hyperbolic cosine.
---
---```lua
---print(gpu.math.cosh(0)) --> 1.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.cosh(x) end

---@return gpu.Buffer
function buffer:cosh() end

---The hyperbolic tangent.
---
---```lua
---print(gpu.math.tanh(-1000)) --> -1.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.tanh(x) end

---@return gpu.Buffer
function buffer:tanh() end

---The error function.
---
---```lua
---print(gpu.math.erf(1)) --> 0.84270079294971
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.erf(x) end

---@return gpu.Buffer
function buffer:erf() end

---`1 / (1 + exp(-x))`, computed so that nothing overflows.
---
---```lua
---print(gpu.math.sigmoid(0), gpu.math.sigmoid(-1000)) --> 0.5  0.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.sigmoid(x) end

---@return gpu.Buffer
function buffer:sigmoid() end

---Rounds down. Unlike `math.floor`, it keeps a float a float.
---
---```lua
---print(gpu.math.floor(-2.5), gpu.math.floor(7)) --> -3.0  7
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.floor(x) end

---@return gpu.Buffer
function buffer:floor() end

---Rounds up. Unlike `math.ceil`, it keeps a float a float.
---
---```lua
---print(gpu.math.ceil(2.25)) --> 3.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.ceil(x) end

---@return gpu.Buffer
function buffer:ceil() end

---Rounds to the nearest whole number, and ties to even. It keeps the type.
---
---```lua
---print(gpu.math.round(2.5), gpu.math.round(3.5)) --> 2.0  4.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.round(x) end

---@return gpu.Buffer
function buffer:round() end

----1, 0 or 1 in the same type; NaN for NaN.
---
---```lua
---print(gpu.math.sign(-7), gpu.math.sign(0.5)) --> -1  1.0
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): number
function gpu.math.sign(x) end

---@return gpu.Buffer
function buffer:sign() end

---Whether it is NaN, or has such a part. A buffer gives a mask.
---
---```lua
---print(gpu.math.isnan(0 / 0)) --> true
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): boolean
---@overload fun(x: gpu.Complex): boolean
function gpu.math.isnan(x) end

---@return gpu.Buffer
function buffer:isnan() end

---Whether it is infinite, or has such a part. A buffer gives a mask.
---
---```lua
---print(gpu.math.isinf(-math.huge)) --> true
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): boolean
---@overload fun(x: gpu.Complex): boolean
function gpu.math.isinf(x) end

---@return gpu.Buffer
function buffer:isinf() end

---Whether it is neither infinite nor NaN. A buffer gives a mask.
---
---```lua
---print(gpu.math.isfinite(1e300), gpu.math.isfinite(0 / 0)) --> true  false
---```
---@param x gpu.Buffer
---@return gpu.Buffer
---@overload fun(x: number): boolean
---@overload fun(x: gpu.Complex): boolean
function gpu.math.isfinite(x) end

---@return gpu.Buffer
function buffer:isfinite() end

---`min(max(x, low), high)`, in the type of their sum.
---
---```lua
---print(gpu.math.clamp(300, 0, 255)) --> 255
---```
---@param x gpu.Buffer|number
---@param low gpu.Buffer|number
---@param high gpu.Buffer|number
---@return gpu.Buffer
---@overload fun(x: number, low: number, high: number): number
function gpu.math.clamp(x, low, high) end

---@param low gpu.Buffer|number
---@param high gpu.Buffer|number
---@return gpu.Buffer
function buffer:clamp(low, high) end

---The lesser of two, by element, in the type of their sum. A NaN on either side gives NaN.
---
---```lua
---print(gpu.math.min(2, 0.5)) --> 0.5
---```
---@param a gpu.Buffer|number
---@param b gpu.Buffer|number
---@return gpu.Buffer
---@overload fun(a: number, b: number): number
function gpu.math.min(a, b) end

---The greater of two, by element, in the type of their sum. A NaN on either side gives NaN.
---
---```lua
---print(gpu.math.max(2, 0.5)) --> 2.0
---```
---@param a gpu.Buffer|number
---@param b gpu.Buffer|number
---@return gpu.Buffer
---@overload fun(a: number, b: number): number
function gpu.math.max(a, b) end

---`sqrt(a * a + b * b)`, computed so that nothing overflows.
---
---```lua
---print(gpu.math.hypot(3e200, 4e200)) --> 5e+200
---```
---@param a gpu.Buffer|number
---@param b gpu.Buffer|number
---@return gpu.Buffer
---@overload fun(a: number, b: number): number
function gpu.math.hypot(a, b) end

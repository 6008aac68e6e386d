---@meta _
-- Fusing and gradients

---@class gpu
local gpu = {}

---@class (exact) gpu.Buffer
local buffer = {}

---Gives a function that does what `f` does, in fewer kernels. `f` runs at each call, and its
---operations wait until a result is read or it returns. The buffers that it makes end with the
---call, unless they can be reached from its results, its arguments, its upvalues or a global.
---
---```lua
---local length = gpu.fuse(function(x, y)
---  return (x * x + y * y):sqrt()
---end)
---print(length(gpu.buffer("f32", { 3 }), gpu.buffer("f32", { 4 }))[1]) --> 5.0
---```
---@generic F: function
---@param f F
---@return F
function gpu.fuse(f) end

---Lets a buffer that a fused function has made outlive the call.
---
---```lua
---local saved
---local function save(b)
---  saved = b:keep()
---end
---gpu.fuse(function()
---  save(gpu.range("i32", 1, 3) * 2)
---end)()
---print(saved) --> i32[3] on cuda:0 {2, 4, 6}
---```
---@return gpu.Buffer itself
function buffer:keep() end

---Gives a function of `f`'s arguments. It returns the gradient of `f`'s first result, which has one
---element, by the first argument; and then all of `f`'s results. That argument is a buffer of
---floats or nested tables of them, and the gradient has its form.
---
---```lua
---local slope = gpu.grad(function(x)
---  return (x * x):sum()
---end)
---print((slope(gpu.buffer("f32", { 1, 2 })))) --> f32[2] on cuda:0 {2.0, 4.0}
---```
---@param f gpu.Callable
---@return fun(argument: any, ...): any, ...
function gpu.grad(f) end

---Gives a function that calls `forward`, and has the derivative that `backward` computes. That
---gets the slope of the result, the result, and `forward`'s arguments. It returns a slope for
---each of those.
---
---```lua
---local rounded = gpu.differentiable(gpu.math.round, function(slope)
---  return slope
---end)
---print((gpu.grad(rounded)(gpu.buffer("f32", { 2.4 })))) --> f32[1] on cuda:0 {1.0}
---```
---@param forward gpu.Callable
---@param backward gpu.Callable
---@return function
function gpu.differentiable(forward, backward) end

---A copy that has no derivative.
---
---```lua
---local slope = gpu.grad(function(x)
---  return x * x:detach()
---end)
---print(slope(gpu.buffer("f32", { 3 }))[1]) --> 3.0
---```
---@return gpu.Buffer
function buffer:detach() end

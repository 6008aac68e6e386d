---@meta _
-- Kernels

---@class gpu
local gpu = {}

---@class (exact) gpu.Device
local device = {}

---A kernel from a Lua function, OpenCL C or CUDA C++. A function's leading parameters are the
---indices, one for each dimension of the launch. It runs on its buffers' device.
---
---```lua
---local squares = gpu.buffer("i32", 4)
---gpu.kernel(function(i, out) out[i] = i * i end)(#squares, squares)
---print(squares[4]) --> 16
---```
---@param f function
---@param options? gpu.LuaOptions
---@return gpu.LuaKernel
---@overload fun(code: gpu.Code, options?: gpu.Options): gpu.Kernel
function gpu.kernel(f, options) end

---@param f function
---@param options? gpu.LuaOptions
---@return gpu.LuaKernel
---@overload fun(self, code: gpu.Code, options?: gpu.Options): gpu.Kernel
function device:kernel(f, options) end

---Compiles OpenCL C or CUDA C++ that holds several kernels.
---@param code gpu.Code
---@param options? gpu.Options
---@return gpu.Program
function gpu.program(code, options) end

---@param code gpu.Code
---@param options? gpu.Options
---@return gpu.Program
function device:program(code, options) end

---Source text, a file, or one of those for each backend.
---@alias gpu.Code gpu.Source|{cuda?: gpu.Source, hip?: gpu.Source, opencl?: gpu.Source}

---@alias gpu.Source string|{file: string}

---A launch's count of work-items: a number, a shape, or a list of numbers.
---@alias gpu.Size integer|gpu.Shape|gpu.Grid

---The size of a launch. In C, `n1` is x; in Lua, the last index varies fastest.
---@class (exact) gpu.Grid
---@field [integer] integer work-items along each dimension: up to 3 in C, and 8 in Lua
---@field group? integer[]|integer|gpu.Shape items in a group; barriers and shared memory need it
---@field shared? integer bytes of `extern __shared__` memory, for C++

---The options of a kernel in Lua.
---@class (exact) gpu.LuaOptions
---@field name? string for messages and profilers
---@field float? "f32"|"f64" the type of its floats; by default `f64` only if a buffer is
---@field exact? boolean `true` rounds every float operation on its own
---@field checked? boolean `false` drops the checks, so a wrong index can corrupt memory

---The options of OpenCL C and C++.
---@class (exact) gpu.Options
---@field name? string which kernel `gpu.kernel` gives, where there are several
---@field defines? table<string, number|string|boolean> macros
---@field include? string|string[] folders
---@field flags? string|string[] for the compiler
---@field language? gpu.BackendName where the source's keywords do not tell
---@field instances? string[] the templates to compile, such as `"reduce<float, 256>"`

---A kernel from a Lua function. Calling it queues a launch.
---@class (exact) gpu.LuaKernel
---@field name string
---@overload fun(size: gpu.Size, ...: any)
local lua_kernel = {}

---Compiles for these arguments in the background.
---@param size gpu.Size
---@param ... any
---@return gpu.Event
function lua_kernel:compile(size, ...) end

---The OpenCL C that this launch would run.
---@param size gpu.Size
---@param ... any
---@return string
function lua_kernel:source(size, ...) end

---A kernel in OpenCL C or C++. Calling it checks and converts the arguments, and queues a launch.
---@class (exact) gpu.Kernel
---@field name string
---@field params gpu.Parameter[]
---@overload fun(size: gpu.Size, ...: gpu.Argument)
local kernel = {}

---Compiles for these arguments' device in the background.
---@param size gpu.Size
---@param ... gpu.Argument
---@return gpu.Event
function kernel:compile(size, ...) end

---A table is for a vector, a string for a struct, and `nil` for a null pointer.
---@alias gpu.Argument gpu.Buffer|number|boolean|number[]|string|nil

---A parameter as the compiler sees it.
---@class (exact) gpu.Parameter
---@field name string
---@field kind "scalar"|"vector"|"boolean"|"struct"|"buffer"|"local"|"image"|"sampler"|"texture"
---@field type? gpu.Type
---@field lanes integer of a vector; for an image, its dimensions
---@field size? integer bytes of the value, or of what it points to
---@field writable boolean

---Compiled OpenCL C or C++.
---@class (exact) gpu.Program
---@field log string the compiler's warnings
local program = {}

---One of the program's kernels, or with no name its only one. A C++ name carries its namespace.
---@param name? string
---@return gpu.Kernel
function program:kernel(name) end

---A buffer over a `__constant__` or `__device__` variable of C++.
---@param name string
---@return gpu.Buffer
function program:global(name) end

---The work-item's group, inside a kernel in Lua. Dimensions are in the order of the indices.
---@class gpu.group
gpu.group = {}

---Which group this is, from 1.
---@param dimension? integer 1 by default
---@return integer
function gpu.group.id(dimension) end

---The item's place in its group, from 1.
---@param dimension? integer 1 by default
---@return integer
function gpu.group.index(dimension) end

---The number of items in a group.
---@param dimension? integer 1 by default
---@return integer
function gpu.group.size(dimension) end

---A buffer that the group shares, zeros at first. Each call in the source is one buffer.
---@param type gpu.Type
---@param n integer
---@param ... integer
---@return gpu.Buffer
function gpu.group.shared(type, n, ...) end

---Waits for the whole group, whose writes are then visible to it.
function gpu.group.barrier() end

---Updates of an element of 32 or 64 bits that items may make at the same time. Outside a kernel
---they also work on plain tables.
---@class gpu.atomic
gpu.atomic = {}

---Adds `value` to `b[i]`.
---@param b gpu.Buffer|number[]
---@param i integer
---@param value number
---@return number old
function gpu.atomic.add(b, i, value) end

---Sets `b[i]` to `value` if that is less.
---@param b gpu.Buffer|number[]
---@param i integer
---@param value number
---@return number old
function gpu.atomic.min(b, i, value) end

---Sets `b[i]` to `value` if that is greater.
---@param b gpu.Buffer|number[]
---@param i integer
---@param value number
---@return number old
function gpu.atomic.max(b, i, value) end

---Sets `b[i]` to `value`.
---@param b gpu.Buffer|number[]
---@param i integer
---@param value number
---@return number old
function gpu.atomic.exchange(b, i, value) end

---Sets `b[i]` to `value` if it equals `expected`.
---@param b gpu.Buffer|number[]
---@param i integer
---@param expected number
---@param value number
---@return number old
function gpu.atomic.compare_exchange(b, i, expected, value) end

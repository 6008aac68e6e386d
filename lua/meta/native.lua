---@meta gpu.native
-- What bundled Lua may ask of C: src/lua/planner/native.c.

local native = {}

---@type string changes with any bundled file
native.build_id = ""

---@type gpu.native.Machine
native.machine = nil

---@param path string from the project's root
---@return string text
function native.bundled(path) end

---@param name string a path below kernels/
---@return string text
function native.resource(name) end

---@param path string
---@param limit integer bytes
---@return string? text
---@return string? reason
---@return boolean? too_large
function native.read(path, limit) end

---@param context lightuserdata
---@param key string
---@return string? value
function native.cache_get(context, key) end

---@param context lightuserdata
---@param key string
---@param value string
---@return boolean written
function native.cache_put(context, key, value) end

---@class gpu.native.Source
---@field text string
---@field file string
---@field options string[]
---@field names? string[]
---@field header_names? string[]
---@field header_texts? string[]

---@class gpu.native.Compiled
---@field binary? string
---@field failure? string the compiler's code, when there is no binary
---@field log string
---@field report string as src/backend/backend.h describes it

---@param context lightuserdata
---@param source gpu.native.Source
---@return gpu.native.Compiled
function native.compile(context, source) end

---@param context lightuserdata
---@return string? id of the OpenCL route to the same card
function native.opencl_route(context) end

-- The script's values, for the Lua compiler: src/lua/kernel/script.c. Numbers, booleans and
-- strings come as they are, and anything else as an object.

---@class gpu.native.Device
---@field context lightuserdata
---@field id string
---@field name string
---@field f64 boolean
---@field atomics64 boolean
---@field cpu boolean a real one, not a simulator
---@field takes_offsets boolean a view is passed as its block and an offset
---@field mesa boolean its driver is Rusticl
---@field short_loops boolean as in src/backend/backend.h

---@class gpu.native.Object
---@field kind "table"|"function"|"builtin"|"buffer"|"texture"|"shape"|"other"
---@field handle integer
---@field address integer
---@field length? integer
---@field metatable? integer its address
---@field type? string
---@field rank? integer
---@field strided? boolean as in src/lua/buffer/buffer.h
---@field repeats? boolean
---@field device? gpu.native.Device
---@field problem? string why a buffer cannot be used
---@field form? integer of a texture, as are the next four; see src/lua/texture/object.h
---@field channels? integer
---@field edge? string
---@field linear? boolean
---@field image? boolean its memory is an image
---@field name? string of another type

---@type table<string, integer> the addresses of the functions in src/lua/planner/intrinsics.h
native.intrinsics = {}

---@alias gpu.native.Look fun(values: lightuserdata, handle: integer, detail: any): ...

---@type gpu.native.Look, gpu.native.Look, gpu.native.Look
native.argument, native.field, native.keys = nil, nil, nil
native.survey, native.length = nil, nil

---@type gpu.native.Look, gpu.native.Look, gpu.native.Look
native.metatable, native.upvalue, native.dump = nil, nil, nil

---Drops the objects above a position.
---@type gpu.native.Look
native.forget = nil

---@param own function
---@return integer? address of a C function
function native.address(own) end

---@param context lightuserdata
---@return gpu.native.Device
function native.device(context) end

return native

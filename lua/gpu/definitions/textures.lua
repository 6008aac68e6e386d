---@meta _
-- Textures and OpenGL

---@class gpu
local gpu = {}

---@class (exact) gpu.Device
local device = {}

---Copies a buffer into its device's image memory, where kernels sample it. The buffer is
---`[height][width]`, `[height][width][channels]` or `[depth][height][width][channels]`, with 1 to 4
---channels.
---
---```lua
---local ramp = gpu.texture(gpu.buffer("f32", { { 10, 20 } }), { edge = "clamp" })
---local out = gpu.buffer("f32", 1)
---gpu.kernel(function(i) out[i] = ramp:sample(1, 1.5) end)(1)
---print(out[1]) --> 15.0
---```
---@param b gpu.Buffer of `u8`, `u16`, `f16`, `f32`, `i8`, `i16`, `i32` or `u32`
---@param options? gpu.TextureOptions
---@return gpu.Texture
function gpu.texture(b, options) end

---@param b gpu.Buffer of `u8`, `u16`, `f16`, `f32`, `i8`, `i16`, `i32` or `u32`
---@param options? gpu.TextureOptions
---@return gpu.Texture
function device:texture(b, options) end

---@class (exact) gpu.TextureOptions
---@field filter? "linear"|"nearest" by default `linear`, unless the type samples as integers
---@field edge? "zero"|"clamp"|"mirror"|"wrap" what lies outside; `zero` by default

---An image that kernels sample. A C kernel takes it as an image, a sampler, or a texture or surface
---object.
---@class (exact) gpu.Texture
---@field shape gpu.Shape that of the buffer that made it
---@field type gpu.Type
---@field filter "linear"|"nearest"
---@field edge "zero"|"clamp"|"mirror"|"wrap"
---@field device gpu.Device
local texture = {}

---Inside a kernel, gives one result for each channel. Whole coordinates are the buffer's elements.
---`u8` and `u16` sample as 0 to 1, and the other integer types as integers.
---@param ... number `y, x`, or `z, y, x`
---@return number ...
function texture:sample(...) end

---Replaces all of the texture.
---@param b gpu.Buffer of the texture's type and shape, on any device
---@return gpu.Texture self
function texture:write(b) end

---Copies the texture to a new buffer.
---@return gpu.Buffer
function texture:read() end

---Gives the memory back now. A `<close>` variable does the same.
function texture:free() end

---Sharing with the OpenGL context that is current on this thread. A host's limits forbid it, unless
---they set `allow_gl`.
---@class gpu.gl
gpu.gl = {}

---The device that draws the current context, or `nil` and the reason. Buffers on it reach OpenGL
---without leaving the card, if its driver can share.
---@return gpu.Device?
---@return string? reason
function gpu.gl.device() end

---Level 0 of one of OpenGL's textures. Its shape is `[height][width][channels]`, after the depth if
---it has one.
---@param name? integer by default the 2D texture that is bound
---@return gpu.Shared
function gpu.gl.texture(name) end

---The start of one of OpenGL's buffers, as elements of this type and shape.
---@param name integer
---@param type gpu.Type
---@param n integer|gpu.Shape
---@param ... integer
---@return gpu.Shared
function gpu.gl.buffer(name, type, n, ...) end

---A texture or a buffer of OpenGL's. Its copies are in order with the OpenGL calls around them.
---@class (exact) gpu.Shared
---@field shape gpu.Shape
---@field type gpu.Type
---@field direct boolean whether the last copy stayed on the card
---@field reason? string why it did not
local shared = {}

---Copies a buffer into the object. Row 1 is OpenGL's row 0.
---@param b gpu.Buffer of the object's type and shape, on any device
---@return gpu.Shared self
function shared:write(b) end

---Copies the object to a new buffer.
---@param target? gpu.Device by default that of the last write, or else the default device
---@return gpu.Buffer
function shared:read(target) end

---Releases what the module keeps for the object, which itself stays the host's.
function shared:free() end

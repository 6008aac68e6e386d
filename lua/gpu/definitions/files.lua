---@meta _
-- Files

---@class gpu
local gpu = {}

---@class (exact) gpu.Device
local device = {}

---@class (exact) gpu.Buffer
local buffer = {}

---Reads a `.npy`, PNG or JPEG file as a buffer, and a `.npz` or `.safetensors` file as a table of
---buffers by name. A picture is `[height][width][channels]` of `u8` or `u16`. Editors take the
---result for a buffer, so cast a table with `@as` to `table<string, gpu.Buffer>`.
---@param path string
---@return gpu.Buffer?
---@return string? reason
function gpu.load(path) end

---@param path string
---@return gpu.Buffer?
---@return string? reason
function device:load(path) end

---As `gpu.load`, from the bytes of a file.
---
---```lua
---print(gpu.decode(gpu.buffer("u8", 2, 3):encode "png").shape) --> {2, 3, 1}
---```
---@param bytes string
---@return gpu.Buffer?
---@return string? reason
function gpu.decode(bytes) end

---@param bytes string
---@return gpu.Buffer?
---@return string? reason
function device:decode(bytes) end

---Writes buffers by name to a `.npz` or `.safetensors` file. One buffer is saved as by `b:save`.
---
---```lua
---assert(gpu.save("weights.safetensors", { bias = gpu.buffer("f32", { 1, 2 }) }))
---print(gpu.load("weights.safetensors").bias) --> f32[2] on cuda:0 {1.0, 2.0}
---```
---@param path string
---@param buffers table<string, gpu.Buffer>|gpu.Buffer
---@param options? { quality?: integer }
---@return true?
---@return string? reason
function gpu.save(path, buffers, options) end

---Writes a `.npy`, `.png` or `.jpg` file, by the path's extension. A failure leaves the old file
---whole.
---@param path string
---@param options? { quality?: integer } that of a JPEG is from 1 to 100, and 90 by default
---@return true?
---@return string? reason
function buffer:save(path, options) end

---The bytes that `b:save` would write.
---@param format "npy"|"png"|"jpg"|"jpeg"
---@param options? { quality?: integer }
---@return string
function buffer:encode(format, options) end

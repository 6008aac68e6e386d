---@meta _
-- Fourier transforms and pictures

---@class (exact) gpu.Buffer
local buffer = {}

---The Fourier transform over the given dimensions, by default the last. The option `length` first
---cuts the last of those, or pads it with zeros.
---
---```lua
---local spectrum = gpu.buffer("f32", { 1, 2, 3, 4 }):fft()
---print(spectrum:real()) --> f32[4] on cuda:0 {10.0, -2.0, -2.0, -2.0}
---```
---@param ... integer|{ length?: integer }
---@return gpu.Buffer
function buffer:fft(...) end

---The inverse of `fft`, with the same arguments. It divides by the number of points.
---
---```lua
---print(gpu.buffer("f32", { 3, 1 }):ifft():real()) --> f32[2] on cuda:0 {2.0, 1.0}
---```
---@param ... integer|{ length?: integer }
---@return gpu.Buffer
function buffer:ifft(...) end

---As `fft`, for real numbers. Of the `n` results along the last given dimension it keeps the first
---`n // 2 + 1`, since the others are their conjugates.
---
---```lua
---print(gpu.buffer("f32", 4, 6):rfft(1, 2).shape) --> {4, 4}
---```
---@param ... integer|{ length?: integer }
---@return gpu.Buffer
function buffer:rfft(...) end

---The inverse of `rfft`. `length` is that of the result along the last given dimension. It must be
---given if it is odd.
---
---```lua
---print(gpu.buffer("f32", 7):rfft():irfft({ length = 7 }).shape) --> {7}
---```
---@param ... integer|{ length?: integer }
---@return gpu.Buffer
function buffer:irfft(...) end

---Convolves the first dimensions with the weights, as `scipy.signal.convolve`, and gives floats.
---`size` is `"same"` (the default), `"valid"` or `"full"`. `edge` says what lies outside, as
---for `pad`.
---
---```lua
---print(gpu.buffer("u8", { 1, 2, 3 }):convolve { 1, 1, 1 }) --> f32[3] on cuda:0 {3.0, 6.0, 5.0}
---```
---@param weights gpu.Buffer|table
---@param options? { size?: "same"|"valid"|"full", edge?: "zero"|"clamp"|"mirror"|"wrap" }
---@return gpu.Buffer
function buffer:convolve(weights, options) end

---Resamples the first two dimensions as Pillow does, and keeps the type.
---
---```lua
---print(gpu.buffer("u8", { { 0, 100 } }):resize(1, 4)[1]) --> u8[4] on cuda:0 {0, 25, 75, 100}
---```
---@param height integer
---@param width integer
---@param filter? "linear"|"nearest"|"cubic" the first by default
---@return gpu.Buffer
function buffer:resize(height, width, filter) end

---Draws in the terminal, to fit it: a picture, a matrix as a heat map, or a vector as a plot.
function buffer:show() end

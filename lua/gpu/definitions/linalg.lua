---@meta _
-- Linear algebra

---@class gpu
local gpu = {}

---Solvers and decompositions of real or complex matrices, which are the last two dimensions. Those
---before them are a batch. They need cuSOLVER on CUDA, and else LAPACK.
---@class gpu.linalg
gpu.linalg = {}

---The `x` for which `a:matmul(x)` is `b`, a vector or matrices. A singular `a` raises, by the next
---wait.
---
---```lua
---local a = gpu.buffer("f32", { { 2, 0 }, { 1, 4 } })
---print(gpu.linalg.solve(a, gpu.buffer("f32", { 2, 9 }))) --> f32[2] on cuda:0 {1.0, 2.0}
---```
---@param a gpu.Buffer
---@param b gpu.Buffer
---@return gpu.Buffer x
function gpu.linalg.solve(a, b) end

---The `x` for which `a:matmul(x)` is nearest to `b`, and of several the shortest. `a` may have any
---shape and rank.
---
---```lua
---print(gpu.linalg.lstsq(gpu.normal("f32", 9, 2), gpu.normal("f32", 9)).shape) --> {2}
---```
---@param a gpu.Buffer
---@param b gpu.Buffer
---@return gpu.Buffer x
function gpu.linalg.lstsq(a, b) end

---The inverse. A singular matrix raises, by the next wait.
---
---```lua
---print(gpu.linalg.inv(gpu.eye("f32", 2) * 4)[1][1]) --> 0.25
---```
---@param a gpu.Buffer
---@return gpu.Buffer
function gpu.linalg.inv(a) end

---The determinant: a Lua value for one matrix, and a buffer for a batch.
---
---```lua
---print(gpu.linalg.det(gpu.buffer("f32", { { 0, 2 }, { 4, 1 } }))) --> -8.0
---```
---@param a gpu.Buffer
---@return any
function gpu.linalg.det(a) end

---The lower triangle whose product with its conjugate transpose is `a`. It reads only the lower
---triangle. A matrix that is not positive definite raises, by the next wait.
---
---```lua
---local a = gpu.buffer("f32", { { 4, 2 }, { 2, 5 } })
---print(gpu.linalg.cholesky(a)[2]) --> f32[2] on cuda:0 {1.0, 2.0}
---```
---@param a gpu.Buffer
---@return gpu.Buffer
function gpu.linalg.cholesky(a) end

---Orthonormal columns and an upper triangle whose product is `a`, in the reduced sizes.
---
---```lua
---local q, r = gpu.linalg.qr(gpu.normal("f32", 5, 3))
---print(q.shape, r.shape) --> {5, 3}  {3, 3}
---```
---@param a gpu.Buffer
---@return gpu.Buffer q
---@return gpu.Buffer r
function gpu.linalg.qr(a) end

---The ascending eigenvalues of a symmetric or Hermitian matrix, and its eigenvectors as columns.
---It reads only the lower triangle.
---
---```lua
---local values = gpu.linalg.eigh(gpu.buffer("f32", { { 3, 0 }, { 0, 1 } }))
---print(values) --> f32[2] on cuda:0 {1.0, 3.0}
---```
---@param a gpu.Buffer
---@return gpu.Buffer values
---@return gpu.Buffer vectors
function gpu.linalg.eigh(a) end

---The singular value decomposition, in the reduced sizes and with `s` descending.
---`a` is `(u * s:unsqueeze(-2)):matmul(vh)`.
---
---```lua
---local u, s, vh = gpu.linalg.svd(gpu.normal("f32", 5, 3))
---print(u.shape, s.shape, vh.shape) --> {5, 3}  {3}  {3, 3}
---```
---@param a gpu.Buffer
---@return gpu.Buffer u
---@return gpu.Buffer s
---@return gpu.Buffer vh
function gpu.linalg.svd(a) end

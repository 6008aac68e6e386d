---@meta _
-- Several machines

---@class gpu
local gpu = {}

---Joins the job that `mpirun` or `srun` started, and waits for its other ranks. Without one it
---gives a cluster of one, and needs no MPI.
---
---```lua
---local c = gpu.cluster()
---print(c.rank, c.size) --> 1 1
---```
---@return gpu.Cluster
function gpu.cluster() end

---The processes of a job, as one of them sees it.
---@class (exact) gpu.Cluster
---@field rank integer This process, from 1.
---@field size integer How many there are.
---@field device gpu.Device This rank's, which is also the default unless another was chosen.
---@field transport "none"|"mpi"|"nccl"|"rccl" What carries the buffers.
local cluster = {}

---The part of `1..n` that is this rank's. The parts differ in length by 1 at most.
---
---```lua
---print(gpu.cluster():share(10)) --> 1 10
---```
---@param n integer
---@return integer first
---@return integer last
function cluster:share(n) end

---Combines the values of all ranks, element by element. Buffers and tables are changed in place.
---
---```lua
---local totals = gpu.cluster():reduce { count = 3, sums = gpu.buffer("f32", { 1, 2 }) }
---print(totals.count, totals.sums[2]) --> 3 2.0
---```
---@generic T: number|gpu.Buffer|table
---@param x T
---@param how? "sum"|"mean"|"min"|"max"
---@return T
function cluster:reduce(x, how) end

---Gives all ranks the values of `root`, by default rank 1. Buffers and tables are changed in place.
---
---```lua
---print(gpu.cluster():broadcast(7)) --> 7
---```
---@generic T: number|gpu.Buffer|table
---@param x T
---@param root? integer
---@return T
function cluster:broadcast(x, root) end

---A new buffer with every rank's rows, in order of rank. Their numbers may differ.
---
---```lua
---print(gpu.cluster():gather(gpu.buffer("i32", 2, 3)).shape) --> {2, 3}
---```
---@param b gpu.Buffer
---@return gpu.Buffer
function cluster:gather(b) end

---Sends `out` to the rank `to`, and receives `into` from the rank `from`. A `nil` rank skips its
---half. Only the ranks that are named take part.
---
---```lua
---local c, into = gpu.cluster(), gpu.buffer("i32", 1)
---print(c:exchange(gpu.buffer("i32", { 5 }), c.rank, into, c.rank)[1]) --> 5
---```
---@param out? gpu.Buffer
---@param to? integer
---@param into? gpu.Buffer
---@param from? integer
---@return gpu.Buffer? into
function cluster:exchange(out, to, into, from) end

---Waits for this rank's device, and then for all ranks.
function cluster:barrier() end

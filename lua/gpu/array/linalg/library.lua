-- Has a task of linear algebra done: by the vendor's library, and without that by LAPACK.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local tasks = require "gpu.array.tasks"
local types = require "gpu.array.types"

local discard, new, quotient = primitives.discard, primitives.new, primitives.quotient

local library = {}

-- The most rows of matrices that cuBLAS and cuSOLVER do faster together than one by one.
local MOST_LISTED = 256
local LISTED = { lu = true, lu_solve = true, cholesky = true }

---What it means when a task fails, and the tag by which the status record tells it from the others.
local FAILURES = {
  lu = { "the matrix is singular; lstsq takes one that is", 1 },
  cholesky = { "the matrix is not positive definite", 2 },
  eigh = { "eigh did not converge", 3 },
  svd = { "svd did not converge", 4 },
}
local SITES = 16777216 -- of one tag, as in src/core/stream/status.c

-- Our own kernels take the QR factors of many small matrices, which cuSOLVER does one by one.
local LEAST_OWN, MOST_OWN_ELEMENTS, MOST_OWN_COLUMNS = 8, 4096, 256
-- They also take eigh and svd up to this side, where cuSOLVER's batches are slower, and their
-- eigenvectors can be far from orthogonal. An item needs local memory for so many elements.
local MOST_OWN_SIDE, JACOBI_ELEMENTS = 32, { eigh = 12, svd = 18 }
local MOST_DECLARED = 49152 -- bytes of local arrays that CUDA lets a kernel have

---Launches a kernel of kernels/tuned/linalg.cl, or of another `file`. With a `kind` of task,
---the kernel reports that task's failure.
---@param device gpu.array.Device
---@param name string
---@param about { element?: string, file?: string, kind?: string }
---@param count integer of items
---@param ... gpu.Buffer|integer|integer[]
function library.launch(device, name, about, count, ...)
  local key = "linalg " .. name .. (about.element or "") .. (about.kind or "")
  local failure = FAILURES[about.kind]
  local program = device.programs[key]
    or devices.open(device, key, {
      engine = "plain",
      name = "linalg",
      kernels = { name },
      files = { "lua/status.cl", "tuned/parts.cl", "tuned/linalg.cl", about.file },
      operands = {},
      computed = types.real[about.element] or about.element,
      defines = {
        PARTS = types.real[about.element] and 2 or 1,
        TAG = failure and failure[2] * SITES,
      },
      failure = failure and failure[1],
      tag = failure and failure[2] * SITES,
    })
  primitives.launch(program[name], devices.divide_up(count, device.group), ...)
end

---@param device gpu.array.Device
---@param task gpu.array.Task
---@return integer? bytes of work space, if the vendor's library takes the task
---@return string? reason why not
---@return string? level to log that at
function library.measure(device, task)
  if device.has_solvers then
    return primitives.measure_task(device.context, task)
  end
  return nil, "its backend has no solver"
end

---@param device gpu.array.Device
---@param task gpu.array.Task
---@param operands gpu.array.Operands
---@param bytes integer
---@return gpu.Buffer info
function library.queue(device, task, operands, bytes)
  local count, a, b = task.count, operands.a, operands.b or operands.a
  operands.info = new(device.context, "i32", count)
  if LISTED[task.kind] and count > 1 and (task[1] <= MOST_LISTED or task[1] <= 16 * count) then
    operands.addresses = new(device.context, "u64", 2 * count)
    local a_bytes, b_bytes = quotient(a.bytes, count), quotient(b.bytes, count)
    library.launch(device, "list", {}, count, operands.addresses, a, b, count, a_bytes, b_bytes)
  end
  local reason = tasks.queue(task, operands, bytes)
  if operands.addresses then
    discard(operands.addresses)
  end
  return not reason and operands.info or primitives.refuse(nil, "gpu: driver error: " .. reason)
end

---@param device gpu.array.Device
---@param task gpu.array.Task
---@return string? file of our own kernel, if that suits the task
---@return integer? shift each matrix takes 2^shift items
function library.find_own(device, task)
  local kind, m, n = task.kind, task[1], task[2]
  if device.group == 1 then
    return nil
  elseif JACOBI_ELEMENTS[kind] and m <= MOST_OWN_SIDE then
    local bytes = device.group * JACOBI_ELEMENTS[kind] * types.size[task.type]
    return bytes <= math.min(device.shared_memory, MOST_DECLARED) and "tuned/jacobi.cl" or nil,
      2 * devices.shift_for(devices.divide_up(m, 2))
  elseif (kind == "qr" or kind == "qr_expand") and task.count >= LEAST_OWN then
    return m * n <= MOST_OWN_ELEMENTS and n <= MOST_OWN_COLUMNS and "tuned/householder.cl" or nil,
      devices.shift_for(n)
  end
end

---@param device gpu.array.Device
---@param task gpu.array.Task
---@param operands gpu.array.Operands
---@return boolean whether our own kernels have taken it
local function try_own(device, task, operands)
  local kind, count, file, shift = task.kind, task.count, library.find_own(device, task)
  if not file then
    return false
  end
  local about = { element = task.type, file = file, kind = FAILURES[kind] and kind }
  local arguments = { operands.a, operands.values, operands.b, operands.c }
  table.insert(arguments, { count, task[1], task[2], shift })
  library.launch(device, kind, about, count * math.floor(2 ^ shift), table.unpack(arguments))
  return true
end

---@param task gpu.array.Task
---@param operands gpu.array.Operands whole buffers
---@param may_fail? boolean it is no error if the task fails on a matrix
function library.run(task, operands, may_fail)
  local device, count = devices.of(operands.a), task.count
  if try_own(device, task, operands) then
    return
  end
  local failure = not may_fail and FAILURES[task.kind]
  local bytes, reason = library.measure(device, task)
  if bytes then
    local info = library.queue(device, task, operands, bytes)
    if failure then
      library.launch(device, "verify", { kind = task.kind }, count, info, count)
    end
    return discard(info)
  end
  if operands.a.device.type ~= "cpu" then
    local advice = " runs on the CPU, and copies its matrices there and back: "
    tasks.log("warning", "gpu.linalg for " .. device.id .. advice .. reason)
  end
  local failed = primitives.solve_on_cpu(task, operands)
  if failed and failure then
    local which = count > 1 and " (matrix " .. failed .. " of " .. count .. ")" or ""
    primitives.refuse(nil, "gpu: kernel error: " .. failure[1] .. which)
  end
end

return library

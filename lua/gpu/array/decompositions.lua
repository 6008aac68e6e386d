-- cholesky, qr, eigh and svd of gpu.linalg.

local library = require "gpu.array.linalg.library"
local matrices = require "gpu.array.linalg.matrices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local linalg, refuse = primitives.linalg, primitives.refuse
local finish, release, turned = matrices.finish, matrices.release, matrices.turned

local MOST_SIDE = 20000 -- for eigh and svd, whose work space LAPACK counts in 32 bits
local MOST_SMALL = 32 -- rows that cuSOLVER's svd takes in a batch

---@param element string
---@return string type of its real part
local function real_of(element)
  return types.real[element] or element
end

---@param columns gpu.Buffer a temporary in column-major order
---@param method "tril"|"triu"
---@param element string
---@param rows? integer
---@return gpu.Buffer triangle
local function triangle_of(columns, method, element, rows)
  local shape, strides = primitives.layout(columns)
  local d = #shape
  shape[d - 1], shape[d], strides[d - 1], strides[d] = rows or shape[d], shape[d - 1], 1, shape[d]
  local view = primitives.view(columns, shape, strides)
  local triangle = view[method](view)
  view:free()
  return finish(triangle, element)
end

function linalg.cholesky(...)
  local a, batch = matrices.check(true, ...)
  primitives.check_no_more("the factor is the lower one; t() gives the other", true, 2, ...)
  if a.count == 0 then
    return a:convert(batch.result)
  end
  local columns = turned(a, batch.element)
  library.run(matrices.task(batch, "cholesky"), { a = columns })
  local factor = triangle_of(columns, "tril", batch.result)
  release(columns)
  return factor
end

function linalg.qr(...)
  local a, batch = matrices.check(false, ...)
  primitives.check_no_more("the factors have the reduced sizes", false, 2, ...)
  local m, n, k, result = batch.m, batch.n, math.min(batch.m, batch.n), batch.result
  if a.count == 0 then
    return matrices.new(batch, result, m, k), matrices.new(batch, result, k, n)
  end
  local columns, factors = turned(a, batch.element), matrices.new(batch, batch.element, k)
  library.run(matrices.task(batch, "qr"), { a = columns, values = factors })
  local r = triangle_of(columns, "triu", result, k)
  library.run(matrices.task(batch, "qr_expand"), { a = columns, values = factors })
  local q = turned(columns, result, k, m)
  release(columns, factors)
  return q, r
end

---@param batch gpu.array.Batch
local function check_side(batch)
  if math.min(batch.m, batch.n) > MOST_SIDE then
    refuse(1, "a matrix whose sides are both above " .. MOST_SIDE .. " is past the limit")
  end
end

---@param columns gpu.Buffer
---@return gpu.Buffer columns
local function check_finite(columns)
  if not matrices.is_finite(columns) then
    release(columns)
    refuse(1, "the matrix has a NaN or an infinity, so its decomposition cannot converge")
  end
  return columns
end

function linalg.eigh(...)
  local a, batch = matrices.check(true, ...)
  primitives.check_no_more("eigh reads the lower triangle", false, 2, ...)
  check_side(batch)
  local values = matrices.new(batch, real_of(batch.element), batch.n)
  if a.count == 0 then
    return finish(values, real_of(batch.result)), a:convert(batch.result)
  end
  local view = a:t()
  local columns = finish(view:triu(), batch.element)
  view:free()
  check_finite(columns)
  library.run(matrices.task(batch, "eigh"), { a = columns, values = values })
  local vectors = turned(columns, batch.result)
  release(columns)
  return finish(values, real_of(batch.result)), vectors
end

---Rounding in many rotations changes the length of each column of V, and its singular value too.
---@param values gpu.Buffer
---@param v gpu.Buffer in column-major order
local function remove_drift(values, v)
  local lengths = v:norm(2, -1)
  local units, exact = v / lengths, values / lengths:squeeze(-1)
  v:write(units)
  values:write(exact):sort(-1, { descending = true })
  release(lengths, units, exact)
end

---The vendor's Jacobi method, which is its faster one, but may not converge.
---@param batch gpu.array.Batch
---@param make_columns fun(): gpu.Buffer
---@param values gpu.Buffer
---@return gpu.Buffer? u in column-major order, and perhaps with more columns than it needs
---@return gpu.Buffer? vh in row-major order
local function try_jacobi(batch, make_columns, values)
  local is_small = batch.m <= MOST_SMALL
  local task = matrices.task(batch, is_small and "small_jacobi" or "jacobi")
  local bytes = not library.find_own(batch.device, matrices.task(batch, "svd"))
    and library.measure(batch.device, task)
  if not bytes then
    return nil
  end
  local columns, v = make_columns(), matrices.new(batch, batch.element, batch.n, batch.n)
  local u = matrices.new(batch, batch.element, is_small and batch.m or batch.n, batch.m)
  local info =
    library.queue(batch.device, task, { a = columns, b = u, c = v, values = values }, bytes)
  local failed = batch.count == 1 and primitives.read_last(info) ~= 0
    or batch.count > 1 and info:any()
  release(columns, info)
  if failed then
    release(u, v)
    return nil
  elseif not is_small then
    remove_drift(values, v)
  end
  local vh = types.real[batch.element] and v:conj() or v
  release(vh ~= v and v or nil)
  return u, vh
end

---@param batch gpu.array.Batch
---@param make_columns fun(): gpu.Buffer
---@param values gpu.Buffer
---@return gpu.Buffer u in column-major order
---@return gpu.Buffer vh in row-major order
local function decompose(batch, make_columns, values)
  local columns, u = make_columns(), matrices.new(batch, batch.element, batch.n, batch.m)
  local right = matrices.new(batch, batch.element, batch.n, batch.n)
  library.run(matrices.task(batch, "svd"), { a = columns, b = u, c = right, values = values })
  local vh = turned(right, batch.element)
  release(columns, right)
  return u, vh
end

function linalg.svd(...)
  local a, batch = matrices.check(false, ...)
  primitives.check_no_more("the factors have the reduced sizes", true, 2, ...)
  check_side(batch)
  local m, n, k, result = batch.m, batch.n, math.min(batch.m, batch.n), batch.result
  if a.count == 0 then
    local values = matrices.new(batch, real_of(result), k)
    return matrices.new(batch, result, m, k), values, matrices.new(batch, result, k, n)
  end
  -- The libraries want tall matrices. In column-major order, a wide one is already its transpose.
  local function make_columns()
    return check_finite(m < n and a:convert(batch.element) or turned(a, batch.element))
  end
  batch.m, batch.n = math.max(m, n), k
  local values = matrices.new(batch, real_of(batch.element), k)
  local left, right = try_jacobi(batch, make_columns, values)
  if not (left and right) then
    left, right = decompose(batch, make_columns, values)
  end
  values = finish(values, real_of(result))
  if m >= n then
    local u = turned(left, result, k)
    release(left)
    return u, values, finish(right, result)
  end
  local shape, strides = primitives.layout(left)
  shape[#shape - 1] = k
  local u, vh = turned(right, result), primitives.view(left, shape, strides):convert(result)
  release(left, right)
  return u, values, vh
end

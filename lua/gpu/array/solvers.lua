-- solve, inv, det and lstsq of gpu.linalg.

local check = require "gpu.array.check"
local library = require "gpu.array.linalg.library"
local matrices = require "gpu.array.linalg.matrices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"
local views = require "gpu.array.views"

require "gpu.array.decompositions"

local linalg = primitives.linalg
local finish, release, turned = matrices.finish, matrices.release, matrices.turned

local solvers = {}

---@param buffer gpu.Buffer
---@param shape integer[] that it broadcasts to
---@return gpu.Buffer view
local function spread(buffer, shape)
  return buffer:expand(table.unpack(shape))
end

---Checks `a` and a right side, whose batches broadcast.
---@param is_square boolean
---@param ... any
---@return gpu.Buffer a
---@return gpu.Buffer b a view with a last dimension for its columns, and the whole batch
---@return gpu.array.Batch batch of the two together
---@return integer[] shape of the solution
local function check_system(is_square, ...)
  local a, batch = matrices.check(is_square, ...)
  local b = check.beside(a, 2, ...)
  primitives.check_no_more("the solution is a new buffer", true, 3, ...)
  local lengths, own = primitives.layout(b), batch.shape
  local columns = lengths[2] and table.remove(lengths)
  if table.remove(lengths) ~= batch.m then
    local advice = "; a batch of vectors needs a last dimension of 1, from unsqueeze(-1)"
    check.mismatch(2, a, b, "they must have as many rows" .. (columns and advice or ""))
  end
  local shape, rank = {}, math.max(#own, #lengths)
  for d = 1, rank do
    local first, second = own[d - rank + #own] or 1, lengths[d - rank + #lengths] or 1
    if first ~= second and first ~= 1 and second ~= 1 then
      check.mismatch(2, a, b, "the dimensions before the last two must be equal or 1")
    end
    shape[d] = first == 1 and second or first
  end
  batch.result = types.as_float(types.common(a.type, b.type) or "f64")
  batch.shape, batch.count, batch.element = shape, views.count(shape), types.computed[batch.result]
  matrices.check_size(2, math.max(batch.m, batch.n), columns or 1)
  primitives.check_steps(batch.count * 1.0 * batch.m * batch.n * (columns or 1))
  b = spread(columns and b or b:unsqueeze(2), matrices.shape(batch, batch.m, columns or 1))
  return a, b, batch, matrices.shape(batch, batch.n, columns)
end

---@param batch gpu.array.Batch
---@param columns gpu.Buffer the matrices, which become their factors
---@param may_fail? boolean a singular matrix is no error
---@return gpu.Buffer pivots
local function factor(batch, columns, may_fail)
  local pivots = matrices.new(batch, "i32", batch.n)
  library.run(matrices.task(batch, "lu"), { a = columns, values = pivots }, may_fail)
  return pivots
end

---Replaces the right sides with the solutions, and lets go of the matrices.
---@param batch gpu.array.Batch
---@param columns gpu.Buffer
---@param sides gpu.Buffer
local function solve_in_place(batch, columns, sides)
  local pivots = factor(batch, columns)
  local width = primitives.quotient(sides.count, batch.count * batch.n)
  library.run(matrices.task(batch, "lu_solve", width), { a = columns, b = sides, values = pivots })
  release(columns, pivots)
end

---@param a gpu.Buffer
---@param b gpu.Buffer
---@param batch gpu.array.Batch
---@param shape integer[]
---@return gpu.Buffer
local function solve(a, b, batch, shape)
  local n, width = batch.n, b.shape[#b.shape]
  local sides = primitives.new(
    batch.device.context,
    batch.element,
    width == 1 and shape or matrices.shape(batch, width, n)
  )
  local view = b:t()
  if b.type == batch.element then
    primitives.copy(sides, view)
  else
    local converted = view:convert(batch.element)
    primitives.copy(sides, converted)
    release(converted)
  end
  view:free()
  -- With one matrix, the right sides of the whole batch are only more columns.
  if a.count == n * n and sides.count < 2 ^ 31 then
    batch.shape, batch.count = {}, 1
  else
    a = spread(a, matrices.shape(batch, n, n))
  end
  solve_in_place(batch, turned(a, batch.element), sides)
  if width == 1 then
    return finish(sides, batch.result)
  end
  local solution = turned(sides, batch.result)
  release(sides)
  return solution
end

function linalg.solve(...)
  local a, b, batch, shape = check_system(true, ...)
  local solution = b.count > 0 and solve(a, b, batch, shape)
  b:free()
  return solution or primitives.new(batch.device.context, batch.result, shape)
end

function linalg.inv(...)
  local a, batch = matrices.check(true, ...)
  primitives.check_no_more("the inverse is a new buffer", true, 2, ...)
  if a.count == 0 then
    return a:convert(batch.result)
  end
  -- The library sees the transposes, and the inverse of those is the transposed inverse.
  local columns, result = a:convert(batch.element), matrices.identities(batch, batch.n)
  solve_in_place(batch, columns, result)
  return finish(result, batch.result)
end

---@param ... any the arguments of `det`
---@return gpu.Buffer determinants in the type that is computed in; one element for one matrix
---@return gpu.array.Batch
function solvers.determinants(...)
  local a, batch = matrices.check(true, ...)
  primitives.check_no_more("det takes only the matrices", true, 2, ...)
  local result =
    primitives.new(batch.device.context, batch.element, batch.shape[1] and batch.shape or 1)
  if a.count == 0 then
    return result:fill(1), batch
  end
  local columns, count = a:convert(batch.element), batch.count
  local pivots, about = factor(batch, columns, true), { element = batch.element }
  library.launch(batch.device, "determinant", about, count, result, columns, pivots, count, batch.n)
  release(columns, pivots)
  return result, batch
end

function linalg.det(...)
  local result, batch = solvers.determinants(...)
  if batch.shape[1] then
    return finish(result, batch.result)
  end
  local value = primitives.read_last(result)
  release(result)
  return value
end

---@param buffer gpu.Buffer
---@return gpu.Buffer adjoint
local function adjoint(buffer)
  return (types.real[buffer.type] and buffer:conj() or buffer):t()
end

---@param a gpu.Buffer
---@param b gpu.Buffer
---@param tolerance number below this share of the largest, a singular value counts as 0
---@return gpu.Buffer solution the shortest of the best
local function fit_by_svd(a, b, tolerance)
  local u, s, vh = linalg.svd(a)
  local kept = s:gt(s:max(-1) * tolerance):convert(s.type)
  local weights = (kept / (s * kept + (1 - kept))):unsqueeze(-1)
  return adjoint(vh):matmul(adjoint(u):matmul(b) * weights)
end

---An upper triangle is its own LU factors, with no rows exchanged.
---@param r gpu.Buffer
---@param sides gpu.Buffer
---@param batch gpu.array.Batch
---@return gpu.Buffer solution
local function solve_triangle(r, sides, batch)
  local n, element = batch.n, batch.element
  local pivots = spread(r.device:range("i32", 1, n), matrices.shape(batch, n)):clone()
  local task = matrices.task(batch, "lu_solve", sides.shape[#sides.shape])
  task[1] = n
  local operands = { a = turned(r, element), b = turned(sides, element), values = pivots }
  library.run(task, operands)
  release(operands.a, pivots)
  return operands.b:t()
end

---The QR factors of [a b] hold a square system with the same solution.
---@param a gpu.Buffer tall matrices
---@param b gpu.Buffer
---@param batch gpu.array.Batch
---@param tolerance number
---@return gpu.Buffer solution
local function fit_by_qr(a, b, batch, tolerance)
  local m, n, width = batch.m, batch.n, b.shape[#b.shape]
  local columns = matrices.new(batch, batch.element, n + width, m)
  local function part(skipped, rows, length)
    local shape, strides = primitives.layout(columns)
    shape[#shape - 1], shape[#shape] = rows, length
    return primitives.view(columns, shape, strides, skipped * m):t()
  end
  part(0, n, m):write(spread(a, matrices.shape(batch, m, n)))
  part(n, width, m):write(b)
  local task = matrices.task(batch, "qr")
  task[2] = n + width
  local factors = matrices.new(batch, batch.element, math.min(m, n + width))
  library.run(task, { a = columns, values = factors })
  local r, sides = part(0, n, n):triu(), part(n, width, n):clone()
  release(columns, factors)
  -- Without pivoting the diagonal only hints at the rank, so the margin is wide.
  local sizes = r:diagonal():abs()
  if sizes:gt(sizes:max(-1) * math.sqrt(tolerance)):all() then
    return solve_triangle(r, sides, batch)
  end
  return fit_by_svd(r, sides, tolerance)
end

function linalg.lstsq(...)
  local a, b, batch, shape = check_system(false, ...)
  local m, n, width, element = batch.m, batch.n, b.shape[#b.shape], batch.element
  local result = primitives.new(batch.device.context, element, shape)
  if a.count == 0 or b.count == 0 then
    return finish(result:fill(0), batch.result)
  end
  a, b =
    a.type == element and a or a:convert(element), b.type == element and b or b:convert(element)
  -- For f64 this is NumPy's rule. In f32 that would cut most values of a very tall matrix.
  local is_wide = (types.real[element] or element) == "f64"
  local tolerance = is_wide and 2 ^ -52 * math.max(m, n)
    or 2 ^ -23 * math.max(math.min(m, n), math.sqrt(math.max(m, n)))
  local suits_qr = m >= n
    and width <= 4 * n + 32
    and m * (n + width) < 2 ^ 31
    and a.count == batch.count * m * n
  primitives.copy(
    result,
    suits_qr and fit_by_qr(a, b, batch, tolerance) or fit_by_svd(a, b, tolerance)
  )
  return finish(result, batch.result)
end

return solvers

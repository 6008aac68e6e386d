-- The derivatives of reductions and scans.

local lines = require "gpu.array.grad.lines"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"

local chain, reduction, widened = tools.chain, lines.listener, tools.widened

---@type table<string, gpu.array.Listener>
local listeners = {}

---@param buffer gpu.Buffer
---@param d integer
---@param by integer places later, or if negative, earlier
---@param value number for the places that this leaves
---@return gpu.Buffer
local function shifted(buffer, d, by, value)
  local padded = tools.padded(buffer, d, math.max(by, 0), math.max(-by, 0), value)
  return tools.part(padded, d, math.max(-by, 0), buffer.shape[d])
end

listeners.sum = reduction(2, function()
  return function(slope)
    return slope
  end
end)

listeners.mean = reduction(2, function(_, call)
  return function(slope)
    return widened(slope) / call.length
  end
end)

listeners.dot = reduction(3, function(keep, _, _, _, other)
  local get = keep(other)
  return function(slope)
    return chain(slope, get())
  end
end)

-- Dividing the product by each element would fail at a zero.
listeners.prod = reduction(2, function(keep, call, _, a)
  local get = keep(a)
  return function(slope)
    local rows, undo = lines.as_rows(call, widened(get()))
    local before = shifted(rows, 2, 1, 1):cumprod(2)
    local after = shifted(rows:flip(2), 2, 1, 1):cumprod(2):flip(2)
    return chain(slope, undo(chain(before, after)))
  end
end)

---@param call gpu.array.Reduced
---@param slope gpu.Buffer
---@param values gpu.Buffer
---@param extreme gpu.Buffer
---@return gpu.Buffer slope shared equally by the values that are the extreme
local function shared(call, slope, values, extreme)
  local found = values:eq(extreme):bor(values:isnan())
  return tools.where(found, widened(slope) / found:sum(table.unpack(call.list)), 0)
end

listeners.max = reduction(2, function(keep, call, y, a)
  local values, extreme = keep(a), keep(y)
  return function(slope)
    return shared(call, slope, values(), extreme())
  end
end)
listeners.min = listeners.max

listeners.norm = reduction(3, function(keep, call, y, a)
  local values, norm = keep(a), keep(y)
  return function(slope)
    if call.detail == 1 then
      return chain(slope, values():sign())
    elseif call.detail == math.huge then
      return chain(shared(call, slope, values():abs(), norm()), values():sign())
    end
    return chain(chain(slope, 1 / widened(norm())), values())
  end
end)

for name, is_root in next, { var = false, std = true } do
  listeners[name] = reduction(2, function(keep, call, y, a)
    local values, root = keep(a), keep(is_root and y)
    return function(slope)
      local x, scale = widened(values()), 1 / math.max(call.length - call.options.correction, 0)
      local factor = is_root and scale / widened(root()) or 2 * scale
      return chain(chain(slope, factor), x - x:mean(table.unpack(call.list)))
    end
  end, { correction = 0 })
end

-- The result may have too few digits to subtract, if it is large.
listeners.logsumexp = reduction(2, function(keep, call, _, a)
  local get = keep(a)
  return function(slope)
    if not call.list[2] then
      return chain(slope, widened(get()):softmax(call.list[1]))
    end
    local rows, undo = lines.as_rows(call, widened(get()))
    return chain(slope, undo(rows:softmax()))
  end
end)

function listeners.softmax(tape, operation, ...)
  local result = operation(...)
  local d = tools.dimension(result, select(2, ...), -1)
  return tapes.add(tape, result, { ... }, function()
    local get = tapes.keep(tape, result)
    return function(slope)
      local weighted = chain(slope, get())
      return weighted - chain(get(), weighted:sum(d))
    end
  end)
end

function listeners.cumsum(tape, operation, ...)
  local result, a = operation(...), ...
  local d, shape = tools.dimension(result, select(2, ...), 1), tools.shape(a)
  return tapes.add(tape, result, { a }, function()
    return function(slope)
      return tools.reshaped(slope:flip(d):cumsum(d):flip(d), shape)
    end
  end)
end

-- Each element gets the product before it, times s[i] = slope[i] + a[i + 1] * s[i + 1]. That is
-- solved by doubling its reach, which divides by nothing.
function listeners.cumprod(tape, operation, ...)
  local result, a = operation(...), ...
  local d, shape = tools.dimension(result, select(2, ...), 1), tools.shape(a)
  return tapes.add(tape, result, { a }, function()
    local values, products = tapes.keep(tape, a), tapes.keep(tape, result)
    return function(slope)
      local sums, reach = widened(slope), 1
      local factors = shifted(tools.reshaped(values(), tools.shape(slope)), d, -1, 0)
      while reach < slope.shape[d] do
        sums = sums + chain(factors, shifted(sums, d, -reach, 0))
        factors, reach = chain(factors, shifted(factors, d, -reach, 0)), 2 * reach
      end
      return tools.reshaped(chain(sums, shifted(products(), d, 1, 1)), shape)
    end
  end)
end

return listeners

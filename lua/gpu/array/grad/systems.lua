-- The derivatives of solve, inv, det and cholesky.

local primitives = require "gpu.array.primitives"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"

---@type table<string, gpu.array.Listener>
local listeners = {}

---@param name string
---@return function operation of gpu.linalg, whose family loads only if it is called
local function linalg(name)
  return tools.heard(name, function(...)
    require "gpu.array.solvers"
    return primitives.linalg[name](...)
  end)
end

local solve, inv = linalg("solve"), linalg("inv")

local determinants = tools.heard("det", function(...)
  local result, batch = require("gpu.array.solvers").determinants(...)
  return batch.shape[1] and result.type ~= batch.result and result:convert(batch.result) or result
end)

function listeners.solve(tape, operation, ...)
  local result, a, b = operation(...), ...
  local is_vector = #b.shape == 1
  return tapes.add(tape, result, { a, b }, function(index)
    local get_a, get_result = tapes.keep(tape, a), index == 1 and tapes.keep(tape, result)
    return function(slope)
      local pulled = solve(get_a():t(), is_vector and slope:unsqueeze(-1) or slope)
      if not get_result then
        return is_vector and pulled:squeeze(-1) or pulled
      end
      local solution = get_result()
      return -pulled:matmul(is_vector and solution:unsqueeze(-2) or solution:t())
    end
  end)
end

function listeners.inv(tape, operation, ...)
  local result = operation(...)
  return tapes.add(tape, result, { (...) }, function()
    local get = tapes.keep(tape, result)
    return function(slope)
      local turned = get():t()
      return -turned:matmul(slope):matmul(turned)
    end
  end)
end

function listeners.det(tape, _, ...)
  local result, a = determinants(...), ...
  return tapes.add(tape, result, { a }, function()
    local get_a, get_result = tapes.keep(tape, a), tapes.keep(tape, result)
    return function(slope)
      local factor = slope * get_result()
      return inv(get_a()):t() * (#a.shape > 2 and factor:unsqueeze(-1):unsqueeze(-1) or factor)
    end
  end)
end

---@param square gpu.Buffer
---@return gpu.Buffer lower triangle, with half of the diagonal
local function lower_half(square)
  return (square:tril() + square:tril(-1)) * 0.5
end

-- Only the lower triangle is read, so the upper one gets no slope.
function listeners.cholesky(tape, operation, ...)
  local result = operation(...)
  return tapes.add(tape, result, { (...) }, function()
    local get = tapes.keep(tape, result)
    return function(slope)
      local upper = get():t()
      local pulled = solve(upper, solve(upper, lower_half(upper:matmul(slope))):t())
      return lower_half(pulled + pulled:t())
    end
  end)
end

return listeners

-- grad, differentiable and detach. The tape and the derivatives are in grad/.

local check = require "gpu.array.check"
local custom = require "gpu.array.grad.custom"
local hearing = require "gpu.array.grad.hearing"
local leaves = require "gpu.array.grad.leaves"
local primitives = require "gpu.array.primitives"
local tapes = require "gpu.array.grad.tapes"

local functions, methods = primitives.functions, primitives.methods

---@param body function
---@return function routine that gives it to the script
local function giving(body)
  return function()
    return primitives.expose(body)
  end
end

---@param f function
---@param ... any
---@return any gradient
---@return any ... the results of `f`
local function differentiate(f, ...)
  ---@type gpu.array.Tape
  local tape = {
    outer = primitives.tape(),
    hear = hearing.hear,
    records = {},
    steps = {},
    kept = {},
    originals = {},
  }
  local argument, get_gradient = leaves.track(tape, ...)
  local results = table.pack(primitives.under(tape, tape, f, argument, select(2, ...)))
  local result = results[1]
  if primitives.is_buffer(result) and result.count ~= 1 then
    tapes.refuse(
      "a gradient is of one element, not of " .. check.describe(result) .. "; take its sum"
    )
  elseif type(result) ~= "number" and not primitives.is_buffer(result) then
    local got = primitives.type_name(1, table.unpack(results, 1, results.n))
    tapes.refuse("the function of a gradient must give a buffer or a number first, not " .. got)
  end
  tapes.run_backwards(tape, result)
  return get_gradient(), table.unpack(results, 1, results.n)
end

function functions.grad(...)
  local f = primitives.check_callable(1, ...)
  primitives.check_no_more("the arguments go to the function that this gives", false, 2, ...)
  return giving(function(...)
    return differentiate(f, ...)
  end)
end

function functions.differentiable(...)
  local forward, backward = primitives.check_callable(1, ...), primitives.check_callable(2, ...)
  primitives.check_no_more("the arguments go to the function that this gives", false, 3, ...)
  return giving(function(...)
    return custom.call(forward, backward, ...)
  end)
end

function methods.detach(...)
  local buffer = primitives.check_buffer(1, ...)
  primitives.check_no_more("the result is a copy", true, 2, ...)
  return buffer:clone()
end

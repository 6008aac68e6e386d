-- A call of a function whose derivative the script has written.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local tapes = require "gpu.array.grad.tapes"
local tools = require "gpu.array.grad.tools"
local types = require "gpu.array.types"

local custom = {}

---@param tape gpu.array.Tape|false
---@param value any
---@return boolean whether it has a derivative on that tape, or on one around it
local function depends(tape, value)
  while tape and not tapes.find(tape, value) do
    tape = tape.outer
  end
  return tape ~= false
end

---@param tape gpu.array.Tape
---@param backward function
---@param result gpu.Buffer
---@param arguments table with their count as `n`
local function add_step(tape, backward, result, arguments)
  local kept, slopes = nil, nil
  tapes.add(tape, result, { table.unpack(arguments, 1, arguments.n) }, function(index)
    local shape, count = arguments[index].shape, arguments.n
    if not kept then
      kept = { [0] = tapes.keep(tape, result) }
      for position = 1, count do
        kept[position] = tapes.keep(tape, arguments[position])
      end
    end
    return function(slope)
      if not slopes then
        local values = {}
        for position = 0, count do
          values[position] = kept[position]()
        end
        slopes = { backward(slope:clone(), table.unpack(values, 0, count)) }
      end
      local given = slopes[index]
      if
        not primitives.is_buffer(given)
        or given.shape ~= shape
        or not types.is_float(given.type)
      then
        local got = primitives.is_buffer(given) and check.describe(given) or type(given)
        local wanted = "floats of the shape " .. check.spell("", shape) .. " for argument " .. index
        tapes.refuse("backward must give " .. wanted .. ", not " .. got .. "; or detach() that")
      end
      return given:clone()
    end
  end, "passes")
end

---@param forward function
---@param backward function
---@param ... any
---@return any ... the results of `forward`
function custom.call(forward, backward, ...)
  local tape, arguments, constants, near = primitives.tape(), table.pack(...), { ... }, nil
  for index, value in next, constants do
    if depends(tape, value) then
      constants[index], near = tools.constant(value), value
    end
  end
  if not near then
    return forward(...)
  end
  local results = table.pack(forward(table.unpack(constants, 1, arguments.n)))
  for index = 2, results.n do
    if primitives.is_buffer(results[index]) and types.is_float(results[index].type) then
      tapes.refuse("only the first result of forward has a derivative; stack the buffers")
    end
  end
  if type(results[1]) == "number" then
    results[1] = near.device:buffer(types.computed[near.type], { results[1] })
  elseif not primitives.is_buffer(results[1]) then
    tapes.refuse("forward must give a buffer or a number first, not " .. type(results[1]))
  end
  -- The copy has the derivative of what `forward` has taken from elsewhere, if anything.
  results[1] = results[1]:clone()
  while tape do
    primitives.under(tape.outer, nil, add_step, tape, backward, results[1], arguments)
    tape = tape.outer
  end
  return table.unpack(results, 1, results.n)
end

return custom

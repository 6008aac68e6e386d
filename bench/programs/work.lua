-- For each program, a function that checks one call against plain Lua and gives a call to time.
local gpu = require "gpu"
local operands = require "bench.programs.operands"
local programs = require "bench.programs.gpu"

local work = {}

local ROWS, WIDTH = 65536, 1024

---@param got number
---@param want number
---@param tolerance? number
local function check(got, want, tolerance)
  assert(math.abs(got - want) <= (tolerance or 1e-4) * (math.abs(want) + 1e-3), got .. " " .. want)
end

---@param values number[]
---@param term fun(value: number, index: integer): number
---@return number
local function sum(values, term)
  local total = 0
  for index, value in ipairs(values) do
    total = total + term(value, index)
  end
  return total
end

---@param f function
---@param ... any
---@return fun() call that gives its result's memory back, as the peers' counts of references do
local function timed(f, ...)
  local arguments = { ... }
  return function()
    local _ <close> = f(table.unpack(arguments))
  end
end

function work.formula()
  local x, y = gpu.normal("f32", 1 << 26), gpu.normal("f32", 1 << 26)
  check(programs.formula(x, y)[#x], math.sqrt(x[#x] ^ 2 + y[#x] ^ 2) * 0.5 + 1)
  return timed(programs.formula, x, y)
end

function work.softmax()
  local x = gpu.normal("f32", ROWS, WIDTH)
  local row = x[ROWS]:totable()
  check(programs.softmax(x)[ROWS][WIDTH], math.exp(row[WIDTH]) / sum(row, math.exp))
  return timed(programs.softmax, x)
end

function work.layer_norm()
  local x, gain, bias =
    gpu.normal("f32", ROWS, WIDTH), gpu.normal("f32", WIDTH), gpu.normal("f32", WIDTH)
  local row = x[ROWS]:totable()
  local mean = sum(row, function(value)
    return value / WIDTH
  end)
  local variance = sum(row, function(value)
    return (value - mean) ^ 2 / WIDTH
  end)
  local want = (row[WIDTH] - mean) / math.sqrt(variance + 1e-5) * gain[WIDTH] + bias[WIDTH]
  check(programs.layer_norm(x, gain, bias)[ROWS][WIDTH], want, 1e-3)
  return timed(programs.layer_norm, x, gain, bias)
end

function work.attention()
  local all = (gpu.normal("f32", 3, 16, 2048, 64) / 3):convert "f16"
  local q, k, v = all[1], all[2], all[3] + 1
  local query, values, weights = q[16][2048]:totable(), v[16]:totable(), k[16]:totable()
  for index, key in ipairs(weights) do
    weights[index] = math.exp(sum(key, function(value, d)
      return value * query[d]
    end))
  end
  local mixed = sum(weights, function(weight, index)
    return weight * values[index][64]
  end)
  check(programs.attention(q, k, v)[16][2048][64], mixed / sum(weights, math.abs), 2e-3)
  return timed(programs.attention, q, k, v)
end

---Adam's first step moves each weight by the rate, against its slope.
---@param weights gpu.Buffer[]
---@return fun()
local function adam(weights)
  local slopes, means, squares, steps = {}, operands.state(weights)
  for i, w in ipairs(weights) do
    slopes[i] = gpu.random("f32", w.shape) + 1
  end
  local last = weights[#weights]
  local before = last[#last]
  programs.adam(weights, slopes, means, squares, steps)
  check(before - last[#last], 0.001, 1e-3)
  return timed(programs.adam, weights, slopes, means, squares, steps)
end

function work.adam()
  local weights = {}
  for i = 1, 4 do
    weights[i] = gpu.random("f32", 1 << 24)
  end
  return adam(weights)
end

function work.small_adam()
  return adam(operands.weights())
end

---The network must learn its one batch.
---@param step gpu.Recording|fun(): gpu.Buffer
local function check_learning(step)
  assert(step():item() > 2)
  for _ = 1, 50 do
    step()
  end
  assert(step():item() < 0.01)
end

function work.step()
  local arguments = operands.network()
  local function step()
    return programs.step(table.unpack(arguments))
  end
  check_learning(step)
  return step
end

function work.replay()
  local replay = gpu.record(programs.step, table.unpack(operands.network()))
  check_learning(replay)
  return replay
end

return work

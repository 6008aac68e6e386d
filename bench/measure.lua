-- The method: medians of wall-clock time after a warm-up, and rows that hold a ratio to its target.
local now = require "clock"

local measure = { build = assert(os.getenv "BENCH_BUILD"), rows = {} }

---@param values number[]
---@return number
function measure.middle(values)
  table.sort(values)
  return values[#values // 2 + 1]
end

---@param run fun()
---@return fun(): number seconds that it takes
function measure.timer(run)
  return function()
    local start = now()
    run()
    return now() - start
  end
end

---Several functions take turns, so that a drift in the machine's speed meets them all.
---@param count integer
---@param ... fun()
---@return number ... median seconds of each
function measure.median(count, ...)
  local runs, samples = { ... }, {}
  for round = 0, count do
    for index, run in ipairs(runs) do
      samples[index] = samples[index] or {}
      samples[index][round] = measure.timer(run)()
    end
  end
  for index, seconds in ipairs(samples) do
    samples[index] = measure.middle(seconds)
  end
  return table.unpack(samples)
end

---The times of the round whose ratio is the median. A shared processor has a fast and a slow state,
---and two medians that are taken apart can come one from each.
---@param count integer
---@param ours fun(): number
---@param other fun(): number
---@return number ours
---@return number other
function measure.median_round(count, ours, other)
  local rounds = {}
  for round = 0, count do
    rounds[round] = { ours(), other() }
  end
  table.sort(rounds, function(a, b)
    return a[1] / a[2] < b[1] / b[2]
  end)
  local middle = rounds[count // 2 + 1]
  return middle[1], middle[2]
end

---@param command string one that prints lines of "name seconds"
---@return table<string, number>
function measure.command(command)
  local pipe, figures = assert(io.popen(command)), {}
  for name, seconds in pipe:read("a"):gmatch "(%S+) (%S+)\n" do
    figures[name] = tonumber(seconds)
  end
  assert(pipe:close(), command .. " failed")
  return figures
end

---A program that answers each line that it reads with a number.
---@class bench.Server
---@field send fun(line: string)
---@field receive fun(): number
---@field ask fun(line: string): number
---@field close fun()

---@param command string
---@return bench.Server
function measure.server(command)
  local pipe, server = os.tmpname(), {}
  assert(os.remove(pipe) and os.execute("mkfifo " .. pipe))
  local requests = assert(io.popen(command .. " >" .. pipe, "w"))
  local answers = assert(io.open(pipe))
  os.remove(pipe)
  function server.send(line)
    requests:write(line, "\n"):flush()
  end
  function server.receive()
    return (assert(tonumber(answers:read()), command .. " failed"))
  end
  function server.ask(line)
    server.send(line)
    return server.receive()
  end
  function server.close()
    requests:close()
  end
  return server
end

---@param backend "cuda"|"opencl"|"cluster"|"gl"
---@param name string of a function in bench/floor/, without its prefix
---@return fun(...: integer): ...
function measure.floor(backend, name)
  return assert(
    package.loadlib(("%s/floor_%s.so"):format(measure.build, backend), "floor_" .. name)
  )
end

---@class bench.Row
---@field [1] string? the work
---@field work? string the same, in a file
---@field ours number seconds
---@field other number seconds of what the target is about
---@field against string what that is
---@field peer? number seconds, for orientation
---@field bytes? number shows the times as rates
---@field unit? string of figures that are counts, in place of seconds
---@field at_most? number target for ours / other
---@field at_least? number target for other / ours

---@param row bench.Row
function measure.row(row)
  table.insert(measure.rows, row)
end

---Launch time: 1000 launches of 256 items and one wait, in turns with the same in plain C.
---@param device table
---@param launch fun(x: table, y: table) queues 1000 launches that add x to y
---@return number ours
---@return number floor
function measure.launches(device, launch)
  local x, y = device:buffer("f32", 256):fill(1), device:buffer("f32", 256)
  measure.floor(device.backend, "open")()
  local ours, plain = measure.median_round(
    201,
    measure.timer(function()
      launch(x, y)
      device:sync()
    end),
    measure.timer(measure.floor(device.backend, "launch"))
  )
  measure.floor(device.backend, "check")()
  assert(y[256] == 202 * 1000)
  return ours / 1000, plain / 1000
end

---Seconds for each of several large launches, in turns.
---@param device table
---@param ... fun()
---@return number ...
function measure.kernels(device, ...)
  local runs = { ... }
  for index, launch in ipairs(runs) do
    runs[index] = function()
      for _ = 1, 5 do
        launch()
      end
      device:sync()
    end
  end
  local seconds = { measure.median(15, table.unpack(runs)) }
  for index = 1, #seconds do
    seconds[index] = seconds[index] / 5
  end
  return table.unpack(seconds)
end

return measure

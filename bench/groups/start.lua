local measure = require "bench.measure"

local requires = {}
local ours, floor = measure.median(9, function()
  table.insert(requires, measure.command("lua5.4 bench/first.lua").require)
end, function()
  measure.command(("'%s/floor_cuda'"):format(measure.build))
end)
local peer = measure.median(1, function()
  measure.command "python3 bench/peers.py cupy first"
end)

measure.row {
  '`require "gpu"`',
  ours = measure.middle(requires),
  other = ours,
  against = "first result",
  at_most = 0.02,
}
measure.row {
  "Process start to first result",
  ours = ours,
  other = floor,
  against = "plain C",
  peer = peer,
  at_most = 1.15,
}

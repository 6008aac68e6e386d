-- Prints the seconds of the network's first step. Its caller gives it empty caches.
local gpu = require "gpu"
local step = require("bench.programs.gpu").step

local arguments = require("bench.programs.operands").network()
gpu.sync()
local start = gpu.clock()
assert(step(table.unpack(arguments)):item() > 1)
gpu.sync()
print("step " .. gpu.clock() - start)

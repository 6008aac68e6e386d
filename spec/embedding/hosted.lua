-- Runs a spec's function as a host's script: in a state of its own, with only the base, math,
-- string and table libraries. The function can have no upvalues; it gets tools.lua's table.
local gpu = require "gpu"

local hosted = {}

local DRIVERS = string.dump(assert(loadfile "spec/embedding/drivers.lua"))
local TOOLS = string.dump(assert(loadfile "spec/embedding/tools.lua"))
local START = [[
  local gpu, host, given = ...
  return assert(load(given.script))(assert(load(given.tools))(gpu, host, given))]]

local MEMORY_SIZE = 4096

local Host = {}
Host.__index = Host

-- A host that has made nothing on `device`.
function hosted.new(device)
  local backend = device.backend
  local native = {
    id = device.id,
    name = device.name,
    backend = backend,
    ordinal = tonumber(device.id:match "%d+"),
    library = backend == "opencl" and "libOpenCL.so.1" or gpu.backends()[backend].library,
  }
  return setmetatable({ native = native }, Host)
end

-- Makes a context (on CUDA it may be the primary one), two streams and some memory.
function Host:open(primary)
  local native = self.native
  local driver = assert(load(DRIVERS))(require "embedding", native)
  self.driver, self.primary = driver, primary and native.backend == "cuda"
  native.context = driver.context(primary)
  native.stream, native.other_stream = driver.stream(), driver.stream()
  native.memory = driver.allocate(MEMORY_SIZE)
  return self
end

function Host:close()
  local native, driver = self.native, self.driver
  for _, stream in ipairs { native.stream, native.other_stream } do
    driver.finish(stream)
    driver.destroy("stream", stream)
  end
  driver.destroy("memory", native.memory)
  if not self.primary then
    driver.destroy("context", native.context)
  end
end

-- Gives the script's result, after the state is closed.
function Host:run(script, argument)
  local host, name = require "embedding", self.native.name
  assert(not debug.getupvalue(script, 2), "the script has upvalues")
  host.released()
  return host.run(START, "_G math string table", {
    script = string.dump(script),
    argument = argument,
    native = self.native,
    rounds = name:find "Oclgrind" and 20
      or name:find "Stand%-in" and 5000
      or name:find "^llvmpipe" and 60000 -- it allows no more
      or 200000,
    drivers = DRIVERS,
    tools = TOOLS,
  })
end

return hosted

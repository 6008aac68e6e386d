-- Damaged dumps, which `load` may let through, into the reader.
local read = require "gpu.compiler.front.bytecode"
local sources = require "spec.fuzz.sources"

return function()
  local seeds = {}
  for index, text in ipairs(require "spec.fuzz.functions") do
    seeds[index] = string.dump(assert(load(text, "=seed")), index % 2 == 0)
  end
  return {
    seeds = seeds,
    try = function(input)
      return sources.accepts(read, input)
    end,
  }
end

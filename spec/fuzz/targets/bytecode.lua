-- Damaged dumps, which `load` may let through, into the readers. Each other Lua that is installed
-- adds seeds in its own format.
local read = require "gpu.compiler.front.bytecode"
local scratch = require "spec.support.scratch"
local sources = require "spec.fuzz.sources"

return function()
  local seeds = {}
  for index, text in ipairs(require "spec.fuzz.functions") do
    seeds[index] = string.dump(assert(load(text, "=seed")), index % 2 == 0)
  end
  for _, lua in ipairs { "lua5.3", "luajit", ".tools/lua55/bin/lua" } do
    for index, text in ipairs(require "spec.fuzz.functions") do
      local dumping = ("io.write(string.dump(load(%q, '=seed'), %s))"):format(text, index % 2 == 0)
      local dump, succeeded = scratch.try(lua .. " -e " .. scratch.quote(dumping))
      seeds[#seeds + 1] = succeeded and dump or nil
    end
  end
  return {
    seeds = seeds,
    try = function(input)
      return sources.accepts(read, input)
    end,
  }
end

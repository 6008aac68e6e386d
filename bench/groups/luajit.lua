-- Small calls from LuaJIT, in turns with the same from Lua 5.4.
local measure = require "bench.measure"

local modules = ("LUA_CPATH='%s/luajit/?.so' "):format(measure.build)
local ours = measure.server(modules .. "luajit bench/calls.lua")
local other = measure.server "lua5.4 bench/calls.lua"

for _, row in ipairs { { "launch", "Launch a Lua kernel" }, { "add", "`x + y`, 256" } } do
  local function ask_ours()
    return ours.ask(row[1])
  end
  local function ask_other()
    return other.ask(row[1])
  end
  for _ = 1, 20 do -- the pools fill
    ask_ours()
    ask_other()
  end
  local own, theirs = measure.median_round(51, ask_ours, ask_other)
  measure.row {
    row[2] .. ", from LuaJIT",
    ours = own,
    other = theirs,
    against = "Lua 5.4",
    at_least = 0.9,
  }
end

ours.close()
other.close()

-- As much of busted as the specs use, for a Lua that has none. It prints a line for each spec.
--   LUA spec/luas/runner.lua FILE...
local running, listeners = nil, {}
local PENDING = {}

local function run_hooks(block, kind, outside_first)
  if block.parent and outside_first then
    run_hooks(block.parent, kind, true)
  end
  for _, hook in ipairs(block[kind]) do
    hook()
  end
  if block.parent and not outside_first then
    run_hooks(block.parent, kind, false)
  end
end

local busted, current, finals = {}, nil, {}

local function report(name, done, failure)
  local is_skipped = getmetatable(failure) == PENDING
  local outcome = done and "passed" or is_skipped and "skipped" or "failed"
  local detail = done and "" or tostring(is_skipped and failure[1] or failure)
  print(("%s\t%s\t%s"):format(outcome, name, (detail:gsub("%s+", " "):sub(1, 600))))
end

local function run_block(block)
  local done, failure = pcall(function()
    current = block
    block.body()
    run_hooks({ setup = block.setup }, "setup")
  end)
  for _, item in ipairs(done and block or {}) do
    if item.setup then
      run_block(item)
    elseif not item.name:find "#long" then
      running, finals = { env = busted }, {}
      for _, listener in ipairs(listeners) do
        listener(running)
      end
      report(
        item.name,
        pcall(function()
          run_hooks(block, "before_each", true)
          item.body()
        end)
      )
      pcall(run_hooks, { after_each = finals, parent = block }, "after_each")
    end
  end
  pcall(run_hooks, { teardown = block.teardown }, "teardown")
  if not done then
    report(block.name, done, failure)
  end
end

local function new_block(name, body, parent)
  local block = { name = name, body = body, parent = parent }
  block.setup, block.teardown, block.before_each, block.after_each = {}, {}, {}, {}
  return block
end

function busted.describe(name, body)
  table.insert(current, new_block(current.name .. " " .. name, body, current))
end

function busted.it(name, body)
  table.insert(current, { name = current.name .. " " .. name, body = body })
end

function busted.pending(reason)
  error(setmetatable({ reason }, PENDING))
end

function busted.finally(action)
  table.insert(finals, action)
end

function busted.subscribe(_, listener)
  table.insert(listeners, listener)
end

for _, name in ipairs {
  "setup",
  "lazy_setup",
  "teardown",
  "lazy_teardown",
  "before_each",
  "after_each",
} do
  busted[name] = function(hook)
    table.insert(current[name:gsub("^lazy_", "")], hook)
  end
end

io.stdout:setvbuf "line"
package.loaded.busted = busted
if rawget(_G, "jit") then
  require "spec.luas.libraries"
end
local environment = setmetatable({ assert = require "luassert" }, { __index = _G })
for name, value in pairs(busted) do
  environment[name] = value
end
for _, path in ipairs(arg) do
  run_block(new_block(path, assert(loadfile(path, "t", environment))))
end

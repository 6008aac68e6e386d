-- need(value, what) returns the value. Without one it skips the running spec, or in CI fails it;
-- a spec that needs a GPU is skipped there too.
local running

require("busted").subscribe({ "test", "start" }, function(spec)
  running = spec
  return nil, true
end)

return function(value, what, needs_gpu)
  if value then
    return value
  elseif os.getenv "CI" == "true" and not needs_gpu then
    error("needs " .. what, 2)
  end
  -- A file's first `before_each` comes before any spec has started.
  local owner = running and running.env or require "busted.core"()
  owner.pending("needs " .. what)
end

-- busted's output handler for scripts/test. It prints failures as they happen, and adds a line for
-- each event to the file in GPU_RESULTS, so that a crash still names the spec that was running.
-- Each line has the seconds since the one before it.
return function()
  local busted = require "busted"
  local handler = require "busted.outputHandlers.base"()
  local results = assert(io.open(assert(os.getenv "GPU_RESULTS"), "a"))
  local now, pass = require("system").monotime, os.getenv "GPU_PASS"
  local last = now()

  local function first_line(text)
    return (tostring(text):match("[^\n]*"):gsub("\t", " "))
  end

  local function record(outcome, name, reason)
    local format, before = "%s\t%s\t%s\t%s\t%.3f\n", last
    last = now()
    results:write(
      format:format(outcome, pass, first_line(name), first_line(reason or ""), last - before)
    )
    results:flush()
  end

  local function on(event, action)
    busted.subscribe(event, function(...)
      action(...)
      return nil, true
    end)
  end

  local function fail(element, _, message, trace)
    local name = handler.getFullName(element)
    message = type(message) == "table" and message.message or message
    record("failed", name, message)
    print(("FAILED %s\n%s%s\n"):format(name, message, trace and trace.traceback or ""))
    io.stdout:flush()
  end

  on({ "file", "start" }, function(element)
    record("started", element.name)
  end)
  on({ "test", "start" }, function(element)
    record("started", handler.getFullName(element))
  end)
  on({ "test", "end" }, function(element, _, status)
    local name = handler.getFullName(element)
    if status == "success" then
      record("passed", name)
    elseif status == "pending" and element.descriptor == "pending" then
      record("skipped", name, "marked as pending")
    end
  end)
  -- busted's own record of a skipped spec fails where a `before_each` has skipped it.
  function handler.basePending()
    return nil, true
  end
  on({ "pending" }, function(element, _, message)
    record("skipped", handler.getFullName(element), (tostring(message):gsub("^.-:%d+: ", "")))
  end)
  on({ "failure" }, fail)
  on({ "error" }, fail)
  on({ "suite", "end" }, function()
    record("ended", "")
  end)
  return handler
end

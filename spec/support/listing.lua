-- busted's output handler for listing. It runs no spec, and writes each file that has a chosen one,
-- or that does not load, to the file in GPU_RESULTS.
return function()
  local busted = require "busted"
  local listed = assert(io.open(assert(os.getenv "GPU_RESULTS"), "w"))
  for _, event in ipairs { { "register", "it" }, { "register", "pending" }, { "error" } } do
    -- busted's filters go before this, and nothing comes after it.
    busted.subscribe(event, function(element)
      element = type(element) == "table" and element or busted.context.get()
      while element.descriptor ~= "file" do
        element = busted.parent(element)
      end
      listed:write(element.name, "\n"):flush()
      return nil, false
    end, { priority = 1 })
  end
  return require "busted.outputHandlers.base"()
end

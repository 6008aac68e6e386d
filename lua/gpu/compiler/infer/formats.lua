-- `string.format` in a kernel. It gives a text, which the CPU writes out if a message needs it.

local Graph = require "gpu.compiler.ir.graph"
local numbers = require "gpu.compiler.infer.numbers"

---@param graph gpu.compiler.Graph
---@param spec string as "%5.2f"
---@param value gpu.compiler.Value
---@param position integer of that argument
---@return gpu.compiler.Value part of a text
local function convert(graph, spec, value, position)
  local letter = spec:sub(-1)
  local done, text = pcall(string.format, spec, value.constant or letter:find("[sq]") and "" or 0)
  if spec == "%s" then
    return value
  elseif not done and not value.constant or letter == "p" then
    graph:refuse("invalid conversion '%s' to 'format'", spec)
  elseif done and value.constant then
    return graph:constant(text)
  elseif letter:find("[sq]") then
    graph:refuse(
      "'%s' in a kernel takes only a constant; write '%%s', or a number's conversion",
      spec
    )
  end
  value = graph:present(value, "format")
  if not numbers.is_number(value) then
    local format = "bad argument #%d to 'format' (number expected, got %s)"
    graph:refuse(format, position, Graph.type_of(value))
  end
  local message = "bad argument #%d to 'format' (number has no integer representation)"
  local number = letter:find("[aAeEfFgG]") and value
    or numbers.to_integer(graph, value, message:format(position))
  return { kind = "formatted", spec = spec, value = number }
end

---@param graph gpu.compiler.Graph
---@param format? gpu.compiler.Value
---@param ... gpu.compiler.Value
---@return gpu.compiler.Value text
return function(graph, format, ...)
  if not format or format.kind ~= "string" then
    graph:refuse("string.format in a kernel needs a constant string first")
  end
  ---@cast format -nil
  local parts, values, taken = {}, { ... }, 0
  for plain, spec in format.constant:gmatch("([^%%]*)(%%?[-+ #%d.]*.?)") do
    parts[#parts + 1] = graph:constant(spec == "%%" and plain .. "%" or plain)
    if spec ~= "" and spec ~= "%%" then
      taken = taken + 1
      local value = values[taken]
        or graph:refuse("bad argument #%d to 'format' (no value)", taken + 1)
      parts[#parts + 1] = convert(graph, spec, value, taken + 1)
    end
  end
  return { kind = "text", parts = parts }
end

-- .npy files.
local parsers = require "parsers"

local function file(version, type, order, shape, bytes)
  local header = ("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n"):format(
    type,
    order,
    shape
  )
  local length = version == 1 and "s2" or "s4"
  return "\x93NUMPY" .. string.pack("<BB" .. length, version, 0, header) .. ("\1"):rep(bytes)
end

return function()
  return {
    seeds = {
      file(1, "<f4", "False", "(2, 3)", 24),
      file(2, ">i8", "True", "(2, 1, 3L)", 48),
      file(3, "|b1", "False", "()", 1),
      file(1, "<u2", "True", "(0, 7, 1, 1, 1, 1, 1, 2)", 0),
    },
    words = { "True", "f2", "u1", "c8", "(", ")", ",", "'", "[", "0", "3," },
    try = function(input)
      -- Half of the inputs get the length of their header as it now is.
      local start, header, data = input:match "^(.......\0)..({[^\n]*\n)(.*)$"
      if header and #input % 2 == 0 and #header < 1 << 16 then
        input = start .. string.pack("<s2", header) .. data
      end
      local bytes, reason = parsers.decode(input)
      assert(bytes and bytes < #input or reason:find "^%S", reason)
      return bytes
    end,
  }
end

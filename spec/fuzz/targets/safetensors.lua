-- .safetensors files. An input is the header, a NUL and the data, and gets its length here.
local parsers = require "parsers"

return function()
  return {
    seeds = {
      '{"a":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},"__metadata__":{"k":"v\\n"}}  \0'
        .. ("1"):rep(8),
      '{"\\u00e9\\ud83d\\ude00":{"shape":[],"dtype":"BOOL","data_offsets":[0,1],"more":[{"x":-1.5e3},null]},'
        .. '"b":{"dtype":"BF16","shape":[0,3],"data_offsets":[1,1]}}\0\7',
    },
    words = { "{", "}", "[", "]", '"', ",", ":", "\\u", "\\", "dtype", "shape", "U8", "C64", "0," },
    try = function(input)
      local header, data = input:match "^([^\0]*)\0?(.*)$"
      local bytes, reason = parsers.decode(string.pack("<s8", header) .. data)
      assert(bytes and bytes == #data or reason:find "^%S", reason)
      return bytes
    end,
  }
end

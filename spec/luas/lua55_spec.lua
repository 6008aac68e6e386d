local home = require("spec.support.scratch").root .. "/.tools/lua55"

require("spec.luas.support").describe {
  name = "Lua 5.5",
  interpreter = home .. "/bin/lua",
  headers = home .. "/include",
  closes = true,
  files = "arguments buffer array/einsum array/refusals compiler/language",
  lacks = { ["the length that Lua 5.4 gives a table with a hole"] = { "has a hole at %[2%]" } },
}

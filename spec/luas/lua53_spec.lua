require("spec.luas.support").describe {
  name = "Lua 5.3",
  interpreter = "lua5.3",
  headers = "/usr/include/lua5.3",
  files = "arguments buffer array/einsum array/refusals compiler/language",
  lacks = {
    ["<close>"] = { "raises on use after free", "local c = nil" },
    ["math.random(0)"] = { "bad argument #1 to 'random'" },
  },
}

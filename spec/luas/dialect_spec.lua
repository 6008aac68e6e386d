-- The rewritten source runs here too, on functions that are Lua 5.4's own operators.
local dialect = require "gpu.dialect"

local OPERATORS = { idiv = "a // b", band = "a & b", bor = "a | b", bxor = "a ~ b", bnot = "~a" }
OPERATORS.shl, OPERATORS.shr = "a << b", "a >> b"
local BINARY = { "+", "-", "*", "//", "%", "&", "|", "~", "<<", ">>", "and", "or", "^" }
local FORMS =
  { "%s", "%s", "- %s", "~%s", "(%s)", "({ %s })[1]", "f(%s)", "(function() return %s end)()" }

local function expression(depth)
  local leaf = ({ "3", "0x1p+1", "t.n", "#'a // b'", "t:get()", "#[[~]]", "5 --[[ & ]]" })[math.random(
    7
  )]
  local text = depth == 0 and leaf
    or ("%s %s %s"):format(
      expression(depth - 1),
      BINARY[math.random(#BINARY)],
      expression(depth - 1)
    )
  return FORMS[math.random(#FORMS)]:format(text)
end

describe("rewriting for LuaJIT", function()
  it("keeps what random expressions mean, and leaves none of the operators", function()
    local environment = { math = {}, t = { n = 7, get = load "return 2" }, f = load "return ..." }
    for name, formula in pairs(OPERATORS) do
      environment.math["__" .. name] = load("local a, b = ... return " .. formula)
    end
    math.randomseed(1)
    local compared = 0
    for _ = 1, 500 do
      local source = ("local v = 0 if t then v = %s end return v"):format(
        expression(math.random(3))
      )
      local rewritten = dialect.rewrite(source)
      local bare = rewritten:gsub("'.-'", ""):gsub("%[%[.-%]%]", "")
      assert.is_nil(bare:find "[&|~<>/]", rewritten)
      local done, expected = pcall(load(source, "", "t", environment))
      if done and expected == expected then
        assert.equal(expected, load(rewritten, "", "t", environment)(), source)
        compared = compared + 1
      end
    end
    assert.is_true(compared > 250)
  end)

  it("keeps every token on its line", function()
    assert.equal("return math.__idiv(a\n, b)", dialect.rewrite "return a\n// b -- c")
  end)
end)

local read = require "gpu.compiler.front.bytecode"

local function compile(source, name, strip)
  return read(string.dump(assert(load(source, name)), strip))
end

local function find(prototype, op)
  local instruction = prototype.first
  while instruction.op ~= op do
    instruction = instruction.next
  end
  return instruction
end

describe("reading bytecode", function()
  it("gives operators and operands as the source wrote them, whatever opcode Lua chose", function()
    for text, expected in pairs {
      ["a - 1"] = { "sub", 0, { constant = 1 } },
      ["2.5 * a"] = { "mul", { constant = 2.5 }, 0 },
      ["a << 3"] = { "shl", 0, { constant = 3 } },
      ["3 << a"] = { "shl", { constant = 3 }, 0 },
      ["a // a"] = { "idiv", 0, 0 },
    } do
      local binary = find(compile("local a = ... return " .. text), "binary")
      assert.same(expected, { binary.operator, binary[1], binary[2] })
    end
  end)

  it("turns a comparison with a constant round, and keeps the constant's subtype", function()
    local compare = find(compile "local a = ... if a > 2.0 then return 1 end", "compare")
    assert.same(
      { "lt", "float", 0 },
      { compare.operator, math.type(compare[1].constant), compare[2] }
    )
  end)

  it("knows each instruction's line, also after a long gap", function()
    local source = "local a = ..." .. ("\n"):rep(1000) .. "return -a"
    assert.same({ file = "far.lua", line = 1001 }, find(compile(source, "@far.lua"), "unary").place)
  end)

  it("names a string's chunk as Lua does", function()
    local source = "local a = ...\nreturn a"
    assert.equal(debug.getinfo(load(source)).short_src, compile(source).place.file)
  end)

  it("reads nested functions with their parameters and upvalues, stripped or not", function()
    local source = "local up = 1 return function(i, x) return up end"
    local inner = find(compile(source), "closure").prototype
    assert.same(
      { "i", "x", "up" },
      { inner.parameters[1], inner.parameters[2], inner.upvalues[1].name }
    )
    local stripped = find(compile(source, nil, true), "closure").prototype
    assert.same({ 2, 1, "?" }, { #stripped.parameters, #stripped.upvalues, stripped.place.file })
  end)
end)

local build = require "gpu.compiler.front.flow"
local read = require "gpu.compiler.front.bytecode"

local function loops_of(source)
  local blocks, loops = build(read(string.dump(assert(load(source))))), {}
  for _, block in ipairs(blocks) do
    loops[#loops + 1] = block.loop_end and block or nil
  end
  return loops, blocks
end

describe("control flow", function()
  it("leaves out code that nothing reaches", function()
    local _, blocks = loops_of "local a = ... do return a end while a do a = -a end"
    assert.equal(1, #blocks)
  end)

  it("gives a for loop a head of its own when its body starts with another loop", function()
    local loops = loops_of "local a = ... for _ = 1, 3 do while a do a = not a end end"
    assert.equal(2, #loops)
    assert(loops[1].position < loops[2].position and loops[2].loop_end <= loops[1].loop_end)
  end)

  it("nests loops of gotos that cross", function()
    local loops = loops_of [[local a, b = ...
      ::first:: a = -a ::second:: b = -b
      if a > 0 then goto first end
      if b > 0 then goto second end]]
    assert.equal(loops[2].loop_end, loops[1].loop_end)
  end)

  it("knows what is live at a loop's head, and what the loop assigns", function()
    local head =
      loops_of("local n, dead, kept = ... while n > 0 do dead = 1 n = n - dead end return kept")[1]
    assert.same({ [0] = true, [2] = true }, head.live)
    assert.same({ [0] = true, [1] = true }, head.assigned)
  end)
end)

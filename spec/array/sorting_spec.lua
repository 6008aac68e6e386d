-- sort, argsort and topk against NumPy.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"
local orders = require "spec.array.orders"

local raises = check.raises

local TYPES = { "bool", "bf16", table.unpack(check.types) }

local NAMES = { "sort", "argsort", "topk" }
local WRITABLE = { "dense", "offset", "sliced", "transposed", "flipped" }

describe("sorting", function()
  local m = gpu.buffer("f32", 2, 3)

  it("says what is wrong with its arguments", function()
    raises("a dimension from 1 to 2 expected, got 3 for f32[2][3]", m.sort, m, 3)
    raises("got function; the other order is b:sort { descending = true }", m.sort, m, print)
    raises("unknown option 'reverse'; expected descending", m.argsort, m, 1, { reverse = true })
    raises("table of options expected, got boolean", m.argsort, m, nil, true)
    raises("a count from 0 to 3 expected along dimension 2 of f32[2][3], got 4", m.topk, m, 4)
    raises("a count from 0 to 2 expected along dimension 1 of f32[2][3], got -1", m.topk, m, -1, 1)
    raises("number expected, got no value", m.topk, m)
    raises("c64[2] has no order; sort b:abs()", m.sort, gpu.buffer("c64", 2))
    raises("read-only", m.sort, m[1]:expand(2, 3), 2)
  end)

  it("sorts the buffer of each call, and nothing beside the view", function()
    for turn = 1, 2 do
      local rows = gpu.buffer("f32", { { 9, 3 * turn, 2, 1 }, { 8, 0, -turn, 7 } })
      rows:sub(1, 2, 2, 3):sort(-1)
      assert.same({ { 9, 2, 3 * turn, 1 }, { 8, -turn, 0, 7 } }, rows:totable())
    end
  end)

  it("gives the right shapes where there is nothing to sort", function()
    local empty = gpu.buffer("i8", 3, 0)
    assert.equal(empty, empty:sort(1))
    local values, positions = m:topk(0)
    local shapes =
      { empty:argsort(), empty:argsort(1), empty:argsort(2), empty:topk(2, 1), values, positions }
    for index, want in ipairs { "0", "3 0", "3 0", "2 0", "2 0", "2 0" } do
      assert.equal(want, table.concat(shapes[index].shape, " "))
    end
  end)
end)

devices.each(function(device)
  local is_card, case = devices.is_card(device), 0

  for _, element in ipairs(TYPES) do
    for _, name in ipairs(NAMES) do
      case = case + 1
      local seed = case
      if numpy.takes(device, case, 13) then
        it(("does %s on views of %s as NumPy does"):format(name, element), function()
          math.randomseed(700 + seed)
          for _ = 1, 2 do
            local shape = numpy.shape(numpy.most(device, 6000), math.random(is_card and 3 or 2))
            local layout = name == "sort" and WRITABLE[math.random(#WRITABLE)] or nil
            local a = numpy.operand(device, element, shape, layout, orders.special)
            local d = math.random(4) > 1 and math.random(#shape) or nil
            orders[name](a, d, math.random(2) == 1)
          end
        end)
      end
    end
  end
end)

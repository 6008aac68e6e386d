local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local model = require "spec.array.model"

describe("gpu.where", function()
  it("gives the type that an operator would", function()
    local mask, bytes = gpu.buffer("bool", 0), gpu.buffer("u8", 0)
    for _, case in ipairs {
      { "u8", bytes, 1 },
      { "f32", 0.5, bytes },
      { "f16", bytes, gpu.buffer("f16", 0) },
      { "i64", mask, 2 },
      { "i64", 1, false },
      { "f32", 1, 0.5 },
      { "bool", true, mask },
      { "bool", true, false },
    } do
      assert.equal(case[1], gpu.where(mask, case[2], case[3]).type)
    end
  end)

  it("says what is wrong with its arguments", function()
    local mask, bytes = gpu.buffer("bool", 2), gpu.buffer("u8", 3)
    check.raises("got u8[3]; b:ne(0) makes a mask, and take", gpu.where, bytes, 1, 2)
    check.raises("bool[2] and u8[3] do not go together", gpu.where, mask, 1, bytes)
    check.raises("#3 to 'gpu.where' (buffer or number expected, got no value", gpu.where, mask, 1)
    check.raises("a mask and two values", gpu.where, mask, 1, 2, 3)
  end)
end)

devices.each(function(device)
  for _, element in ipairs(model.types(device)) do
    it("chooses among views of " .. element .. " that broadcast", function()
      math.randomseed(61)
      local flags, xs, ys =
        model.values("bool", 35), model.values(element, 5), model.values(element, 7)
      local mask = model.view(device, "bool", flags, 5, 7):t()
      local x, y = model.view(device, element, xs):flip(1), model.view(device, element, ys, 7, 1)
      local want = check.list(7, function(row)
        return check.list(5, function(column)
          return flags[(column - 1) * 7 + row] and xs[6 - column] or ys[row]
        end)
      end)
      assert.same(want, gpu.where(mask, x, y):totable())
    end)
  end

  it("takes nothing from the value that it does not choose", function()
    local x, mask = device:buffer("f32", { 0 / 0, 4 }), device:buffer("bool", { false, true })
    for _ = 1, 2 do -- the second call stays in C
      assert.same({ -math.huge, 4 }, gpu.where(mask, x, -math.huge):totable())
      assert.same({ 1, 4 }, gpu.where(mask, x, true):totable())
    end
    assert.same({ true, false }, gpu.where(mask, false, true):totable())
  end)
end)

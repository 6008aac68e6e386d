local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"

local raises = check.raises

local function philox(counter, key)
  local a, b, c, d = table.unpack(counter)
  for round = 0, 9 do
    local first, second = a * 0xD2511F53, c * 0xCD9E8D57
    local low, high = key[1] + round * 0x9E3779B9, key[2] + round * 0xBB67AE85
    a, b = (second >> 32 ~ b ~ low) & 0xffffffff, second & 0xffffffff
    c, d = (first >> 32 ~ d ~ high) & 0xffffffff, first & 0xffffffff
  end
  return { a, b, c, d }
end

describe("the model of Philox4x32-10", function()
  it("gives the known answers that its authors publish with Random123", function()
    local ones = 0xffffffff
    assert.same(
      { 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 },
      philox({ 0, 0, 0, 0 }, { 0, 0 })
    )
    assert.same(
      { 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd },
      philox({ ones, ones, ones, ones }, { ones, ones })
    )
    assert.same(
      { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 },
      philox({ 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344 }, { 0xa4093822, 0x299f31d0 })
    )
  end)
end)

devices.each(function(device)
  it("draws Philox's numbers, by seed, call and position", function()
    for _, seed in ipairs { 0, 5 << 32 | 77 } do
      gpu.randomseed(seed)
      local draws = 0
      for _, case in ipairs { { "f32", 24 }, { "f64", 53 }, { "f16", 11 } } do
        local element, bits = table.unpack(case)
        local lanes = element == "f64" and 2 or 4
        local want = check.list(device.name:find "Oclgrind" and 23 or 4103, function(i)
          local words = philox({ 0, draws, (i - 1) // lanes, 0 }, { seed & 0xffffffff, seed >> 32 })
          local first = (i - 1) % lanes * 4 // lanes + 1
          return ((words[first] << 32 | (words[first + 1] or 0)) >> 64 - bits) / 2 ^ bits
        end)
        if element == "f64" and not device.f64 then
          raises("has no f64", device.random, device, element, #want)
        else
          assert.same(want, device:random(element, #want):totable())
          draws = draws + 1
        end
      end
    end
    raises("f16, f32 or f64 expected", device.random, device, "i32", 1)
  end)

  it("draws normal numbers with the moments of the bell curve", function()
    gpu.randomseed(1)
    local count = device.name:find "Oclgrind" and 2000 or 40000
    local moments = { 0, 0, 0, 0 }
    for _, value in ipairs(device:normal("f32", count):totable()) do
      for power = 1, 4 do
        moments[power] = moments[power] + value ^ power / count
      end
    end
    for power, variance in ipairs { 1, 2, 15, 96 } do
      assert.near(({ 0, 1, 0, 3 })[power], moments[power], 4 * math.sqrt(variance / count))
    end
  end)

  it("counts as a numeric for does", function()
    for _, case in ipairs {
      { 1, 5000 },
      { 9, -9, -4 },
      { 3, 2 },
      { math.maxinteger - 2, math.maxinteger, 2 },
    } do
      local want = {}
      for value = case[1], case[2], case[3] or 1 do
        want[#want + 1] = value
      end
      assert.same(want, device:range("i64", table.unpack(case)):totable())
    end
    assert.same({ 1, 0.75, 0.5 }, device:range("f32", 1, 0.4, -0.25):totable())
    assert.equal(4, #device:range("f32", 0, 0.3, 0.1))
    raises("the step is zero", device.range, device, "u8", 1, 2, 0)
    raises("u8 cannot hold 256", device.range, device, "u8", 1, 256)
    raises("a finite range expected", device.range, device, "f32", 1, 1 / 0)
  end)
end)

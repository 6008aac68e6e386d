-- matmul by the built-in kernels, against NumPy. library_spec.lua has the vendors' libraries.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"

local raises = check.raises

local TYPES = { "bf16", "c64", "c128", table.unpack(check.types) }

-- The operands are eighths up to 16, so every sum is exact in f32 while the inner dimension is below
-- 1,024, and the only error is that of rounding the result.
local function agree(a, b)
  local long = a.shape[#a.shape] >= 1024
  local options = { ulps = long and 64 or 0.5, scale = long and 4096 or 0 }
  numpy.agree({ a:matmul(b) }, "wide(a) @ wide(b)", { a = a, b = b }, options)
end

describe("matmul", function()
  it("shows both sides of a mismatch, and the call to write", function()
    local m, v = gpu.buffer("f32", 2, 3), gpu.buffer("f32", 3)
    raises("f32[3] and f32[3] do not go together: one must be a matrix", v.matmul, v, v)
    raises("use a:dot(b)", v.matmul, v, v)
    raises("must be equal, and are 3 and 2; perhaps a:matmul(b:t())", m.matmul, m, m)
    local left, right = gpu.buffer("f32", 4, 2, 3), gpu.buffer("f32", 5, 3, 2)
    raises("f32[4][2][3] and f32[5][3][2] do not go together", left.matmul, left, right)
    raises("before the last two must be equal or 1", left.matmul, left, right)
  end)

  it("refuses a result that no memory could hold", function()
    local column = gpu.buffer("f32", 1):expand(1 << 40, 1)
    raises("overflows", column.matmul, column, column:t())
  end)
end)

devices.each(function(device)
  local function has(element)
    return device.f64 or element ~= "f64" and element ~= "c128"
  end

  for index, element in ipairs(TYPES) do
    if has(element) and numpy.takes(device, index, 7) then
      it("multiplies batches of views of " .. element .. " as NumPy does", function()
        math.randomseed(900 + index)
        for _ = 1, devices.is_card(device) and 6 or 2 do
          local sizes = numpy.shape(numpy.most(device, 20000), 5)
          local k, sides = sizes[5], {}
          for side, matrix in ipairs { { sizes[3], k }, { k, sizes[4] } } do
            for d = 2, math.random(3), -1 do
              table.insert(matrix, 1, math.random(3) == 1 and 1 or sizes[d])
            end
            local is_vector = math.random(5) == 1 and (side == 1 or #sides[1].shape > 1)
            sides[side] = numpy.operand(device, element, is_vector and { k } or matrix)
          end
          agree(sides[1], sides[2])
        end
      end)
    end
  end

  -- On a GPU, each of these takes the schedule that it names. A "t" marks a transposed operand.
  local SCHEDULES = {
    { "many tiny matrices", "f32", { 500, 3, 3 }, { 500, 3, 3 } },
    { "a matrix times a vector", "f16", { 70, 300 }, { 300 } },
    { "a vector times a matrix", "i16", { 300 }, { 300, 70 } },
    { "one matrix times a batch of columns", "f32", { 9, 20 }, { 2, 7, 20, 1 } },
    { "a batch times one matrix", "i64", { 3, 4, 5, 6 }, { 6, 2 } },
    { "two transposes", "f32", { 100, 9, t = true }, { 9, 2, t = true } },
    { "a long inner dimension, in parts", "i32", { 2, 20011 }, { 20011, 2 } },
    { "small tiles", "f32", { 2, 170, 130 }, { 2, 130, 191, t = true }, large = true },
    { "tiles in parts", "i8", { 60, 2500, t = true }, { 2500, 57 }, large = true },
    { "complex tiles", "c64", { 90, 1000 }, { 1000, 95, t = true }, large = true },
    { "tall tiles", "f64", { 30001, 19 }, { 19, 15 }, large = true },
    { "wide tiles", "u8", { 15, 19 }, { 19, 30001, t = true }, large = true },
    { "squares", "f32", { 100, 120, 9 }, { 100, 9, 125 }, large = true },
    {
      "transposed squares",
      "f64",
      { 100, 127, 7, t = true },
      { 100, 7, 128, t = true },
      large = true,
    },
  }
  for index, schedule in ipairs(SCHEDULES) do
    local title, element = schedule[1], schedule[2]
    local is_slow = schedule.large and device.name:find "Oclgrind"
    if has(element) and numpy.takes(device, index, schedule.large and 4 or 3) and not is_slow then
      it("agrees with NumPy on " .. title, function()
        math.randomseed(950 + index)
        local function operand(shape)
          local made = numpy.operand(device, element, shape, "offset")
          return shape.t and made:t():clone():t() or made
        end
        agree(operand(schedule[3]), operand(schedule[4]))
      end)
    end
  end

  if not numpy.takes(device, 0, 1) then
    return
  end

  it("gives zeros for an empty inner dimension, and nothing for an empty batch", function()
    local zeros = device:buffer("f32", 2, 1, 0):matmul(device:buffer("f32", 0, 2))
    assert.same({ { { 0, 0 } }, { { 0, 0 } } }, zeros:totable())
    local none = device:buffer("f32", 0, 2, 3):matmul(device:buffer("f32", 1, 3, 4))
    assert.equal("0 2 4", table.concat(none.shape, " "))
  end)

  it("lets NaN and infinity reach only the sums that they are in", function()
    local a = device:buffer("f32", { { 1 / 0, 1, 1 }, { 1, 1, 1 }, { 1, 1, 0 / 0 } })
    agree(a, device:buffer("f32", { { 1, 0 }, { 1, 1 }, { -0.0, 1 } }))
  end)
end)

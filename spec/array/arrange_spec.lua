-- sort, argsort, take, transpose and matmul.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local model = require "spec.array.model"

local list, raises = check.list, check.raises

devices.each(function(device)
  local slow = device.name:find "Oclgrind"

  for _, element in ipairs(model.types(device)) do
    it("sorts " .. element .. ", stably", function()
      math.randomseed(11)
      local longest = not devices.is_simulated(device) and 140001 or 16500
      for _, count in ipairs(slow and { 4200 } or { 0, 1, 255, 4096, 9001, longest }) do
        local values, order = model.values(element, count), list(count)
        table.sort(order, function(i, j)
          return model.less(values[i], values[j], element) or values[i] == values[j] and i < j
        end)
        local b = model.view(device, element, values)
        model.agree(order, b:argsort():totable(), "i64", "argsort")
        local sorted = list(count, function(i)
          return values[order[i]]
        end)
        model.agree(sorted, b:take(order):totable(), element, "take")
        assert.equal(b, b:sort())
        model.agree(sorted, b:totable(), element, "sort")
      end
    end)

    it("multiplies and transposes matrices of " .. element, function()
      math.randomseed(12)
      for _, sizes in
        ipairs(
          slow and { { 3, 19, 5 } } or { { 1, 1, 1 }, { 3, 0, 2 }, { 130, 17, 33 }, { 5, 8, 129 } }
        )
      do
        local m, k, n = table.unpack(sizes)
        local left, right = model.values(element, m * k), model.values(element, k * n)
        local a, b =
          model.view(device, element, left, m, k), model.view(device, element, right, k, n)
        local want = list(m * n, function(i)
          local sum = 0
          for step = 1, k do
            sum = sum + left[(i - 1) // n * k + step] * right[(step - 1) * n + (i - 1) % n + 1]
          end
          return model.is_float(element) and sum or model.wrap(sum, element)
        end)
        model.agree(want, model.flat(a:matmul(b)), element, "matmul", element == "f16" and 0.5)
        want = list(k * n, function(i)
          return right[(i - 1) % k * n + (i - 1) // k + 1]
        end)
        assert.same(want, model.flat(b:transpose()))
      end
    end)
  end

  it("sorts NaN last, and the two zeros as equals", function()
    local b = device:buffer("f32", { 0 / 0, 0.0, -1 / 0, -(0 / 0), -0.0, 1 / 0, 1e-40 })
    assert.same({ 3, 2, 5, 7, 6, 1, 4 }, b:argsort():totable())
  end)

  it("takes rows in the shape of the indices, and reports one that is outside", function()
    local m = device:buffer("f32", { { 1, 2 }, { 3, 4 } })
    assert.same({ { { 3, 4 }, { 3, 4 } } }, m:take(device:buffer("u8", { { 2, 2 } })):totable())
    local wrong = m:take { 1, 3 }
    raises(
      "gpu: kernel error: index 3 is out of range for a length of 2 (item 2",
      wrong.totable,
      wrong
    )
    assert.same({ { 1, 2 } }, m:take({ 1 }):totable())
    raises("indices must be integers", m.take, m, m)
    raises("buffer or table of indices expected, got number", m.take, m, 1)
  end)

  if not devices.is_simulated(device) then
    it("multiplies where one item's loops are long, or refuses", function()
      local a = device:buffer("f32", 37, 53):fill(1)
      local square, long = a:matmul(a:transpose()), device:buffer("f32", 1000001):fill(1)
      assert.same({ 53, 53 }, { square:min(), square:max() })
      assert.equal(1000000, long:sub(2):reshape(1, 1000000):matmul(long:sub(2))[1])
      if devices.has_short_loops(device) then
        raises("not supported: the driver of", long.matmul, long, long:reshape(#long, 1))
      end
    end)
  end

  it("multiplies a matrix with a vector, and shows both sides of a mismatch", function()
    local m, v = device:buffer("f32", { { 1, 2 }, { 3, 4 } }), device:buffer("f32", { 1, 10 })
    assert.same({ { 21, 43 }, { 31, 42 } }, { m:matmul(v):totable(), v:matmul(m):totable() })
    raises("f32[2][2] and f32[3][2] do not go together", m.matmul, m, device:buffer("f32", 3, 2))
    raises("f32[2][2] and i8[2] do not go together", m.matmul, m, device:buffer("i8", 2))
    raises("two dimensions expected, got f32[2]", v.transpose, v)
  end)
end)

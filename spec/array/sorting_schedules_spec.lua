-- Each schedule of sort, argsort and topk.
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"
local orders = require "spec.array.orders"
local sweep = require "spec.support.sweep"

devices.each(function(device)
  -- On a GPU, each of these takes the schedule that it names.
  local SCHEDULES = {
    { "many rows of ten", "sort", "f32", { 300, 10 }, 2 },
    { "rows of one", "topk", "f32", { 70, 1 }, 2, k = 1 },
    { "rows of five", "argsort", "f32", { 30, 5 }, 2, simulated = true },
    { "short columns", "argsort", "i16", { 37, 150 }, 1 },
    { "a row that fills a longer tile", "argsort", "f32", { 4352 }, 1 },
    { "a merge of several tiles", "argsort", "f64", { 2, 4700 }, 2 },
    { "two merges of several tiles", "sort", "i64", { 18500 }, 1 },
    { "merges of pairs", "argsort", "f32", { 27, 4901 }, 2 },
    { "merges of pairs, in place along columns", "sort", "u64", { 11600, 12 }, 1 },
    { "one radix pass that adds up its own counts", "sort", "i8", { 19000 }, 1, simulated = true },
    { "one radix pass along columns", "argsort", "u8", { 18500, 2 }, 1 },
    { "radix passes over bands", "argsort", "f16", { 140001 }, 1 },
    { "a radix pass that keeps half", "topk", "i8", { 2, 18600 }, 2, k = 9000 },
    { "chunks of rows", "topk", "f32", { 33, 4001 }, 2, k = 5 },
    { "chunks of columns", "topk", "i32", { 1031, 130 }, 1, k = 1 },
  }
  for index, schedule in ipairs(SCHEDULES) do
    local title, name, element, shape, d = table.unpack(schedule)
    local takes = numpy.takes(device, index, 3)
    if device.name:find "Oclgrind" then -- which is slow, and finds the races of the portable ranking
      takes = sweep.long and schedule.simulated
    end
    if takes then
      it("agrees with NumPy in " .. title, function()
        math.randomseed(800 + index)
        local a = numpy.operand(device, element, shape, "offset", orders.special)
        orders[name](a, d, index % 2 == 0, schedule.k)
      end)
    end
  end

  if not devices.is_card(device) then
    return
  end

  -- Too large to send to NumPy. An order is the stable one if each key with its position comes
  -- strictly after the one before it, since the positions cannot then repeat.
  for index, large in ipairs {
    { "f32", 1, 1000003 },
    { "i64", 1, 3000017 },
    { "f64", 1, 40000003 },
    { "i32", 1, 20000003 },
    { "f32", 50, 400009 },
    { "i16", 3000, 9001 },
    { "i8", 300, 70001 },
    { "f16", 1000003, 10 },
  } do
    local element, rows, length = table.unpack(large)
    it(("orders %d rows of %d keys of %s"):format(rows, length, element), function()
      gpu.randomseed(index)
      local descending, spread = index % 2 == 0, element == "i8" and 50 or 8000
      local keys <close> = (device:normal("f32", rows, length) * spread):convert(element)
      local order <close> = keys:argsort(2, { descending = descending })
      assert.same({ 1, length }, { order:min(), order:max() })
      local starts = device:range("i64", 0, rows - 1):reshape(rows, 1) * length
      local want <close> = keys:reshape(-1):take(order + starts)
      local earlier, later = { {}, { 1, -2 } }, { {}, { 2, -1 } }
      local ahead = descending and want[earlier]:gt(want[later]) or want[earlier]:lt(want[later])
      local stable = want[earlier]:eq(want[later]) & order[earlier]:lt(order[later])
      assert.equal(rows * (length - 1), (ahead | stable):sum())
      for _, k in ipairs(descending and { 1, 7, length // 40, length // 2 } or {}) do
        local values, positions = keys:topk(k)
        local first = { {}, { 1, k } }
        assert.equal(
          0,
          k > 0 and values:ne(want[first]):sum() + positions:ne(order[first]):sum() or 0
        )
      end
      assert.equal(0, keys:sort(2, { descending = descending }):ne(want):sum())
    end)
  end
end)

local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"

local atomic, group = gpu.atomic, gpu.group

local function update(i, b)
  atomic.add(b, 1, i)
  atomic.min(b, 2, i + 2)
  atomic.max(b, 3, i)
  atomic.add(b, 4, atomic.exchange(b, 5, 1))
  atomic.add(b, 6, atomic.compare_exchange(b, 7, 9, 2))
end

describe("outside a kernel", function()
  it("atomics work on plain tables, and give the old value", function()
    local t = { 0, 9, 0, 0, 7, 0, 9 }
    update(1, t)
    update(2, t)
    assert.same({ 3, 3, 2, 8, 1, 11, 2 }, t)
    check.raises("no number at this index", atomic.add, t, 8, 1)
  end)

  it("the group's functions raise", function()
    check.raises("gpu.group.barrier has a meaning only in a running kernel", group.barrier)
  end)
end)

devices.each(function(device)
  describe("the items of a Lua kernel", function()
    it("know their place in their group, in the order of the indices", function()
      local m = device:buffer("i32", 4, 6)
      device:kernel(function(y, x, out)
        local row = (group.id(1) - 1) * group.size(1) + group.index(1)
        local column = (group.id(2) - 1) * group.size(2) + group.index(2)
        out[y][x] = row == y and column == x and group.size(1) * 10 + group.size(2) or 0
      end)({ m.shape, group = { 2, 3 } }, m)
      assert.equal(string.pack("i4", 23):rep(24), m:tobytes())
    end)

    it("share memory that starts as zeros, with barriers in loops", function()
      local sum = device:kernel(function(i, x, sums)
        local size, place = group.size(1), group.index(1)
        local tile = group.shared("i32", 2, size)
        tile[1][place] = x[i] + tile[2][place]
        local stride = size // 2
        while stride > 0 do
          group.barrier()
          if place <= stride then
            tile[1][place] = tile[1][place] + tile[1][place + stride]
          end
          stride = stride // 2
        end
        if place == 1 then
          sums[group.id(1)] = tile[1][1]
        end
      end)
      local x, sums = device:buffer("i32", check.list(32)), device:buffer("i32", 4)
      sum({ 32, group = { 8 } }, x, sums)
      assert.same({ 36, 100, 164, 228 }, sums:totable())
      sum({ 32, group = { 32 } }, x, sums)
      assert.equal(528, sums[1])
      check.raises("needs a group", sum, 32, x, sums)
      check.raises("the group's 5 must divide the size's 32", sum, { 32, group = { 5 } }, x, sums)
    end)

    it("are refused shared memory that is empty or too large", function()
      local kernel = device:kernel(function(i, n)
        group.shared("f32", n, n)[1][i] = 1
      end)
      check.raises("below 1", kernel, { 1, group = { 1 } }, -2)
      check.raises("bytes of shared memory", kernel, { 1, group = { 1 } }, 8000)
    end)

    for _, type in ipairs { "i32", "u32", "f32", "i64", "f64" } do
      if not type:find "64" or device.atomics64 and device.f64 then
        it("update " .. type .. " atomically", function()
          local expected = { 0, 99, 0, 0, 7, 0, 9 }
          local b = device:buffer(type, expected)
          for i = 1, 70 do
            update(i, expected)
          end
          device:kernel(update)(70, b)
          assert.same(expected, b:totable())
        end)
      end
    end

    it("update shared memory atomically, and report a sum that does not fit", function()
      local out = device:buffer("u32", 2)
      local kernel = device:kernel(function(i, step)
        local counts = group.shared("u32", 2)
        atomic.add(counts, i % 2 + 1, step)
        group.barrier()
        if group.index() <= 2 then
          atomic.add(out, group.index(), counts[group.index()])
        end
      end)
      kernel({ 15, group = { 5 } }, 2)
      assert.same({ 14, 16 }, out:totable())
      kernel({ 15, group = { 5 } }, -1)
      check.raises("cannot hold", device.sync, device)
    end)

    for what, body in pairs {
      ["an index"] = "tile[place] = x[i == 3 and 1 << 40 or i]",
      ["an error"] = "if i == 3 then error 'three' end",
      ["a search that runs off the end"] = "local k = i while i == 3 and x[k] ~= -1 do k = k + 1 end",
      ["a failure in every item"] = "tile[place] = x[turn * 9]",
    } do
      it("do not hang at a barrier after " .. what, function()
        local source = [[local group = ... return function(i, x, out)
          local tile, place = group.shared("i32", 8), group.index(1)
          for turn = 1, 3 do %s group.barrier() out[i] = tile[9 - place] group.barrier() end end]]
        local x, out = device:buffer("i32", check.list(16)), device:buffer("i32", 16)
        device:kernel(load(source:format(body), "=user")(group))({ 16, group = { 8 } }, x, out)
        check.raises("kernel error: user:3:", device.sync, device)
        assert.same(check.list(16), x:totable())
      end)
    end
  end)
end)

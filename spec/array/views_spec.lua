-- Views, and moving their elements.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local model = require "spec.array.model"
local naive = require "spec.array.naive"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

local list, raises = check.list, check.raises

local function random_shape()
  return list(math.random(4), function()
    return math.random(2) == 1 and math.random(4) * 2 or math.random(5)
  end)
end

local function flat(buffer)
  return naive.flatten(buffer:totable())
end

describe("a chain of views", function()
  it("shows the elements that plain Lua picks, and says how they lie", function()
    math.randomseed(31)
    for _ = 1, 1500 do
      local shape = random_shape()
      local b = gpu.pinned("i32", list(naive.count(shape))):reshape(table.unpack(shape))
      local view, want, label = naive.chain(b)
      assert.same({ want.shape, want.cells }, { { table.unpack(view.shape) }, flat(view) }, label)
      local dense, seen, repeats = true, {}, false
      for n, cell in ipairs(want.cells) do
        local place = want.cells[1]
        for d, index in ipairs(naive.indices(want.shape, n)) do
          place = place + (index - 1) * view.strides[d]
        end
        assert(place == cell, label)
        dense, repeats, seen[cell] =
          dense and cell == want.cells[1] + n - 1, repeats or seen[cell], true
      end
      assert.equal(dense, view.dense, label)
      assert.equal(not repeats, (pcall(view.fill, view, 0)), label)
    end
  end)

  it("is reshaped without a copy exactly when some strides can do that", function()
    math.randomseed(32)
    for _ = 1, 600 do
      local shape = random_shape()
      local view, want, label =
        naive.chain(gpu.pinned("i32", list(naive.count(shape))):reshape(table.unpack(shape)))
      local count, cells = #want.cells, want.cells
      local width = count % 4 == 0 and 4 or count % 3 == 0 and 3 or 1
      local across, down, possible =
        (cells[2] or 0) - (cells[1] or 0), (cells[width + 1] or 0) - (cells[1] or 0), true
      for n = 0, count - 1 do
        possible = possible and cells[n + 1] == cells[1] + n // width * down + n % width * across
      end
      local done, result = pcall(view.reshape, view, count // width, width)
      assert.equal(possible, done, label)
      if done then
        assert.same(cells, flat(result), label)
      else
        check.contains(result, "would need a copy; clone it first")
      end
    end
  end)
end)

describe("a wrong view", function()
  for code, message in pairs {
    ["m[{ 3 }]"] = "user:1: index 3 is out of range for dimension 1 of f32[2][3]",
    ["m[{ 1, { 0, 2 } }]"] = "index 0 is out of range for dimension 2",
    ["m[{ {}, { 1, -4 } }]"] = "index -4 is out of range",
    ["m[{ 1, 1, 1 }]"] = "a slice of f32[2][3] is a list of up to 2 numbers or ranges",
    ["m[{ nil, 1 }]"] = "{} takes a whole dimension",
    ["m[{ 1.5 }]"] = "a slice has whole numbers, not 1.5",
    ["m[{ false }]"] = "a slice has whole numbers, not a boolean",
    ["m[{ { 1, 2, 0 } }]"] = "the step of a slice is zero",
    ["m[{ { first = 1 } }]"] = "a range in a slice is {}, { i }",
    ["m:sub(1, 2, 2, 4)"] = "user:1: bad argument #4 to 'sub' (index 4 is out of range for a length of 3)",
    ["m:permute(1)"] = "all 2 dimensions of f32[2][3] expected",
    ["m:permute(2, -1)"] = "dimension 2 is given twice",
    ["m:flip(3)"] = "a dimension from 1 to 2 expected, got 3",
    ["m[1]:t()"] = "two dimensions or more expected, got f32[3]",
    ["m:squeeze(1)"] = "dimension 1 of f32[2][3] does not have length 1",
    ["m:unsqueeze(-4)"] = "a dimension from 1 to 3 expected, got -4",
    ["m:reshape(1, 1, 1, 1, 1, 1, 2, 3):unsqueeze(1)"] = "has the 8 dimensions that a buffer can have",
    ["m:reshape(-1, 4)"] = "f32[-1][4] does not have the 6 elements of f32[2][3]",
    ["m:reshape(-1, -1)"] = "only one length can be -1",
    ["m:reshape(-2, 3)"] = "a size cannot be negative",
    ["m:expand(4, 3)"] = "f32[2][3] does not broadcast to f32[4][3]",
    ["m:expand(-1, 2, 3)"] = "a new dimension needs a length",
    ["m:expand(1 << 62, 2, 3)"] = "the size in bytes overflows",
    ["m:windows(2, 4)"] = "a size from 1 to 3 expected, got 4",
    ["m:windows(2, 2, 0)"] = "a step from 1 expected",
    ["m:t():view 'i32'"] = "is not dense; clone it first",
    ["m:expand(2, 2, 3):assign(math.abs, m)"] = "read-only, since its elements repeat; write to a clone",
    ["m:windows(2, 2):write(('x'):rep(32))"] = "read-only",
    ["m:windows(2, 2):sort()"] = "read-only",
  } do
    it("is refused: " .. code, function()
      local run = assert(load("local m = ... local _ = " .. code, "=user"))
      raises(message, run, gpu.buffer("f32", 2, 3))
    end)
  end

  for code, message in pairs {
    ["m[{ 1 }] = { 1, 2 }"] = "user:1: f32[3] and f32[2] do not go together",
    ["m[{ 1 }] = { 1, 'a', 3 }"] = "user:1: number expected at [2], got string",
    ["m[{ 1 }] = 1e300"] = "user:1: f32 cannot hold 1e+300",
    ["m[{ 1 }] = 'a'"] = "number, table or buffer expected, got string",
    ["m:expand(2, 2, 3)[{ 1, 1, 1 }] = 1"] = "user:1: this view is read-only",
    ["m[1][{ { 1 } }]:expand(4)[2] = 1"] = "read-only",
  } do
    it("is not assigned to: " .. code, function()
      raises(message, assert(load("local m = ... " .. code, "=user")), gpu.buffer("f32", 2, 3))
    end)
  end
end)

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  -- The kernels that move elements know only their size, and each rank has its own.
  for _, element in ipairs(sweep.some({ "f32", "u8", "f16", "i64" }, 1)) do
    it("copies views of " .. element .. " to and from anything", function()
      math.randomseed(33)
      for round = 1, 24 do
        local shape = random_shape()
        local values = model.values(element, naive.count(shape))
        local b = model.view(device, element, values, table.unpack(shape))
        local view, layout, label = naive.chain(b, true, 2)
        local want = naive.values(layout, values)
        assert.same(want, flat(view:clone()), label)
        assert.same(want, flat(device:pinned(element, view)), label)
        assert.equal(device:buffer(element, want):tobytes(), view:tobytes(), label)
        for _, other in ipairs(devices.all) do
          assert.same(want, flat(other:buffer(element, view)), label)
        end
        local fresh, other = model.values(element, #want), devices.all[round % #devices.all + 1]
        local sources = {
          fresh,
          device:buffer(element, fresh):tobytes(),
          other:buffer(element, fresh),
          device:pinned(element, fresh):flip(1):clone():flip(1),
          device:buffer(element, fresh):flip(1):clone():flip(1),
        }
        if round % 6 == 0 then
          view:fill(7)
        else
          view:write(sources[round % 6])
        end
        for n, cell in ipairs(layout.cells) do
          values[cell] = round % 6 == 0 and 7 or fresh[n]
        end
        assert.same(values, flat(b), label)
      end
    end)
  end

  it("writes a view from one that overlaps it", function()
    local m = device:buffer("i32", list(40 * 40)):reshape(40, 40)
    m[{ {}, { 2, -1 } }] = m[{ {}, { 1, -2 } }]
    m:write(m:t())
    m[{}] = m:flip(1)
    m:assign(math.max, m[{ {}, { 40 } }], m:flip(2))
    local function before(y, x)
      return (x - 1) * 40 + math.max(40 - y, 1)
    end
    assert.same(
      list(40 * 40, function(n)
        local y, x = (n - 1) // 40 + 1, (n - 1) % 40 + 1
        return math.max(before(y, 40), before(y, 41 - x))
      end),
      flat(m)
    )
  end)

  it("assigns numbers, tables and buffers to a slice, broadcast and converted", function()
    local m = device:buffer("u8", 3, 4)
    m[{ { 1, 2 } }] = { 1, 2, 3, 4 }
    m[{ {}, -1 }] = device:buffer("f32", { 7, 8, 9 })
    m[{ 3, { 1, 3, 2 } }] = true
    m[{ { 2 }, { 1, 2 } }] = device:pinned("i64", { { { 5 } } })
    m[{ 1, 2 }] = 6.0
    assert.same({ { 1, 6, 3, 7 }, { 5, 5, 3, 8 }, { 1, 0, 1, 9 } }, m:totable())
    m:t()[2], m:t()[1][3] = { 0, 0, 4 }, 2
    assert.same({ 2, 4, 9, 7 }, { m[{ -1, 1 }], m:flip(2)[3][3], m:t()[4][3], m[1][4] })
    m[{ 1 }] = device:buffer("f32", { 300 })
    local line = debug.getinfo(1, "l").currentline - 1
    raises(("views_spec.lua:%d: the u8 buffer 'result' cannot hold 300"):format(line), m.totable, m)
  end)

  it("prints, saves and records a view", function()
    local m = device:buffer("i32", list(6)):reshape(2, 3)
    assert.equal(
      ("i32[3][2] on %s {{3, 6}, {2, 5}, {1, 4}}"):format(device.id),
      tostring(m:t():flip(1))
    )
    assert.equal("{-1, 3}", tostring(m:t():flip(1).strides))
    assert(m:t():save(folder:path "t.npy"))
    assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, device:load(folder:path "t.npy"):totable())
    local replay = gpu.record(function()
      m:write(m:flip(2))
      m[{ {}, 2 }] = { 9, 8 }
      m[{ {}, 2 }]:sort()
    end)
    replay()
    assert.same({ { 3, 8, 1 }, { 6, 9, 4 } }, m:totable())
    replay()
    assert.same({ { 1, 8, 3 }, { 4, 9, 6 } }, m:totable())
  end)

  if not device.name:find "Oclgrind" then
    it("reads a few elements of a large buffer through a kernel", function()
      local m = device:buffer("i32", 1024, 512)
      m[{ -1, { 1, 2 } }] = { 5, 6 }
      assert.same({ { 6, 5 }, { 0, 0 } }, m[{ { -1, 1, -1023 }, { 2, 1, -1 } }]:totable())
    end)
  end

  it("keeps a view's memory alive, and ends with its buffer", function()
    local m = device:buffer("i32", list(6)):reshape(2, 3):clone()
    local column = m[{ {}, 2 }]
    assert.equal(7, column:sum())
    m:free()
    raises("freed", column.sum, column)
    raises("freed", column.flip, column)
  end)
end)

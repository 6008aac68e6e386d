local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local need = require "spec.support.need"
local stages = require "spec.compiler.stages"
local sweep = require "spec.support.sweep"

local LENGTH = 6

-- A random view of rank 2 into a cube, and the cube's indices for each element of that view.
local function random_view(cube)
  local slices, axes, fixed = {}, {}, math.random(3)
  for d = 1, 3 do
    local first, step = math.random(3), math.random(2)
    local count = math.random((LENGTH - first) // step + 1)
    local last = first + (count - 1) * step
    slices[d] = d == fixed and first or { first, last, step }
    axes[#axes + 1] = d ~= fixed and { d = d, first = first, last = last, step = step } or nil
  end
  local view = cube[slices]
  for position, axis in ipairs(axes) do
    if math.random(2) == 1 then
      view, axis.first, axis.step = view:flip(position), axis.last, -axis.step
    end
  end
  if math.random(2) == 1 then
    view, axes[1], axes[2] = view:t(), axes[2], axes[1]
  end
  return view,
    function(...)
      local at = { [fixed] = slices[fixed] }
      for position, axis in ipairs(axes) do
        at[axis.d] = axis.first + (select(position, ...) - 1) * axis.step
      end
      return table.unpack(at)
    end
end

local function numbered_cube()
  local cube = {}
  for z = 1, LENGTH do
    cube[z] = {}
    for y = 1, LENGTH do
      cube[z][y] = {}
      for x = 1, LENGTH do
        cube[z][y][x] = z * 100 + y * 10 + x
      end
    end
  end
  return cube
end

describe("the code for a buffer", function()
  it("has strides only if it is strided", function()
    local f = load("return function(i, m) m[i][1] = 0 end")()
    assert.is_nil(stages.compile({ f, stages.buffer("f32", 2) }).source:find "stride")
    check.contains(stages.compile({ f, stages.buffer("f32", 2, true) }).source, "m_stride1")
  end)
end)

devices.each(function(device)
  describe("a Lua kernel on a view", function()
    local function matrix()
      return device:buffer("i32", { { 1, 2, 3 }, { 4, 5, 6 } })
    end

    it("updates the elements that plain Lua finds, and no others", function()
      local negate = device:kernel(function(y, x, m)
        m[y][x] = -m[y][x] - y
      end)
      math.randomseed(sweep.seed)
      for _, type in ipairs { "i32", "f16" } do
        for _ = 1, sweep.size(12, 200) do
          local expected = numbered_cube()
          local cube = device:buffer(type, expected)
          local view, place = random_view(cube)
          negate(view.shape, view)
          for y = 1, view.shape[1] do
            for x = 1, view.shape[2] do
              local a, b, c = place(y, x)
              expected[a][b][c] = -expected[a][b][c] - y
            end
          end
          assert.same(expected, cube:totable())
        end
      end
    end)

    it("has the fields that the script sees, as an upvalue and in a table", function()
      local out, held, upvalue = device:buffer("i64", 2, 7), {}, nil
      local function describe(m, into)
        local row = m[1]
        into[1], into[2], into[3], into[4] = m.count, row.bytes, m.strides[1], m.strides[2]
        into[5], into[6], into[7] = m.dense and 1 or 0, row.dense and 1 or 0, row.strides[1]
      end
      local kernel = device:kernel(function()
        describe(upvalue, out[1])
        describe(held.view, out[2])
      end)
      local m = matrix()
      for _, view in ipairs { m:t(), m:flip(1), m[{ {}, { 2, 3 } }], m:flip(2)[{ {}, { 2 } }], m } do
        local expected = {}
        upvalue, held.view = view, view
        describe(view, expected)
        kernel(1)
        assert.same({ expected, expected }, out:totable())
      end
    end)

    it("lets one variable hold a dense buffer or a strided one", function()
      local function pick(i, a, b, out)
        local m, row, sum = i % 2 == 0 and a or b, a[2], 0
        for k = 1, 2 do
          sum, row = sum * 10 + row[3], b[k]
        end
        out[i] = sum * 100 + m[2][1] * 10 + ({ a[2], b[1] })[i][2]
      end
      local m, out, expected = matrix(), device:buffer("i32", 2), {}
      device:kernel(pick)(2, m, m:flip(1, 2), out)
      for i = 1, 2 do
        pick(i, { { 1, 2, 3 }, { 4, 5, 6 } }, { { 6, 5, 4 }, { 3, 2, 1 } }, expected)
      end
      assert.same(expected, out:totable())
    end)

    it("has atomics, and warns of an update without them", function()
      local m = matrix()
      device:kernel(function(i, column)
        gpu.atomic.add(column, i % 2 + 1, i)
      end)(4, m[{ {}, 2 }]:flip(1))
      assert.same({ { 1, 2 + 1 + 3, 3 }, { 4, 5 + 2 + 4, 6 } }, m:totable())
      check.warns("updated at a constant index", function()
        device
          :kernel(function(i, column)
            column[1] = column[1] + i
          end)
          :source(4, m[{ {}, 2 }])
      end)
    end)

    it("stays out of the gaps after an item has failed before a barrier", function()
      local cells = device:buffer("i32", 4, 2)
      local scatter = device:kernel(function(i, at, m)
        m[at[i]][at[i]] = 1
        gpu.group.barrier()
      end)
      local at = device:buffer("i32", { 1, 2, 0, 9 })
      scatter({ 4, group = { 4 } }, at, cells[{ { 1, 3, 2 }, { 1 } }])
      check.raises("is out of range for 'm", device.sync, device)
      local rows = cells:totable()
      rows[1][1], rows[3][1] = 0, 0
      assert.same({ { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0, 0 } }, rows)
    end)

    it("reads one whose elements repeat, and does not write to it", function()
      local copy = device:kernel(function(y, x, from, to)
        to[y][x] = from[y][x]
      end)
      local m, repeated = matrix(), device:buffer("i32", { { 7, 8, 9 } }):expand(2, 3)
      copy(m.shape, repeated, m:flip(2))
      assert.same({ { 9, 8, 7 }, { 9, 8, 7 } }, m:totable())
      local text = "is read-only, because its elements repeat; write to a clone"
      check.raises("'to' " .. text, copy, m.shape, repeated, repeated)
      local fill = device:kernel(function(i)
        gpu.atomic.add(repeated[1], i, 1)
      end)
      check.raises("'repeated' " .. text, fill, 3)
    end)

    it("counts more than 2^31 elements that repeat", function()
      local out = device:buffer("i64", 2)
      device:kernel(function(_, m)
        out[1], out[2] = m.count, m[#m][1 << 20]
      end)(1, device:buffer("u8", { { 7 } }):expand(1 << 32, 1 << 20))
      assert.same({ 1 << 52, 7 }, out:totable())
    end)

    it("reaches a few elements that lie more than 2^31 apart", function()
      local roomy = devices.is_card(device) or device.name:find "^pthread"
      need(roomy and device.max_allocation > (1 << 31) + 8, "a device with room for 2 GiB", true)
      local bytes <close> = device:empty("u8", (1 << 31) + 8)
      local ends = bytes[{ { 1, #bytes, #bytes - 1 } }]
      local number = device:kernel(function(i, view)
        view[i] = i
      end)
      number(2, bytes[{ { 1, 3, 2 } }])
      number(2, ends:flip(1))
      assert.same({ 2, 2, 1 }, { bytes[1], bytes[3], bytes[#bytes] })
    end)

    it("is an upvalue of the function of map", function()
      local column = matrix()[{ {}, 3 }]:flip(1)
      local mapped = device:buffer("i32", { 1, 2, 1 }):map(function(k)
        return column[k]
      end)
      assert.same({ 6, 3, 6 }, mapped:totable())
    end)
  end)
end)

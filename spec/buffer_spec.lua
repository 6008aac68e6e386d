local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"

local list, raises = check.list, check.raises

local function slice(values, first, last)
  return table.move(values, first, last, 1, {})
end

devices.each(function(device)
  it("makes zeros of a shape", function()
    device:buffer("i16", 2, 3):fill(7):free() -- so that the pool hands out used memory
    local b = device:buffer("i16", 2, 3)
    assert.same({ { 0, 0, 0 }, { 0, 0, 0 } }, b:totable())
    assert.same({ 2, "i16", 6, 12 }, { #b, b.type, b.count, b.bytes })
    assert.equal(device, b.device)
    assert.same({ 2, 3 }, { table.unpack(b.shape) })
    assert.equal(b.shape, device:empty("f64", b.shape).shape)
    assert.equal("{2, 3}", tostring(b.shape))
    raises("read-only", function()
      b.shape[1] = 3
    end)
  end)

  it("gives ordinary lists, of any type and length", function()
    math.randomseed(31)
    for element, format in pairs(check.formats) do
      local size = format:packsize()
      for _, length in ipairs { 255, 256, 257, size >= 4 and 40000 or nil } do
        local packed = list(2 * length, function()
          return element:find "f" and format:pack(math.random() - 0.5)
            or ("i8"):pack(math.random(0)):sub(1, size)
        end)
        local rows = device:frombytes(element, table.concat(packed)):reshape(2, length):totable()
        for number, row in ipairs(rows) do
          local keys = 0
          for index, value in next, row do
            keys = keys + 1
            local want = format:unpack(packed[(number - 1) * length + keys])
            if index ~= keys or value ~= want or math.type(value) ~= math.type(want) then
              error(("%s[%d][%s] is %s, not %s"):format(element, number, index, value, want))
            end
          end
          row[#row + 1] = "more"
          assert.same({ length, length + 1 }, { keys, #row })
        end
      end
    end
  end)

  it("stores each type as C does", function()
    for element, format in pairs(check.formats) do
      local bits = tonumber(element:sub(2))
      local values = element:find "f" and { 0.5, -3.0, math.huge }
        or element:find "i" and { -1 << bits - 1, -1, (1 << bits - 1) - 1 }
        or { 0, 1, (1 << bits) - 1 }
      local bytes = string.pack(format:rep(3), table.unpack(values))
      assert.equal(bytes, device:buffer(element, values):tobytes())
      assert.same(values, device:frombytes(element, bytes):totable())
    end
    local halves = device:buffer("f16", { 1, -2, 65504, 2 ^ -24, 1 / 3, 2049, 2051, math.huge })
    assert.same(
      { 0x3c00, 0xc000, 0x7bff, 1, 0x3555, 0x6800, 0x6802, 0x7c00 },
      halves:view("u16"):totable()
    )
    assert.equal((string.unpack("f", string.pack("f", 0.1))), device:buffer("f32", { 0.1 })[1])
  end)

  it("names the index of a value that does not fit", function()
    local cycle = {}
    cycle[1] = cycle
    local sparse = list(100)
    sparse[1000] = 1
    local from_zero = list(100)
    from_zero[0] = 1
    for _, case in ipairs {
      { "u8 cannot hold 1.5 at [2]", { 1, 1.5 } },
      { "u8 cannot hold 300 at [2][1]", { { 1 }, { 300 } } },
      { "u8 cannot hold -1 at [1]", { -1 } },
      { "number expected at [2], got nil", { 1, nil, 3 } },
      { "hole at [2]", { 1, [5] = 5 } },
      { "hole at [101]", sparse },
      { "hole at [1]", { [2] = 1 } },
      { "number expected at [1], got string", { "1" } },
      { "2 elements expected at [2], got 1", { { 1, 2 }, { 3 } } },
      { "table expected at [2], got number", { { 1 }, 2 } },
      { "a list from 1 expected, got one with index 0", from_zero },
      { "from 1 expected at [2], got one with index -1", { { 1 }, { [-1] = 1, 2 } } },
      { "a list expected", { x = 1 } },
      { "nested more than 8 deep", cycle },
    } do
      raises(case[1], device.buffer, device, "u8", case[2])
    end
    raises("f16 cannot hold 70000", device.buffer, device, "f16", { 70000 })
    raises("f32 cannot hold 1e+300", device.buffer, device, "f32", { 1e300 })
    raises("i64 cannot hold", device.buffer, device, "i64", { 2 ^ 63 })
  end)

  it("keeps its contents when a write is refused", function()
    local b = device:buffer("u8", { 1, 2, 3 })
    raises("at [3]", b.write, b, { 9, 9, 999 })
    raises("u8[3] expected, got u8[2]", b.write, b, { 9, 9 })
    raises("3 bytes expected, got 1", b.write, b, "x")
    raises("got i8[3]; convert it first", b.write, b, device:buffer("i8", 3))
    raises("u8 cannot hold 256", b.fill, b, 256)
    assert.same({ 1, 2, 3 }, b:totable())
  end)

  it("reads a table through its metamethods", function()
    local squares = setmetatable({}, {
      __len = function()
        return 3
      end,
      __index = function(_, i)
        return i * i
      end,
    })
    assert.same({ 1, 4, 9 }, device:buffer("i32", squares):totable())
  end)

  it("refuses sizes that are negative, fractional, NaN or too large", function()
    for _, size in ipairs { -1, 1.5, 0 / 0, math.huge, math.maxinteger, "3" } do
      raises("bad argument", device.buffer, device, "f32", size)
    end
    raises("overflows", device.empty, device, "u8", 1 << 32, 1 << 32)
    raises("at most 8 dimensions", device.empty, device, "u8", 1, 1, 1, 1, 1, 1, 1, 1, 1)
    raises("element type expected", device.buffer, device, "float", 1)
    raises("got table; give the dimensions one by one", device.empty, device, "f32", { 3, 4 })
    raises("a multiple of 4 bytes", device.frombytes, device, "f32", "12345")
    raises("max_allocation", device.empty, device, "u8", device.max_allocation + 1)
  end)

  it("does nothing with no elements", function()
    local b = device:buffer("f32", 2, 0)
    assert.same({ {}, {} }, b:fill(1):clone():convert("u8"):totable())
    assert.equal("", b:write(""):tobytes())
    assert.same({}, device:buffer("f32", {}):totable())
  end)

  it("indexes elements and rows", function()
    local m = device:buffer("i32", { { 1, 2 }, { 3, 4 }, { 5, 6 } })
    m[1][2], m[2] = 20, { 30, 40 }
    m[3] = m[1]
    assert.same({ { 1, 20 }, { 30, 40 }, { 1, 20 } }, m:totable())
    assert.same({}, { m[0], m[4], m[1][3], m[1.5], m.nothing, m[true] })
    local sum = 0
    for _, value in ipairs(m[2]) do
      sum = sum + value
    end
    assert.equal(70, sum)
    raises("index 3 is out of range for i32[2]", function()
      m[1][3] = 0
    end)
    raises("i32 cannot hold 0.5 at [1]", function()
      m[1][1] = 0.5
    end)
    raises("got number; fill sets every element", function()
      m[1] = 0
    end)
  end)

  it("makes views of the same memory", function()
    local b = device:buffer("u16", list(8))
    assert.same({ 7, 8 }, b:sub(-2):totable())
    assert.same({}, b:sub(9, 8):totable())
    b:sub(2, -2):reshape(2, 3)[2]:fill(0)
    assert.same({ 1, 2, 3, 4, 0, 0, 0, 8 }, b:totable())
    assert.same({ { 1, 0, 2, 0 }, { 3, 0, 4, 0 } }, b:sub(1, 4):reshape(2, 2):view("u8"):totable())
    raises("index 9 is out of range", b.sub, b, 1, 9)
    raises("index 0 is out of range", b.sub, b, 0, 1)
    raises("does not have the 8 elements", b.reshape, b, 3, 3)
    raises("not a multiple of 4", b.view, b:sub(1, 3), "u32")
    raises("starts at byte 2", b.view, b:sub(2, 3), "u32")
  end)

  it("fills only its own part with an element of 8 or 16 bytes", function()
    local z = gpu.complex(1.5, -2)
    for element, value in pairs { i64 = -1 << 33 | 7, c64 = z, c128 = device.f64 and z or nil } do
      for _, length in ipairs { 3, 301 } do
        local b = device:buffer(element, length + 2)
        local zero = b[1]
        b:sub(2, -2):fill(value)
        for index, got in ipairs(b:totable()) do
          assert.equal((index == 1 or index == length + 2) and zero or value, got)
        end
      end
    end
  end)

  it("follows a Lua model through random writes, copies and reads", function()
    math.randomseed(20)
    for _, element in ipairs { "u8", "i16", "f32", "i64" } do
      local count = 20011
      local model = list(count, function()
        return 0
      end)
      local b, pinned = device:buffer(element, count), device:pinned(element, count)
      for _ = 1, 60 do
        local length = math.random(0, math.random(2) == 1 and 9 or count // 2)
        local to, from = math.random(count - length), math.random(count - length)
        local target, source = b:sub(to, to + length - 1), b:sub(from, from + length - 1)
        local values, choice = slice(model, from, from + length - 1), math.random(4)
        if choice <= 2 then
          local constant = choice == 1 and math.random(0, 127)
          values = list(length, function()
            return constant or math.random(0, 127)
          end)
          assert.equal(target, constant and target:fill(constant) or target:write(values))
        else
          target:write(choice == 3 and source or pinned:sub(from, from + length - 1):write(source))
        end
        table.move(values, 1, length, to, model)
        assert.equal(model[to], b[to])
        model[from] = math.random(0, 127)
        b[from] = model[from]
        assert.same({ model[from], model[to] }, { b[from], b[to] })
      end
      assert.same(model, b:totable())
    end
  end)

  it("moves more bytes than its staging memory holds", function()
    local pieces = list(33, function(i)
      return string.pack("I4c4093", i, "x"):rep(257)
    end)
    local bytes = table.concat(pieces) .. "odd"
    local rows = list(3, function(row)
      return list(30001, function(i)
        return row << 40 | i
      end)
    end)
    assert.same(rows, device:buffer("i64", rows):totable())
    assert.is_true(bytes == device:frombytes("u8", bytes):tobytes())
  end)

  it("orders pinned memory with the queue", function()
    local pinned, b = device:pinned("f32", { 1, 2, 3 }), device:buffer("f32", 3)
    b:write(pinned)
    pinned[1] = 10
    assert.same({ 1, 2, 3 }, b:totable())
    pinned:write(b:fill(5))
    assert.same({ 5, 5, 5 }, { pinned[1], pinned[2], pinned[3] })
    check.contains(pinned:convert "i8", "i8[3] pinned for " .. device.id .. " {5, 5, 5}")
  end)

  it("copies from a buffer on any device", function()
    for _, other in ipairs(devices.all) do
      local source = other:buffer("f32", { { 1.5, 300 } })
      assert.same({ { 2, 255 } }, device:buffer("u8", source):totable())
      assert.same({ 1.5, 300 }, device:empty("f32", 2):write(source):totable())
      assert.same({ 1.5, 300 }, device:pinned("f32", 2):write(source):totable())
    end
  end)

  it("prints a short excerpt", function()
    local on = " on " .. device.id .. " "
    assert.equal(
      "f32[3]" .. on .. "{2.0, 0.1, -inf}",
      tostring(device:buffer("f32", { 2, 0.1, -1 / 0 }))
    )
    assert.equal("u64[1]" .. on .. "{18446744073709551615}", tostring(device:buffer("u64", { -1 })))
    local long = "i32[1000]" .. on .. "{1, 2, 3, 4, 5, ..., 996, 997, 998, 999, 1000}"
    assert.equal(long, tostring(device:buffer("i32", list(1000))))
    assert.is_true(#tostring(device:buffer("u8", 300, 400, 3)) < 400)
  end)

  it("raises on use after free, also through a view", function()
    local b = device:buffer("f32", 4)
    local view = b:sub(2)
    b:fill(1):free()
    b:free()
    local again = device:buffer("f32", 4) -- has the same block
    for _, dead in ipairs { b, view } do
      raises("freed", dead.totable, dead)
      raises("freed", again.write, again, dead)
      raises("freed", function()
        return dead[1]
      end)
    end
    assert.equal("f32[3] (freed)", tostring(view))
    view:free()
    assert.same({ 0, 0, 0, 0 }, again:totable())
    local kept
    do
      local closing <close> = device:buffer("u8", 1)
      kept = closing
    end
    raises("freed", kept.clone, kept)
  end)

  it(
    "keeps memory for a view that outlives its parent, and for a parent that outlives it",
    function()
      local view = device:buffer("i32", { 1, 2, 3 }):sub(2)
      collectgarbage()
      device:buffer("i32", { 9, 9, 9 })
      view:sub(1, 1):free()
      assert.same({ 2, 3 }, view:totable())
    end
  )

  it("survives a buffer that is freed while its source is read", function()
    local b = device:buffer("u8", 2)
    local source = setmetatable({ 1 }, {
      __len = function()
        return 2
      end,
      __index = function()
        b:free()
        return 2
      end,
    })
    raises("freed", b.write, b, source)
  end)

  it("refuses metamethods and methods on the wrong object", function()
    local b = device:buffer("u8", 1)
    local program = device:program "kernel void f(void) {}"
    local objects = { b, b.shape, program, program:kernel "f", io.stdout }
    for owner = 1, 4 do
      for name, method in pairs(debug.getmetatable(objects[owner])) do
        for other, object in ipairs(objects) do
          if other ~= owner and type(method) == "function" and name ~= "__eq" then
            local done, result = pcall(method, object, 1)
            assert(not done or result == nil or name == "__pairs", name)
          end
        end
      end
    end
    raises("device expected, got table", device.sync, {})
    raises("buffer expected, got shape", b.fill, b.shape, 0)
  end)
end)

describe("gpu.buffer", function()
  it("points errors at the caller's line", function()
    local line = debug.getinfo(1, "l").currentline + 2
    local _, message = pcall(function()
      gpu.buffer("u8", { 256 })
    end)
    assert.matches("buffer_spec.lua:" .. line .. ": bad argument #2 to 'buffer'", message)
  end)
end)

local child = require "spec.support.child"
local devices = require "spec.support.devices"
local need = require "spec.support.need"

local function list(count, element)
  local values = {}
  for index = 1, count do
    values[index] = type(element) == "function" and element(index) or element
  end
  return values
end

local function identity(index)
  return index
end

devices.each(function(device)
  describe("an OpenCL C kernel", function()
    local program

    lazy_setup(function()
      program = device:program { file = "spec/translate/kernels.cl" }
    end)

    it("runs each item once, and asks for its place in a helper", function()
      local visits = device:buffer("i32", 7 * 5 * 3 + 4)
      program:kernel("count_visits")({ 7, 5, 3 }, visits)
      assert.same(table.move(list(4, 0), 1, 4, 106, list(105, 1)), visits:totable())
    end)

    it("calls another kernel", function()
      local visits = device:buffer("i32", 4)
      program:kernel("visit_twice")(3, visits)
      assert.same({ 2, 2, 2, 0 }, visits:totable())
    end)

    it("learns the shape of its launch", function()
      local out = device:buffer("u32", 3, 8)
      program:kernel("describe")({ 12, 10, group = { 4, 2 } }, out)
      assert.same({
        { 12, 11, 4, 3, 3, 2, 0, 2 },
        { 10, 9, 2, 1, 5, 4, 0, 2 },
        { 1, 0, 1, 0, 1, 0, 0, 2 },
      }, out:totable())
    end)

    it("shares local arguments across barriers", function()
      local values, sums = device:buffer("i32", list(64, identity)), device:buffer("i64", 2)
      program:kernel("group_sums")({ 64, group = { 32 } }, values, sums, 33, 32)
      assert.same({ 528, 1552 }, sums:totable())
    end)

    it("multiplies matrices in tiles of its declared group", function()
      local matrix, product = device:buffer("f32", list(64, identity)), device:buffer("f32", 64)
      program:kernel("multiply")({ 8, 8 }, matrix, matrix, product, 8)
      local expected = list(64, function(index)
        local row, column, sum = (index - 1) // 8, (index - 1) % 8, 0
        for k = 0, 7 do
          sum = sum + (row * 8 + k + 1) * (k * 8 + column + 1)
        end
        return sum
      end)
      assert.same(expected, product:totable())
    end)

    it("counts with local and global atomics", function()
      local values, counts = device:buffer("i32", list(96, identity)), device:buffer("u32", 8)
      program:kernel("histogram")({ 96, group = { 16 } }, values, counts)
      assert.same(list(8, 12), counts:totable())
    end)

    it("has every atomic operation", function()
      local narrow = device:buffer("i32", { 0, 0, 0, 0, 0, 255, 0, 0, 1 })
      local wide, real = device:buffer("i64", 5), device:buffer("f32", 2)
      program:kernel("atomics")(20, narrow, wide, real)
      assert.same({ -190, -20, -14, -1, 255, 240, 20, 58, 3 }, narrow:totable())
      assert.same({ 10, 2.5 }, real:totable())
      need(device.atomics64, "64-bit atomics", true)
      assert.same({ 190 << 32, -(19 << 33), (19 << 33) - 9, 20, 1 << 40 }, wide:totable())
    end)

    it("copies as a group", function()
      local values, out = device:buffer("i32", list(32, identity)), device:buffer("i32", 32)
      program:kernel("reverse_pairs")({ 8, group = { 4 } }, values, out)
      local expected = list(32, function(index)
        local pair, lane = (index - 1) // 2, (index - 1) % 2
        return (pair % 2 * 8 + pair // 2) * 2 + 2 - lane
      end)
      assert.same(expected, out:totable())
    end)

    it("reads structs in OpenCL's layout, and a vector argument", function()
      local spheres = device:buffer("f32", { 0, 0, 9, 0, 2, 0, 0, 0, 5, 0, 9, 0, 1, 0, 0, 0 })
      local distances = device:buffer("f32", 2)
      program:kernel("hit")(2, spheres, { 0, 0, 3, 1 }, distances)
      assert.same({ 7, -1 }, distances:totable())
    end)

    it("prints vectors, longs and strings", function()
      local garbles = device.backend == "opencl" and device.vendor == "NVIDIA"
      need(not garbles, "a printf that takes vectors, which NVIDIA's OpenCL garbles", true)
      need(not devices.is_intels_cpu(device), "a printf that this does not crash, as Intel's", true)
      need(not device.driver:find "^rusticl 22", "a printf that knows %%, unlike Mesa 22's", true)
      local source = [[kernel void say(int n) {
        printf("%.1v2hlf|%v3hld|%ld|%4s|%c%%\n", (float2)(n, 2), (int3)(n), 1L << 40, "ab", 'c');
      }]]
      local script = "local d = require('gpu').device(%q) d:kernel(%q)(1, 7) d:sync()"
      local printed = child.output(script:format(device.id, source))
      assert.equal("7.0,2.0|7,7,7|1099511627776|  ab|c%\n", printed)
    end)
  end)
end)

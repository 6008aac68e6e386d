local devices = require "spec.support.devices"
local gpu = require "gpu"
local need = require "spec.support.need"

-- These fill a card's memory, so scripts/test runs the file #alone there.
devices.each(function(device)
  it("works above 2^31 elements", function()
    local count = (1 << 31) + 1031
    need(
      devices.is_card(device) and device.max_allocation > 8 * count,
      "a card that allocates 17 GiB at once",
      true
    )
    local x <close> = device:empty("u8", count):fill(2)
    x[count - 5], x[count] = 9, 1
    local y <close> = x * 3
    assert.same({ 6, 27, 3 }, { y[1 << 31], y[count - 5], y[count] })
    assert.same(
      { 2 * count + 6, count - 5, count, 9 },
      { x:sum(), x:argmax(), x:argmin(), x:max() }
    )
    assert.equal(12 * (count - 2) + 243 + 3, x:dot(y))
    local rows = x:sub(2):reshape(count // 2, 2)
    local shifted <close> = rows + device:buffer("u8", { 10, 20 })
    assert.same({ 12, 21 }, shifted[#rows]:totable())
    local turned <close> = rows:transpose()
    assert.same({ 1, 9 }, { turned[2][#rows], turned[1][#rows - 2] })
    assert.same({ 9 }, x:take({ count - 5 }):totable())
    do
      local function excess(value, usual)
        return math.abs(value - usual)
      end
      local marks <close> = gpu.map("u8", excess, x, 2)
      assert.same({ 0, 7, 1 }, { marks[1 << 31], marks[count - 5], marks[count] })
      marks:sub(2):reshape(rows.shape):assign(excess, rows, device:buffer("u8", { 2, 5 }))
      assert.same({ 3, 7, 4 }, { marks[(1 << 31) + 1], marks[count - 5], marks[count] })
      local function add(a, b)
        return a + b
      end
      assert.equal(2 * count + 7, x:reduce(add, 1))
      local kept <close> = x:filter(function(value)
        return value > 1
      end)
      assert.same({ count - 1, 9, 2 }, { #kept, kept[count - 5], kept[count - 1] })
    end
    do
      local sums <close> = x:cumsum()
      assert.same({ 1 << 32, 2 * count + 6 }, { sums[1 << 31], sums[count] })
    end
    do
      local rolled <close> = x:roll(7)
      local padded <close> = x:pad(3, "wrap")
      local joined <close> = gpu.concat { x:sub(1, 2), x }
      assert.same({ 9, 1, 1, 9 }, { rolled[2], padded[3], padded[count + 3], joined[count - 3] })
      local lower <close> = rows:tril(3 - #rows)
      assert.same(
        { 0, 0, 9, 0 },
        { lower[1][1], lower[#rows - 3][1], lower[#rows - 2][1], lower[#rows - 2][2] }
      )
      rolled:put({ count, count }, 5, "add")
      assert.equal(12, rolled[count])
    end
    do
      local odd <close> = x:ne(2)
      assert.same({ { count - 5, count }, { 9, 1 } }, { odd:nonzero():totable(), x[odd]:totable() })
      assert.same({ 1, count - 2, 1 }, x:histogram({ 1, 2, 3, 9 }):totable())
      assert.near(1, x:var() / (50 / count), 1e-3)
      local running <close> = rows:cumsum(1)
      assert.same({ 2 * #rows + 7, 2 * #rows - 1 }, running[#rows]:totable())
    end
    do
      local fused <close>, total = gpu.fuse(function()
        local doubled = x * 2 + 1
        return doubled:flip(), (rows * 2 + 1):sum(2):max()
      end)()
      assert.same({ 3, 19, 5, 24 }, { fused[1], fused[6], fused[count], total })
      local wide = device:buffer("u8", { 1, 2, 3 }):expand(count, 3)
      assert.equal(6 * count, wide:sum())
    end
    x:sort()
    assert.same({ 1, 2, 2, 9 }, { x[1], x[2], x[count - 1], x[count] })
    local steps <close> = device:range("u32", 1, count)
    assert.equal(count, steps[count])
    local noise <close> = device:random("f16", count)
    assert.near(0.5, noise:sub(-1000):mean(), 0.05)
  end)
end, function(device)
  return not devices.is_simulated(device)
end)

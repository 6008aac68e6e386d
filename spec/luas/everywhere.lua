-- Specs for runner.lua, about what the module does in its own way on some Lua.
local check = require "spec.support.check"
local gpu = require "gpu"

local IS_LUAJIT = _VERSION == "Lua 5.1"

-- Has the next collection call `action` as a finalizer.
local function leave_finalizer(action)
  if IS_LUAJIT then
    getmetatable(rawget(_G, "newproxy")(true)).__gc = action
  else
    setmetatable({}, { __gc = action })
  end
end

local function agrees(source, element)
  local f, expected, out = assert(load(source))(), {}, gpu.buffer(element or "f64", 9)
  for i = 1, 9 do
    f(i, expected)
  end
  local kernel = gpu.kernel(f, { exact = true })
  kernel(9, out)
  assert.same(expected, out:totable())
  return kernel:source(9, out)
end

describe("the module", function()
  it("tells a finalizer from a script that has stopped the collector", function()
    local cluster, outcome = gpu.cluster(), nil
    collectgarbage "stop"
    finally(function()
      collectgarbage "restart"
    end)
    assert.equal(3, cluster:reduce(3))
    leave_finalizer(function()
      outcome = select(2, pcall(cluster.barrier, cluster))
    end)
    collectgarbage()
    check.contains(outcome, "finalizer")
  end)

  it("leaves a stream when its function raises", function()
    local stream, x = gpu.stream(), gpu.buffer("i32", 1)
    local function where()
      local path = os.tmpname()
      gpu
        .profile(function()
          x:fill(2)
        end)
        :save(path)
      local trace = assert(io.open(path)):read "*a"
      os.remove(path)
      return (assert(trace:match '.*"tid":%s*(%d+)'))
    end
    local usual, inside = where(), nil
    check.raises("mine", stream.run, stream, function()
      inside = where()
      error "mine"
    end)
    assert.are_not.equal(usual, inside)
    assert.equal(usual, where())
  end)

  it("changes none of the script's libraries", function()
    local floor, insert = math.floor, table.insert
    assert.equal(3, gpu.buffer("i32", { 1, 2 }):sum())
    assert.same({ true, true }, { floor == math.floor, insert == table.insert })
  end)

  it("sorts 64-bit integers by their sign", function()
    local keys = gpu.buffer("i64", { 3, -1, 5, 0 })
    assert.same({ 5, 3 }, keys:topk(2):totable())
    assert.same({ -1, 0, 3, 5 }, keys:sort():totable())
  end)

  it("fills a view with all the bits of a wide element", function()
    local z = gpu.complex(0.1, -0.3)
    for element, value in pairs { f64 = 0.1, i64 = -2, c128 = z } do
      local b = gpu.buffer(element, 3)
      b[{ { 1, 3, 2 } }]:fill(value)
      assert.is_true(b[1] == value and b[3] == value and b[2] ~= value)
    end
  end)

  it("passes all 64 bits of a float to an operation", function()
    local x = gpu.buffer("f64", { 1, 2, 3 })
    x[x:gt(2)] = 0.1
    x:put(gpu.buffer("i32", { 1 }), 0.3)
    assert.same({ 0.7, 0.3, 2, 0.1, 0.7 }, x:pad(1, 0.7):totable())
    assert.same({ 0.1, 0.2 }, gpu.range("f64", 0.1, 0.25, 0.1):totable())
  end)

  it("transforms, solves and differentiates", function()
    local a = gpu.buffer("f64", { { 4, 1 }, { 1, 3 } })
    assert.near(11, gpu.linalg.det(a), 1e-12)
    assert.near(10, gpu.buffer("f32", { 1, 2, 3, 4 }):fft()[1].re, 1e-6)
  end)

  if _VERSION == "Lua 5.5" then
    it("compiles named varargs", function()
      agrees [[local function last(...t) return t[t.n] end
        local function more(...t) t[1] = t[1] + 1 return ... end
        return function(i, out) out[i] = last(1, i) + math.max(more(i, 5)) end]]
    end)
  end
end)

if not IS_LUAJIT then
  return
end

describe("on LuaJIT", function()
  local ffi = require "ffi"

  it("a kernel's whole numbers round as doubles, and never wrap", function()
    agrees "return function(i, out) local p = 1 for k = 1, 5 * i do p = p * k end out[i] = p end"
    agrees [[return function(i, out) local s = i
      for _ = 1, 9 do s = (s * 1103515245 + 12345) % 2147483648 end out[i] = s end]]
    agrees "return function(i, out) out[i] = math.floor(i * 1e30) + (5 % (i - 3) == 5 % (i - 3) and 0 or -3e30) end"
    agrees("return function(i, out) out[i] = (i * 2^40 + 1) * 4097 * 4099 % 7 end", "i32")
  end)

  it("index arithmetic stays on integers", function()
    local x, rows = gpu.buffer("f32", 12), gpu.buffer("i32", { 1, 2, 3 })
    local source = gpu
      .kernel(function(y, column, width)
        x[(rows[y] - 1) * width + column % width + 1] = x[math.floor((y * width - 1) / 2) + 1]
      end)
      :source({ 3, 4 }, 4)
    assert.is_nil(source:find "double")
  end)

  it("a kernel has its own library", function()
    agrees [[return function(i, out) local t = { 1, 2, i } table.remove(t, 1)
      out[i] = math.pow(i, 2) + math.max(unpack(t)) + bit.rol(i, 31) + math.atan2(0, i) + #t end]]
    check.raises(
      "a kernel has no FFI values",
      agrees,
      "return function(i, out) out[i] = tonumber(1LL) end"
    )
  end)

  it("no 64-bit element is rounded silently", function()
    local large =
      gpu.frombytes("i64", ffi.new("int64_t[2]", { 2 ^ 60, ffi.new("int64_t", 2 ^ 53) + 1 }))
    assert.equal(2 ^ 60, large[1])
    check.raises("no number of LuaJIT's equals 9007199254740993", large.totable, large)
    check.contains(tostring(large), "9007199254740993")
    assert.equal(2 ^ 63, gpu.buffer("u64", { 2 ^ 63 })[1])
    gpu.kernel(function(i)
      large[i] = large[2] + 1
    end)(1)
    check.raises("9007199254740993 is too large for LuaJIT's numbers", gpu.sync)
  end)

  it("a whole number counts as an integer beside a buffer", function()
    assert.equal("i32", (gpu.buffer("i32", 1) * 2.0).type)
  end)

  it("FFI arrays go to and from a buffer", function()
    local array = ffi.new("float[?]", 4, { 1, 2, 3, 4 })
    local x = gpu.frombytes("f32", array, 2, 2)
    assert.equal(array, x:t():tobytes(array))
    assert.same({ 1, 3, 2, 4 }, { array[0], array[1], array[2], array[3] })
    assert.same({ { 1, 3 }, { 2, 4 } }, x:write(array):totable())
    check.raises("16 bytes expected, got 12", x.tobytes, x, ffi.new "float[3]")
    check.raises("which knows its size", x.write, x, ffi.cast("float *", array))
  end)
end)

local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"

describe("gpu.fuse", function()
  it("passes on arguments, results and errors unchanged", function()
    assert.same(
      { n = 3, 1, nil, "c" },
      table.pack(gpu.fuse(function(...)
        return ...
      end)(1, nil, "c"))
    )
    local failure = {}
    assert.equal(failure, select(2, pcall(gpu.fuse(error), failure)))
    check.raises("#1 to 'gpu.fuse' (function expected, got number", gpu.fuse, 1)
    check.raises("the arguments go to the function", gpu.fuse, print, 1)
    check.raises("yield", coroutine.wrap(gpu.fuse(coroutine.yield)))
  end)

  it("keeps the buffers that can be reached, and names keep for the others", function()
    local x, upvalue, deep, hidden = gpu.buffer("f32", { 1, 2 }), nil, { {} }, {}
    local argument, kept, lost = { list = {} }, {}, {}
    local function hide(list, buffer)
      (list and kept or lost)[#(list and kept or lost) + 1] = buffer
    end
    local inner = gpu.fuse(function()
      hidden.value = x + 7
    end)
    local function call_inner()
      inner()
    end
    local result = gpu.fuse(function(given)
      upvalue, deep[1].field, given.list[1] = x + 1, (x + 2):flip(), x + 3
      rawset(_G, "fused_global", x + 4)
      hide(true, (x + 5):keep())
      hide(false, x + 6)
      hide(false, (x + 6):sub(1))
      call_inner()
      return { [x + 8] = true }
    end)(argument)
    local found = { upvalue, deep[1].field, argument.list[1], rawget(_G, "fused_global"), kept[1] }
    rawset(_G, "fused_global", nil)
    table.move({ hidden.value, (next(result)) }, 1, 2, 6, found)
    for index, want in ipairs { 5, 7, 9, 11, 13, 17, 19 } do
      assert.equal(want, found[index]:sum())
    end
    local kernel = gpu.kernel(function(i, y)
      y[i] = 0
    end)
    for _, buffer in ipairs(lost) do
      check.raises("call its keep()", buffer.sum, buffer)
      check.raises("call its keep()", kernel, 1, buffer)
      check.contains(tostring(buffer), "keep()")
    end
  end)

  it("refuses a finalizer a buffer whose operations are held", function()
    local x, seen = gpu.buffer("f32", { 1 }), nil
    gpu.fuse(function()
      x:write(x + 1)
      setmetatable({}, {
        __gc = function()
          seen = { (gpu.buffer("f32", { 2 }) * 2)[1], pcall(x.totable, x) }
        end,
      })
      collectgarbage()
    end)()
    assert.same({ 4, false, 2 }, { seen[1], seen[2], x[1] })
    check.contains(seen[3], "a finalizer cannot use a buffer that a fused call is using")
  end)
end)

devices.each(function(device)
  local function floats(values)
    return device:buffer("f32", values)
  end

  local function used()
    collectgarbage()
    collectgarbage()
    return device:usage().used
  end

  local function with_room(bytes, action)
    gpu.configure { memory_limit = used() + bytes }
    local done, failure = pcall(action)
    gpu.configure { memory_limit = false }
    assert(done, failure)
  end

  it("gives an operation its operands as they were when it was called", function()
    local x, y = floats { 1, 2 }, floats { 3, 4 }
    local a, b = gpu.fuse(function()
      local sum, product = x + y, x * y
      x[1] = 100
      y:free()
      return sum + x, product
    end)()
    assert.same({ { 104, 8 }, { 3, 8 } }, { a:totable(), b:totable() })
    check.raises("freed buffer", y.sum, y)
  end)

  it("does the writes that came before an error", function()
    local x = floats { 1, 2 }
    check.raises(
      "stop",
      gpu.fuse(function()
        x:write(x * 2 + 1)
        error "stop"
      end)
    )
    assert.same({ 3, 5 }, x:totable())
  end)

  it("runs what kernels, events, streams and recordings depend on", function()
    local add = device:kernel(function(i, to, from)
      to[i] = to[i] + from[i]
    end)
    local negate = device:kernel "kernel void f(global float *x) { x[get_global_id(0)] *= -1; }"
    local x, pinned = floats { 1, 2 }, device:pinned("f32", 2)
    local replay = device:record(add, 2, x, x)
    local before = gpu.fuse(function()
      local y = x * 2
      local earlier = y + 1
      add(2, y, x + 1)
      negate(2, y)
      device:stream():run(x.write, x, y * 2):wait()
      x:write(x + 1)
      replay()
      device:record(x.write, x, x * 2)()
      pinned:write(x - 1)
      return earlier
    end)()
    assert.same({ { 3, 5 }, { -29, -53 } }, { before:totable(), pinned:totable() })
  end)

  it("gives back the memory of its temporaries without the collector", function()
    local x = device:buffer("f32", 32, 32)
    local fused = gpu.fuse(function()
      x:write((x + 1):matmul(x * 2):cumsum(1) + x)
    end)
    fused()
    local before = used()
    collectgarbage "stop"
    fused()
    local after = device:usage().used
    collectgarbage "restart"
    assert.equal(before, after)
  end)

  it("keeps what a nested call has put in its arguments, and not what was there", function()
    local x, state, given = floats { 1, 2 }, {}, {}
    local inner = gpu.fuse(function(into, from)
      into.sum = from[1] + 1
    end)
    local function call()
      given[1] = x * 2
      inner(state, given)
    end
    gpu.fuse(function()
      call()
    end)()
    assert.same({ 3, 5 }, state.sum:totable())
    check.raises("keep()", given[1].totable, given[1])
  end)

  it("reads an original in place of its copy only while the two are alike", function()
    local at = device:buffer("i32", { 2, 1 })
    local results = gpu.fuse(function(x)
      local list, sum = {}, x + 1
      local copy, second, third = x:clone(), sum:clone():clone(), x:clone()
      list[1], list[2] = copy:take(at), second:take(at)
      sum:free()
      list[3] = second:take(at)
      third:sub(1, 1):fill(9)
      list[4] = third:take(at)
      x:write(x * 10)
      list[5] = copy:take(at)
      list[6] = x:put(at, x:clone())
      list[7] = x:clone():put(at, 0)
      return list
    end)(floats { 1, 2 })
    local want = { { 2, 1 }, { 3, 2 }, { 3, 2 }, { 2, 9 }, { 2, 1 }, { 20, 10 }, { 0, 0 } }
    assert.same(want, gpu.stack(results):totable())
  end)

  it("takes more operations than it can hold, and little memory for them", function()
    local x, identity = device:buffer("f32", 16, 16), device:eye("f32", 16)
    with_room(40 * 1024, function()
      assert.equal(
        2200 * 256,
        gpu.fuse(function()
          local y = x
          for step = 1, 2200 do
            y = step <= 100 and ((y + 1) * 1):matmul(identity) or y + 1
          end
          return y:sum()
        end)()
      )
    end)
  end)

  it("names the line of an operation that runs out of memory, and then works", function()
    local x, line = floats { 1 }, debug.getinfo(1, "l").currentline
    local fused = gpu.fuse(function(length)
      local large = x:expand(length) + 1
      return large
    end)
    with_room(4096, function()
      check.raises("fuse_spec.lua:" .. line + 2 .. ": gpu: out of memory", fused, 100000)
      assert.same({ 2, 2 }, fused(2):totable())
    end)
  end)

  it("gives the same gradients inside a fused function, and of one", function()
    local function loss(w)
      local y = (w * w):exp()
      y = y:clone()
      y[1] = w[2]
      return (y * w):max() + y:matmul(w:reshape(3, 1))
    end
    local w = floats { 0.5, -1, 0.25 }
    local want = gpu.grad(loss)(w)
    assert.is_true(gpu.allclose(want, (gpu.fuse(gpu.grad(loss))(w))))
    assert.is_true(gpu.allclose(want, (gpu.grad(gpu.fuse(loss))(w))))
    check.raises(
      "has overwritten",
      gpu.fuse(gpu.grad(function(x)
        local y = x:exp()
        return y:fill(1):sum() + x:exp():sum() + y:write(x):sum() + (y * y):sum() + y:fill(0):sum()
      end)),
      w
    )
  end)
end, devices.once_if_sanitized)

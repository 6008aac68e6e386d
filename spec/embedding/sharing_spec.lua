-- A host's context, stream and memory.
local each = require "spec.embedding.each"
local hosted = require "spec.embedding.hosted"

-- Each side reads what the other wrote, with no wait between them.
local function exchange(t)
  local device = t.adopt(t.argument)
  t.native.stream = t.argument and t.argument.stream or t.native.stream
  t.same({ t.native.name, device.id }, { device.name, t.gpu.device().id })
  local shared, own = t.share { 2 }, t.gpu.buffer("i32", { 7, 7 })
  t.fill(2, 3)
  t.churn(shared)
  t.same(t.churned(3), t.read(2))
  t.churn(own)
  local memory = t.host.checkbuffer(own)
  t.same(t.churned(7), t.driver.read(t.native.stream, memory.handle, memory.offset, 2))
  t.driver.fill(t.native.stream, memory.handle, memory.offset, 2, 9)
  t.same({ 9, 9 }, own:totable())
end

each("a host's device", function(owner, device, script)
  script("shares memory both ways, in the host's stream", exchange)

  if device.backend ~= "opencl" then
    it("works in the default stream, with no context named", function()
      owner:run(exchange, { context = 0, stream = 0 })
    end)
  end

  if device.backend == "cuda" then
    it("works in a context of the host's own, and leaves the current one in place", function()
      local other = hosted.new(device):open()
      finally(function()
        other:close()
      end)
      other:run(exchange)
      other:run(function(t)
        local function work(on)
          local before = t.driver.current()
          local x = on:buffer("i32", { 1, 1 })
          on:stream():run(t.churn, x)
          t.same({ t.churned(1), before }, { x:totable(), t.driver.current() })
          return x
        end
        t.host.call(t.native.library, "cuCtxPushCurrent_v2", t.argument)
        local x = work(t.adopt())
        t.host.call(t.native.library, "cuCtxSetCurrent", t.native.context)
        t.same({ 2, 2 }, x:write(work(t.gpu.device(t.native.id)):fill(2)):totable())
        t.host.call(t.native.library, "cuCtxPopCurrent_v2", t.host.room(8))
      end, owner.native.context)
    end)
  end

  script("keeps the host's order when the script uses streams", function(t)
    t.adopt()
    local shared, own, stream = t.share { 2 }, t.gpu.buffer("i32", 2), t.gpu.stream()
    t.churn(t.gpu.buffer("i32", 2)) -- holds up the host's stream
    t.fill(2, 5)
    stream:run(function()
      t.churn(own:write(shared))
      shared:write(own)
    end)
    t.same(t.churned(5), t.read(2))
    stream:run(t.churn, own:fill(6))
    local memory = t.host.checkbuffer(own)
    t.same(t.churned(6), t.driver.read(t.native.stream, memory.handle, 0, 2))
    t.churn(shared)
    t.driver.fill(t.native.stream, memory.handle, 0, 2, 8)
    stream:run(t.churn, own)
    t.same(t.churned(8), t.driver.read(t.native.stream, memory.handle, 0, 2))
  end)

  script("replays a recording in the host's order", function(t)
    t.adopt()
    local shared, stream = t.share { 2 }, t.gpu.stream()
    local replay = t.gpu.record(t.churn, shared)
    for value = 1, 2 do
      t.fill(2, value)
      stream:run(replay)
      t.same(t.churned(value), t.read(2))
    end
  end)

  script("copies to and from a listed device", function(t)
    t.adopt()
    local shared, listed = t.share { 2 }, t.gpu.device(t.native.id):buffer("i32", 2)
    t.churn(t.gpu.buffer("i32", 2))
    t.fill(2, 4)
    t.churn(listed:write(shared))
    shared:write(listed)
    t.same(t.churned(4), t.read(2))
  end)

  script("is the default only if the host asks", function(t)
    t.gpu.configure { device = t.native.id }
    local first = t.adopt { make_default = false }
    t.same(t.native.id, t.gpu.buffer("u8", 1).device.id)
    assert(t.share({ 1 }, first).device == first)
    local second = t.adopt()
    assert(second.id ~= first.id and t.gpu.buffer("u8", 1).device == second)
    t.gpu.configure(t.gpu.configure())
    assert(t.gpu.device() == second and t.gpu.device(first.id) == first)
  end)

  script("refuses what is not a device", function(t)
    t.raises(
      "cuda, hip or opencl expected for 'backend', got metal",
      t.adopt,
      { backend = "metal" }
    )
    t.raises("got NULL", t.host.pushdevice, {})
    t.raises("with its 'size' set", t.adopt, { size = 0 })
    t.raises("not supported: the luagpu_Native sets a field", t.adopt, { newer = 1 })
    if t.native.backend ~= "opencl" then
      return t.raises("the driver has no device 99", t.adopt, { context = 0, ordinal = 99 })
    end
    t.raises("OpenCL has no default queue", t.adopt, { stream = 0 })
    local context = t.driver.context()
    t.raises("not of the host's context", t.adopt, { context = context })
    t.driver.destroy("context", context)
    if t.native.name:find "^llvmpipe" then -- Rusticl has only queues that are in order
      return
    end
    local unordered = t.driver.stream(1)
    t.raises("must run its commands in order", t.adopt, { stream = unordered })
    t.driver.destroy("stream", unordered)
  end)
end)

each("a host's memory", function(owner, device, script)
  script("works at any offset, and nothing beside it is touched", function(t)
    t.adopt()
    local twice = t.gpu.kernel "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"
    for _, offset in ipairs { 4, 260, 1024 } do
      t.fill(11, -1, offset - 4)
      local by_address = t.native.backend ~= "opencl" and offset == 260
      local x = by_address and t.share { 9, handle = t.native.memory + offset }
        or t.share { 9, offset = offset }
      x:write { 1, 2, 3, 4, 5, 6, 7, 8, 9 }
      twice(9, x)
      x:write(x + x)
      t.same(180, x:sum())
      t.churn(x:sub(8):fill(1))
      local last = t.churned(1)
      t.same({ -1, 4, 8, 12, 16, 20, 24, 28, last[1], last[2], -1 }, t.read(11, offset - 4))
    end
    t.fill(2, 0)
    t.share({ 3, type = "u8", offset = 1 }):write { 1, 2, 3 }
    t.same({ 0x03020100, 0 }, t.read(2))
    t.same({ { 0, 1 }, { 2, 3 } }, t.share({ 2, 2, type = "u8" }):totable())
    t.same({}, t.share({ 0, handle = 0 }):totable())
  end)

  if device.backend == "opencl" then
    script("can be a sub-buffer", function(t)
      t.adopt()
      t.fill(1024, 1)
      local part = t.driver.part(t.native.memory, 1024, 3072)
      local x = t.share { 768, handle = part }
      t.gpu.kernel "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"(
        2,
        x:sub(257, 258)
      )
      t.same({ 1, 2, 2, 1 }, t.read(4, 2044))
      x:free()
      t.gpu.sync()
      t.driver.destroy("memory", part)
    end)
  end

  if device.backend == "cuda" then -- the kernels are the same elsewhere, and slow to compile
    script("is an input of every operation, unaligned and read-only", function(t)
      t.adopt()
      local own = t.gpu.range("f32", 900, 1, -1)
      t.share({ 900, type = "f32", offset = 4 }):write(own)
      local fixed = t.share { 900, type = "f32", handle = t.native.memory + 4, read_only = true }
      for _, operation in ipairs {
        function(x)
          return { x:sum(), x:max(), x:argmin(), x:dot(x), x:reduce(math.max, 0) }
        end,
        function(x)
          return (x * x):totable()
        end,
        function(x)
          return x:map(math.sqrt):totable()
        end,
        function(x)
          return x:convert("i16"):totable()
        end,
        function(x)
          return x:cumsum():totable()
        end,
        function(x)
          return x:take(x:argsort()):totable()
        end,
        function(x)
          return x:filter(function(value)
            return value < 9
          end):totable()
        end,
        function(x)
          return x:reshape(30, 30):sum(1):totable()
        end,
        function(x)
          return x:reshape(30, 30):transpose():totable()
        end,
        function(x)
          return x:reshape(30, 30):matmul(x:reshape(30, 30)):totable()
        end,
      } do
        t.same(operation(own), operation(fixed))
      end
      t.raises("read-only", fixed.sort, fixed)
      t.raises("read-only", fixed.assign, fixed, math.sqrt, own)
      t.same(own:totable(), fixed:totable())
    end)
  end

  script("can be pushed twice", function(t)
    t.adopt()
    local first, second = t.share { 4 }, t.share { 4, offset = 4 }
    first:write { 1, 2, 3, 4 }
    second:write(first)
    t.same({ 1, 1, 2, 3, 4 }, t.read(5))
    t.gpu.stream():run(t.churn, first:sub(2, 3):fill(2))
    t.same(t.churned(2), second:sub(1, 2):totable())
    first:write { 1, 2, 3, 4 }
    second:assign(function(value)
      return value
    end, first)
    t.same({ 1, 1, 2, 3, 4 }, t.read(5))
    local add = t.gpu.kernel "kernel void add(global int *x, global int *y) { *x += 1; *y += 10; }"
    add(1, first:sub(2), second)
    t.same({ 1, 12, 2, 3, 4 }, t.read(5))
    if t.native.backend == "opencl" then
      t.raises("two views that overlap", add, 1, first, second)
    end
  end)

  script("is never read ahead", function(t)
    t.adopt()
    local own = t.gpu.buffer("i32", 4)
    t.same(0, own[1])
    for _, x in ipairs { t.share { 4 }, own } do
      local memory = t.host.checkbuffer(x)
      for i = 1, 4 do
        t.driver.fill(t.native.stream, memory.handle, memory.offset, 4, i)
        t.same(i, x[i])
      end
    end
  end)

  script("can be read-only", function(t)
    t.adopt()
    t.fill(2, 3)
    local x, own = t.share { 2, read_only = true }, t.gpu.buffer("i32", 2)
    local program = t.gpu.program "kernel void f(global int *x, global const int *y) { *x = *y; }"
    local copy = program:kernel "f"
    for _, write in ipairs {
      function()
        x[1] = 1
      end,
      function()
        x:fill(1)
      end,
      function()
        x:write { 1, 2 }
      end,
      function()
        x:write(own)
      end,
      function()
        x:view("u8"):sub(2):fill(1)
      end,
      function()
        t.churn(x)
      end,
      function()
        copy(1, x, own)
      end,
      function()
        copy(1, x:sub(2), own)
      end,
      function()
        t.gpu.record(x.fill, x, 1)()
      end,
      function()
        t.gpu.record(t.churn, x)()
      end,
    } do
      t.raises("not allowed: the host's buffer is read-only", write)
    end
    copy(1, own, x:sub(2))
    t.same({ { 6, 3 }, 6, { 3, 3 } }, { (x + own):totable(), x:sum(), x:clone():totable() })
    t.same({ 3, 3 }, t.read(2))
  end)

  script("is released once, after its last view and its last use", function(t)
    t.adopt()
    local x = t.share { 2, release = 1 }
    t.churn(x:fill(1))
    x:free()
    local released = t.host.released()
    while released == 0 do
      t.gpu.event():done()
      released = t.host.released()
    end
    t.same(t.churned(1), t.driver.read(t.native.other_stream, t.native.memory, 0, 2))
    local view = t.share({ 2, release = 10 }):sub(2)
    collectgarbage()
    t.gpu.sync()
    t.same({ 1, 0 }, { released, t.host.released() })
    view:free()
    t.gpu.sync()
    t.same(10, t.host.released())
  end)

  it("is released when the state closes, with its work done", function()
    local expected = owner:run(function(t)
      t.adopt()
      t.share({ 2, release = 1 }):free()
      t.kept = t.share({ 2, release = 10 }):fill(2)
      t.churn(t.kept)
      return t.churned(2)
    end)
    local native = owner.native
    assert.equal(11, require("embedding").released())
    assert.same(expected, owner.driver.read(native.other_stream, native.memory, 0, 2))
  end)

  it("is refused, and not released, if its description is wrong", function()
    owner:run(function(t)
      t.adopt()
      local function refused(part, fields, ...)
        t.raises(part, t.share, t.with({ 2, release = 1 }, fields), ...)
      end
      refused("an element type expected for 'type', got float", { type = "float" })
      refused("1 to 8 dimensions expected, got 9", { rank = 9 })
      refused("1 to 8 dimensions expected, got -1", { rank = -1 })
      refused("overflows", { 1 << 40, 1 << 40 })
      refused("overflows", { offset = -4 })
      refused("no handle", { handle = 0 })
      refused("a multiple of 4 bytes", { offset = 2 })
      refused("must be on the device", { pinned = true })
      refused("with its 'size' set", { size = 0 })
      refused("not supported: the luagpu_Memory sets a field", { newer = 1 })
      refused("device expected, got table", {}, {})
      if t.native.backend == "opencl" then
        refused("has 4096 bytes, and its offset and shape need 4100", { offset = 4092 })
        refused("not of the context", {}, t.gpu.device(t.native.id))
      end
    end)
    assert.equal(0, require("embedding").released())
  end)

  script("takes the defaults for the fields that an older host lacks", function(t)
    t.adopt()
    local x = t.share { 2, size = t.host.MEMORY_BEFORE_FLAGS, rank = 0, read_only = 1, newer = 1 }
    t.same({ 5, 5 }, x:fill(5):totable())
    local memory = t.host.checkbuffer(x, t.host.MEMORY_BEFORE_FLAGS)
    t.same({ 2, -1, -1 }, { memory[1], memory.read_only, memory.newer })
  end)
end)

each("a script's buffer", function(_, _, script)
  script("is described to the host", function(t)
    t.adopt()
    local x = t.gpu.buffer("i32", { { 1, 2 }, { 3, 4 }, { 5, 6 } })
    local handle = t.host.checkbuffer(x).handle
    t.same(
      { 2, 2, type = "i32", handle = handle, offset = 8, read_only = 0, pinned = 0, newer = 0 },
      t.host.checkbuffer(x:sub(2))
    )
    local memory = t.host.checkbuffer(t.share { 1, offset = 12, read_only = true })
    t.same({ t.native.memory, 12, 1 }, { memory.handle, memory.offset, memory.read_only })
    local pinned = t.gpu.pinned("i32", 3, 2):write(x)
    memory = t.host.checkbuffer(pinned[3])
    t.same(
      { 1, ("i4i4"):pack(5, 6) },
      { memory.pinned, t.host.bytes(memory.handle + memory.offset, 8) }
    )
    t.raises("buffer expected, got table", t.host.checkbuffer, {})
    t.raises("with its 'size' set", t.host.checkbuffer, x, 0)
    x:free()
    t.raises("freed buffer", t.host.checkbuffer, x)
  end)

  script("is ordered with another stream by acquire and release", function(t)
    local other = t.native.other_stream
    local delay = t.adopt({ stream = other }):buffer("i32", 2)
    local devices = { t.adopt(), t.native.backend ~= "opencl" and t.gpu.device(t.native.id) or nil }
    for _, device in ipairs(devices) do
      for _, x in ipairs { device:buffer("i32", 2), t.share({ 2 }, device) } do
        local stream = device:stream()
        stream:run(t.churn, x:fill(1))
        t.host.acquire(x, other)
        local memory = t.host.checkbuffer(x)
        t.same(t.churned(1), t.driver.read(other, memory.handle, memory.offset, 2))
        t.churn(delay)
        t.driver.fill(other, memory.handle, memory.offset, 2, 2)
        t.host.release(x, other)
        stream:run(t.churn, x)
        t.same(t.churned(2), x:totable())
      end
    end
  end)

  script("has the values that a fused call gave it, once it is acquired there", function(t)
    local device, other = t.adopt(), t.native.other_stream
    local step = t.gpu.fuse(function(x)
      local y = x + x
      t.host.acquire(y, other)
      local memory = t.host.checkbuffer(y)
      t.same({ 2, 4 }, t.driver.read(other, memory.handle, memory.offset, 2))
      t.driver.fill(other, memory.handle, memory.offset, 2, 7)
      t.host.release(y, other)
      return y + x
    end)
    t.same({ 8, 9 }, step(device:buffer("i32", { 1, 2 })):totable())
  end)

  script("is out of the script's reach while it is acquired", function(t)
    t.adopt()
    local x, stream = t.gpu.buffer("i32", { 1, 2 }), t.native.other_stream
    local pinned = t.gpu.pinned("i32", 2)
    t.raises("has not been acquired", t.host.release, x, stream)
    for _, buffer in ipairs { x, x, pinned } do
      t.host.acquire(buffer, stream)
    end
    t.host.release(x, stream)
    for _, use in ipairs { x.totable, x.clone, x.free, t.churn } do
      t.raises("the host has acquired", use, x)
    end
    t.raises("the host has acquired", pinned.fill, pinned, 1)
    t.host.release(x, stream)
    t.same({ 1, 2 }, x:totable())
  end)

  script("keeps its memory if it is collected while it is acquired", function(t)
    t.adopt()
    local function abandon(buffer)
      t.host.acquire(buffer, t.native.other_stream)
      return t.host.checkbuffer(buffer).handle
    end
    local handle = abandon(t.gpu.buffer("i32", 2))
    abandon(t.share { 2, release = 1 })
    collectgarbage()
    t.gpu.sync()
    assert(t.host.checkbuffer(t.gpu.buffer("i32", 2)).handle ~= handle)
    t.same(0, t.host.released())
  end)
end)

-- A host's limits, against a script that pushes at them.
local each = require "spec.embedding.each"
local scratch = require "spec.support.scratch"

each("a host's limits", function(owner, device, script)
  local folder = scratch.folder(before_each, after_each)

  script("hold memory on all devices together, pinned memory too", function(t)
    local own, listed, KIB = t.adopt(), t.gpu.device(t.native.id), 1024
    t.host.setlimits { memory = 64 * KIB }
    local first, pinned = own:buffer("u8", 32 * KIB), listed:pinned("u8", 16 * KIB)
    local last = listed:buffer("u8", 16 * KIB)
    for _, on in ipairs { own, listed } do
      for _, make in ipairs { on.buffer, on.empty, on.pinned } do
        t.raises("the host allows 65536", make, on, "u8", 1)
      end
    end
    t.raises("out of memory", last.clone, last)
    t.same(1024, #t.share { 1024 })
    first:free()
    t.same(32 * KIB, #listed:buffer("u8", 32 * KIB))
    t.same(0, own:usage().cached)
    for _ = 1, 8 do -- garbage does not count, on whichever device it is
      own:buffer("u8", 32 * KIB)
      listed:buffer("u8", 32 * KIB)
    end
    t.same({ 0, 0 }, { pinned[1], last[1] })
  end)

  script("count what a recording holds", function(t)
    t.adopt()
    t.host.setlimits { memory = 65536 }
    local x, bytes = t.gpu.buffer("u8", 8192), ("x"):rep(8192)
    for _, step in ipairs {
      function()
        x:write(bytes)
      end,
      function()
        x:fill(1)
      end,
    } do
      t.raises("the host allows 65536", t.gpu.record, function()
        for _ = 1, 10000 do
          step()
        end
      end)
    end
    t.same(49152, #t.gpu.buffer("u8", 49152))
  end)

  script("refuse C kernels and unchecked kernels, but not operations", function(t)
    local own, source = t.adopt(), "kernel void f() {}"
    t.host.setlimits { no_c_kernels = true, no_unchecked_kernels = true }
    for _, code in ipairs { source, { opencl = source, cuda = "__global__ void f() {}" } } do
      t.raises("not allowed: the host does not allow C kernels", t.gpu.kernel, code)
      t.raises("does not allow C kernels", own.program, own, code)
    end
    local function beyond(i, x)
      x[i + 2] = 1
    end
    for _, options in ipairs {
      { checked = false },
      setmetatable({}, { __index = { checked = false } }),
    } do
      t.raises("does not allow unchecked kernels", t.gpu.kernel, beyond, options)
    end
    local x = t.gpu.buffer("i32", { 1, 2 })
    t.gpu.kernel(beyond)(1, x)
    t.raises("kernel error", t.gpu.sync)
    t.same(3, x:sum())
  end)

  it("refuse files", function()
    assert(device:buffer("u8", 1):save(folder:path "x.npy"))
    folder:write("f.cl", "kernel void f() {}")
    owner:run(function(t)
      local own, x = t.adopt(), t.gpu.buffer("u8", 1)
      t.host.setlimits { no_files = true }
      local REFUSAL, profile =
        "not allowed: the host does not allow files", t.gpu.profile(function() end)
      t.raises(REFUSAL, t.gpu.load, t.argument .. "x.npy")
      t.raises(REFUSAL, own.load, own, t.argument .. "x.npy")
      t.raises(REFUSAL, x.save, x, t.argument .. "y.npy")
      t.raises(REFUSAL, t.gpu.save, t.argument .. "y.npz", { x = x })
      t.same({ 0 }, t.gpu.decode(x:encode "npy"):totable())
      t.raises(REFUSAL, profile.save, profile, t.argument .. "trace.json")
      t.raises(REFUSAL, t.gpu.doctor)
      t.raises(REFUSAL, t.gpu.doctor, { from = t.argument .. "x.npy" })
      t.raises(REFUSAL, t.gpu.program, { file = t.argument .. "f.cl" })
      t.raises(REFUSAL, t.gpu.kernel, { file = t.argument .. "f.cl" })
    end, folder:path "")
    assert.same({ "f.cl", "x.npy" }, folder:list())
  end)

  script("refuse settings and the compiler's options, whatever else they allow", function(t)
    t.adopt()
    t.host.setlimits {}
    t.raises("does not allow calls of gpu.configure", t.gpu.configure, { memory_limit = false })
    for key, value in pairs { flags = { "-w" }, defines = { A = 1 }, include = { "." } } do
      t.raises("flags, defines and include", t.gpu.kernel, "kernel void f() {}", { [key] = value })
    end
    local hidden = setmetatable({}, { __index = { defines = { A = 1 } } })
    t.same("f", t.gpu.kernel("#ifdef A\n#error\n#endif\nkernel void f() {}", hidden).name)
  end)

  script("clear gpu.empty", function(t)
    t.adopt()
    t.gpu.buffer("i32", { 1, 2, 3 }):free()
    t.host.setlimits {}
    t.same({ 0, 0, 0 }, t.gpu.empty("i32", 3):totable())
  end)

  script("bound the work-items of a launch", function(t)
    t.adopt()
    local x, kernel = t.gpu.buffer("i32", 2), t.gpu.kernel(function() end)
    t.host.setlimits { work_items = 2 }
    t.churn(x)
    t.same(t.churned(0), x:totable())
    t.raises("the host allows 2 work-items in a launch, not 3", t.churn, t.gpu.buffer("i32", 3))
    t.raises("not 4", kernel, { 2, 2 })
    t.raises("bad argument #1", kernel, { 1 << 32, 1 << 32 })
    t.host.setlimits { loop_steps = 1 }
    t.raises("the host allows 4294967296 work-items", kernel, (1 << 32) + 1)
  end)

  script("send the log to the host", function(t)
    t.adopt()
    t.gpu.configure { log = error }
    t.host.setlimits { log = true }
    local x = t.gpu.buffer("i32", { 1 })
    t.gpu
      .kernel(function(i, counts, keys)
        counts[keys[i]] = counts[keys[i]] + 1
      end)
      :source(1, x, x)
    local text = t.host.logged()
    assert(text:find "warning: [^\n]*gpu%.atomic", text)
  end)

  script("can be changed and lifted by the host, of any release", function(t)
    t.adopt()
    local x = t.gpu.buffer("i32", 2)
    t.churn(x)
    t.host.setlimits { loop_steps = 3, memory = 1024, no_c_kernels = true }
    t.churn(x)
    t.raises("the host allows 3 loop steps", t.gpu.sync)
    t.raises("sets a field that gpu", t.host.setlimits, { newer = 1 })
    t.raises("with its 'size' set", t.host.setlimits, { size = 0 })
    t.raises("the host allows 1024", t.gpu.buffer, "u8", 2048)
    t.host.setlimits { size = t.host.LIMITS_BEFORE_FLAGS, memory = 4096, no_files = true }
    t.raises("the host allows 4096", t.gpu.buffer, "u8", 8192)
    t.same(nil, (t.gpu.load ""))
    t.host.setlimits()
    t.churn(x:fill(0))
    t.same({ t.churned(0), 8192 }, { x:totable(), #t.gpu.buffer("u8", 8192) })
    t.same(false, t.gpu.configure().memory_limit)
  end)

  script("bound the work that views and indices can ask for without memory", function(t)
    t.adopt()
    t.host.setlimits { work_items = 1000 }
    local x, message = t.gpu.buffer("i32", 100), "not allowed: the host allows 1000 work-items"
    t.same(1000, x:expand(10, 100).count)
    t.raises(message, x.expand, x, 11, 100)
    t.raises(message, x.windows, x, 1, 50)
    t.raises(message, x.put, x:reshape(1, 100), x + 1, 1)
  end)

  script("bound the steps of a solver and a convolution, and the pixels of a picture", function(t)
    t.adopt()
    local square, picture = t.gpu.buffer("f32", 30, 30), t.gpu.buffer("u8", 300, 300):encode "png"
    t.host.setlimits { work_items = 1000, loop_steps = 8, memory = 65536 }
    t.raises(
      "the host allows 8000 steps in a launch, and this needs 27000",
      t.gpu.linalg.inv,
      square
    )
    t.raises("and this needs 8100", square.convolve, square, square:sub(1, 3, 1, 3))
    t.raises("the picture needs 90000 bytes, and the host allows 65536", t.gpu.decode, picture)
  end)

  it("need no library at all", function()
    local result = require("embedding").run(
      [[
      local gpu, host, native = ...
      host.setlimits { loop_steps = 100, no_c_kernels = true, no_files = true }
      local x = host.pushdevice(native):buffer("i32", { 1, 2, 3 })
      gpu.kernel(function(i, x) x[i] = x[i] * 2 end)(3, x)
      return { x:sum(), x:roll(3):totable(), _G }]],
      "",
      owner.native
    )
    assert.same({ 12, { 2, 4, 6 } }, result)
  end)
end)

each("a limit on loop steps", function(_, _, script)
  script("lets each kind of loop reach it, and not pass it", function(t)
    t.adopt()
    t.host.setlimits { loop_steps = 12 }
    local function count_to(n)
      local count = 0
      while count < n do
        count = count + 1
      end
      return count
    end
    local kernel = t.gpu.kernel(function(i, x, kind, n, list)
      local count = 0
      if kind == 1 then
        while count < n do
          count = count + 1
        end
      elseif kind == 2 then
        for _ = 1, n do
          count = count + 1
        end
      elseif kind == 3 then
        for _ = n, 0.5, -1.0 do
          count = count + 1
        end
      elseif kind == 4 then
        for _ in ipairs(list) do
          count = count + 1
        end
      elseif kind == 5 then
        count = count_to(5) + count_to(n - 5)
      elseif kind == 6 then
        for _ = 1, 2 do
          count = count + 1 + count_to(4)
        end
        count = count + count_to(n - 10)
      elseif kind == 7 then -- its first round is free
        repeat
          count = count + 1
        until count > n
        count = count - 1
      else
        ::again::
        if count < n then
          count = count + 1
          goto again
        end
      end
      x[i] = count
    end)
    local x = t.gpu.buffer("i32", 3)
    for kind = 1, 8 do
      kernel(3, x, kind, 13, t.gpu.buffer("u8", 13))
      t.same({ kind, false }, { kind, (pcall(t.gpu.sync)) })
      kernel(3, x:fill(0), kind, 12, t.gpu.buffer("u8", 12))
      t.same({ 12, 12, 12 }, x:totable())
    end
  end)

  script("ends loops that have no end, and the device stays usable", function(t)
    t.adopt()
    t.host.setlimits { loop_steps = 50 }
    local kernel = t.gpu.kernel(function(i, x, kind)
      if kind == 1 then
        while true do
        end
      elseif kind == 2 then
        repeat
        until false
      elseif kind == 3 then
        ::again::
        goto again
      elseif kind == 4 then
        for _ = math.mininteger, math.maxinteger do
        end
      elseif kind == 5 then
        for _ = 1, math.huge do
        end
      elseif kind == 6 then
        for _ = 0.5, math.huge do
        end
      elseif kind == 7 then
        ::first::
        x[i] = 0
        ::second::
        if x[i] == 1 then
          goto first
        end
        if x[i] == 0 then
          goto second
        end
      end
      x[i] = 1
    end)
    local x = t.gpu.buffer("i32", 2)
    for kind = 1, 7 do
      kernel(2, x, kind)
      t.raises("the host allows 50 loop steps for each work-item", t.gpu.sync)
    end
    t.gpu.kernel(function()
      while true do
      end
    end)(1)
    t.raises("gpu: kernel error", t.gpu.sync)
    t.gpu.kernel(function(i)
      while x[i] < 9 do
      end
    end, { checked = false })(2)
    t.raises("the host allows 50 loop steps", t.gpu.sync)
    kernel(2, x, 0)
    t.same({ 1, 1 }, x:totable())
  end)

  script("holds in the functions of map, reduce and filter", function(t)
    t.adopt()
    t.host.setlimits { loop_steps = 50 }
    local function settle(value)
      while value ~= 0 do
        value = value - 2
      end
      return value
    end
    for _, apply in ipairs {
      function(x)
        return x:map(settle):totable()[2]
      end,
      function(x)
        return x:reduce(function(a, b)
          return settle(a) + settle(b)
        end, 0)
      end,
      function(x)
        return #x:filter(function(a)
          return settle(a) > 0
        end)
      end,
    } do
      t.raises("the host allows 50 loop steps", apply, t.gpu.buffer("i64", { 2, 1, 4 }))
      t.same(0, apply(t.gpu.buffer("i64", { 100, 100, 100 })))
    end
  end)

  script("holds among barriers, whether the items loop together or apart", function(t)
    t.adopt()
    t.host.setlimits { loop_steps = 12 }
    local barrier = t.gpu.group.barrier
    local kernel = t.gpu.kernel(function(i, x, together, apart)
      local count, round = 0, 0
      while round ~= together do
        local left = i == 2 and round == 0 and apart or 0
        while left ~= 0 do
          left, count = left - 1, count + 1
        end
        barrier()
        round, count = round + 1, count + 1
      end
      barrier()
      x[i] = count
    end)
    local x, size = t.gpu.buffer("i32", 4), { 4, group = { 4 } }
    for _, steps in ipairs { { 13, 0 }, { 4, 9 }, { -1, 0 }, { 4, -1 }, { -1, -1 } } do
      kernel(size, x, steps[1], steps[2])
      t.raises("the host allows 12 loop steps", t.gpu.sync)
    end
    kernel(size, x, 12, 0)
    t.same({ 12, 12, 12, 12 }, x:totable())
    kernel(size, x, 4, 8)
    t.same({ 4, 12, 4, 4 }, x:totable())
    local counted = t.gpu.kernel(function(i, n, last)
      for _ = 1, n do
        barrier()
      end
      for _ = 1, i == 2 and last or 0 do
        x[i] = x[i] + 1
      end
      barrier()
    end)
    for _, steps in ipairs { { 13, 0 }, { 12, 1 }, { 4, 1 << 62 }, { 1 << 62, 1 } } do
      counted(size, steps[1], steps[2])
      t.raises("the host allows 12 loop steps", t.gpu.sync)
    end
    x:fill(0)
    counted(size, 4, 8)
    t.same({ 0, 8, 0, 0 }, x:totable())
    t.gpu.kernel(function()
      while true do
        barrier()
      end
    end)(size)
    t.raises("the host allows 12 loop steps", t.gpu.sync)
  end)
end)

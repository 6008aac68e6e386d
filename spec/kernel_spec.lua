local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"

local list, raises = check.list, check.raises

local SOURCE = [[
#define REAL float
typedef REAL real;
typedef global const real *reals;
typedef struct { char tag; int count; float weight[2]; } record;
typedef ushort2 pair;

kernel void saxpy(real a, reals x, global real *y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}
kernel void mark(global int *out) {
  size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  out[(z * get_global_size(1) + y) * get_global_size(0) + x] += 1 + x + 100 * y + 10000 * z;
}
kernel void kinds(global long *out, char c, ulong u, int3 v, pair p, record r,
                  global const record *many, global const void *any, constant float4 *four) {
  out[0] = c; out[1] = u; out[2] = v.x + v.y + v.z; out[3] = p.y;
  out[4] = r.tag + r.count + r.weight[1]; out[5] = many ? many[1].count : -1;
  out[6] = any != 0; out[7] = four ? four[0].w : -1;
}
kernel void reverse(global int *data, local int *tile) {
  size_t i = get_local_id(0), n = get_local_size(0);
  tile[i] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = tile[n - 1 - i];
}
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void declared(global int *out) {
  out[get_global_id(0)] = get_group_id(0);
}
kernel void covers(global int *out) {
  out[get_global_id(0)] = get_num_groups(0) * get_local_size(0);
}
kernel void add(global int *to, global const int *a, global const int *b) {
  size_t i = get_global_id(0);
  to[i] = a[i] + b[i];
}
]]

devices.each(function(device)
  local program, saxpy
  lazy_setup(function()
    program = device:program(SOURCE)
    saxpy = program:kernel "saxpy"
  end)

  it("runs OpenCL C, converting an integer to a float", function()
    local x, y = device:buffer("f32", { 1, 2, 3 }), device:buffer("f32", { 10, 20, 30 })
    assert.equal(10, y[1])
    saxpy(#x, 2, x, y)
    assert.same({ 12, 24, 36 }, { y[1], y[2], y[3] })
  end)

  it("takes a bool buffer for a pointer to bytes, and for no other type", function()
    local sources = { "kernel void set(global uchar *flags) { flags[1] = 1; }" }
    sources[2] = device.backend ~= "opencl"
        and "__global__ void set(bool *flags) { flags[1] = true; }"
      or nil
    for _, source in ipairs(sources) do
      local set, flags, bytes =
        device:kernel(source), device:buffer("bool", 2), device:buffer("u8", 2)
      set(1, flags)
      set(1, bytes)
      assert.same({ { false, true }, { 0, 1 } }, { flags:totable(), bytes:totable() })
      raises("f32 buffer expected for 'x', got bool buffer", saxpy, 1, 2, flags, flags)
    end
  end)

  it("has the compiler's types, through typedefs and macros", function()
    assert.equal("kernel saxpy(a: f32, x: const f32 buffer, y: f32 buffer)", tostring(saxpy))
    assert.same(
      { name = "x", kind = "buffer", type = "f32", lanes = 1, size = 4, writable = false },
      saxpy.params[2]
    )
    assert.equal(
      "(out: i64 buffer, c: i8, u: u64, v: i32x3, p: u16x2, r: struct of 16 bytes, "
        .. "many: const buffer, any: const buffer, four: const f32x4 buffer)",
      tostring(program:kernel("kinds").params)
    )
  end)

  it("has the same types beside a kernel with no parameters", function()
    local other = device:program(SOURCE .. "kernel void none(void) {}")
    for _, name in ipairs { "saxpy", "kinds", "reverse" } do
      assert.same(program:kernel(name).params, other:kernel(name).params)
    end
    other:kernel "none"(1)
  end)

  it("passes scalars, vectors, structs, untyped buffers and null pointers", function()
    local kinds, out = program:kernel "kinds", device:buffer("i64", 8)
    local record = string.pack("!4 b i4 f f", 1, 20, 0, 300)
    local many, four = device:frombytes("u8", record .. record), device:buffer("f32", list(8))
    kinds(1, out, -5, -1, { 1, 2, 3 }, { 7, 65535 }, record, many, four, four:sub(5))
    assert.same({ -5, -1, 6, 65535, 321, 20, 1, 8 }, out:totable())
    local good = { 1, out, 0, 0, { 0, 0, 0 }, { 0, 0 }, record }
    kinds(table.unpack(good, 1, 10))
    assert.same({ -1, 0, -1 }, out:sub(6):totable())
    for _, case in ipairs {
      { 3, 128, "i8 cannot hold 128 for 'c'" },
      { 3, 0.5, "i8 cannot hold 0.5 for 'c'" },
      { 3, "1", "number expected for 'c', got string" },
      { 5, { 1, 2 }, "table of 3 numbers expected for 'v', got 2" },
      { 6, { 1, -2 }, "u16 cannot hold -2 for 'p'" },
      { 7, "short", "packed string of 16 bytes expected for 'r', got 5" },
      { 9, 0, "buffer expected for 'any', got number" },
      { 10, four:sub(2), "the view for 'four' starts at byte 4, not a multiple of 16" },
    } do
      local arguments = table.move(good, 1, #good, 1, { [case[1]] = case[2] })
      arguments[case[1]] = case[2]
      raises(
        ("bad argument #%d to 'kinds' (%s)"):format(case[1], case[3]),
        kinds,
        table.unpack(arguments, 1, 10)
      )
    end
  end)

  it("refuses a wrong buffer or count by the parameter's name", function()
    local x = device:buffer("f32", 1)
    raises(
      "bad argument #3 to 'saxpy' (f32 buffer expected for 'x', got f64 buffer)",
      saxpy,
      1,
      2,
      device:buffer("f64", 1),
      x
    )
    raises("#4 to 'saxpy' (a value expected for 'y'", saxpy, 1, 2, x)
    raises("#5 to 'saxpy' (3 arguments expected after the size, got 4)", saxpy, 1, 2, x, x, x)
    raises("'x' is pinned", saxpy, 1, 2, device:pinned("f32", 1), x)
    raises("a size expected", saxpy)
    x:free()
    raises("'x' has been freed", saxpy, 1, 2, x, x)
  end)

  it("holds a kernel of only numbers and buffers to the same rules", function()
    local add = device:kernel [[
      kernel void add(char c, global float4 *x) { x[get_global_id(0)] += (float)c; }]]
    local x = device:buffer("f32", list(12))
    add(1, -3.0, x:sub(5))
    raises("#2 to 'add' (i8 cannot hold 128 for 'c')", add, 1, 128, x)
    raises("#2 to 'add' (number expected for 'c', got string)", add, 1, "1", x)
    raises("#3 to 'add' (the view for 'x' starts at byte 4", add, 1, 1, x:sub(2))
    raises("#3 to 'add' (f32 buffer expected for 'x', got shape)", add, 1, 1, x.shape)
    raises("#1 to 'add' (a whole number from 0 expected for the size, got string)", add, "1", 1, x)
    assert.same({ 1, 2, 3, 4, 2, 3, 4, 5, 9, 10, 11, 12 }, x:totable())
  end)

  it("runs exactly the items asked for", function()
    for _, size in ipairs {
      { 0 },
      { 1 },
      { 257 },
      { 7, 0 },
      { 37, 11 },
      { 3, 5, 67 },
      { 100, group = { 64 } },
    } do
      local width, height, depth = size[1], size[2] or 1, size[3] or 1
      local out = device:buffer("i32", width * height * depth + 300)
      program:kernel "mark"(size, out)
      local want = list(#out, function(i)
        local x, y, z = (i - 1) % math.max(width, 1), (i - 1) // math.max(width, 1), 0
        y, z = y % math.max(height, 1), z + y // math.max(height, 1)
        return i <= #out - 300 and 1 + x + 100 * y + 10000 * z or 0
      end)
      assert.same(want, out:totable())
    end
    local out = device:buffer("i32", 300)
    program:kernel "covers"(out.shape, out)
    assert.equal(300, out[300])
  end)

  it("refuses sizes that make no sense", function()
    local mark, out = program:kernel "mark", device:buffer("i32", 1)
    for _, size in ipairs {
      -1,
      0.5,
      0 / 0,
      "1",
      {},
      { 1, 1, 1, 1 },
      { 1 << 40, 1 << 40 },
      { 1, block = 1 },
      { 1, group = { 0 } },
      { 4, 4, group = { 2 } },
      { 1 << 20, group = { 1 << 20 } },
      { 1, shared = 16 },
    } do
      raises("bad argument #1 to 'mark'", mark, size, out)
    end
  end)

  it("needs a group that divides the size for local memory and barriers", function()
    local reverse, data = program:kernel "reverse", device:buffer("i32", list(8))
    reverse({ 8, group = { 4 } }, data, 4)
    assert.same({ 4, 3, 2, 1, 8, 7, 6, 5 }, data:totable())
    raises("needs a group", reverse, 8, data, 4)
    raises("must divide", reverse, { 8, group = { 3 } }, data, 4)
    raises("bytes of shared memory", reverse, { 8, group = { 4 } }, data, device.shared_memory)
    raises("the elements of 'tile'", reverse, { 8, group = { 4 } }, data, 0)
    program:kernel "declared"(8, data)
    assert.same({ 0, 0, 0, 0, 1, 1, 1, 1 }, data:totable())
    raises("declares the group {4, 1, 1}", program:kernel "declared", { 8, group = { 2 } }, data)
  end)

  it("takes views at any offset", function()
    math.randomseed(5)
    local add, model = program:kernel "add", list(1024)
    local b = device:buffer("i32", model)
    for round = 1, 30 do
      local function start(half)
        local offset = ({ 0, 128, math.random(400) })[math.random(3)]
        return half * 512 + offset + 1
      end
      local to, first, second = start(round % 2), start(1 - round % 2), start(1 - round % 2)
      second = round % 5 == 0 and to or second
      add(100, b:sub(to, to + 99), b:sub(first, first + 99), b:sub(second, second + 99))
      for i = 0, 99 do
        model[to + i] = model[first + i] + model[second + i]
      end
    end
    assert.same(model, b:totable())
  end)

  it("takes views that overlap, except on OpenCL when one is writable", function()
    local add, b = program:kernel "add", device:buffer("i32", list(4))
    if device.backend == "opencl" then
      raises("gpu: not supported: on OpenCL, 'add' cannot take two views", add, 1, b:sub(2), b, b)
    else
      add(1, b:sub(2), b:sub(1), b:sub(3))
      assert.same({ 1, 4, 3, 4 }, b:totable())
    end
  end)

  it("keeps program order over more launches than may be in flight, and a free", function()
    local one, total = device:buffer("f32", { 1 }), device:buffer("f32", 1)
    -- Oclgrind's race detector goes over all memory after each launch.
    local count = device.name:find "Oclgrind" and 10 or 5000
    for _ = 1, count do
      saxpy(1, 1, one, total)
    end
    one:free()
    device:buffer("f32", { -1000 })
    assert.equal(count, total[1])
  end)

  it("outlives its program", function()
    local kernel = device:program("kernel void f(global int *x) { *x = 3; }"):kernel "f"
    collectgarbage()
    device:sync()
    local x = device:buffer("i32", 1)
    kernel(1, x)
    assert.equal(3, x[1])
  end)

  it("follows its buffers when made by gpu.kernel, and never mixes devices", function()
    local roaming, x = gpu.kernel(SOURCE, { name = "saxpy" }), device:buffer("f32", { 2 })
    roaming(1, 3, x, x)
    assert.equal(8, x[1])
    for _, other in ipairs(devices.all) do
      if other ~= device then
        local y = other:buffer("f32", 1)
        raises(
          ("'y' is on %s, and the kernel runs on %s"):format(other.id, device.id),
          roaming,
          1,
          3,
          x,
          y
        )
        raises("'x' is on " .. other.id, saxpy, 1, 3, y, y)
      end
    end
  end)
end)

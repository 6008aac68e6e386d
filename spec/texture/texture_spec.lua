-- Textures as values, and in Lua kernels.
local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local model = require "spec.texture.model"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

local raises = check.raises

local TYPES = { "u8", "u16", "f16", "f32", "i8", "i16", "i32", "u32" }

local function flat(i, t, at, out)
  local a, b, c, d = t:sample(at[i][1], at[i][2])
  out[i][1], out[i][2], out[i][3], out[i][4] = a, b or 9, c or 9, d or 9
end

local function deep(i, t, at, out)
  local a, b, c, d = t:sample(at[i][1], at[i][2], at[i][3])
  out[i][1], out[i][2], out[i][3], out[i][4] = a, b or 9, c or 9, d or 9
end

-- Case `n` of 64 has each pair of a filter and an edge meet each type.
local function check_case(device, n)
  math.randomseed(sweep.seed, n)
  local type = TYPES[n // 8 % 8 + 1]
  local blends = n // 8 % 8 < 4
  local how = {
    type = type,
    edge = model.EDGES[n % 4 + 1],
    filter = blends and n % 8 < 4 and "linear" or "nearest",
  }
  local channels, sizes =
    (n + n // 4) % 4 + 1,
    { math.random(1, 7), math.random(1, 7), n % 3 == 0 and math.random(1, 5) or nil }
  local shape = { table.unpack(sizes) }
  shape[#shape + 1] = channels
  local values, points = model.random(type, table.unpack(shape)), model.points(40, sizes)
  local t <close> =
    gpu.texture(device:buffer(type, values), { filter = how.filter, edge = how.edge })
  local out = device:buffer(blends and "f32" or "i64", #points, 4)
  gpu.kernel(sizes[3] and deep or flat)(#points, t, device:buffer("f32", points), out)
  for i, got in ipairs(out:totable()) do
    for channel = 1, 4 do
      local wanted = channel > channels and 9
        or model.sample(values, how, channel, table.unpack(points[i]))
      local tolerance = i % 3 == 0 and 1e-5 or model.tolerance(how, #sizes)
      assert.near(
        wanted,
        got[channel],
        tolerance,
        ("%s at %s"):format(t, table.concat(points[i], ", "))
      )
    end
  end
end

devices.each(function(device)
  local function ramp(options)
    return gpu.texture(device:buffer("f32", { { 1, 2, 4 }, { 8, 16, 32 } }), options)
  end
  local probe = gpu.kernel(function(i, t, y, x, out)
    out[i] = t:sample(y, x)
  end)
  local function sample(t, y, x)
    local out = device:buffer("f32", 1)
    probe(1, t, y, x, out)
    return out[1]
  end

  describe("a texture", function()
    it("gives back what was written, in each type and count of channels", function()
      math.randomseed(sweep.seed)
      for n, type in ipairs(TYPES) do
        for _, shape in ipairs {
          { 3, 5 },
          { 1, 1, 2 },
          { 2, 3, n % 4 == 1 and 3 or 4 },
          { 1, 3, 2, 1 },
          { 2, 1, 3, 4 },
        } do
          local values = model.random(type, table.unpack(shape))
          local t = gpu.texture(device:buffer(type, values))
          assert.same(
            { type, shape, values },
            { t.type, { table.unpack(t.shape) }, t:read():totable() }
          )
          values = model.random(type, table.unpack(shape))
          assert.same(values, t:write(device:buffer(type, values)):read():totable())
        end
      end
    end)

    it("samples as plain Lua does", function()
      local every = devices.is_card(device) and 1
        or device.backend == "hip" and 21
        or sweep.size(21, 9)
      for n = sweep.seed % every, 63, every do
        check_case(device, n)
      end
    end)

    it("is linear with zeros around it unless told, and bears any coordinate", function()
      local t = ramp()
      assert.same(
        { 16, 3, 0.5, 0 },
        { sample(t, 2.0, 2.0), sample(t, 1.0, 2.5), sample(t, 0.5, 1.0), sample(t, 1.0, 4.0) }
      )
      assert.equal(("texture f32[2][3] on %s (linear, zero)"):format(device.id), tostring(t))
      assert.same({ "linear", "zero", device }, { t.filter, t.edge, t.device })
      for _, x in ipairs { 0 / 0, math.huge, -math.huge, 1e30, -3e9 } do
        assert.equal(0, sample(t, 1.0, x))
        local value = sample(ramp { edge = "wrap" }, 1.0, x)
        assert(value >= 1 and value <= 4, value)
      end
    end)

    it("takes views, pinned memory and other devices' buffers", function()
      local whole = device:buffer("f32", { { 1, 2 }, { 3, 4 }, { 5, 6 } })
      assert.same({ { 1, 3, 5 }, { 2, 4, 6 } }, gpu.texture(whole:t()):read():totable())
      assert.same({ { 3, 4 }, { 5, 6 } }, gpu.texture(whole:sub(2, 3)):read():totable())
      local t = device:texture(devices.all[1]:buffer("f32", { { 7, 8 } }))
      assert.same({ device, { { 7, 8 } } }, { t.device, t:read():totable() })
      assert.same({ { 9, 9 } }, t:write(device:pinned("f32", 1, 2):fill(9)):read():totable())
    end)

    it("keeps program order in streams, recordings and fused calls", function()
      local source, out = device:buffer("f32", 2, 3), device:buffer("f32", 1)
      local t = gpu.texture(source)
      local replay = gpu.record(function()
        probe(1, t:write(source), 1.0, 1.0, out)
        return gpu.texture(source):read()
      end)
      for n = 1, 3 do
        device:stream():run(source.fill, source, n)
        assert.same({ n, n }, { replay()[2][3], out[1] })
      end
      local fused = gpu.fuse(function(x)
        return gpu.texture(x * 2):read() * 2, t:write(x * 5)
      end)(source)
      assert.same({ 12, 15 }, { fused[1][1], sample(t, 2.0, 2.0) })
      t:free()
      raises("has been freed", replay)
    end)

    it("is sampled by a map, whose derivative is the slope between the elements", function()
      local t = ramp { edge = "clamp" }
      local function total(x)
        return x:map(function(at)
          return t:sample(1.5, at) * t.shape[1]
        end):sum()
      end
      local slopes, value = gpu.grad(total)(device:buffer("f32", { 1.5, 2.25, 7 }))
      assert.same({ { 9, 18, 0 }, 13.5 + 22.5 + 36 }, { slopes:totable(), value:item() })
      raises(
        "a texture would lose the derivative",
        gpu.grad(gpu.texture),
        device:buffer("f32", 2, 2)
      )
    end)

    it("gives its memory back, and counts against the limit", function()
      local source = device:buffer("u8", 256, 256, 4)
      collectgarbage()
      local before = device:usage().used
      local t = gpu.texture(source)
      assert.equal(before + source.bytes, device:usage().used)
      finally(function()
        gpu.configure { memory_limit = false }
      end)
      gpu.configure { memory_limit = before + 4 * source.bytes }
      for _ = 1, 12 do
        gpu.texture(source)
      end
      gpu.configure { memory_limit = before + source.bytes }
      raises("out of memory", gpu.texture, source)
      t:free()
      device:trim()
      assert.same({ before, 0 }, { device:usage().used, device:usage().cached })
    end)

    it("is sampled in code where it is too large for an image", function()
      local wide = device:buffer("f32", 1, 1, (1 << 15) + 1, 1)
      wide[1][1][#wide[1][1]][1] = 8
      local out = device:buffer("f32", 1, 4)
      gpu.kernel(deep)(
        1,
        gpu.texture(wide),
        device:buffer("f32", { { 1, 1, (1 << 15) + 0.25 } }),
        out
      )
      assert.equal(2, out[1][1])
    end)

    it("refuses what it cannot be, in words", function()
      local t, plane = ramp(), device:buffer("f32", 2, 2)
      raises("got f64[2][2]; convert it first", gpu.texture, device:buffer("f64", 2, 2))
      raises("with 1 to 4 channels, got f32[2][2][5]", gpu.texture, device:buffer("f32", 2, 2, 5))
      raises("with 1 to 4 channels, got f32[4]", gpu.texture, device:buffer("f32", 4))
      raises("each side of a texture has 1 to", gpu.texture, device:buffer("f32", 0, 2))
      raises(
        "linear or nearest expected for 'filter', got 'cubic'",
        gpu.texture,
        plane,
        { filter = "cubic" }
      )
      raises("zero, clamp, mirror or wrap expected for 'edge'", gpu.texture, plane, { edge = 1 })
      raises("unknown option 'normalized'", gpu.texture, plane, { normalized = true })
      raises("cannot be blended", gpu.texture, device:buffer("i32", 2, 2), { filter = "linear" })
      raises("f32[2][3] expected, got f32[2][2]", t.write, t, plane)
      raises("sampled inside a kernel", t.sample, t, 1, 1)
      for message, f in pairs {
        ["takes the coordinates (y, x), got 3"] = function()
          t:sample(1, 1, 1)
        end,
        ["cannot compare two textures"] = function()
          return t == t
        end,
        ["with a colon"] = function()
          t.sample(1, 1)
        end,
        ["sample a texture at a boolean"] = function()
          t:sample(1, true)
        end,
        ["use t:sample(y, x)"] = function(i)
          return t[i]
        end,
      } do
        raises(message, gpu.kernel(f), 1)
      end
      sample(t, 1.0, 1.0)
      t:free()
      raises("the texture for 't' has been freed", sample, t, 1.0, 1.0)
      raises("attempt to use a freed texture", t.read, t)
      assert.equal("texture f32[2][3] (freed)", tostring(t))
    end)
  end)
end)

describe("a device without images", function()
  local folder = scratch.folder(before_each, after_each)

  it("samples in code for Lua kernels, and refuses C kernels", function()
    local output = child.run(
      folder,
      [[
      local t = gpu.texture(gpu.buffer("u8", { { { 0, 51, 255 }, { 255, 102, 0 } } }), { edge = "wrap" })
      local out = gpu.buffer("f32", 3)
      gpu.kernel(function() out[1], out[2], out[3] = t:sample(1, 2.25) end)(1)
      print(("%.2f %.2f %.2f"):format(out[1], out[2], out[3]), t:read():tobytes():byte(1, 6))
      print(pcall(gpu.kernel "kernel void f(image2d_t picture) {}", 1, t))]],
      child.standin "hip" .. "export STANDIN_HIP_IMAGES=0"
    )
    check.contains(output, "0.75 0.35 0.25\t0\t51\t255\t255\t102\t0\n")
    check.contains(output, "not supported: hip:0 has no images, so only a Lua kernel can sample")
  end)
end)

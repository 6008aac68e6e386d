-- Textures in OpenCL C and in C++.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local model = require "spec.texture.model"
local need = require "spec.support.need"
local sweep = require "spec.support.sweep"

local raises = check.raises

local IMAGES = [[
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
constant sampler_t CLAMPED = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
float4 beside(read_only image2d_t image, int2 at) { return read_imagef(image, CLAMPED, at + (int2)(1, 0)); }

kernel void shift(read_only image2d_t from, write_only image2d_t to) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, beside(from, at));
}
kernel void shift_signed(__read_only image2d_t from, __write_only image2d_t to) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagei(to, at, read_imagei(from, CLAMPED, at + (int2)(1, 0)));
}
kernel void shift_unsigned(image2d_t from, write_only image2d_t to) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(to, at, read_imageui(from, (int2)(min(at.x + 1, get_image_width(from) - 1), at.y)));
}
kernel void flip(read_only image3d_t from, write_only image3d_t to) {
  int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
  write_imagef(to, at, read_imagef(from, (int4)(at.xy, get_image_depth(from) - 1 - at.z, 0)));
}
kernel void about(read_only image2d_t flat, read_only image3d_t deep, global int *out) {
  vstore2(get_image_dim(flat), 0, out);
  vstore4(get_image_dim(deep), 0, out + 2);
  out[6] = get_image_height(flat);
  out[7] = get_image_channel_order(flat) == CLK_RGBA;
  out[8] = get_image_channel_data_type(flat) == CLK_UNORM_INT8;
}]]

local LOOK = [[
kernel void look(read_only image2d_t image, sampler_t how, global const float2 *at, global float4 *out) {
  out[get_global_id(0)] = read_imagef(image, how, at[get_global_id(0)]);
}]]

local OBJECTS = [[
__global__ void halve(const cudaTextureObject_t from, cudaSurfaceObject_t to) {
  int x = threadIdx.x + blockIdx.x * blockDim.x, y = threadIdx.y + blockIdx.y * blockDim.y;
  if (x < 2 && y < 1) surf2Dwrite(tex2D<float>(from, 2 * x + 1.0f, 2 * y + 1.0f), to, 4 * x, y);
}]]

devices.each(function(device)
  describe("OpenCL C", function()
    local program

    local function kernel(name)
      need(device:properties().image_support ~= false, "a driver that has images", true)
      if name == "look" then
        need(not device.driver:find "rusticl 22", "a compiler that bears a sampler parameter", true)
        return device:kernel(LOOK)
      end
      program = program or device:program(IMAGES)
      return program:kernel(name)
    end

    it("reads and writes each type and count of channels", function()
      math.randomseed(sweep.seed)
      for type, suffix in pairs {
        u8 = "",
        u16 = "",
        f16 = "",
        f32 = "",
        i8 = "_signed",
        i16 = "_signed",
        i32 = "_signed",
        u32 = "_unsigned",
      } do
        for channels = 1, (type == "u8" or devices.is_card(device)) and 4 or 3 do
          channels = channels == 3 and type ~= "u8" and not devices.is_card(device) and 4
            or channels
          local values = model.random(type, 2, 3, channels)
          local to = gpu.texture(device:buffer(type, 2, 3, channels))
          kernel("shift" .. suffix)({ 3, 2 }, gpu.texture(device:buffer(type, values)), to)
          for _, row in ipairs(values) do
            row[1], row[2] = row[2], row[3]
          end
          assert.same(values, to:read():totable(), type .. " " .. channels)
        end
      end
    end)

    it("reads and writes volumes, and tells their sizes", function()
      local values = model.random("f32", 2, 3, 4, 4)
      local from, to =
        gpu.texture(device:buffer("f32", values)), gpu.texture(device:buffer("f32", 2, 3, 4, 4))
      kernel "flip"({ 4, 3, 2 }, from, to)
      assert.same({ values[2], values[1] }, to:read():totable())
      local out = device:buffer("i32", 9)
      kernel "about"(1, gpu.texture(device:buffer("u8", 5, 6, 4)), from, out)
      assert.same({ 6, 5, 4, 3, 2, 0, 5, 1, 1 }, out:totable())
    end)

    it("filters as plain Lua does, with each sampler", function()
      math.randomseed(sweep.seed)
      local values, points = model.random("f32", 5, 7, 4), model.points(40, { 5, 7 })
      local t, out = gpu.texture(device:buffer("f32", values)), device:buffer("f32", #points, 4)
      for n = 0, 11 do
        local how = {
          edge = model.EDGES[n // 2 % 4 + 1],
          filter = n % 2 == 0 and "linear" or "nearest",
          normalized = n >= 4,
        }
        local at = {}
        for i, point in ipairs(points) do
          at[i] = {
            (point[2] - 0.5) / (how.normalized and 7 or 1),
            (point[1] - 0.5) / (how.normalized and 5 or 1),
          }
        end
        kernel "look"(#points, t, how, device:buffer("f32", at), out)
        for i, got in ipairs(out:totable()) do
          local wanted = model.sample(values, how, i % 4 + 1, table.unpack(points[i]))
          assert.near(
            wanted,
            got[i % 4 + 1],
            model.tolerance(how, 2),
            ("%s %s at %s"):format(how.filter, how.edge, table.concat(points[i], ", "))
          )
        end
      end
    end)

    it("takes a texture for its sampler, and reads missing channels as 0, 0, 1", function()
      local t, out =
        gpu.texture(device:buffer("u8", { { 255, 51 } }), { edge = "clamp" }),
        device:buffer("f32", 4)
      kernel "look"(1, t, t, device:buffer("f32", { 1, 0.5 }), out)
      assert.near(0.6, out[1], 0.004)
      assert.same({ 0, 0, 1 }, out:sub(2, 4):totable())
    end)

    it("describes its parameters, and refuses what does not fit them", function()
      local shift, look = kernel "shift", kernel "look"
      local t, floats = gpu.texture(device:buffer("f32", 2, 2)), device:buffer("f32", 4)
      assert.equal("kernel shift(from: const 2D texture, to: 2D texture)", tostring(shift))
      assert.equal("sampler", look.params[2].kind)
      raises("texture expected for 'from', got buffer", shift, 1, floats, t)
      raises(
        "a 2D texture expected for 'to', got a 3D one",
        shift,
        1,
        t,
        gpu.texture(device:buffer("f32", 2, 2, 2, 1))
      )
      raises("f32 buffer expected for 'at', got texture", look, 1, t, t, t, floats)
      raises("expected for 'how', got number", look, 1, t, 0, floats, floats)
      raises(
        "needs normalized coordinates",
        look,
        1,
        t,
        { edge = "wrap", normalized = false },
        floats,
        floats
      )
      t:free()
      raises("the texture for 'from' has been freed", shift, 1, t, t)
    end)
  end)

  if device.backend ~= "opencl" then
    it("gives C++ texture and surface objects", function()
      local from = gpu.texture(device:buffer("f32", { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }))
      local to, halve = gpu.texture(device:buffer("f32", 1, 2)), device:kernel(OBJECTS)
      halve({ 2, 1 }, from, to)
      assert.same({ { 3.5, 5.5 } }, to:read():totable())
      assert.equal("kernel halve(from: const texture, to: texture)", tostring(halve))
      halve(0, 7, 7) -- a host's own objects are integers
    end)
  end
end)

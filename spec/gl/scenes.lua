-- What must hold for every pairing of a context and a device. Each scene gets a new context, and
-- `t` with its `kind`, the `device`, and `route(s)`, which asserts the way that a copy has taken.
local assert = require "luassert"
local check = require "spec.support.check"
local gpu = require "gpu"
local host = require "spec.gl.host"

local gl, raises = host.gl, check.raises

local scenes = {}

local function scene(name, run)
  scenes[#scenes + 1] = { name = name, run = run }
end

local function noise(count)
  local bytes = {}
  for i = 1, count do
    bytes[i] = string.char(math.random(0, 255))
  end
  return table.concat(bytes)
end

local function frame(t, height, width)
  return t.device:frombytes("u8", noise(height * width * 4)):reshape(height, width, 4)
end

-- Elements that a driver has no reason to change: no NaN, and no second spelling of -1.
local function elements(type, count)
  local parts = {}
  for i = 1, count do
    parts[i] = type == "f32" and ("f"):pack(math.random() * 200 - 100)
      or type == "f16" and ("I2"):pack(math.random(0x400, 0x7bff) | math.random(0, 1) << 15)
      or type == "i8" and ("i1"):pack(math.random(-127, 127))
      or type == "i16" and ("i2"):pack(math.random(-32767, 32767))
      or noise(tonumber(type:sub(2)) // 8)
  end
  return table.concat(parts)
end

local PLAIN, WHOLE = { 0x1903, 0x8227, 0x1907, 0x1908 }, { 0x8D94, 0x8228, 0x8D98, 0x8D99 }

-- The element type, OpenGL's, the pixel formats, and the internal formats of 1 to 4 channels.
local FORMATS = {
  { "u8", 0x1401, PLAIN, { 0x8229, 0x822B, 0x8051, 0x8058 } },
  { "u16", 0x1403, PLAIN, { 0x822A, 0x822C, 0x8054, 0x805B } },
  { "f16", 0x140B, PLAIN, { 0x822D, 0x822F, 0x881B, 0x881A } },
  { "f32", 0x1406, PLAIN, { 0x822E, 0x8230, 0x8815, 0x8814 } },
  { "i8", 0x1400, PLAIN, { 0x8F94, 0x8F95, 0x8F96, 0x8F97 } },
  { "u8", 0x1401, PLAIN, { [3] = 0x8C41, [4] = 0x8C43 } }, -- sRGB
  { "u8", 0x1401, WHOLE, { 0x8232, 0x8238, 0x8D7D, 0x8D7C } },
  { "i16", 0x1402, WHOLE, { 0x8233, 0x8239, 0x8D89, 0x8D88 } },
  { "u32", 0x1405, WHOLE, { 0x8236, 0x823C, 0x8D71, 0x8D70 } },
}

scene("each format goes both ways", function(t)
  for _, row in ipairs(FORMATS) do
    local type, pixel, formats, internals = table.unpack(row)
    local lacking = type == "u16"
      and t.kind == "es"
      and host.ask("GetIntegerv", gl.MINOR_VERSION) == 0
    for channels, internal in pairs(lacking and {} or internals) do
      local height, width, label = math.random(1, 9), math.random(1, 9), ("0x%X"):format(internal)
      local count = height * width * channels
      local first, second = elements(type, count), elements(type, count)
      local name = host.texture(
        internal,
        height,
        width,
        (height + width) % 2 == 0 and formats[channels],
        pixel
      )
      gl.TexSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, height, formats[channels], pixel, first)
      assert.equal(0, host.error(), label)
      local s <close> = gpu.gl.texture(name)
      assert.same({ type, height, width, channels }, { s.type, table.unpack(s.shape) }, label)
      assert(first == s:read(t.device):tobytes(), "reading " .. label)
      t.route(s)
      t.route(s:write(t.device:frombytes(type, second):reshape(height, width, channels)))
      assert(second == s:read():tobytes(), "writing " .. label)
      if t.kind ~= "es" then
        local room = host.room(#second)
        gl.GetTexImage(gl.TEXTURE_2D, 0, formats[channels], pixel, room)
        assert(second == host.bytes(room), "OpenGL's own read of " .. label)
      end
    end
  end
end)

scene("volumes and arrays have a first dimension more", function(t)
  for _, target in ipairs { gl.TEXTURE_3D, gl.TEXTURE_2D_ARRAY } do
    for channels, internal in pairs { [3] = gl.RGB32F, [4] = gl.RGBA32F } do
      local name, bytes = host.ask("GenTextures", 1), elements("f32", 24 * channels)
      gl.BindTexture(target, name)
      gl.TexImage3D(target, 0, internal, 4, 3, 2, 0, PLAIN[channels], gl.FLOAT, bytes)
      local s = gpu.gl.texture(name)
      assert.same({ 2, 3, 4, channels }, { table.unpack(s.shape) })
      assert(bytes == s:read(t.device):tobytes())
      bytes = elements("f32", 24 * channels)
      s:write(t.device:frombytes("f32", bytes):reshape(2, 3, 4, channels))
      assert(bytes == s:read():tobytes())
    end
  end
end)

scene("a drawing shows each frame that was written before it", function(t)
  local SIDE, FRAMES = 64, 6
  host.target(host.texture(gl.RGBA8, SIDE * FRAMES, SIDE), SIDE, SIDE)
  host.program(
    t.kind,
    "void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }",
    "uniform sampler2D image; out vec4 colour;"
      .. "void main() { colour = texelFetch(image, ivec2(gl_FragCoord.xy) % 64, 0); }"
  )
  local paint = t.device:kernel(function(y, x, c, image, n)
    image[y][x][c] = (3 * y + 5 * x + 7 * c + 11 * n) % 256
  end)
  local image, wanted = t.device:buffer("u8", SIDE, SIDE, 4), {}
  for n = 1, FRAMES do
    if n % 3 == 1 then
      host.texture(gl.RGBA8, SIDE, SIDE, n > 1 and gl.RGBA, gl.UNSIGNED_BYTE)
    end
    paint(image.shape, image, n)
    t.route(gpu.gl.texture():write(image))
    gl.Viewport(0, (n - 1) * SIDE, SIDE, SIDE)
    gl.DrawArrays(gl.TRIANGLES, 0, 3)
    for i = 0, SIDE * SIDE * 4 - 1 do
      local y, x, c = i // (4 * SIDE) + 1, i // 4 % SIDE + 1, i % 4 + 1
      wanted[#wanted + 1] = string.char((3 * y + 5 * x + 7 * c + 11 * n) % 256)
    end
  end
  assert(table.concat(wanted) == host.pixels(SIDE * FRAMES, SIDE))
end)

scene("vertices are drawn from a buffer, and the drawing is read", function(t)
  local canvas = gpu.gl.texture(host.texture(gl.RGBA8, 4, 4))
  host.target(host.ask("GetIntegerv", gl.TEXTURE_BINDING_2D), 4, 4)
  host.program(
    t.kind,
    "layout(location = 0) in vec2 place; void main() { gl_Position = vec4(place, 0, 1); }",
    "out vec4 colour; void main() { colour = vec4(1, 0, 1, 1); }"
  )
  local name = host.buffer(("x"):rep(30))
  local vertices = gpu.gl.buffer(name, "f32", 3, 2)
  gl.VertexAttribPointer(0, 2, gl.FLOAT, 0, 0, 0)
  gl.EnableVertexAttribArray(0)
  for _, row in ipairs { 1, 3 } do -- a triangle that covers the rows up to this one
    local top = row / 2 - 1
    t.route(vertices:write(t.device:buffer("f32", { { -9, top }, { 9, top }, { 0, -9 } })))
    gl.ClearBufferfv(gl.COLOR, 0, ("ffff"):pack(0, 1, 0, 1))
    gl.DrawArrays(gl.TRIANGLES, 0, 3)
    local wanted = ("\255\0\255\255"):rep(4 * row) .. ("\0\255\0\255"):rep(16 - 4 * row)
    assert(wanted == canvas:read(t.device):tobytes())
    assert(wanted == host.pixels(4, 4))
    assert.same({ 9, top }, vertices:read()[2]:totable())
  end
  assert.equal("xxxxxx", host.contents(name, 30):sub(25))
end)

scene("views, pinned memory, streams and fused calls are sources", function(t)
  local name = host.buffer(noise(24))
  local s, x =
    gpu.gl.buffer(name, "i32", 2, 3), t.device:buffer("i32", { { 1, 2 }, { 3, 4 }, { 5, 6 } })
  local function holds(...)
    assert.equal(("i4"):rep(6):pack(...), host.contents(name, 24))
  end
  t.route(s:write(x:t()))
  holds(1, 3, 5, 2, 4, 6)
  s:write(t.device:buffer("i32", check.list(9)):sub(4, 9):reshape(2, 3))
  holds(4, 5, 6, 7, 8, 9)
  s:write(t.device:pinned("i32", 2, 3):fill(7))
  holds(7, 7, 7, 7, 7, 7)
  assert.same({ false, "the buffer is pinned host memory" }, { s.direct, s.reason })
  t.device:stream():run(function()
    s:write(x:reshape(2, 3) * 2)
  end)
  holds(2, 4, 6, 8, 10, 12)
  local back = gpu.fuse(function()
    return s:write(x:reshape(2, 3) * 3):read() * 2
  end)()
  holds(3, 6, 9, 12, 15, 18)
  assert.same({ 24, 30, 36 }, back[2]:totable())
  raises("a recording cannot copy", gpu.record, s.read, s)
  raises(
    "OpenGL would lose the derivative",
    gpu.grad(function(y)
      gpu.gl.buffer(name, "f32", 2):write(y)
    end),
    t.device:buffer("f32", 2)
  )
end)

-- stylua: ignore
local STORES = {
  [0x0CF5] = 8, [0x0CF2] = 31, [0x0CF3] = 2, [0x0CF4] = 3, [0x806E] = 17, [0x806D] = 1,
  [0x0D05] = 8, [0x0D02] = 29, [0x0D03] = 3, [0x0D04] = 2,
}
-- stylua: ignore
local BINDINGS = {
  0x8069, 0x806A, 0x84E0, 0x88ED, 0x88EF, 0x8F36, 0x8F37, 0x8894, 0x8CA6, 0x8CAA, 0x8CA7, 0x8B8D,
  0x85B5, 0x8919, 0x8C8F, 0x8C89, 0x0D14, 0x0D1B,
}

scene("the host's settings are neither trusted nor changed", function(t)
  local cases = {}
  for index, case in ipairs { { gl.RGB32F, 3 }, { gl.R32F, 1 }, { gl.RGBA32F, 4 } } do
    local name = host.texture(case[1], 3, 5)
    gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_SWIZZLE_R, 0)
    cases[index] = { name = name, channels = case[2], bytes = elements("f32", 15 * case[2]) }
  end
  local buffer, stores = host.buffer(noise(64)), setmetatable({}, { __index = STORES })
  gl.ActiveTexture(gl.TEXTURE0 + 3)
  host.target(host.texture(gl.RGBA8, 2, 2), 2, 2)
  for _, target in ipairs {
    "PIXEL_PACK",
    "PIXEL_UNPACK",
    "COPY_READ",
    "COPY_WRITE",
    "TRANSFORM_FEEDBACK",
  } do
    gl.BindBuffer(gl[target .. "_BUFFER"], host.buffer(noise(8)))
  end
  for name, value in pairs(STORES) do
    stores[name] = value
  end
  if t.kind ~= "es" then
    stores[0x0CF0], stores[0x0D00] = 1, 1 -- swapping bytes
  end
  for name, value in pairs(stores) do
    gl.PixelStorei(name, value)
  end
  local legacy = t.kind == "legacy" or t.kind == "glx"
  if legacy and not t.imitated then
    gl.PixelTransferi(0x0D14, 3) -- the scale of red
    gl.PixelTransferi(0x0D1B, 1) -- the bias of blue
  end
  local function state()
    local values = {}
    for name in pairs(stores) do
      values[name] = host.ask("GetIntegerv", name)
    end
    for index = 1, #BINDINGS - (legacy and 0 or 2) do
      values[BINDINGS[index]] = host.ask("GetIntegerv", BINDINGS[index])
    end
    return values
  end
  local before = state()
  assert.equal(0, host.error())
  for _, case in ipairs(cases) do
    local s <close> = gpu.gl.texture(case.name)
    s:write(t.device:frombytes("f32", case.bytes):reshape(3, 5, case.channels))
    assert(case.bytes == s:read():tobytes())
  end
  gpu.gl.buffer(buffer, "u8", 64):write(t.device:buffer("u8", 64)):read()
  gpu.gl.device()
  assert.same(before, state())
  assert.equal(0, host.error())
  gl.BindTexture(gl.TEXTURE_2D, cases[1].name)
  assert.equal(0, host.ask("GetTexParameteriv", gl.TEXTURE_2D, gl.TEXTURE_SWIZZLE_R))
end)

scene("an error that the host has not read is still there", function(t)
  local name, cube = host.texture(gl.RGBA8, 2, 2), host.ask("GenTextures", 1)
  gl.BindTexture(gl.TEXTURE_CUBE_MAP, cube)
  gl.BindFramebuffer(gl.FRAMEBUFFER, host.ask("GenFramebuffers", 1))
  for code, call in pairs {
    [0] = { "Flush" },
    [gl.INVALID_ENUM] = { "Enable", 1 },
    [gl.INVALID_VALUE] = { "Viewport", 0, 0, -1, -1 },
    [gl.INVALID_OPERATION] = { "BindTexture", gl.TEXTURE_3D, name },
    [gl.INVALID_FRAMEBUFFER_OPERATION] = { "Clear", 0x4000 },
  } do
    gl[call[1]](table.unpack(call, 2))
    local image = frame(t, 2, 2)
    assert.equal(image:tobytes(), gpu.gl.texture(name):write(image):read():tobytes())
    raises("is not a 2D", gpu.gl.texture, cube)
    assert.same({ code, 0 }, { host.error(), host.error() })
  end
end)

scene("an object has what its definition says", function(t)
  local definitions = require "spec.surface.definitions"
  local s, entry = gpu.gl.buffer(host.buffer "....", "u8", 2, 2), definitions.named["gpu.Shared"]
  assert.same({ false, "nothing has been copied yet" }, { s.direct, s.reason })
  for _, member in ipairs(entry.members) do
    assert.is_not_nil(s[member.name:match "%a+"], member.name)
  end
  local methods = require("gpu.help.describe").functions(entry, definitions.entries)
  for _, name in ipairs(methods) do
    assert.is_function(s[name], name)
  end
  assert.same({ 3, false }, { #methods, getmetatable(s) })
  t.route(s:write(t.device:buffer("u8", s.shape)))
end)

scene("a wrong name or shape is a clear error", function(t)
  raises("no 2D texture is bound", gpu.gl.texture)
  raises("no texture named 4000", gpu.gl.texture, 4000)
  for name = 1, 3 do -- the module has a buffer of its own by now
    raises("no buffer named " .. name, gpu.gl.buffer, name, "u8", 1)
  end
  for _, name in ipairs { 0, -1, 1.5, 1 << 32, "1" } do
    raises("the name of an OpenGL texture expected", gpu.gl.texture, name)
  end
  gl.BindTexture(gl.TEXTURE_2D, host.ask("GenTextures", 1))
  raises("no pixels", gpu.gl.texture)
  raises("can be shared have R, RG, RGB or RGBA", gpu.gl.texture, host.texture(gl.RGB10_A2, 2, 2))
  local buffer = host.buffer(noise(10))
  raises("has 10 bytes, and that type and shape need 12", gpu.gl.buffer, buffer, "f32", 3)
  local s = gpu.gl.texture(host.texture(gl.RGBA8, 2, 3))
  raises("u8[2][3][4] expected, got u8[3][2][4]", s.write, s, frame(t, 3, 2))
  raises("u8[2][3][4] expected, got f32[2][3][4]", s.write, s, t.device:buffer("f32", 2, 3, 4))
  raises("device expected", s.read, s, "cuda")
  assert.matches("^OpenGL texture %d+ u8%[2%]%[3%]%[4%]$", tostring(s))
  s:free()
  raises("has been freed", s.read, s)
  gpu.gl.texture(host.texture(gl.R32F, 2, 3)):write(t.device:buffer("f32", 2, 3))
  s = gpu.gl.buffer(buffer, "u8", 10)
  gl.MapBufferRange(gl.ARRAY_BUFFER, 0, 10, gl.MAP_READ_BIT)
  raises("is mapped", s.write, s, t.device:buffer("u8", 10))
end)

scene("a resized or deleted object is a clear error", function(t)
  local image, name = frame(t, 4, 4), host.texture(gl.RGBA8, 4, 4, gl.RGBA, gl.UNSIGNED_BYTE)
  local s = gpu.gl.texture(name):write(image)
  gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, 2, 8, 0, gl.RGBA, gl.UNSIGNED_BYTE, 0)
  raises("has been resized", s.write, s, image)
  raises("has been resized", s.read, s)
  gl.Finish()
  gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, 4, 4, 0, gl.RGBA, gl.UNSIGNED_BYTE, 0)
  image = frame(t, 4, 4)
  s:write(image)
  host.target(name, 4, 4)
  assert(image:tobytes() == host.pixels(4, 4), "after new storage of the old size")
  host.delete("Texture", name)
  raises("has been deleted", s.write, s, image)
  s:free()

  name = host.buffer(noise(64))
  s = gpu.gl.buffer(name, "u8", 4, 4, 4):write(image)
  gl.BufferData(gl.ARRAY_BUFFER, 8, 0, gl.STATIC_DRAW)
  raises("has been resized", s.write, s, image)
  host.delete("Buffer", name)
  gpu.gl.buffer(host.buffer(noise(5)), "u8", 5):read(t.device)
  assert.is_false((pcall(s.read, s)))
end)

scene("a texture that takes a deleted one's name gets the next frame", function(t)
  local name = host.texture(gl.RGBA8, 4, 4)
  local s, image = gpu.gl.texture(name):write(frame(t, 4, 4)), frame(t, 4, 4)
  host.delete("Texture", name)
  raises("has been deleted", s.read, s)
  if t.kind == "core" then -- it lets no program choose a name
    s = host.texture(gl.RGBA8, 4, 4) ~= name and gpu.gl.texture() or s
  else
    gl.BindTexture(gl.TEXTURE_2D, name)
    gl.TexStorage2D(gl.TEXTURE_2D, 1, gl.RGBA8, 4, 4)
  end
  t.route(s:write(image))
  host.target(host.ask("GetIntegerv", gl.TEXTURE_BINDING_2D), 4, 4)
  assert(image:tobytes() == host.pixels(4, 4))
end)

scene("no context, or another, is a clear error", function(t)
  local image = frame(t, 2, 2)
  local s = gpu.gl.texture(host.texture(gl.RGBA8, 2, 2)):write(image)
  t.context "leave"
  raises("no OpenGL context is current", s.write, s, image)
  raises("no OpenGL context is current", gpu.gl.texture, 1)
  assert.same({ nil, "no OpenGL context is current on this thread" }, { gpu.gl.device() })
  local other, orphan = t.open(), nil
  for _ = 1, 3 do -- a new context may get the handle of the one before it
    host.texture(gl.RGBA8, 2, 2)
    raises("another OpenGL context is current", s.write, s, image)
    if orphan then
      local own = host.buffer "mine"
      raises("another OpenGL context is current", orphan.read, orphan)
      orphan:free()
      assert.equal("mine", host.contents(own, 4))
    end
    orphan = gpu.gl.texture():write(image)
    other "destroy"
    other = t.open()
  end
  other "destroy"
  t.context "use"
  assert.equal(image:tobytes(), s:read():tobytes())
end)

scene("an object for each frame leaves nothing behind", function(t)
  local name, bytes = host.buffer(noise(16)), t.device:buffer("u8", 16)
  for _ = 1, 50 do
    gpu.gl.buffer(name, "u8", 16):write(bytes)
  end
  local function count()
    local live = 0
    for candidate = 1, 200 do
      live = live + (gl.IsBuffer(candidate) & 1)
    end
    return live
  end
  assert.equal(3, count()) -- the host's, the module's mark, and one to copy through
  collectgarbage()
  assert.equal(2, count())
end)

return scenes

-- A host that draws: it makes real contexts, and calls OpenGL as `gl.BindTexture(...)`.
local native = require "embedding"

local host = { room = native.room, bytes = native.bytes }

-- stylua: ignore
local gl = {
  TEXTURE_2D = 0x0DE1, TEXTURE_3D = 0x806F, TEXTURE_2D_ARRAY = 0x8C1A, TEXTURE_RECTANGLE = 0x84F5,
  TEXTURE_CUBE_MAP = 0x8513, TEXTURE0 = 0x84C0, TEXTURE_MIN_FILTER = 0x2801, NEAREST = 0x2600,
  TEXTURE = 0x1702, TEXTURE_SWIZZLE_R = 0x8E42, ARRAY_BUFFER = 0x8892, COPY_READ_BUFFER = 0x8F36,
  COPY_WRITE_BUFFER = 0x8F37, PIXEL_PACK_BUFFER = 0x88EB, PIXEL_UNPACK_BUFFER = 0x88EC,
  TRANSFORM_FEEDBACK_BUFFER = 0x8C8E, STATIC_DRAW = 0x88E4, MAP_READ_BIT = 1, FRAMEBUFFER = 0x8D40,
  COLOR_ATTACHMENT0 = 0x8CE0, COLOR = 0x1800, RED = 0x1903, RGB = 0x1907, RGBA = 0x1908,
  RGBA8 = 0x8058, RGB32F = 0x8815, RGBA32F = 0x8814, R32F = 0x822E, RGB10_A2 = 0x8059,
  UNSIGNED_BYTE = 0x1401, FLOAT = 0x1406, PACK_ALIGNMENT = 0x0D05, UNPACK_ALIGNMENT = 0x0CF5,
  VERTEX_SHADER = 0x8B31, FRAGMENT_SHADER = 0x8B30, LINK_STATUS = 0x8B82, TRIANGLES = 4,
  RENDERER = 0x1F01, INVALID_ENUM = 0x500, INVALID_VALUE = 0x501, INVALID_OPERATION = 0x502,
  INVALID_FRAMEBUFFER_OPERATION = 0x506, MINOR_VERSION = 0x821C, TEXTURE_BINDING_2D = 0x8069,
}
host.gl = setmetatable(gl, {
  __index = function(_, name)
    assert(name:find "%l", name)
    return function(...)
      return native.call("libOpenGL.so.0", "gl" .. name, ...)
    end
  end,
})

local function integers(...)
  return ("i4"):rep(select("#", ...)):pack(...)
end

local function text(address)
  local length = native.call("libc.so.6", "strlen", address)
  return native.bytes(address, length)
end

-- The integer that a function gives through its last argument.
function host.ask(name, ...)
  local room, arguments = native.room(64), { ... }
  arguments[#arguments + 1] = room
  gl[name](table.unpack(arguments))
  return (("i4"):unpack(native.bytes(room)))
end

function host.renderer()
  return text(gl.GetString(gl.RENDERER))
end

local function egl(name, ...)
  return native.call("libEGL.so.1", "egl" .. name, ...)
end

local displays = {}

local function egl_display(on_card)
  local DEVICE, SURFACELESS, card = 0x313F, 0x31DD, native.room(8)
  if on_card then
    native.call(egl("GetProcAddress", "eglQueryDevicesEXT"), nil, 1, card, native.room(4))
  end
  local display = egl(
    "GetPlatformDisplay",
    on_card and DEVICE or SURFACELESS,
    ("j"):unpack(native.bytes(card)),
    0
  )
  return display ~= 0 and egl("Initialize", display, 0, 0) & 1 == 1 and display
end

local function egl_context(kind, on_card)
  local MAJOR, MINOR, PROFILE, NONE, ES, DESKTOP = 0x3098, 0x30FB, 0x30FD, 0x3038, 0x30A0, 0x30A2
  displays.egl = displays.egl or assert(egl_display(on_card), "EGL has no display")
  local display = displays.egl
  egl("BindAPI", kind == "es" and ES or DESKTOP)
  local wanted = kind == "es" and integers(MAJOR, 3, NONE)
    or integers(MAJOR, 3, MINOR, 3, PROFILE, kind == "core" and 1 or 2, NONE)
  local handle = egl("CreateContext", display, 0, 0, wanted)
  assert(handle ~= 0, "EGL made no context")
  return function(action)
    egl("MakeCurrent", display, 0, 0, action == "use" and handle or 0)
    return action == "destroy" and egl("DestroyContext", display, handle)
  end
end

local function glx_context()
  local function glx(name, ...)
    return native.call("libGLX.so.0", "glX" .. name, displays.x, ...)
  end
  displays.x = displays.x or native.call("libX11.so.6", "XOpenDisplay", 0)
  assert(displays.x ~= 0, "there is no X server")
  local function x(name, ...)
    return native.call("libX11.so.6", "X" .. name, displays.x, ...)
  end
  local id = native.call("libX11.so.6", "XVisualIDFromVisual", x("DefaultVisual", 0))
  local visual = x("GetVisualInfo", 1, ("jj"):pack(0, id) .. ("\0"):rep(64), native.room(4))
  local window, handle =
    x("CreateSimpleWindow", x "DefaultRootWindow", 0, 0, 8, 8, 0, 0, 0),
    glx("CreateContext", visual, 0, 1)
  native.call("libX11.so.6", "XFree", visual)
  return function(action)
    glx("MakeCurrent", action == "use" and window or 0, action == "use" and handle or 0)
    return action == "destroy" and glx("DestroyContext", handle)
  end
end

-- Makes a context current: "core", "legacy" or "es" through EGL, or "glx". It gives a function that
-- takes "use", "leave" or "destroy".
function host.context(kind, on_card)
  local context = kind == "glx" and glx_context() or egl_context(kind, on_card)
  context "use"
  gl.PixelStorei(gl.PACK_ALIGNMENT, 1)
  gl.PixelStorei(gl.UNPACK_ALIGNMENT, 1)
  gl.BindVertexArray(host.ask("GenVertexArrays", 1))
  return context
end

function host.delete(kind, name)
  gl["Delete" .. kind .. "s"](1, integers(name))
end

-- A texture, left bound. With no `format` its storage is immutable.
function host.texture(internal, height, width, format, type, pixels)
  local name = host.ask("GenTextures", 1)
  gl.BindTexture(gl.TEXTURE_2D, name)
  gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
  if format then
    gl.TexImage2D(gl.TEXTURE_2D, 0, internal, width, height, 0, format, type, pixels or 0)
  else
    gl.TexStorage2D(gl.TEXTURE_2D, 1, internal, width, height)
  end
  return name
end

function host.buffer(bytes)
  local name = host.ask("GenBuffers", 1)
  gl.BindBuffer(gl.ARRAY_BUFFER, name)
  gl.BufferData(gl.ARRAY_BUFFER, #bytes, bytes, gl.STATIC_DRAW)
  return name
end

function host.contents(buffer, size)
  gl.BindBuffer(gl.ARRAY_BUFFER, buffer)
  local bytes = native.bytes(gl.MapBufferRange(gl.ARRAY_BUFFER, 0, size, gl.MAP_READ_BIT), size)
  gl.UnmapBuffer(gl.ARRAY_BUFFER)
  return bytes
end

-- Draws into the texture from now on.
function host.target(texture, height, width)
  gl.BindFramebuffer(gl.FRAMEBUFFER, host.ask("GenFramebuffers", 1))
  gl.FramebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0)
  gl.Viewport(0, 0, width, height)
end

-- The RGBA bytes of what is drawn into.
function host.pixels(height, width)
  local room = native.room(4 * height * width)
  gl.ReadPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, room)
  return native.bytes(room)
end

function host.program(kind, vertex, fragment)
  local program = gl.CreateProgram() & 0xffffffff
  local head = kind == "es" and "#version 300 es\nprecision highp float;\n" or "#version 330\n"
  for stage, body in pairs { [gl.VERTEX_SHADER] = vertex, [gl.FRAGMENT_SHADER] = fragment } do
    local shader, source = gl.CreateShader(stage) & 0xffffffff, head .. body
    local address = native.call("libc.so.6", "strchr", source, source:byte())
    gl.ShaderSource(shader, 1, ("j"):pack(address), 0)
    gl.CompileShader(shader)
    gl.AttachShader(program, shader)
  end
  gl.LinkProgram(program)
  assert(host.ask("GetProgramiv", program, gl.LINK_STATUS) == 1, "the shaders do not link")
  gl.UseProgram(program)
end

function host.error()
  return gl.GetError() & 0xffff
end

return host

-- What the specs of OpenGL need of the machine, and the variables that choose who draws.
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local support = {}

local function has(command)
  return select(2, scratch.try(command))
end

-- The file by which EGL finds a vendor's library.
local function vendor_file(name)
  local listed = (os.getenv "__EGL_VENDOR_LIBRARY_FILENAMES" or ""):match(
    "[^:]*" .. name .. "%.json"
  )
  return listed
    or scratch.try(("ls /usr/share/glvnd/egl_vendor.d/*%s.json"):format(name)):match "^(/%S+)\n"
end

-- Shell commands after which "software" (llvmpipe) or "card" draws. With a `vendor`, llvmpipe gives
-- that name for its own, so that a stand-in driver can share with it.
function support.drawer(drawer, vendor)
  need(package.searchpath("embedding", package.cpath), "dlpack.h, for embedding.so")
  local name = drawer == "card" and "nvidia" or "mesa"
  local file = need(vendor_file(name), "the EGL library of " .. name, drawer == "card")
  local format = "export __EGL_VENDOR_LIBRARY_FILENAMES=%s __GLX_VENDOR_LIBRARY_NAME=%s\n"
  return format:format(scratch.quote(file), name)
    .. "unset DISPLAY WAYLAND_DISPLAY; export LIBGL_ALWAYS_SOFTWARE=1 LP_NUM_THREADS=0\n"
    .. (vendor and ("export force_gl_vendor=%s force_gl_renderer='%s card'\n"):format(
      vendor,
      vendor
    ) or "")
    .. (vendor and "export MESA_EXTENSION_OVERRIDE=-GL_EXT_memory_object\n" or "")
end

-- Whether an OpenCL driver lists cl_khr_gl_sharing for the device. NVIDIA's does not on every card.
function support.opencl_shares(device)
  local native = { backend = "opencl", library = "libOpenCL.so.1", name = device.name }
  local driver = assert(loadfile "spec/embedding/drivers.lua")(require "embedding", native)
  return driver.extensions():find "cl_khr_gl_sharing" ~= nil
end

-- Shell commands that start an X server, which ends with the shell.
function support.display()
  need(has "command -v Xvfb", "Xvfb")
  return [[
number=$(mktemp)
env -u __GLX_VENDOR_LIBRARY_NAME Xvfb -displayfd 3 -nolisten tcp -noreset -screen 0 640x640x24 ${XVFB_OPTIONS:-} 3>"$number" >/dev/null 2>&1 &
server=$!
trap 'kill $server; rm "$number"' EXIT
while [ ! -s "$number" ] && kill -0 $server; do sleep 0.02; done
export DISPLAY=:$(cat "$number")
]]
end

return support

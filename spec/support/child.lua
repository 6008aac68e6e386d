-- Scripts that need a process of their own.
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local child = {}

local PROLOGUE = [=[
local gpu = require "gpu"
local function twice(device)
  device = device or gpu.device()
  local x = device:buffer("i32", { 1, 2, 3 })
  device:kernel "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"(3, x)
  return table.concat(x:totable(), " ")
end
local function endless()
  gpu.kernel "kernel void endless(volatile global int *x) { while (*x == 0); }"(1, gpu.buffer("i32", 1))
end
]=]

-- The script has `gpu`; `twice([device])`, which gives "2 4 6"; and `endless()`.
function child.script(script)
  return PROLOGUE .. script
end

-- Gives all that the script printed. It must end well. The limit is only against a hang: under a
-- sanitizer, the scripts that fail each allocation in turn take most of a minute.
function child.run(folder, script, setup)
  folder:write("child.lua", child.script(script))
  return folder:run((setup or "") .. "\ntimeout 300 lua5.4 child.lua")
end

-- Runs bare code, which needs no folder, and gives only its standard output.
function child.output(code, variables)
  local path = os.tmpname()
  assert(assert(io.open(path, "wb")):write(code)):close()
  local pipe = assert(io.popen(("%s lua5.4 %s"):format(variables or "", scratch.quote(path))))
  local output = pipe:read "a"
  local succeeded = pipe:close()
  os.remove(path)
  assert(succeeded, "the child process failed")
  return output
end

-- As child.run, with `device` as the default.
function child.on(device, folder, script, setup)
  local devices = require "spec.support.devices"
  if script:find "endless" and not script:find "function endless" then
    need(not devices.has_short_loops(device), "a driver that lets a loop run for ever", true)
    need(not devices.is_intels_cpu(device), "a driver that lets the process exit", true)
  end
  local variables = ("export GPU_DEVICE=%s GPU_BACKENDS=%s\n"):format(device.id, device.backend)
  return child.run(folder, script, variables .. (setup or ""))
end

-- Shell commands that put a stand-in driver in place of a backend's real one.
function child.standin(backend)
  local root = need(os.getenv "GPU_BUILD", "scripts/test") .. "/standin/"
  local folders =
    { cuda = { "cuda", "nvrtc" }, hip = { "hip", "cuda", "nvrtc" }, opencl = { "relay" } }
  local paths = {}
  for index, name in ipairs(folders[backend]) do
    paths[index] = root .. name
    need(select(2, scratch.try("test -d " .. scratch.quote(paths[index]))), "the stand-in " .. name)
  end
  local variable = backend == "opencl"
      and "OCL_ICD_VENDORS=%s/; unset OCL_ICD_FILENAMES; export GPU_DEVICE=cpu"
    or "LD_LIBRARY_PATH=%s:$LD_LIBRARY_PATH"
  if backend == "opencl" then
    need(select(2, scratch.try "ls /etc/OpenCL/vendors/pocl.icd"), "PoCL")
  end
  local format = "unset GPU_DEVICE STANDIN_HIPRTC; export GPU_BACKENDS=%s " .. variable .. "\n"
  return format:format(backend, scratch.quote(table.concat(paths, ":"))), root
end

return child

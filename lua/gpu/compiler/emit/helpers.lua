-- What comes before a generated kernel: its pragmas, and the paragraphs of kernels/lua/ that it
-- uses.

local linker = require "gpu.linker"

local FILES = {
  "lua/numbers.cl",
  "lua/complex.cl",
  "lua/status.cl",
  "lua/random.cl",
  "lua/atomic.cl",
  "lua/texture.cl",
}
local NAME = "%f[%w_]gpu_[%w_]+"

---@type gpu.linker.Library?
local library

---@param text string the kernel
---@param settings table `real`, and any of `doubles`, `wide_atomics`, `exact` and `tag`
---@param resource fun(name: string): string
---@return string
return function(text, settings, resource)
  library = library or linker.load(FILES, NAME, resource)
  local needed, lines = linker.select(library, (text:gsub("#line[^\n]*", ""))), {}
  local function add(wanted, line)
    lines[#lines + 1] = wanted and line .. "\n" or nil
  end
  add(settings.doubles, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable")
  add(settings.wide_atomics, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable")
  add(settings.wide_atomics, "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable")
  add(settings.exact, "#pragma OPENCL FP_CONTRACT OFF")
  add(settings.tag, ("#define GPU_TAG 0x%xUL"):format(settings.tag or 0))
  add(needed[1], ("typedef %s real;\n"):format(settings.real))
  for _, paragraph in ipairs(needed) do
    add(true, paragraph .. "\n")
  end
  return table.concat(lines)
end

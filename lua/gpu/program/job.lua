-- One source on its way to one device: what the builders for each language share.

local request = require "gpu.program.request"

---@class gpu.program.Target
---@field context lightuserdata
---@field id string
---@field backend "cuda"|"hip"|"opencl"
---@field short_loops boolean as in src/backend/backend.h
---@field compiler string such as "NVRTC 13.0"
---@field headers string the toolkit's include folder, or ""
---@field identity string changes with the device, its driver or its compiler

---@class gpu.program.Job
---@field made gpu.program.Request
---@field source gpu.program.Source
---@field target gpu.program.Target
---@field includes gpu.program.Includes

---@class gpu.program.Parameter
---@field name string
---@field kind string as gpu.Parameter has it, or "unusable"
---@field type? string the element type, where there is one
---@field lanes integer for an image, its dimensions
---@field size integer bytes of the value, or of what is pointed to
---@field alignment integer
---@field writable boolean
---@field declared? string its type as the source spells it

---@class gpu.program.Kernel
---@field name string
---@field symbol string
---@field parameters gpu.program.Parameter[]
---@field group? integer[]
---@field translated? boolean
---@field whole_groups? boolean
---@field cooperative boolean
---@field grouped boolean
---@field divisible? boolean an OpenCL driver may run its launch in parts
---@field refusal? string why it cannot be launched

---@class gpu.program.Plan
---@field binary string
---@field log string
---@field kernels gpu.program.Kernel[]

local job = {}

---The element types, in the order that both type probes number them.
job.TYPES = { "f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64" }

---@param self gpu.program.Job
---@return string lines that define the request's macros
function job.defines(self)
  local lines = {}
  for _, define in ipairs(self.made.defines) do
    lines[#lines + 1] = ("#define %s %s\n"):format(define[1], define[2])
  end
  return table.concat(lines)
end

---@param self gpu.program.Job
---@param predefined? string[][]
---@return gpu.source.Request
function job.preprocessing(self, predefined)
  local defines = predefined or {}
  return {
    text = self.source.text,
    file = self.source.file,
    directory = self.source.directory,
    include = request.folders(self.made, self.source),
    defines = table.move(self.made.defines, 1, #self.made.defines, #defines + 1, defines),
    read = function(path)
      return self.includes.texts[path] or (request.read(path))
    end,
  }
end

---The kernels as far as the source shows them without a compiler.
---@param self gpu.program.Job
---@param predefined string[][]
---@return gpu.source.Kernel[]
function job.outline(self, predefined)
  local settings = job.preprocessing(self, predefined)
  settings.lenient = true
  return require "gpu.source.outline"(require "gpu.source.preprocess"(settings))
end

return job

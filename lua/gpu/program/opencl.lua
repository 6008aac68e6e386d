-- Builds OpenCL C with an OpenCL driver, and asks it for the parameters' types.

local flatten = require "gpu.program.flatten"
local job = require "gpu.program.job"
local messages = require "gpu.program.messages"
local native = require "gpu.native"
local request = require "gpu.program.request"

local NAMES =
  { "half", "float", "double", "char", "short", "int", "long", "uchar", "ushort", "uint", "ulong" }
local LANES = { 1, 2, 3, 4, 8, 16 }

---@alias gpu.program.Type {type: string?, lanes: integer, size: integer}

---@type gpu.program.Type[], table<string, gpu.program.Type>
local numbered, built_in = {}, { void = { lanes = 1, size = 1 } }
for index, name in ipairs(NAMES) do
  for _, lanes in ipairs(LANES) do
    local element, spelling = job.TYPES[index], name .. (lanes > 1 and lanes or "")
    local size = tonumber(element:sub(2)) // 8 * (lanes == 3 and 4 or lanes)
    built_in[spelling] = { type = element, lanes = lanes, size = size }
    numbered[#numbered + 1] = built_in[spelling]
  end
end

-- What drivers that ignore #line call the source.
local UNNAMED = { "<kernel>", "<source>", "<stdin>", "input%.cl" }

local OPAQUE = { "^image%dd", "^sampler_t$", "^queue_t$", "^pipe" }

---@param report string
---@return table[] kernels each with `name`, `group`, and `parameters` as the driver words them
local function parse_report(report)
  local kernels = {}
  for kind, rest in report:gmatch("(%a+)\t([^\n]*)\n") do
    local first, second, third, fourth = rest:match("^(.-)\t(.-)\t(.-)\t(.*)")
    local name = first:gsub("^_cl_", "") -- PoCL renames whatever is named as a built-in is
    if kind == "kernel" then
      local group = { tonumber(second), tonumber(third), tonumber(fourth) }
      kernels[#kernels + 1] =
        { name = name, symbol = first, group = group[1] > 0 and group or nil, parameters = {} }
    else
      local parameter = { name = name, declared = second, space = third, const = fourth == "const" }
      table.insert(kernels[#kernels].parameters, parameter)
    end
  end
  return kernels
end

---@param parameter table
---@return string? type of the value or of what is pointed to; nil for an image or the like
local function base_type(parameter)
  local name = parameter.declared:gsub("^__%l+_only ", ""):gsub("^unsigned (%l+)", "u%1")
  for _, pattern in ipairs(OPAQUE) do
    if name:find(pattern) then
      return nil
    end
  end
  if parameter.space == "private" or name:find("%*$") then
    name = name:gsub("%s*%*$", "")
    return parameter.space == "global" and name:find("^struct ") and "void" or name
  end
  return ("__typeof__(*(%s)0)"):format(name) -- a typedef of the pointer itself
end

---Drivers give a typedef by its own name. So a second program has each such type's number and size
---computed into the declared groups of empty kernels, in digits small enough for any device.
---@param self gpu.program.Job
---@param names string[]
---@param source gpu.native.Source
---@return table<string, gpu.program.Type>
local function probe_types(self, names, source)
  local lines = { source.text, native.resource("probe.cl") }
  for index, name in ipairs(names) do
    lines[#lines + 1] = ("__GPU_PROBE(%d, %s)"):format(index, name)
  end
  local text = table.concat(lines, "\n")
  local compiled =
    native.compile(self.target.context, { text = text, file = "", options = source.options })
  if not compiled.binary then
    messages.raise(compiled)
  end
  local digits, types = {}, {}
  for _, kernel in ipairs(parse_report(compiled.report)) do
    digits[kernel.name] = kernel.group and kernel.group[1] - 1
  end
  for index, name in ipairs(names) do
    local prefix = ("__gpu_probe_%d_"):format(index)
    local size = digits[prefix .. 0] | digits[prefix .. 1] << 7 | digits[prefix .. 2] << 14
    types[name] = numbered[digits[prefix .. "type"]] or { lanes = 1, size = size }
  end
  return types
end

---@param raw table
---@param base? gpu.program.Type
---@return gpu.program.Parameter
local function describe(raw, base)
  local kind = raw.space == "global" and "buffer" or raw.space
  local dimensions = tonumber(raw.declared:match "%f[%w]image([23])d_t$")
  if dimensions then
    kind, base = "image", { lanes = dimensions, size = 8 }
  elseif raw.declared == "sampler_t" then
    kind, base = "sampler", { lanes = 1, size = 4 }
  elseif not base then
    kind, base = "unusable", built_in.void
  elseif kind == "private" then
    kind = not base.type and "struct" or base.lanes > 1 and "vector" or "scalar"
  end
  return {
    name = raw.name,
    kind = kind,
    type = base.type,
    lanes = base.lanes,
    size = base.size,
    alignment = base.type and base.size or 1,
    writable = (kind == "buffer" or kind == "image") and not raw.const,
    declared = raw.declared,
  }
end

---@param self gpu.program.Job
---@return string[]
local function build_options(self)
  local options = { table.unpack(self.made.flags) }
  if not self.includes.complete then -- what a macro names is for the driver to find
    for _, folder in ipairs(request.folders(self.made, self.source)) do
      options[#options + 1] = (folder:find "%s" and '-I "%s"' or "-I %s"):format(folder)
    end
    options[#options + 1] = "-D__GPU_BUILD=" .. math.random(0, math.maxinteger)
  end
  return options
end

---@param self gpu.program.Job
---@param source gpu.native.Source
---@param locate? fun(line: integer): string?
---@param ... string more options
---@return gpu.native.Compiled compiled with a binary
local function compile(self, source, locate, ...)
  local options = table.move(source.options, 1, #source.options, select("#", ...) + 1, { ... })
  local compiled =
    native.compile(self.target.context, { text = source.text, file = "", options = options })
  compiled.log = compiled.log:gsub("%(%): Warning: Function %S+ is a kernel, so overr[^\n]*\n?", "")
  for _, name in ipairs(UNNAMED) do
    compiled.log = compiled.log:gsub(name .. ":(%d+)", function(line)
      return locate and locate(tonumber(line) --[[@as integer]])
    end)
  end
  if not compiled.binary then
    messages.raise(compiled)
  end
  return compiled
end

---NVIDIA's compiler fails when it is asked to describe a kernel that has no parameters. So there
---the descriptions come from a copy in which a macro gives each such kernel one.
---@param self gpu.program.Job
---@param source gpu.native.Source
---@param locate? fun(line: integer): string?
---@param bare string[] the kernels with no parameters
---@return gpu.native.Compiled
local function compile_described(self, source, locate, bare)
  if not bare[1] or not self.target.identity:find "NVIDIA" then
    return compile(self, source, locate, "-cl-kernel-arg-info")
  end
  local compiled = compile(self, source, locate)
  if compiled.report:find "parameter\t" then
    local macros = table.concat(bare, "\n"):gsub("%S+", "#define %0(__gpu_void) %0(int __gpu_none)")
    local copy = { text = macros .. "\n" .. source.text, file = "", options = source.options }
    local report = compile(self, copy, nil, "-cl-kernel-arg-info").report
    compiled.report = report:gsub("parameter\t__gpu_none\t[^\n]*\n", "")
  end
  return compiled
end

-- What gives another answer in a part of a launch than in the whole, and a name made by pasting.
local WHOLE_LAUNCH = {
  "get_global_size",
  "get_global_offset",
  "get_global_linear_id",
  "get_group_id",
  "get_num_groups",
  "get_[%w_]*%s*##",
}

---@param self gpu.program.Job
---@param source gpu.native.Source
---@return boolean divisible no kernel of the program could tell that its launch came in parts
local function is_divisible(self, source)
  local text = source.text .. table.concat(source.options, " ")
  for _, pattern in ipairs(WHOLE_LAUNCH) do
    if text:find(pattern) then
      return false
    end
  end
  return self.includes.complete
end

---@param self gpu.program.Job
---@return gpu.program.Plan
return function(self)
  local outlines, bare = {}, {}
  local predefined = { { "__OPENCL_VERSION__", "120" }, { "cl_khr_fp64", "1" } }
  for _, outline in ipairs(job.outline(self, predefined)) do
    outlines[outline.name], bare[#bare + 1] =
      outline, not outline.parameters[1] and outline.name or nil
  end
  local text, locate = flatten(self)
  local source = { text = text, file = self.source.file, options = build_options(self) }
  local compiled = compile_described(self, source, locate, bare)

  local kernels, unknown = parse_report(compiled.report), {}
  for _, kernel in ipairs(kernels) do
    for _, raw in ipairs(kernel.parameters) do
      raw.base = base_type(raw)
      if raw.base and not built_in[raw.base] and not unknown[raw.base] then
        unknown[#unknown + 1], unknown[raw.base] = raw.base, true
      end
    end
  end
  local probed = unknown[1] and probe_types(self, unknown, source) or {}
  local divisible = is_divisible(self, source)
  for _, kernel in ipairs(kernels) do
    kernel.divisible = divisible
    local outline = outlines[kernel.name] or { cooperative = false, grouped = true }
    kernel.cooperative, kernel.grouped = outline.cooperative, outline.grouped
    for index, raw in ipairs(kernel.parameters) do
      kernel.parameters[index] = describe(raw, built_in[raw.base] or probed[raw.base])
      kernel.cooperative = kernel.cooperative or raw.space == "local"
    end
  end
  return { binary = compiled.binary, log = compiled.log, kernels = kernels }
end

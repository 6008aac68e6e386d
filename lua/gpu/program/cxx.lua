-- Builds for CUDA and HIP, from C++ or from translated OpenCL C, and finds the kernels and
-- variables of the binary.

local job = require "gpu.program.job"
local messages = require "gpu.program.messages"
local native = require "gpu.native"
local normalize = require "gpu.source.normalize"
local request = require "gpu.program.request"
local set = require "gpu.source.set"
local signatures = require "gpu.program.signatures"
local spell = require "gpu.source.spell"

local cxx = {}

local STANDARD = set [[assert.h cassert cfloat climits cmath cstddef cstdint cstdio cstdlib cstring
  cuda.h cuda_runtime.h device_launch_parameters.h float.h hip/hip_runtime.h limits.h math.h
  stddef.h stdint.h stdio.h stdlib.h string.h]]

---@param text string
---@return string text in which the compiler can be asked for types
local function signed(text)
  return native.resource("cxx/signature.cuh") .. text
end

---@param text string
---@param flags string[]
---@param self gpu.program.Job
---@return gpu.native.Source
local function make_source(text, flags, self)
  local options = { table.unpack(flags) }
  if not table.concat(flags, " "):find("%-std") then
    options[#options + 1] = "-std=c++17"
  end
  return { text = text, file = self.source.file, options = options }
end

---@param text string
---@return boolean misread NVRTC does not skip a BOM, nor end a line at a lone CR
local function misread(text)
  return (text:find "^\239\187\191" or text:find "\r[^\n]") ~= nil
end

---@param file gpu.program.Source
---@return string text that tells the compiler its name
local function located(file)
  return ("#line 1 %s\n%s\n\n"):format(spell.quote(file.file), normalize(file.text))
end

---@param self gpu.program.Job
---@return gpu.native.Source
local function users_source(self)
  local text = job.defines(self) .. located(self.source)
  if text:find "TextureObject_t" or text:find "SurfaceObject_t" then
    text = native.resource("cxx/objects.cuh") .. text
  end
  local source = make_source(signed(text), self.made.flags, self)
  local folders, toolkit = request.folders(self.made, self.source), self.target.headers
  if toolkit ~= "" then
    table.move({ toolkit, toolkit .. "/cccl" }, 1, 2, #folders + 1, folders)
  end
  for _, folder in ipairs(folders) do
    table.insert(source.options, "-I" .. folder)
  end
  if self.target.backend == "cuda" then
    table.insert(source.options, "--device-as-default-execution-space")
  end
  source.header_names, source.header_texts = {}, {}
  for name in pairs(self.includes.missing) do
    local file = STANDARD[name] and "standard" or name == "hip/hip_fp16.h" and "half"
    if file then
      table.insert(source.header_names, name)
      table.insert(source.header_texts, native.resource("cxx/" .. file .. ".cuh"))
    end
  end
  for name, header in pairs(self.includes.named) do
    -- hiprtc writes each header to a file of its name, which must stay inside hiprtc's own folder.
    local escapes = self.target.backend == "hip" and name:find "%.%.[/\\]"
    if header and not escapes and (header.replaced or misread(header.text)) then
      table.insert(source.header_names, name)
      table.insert(source.header_texts, located(header))
      table.insert(source.options, "-I" .. header.directory)
    end
  end
  return source
end

---@param self gpu.program.Job
---@param source gpu.native.Source
---@param names string[] of kernels, or of one variable
---@param prefix? string what makes each name an address, where it is not one
---@return gpu.native.Compiled compiled
---@return string[] symbols
local function compile(self, source, names, prefix)
  source.names = {}
  for index, name in ipairs(names) do
    source.names[index] = (prefix or "") .. name
    source.names[#names + index] = ("&__gpu_signature<%d, __gpu_of<decltype(&%s)>::codes>"):format(
      index,
      name
    )
  end
  local compiled, symbols = native.compile(self.target.context, source), {}
  for symbol in compiled.report:gmatch("([^\n]*)\n") do
    symbols[#symbols + 1] = #symbols < #names and symbol or nil
  end
  return compiled, symbols
end

---@param symbol string
---@return string? name nil for an instance of a template
local function demangle(symbol)
  local rest, parts = symbol:match("^_ZN?L?(.*)"), {}
  while rest and rest:find("^L?%d") do
    local length, after = rest:match("^L?(%d+)(.*)")
    parts[#parts + 1], rest = after:sub(1, tonumber(length)), after:sub(length + 1)
    if not symbol:find("^_ZN") then
      break
    end
  end
  if not rest then
    return symbol
  end
  return not rest:find("^I") and table.concat(parts, "::"):gsub("_GLOBAL__N_[%w_]*::", "") or nil
end

---Adds the kernels that a binary holds and `names` lacks: a cubin has a constant section for each,
---and an AMD code object a descriptor.
---@param binary string
---@param names string[]
---@return boolean added
local function add_kernels(binary, names)
  local known, count = {}, #names
  for _, name in ipairs(names) do
    known[name], known[name:match("[^:]*$")] = true, true
  end
  for text in binary:gmatch("[%w_.$]+") do
    local symbol = text:match("^%.nv%.constant0%.([%w_$]+)$") or text:match("^([%w_$]+)%.kd$")
    local name = symbol and demangle(symbol)
    if name and not known[name] then
      names[#names + 1], known[name] = name, true
    end
  end
  return #names > count
end

---The source's outline usually names the kernels rightly. Where conditions or macros have misled
---it, the binary names them, at the cost of compiling again.
---@param self gpu.program.Job
---@param names string[] the guess, which is corrected
---@param instances string[] the start of it, which the caller asked for
---@return gpu.native.Compiled compiled
---@return string[] symbols
local function compile_kernels(self, names, instances)
  local source = users_source(self)
  local compiled, symbols = compile(self, source, names)
  if not compiled.binary and #names > #instances then
    table.move(instances, 1, #names, 1, names)
    compiled, symbols = compile(self, source, names)
  end
  if compiled.binary and add_kernels(compiled.binary, names) then
    compiled, symbols = compile(self, source, names)
  end
  if not compiled.binary then
    messages.raise(compiled)
  end
  return compiled, symbols
end

---hiprtc fails when it is given a name twice, and some releases drop its spaces first.
---@param names string[]
---@return string[]
local function distinct(names)
  local kept, seen = {}, {}
  for _, name in ipairs(names) do
    local key = name:gsub("%s", "")
    kept[#kept + 1], seen[key] = not seen[key] and name or nil, true
  end
  return kept
end

---@param self gpu.program.Job
---@return gpu.program.Plan
function cxx.build(self)
  local predefined = self.target.backend == "cuda"
      and { { "__CUDACC__", "1" }, { "__CUDACC_RTC__", "1" }, { "__CUDA_ARCH__", "750" } }
    or { { "__HIPCC__", "1" }, { "__HIPCC_RTC__", "1" }, { "__HIP_DEVICE_COMPILE__", "1" } }
  table.insert(predefined, { "__cplusplus", "201703L" })
  local names, outlines = { table.unpack(self.made.instances) }, {}
  for _, outline in ipairs(job.outline(self, predefined)) do
    if not outline.template and not outlines[outline.name] then
      names[#names + 1] = outline.name
    end
    outlines[outline.name] = outline
  end
  names = distinct(names)
  local compiled, symbols = compile_kernels(self, names, distinct(self.made.instances))
  local kernels, seen = {}, {}
  for index, name in ipairs(names) do
    local outline, symbol = outlines[name:match("^[%w_:]*")], symbols[index]
    symbol = symbol ~= "" and symbol or name
    kernels[#kernels + 1] = not seen[symbol]
        and {
          name = name,
          symbol = symbol,
          parameters = signatures.parameters(compiled.binary, index, outline),
          whole_groups = true,
          cooperative = outline and outline.cooperative or false,
          grouped = true,
        }
      or nil
    seen[symbol] = true
  end
  return { binary = compiled.binary, log = compiled.log, kernels = kernels }
end

---@param self gpu.program.Job
---@return gpu.program.Plan
function cxx.translate(self)
  local settings = job.preprocessing(self) --[[@as table]]
  settings.flags, settings.dialect, settings.resource =
    self.made.flags, self.target.backend, native.resource
  local translate = require "gpu.translate"
  local done, translation = pcall(translate, settings)
  if
    not done
    and type(translation) == "table"
    and rawget(translation, "kind") == "not supported"
  then
    -- Only now is it worth opening OpenCL, to name the route.
    settings.route = native.opencl_route(self.target.context)
    translate(settings)
  elseif not done then
    error(translation, 0)
  end

  -- Asking the compiler for types takes a tenth of its time, so it is asked only where it must be.
  local names, known, asks = {}, {}, false
  for index, kernel in ipairs(translation.kernels) do
    names[index], known[index] = kernel.symbol, signatures.plain_parameters(kernel)
    asks = asks or not known[index]
  end
  -- From 12.4 on, NVRTC can leave out its runtime's declarations, and so start sooner.
  local major, minor = self.target.compiler:match("^NVRTC (%d+)%.(%d+)")
  if major and 100 * major + minor >= 1204 then
    table.insert(translation.flags, "--minimal")
  end
  local source =
    make_source(asks and signed(translation.source) or translation.source, translation.flags, self)
  local compiled = compile(self, source, asks and names or {})
  if not compiled.binary then
    messages.raise(compiled)
  end
  for index, kernel in
    ipairs(translation.kernels --[=[@as table[]]=])
  do
    kernel.parameters = asks and signatures.parameters(compiled.binary, index, kernel)
      or known[index]
    kernel.parameters[#kernel.types + 1] = nil -- the hidden one
    kernel.translated, kernel.types, kernel.writes = true, nil, nil
  end
  return { binary = compiled.binary, log = compiled.log, kernels = translation.kernels }
end

---@param self gpu.program.Job
---@param name string
---@return table? variable its `symbol` and `type`, with its shape as the list
function cxx.variable(self, name)
  local compiled, symbols = compile(self, users_source(self), { name }, "&")
  if
    not compiled.binary or compiled.binary:find(".nv.constant0." .. symbols[1] .. "\0", 1, true)
  then
    return nil
  end
  local variable = signatures.codes(compiled.binary, 1) --[[@as table]]
  local element = signatures.decode(table.remove(variable))
  variable.symbol, variable.type = symbols[1] ~= "" and symbols[1] or name, element.type or "u8"
  local lanes = element.size * 8 // tonumber(variable.type:sub(2))
  if lanes > 1 or not variable[1] then
    table.insert(variable, lanes)
  end
  return variable
end

return cxx

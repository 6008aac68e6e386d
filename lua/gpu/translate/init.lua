-- Translates OpenCL C 1.2 to C++ that NVRTC and hiprtc both compile. See docs/translation.md.

local Unit = require "gpu.translate.unit"
local code = require "gpu.translate.code"
local entry = require "gpu.translate.entry"
local interpret_options = require "gpu.translate.options"
local outline = require "gpu.source.outline"
local prelude = require "gpu.translate.prelude"
local preprocess = require "gpu.source.preprocess"

require "gpu.translate.assembly"
require "gpu.translate.attributes"
require "gpu.translate.conversions"
require "gpu.translate.declarations"
require "gpu.translate.declarators"
require "gpu.translate.expressions"
require "gpu.translate.functions"
require "gpu.translate.helpers"
require "gpu.translate.initializers"
require "gpu.translate.operators"
require "gpu.translate.records"
require "gpu.translate.statements"
require "gpu.translate.vectors"

---@class gpu.translate.Request: gpu.source.Request
---@field flags? string[] OpenCL's build options, other than -D and -I
---@field dialect "cuda"|"hip"
---@field resource fun(name: string): string the text of a file under kernels/
---@field route? string the OpenCL device that is the same card

---@class gpu.translate.Kernel: gpu.source.Kernel
---@field symbol string its `extern "C"` name
---@field group? integer[] from `reqd_work_group_size`
---@field types gpu.translate.Type[] of its parameters
---@field writes table<integer, boolean> which of those are `write_only` images

---@class gpu.translate.Result
---@field source string
---@field flags string[] for the vendor's compiler
---@field kernels gpu.translate.Kernel[]

---@param request gpu.translate.Request
---@param ... string[][] macros to define before the request's own
---@return gpu.source.Token[]
local function read_tokens(request, ...)
  local defines = {}
  for _, list in ipairs { ... } do
    table.move(list, 1, #list, #defines + 1, defines)
  end
  table.move(request.defines or {}, 1, #(request.defines or {}), #defines + 1, defines)
  local tokens =
    preprocess(setmetatable({ defines = defines, lenient = false }, { __index = request }))
  local last = tokens[#tokens] or { file = request.file, line = request.line or 1 }
  tokens[#tokens + 1] = { kind = "end", text = "", file = last.file, line = last.line }
  return tokens
end

---Frees the program's names from whatever macros the vendor's built-in headers define.
---@param identifiers table<string, boolean>
---@return string
local function undefine(identifiers)
  local lines = {}
  for name in pairs(identifiers) do
    lines[#lines + 1] = "#undef " .. name .. "\n"
  end
  table.sort(lines)
  return table.concat(lines)
end

---@param request gpu.translate.Request
---@return gpu.translate.Result
return function(request)
  local options, index = interpret_options(request), prelude.load(request.resource)
  local tokens = read_tokens(request, index.defines, options.defines)
  local unit = Unit.new(tokens, options)
  unit:parse_program()

  local kernels, entries = outline(tokens), {}
  for position, kernel in ipairs(kernels) do
    ---@cast kernel gpu.translate.Kernel
    local symbol = unit.program.names[kernel.name]
    if not symbol or not symbol.overloads or symbol.overloads[2] then
      unit:refuse(("this declaration of the kernel '%s'"):format(kernel.name))
    end
    local declared = symbol.overloads[1]
    kernel.symbol, kernel.group = "__gpu_kernel_" .. declared.spelling, declared.group
    kernel.types, kernel.writes = {}, {}
    for n, parameter in ipairs(declared.type.parameters) do
      kernel.types[n], kernel.writes[n] = parameter.type, parameter.writes
    end
    entries[position] = entry(declared, kernel)
  end

  local text = code.write {
    undefine(unit.identifiers),
    unit.records,
    '\n#line 1 "<generated>"\n',
    unit.helpers,
    { "namespace __gpu_program { ", unit.output, "} " },
    entries,
    '\n#line 1 "<generated>"\n',
  }
  local source = '#line 1 "<prelude>"\n' .. prelude.select(index, text) .. text
  return { source = source, flags = options.flags, kernels = kernels }
end

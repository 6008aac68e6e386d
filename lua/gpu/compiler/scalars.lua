-- Compiles the module's own scalar functions, which its engines apply to elements. They read
-- nothing of a script's and check nothing, so each becomes a plain function of OpenCL C.

local Graph = require "gpu.compiler.ir.graph"
local Reader = require "gpu.compiler.infer.reader"
local Writer = require "gpu.compiler.emit.statements"
local buffers = require "gpu.compiler.infer.buffers"
local complex = require "gpu.compiler.infer.complex"
local elementary = require "gpu.compiler.infer.elementary"
local elements = require "gpu.compiler.ir.elements"
local infer = require "gpu.compiler.infer"
local library = require "gpu.compiler.infer.library"
local numbers = require "gpu.compiler.infer.numbers"
local select_helpers = require "gpu.compiler.emit.helpers"
local simplify = require "gpu.compiler.passes.simplify"

---A complex number comes and goes in the C type of its element.
---@class gpu.compiler.Scalar
---@field name string of the C function
---@field source string a Lua function, with `math`, `gpu.math`, `complex` and `device(name, ...)`
---@field operands string[] element types but `f16` and `bf16`; a `bool` is an `int`, 0 or 1
---@field result string an element type; those two are returned as their bits

local scalars = {}

local GLOBALS =
  { math = math, gpu = { math = {} }, device = function() end, complex = function() end }

---@param value any
---@return any object as src/lua/kernel/script.c would describe it; a value is its own address
local function describe(value)
  local kind = type(value) == "function" and "builtin" or type(value) == "table" and "table"
  return kind and { kind = kind, address = value, length = 0 } or value
end

-- Such a function's one upvalue is GLOBALS, and it makes no use of the rest of this interface.
local SCRIPT = { intrinsics = { device = GLOBALS.device } } --[[@as any]]
SCRIPT.intrinsics["gpu.complex"] = GLOBALS.complex

for name in pairs(elementary) do
  local short = name:match("^gpu%.math%.(.*)")
  if short then
    SCRIPT.intrinsics[name] = function()
      return name
    end
    GLOBALS.gpu.math[short] = SCRIPT.intrinsics[name]
  end
end

function SCRIPT.address(own)
  return own
end

function SCRIPT.field(object, key)
  return describe(object.address[key])
end

function SCRIPT.upvalue()
  return describe(GLOBALS), "globals"
end

function SCRIPT.dump(object)
  return string.dump(object.address)
end

local BUILTINS = library.names(SCRIPT)

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
local function finish(graph, value)
  local element = graph.result
  local inner = Graph.unwrap(value)
  if element == "bool" or element == "u64" and value.kind == "float" then
    value = buffers.fit(graph, element, "result", value)
  elseif elements[element].part and complex.is_numeric(inner) then
    value = complex.pack(graph, element, inner)
  elseif inner.kind == "boolean" then
    value = graph:truth(value)
    value = value.op == "constant" and graph:constant(value.constant and 1 or 0) or value
  elseif numbers.is_number(inner) then
    value = inner
  else
    graph:refuse("the function must give a number or a boolean, not a %s", Graph.type_of(value))
  end
  graph:effect("return", "nil", value).element = element
end

---@param entry gpu.compiler.Scalar
---@param float "f32"|"f64"
---@return gpu.compiler.Graph
---@return string[] parameters
local function build(entry, float)
  local chunk = assert(load("return " .. entry.source, "=" .. entry.name, "t", GLOBALS))
  local graph = Graph.new({ name = entry.name, checked = false, result = entry.result })
  graph.float, graph.plain_float, graph.reader = float, float, Reader.new(graph, SCRIPT, BUILTINS)
  local callee =
    graph.reader:callable({ kind = "function", address = chunk() } --[[@as any]], entry.name)
  graph.place, graph.start = callee.prototype.place, callee.prototype.place
  local operands, parameters = {}, {}
  for index, element in ipairs(entry.operands) do
    local value, operand = complex.read(graph, "operand", element)
    operand.element, operand.position = element, index
    operand.declared = element == "bool" and "int" or elements[element].c
    operands[index], parameters[index] = value, ("%s operand%d"):format(operand.declared, index)
  end
  infer.kernel(graph, callee, operands, finish)
  simplify.run(graph)
  return graph, parameters
end

---@param entry gpu.compiler.Scalar
---@param float "f32"|"f64"
---@param device gpu.native.Device
---@return string definition
local function write(entry, float, device)
  local graph, parameters = build(entry, float)
  local writer = Writer.new(graph, device)
  writer.prefix, writer.straight = "gpu_", true
  for _, block in ipairs(graph.blocks) do
    writer.straight = writer.straight and block.exit ~= "branch"
  end
  writer:blocks()
  local lines = writer:declarations()
  for _, line in ipairs(writer.lines) do
    lines[#lines + 1] = type(line) == "string" and line
      or line.directive
      or line.block and line.block.label and line.block.label .. ":;"
      or nil
  end
  return ("static inline %s %s(%s) {\n  %s\n}\n"):format(
    entry.result == "f16" and "ushort" or elements[entry.result].c,
    entry.name,
    parameters[1] and table.concat(parameters, ", ") or "void",
    table.concat(lines, "\n  ")
  )
end

---Floats are `f64` if any operand or result of any of the functions has them, and else `f32`. An
---integer result wraps to its type, and any other is converted as in C.
---@param functions gpu.compiler.Scalar[]
---@param device gpu.native.Device
---@param resource fun(name: string): string
---@return string source the helpers that they use, and then each function
function scalars.compile(functions, device, resource)
  local doubles = false
  for _, entry in ipairs(functions) do
    for _, element in ipairs({ entry.result, table.unpack(entry.operands) }) do
      doubles = doubles or elements[element].doubles or false
    end
  end
  if doubles and not device.f64 then
    local message = device.id .. " has no f64 arithmetic; convert to f32 first"
    error({ kind = "not supported", message = message })
  end
  local definitions = {}
  for index, entry in ipairs(functions) do
    definitions[index] = write(entry, doubles and "f64" or "f32", device)
  end
  local text = table.concat(definitions, "\n")
  local settings = { real = doubles and "double" or "float", doubles = doubles }
  return select_helpers(text, settings, resource) .. text
end

return scalars

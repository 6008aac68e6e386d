-- Compiles a Lua function, for the types of one launch, to OpenCL C and the plan that C runs.
-- docs/compiler.md describes the stages.

local Graph = require "gpu.compiler.ir.graph"
local Reader = require "gpu.compiler.infer.reader"
local WORDS = require "gpu.compiler.ir.words"
local applied = require "gpu.compiler.infer.applied"
local check_uniform = require "gpu.compiler.passes.uniform"
local differentiate = require "gpu.compiler.passes.derivative"
local emit = require "gpu.compiler.emit"
local infer = require "gpu.compiler.infer"
local layout = require "gpu.compiler.emit.layout"
local library = require "gpu.compiler.infer.library"
local memo = require "gpu.compiler.memo"
local scratch = require "gpu.compiler.infer.scratch"
local simplify = require "gpu.compiler.passes.simplify"
local warn_of_digits = require "gpu.compiler.passes.digits"
local warn_of_races = require "gpu.compiler.passes.races"

local compiler = {}

local MOST_PARAMETERS = 250
local MOST_APPLIED = 210 -- an operation has parameters of its own

---Read-only access to the script's values; objects stand for all but numbers, booleans and strings.
---@class gpu.compiler.Script
---@field argument fun(index: integer): any 0 gives the kernel's function
---@field field fun(object: gpu.native.Object, key: string|integer): any
---@field keys fun(object: gpu.native.Object, most: integer): (string|integer)[]
---@field survey fun(object: gpu.native.Object): string
---@field length fun(object: gpu.native.Object, dimension: integer): integer
---@field metatable fun(object: gpu.native.Object): gpu.native.Object
---@field upvalue fun(object: gpu.native.Object, index: integer): any, lightuserdata
---@field dump fun(object: gpu.native.Object): string
---@field address fun(own: function): integer?
---@field intrinsics table<string, integer>

---@class gpu.compiler.Request
---@field name string
---@field float? "f32"|"f64"
---@field exact boolean
---@field checked boolean
---@field loop_steps? integer the host's limit for each item
---@field dimensions integer
---@field count integer of the arguments
---@field wide boolean sizes may need 64 bits
---@field doubted? table<integer, true> as for gpu.compiler.passes.bounds
---@field answers table<string, integer> for each `ask`, its table's place among the arguments
---@field home gpu.native.Device
---@field follows_buffers boolean it runs where its buffers are, and at `home` only without any
---@field operation? gpu.compiler.Operation makes a device function for it, in place of a kernel

---@param position integer among what the caller wrote, where the size is 1
---@param format string
---@param ... any
local function misuse(position, format, ...)
  error({ misuse = format:format(...), position = position })
end

---@param script gpu.compiler.Script
---@param request gpu.compiler.Request
---@param prototype gpu.compiler.Prototype
---@return boolean has_doubles
local function check_arguments(script, request, prototype)
  local names, dimensions, doubles = prototype.parameters, request.dimensions, false
  local wanted = math.max(#names - dimensions, 0)
  local indices = table.concat(names, ", ", 1, #names - wanted)
  local call = ("the size gives (%s), and the arguments after it (%s)"):format(
    indices,
    table.concat(names, ", ", #names - wanted + 1)
  )
  if request.count < wanted then
    local name = names[dimensions + request.count + 1]
    misuse(request.count + 2, "a value expected for '%s'; %s", name, call)
  elseif request.count > wanted and not prototype.variadic then
    local format = "%d argument%s expected, got %d; %s"
    misuse(wanted + 2, format, wanted, wanted == 1 and "" or "s", request.count, call)
  end
  for index = 1, request.count do
    local value, name = script.argument(index), names[dimensions + index] or "..."
    local object = type(value) == "table" and value or {}
    if type(value) == "string" or object.kind == "other" then
      local format = "number, boolean, buffer, table or function expected for '%s', got %s"
      misuse(index + 1, format, name, object.name or "string")
    elseif object.problem then
      misuse(index + 1, "the %s for '%s' %s", object.kind, name, object.problem)
    end
    doubles = doubles or applied.has_doubles(object.type)
  end
  return doubles
end

---@param graph gpu.compiler.Graph
---@param request gpu.compiler.Request
---@param names string[] of the function's parameters
---@return gpu.compiler.Value[]
local function kernel_arguments(graph, request, names)
  local arguments = {}
  for d = 1, request.dimensions do
    graph.sizes[d] = graph.reader:size(WORDS.size + d - 1, "size" .. d)
    arguments[d] = graph:add("item", "integer")
    arguments[d].dimension, arguments[d].size = d, graph.sizes[d]
  end
  for index = 1, request.count do
    local name = names[#arguments + 1] or ("argument " .. index)
    arguments[#arguments + 1] = graph.reader:argument(index, name)
  end
  return arguments
end

---What a first attempt at inference has found that the function reads.
---@class gpu.compiler.Found
---@field doubles? boolean a buffer of `f64` or `c128`
---@field wide? boolean a buffer of 32- or 64-bit integers
---@field outgrown? table<string, true>[] the sites of tables that its loops write past
---@field floated? table<string, true> on LuaJIT, the sites whose integers may not stay exact
---@field unused? string[] the sites of reads whose results may be nil and unused

---An operation on wide integers and no floats computes in `f64`, so that they keep their digits.
---Its results and its random numbers stay those of the plain type.
---@param request gpu.compiler.Request
---@param found gpu.compiler.Found
---@return "f32"|"f64" float what is computed in
---@return "f32"|"f64" plain
local function choose_floats(request, found)
  local doubles, floats, wide = false, true, false
  if request.operation then
    doubles, floats, wide = applied.survey(request.operation)
  end
  local plain = request.float or (doubles or found.doubles) and "f64" or "f32"
  return (wide or found.wide) and not floats and request.home.f64 and "f64" or plain, plain
end

---The stages up to inference.
---@param script gpu.compiler.Script
---@param request gpu.compiler.Request
---@param found? gpu.compiler.Found
---@return gpu.compiler.Graph
function compiler.infer(script, request, found)
  local graph = Graph.new({ name = request.name, exact = request.exact, checked = request.checked })
  local operation = request.operation
  graph.dimensions, graph.wide, graph.sizes = request.dimensions, request.wide, {}
  graph.answers, graph.operation, graph.loop_steps = request.answers, operation, request.loop_steps
  graph.reader = Reader.new(graph, script, library.names(script))
  local callee = graph.reader:callable(script.argument(0), request.name)
  local prototype = callee.prototype or { place = assert(operation).place, parameters = {} }
  found = found or {}
  found.doubles = not operation and check_arguments(script, request, prototype) or found.doubles
  for _, sites in ipairs(found.outgrown or {}) do
    scratch.adopt(graph, sites)
  end
  graph.deferred = found.unused
  graph.floated = script.intrinsics["bit.band"] and (found.floated or {}) or nil
  found.doubles = found.doubles or next(graph.floated or {}) ~= nil
  graph.float, graph.plain_float = choose_floats(request, found)
  graph.place, graph.start, graph.callee = prototype.place, prototype.place, callee
  if operation then
    infer.kernel(graph, callee, applied.arguments(graph, prototype.parameters), applied.finish)
    graph.result = graph.result or operation.result or graph.plain_float -- it may never return
  else
    infer.kernel(graph, callee, kernel_arguments(graph, request, prototype.parameters))
  end
  graph.place, graph.frame = prototype.place, nil
  found.doubles = found.doubles or graph.has_large
  for _, read in ipairs(graph.reader.buffers) do
    found.doubles = found.doubles or applied.has_doubles(read.sample.type)
    found.wide = found.wide or applied.is_wide(read.sample.type)
  end
  local float, plain = choose_floats(request, found)
  if float ~= graph.float or plain ~= graph.plain_float then
    return compiler.infer(script, request, found)
  elseif operation and operation.kind == "reduce" and graph.operands[1].element ~= graph.result then
    operation.result = graph.result
    return compiler.infer(script, request, found)
  end
  return graph
end

---@param graph gpu.compiler.Graph
---@param request gpu.compiler.Request
---@param device gpu.native.Device
---@return table[] warnings
local function find_warnings(graph, request, device)
  for _, block in ipairs(graph.blocks) do
    local test = block.always_true
    if test and (not test.inside or (test.inside[1] or test.inside).op == "constant") then
      local format = "a number is always true, even 0, and so is this %s element; write '%s ~= 0'"
      graph:warn(test.place, format:format(test.element, test.name or "x"))
    end
  end
  warn_of_races(graph)
  if graph.float == "f32" and not request.float then
    warn_of_digits(graph, device)
  end
  return table.move(graph.warnings, 1, #graph.warnings, 1, {})
end

---@param graph gpu.compiler.Graph
---@param read gpu.compiler.Read
---@param text string what is wrong with its buffer
---@param advice? string for one that is no argument
local function refuse_buffer(graph, read, text, advice)
  if read.step == "argument" then
    misuse(read.key + 1, "the %s for '%s' %s", read.class, read.name, text)
  end
  graph:refuse("the %s '%s' %s%s", read.class, read.name, text, advice or "")
end

---@param graph gpu.compiler.Graph
local function check_writable(graph)
  for _, read in ipairs(graph.reader.buffers) do
    if read.pointer.written and read.sample.repeats then
      refuse_buffer(graph, read, "is read-only, because its elements repeat; write to a clone")
    end
  end
end

---@param graph gpu.compiler.Graph
---@param request gpu.compiler.Request
---@return gpu.native.Device
local function find_device(graph, request)
  local buffers = graph.reader.buffers
  local device = request.follows_buffers and buffers[1] and buffers[1].sample.device or request.home
  for _, read in ipairs(buffers) do
    local other = read.sample.device
    if other.context ~= device.context then
      local text = ("is on %s, and the kernel runs on %s"):format(other.id, device.id)
      refuse_buffer(graph, read, text, "; copy it there with dev:" .. read.class)
    end
  end
  return device
end

---The stages up to the passes that remove work. Those may show that inference must be more general.
---@param script gpu.compiler.Script
---@param request gpu.compiler.Request
---@return gpu.compiler.Graph
local function build(script, request)
  local outgrown, unused, floated, doubted = {}, {}, {}, request.doubted
  while true do
    local graph =
      compiler.infer(script, request, { outgrown = outgrown, unused = unused, floated = floated })
    for place in (request.operation and request.operation.derivatives or ""):gmatch("[^\0]") do
      differentiate(graph, graph.operands[place:byte()])
    end
    simplify.run(graph, doubted)
    local bounds = graph.bounds
    if not bounds.outgrown[1] and not bounds.unused[1] and not bounds.floated[1] then
      return graph
    end
    table.move(bounds.outgrown, 1, #bounds.outgrown, #outgrown + 1, outgrown)
    table.move(bounds.unused, 1, #bounds.unused, #unused + 1, unused)
    for _, site in ipairs(bounds.floated) do
      floated[site] = true
    end
    doubted = not bounds.renumbers and doubted or nil
  end
end

---@param script gpu.compiler.Script
---@param request gpu.compiler.Request
---@param resource fun(name: string): string
---@return table plan
function compiler.compile(script, request, resource)
  local graph = build(script, request)
  local device = find_device(graph, request)
  check_writable(graph)
  graph.cooperative = graph.has.barrier or graph.has.shared or false
  if graph.has.barrier then
    check_uniform(graph)
  end
  local code = emit(graph, device, resource)
  local lacking = code.doubles and not device.f64 and "f64 arithmetic; use f32 buffers"
    or code.wide_atomics and not device.atomics64 and "64-bit atomics; use 32-bit buffers"
  local most = request.operation and MOST_APPLIED or MOST_PARAMETERS
  if lacking then
    error({ kind = "not supported", message = ("%s has no %s"):format(device.id, lacking) })
  elseif #code.parameters > most then
    graph:refuse("a kernel takes at most %d separate values; put them in a list or a buffer", most)
  end
  local flags = { "-w" }
  if graph.exact and graph.float == "f32" then
    table.insert(flags, "-cl-fp32-correctly-rounded-divide-sqrt")
  end
  -- Oclgrind cannot run some of the operations that its own optimiser makes.
  flags[#flags + 1] = device.name:find("^Oclgrind") and "-cl-opt-disable" or nil
  local reads, bindings, anchors = layout.reads(graph.reader)
  return {
    context = device.context,
    source = code.source,
    flags = flags,
    reads = reads,
    bindings = bindings,
    anchors = anchors,
    words = graph.reader.words,
    parameters = layout.parameters(graph, code),
    steps = graph.bounds.steps,
    claims = graph.bounds.claims,
    sites = table.concat(code.sites, "\0") .. "\0",
    tag = code.tag,
    warnings = find_warnings(graph, request, device),
    doubles = graph.float == "f64",
    cooperative = graph.cooperative,
    whole_launch = code.whole_launch,
    prints = graph.has.print,
    result = graph.result,
  }
end

---@param values lightuserdata the function and its arguments, as a `gpu_script`
---@param request gpu.compiler.Request
---@return table plan or a `misuse` of the argument at `position`, or what to `ask` the script
function compiler.plan(values, request)
  local native = require "gpu.native"
  local script, place = require("gpu.compiler.looks").open(values)
  request.home = native.device(request.home --[[@as lightuserdata]])
  return place(memo.plan(script, request, function(recorder)
    local done, plan = pcall(compiler.compile, recorder, request, native.resource)
    if not done and not (type(plan) == "table" and (plan.misuse or plan.ask)) then
      error(plan, 0)
    end
    return plan
  end))
end

return compiler

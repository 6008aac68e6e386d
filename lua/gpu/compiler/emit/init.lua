-- Writes the graph in OpenCL C, with the function's own names and lines: as one kernel, or as the
-- device function that an operation's kernel calls.

local WORDS = require "gpu.compiler.ir.words"
---@class gpu.compiler.Writer
local Writer = require "gpu.compiler.emit.statements"
local elements = require "gpu.compiler.ir.elements"
local select_helpers = require "gpu.compiler.emit.helpers"

-- As in src/core/stream/status.h.
local RECORD = { site = 1, item = 2, details = 5, long_item = 29 }

---A built-in has the place of its caller. Without it, all callers can share one program.
---@param place gpu.compiler.Place
---@return string
function Writer:directive(place)
  if not self.graph.callee.prototype then
    return ""
  end
  local file = place.file:gsub("\\", "/"):gsub("[^%w_./: %[%]=-]", "_")
  return ('#line %d "%s"'):format(math.max(place.line, 1), file)
end

---@return string[] lines that run before the function
function Writer:prologue()
  local graph, reader, lines, tests = self.graph, self.graph.reader, {}, {}
  local item, items, place, group = "item", {}, "0", {}
  local sizes = graph.dimensions > 3 and { reader:input(WORDS.items, "integer", "items") }
    or graph.sizes
  for d, size in ipairs(sizes) do
    local axis = #sizes - d
    tests[d] = not self.whole_launch
        and ("get_global_id(%d) >= %s"):format(axis, self:operand(size, "size_t"))
      or nil
    items[d], group[d] = ("get_global_id(%d)"):format(axis), ("get_local_size(%d)"):format(axis)
    item = d == 1 and items[d]
      or graph.has.random and ("(%s) * %s + %s"):format(item, self:operand(size, "ulong"), items[d])
      or ""
    place = ("%sget_local_id(%d)"):format(
      d == 1 and "" or ("(%s) * %s + "):format(place, group[d]),
      axis
    )
  end
  lines[1] = tests[1] and ("if (%s) return;"):format(table.concat(tests, " || "))
  if graph.has.random then
    local seed = self:name(reader:input(WORDS.seed, "integer", "seed"))
    local launch = self:name(reader:input(WORDS.launch, "integer", "launch"))
    lines[#lines + 1] = ("gpu_generator generator = gpu_seed(%s, %s, %s);"):format(
      seed,
      launch,
      item
    )
  end
  for _, value in ipairs(self.parameters) do
    if value.op == "shared" then
      local clear = self:store(value, "slot", graph:constant(0))
      local format = "for (int slot = %s; slot < %s; slot += %s) %s"
      value.count = {
        op = "input",
        kind = "integer",
        least = 0,
        most = 1 << 30,
        name = "slots",
        bound = value.bound,
      }
      lines[#lines + 1] =
        format:format(place, self:name(value.count), table.concat(group, " * "), clear)
    elseif value.offset and self.device.takes_offsets then
      lines[#lines + 1] = ("%s += %s;"):format(value.identifier, self:name(value.offset))
    end
    if value.start then -- a strided view comes at its first element, which may not be its lowest
      lines[#lines + 1] = ("%s -= %s;"):format(value.identifier, self:name(value.start))
    end
  end
  lines[#lines + 1] = graph.has.shared and "barrier(CLK_LOCAL_MEM_FENCE);" or nil
  return lines
end

---Mesa's llvmpipe leaves every loop after its first step once an item has taken 65,535 steps. One
---more loop, which no optimiser can count, shows whether that has happened.
---@return string[] lines
function Writer:check_loops()
  local loops
  for _, block in ipairs(self.device.short_loops and self.graph.blocks or {}) do
    loops = loops or block.loops and block.place
  end
  if not loops then
    return {}
  end
  local text = "the driver of %s cuts an item's loops short after 65535 steps in all; "
    .. "use more items, or another device"
  return {
    "uint turns = 0;",
    "for (uint left = get_work_dim() + 1; left != 0; left >>= 1) turns++;",
    ("if (turns < 2) failure = %d;"):format(self:failure_site(loops, text:format(self.device.id))),
  }
end

---@return string[] lines that report a failure
function Writer:epilogue()
  if not self.details then
    return {}
  end
  local lines = {
    "if (failure && gpu_claim(status)) {",
    ("  status[%d] = GPU_TAG + failure;"):format(RECORD.site),
  }
  local is_long = self.graph.dimensions > 3
  for d = 1, is_long and 8 or 0 do
    local index = d <= self.graph.dimensions and self:unfold(d) .. " + 1" or 0
    lines[#lines + 1] = ("  status[%d] = %s;"):format(RECORD.long_item + d - 1, index)
  end
  for d = 1, 3 do
    local axis = is_long and -1 or self.graph.dimensions - d
    local item = self.graph.operation and "item" or "get_global_id(" .. axis .. ")"
    lines[#lines + 1] = ("  status[%d] = %s;"):format(
      RECORD.item + d - 1,
      axis < 0 and 0 or item .. " + 1"
    )
  end
  for index = 1, self.details do
    lines[#lines + 1] = ("  status[%d] = detail%d;"):format(RECORD.details + index - 1, index)
  end
  lines[#lines + 1] = "}"
  return lines
end

---@return string
function Writer:signature()
  local parameters = {}
  for index, value in ipairs(self.parameters) do
    local type = self:type_of(value)
    type = value.op == "memory" and not value.written and type:gsub("^global", "global const")
      or type
    parameters[index] = type .. (value.kind == "pointer" and "" or " ") .. value.identifier
  end
  parameters[#parameters + 1] = self.sites[1] and "global ulong *status"
  local name = "lua_" .. Writer.sanitize(self.graph.name)
  return self.graph.operation and self:function_signature(name, parameters)
    or ("kernel void %s(%s) {"):format(name, table.concat(parameters, ", "))
end

---`lua_function` takes the item from 0 and the operands, and then FUNCTION_ARGUMENTS, for which
---its kernel has FUNCTION_PARAMETERS. A result of 16 bits is those bits.
---@param name string
---@param parameters string[]
---@return string
function Writer:function_signature(name, parameters)
  local own, passed, names = { "ulong item" }, { "" }, { "" }
  for index, operand in ipairs(self.graph.operands) do
    own[index + 1] = ("%s operand%d"):format(self:type_of(operand), index)
  end
  for index, parameter in ipairs(parameters) do
    passed[index + 1], names[index + 1] = parameter, parameter:match("[%w_]+$")
  end
  self:define("#define KERNEL_NAME " .. name .. "_" .. self.graph.operation.kind)
  self:define("#define FUNCTION_PARAMETERS " .. table.concat(passed, ", "))
  self:define("#define FUNCTION_ARGUMENTS " .. table.concat(names, ", "))
  local result = self.graph.result == "f16" and "ushort" or elements[self.graph.result].c
  local format = "inline %s lua_function(%s FUNCTION_PARAMETERS) {\n  %s result = 0;"
  return "static " .. format:format(result, table.concat(own, ", "), result)
end

---The statements of one line of Lua share a line here, so that `#line` holds for them all.
---@return string
function Writer:body()
  local pieces, open = {}, false
  for _, entry in ipairs(self.lines) do
    if entry.place then
      pieces[#pieces + 1], open = "\n" .. self:directive(entry.place), false
    elseif entry.directive then
      pieces[#pieces + 1], open = "\n" .. entry.directive, false
    elseif not entry.block or entry.block.label then
      local text = entry.block and entry.block.label .. ":;" or entry
      pieces[#pieces + 1], open = (open and " " or "\n  ") .. text, true
    end
  end
  return table.concat(pieces)
end

---@param texts string[]
---@return integer tag with room below it for a site
local function tag_of(texts)
  local hash = 0xcbf29ce484222325
  for _, text in ipairs(texts) do
    for index = 1, #text + 1 do
      hash = (hash ~ (text:byte(index) or 0)) * 0x100000001b3
    end
  end
  return (hash >> 25 | 1) << 24
end

---@class gpu.compiler.Code
---@field source string
---@field parameters gpu.compiler.Value[] but for the status record, last if there are sites
---@field sites string[] the templates of messages
---@field tag integer
---@field whole_launch boolean exactly the size's items run, so the kernel does not guard its edge
---@field wide_atomics boolean
---@field doubles boolean

---@param graph gpu.compiler.Graph
---@param device gpu.native.Device
---@param resource fun(name: string): string
---@return gpu.compiler.Code
return function(graph, device, resource)
  local self = Writer.new(graph, device)
  local grouped = graph.has.group_id or graph.has.group_index
  self.whole_launch = graph.cooperative or not device.takes_offsets and not grouped
  self:blocks()

  local prologue, start = self:prologue(), self:directive(graph.start)
  local loop_check = self:check_loops()
  local epilogue = self:epilogue()
  local lines = { start, self:signature() }
  local function add(list)
    for _, line in ipairs(list) do
      lines[#lines + 1] = "  " .. line
    end
  end
  add(self:declarations())
  add(prologue)
  for number, label in ipairs(self.resumes) do -- volatile, or the optimiser undoes the one loop
    local first = number == 1 and "volatile int resume = 0; again: " or ""
    add({ ("%sif (resume == %d) goto %s;"):format(first, number, label) })
  end
  lines[#lines] = lines[#lines] .. self:body()
  lines[#lines + 1] = start .. "\nfinish:;"
  add({ self.resumes[1] and "resume = 0; meet: " .. Writer.BARRIER .. " if (resume) goto again;" })
  add(loop_check)
  add(epilogue)
  add({ graph.operation and "return result;" })
  local text, tag =
    table.concat(lines, "\n") .. "\n}\n", tag_of({ graph.name, table.unpack(self.sites) })
  local doubles = graph.float == "f64"
  for _, value in ipairs(self.parameters) do
    doubles = doubles or value.element and elements[value.element].doubles or false
  end
  local settings =
    { real = self.real, doubles = doubles, wide_atomics = self.wide_atomics, exact = graph.exact }
  settings.tag = self.sites[1] and tag
  text = table.concat(self.definitions, "\n") .. "\n" .. text
  return {
    source = select_helpers(text, settings, resource) .. text,
    parameters = self.parameters,
    sites = table.move(self.sites, 1, #self.sites, 1, {}),
    tag = tag,
    whole_launch = self.whole_launch or false,
    wide_atomics = self.wide_atomics or false,
    doubles = doubles,
  }
end

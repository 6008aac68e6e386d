-- Spells the graph's blocks as statements, and names their variables.

local Graph = require "gpu.compiler.ir.graph"
---@class gpu.compiler.Writer
local Writer = require "gpu.compiler.emit.expressions"
local elements = require "gpu.compiler.ir.elements"

local LONGEST_INLINED = 120

---@param text string
---@return string identifier
function Writer.sanitize(text)
  local name = text:gsub("[^%w]+", "_"):gsub("^_", ""):gsub("_$", ""):sub(1, 40)
  return (name:find("^%a") and not name:find("^%u+_") and not name:find("^gpu") and "" or "v")
    .. name
end

---A number after each name keeps it apart from C's words and from its own earlier values.
---@param value gpu.compiler.Value
---@return string
function Writer:name(value)
  if not value.identifier then
    local name = value.name
    for _, operand in ipairs(value.op == "phi" and value or {}) do
      name = name or operand.op ~= "input" and operand.name or nil
    end
    name = (self.prefix or "") .. (name and Writer.sanitize(name) .. "_" or "t")
    self.counts[name] = (self.counts[name] or 0) + 1
    value.identifier = name .. self.counts[name]
    local passed = value.op == "input" or value.op == "memory" or value.op == "shared"
    table.insert(passed and self.parameters or self.variables, value)
  end
  return value.identifier
end

---@param text string a definition that the kernel needs before it
function Writer:define(text)
  if not self.definitions[text] then
    self.definitions[text], self.definitions[#self.definitions + 1] = true, text
  end
end

---@param format string
---@param ... any
function Writer:line(format, ...)
  if self.place and self.place ~= self.marked then
    self.marked, self.lines[#self.lines + 1] = self.place, { place = self.place }
  end
  self.lines[#self.lines + 1] = format:format(...)
end

---@param value gpu.compiler.Value
---@return string expression of its 64 bits
function Writer:bits(value)
  if value.kind == "float" then
    return self:call(self.real == "float" and "as_uint" or "as_ulong", nil, value)
  end
  return self:whole(value, "long")
end

---@param template string
---@return integer site
function Writer:site(template)
  if not self.sites[template] then
    self.sites[template], self.sites[#self.sites + 1] = #self.sites + 1, template
  end
  return self.sites[template]
end

---For a failure that no check of the graph stands for.
---@param place gpu.compiler.Place
---@param text string
---@return integer site
function Writer:failure_site(place, text)
  self.details = self.details or 0
  return self:site(self.graph:describe({ ("%s:%d: %s"):format(place.file, place.line, text) }, {}))
end

---@type table<string, fun(writer: gpu.compiler.Writer, value: gpu.compiler.Value)>
local STATEMENTS = {}

function STATEMENTS.check(writer, check)
  local parts = { ("failure = %d;"):format(writer:site(check.template)) }
  for index = 2, #check do
    parts[index] = ("detail%d = %s;"):format(index - 1, writer:bits(check[index]))
  end
  writer.details = math.max(writer.details or 0, #check - 1)
  local condition = check[1].op == "not" and check[1].text and writer:operand(check[1][1])
    or "!" .. writer:operand(check[1])
  if check.goes_on then
    writer:line("if (%s && !failure) { %s }", condition, table.concat(parts, " "))
  elseif writer.graph.goes_on then
    writer:line(
      "if (%s) { if (!failure) { %s } goto finish; }",
      condition,
      table.concat(parts, " ")
    )
  else
    writer:line("if (gpu_unlikely(%s)) { %s goto finish; }", condition, table.concat(parts, " "))
  end
end

function STATEMENTS.print(writer, value)
  local parts = { ("line[0] = GPU_TAG + %d;"):format(writer:site(value.template)) }
  for index, operand in ipairs(value) do
    parts[index + 1] = ("line[%d] = %s;"):format(index, writer:bits(operand))
  end
  local sound = writer.graph.goes_on and "!failure && " or ""
  writer:line(
    "if (%s(line = gpu_reserve(status, %d)) != 0) { %s }",
    sound,
    #value + 1,
    table.concat(parts, " ")
  )
end

---@param value gpu.compiler.Value
---@param element string any type but `f16`
---@return string expression of the element in memory
function Writer:stored(value, element)
  return element == "bf16" and self:call("gpu_to_bf16", self.real, value)
    or self:whole(value, elements[element].c)
end

---@param pointer gpu.compiler.Value
---@param position string
---@param value gpu.compiler.Value
---@return string statement
function Writer:store(pointer, position, value)
  if pointer.element == "f16" then
    return ("vstore_half(%s, %s, %s);"):format(
      self:whole(value, self.real),
      position,
      self:operand(pointer)
    )
  end
  return ("%s[%s] = %s;"):format(
    self:operand(pointer),
    position,
    self:stored(value, pointer.element)
  )
end

function STATEMENTS.store(writer, store)
  local guard, text = writer:guard(store), writer:store(store[1], writer:whole(store[2]), store[4])
  writer:line("%s%s", guard and ("if (%s) "):format(guard) or "", text)
end

function STATEMENTS.result(writer, result)
  local element = writer.graph.result
  if element == "f16" then
    writer:line(
      "vstore_half(%s, 0, (private half *)&result);",
      writer:whole(result[1], writer.real)
    )
  else
    writer:line("result = %s;", writer:stored(result[1], element))
  end
end

STATEMENTS["return"] = function(writer, value)
  if value.element == "f16" then
    local store = "vstore_half(%s, 0, (private half *)&gpu_half_bits);"
    writer:line("{ ushort gpu_half_bits; " .. store, writer:whole(value[1], writer.real))
    writer:line("return gpu_half_bits; }")
  else
    local type = elements[value.element].c
    -- A float that a literal of an integer type cannot spell is converted as any other.
    local text = value[1].kind == "float"
      and elements[value.element].kind == "integer"
      and ("(%s)%s"):format(type, writer:operand(value[1]))
    writer:line("return %s;", text or writer:stored(value[1], value.element))
  end
end

Writer.BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"

---PoCL miscompiles barriers under nested conditions, or aborts on them. So on a CPU a kernel has
---one barrier, in one loop, and each item notes where it resumes.
---@param label string
function Writer:suspend(label)
  table.insert(self.resumes, label)
  self:line("resume = %d; goto meet;", #self.resumes)
end

function STATEMENTS.barrier(writer)
  if writer.device.cpu then
    local label = "resume" .. #writer.resumes + 1
    writer:suspend(label)
    writer:line("%s:;", label)
  else
    writer:line("%s", Writer.BARRIER)
  end
end

function STATEMENTS.shared(writer, pointer)
  writer:name(pointer)
end

---@param block gpu.compiler.Node
function Writer:statements(block)
  for _, value in ipairs(block) do
    self.place = value.place
    if STATEMENTS[value.op] then
      STATEMENTS[value.op](self, value)
    else
      local text = self:spell(value)
      local movable = not value.effect and value.op ~= "load" and (self.prefix or not value.name)
      local once = value.uses == 1 and (value.user == block or self.straight)
      if movable and once and #text < LONGEST_INLINED or value.declared then
        value.text = text
      else
        self:line("%s%s;", value.uses and self:name(value) .. " = " or "", text)
      end
    end
  end
end

---The phis of a block take their values all at once.
---@param block gpu.compiler.Node one that jumps
function Writer:copies(block)
  local later = {}
  for _, phi in ipairs(block.target.phis) do
    local source = phi[block.position]
    if source.block == block.target and source ~= phi then
      local saved = {
        kind = phi.kind,
        least = source.least,
        most = source.most,
        element = phi.element,
        space = phi.space,
      }
      self:line("%s = %s;", self:name(saved), self:whole(source))
      source = saved
    end
    later[#later + 1] = source ~= phi and { phi, source } or nil
  end
  for _, copy in ipairs(later) do
    self:line("%s = %s;", self:name(copy[1]), self:whole(copy[2], self:type_of(copy[1])))
  end
end

---@param block gpu.compiler.Node
---@return boolean
local function only_jumps(block)
  return not block[1]
    and block.exit == "jump"
    and not block.target.phis[1]
    and not block.loops
    and not Graph.goes_back(block)
    and not block.escapes
    and not block.steps
end

---@param block gpu.compiler.Node
---@return gpu.compiler.Node block the first from there on that does anything
local function skip_empty(block)
  return block.leads_to or block
end

---@param block? gpu.compiler.Node
---@return string
function Writer:label(block)
  if not block then
    return "finish"
  end
  block = skip_empty(block)
  if not block.label then
    self.counts.label = (self.counts.label or 0) + 1
    block.label = (self.prefix or "") .. (block.loops and "loop" or "next") .. self.counts.label
  end
  return block.label
end

---@param block? gpu.compiler.Node
---@return string statement that goes on there, or at the end
function Writer:jump(block)
  local loop = self.open_loops[#self.open_loops]
  local leaves = block and loop and skip_empty(block) == loop.sources[2].following
  return leaves and "break;" or ("goto %s;"):format(self:label(block))
end

---A loop with a barrier on a CPU is left as jumps, since it goes round through `Writer:suspend`.
---@param head gpu.compiler.Node
function Writer:open_loop(head)
  if head.loops and head.sources[2] and not (head.has_barrier and self.device.cpu) then
    table.insert(self.open_loops, head)
    self.place = head.place
    if head.rolled and not self.device.cpu then
      self.lines[#self.lines + 1], self.marked = { directive = "#pragma unroll 1" }, nil
    end
    self:line("for (;;) {")
  end
end

---Counts a step of a loop against the host's limit. With barriers, an item that is past it must
---still keep up with its group, which leaves together once its common loops alone are past it.
---@param block gpu.compiler.Node one that jumps to the loop's head
function Writer:count_step(block)
  local most, place = self.graph.loop_steps, block.target.place or self.place
  local text = ("the host allows %d loop steps for each work-item"):format(most)
  local site = self:failure_site(place, text)
  self.counts_steps = true
  if not self.graph.goes_on then
    return self:line("if (gpu_unlikely(++steps > %dul)) { failure = %d; goto finish; }", most, site)
  end
  self:line("if (++steps > %dul && !failure) failure = %d;", most, site)
  if not block.apart then
    self:line("if (++common_steps > %dul) goto finish;", most)
  end
end

---@param block gpu.compiler.Node
function Writer:block(block)
  local following = block.following
  self.lines[#self.lines + 1] = { block = block }
  self:open_loop(block)
  block.resumes_before = #self.resumes
  self:statements(block)
  if block.exit == "branch" then
    self.place = block.exit_place
    local negated = skip_empty(block.yes) == following
    local taken, other = negated and block.no or block.yes, negated and block.yes or block.no
    local condition = negated and "!" .. self:operand(block.condition)
      or self:whole(block.condition)
    self:line("if (%s) %s", condition, self:jump(taken))
    if skip_empty(other) ~= following then
      self:line("%s", self:jump(other))
    end
  elseif block.exit == "jump" then
    if block.steps then
      self:count_step(block)
    end
    if block.escapes then
      self:line("if (failure) goto %s;", self:label(block.way_out))
    end
    self:copies(block)
    if Graph.goes_back(block) and block.target == self.open_loops[#self.open_loops] then
      table.remove(self.open_loops)
      return self:line("}")
    end
    -- Resuming inside a loop would give it two ways in, so its way back leads through the barrier.
    if not block.apart and #self.resumes > (block.target.resumes_before or math.huge) then
      return self:suspend(self:label(block.target))
    end
    if skip_empty(block.target) ~= following then
      self:line("%s", self:jump(block.target))
    end
  elseif block.escapes or following then
    self:line("goto %s;", self:label(block.way_out))
  end
end

---@return string[] lines
function Writer:declarations()
  local lines, by_type = {}, {}
  for _, value in ipairs(self.variables) do
    local type = self:type_of(value)
    local line, name = by_type[type], value.identifier .. (self.graph.guarded and " = 0" or "")
    if value.op == "private" then
      lines[#lines + 1] = ("%s %s[%d];"):format(type, value.identifier, value.length)
    elseif line and #lines[line] < 80 and value.kind ~= "pointer" then
      lines[line] = ("%s, %s;"):format(lines[line]:sub(1, -2), name)
    else
      lines[#lines + 1], by_type[type] = ("%s %s;"):format(type, name), #lines + 1
    end
  end
  lines[#lines + 1] = self.details and "uint failure = 0;"
  lines[#lines + 1] = self.counts_steps and "ulong steps = 0, common_steps = 0;"
  for index = 1, self.details or 0 do
    lines[#lines + 1] = ("ulong detail%d = 0;"):format(index)
  end
  lines[#lines + 1] = self.graph.has.print and "global ulong *line;"
  return lines
end

---Writes all the blocks to `self.lines`.
function Writer:blocks()
  local blocks, written = self.graph.blocks, {}
  for _, block in ipairs(self.graph.loop_steps and blocks or {}) do
    -- A numeric `for` goes back only between its rounds, so its way in counts for the first.
    block.steps = Graph.goes_back(block)
      or block.exit == "jump" and block.target.loops and block.target.counted
  end
  for index = #blocks, 1, -1 do
    blocks[index].leads_to = only_jumps(blocks[index]) and skip_empty(blocks[index].target) or nil
  end
  for _, block in ipairs(blocks) do
    written[#written + 1] = skip_empty(block) == block and block or nil
  end
  if skip_empty(blocks[1]) ~= written[1] then
    self:line("goto %s;", self:label(blocks[1]))
  end
  for index, block in ipairs(written) do
    block.following = written[index + 1]
  end
  for _, block in ipairs(written) do
    self:block(block)
  end
end

return Writer

-- The script's values as a kernel sees them. Each argument, upvalue and field that inference
-- touches becomes a read, which src/lua/kernel/gather.c repeats at every launch: it checks that the
-- value still has its class, and stores it in the launch's words. A read inside a list that a
-- variable indexes is stored in that list's records instead: see records.lua.

local Graph = require "gpu.compiler.ir.graph"
local WORDS = require "gpu.compiler.ir.words"
local classify = require "gpu.compiler.infer.classify"
local complex = require "gpu.compiler.infer.complex"
local options = require "gpu.compiler.infer.options"
local read_bytecode = require "gpu.compiler.front.bytecode"
local views = require "gpu.compiler.infer.views"

---@class gpu.compiler.Read
---@field step "argument"|"upvalue"|"bound"|"field"|"element"|"option"|"length"
---@field name string
---@field samples any[] what it gives now: one value, or one for each element of a list
---@field count integer of the samples, nils included
---@field class string
---@field list? gpu.compiler.Read the `element` read whose records hold it
---@field key any the index of the argument or the upvalue, or the field's key
---@field owner? gpu.native.Object the closure of the upvalue, or the table that is bound
---@field sample any the first that is neither nil nor false
---@field children gpu.compiler.Read[]
---@field fields table<any, gpu.compiler.Read>
---@field survey? string[] of each sample's keys
---@field element? any the read of its elements
---@field value? gpu.compiler.Value
---@field pointer? any the value that points to its buffer
---@field metatable? gpu.native.Object
---@field least? integer
---@field most? integer
---@field keyed? boolean its elements are found by their keys, which are not just 1 to n
---@field whole? boolean its table may have no keys but integers
---@field from_argument? boolean
---@field optional? boolean its list may hold nil or false
---@field only_binds? boolean it only leads to a function or a metatable
---@field pinned? boolean it must stay this very value
---@field closed? boolean it may have no other fields
---@field ends? boolean its `__index` may give nothing after its last element
---@field words integer in the record of one element
---@field word? integer where its value goes; and likewise for what else is stored of it
---@field state? integer
---@field length? integer
---@field start? integer
---@field identity? integer
---@field entries? integer
---@field own_key? integer
---@field needed? any a launch repeats it
---@field position? integer among those that a launch repeats

---@class gpu.compiler.Reader
---@field script gpu.compiler.Script
---@field roots gpu.compiler.Read[]
---@field buffers gpu.compiler.Read[]
---@field graph gpu.compiler.Graph
---@field builtins table<any, string> names by address
---@field known table<any, gpu.compiler.Read> the upvalues and the bound tables
---@field functions table<any, gpu.compiler.Value> by address
---@field inputs table<integer, gpu.compiler.Value> by word
---@field falses table<gpu.compiler.Value, gpu.compiler.Read> the booleans that are false now
---@field words integer how many the launch has
---@field numbers integer how many have been read
---@field guard? gpu.compiler.Value without which the record that is being read does not exist
---@field sizes table<gpu.compiler.Value, {read: gpu.compiler.Read, d: integer}> of buffers
---@field tables? gpu.compiler.Value the pointer to the records of all lists
local Reader = {}
Reader.__index = Reader

Reader.MOST_NUMBERS = 65536

local MOST_FIELDS, MOST_DEPTH = 64, 8
local MATH_CONSTANTS = { pi = true, huge = true, maxinteger = true, mininteger = true }

---@param graph gpu.compiler.Graph
---@param script gpu.compiler.Script
---@param builtins table<integer, string> names by address
---@return gpu.compiler.Reader
function Reader.new(graph, script, builtins)
  local self = { graph = graph, script = script, builtins = builtins, roots = {}, buffers = {} }
  self.known, self.functions, self.inputs, self.sizes = {}, {}, {}, {}
  self.words, self.numbers, self.falses = WORDS.first_free, 0, {}
  return setmetatable(self, Reader)
end

---@param word integer
---@param kind string
---@param name string
---@param fields? table
---@return gpu.compiler.Value
function Reader:input(word, kind, name, fields)
  if not self.inputs[word] then
    local input = fields or {}
    input.op, input.kind, input.word, input.name = "input", kind, word, name
    self.inputs[word] = input
  end
  return self.inputs[word]
end

---@param word integer
---@param name string
---@return gpu.compiler.Value count that is narrow in all but the widest plan
function Reader:size(word, name)
  return self:input(word, "integer", name, { is_size = true })
end

---@param read gpu.compiler.Read
---@param role string
---@param count? integer
---@return integer word in the launch's words, or in the record that holds the read
function Reader:word(read, role, count)
  if not read[role] then
    local owner = read.list or self
    read[role], owner.words = owner.words, owner.words + (count or 1)
  end
  return read[role]
end

---@param read gpu.compiler.Read
function Reader:refuse_size(read)
  local format = "a kernel reads at most %d numbers from tables; put '%s' in a gpu.buffer"
  self.graph:refuse(format, Reader.MOST_NUMBERS, read.name)
end

---@param read table
---@param parent? gpu.compiler.Read
---@return gpu.compiler.Read
function Reader:add(read, parent)
  read.count, read.children, read.fields = read.count or 1, {}, {}
  -- An operation is given its function at each call, so all that it reaches is an argument too.
  read.from_argument = read.step == "argument"
    or self.graph.operation ~= nil
    or parent and parent.from_argument
  read.list = read.step == "element" and read or parent and parent.list
  read.words = 0
  self.numbers = self.numbers + classify.read(read)
  if self.numbers > Reader.MOST_NUMBERS then
    self:refuse_size(read)
  end
  local groups = read.class == "choice" and classify.group(read) or {}
  if groups[options.MOST + 1] then
    local format = "'%s' has more than %d different strings, functions or classes; use numbers"
    self.graph:refuse(format, read.name, options.MOST)
  end
  for _, samples in ipairs(groups) do
    self:add({ step = "option", name = read.name, samples = samples, count = #samples }, read)
  end
  table.insert(parent and parent.children or self.roots, read)
  return read
end

---@param object gpu.native.Object a function
---@param name string
---@return gpu.compiler.Value
function Reader:callable(object, name)
  local made = self.functions[object.address]
  if not made and object.kind == "builtin" then
    made = { kind = "builtin", builtin = self.builtins[object.address], origin = name }
  elseif not made then
    local prototype = read_bytecode(self.script.dump(object))
    made = { kind = "function", prototype = prototype, object = object, origin = name }
  end
  self.functions[object.address] = made
  return made
end

---@param read gpu.compiler.Read
---@return gpu.compiler.Value
function Reader:buffer(read)
  local object, name = read.sample, read.name
  if object.problem then
    self.graph:refuse("the buffer '%s' %s", name, object.problem)
  end
  -- The words are in the order that src/lua/kernel/gather.c writes them.
  local word = self:word(read, "word", object.strided and 2 * object.rank + 3 or object.rank + 2)
  local pointer = { kind = "pointer", op = "memory", element = object.type, space = "global" }
  pointer.read, pointer.name, read.pointer = read, name, pointer
  pointer.offset = self:input(word + object.rank + 1, "integer", name .. "_offset")
  local dimensions = {}
  for d = 1, object.rank do
    dimensions[d] = self:size(word + d - 1, name .. "_size" .. d)
    self.sizes[dimensions[d]] = { read = read, d = d }
  end
  table.insert(self.buffers, read)
  if not object.strided then
    local count = object.rank == 1 and dimensions[1]
      or self:size(word + object.rank, name .. "_count")
    return views.dense(pointer, count, self.graph:constant(0), dimensions, name)
  end
  local span, strides = self:size(word + object.rank, name .. "_span"), {}
  pointer.start = self:size(word + object.rank + 2, name .. "_start")
  for d = 1, object.rank do
    local at = word + object.rank + 2 + d
    strides[d] = self:input(at, "integer", name .. "_stride" .. d, { is_stride = true })
  end
  return views.strided(pointer, span, pointer.start, dimensions, strides, name)
end

---@param read gpu.compiler.Read of a texture or a shape
---@param stem string of their names
---@return gpu.compiler.Value[] sizes
function Reader:dimensions(read, stem)
  local rank, sizes = read.sample.rank, {}
  for d = 1, rank do
    sizes[d] = self:size(self:word(read, "word", rank) + d - 1, stem .. d)
  end
  return sizes
end

---@param read gpu.compiler.Read
---@return gpu.compiler.Value
function Reader:texture(read)
  local object, name = read.sample, read.name
  if object.problem then
    self.graph:refuse("the texture '%s' %s", name, object.problem)
  end
  read.pointer = { kind = "pointer", op = "memory", element = object.type, space = "global" }
  read.pointer.read, read.pointer.name, read.pointer.texture = read, name, object
  local dimensions = self:dimensions(read, name .. "_size")
  table.insert(self.buffers, read)
  return { kind = "texture", read = read, dimensions = dimensions, origin = name }
end

---@param read gpu.compiler.Read
---@param role string
---@param kind string
---@param record? gpu.compiler.Value
---@param least? integer
---@param most? integer
---@return gpu.compiler.Value
function Reader:scalar(read, role, kind, record, least, most)
  local word = self:word(read, role)
  if not record then
    local name = role == "word" and read.name or read.name .. "_" .. role
    return self:input(word, kind, name, { least = least, most = most, sample = read.samples[1] })
  end
  local value = self:unpack(record, word, kind)
  value.element = least and (least == 0 and "u32" or least >= -Graph.NARROW and "i32") or "i64"
  return value
end

---Makes the plan serve only buffers that have this length where they have it now.
---@param length gpu.compiler.Value
---@return gpu.compiler.Value length as a constant, if it is a buffer's
function Reader:fix(length)
  local size = self.sizes[length]
  if not size then
    return length
  end
  local parent, d = size.read, size.d
  if not parent.fields[d] then
    local now = self.script.length(parent.sample, d)
    local read =
      self:add({ step = "length", key = d, name = parent.name, samples = { now } }, parent)
    parent.fields[d], read.least, read.most = read, now, now
  end
  return self.graph:constant(parent.fields[d].least)
end

---A script also uses `false` for a number or a table that is missing, and then what follows
---`if value then` makes no sense for `true`. This makes the plan serve only while those stay false.
---@param arguments gpu.compiler.Value[] of the kernel, which may be among them
---@return boolean whether there were any
function Reader:fix_falses(arguments)
  local falses = self.falses
  for _, read in pairs(falses) do
    read.pinned, read.value = true, self.graph:constant(false)
  end
  for index, argument in ipairs(arguments) do
    arguments[index] = falses[argument] and falses[argument].value or argument
  end
  self.falses = {}
  return next(falses) ~= nil
end

---@return gpu.compiler.Value pointer to the records of all lists
function Reader:records()
  self.tables = self.tables
    or { kind = "pointer", op = "memory", element = "i64", space = "global", name = "tables" }
  return self.tables
end

---@param record gpu.compiler.Value
---@param word integer
---@param kind string
---@return gpu.compiler.Value
function Reader:unpack(record, word, kind)
  local graph = self.graph
  local position = graph:add("offset", "integer", record, graph:constant(word))
  local count = self:size(WORDS.table_words, "table_words")
  local bits = graph:add("load", "integer", self:records(), position, count, self.guard)
  local value = graph:add("unpack", kind, bits)
  value.element = "i64"
  return value
end

---@param read gpu.compiler.Read
---@param record? gpu.compiler.Value
---@return gpu.compiler.Value
function Reader:complex(read, record)
  local word, parts = self:word(read, "word", 2), {}
  for index, name in ipairs({ "_re", "_im" }) do
    parts[index] = record and self:unpack(record, word + index - 1, "float")
      or self:input(word + index - 1, "float", read.name .. name)
  end
  return complex.new(parts[1], parts[2])
end

---@param read gpu.compiler.Read
---@param record? gpu.compiler.Value where its element starts, inside a list
---@return gpu.compiler.Value
function Reader:value(read, record)
  if read.value then
    return read.value
  end
  local graph, class, value = self.graph, read.class, Graph.NIL
  if class == "nil" then
    value = { kind = "nil", origin = read.name }
  elseif class == "integer" then
    value = self:scalar(read, "word", class, record, read.least, read.most)
  elseif class == "float" or class == "boolean" and not record then
    value = self:scalar(read, "word", class, record)
    self.falses[value] = read.sample == false and read or nil
  elseif class == "string" or class == "boolean" then
    value = graph:constant(read.sample)
  elseif class == "complex" then
    value = self:complex(read, record)
  elseif class == "choice" then
    value = options.choice(self:scalar(read, "word", "integer", record, 1, options.MOST), {})
    for place, option in ipairs(read.children) do
      value.options[place] = self:value(option, record)
    end
  elseif class == "table" then
    value = { kind = "outer", read = read, class = read, record }
  elseif class == "function" or class == "builtin" then
    value = self:callable(read.sample, read.name)
  elseif class == "buffer" and not record then
    value = self:buffer(read)
  elseif class == "texture" and not record then
    value = self:texture(read)
  elseif class == "shape" and not record then
    value = views.shape(self:dimensions(read, read.name))
  else
    local format = "a kernel cannot read '%s', a %s; use numbers, booleans, buffers or tables"
    graph:refuse(format, read.name, read.sample.name or class .. " inside a list")
  end
  if read.optional then
    local state = self:scalar(read, "state", "integer", record, 0, 2)
    local truthy = graph:add("eq", "boolean", state, graph:constant(2))
    local is_nil = graph:add("eq", "boolean", state, graph:constant(0))
    value = {
      kind = "optional",
      truthy = truthy,
      is_nil = is_nil,
      value = class ~= "nil" and value or nil,
    }
  end
  read.value = not record and value or nil
  return value
end

---@param index integer
---@param name string
---@return gpu.compiler.Value
function Reader:argument(index, name)
  local samples = { self.script.argument(index) }
  return self:value(self:add({ step = "argument", key = index, name = name, samples = samples }))
end

---@param callee gpu.compiler.Value a function of the script's
---@param index integer
---@return gpu.compiler.Value
function Reader:upvalue(callee, index)
  local sample, identity = self.script.upvalue(callee.object, index)
  -- An operation's plan serves every closure of its function, so these reads name no owner.
  local given = self.graph.operation and callee == self.graph.callee
  local key = given and "upvalue " .. index or identity
  if not self.known[key] then
    local name = callee.prototype.upvalues[index].name
    local read = { step = "upvalue", key = index, name = name, samples = { sample } }
    read.owner = not given and callee.object or nil
    self.known[key] = self:add(read)
  end
  return self:value(self.known[key])
end

---@param object gpu.native.Object
---@param name string
---@return gpu.compiler.Value table that stays this very one at later launches
function Reader:bind(object, name)
  self.known[object.address] = self.known[object.address]
    or self:add({ step = "bound", owner = object, name = name, samples = { object } })
  return self:value(self.known[object.address])
end

---Sandboxes and test runners give globals through an `__index` function. Only the script's own
---state can run that, so compiling stops to `ask`, and starts again. The answer is a table with
---such globals as its fields, which src/lua/kernel/globals.c fills again before each launch.
---@param environment gpu.compiler.Read an upvalue
---@param name string
---@return gpu.compiler.Value
function Reader:global(environment, name)
  local question = environment.sample.address .. " " .. name
  local answer, owner = self.graph.answers[question], environment.owner
  if not answer then
    self.graph.final = true
    local ask = { ask = question, key = name, environment = environment.sample.handle }
    ask.owner, ask.upvalue = owner and owner.handle, environment.key
    error(ask)
  end
  environment.fields[name].only_binds = true
  local value = self:field(self:bind(self.script.argument(answer), "_ENV"), name)
  if value.kind ~= "outer" and value.kind ~= "nil" and Graph.type_of(value) ~= "function" then
    self.graph:refuse("the global '%s' comes from an __index function; copy it to a local", name)
  end
  return value
end

---@param value gpu.compiler.Value of the kind `outer`
---@return gpu.compiler.Value?
function Reader:metatable(value)
  local read = value.read
  read.metatable = read.metatable or read.sample.metatable and self.script.metatable(read.sample)
  return read.metatable and self:bind(read.metatable, "metatable")
end

---@param value gpu.compiler.Value of the kind `outer`
---@param key string|integer
---@return gpu.compiler.Value field without metamethods
function Reader:field(value, key)
  local parent = value.read
  if not parent.fields[key] then
    local samples, count = {}, 0
    for index = 1, parent.count do
      if parent.samples[index] then
        count = count + 1
        samples[count] = self.script.field(parent.samples[index], key)
      end
    end
    if MATH_CONSTANTS[key] and samples[1] == math[key] and not parent.list then
      local floor = self.script.field(parent.sample, "floor")
      if type(floor) == "table" and self.builtins[floor.address] == "math.floor" then
        parent.only_binds = true
        return self.graph:constant(samples[1])
      end
    end
    local name = math.type(key) and ("%s[%d]"):format(parent.name, key)
      or (parent.name == "_ENV" and "" or parent.name .. ".") .. key
    local read = { step = "field", key = key, name = name, samples = samples, count = count }
    parent.fields[key] = self:add(read, parent)
  end
  return self:value(parent.fields[key], value[1])
end

---@param value gpu.compiler.Value of the kind `outer`
---@param role "length"|"entries"|"start" its `#`, the count of its records, or where they start
---@return gpu.compiler.Value
function Reader:measure(value, role)
  return self:scalar(value.read, role, "integer", value[1], -Graph.NARROW, Graph.NARROW)
end

---@param value gpu.compiler.Value of the kind `outer`
---@return boolean whether its list starts with a buffer, which no record can hold
function Reader:lists_buffers(value)
  local first = not value[1] and self.script.field(value.read.sample, 1)
  return type(first) == "table" and first.kind == "buffer"
end

---@param read gpu.compiler.Read of a table
---@param word "gaps"|"names"|"others"
---@return boolean whether any of its samples has such keys
function Reader:has_keys(read, word)
  read.survey = read.survey or {}
  for index = #read.survey + 1, read.count do
    read.survey[index] = read.samples[index] and self.script.survey(read.samples[index]) or ""
  end
  return table.concat(read.survey):find(word) ~= nil
end

---@param value gpu.compiler.Value of the kind `outer`
---@return boolean whether it has integer keys beside those from 1 to its length
function Reader:is_keyed(value)
  return self:has_keys(value.read, "gaps")
end

---@param value gpu.compiler.Value of the kind `outer`
---@return boolean whether `pairs` must take its keys one by one
function Reader:has_names(value)
  if self:has_keys(value.read, "others") then
    local format = "a table in a kernel has only names and integers as keys, and '%s' has others"
    self.graph:refuse(format, value.read.name)
  end
  return self:has_keys(value.read, "names") or self:lists_buffers(value)
end

---Makes the plan serve only tables that have no other keys.
---@param value gpu.compiler.Value of the kind `outer`
---@return (string|integer)[] keys in order; past the limit on fields, only some of them
function Reader:keys(value)
  local read, keys = value.read, {}
  for index = 1, read.count do
    local sample = read.samples[index]
    for _, key in ipairs(sample and self.script.keys(sample, MOST_FIELDS + 1) or {}) do
      keys[key] = true
    end
  end
  local sorted = Graph.sorted_keys(keys)
  read.closed = true
  for _, key in ipairs(#sorted <= MOST_FIELDS and sorted or {}) do
    self:field(value, key)
  end
  return sorted
end

---A copy with the same fields, for a variable that holds different tables at different times.
---@param value gpu.compiler.Value of the kind `outer`
---@param depth? integer
---@return gpu.compiler.Value
function Reader:copy(value, depth)
  local read, sorted, fields = value.read, self:keys(value), {}
  if #sorted > MOST_FIELDS or depth == MOST_DEPTH then
    local format =
      "'%s' is too large or too deep to share a variable with other tables; keep an index"
    self.graph:refuse(format, read.name)
  end
  for _, key in ipairs(sorted) do
    local field = self:field(value, key)
    fields[key] = field.kind == "outer" and self:copy(field, (depth or 1) + 1) or field
  end
  fields[Graph.HIDDEN.address] = self.graph.addresses and self.graph:constant(0) or nil
  local copy = self.graph:table(fields)
  copy.metatable, copy.frozen = self:metatable(value), read.name
  return copy
end

return Reader

-- The reads and the parameters of a plan, as the plain data that src/lua/kernel/plan.c takes.

local elements = require "gpu.compiler.ir.elements"
local ranges = require "gpu.compiler.passes.ranges"

local layout = {}

local SAME = { string = true, ["function"] = true, builtin = true }

---Functions and metatables are bound once, unless they come with an argument; so the tables that
---only lead to them need not be read either.
---@param read gpu.compiler.Read
---@param parent? gpu.compiler.Read
---@return boolean
local function is_needed(read, parent)
  local needed = read.from_argument or read.step == "element" or read.step == "option"
  needed = needed or parent ~= nil and parent.closed == true
  for _, child in ipairs(read.children) do
    needed = is_needed(child, read) or needed
  end
  local binds = read.only_binds or read.children[1] or read.step == "bound"
  binds = binds or read.class == "function" or read.class == "builtin"
  read.needed = needed or read.length or read.identity or read.closed or read.state or not binds
  return read.needed and true or false
end

---Says where a read's value is found.
---@param entry table
---@param read gpu.compiler.Read
---@param anchor fun(value: any): integer
local function add_route(entry, read, anchor)
  entry.step, entry.index = read.step, math.type(read.key) and read.key or nil
  entry.key = type(read.key) == "string" and anchor(read.key) or nil
  entry.owner = read.owner and anchor(read.owner)
end

---Lists the ways to the functions that were bound, so that a launch can warn of one that has been
---replaced. Those inside a list are left out.
---@param read gpu.compiler.Read
---@param bindings table[]
---@param anchor fun(value: any): integer
local function add_bindings(read, bindings, anchor)
  local entry, position = {}, #bindings + 1
  bindings[position] = entry
  for _, child in ipairs(read.children) do
    if not child.list then
      add_bindings(child, bindings, anchor)
    end
  end
  if not read.needed and (read.class == "function" or read.class == "builtin") then
    entry.same, entry.name = anchor(read.sample), read.name
  elseif #bindings == position then
    bindings[position] = nil
    return
  end
  add_route(entry, read, anchor)
  entry.extent = #bindings - position + 1
end

---@param reader gpu.compiler.Reader
---@return table[] reads each followed by those below it
---@return table[] bindings likewise
---@return (string|integer)[] anchors strings, and handles of the script's objects
function layout.reads(reader)
  local reads, bindings, anchors = {}, {}, {}
  local function anchor(value)
    anchors[#anchors + 1] = type(value) == "table" and value.handle or value
    return #anchors
  end
  local function add(read)
    local sample, same = read.sample, SAME[read.class] or read.pinned
    local is_table = read.class == "table"
    local entry = {
      class = SAME[read.class] and "same"
        or read.pointer and sample.strided and "strided"
        or read.class,
      written = read.pointer and read.pointer.written,
      same = same and anchor(sample) or nil,
      metatable = is_table and sample.metatable and anchor(reader.script.metatable(sample)) or nil,
      closed = read.closed,
      keyed = read.keyed,
      whole = read.whole,
      ends = read.ends and anchor("__index"),
      least = read.least,
      most = read.most,
      type = read.class == "buffer" and sample.type or nil,
      form = read.class == "texture" and sample.form or nil,
      rank = type(sample) == "table" and sample.rank or nil,
      words = read.words,
    }
    add_route(entry, read, anchor)
    for _, role in ipairs({ "word", "state", "length", "start", "identity", "entries" }) do
      entry[role] = read[role]
    end
    table.insert(reads, entry)
    read.position = #reads - 1
    for _, child in ipairs(read.children) do
      if child.needed then
        add(child)
      end
    end
    entry.extent = #reads - read.position
  end
  for _, root in ipairs(reader.roots) do
    if is_needed(root) then
      add(root)
    end
    add_bindings(root, bindings, anchor)
  end
  return reads, bindings, anchors
end

---@param graph gpu.compiler.Graph
---@param code gpu.compiler.Code
---@return table[] parameters
function layout.parameters(graph, code)
  local parameters = {}
  for index, value in ipairs(code.parameters) do
    if value.op == "shared" then
      parameters[index] =
        { kind = "shared", index = value.bound, size = elements[value.element].size }
    elseif value.op == "memory" then
      parameters[index] =
        { kind = value.read and "buffer" or "tables", index = value.read and value.read.position }
    else
      local wide = value.kind == "float" and graph.float == "f64"
        or value.kind == "integer" and ranges.type_of(value) == "long"
      parameters[index] = {
        kind = value.word and "word" or "bound",
        index = value.word or value.bound,
        size = wide and 8 or 4,
      }
    end
  end
  parameters[#parameters + 1] = code.sites[1] and { kind = "status" }
  return parameters
end

return layout

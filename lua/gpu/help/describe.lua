-- What both gpu.help and docs/reference.md say about an entry beyond its own description.

local describe = {}

local SYMBOLS =
  { add = "+", sub = "-", mul = "*", div = "/", idiv = "//", mod = "%", pow = "^", len = "#" }
SYMBOLS.unm = "unary -"

---@param topics gpu.help.Topic[]
---@return gpu.help.Entry[]
function describe.entries(topics)
  local entries = {}
  for _, topic in ipairs(topics) do
    table.move(topic, 1, #topic, #entries + 1, entries)
  end
  return entries
end

---@param class gpu.help.Entry
---@param entries gpu.help.Entry[]
---@return string[] names
function describe.functions(class, entries)
  local names = {}
  for _, entry in ipairs(class.receiver and entries or {}) do
    for _, name in ipairs { entry.name, entry.method } do
      if name:sub(1, #class.receiver) == class.receiver then
        names[#names + 1] = name:sub(#class.receiver + 1)
      end
    end
  end
  return names
end

---@param entry gpu.help.Entry
---@param entries gpu.help.Entry[]
---@return string[] sentences in Markdown
function describe.notes(entry, entries)
  local notes, symbols, names = {}, {}, describe.functions(entry, entries)
  for index, operator in ipairs(entry.operators) do
    symbols[index] = SYMBOLS[operator]
  end
  if entry.method then
    local subject = entry.method:find "^device:" and "on that device" or "with that buffer"
    notes[#notes + 1] = ("`%s` does the same %s."):format(entry.method, subject)
  end
  if symbols[1] then
    notes[#notes + 1] = ("Operators: `%s`."):format(table.concat(symbols, "`, `"))
  end
  if names[1] then
    local label = entry.receiver:find ":$" and "Methods" or "Functions"
    notes[#notes + 1] = ("%s: `%s`."):format(label, table.concat(names, "`, `"))
  end
  return notes
end

return describe

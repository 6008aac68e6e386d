-- The text that gpu.help prints.

local describe = require "gpu.help.describe"
local native = require "gpu.native"
local search = require "gpu.help.search"

local help = {}

local WIDTH, LONGEST_QUERY = 80, 64

local topics = require "gpu.help.read"(native.bundled)
local entries = describe.entries(topics)

---@param lines string[] gains the words, in lines that fit
---@param start string
---@param indent string for the later lines
---@param words string
local function wrap(lines, start, indent, words)
  local line, gap = start, ""
  for word in words:gsub("`", ""):gmatch "%S+" do
    if gap ~= "" and #line + #word >= WIDTH then
      lines[#lines + 1], line, gap = line, indent, ""
    end
    line, gap = line .. gap .. word, " "
  end
  lines[#lines + 1] = line
end

---@param entry gpu.help.Entry
---@return string
local function show(entry)
  local lines = { entry.kind == "class" and entry.name or nil }
  for _, form in ipairs(entry.forms) do
    wrap(lines, "", "      ", form)
  end
  local text = table.concat(entry.text, "\n")
  local prose, example = text:match "^(.-)```lua\n(.*)```$"
  if text ~= "" then
    wrap(lines, "  ", "  ", prose or text)
  end
  for _, member in ipairs(entry.members) do
    local words = member.text ~= "" and " -- " .. member.text or ""
    wrap(lines, "    ", "        ", ("%s: %s%s"):format(member.name, member.type, words))
  end
  for _, note in ipairs(describe.notes(entry, entries)) do
    wrap(lines, "  ", "  ", note)
  end
  if example then
    lines[#lines + 1] = example:gsub("([^\n]*)\n", "\n    %1")
  end
  return table.concat(lines, "\n") .. "\n"
end

---The module's own names are written out. The others follow their owner, which is written once.
---@param topic gpu.help.Topic
---@return string
local function list(topic)
  local owners, names = { "" }, { [""] = {} }
  for _, entry in ipairs(topic) do
    if entry.kind == "function" or entry.kind == "value" then
      local owner, name = entry.name:match "^(.*[.:])(.*)$"
      if owner == "gpu." then
        owner, name = "", entry.name
      elseif not names[owner] then
        owners[#owners + 1], names[owner] = owner, {}
      end
      table.insert(names[owner], name)
    end
  end
  for position, owner in ipairs(owners) do
    local format = owner ~= "" and names[owner][2] and "%s{%s}" or "%s%s"
    owners[position] = format:format(owner, table.concat(names[owner], " "))
  end
  return table.concat(owners, " ")
end

---@return string
local function index()
  local lines = {}
  for _, topic in ipairs(topics) do
    wrap(lines, topic.title .. ": ", "  ", list(topic))
  end
  return table.concat(lines, "\n") .. '\n\ngpu.help "sum" or gpu.help(gpu.map) describes one.\n'
end

---@param name? string
---@return string
function help.text(name)
  local query = (name or ""):sub(1, LONGEST_QUERY):match "[^(]*":gsub("%s", "")
  if query == "" or query == "gpu" then
    return index()
  end
  local shown = {}
  for position, entry in ipairs(search.find(entries, query)) do
    shown[position] = show(entry)
  end
  if shown[1] then
    return table.concat(shown, "\n")
  end
  local near = table.concat(search.near(entries, query), ", ")
  local advice = near ~= "" and "Near it: " .. near or "gpu.help() lists the names"
  return ("Nothing is named '%s'. %s.\n"):format(query, advice)
end

return help

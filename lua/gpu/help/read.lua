-- Reads lua/gpu/definitions/ into entries, for gpu.help and docs/reference.md.
--
-- A file's second line is its title. Each paragraph of `---` lines, with the line of code after it,
-- is an entry. A method without a description belongs to the function of its name: a device's to
-- the module's, and a buffer's to that of gpu.math.

local FILES = {
  "devices",
  "buffers",
  "views",
  "operations",
  "comparing",
  "reducing",
  "picking",
  "mathematics",
  "complex",
  "sorting",
  "gradients",
  "products",
  "linalg",
  "pictures",
  "files",
  "kernels",
  "textures",
  "streams",
  "cluster",
  "doctor",
}

local OWNERS = { ["device:"] = "gpu.", ["buffer:"] = "gpu.math." }

---@class gpu.help.Member a field, a parameter or a result
---@field name string
---@field type string
---@field text string

---@class gpu.help.Entry
---@field kind "function"|"class"|"alias"|"value"
---@field name string as "gpu.buffer", "buffer:sum" or "gpu.Buffer"
---@field method? string the same function's name as a method of a device or of a buffer
---@field receiver? string what a class's functions start with, as "buffer:" or "gpu.group."
---@field forms string[] the ways to call or write it
---@field text string[] lines of Markdown
---@field members gpu.help.Member[]
---@field operators string[]

---@class gpu.help.Topic
---@field title string
---@field [integer] gpu.help.Entry

---@param text string a type, and perhaps words after it
---@return string type
---@return string words
local function split_type(text)
  local masked = text:gsub("%b()", function(inside)
    return ("x"):rep(#inside)
  end)
  local length = #masked:gsub("([,:]) ", "%1x"):match "%S*"
  return text:sub(1, length), text:sub(length + 2)
end

---@param text string
---@return gpu.help.Member
local function member(text)
  local name, rest = text:match "^(%S+) (.*)$"
  local type, words = split_type(rest)
  return { name = name, type = type, text = words }
end

---@param name string
---@param overload string
---@return string
local function call_form(name, overload)
  local parameters, result = overload:match "^fun(%b())(.*)$"
  return name .. parameters:gsub("^%(self, ", "(") .. result:gsub("^:", " ->")
end

---@param entry gpu.help.Entry
---@param tags table<string, string[]>
local function read_function(entry, tags)
  local parameters, results = {}, {}
  for index, text in ipairs(tags.param) do
    local parameter = member(text)
    parameters[index] = parameter.name .. ": " .. parameter.type
    entry.members[#entry.members + 1] = parameter.text ~= "" and parameter or nil
  end
  for index, text in ipairs(tags["return"]) do
    local type, name = split_type(text)
    results[index] = name ~= "" and name .. ": " .. type or type
  end
  local result = results[1] and " -> " .. table.concat(results, ", ") or ""
  entry.forms[1] = ("%s(%s)%s"):format(entry.name, table.concat(parameters, ", "), result)
  for _, overload in ipairs(tags.overload) do
    table.insert(entry.forms, call_form(entry.name, overload))
  end
end

---@param entry gpu.help.Entry
---@param tags table<string, string[]>
---@param code string
local function read_class(entry, tags, code)
  local variable, path = code:match "^local (%S+)", code:match "^(gpu%S+)"
  entry.receiver = variable and variable .. ":" or path and path .. "."
  for index, text in ipairs(tags.field) do
    entry.members[index] = member(text)
  end
  for index, text in ipairs(tags.operator) do
    entry.operators[index] = text:match "%a+"
  end
  for index, overload in ipairs(tags.overload) do
    entry.forms[index] = call_form(variable or entry.name:match("%a+$"):lower(), overload)
  end
end

---@param paragraph string
---@return gpu.help.Entry? entry none for what only reopens a class
local function read_entry(paragraph)
  local tags = { param = {}, ["return"] = {}, overload = {}, field = {}, operator = {} }
  local entry, code = { forms = {}, text = {}, members = {}, operators = {} }, ""
  for line in paragraph:gmatch "[^\n]+" do
    local tag, rest = line:match "^%-%-%-@(%a+) (.*)$"
    if tag then
      tags[tag] = tags[tag] or {}
      table.insert(tags[tag], rest)
    elseif line:find "^%-%-%-" then
      table.insert(entry.text, line:sub(4))
    else
      code = line
    end
  end
  if code:find "^function " then
    entry.kind, entry.name = "function", code:match "^function ([^(]+)"
    read_function(entry, tags)
  elseif tags.class and (entry.text[1] or tags.field[1]) then
    entry.kind, entry.name = "class", tags.class[1]:match "%S+$"
    read_class(entry, tags, code)
  elseif tags.alias then
    local alias = member(tags.alias[1])
    entry.kind, entry.name, entry.forms[1] = "alias", alias.name, alias.name .. " = " .. alias.type
  elseif tags.type then
    entry.kind, entry.name = "value", code:match "%S+"
    entry.forms[1] = entry.name .. ": " .. tags.type[1]
  end
  return entry.kind and entry
end

---@param source fun(path: string): string gives a file of the project
---@return gpu.help.Topic[]
return function(source)
  local topics, by_name = {}, {}
  for index, file in ipairs(FILES) do
    local text = source(("lua/gpu/definitions/%s.lua"):format(file))
    topics[index] = { title = text:match "\n%-%- ([^\n]+)" }
    for paragraph in (text .. "\n"):gmatch "(.-)\n\n" do
      local entry = read_entry(paragraph)
      local general = entry and not entry.text[1] and by_name[entry.name:gsub("^%a+:", OWNERS)]
      if entry and general then
        general.method = entry.name
      elseif entry then
        by_name[entry.name] = entry
        table.insert(topics[index], entry)
      end
    end
  end
  return topics
end

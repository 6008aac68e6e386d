-- Checks the arguments of gpu.program and gpu.kernel, and puts them in one form.

local inclusion = require "gpu.source.inclusion"
local native = require "gpu.native"

local request = {}

---What compilers are told that a string is called; messages get its real place back.
request.STRING_NAME = "gpu_source"

request.NOT_TEXT = "the source contains zeros; if it is UTF-16, save it as UTF-8"

---@class gpu.program.Source
---@field text string
---@field file string
---@field directory string searched first for includes
---@field language? "opencl"|"cuda"
---@field replaced? boolean the text is not what the file holds

---@class gpu.program.Request
---@field sources table<string, gpu.program.Source> by backend, or under "any"
---@field name? string
---@field bundled? boolean the source is the module's own
---@field defines string[][] pairs of name and value
---@field include string[]
---@field flags string[] without -D and -I
---@field instances string[]
---@field callers {file: string, line: integer}[]

local LANGUAGES = { opencl = "opencl", cuda = "cuda", hip = "cuda" }
local INCLUDING = { include = true, include_next = true, import = true, embed = true }

---@param position integer
---@param format string
---@param ... any
local function refuse(position, format, ...)
  error({ kind = "argument", position = position, message = format:format(...) })
end

---@param where string
function request.refuse_size(where)
  error({ kind = "compile error", message = where .. ": " .. inclusion.TOO_LARGE })
end

---Raises if the file is larger than the room.
---@param path string
---@param room? integer bytes, if a part of the limit is used up
---@return string? text
---@return string? reason
function request.read(path, room)
  local text, reason, too_large = native.read(path, room or inclusion.MAXIMUM_BYTES)
  if too_large then
    request.refuse_size(path)
  end
  return text, reason
end

---@param made gpu.program.Request
---@param source gpu.program.Source
---@return string[] folders searched for includes, in order
function request.folders(made, source)
  return { source.directory, table.unpack(made.include) }
end

---Compilers differ over what is a comment or a string, so this errs towards yes.
---@param text string
---@return boolean
local function may_include(text)
  text = text:gsub("%?%?[=/]", { ["??="] = "#", ["??/"] = "\\" }):gsub("\\[ \t\v\f]*[\r\n]+", "")
  for _, opener in ipairs { "#", "%%:", "%*/" } do
    for word in text:gmatch(opener .. "[%s\128-\255]*([%w_]+)") do
      if INCLUDING[word] then
        return true
      end
    end
  end
  return text:find("__has_include", 1, true) ~= nil
end

---@param value any
---@return boolean
local function is_line(value)
  return type(value) == "string" and value ~= "" and not value:find("[\0\r\n]")
end

---@param code any
---@param position integer
---@param files boolean whether the host allows them
---@return gpu.program.Source? source
---@return string? reason
local function read_source(code, position, files)
  if not files and (type(code) == "table" or may_include(tostring(code))) then
    error({ kind = "not allowed", message = "the host does not allow files" })
  end
  local text, file, directory = code, request.STRING_NAME, "."
  if type(code) == "table" and is_line(code.file) and not next(code, next(code)) then
    local reason
    file, directory = code.file, inclusion.folder(code.file)
    text, reason = request.read(file)
    if not text then
      return nil, reason
    end
  elseif type(code) ~= "string" then
    refuse(position, "source text, {file = path}, or those under cuda, hip and opencl expected")
  elseif #code > inclusion.MAXIMUM_BYTES then
    request.refuse_size("kernel")
  end
  if text:find("\0", 1, true) then
    refuse(position, request.NOT_TEXT)
  end
  return { text = text:gsub("^\239\187\191", ""), file = file, directory = directory }
end

---@param options table
---@param key string
---@param position integer
---@return string[]
local function list(options, key, position)
  local value = options[key]
  value = type(value) == "table" and value or { value }
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if not is_line(value[count]) then
      refuse(position, "a line of text or a list of them expected for '%s'", key)
    end
  end
  return table.move(value, 1, count, 1, {})
end

---@param number number
---@return string literal that C reads as the same value and kind
local function spell_number(number)
  local text = math.type(number) == "integer" and tostring(number) or ("%.17g"):format(number)
  if number ~= number or number == math.huge or number == -math.huge then
    text = number ~= number and "0.0f / 0.0f" or number > 0 and "1.0f / 0.0f" or "-1.0f / 0.0f"
  elseif math.type(number) == "float" and not text:find("[.e]") then
    text = text .. ".0"
  end
  return text:find("^%d[^/]*$") and text or "(" .. text .. ")"
end

---@param name any
---@param value any
---@param position integer
---@return string[]
local function definition(name, value, position)
  if type(name) ~= "string" or not name:gsub("%([%w_, .]*%)$", ""):find("^[%a_][%w_]*$") then
    refuse(position, "'defines' maps macro names to values, and '%s' is no name", tostring(name))
  end
  value = value == true and "1" or type(value) == "number" and spell_number(value) or value
  local open = type(value) == "string"
    and value:gsub('"[^"]*"', ""):gsub("/%*.-%*/", ""):find("/%*")
  if value ~= "" and not is_line(value) or value:find("\\%s*$") or open then
    refuse(position, "a number, a boolean or one line of code expected for the macro '%s'", name)
  end
  return { name, value }
end

---@param made gpu.program.Request
---@param options table
---@param position integer
local function read_flags(made, options, position)
  local flags = list(options, "flags", position)
  if type(options.flags) == "string" then
    flags = {}
    for word in options.flags:gmatch("%S+") do
      flags[#flags + 1] = word
    end
  end
  local index = 1
  while flags[index] do
    local flag = flags[index]:gsub("^%-%-include%-path=", "-I"):gsub("^%-%-define%-macro=", "-D")
    local letter, value = flag:match("^%-([DI])%s*(.*)")
    if value == "" then
      index = index + 1
      value = flags[index] or refuse(position, "a value expected after the flag -%s", letter)
    end
    if letter == "I" then
      table.insert(made.include, value)
    elseif letter == "D" then
      local name, meaning = value:match("^(.-)=(.*)")
      table.insert(made.defines, definition(name or value, meaning or true, position))
    else
      table.insert(made.flags, flag)
    end
    index = index + 1
  end
end

---@param made gpu.program.Request
---@param options table
---@param position integer
local function read_options(made, options, position)
  if options.name ~= nil and not is_line(options.name) then
    refuse(position, "a kernel's name expected for 'name'")
  elseif options.language ~= nil and not LANGUAGES[options.language] then
    refuse(position, "opencl, cuda or hip expected for 'language'")
  elseif options.defines ~= nil and type(options.defines) ~= "table" then
    refuse(position, "a table expected for 'defines'")
  end
  for name, value in pairs(options.defines or {}) do
    if value then
      table.insert(made.defines, definition(name, value, position))
    end
  end
  table.sort(made.defines, function(a, b)
    return a[1] < b[1]
  end)
  made.name = options.name
  made.include = list(options, "include", position)
  made.instances = list(options, "instances", position)
  if made.name and made.name:find("<") then
    table.insert(made.instances, made.name)
  end
  read_flags(made, options, position)
end

---@param code string|table
---@param options? table
---@param position integer of `code` among the caller's arguments
---@param callers? {file: string, line: integer}[] nil where the host allows no files
---@return gpu.program.Request|string request or why a file could not be read
function request.make(code, options, position, callers)
  options = options or {}
  local made = { sources = {}, defines = {}, flags = {}, callers = callers or {} }
  read_options(made, options, position + 1)
  local by_backend = type(code) == "table" and code.file == nil and next(code)
  local codes = by_backend and code or { any = code }
  for key, value in
    pairs(codes --[[@as table]])
  do
    if by_backend and not LANGUAGES[key] then
      refuse(position, "unknown key '%s'; expected file, or cuda, hip, opencl", tostring(key))
    end
    local source, reason = read_source(value, position, callers ~= nil)
    if not source then
      return reason --[[@as string]]
    end
    source.language = LANGUAGES[key] or LANGUAGES[options.language]
    made.sources[key] = source
  end
  return made
end

---@param text string OpenCL C from the Lua compiler, or from kernels/
---@param flags string[]|string
---@param defines? table
---@return gpu.program.Request
function request.generated(text, flags, defines)
  local made = request.make({ opencl = text }, { flags = flags, defines = defines }, 1, {})
  ---@cast made gpu.program.Request
  made.bundled = true
  return made
end

return request

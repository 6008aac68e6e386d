-- JSON for plain data. An empty table is written as a list, and null is read as nothing.

local json = {}

local MAX_DEPTH = 32
local ESCAPED = { ['"'] = '"', ["\\"] = "\\", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }
local ESCAPES = {}
for letter, character in pairs(ESCAPED) do
  ESCAPES[character] = "\\" .. letter
end
ESCAPED["/"] = "/"

---@param text string
---@return string text with U+FFFD for each byte that is not UTF-8
function json.well_formed(text)
  local parts, from = {}, 1
  while true do
    local valid, bad = utf8.len(text, from)
    if valid then
      return table.concat(parts) .. text:sub(from)
    end
    parts[#parts + 1] = text:sub(from, bad - 1) .. "\u{FFFD}"
    from = bad + 1
  end
end

---@param text string
---@return string
local function quote(text)
  local inside = json.well_formed(text):gsub('[%c"\\]', function(character)
    return ESCAPES[character] or ("\\u%04x"):format(character:byte())
  end)
  return '"' .. inside .. '"'
end

---@param value any
---@param indent string
---@return string
local function write(value, indent)
  if type(value) == "string" then
    return quote(value)
  elseif type(value) ~= "table" then
    return tostring(value)
  elseif next(value) == nil then
    return "[]"
  end
  local items, inner, is_list = {}, indent .. "  ", value[1] ~= nil
  for key, item in pairs(value) do
    if is_list then
      items[key] = write(item, inner)
    else
      items[#items + 1] = quote(key) .. ": " .. write(item, inner)
    end
  end
  if not is_list then
    table.sort(items)
  end
  local body = "\n" .. inner .. table.concat(items, ",\n" .. inner) .. "\n" .. indent
  return is_list and "[" .. body .. "]" or "{" .. body .. "}"
end

---@param value any
---@return string
function json.encode(value)
  return write(value, "")
end

---@class gpu.json.Reader
---@field text string
---@field at integer
local Reader = {}
Reader.__index = Reader

--- Raises. It stands in expressions, and so has a result's type.
---@param expected string
---@return any
function Reader:fail(expected)
  local line = select(2, self.text:sub(1, self.at - 1):gsub("\n", "")) + 1
  local found = self.at > #self.text and ", but the file ends" or ""
  error({ message = ("line %d: %s expected%s"):format(line, expected, found) })
end

---@param pattern string
---@return string?
function Reader:take(pattern)
  local found = self.text:match("^" .. pattern, self.at)
  self.at = self.at + #(found or "")
  return found
end

---@param pattern string
---@return string?
function Reader:token(pattern)
  self:take "[ \t\r\n]*"
  return self:take(pattern)
end

---@return string
function Reader:escape()
  local code = self:take "u%x%x%x%x"
  if not code then
    return ESCAPED[self:take "."] or self:fail "an escape"
  end
  local point = tonumber(code:sub(2), 16)
  local low = point >> 10 == 0x36 and self:take "\\u[dD][c-fC-F]%x%x"
  if low then
    point = 0x10000 + ((point & 0x3ff) << 10) + (tonumber(low:sub(3), 16) & 0x3ff)
  end
  return utf8.char(point)
end

---@return string
function Reader:string()
  local parts = {}
  while true do
    parts[#parts + 1] = self:take '[^"\\\0-\31]*'
    if self:take '"' then
      return table.concat(parts)
    end
    parts[#parts + 1] = self:take "\\" and self:escape() or self:fail "a closing quote"
  end
end

---@param close string
---@param depth integer
---@return table
function Reader:items(close, depth)
  local items = {}
  if depth > MAX_DEPTH then
    self:fail "less nesting"
  elseif self:token(close) then
    return items
  end
  repeat
    ---@type string|integer
    local key = #items + 1
    if close == "}" then
      key = self:token '"' and self:string() or self:fail "a name in quotes"
      local _ = self:token ":" or self:fail "':'"
    end
    items[key] = self:value(depth + 1)
  until not self:token ","
  return self:token(close) and items or self:fail(("',' or '%s'"):format(close))
end

---@param depth integer
---@return any
function Reader:value(depth)
  if self:token '"' then
    return self:string()
  elseif self:take "{" then
    return self:items("}", depth)
  elseif self:take "%[" then
    return self:items("]", depth)
  elseif self:take "true" then
    return true
  elseif self:take "false" then
    return false
  elseif self:take "null" then
    return nil
  end
  return tonumber(self:take "%-?%d[%d.eE+-]*" or "") or self:fail "a value"
end

--- Raises {message} for text that is not JSON.
---@param text string
---@return any
function json.decode(text)
  local reader = setmetatable({ text = text, at = 1 }, Reader)
  reader:take "\u{FEFF}"
  local value = reader:value(0)
  if reader:token "." then
    reader:fail "the end of the file"
  end
  return value
end

return json

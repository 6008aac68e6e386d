-- The facts about a machine, and the file that holds them. Format 1 is released: it may gain
-- fields, which older readers pass over, and no field may change its meaning.

local json = require "gpu.json"

local facts = {}

facts.KIND, facts.FORMAT = "lua-gpu facts", 1
facts.BACKENDS = { "cuda", "hip", "opencl" }

-- A shape is a type's name, a list of one shape, or a table of fields. A "string" that is left out
-- is "", a list is empty and a table has its defaults, so that rules need not ask; "integer",
-- "boolean" and a name with "?" may be nil, and a name with "!" must be there.

---@param fields table
---@return table shape of what a child, or this process, reported
local function run(fields)
  for key in ("outcome step ending output library version skipped compiler log"):gmatch "%S+" do
    fields[key] = "string"
  end
  fields.error, fields.code, fields.absent = "string?", "integer", "boolean"
  fields.nonsense = "boolean"
  return fields
end

local DEVICE = {
  id = "string!",
  name = "string",
  vendor = "string",
  type = "string",
  driver = "string",
  architecture = "string",
  pci = "string",
  memory = "integer",
  trial = run {},
}

local LISTING =
  run { platforms = { { name = "string", version = "string" } }, devices = { DEVICE } }

local BACKEND = {
  disabled = "boolean", -- by the `backends` setting
  listing = LISTING,
  host = LISTING, -- the same, in the program's own process
  unmasked = "integer", -- how many devices there are without the masking variables
}

local SHAPE = {
  kind = "string!",
  format = "integer",
  version = "string",
  note = "string?",
  system = {
    name = "string!",
    release = "string",
    processor = "string",
    program = "string", -- the processor that the program is built for
    distribution = "string",
    family = "string", -- ID and ID_LIKE of os-release
    container = "boolean",
    secure_boot = "boolean",
  },
  selector = "string",
  default = "string?",
  unprobed = "string?", -- why no child was used
  variables = { "string" },
  cards = {
    {
      address = "string",
      name = "string",
      vendor = "integer!",
      device = "integer!",
      class = "integer!",
      driver = "string",
      driver_version = "string",
      driver_date = "string",
      problem = "integer",
    },
  },
  nodes = {
    {
      path = "string!",
      denied = "boolean",
      refusal = "string?", -- "EACCES" or "EPERM"
      group = "string",
      mode = "integer",
      mode_allows = "boolean", -- this user
      address = "string", -- of its card, where it is known to serve one alone
    },
  },
  nvidia = {
    version = "string?", -- of the loaded kernel module
    open = "boolean",
    installed = "boolean", -- a module exists for this kernel; nil where that cannot be seen
    management = "string?", -- NVML's library
    cards = { -- as NVML gives them
      {
        address = "string",
        shared = "boolean", -- its compute mode is the default
        instances = "integer", -- only with MIG on
      },
    },
  },
  kfd = { present = "boolean", targets = { "integer" } },
  comgr = {
    checked = "boolean",
    found = "string?", -- the copy that ROCm gets, where that is not its own
    own = "string?",
  },
  backends = { cuda = BACKEND, hip = BACKEND, opencl = BACKEND },
  libraries = { { name = "string!", path = "string?", reason = "string?" } }, -- the optional ones
  gl = {
    renderer = "string?",
    version = "string",
    system = "string", -- "GLX", "EGL" or "WGL"
    software = "boolean",
    own = "boolean", -- the context is the program's, and not one that a child made
    devices = { { id = "string!", reason = "string?" } }, -- one with no reason shares
  },
  loader = LISTING,
  drivers = {
    {
      name = "string",
      source = "string",
      unused = "string?", -- "overridden", "disabled", "other-view" or "unregistered"
      alone = LISTING,
      conflict = run {},
      version = "string?", -- of its package
      with_workaround = "integer", -- how many GPUs it lists with vendors.INTEL_WORKAROUND
    },
  },
}

---@param format string
---@param ... any
local function refuse(format, ...)
  error({ message = format:format(...) })
end

---@param value any
---@param shape string|table
---@param path string
---@return any copy with only the shape's fields
local function conform(value, shape, path)
  if type(shape) == "string" then
    local kind = shape:match "%a+"
    if value == nil and not shape:find "!" then
      return shape == "string" and "" or nil
    end
    value = math.type(value) and math.tointeger(value) or value
    if (math.type(value) or type(value)) ~= kind then
      refuse("damaged: %s expected for %s", kind, path:sub(2))
    end
    return kind == "string" and json.well_formed(value) or value
  end
  value = value == nil and {} or value
  local is_list, copy = shape[1] ~= nil, {}
  if type(value) ~= "table" or next(value) ~= nil and (value[1] ~= nil) ~= is_list then
    refuse("damaged: %s expected for %s", is_list and "list" or "object", path:sub(2))
  end
  for key in pairs(is_list and value or shape) do
    local place = (is_list and "%s[%d]" or "%s.%s"):format(path, key)
    copy[key] = conform(value[key], shape[is_list and 1 or key], place)
  end
  return copy
end

---@param gathered table
---@return table facts in which every field has its type or its default
function facts.check(gathered)
  return conform(gathered, SHAPE, "")
end

--- Raises {message} for anything but whole facts of a known format.
---@param text string
---@return table
function facts.decode(text)
  if text:find "^\xFF\xFE" or text:find "^\xFE\xFF" or text:find "^.?\0" then
    refuse "it is not UTF-8 text; use the file as `lua-gpu doctor --save` wrote it"
  end
  local done, value = pcall(json.decode, text)
  if not done and type(value) ~= "table" then
    error(value, 0)
  elseif not done then
    refuse("damaged, or not the doctor's facts: %s", value.message)
  elseif type(value) ~= "table" or value.kind ~= facts.KIND then
    refuse "not the doctor's facts; `lua-gpu doctor --save FILE` writes them"
  elseif not (math.type(value.format) and math.tointeger(value.format)) or value.format < 1 then
    refuse "damaged: it has no format number"
  elseif value.format > facts.FORMAT then
    refuse(
      "format %d is newer than this gpu, which reads %d; update gpu",
      value.format,
      facts.FORMAT
    )
  end
  return facts.check(value)
end

---@param text string
---@return string
local function literal(text)
  return (text:gsub("%p", "%%%0"))
end

---@param text string
---@param home string?
---@param user string?
---@return string
local function anonymous(text, home, user)
  home = home and home:gsub("[/\\]+$", "")
  if home and #home > 3 then
    text = (" " .. text):gsub("([^%w_./-])" .. literal(home) .. "%f[^%w_.-]", "%1~"):sub(2)
  end
  text = text:gsub("/home/[^/%s:]+", "/home/USER")
  text = text:gsub("([/\\][Uu]sers[/\\])[^/\\:;\n]+", "%1USER")
  if user and user ~= "" then
    -- Only as a whole folder's name: a user may be called "nvidia", as on a Jetson.
    text = text:gsub("([/\\])" .. literal(user) .. "%f[/\\:;\0]", "%1USER")
  end
  return text
end

---@param value any
---@param change fun(text: string): string
---@return any copy without what is empty
local function tidy(value, change)
  if type(value) == "string" then
    return value ~= "" and change(value) or nil
  elseif type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    if value[1] == nil then
      copy[key] = tidy(item, change)
    else
      copy[#copy + 1] = tidy(item, change)
    end
  end
  return next(copy) and copy or nil
end

---@param checked table
---@param home string? this user's folder, which is written as "~"
---@param user string? this user's name, which is written as "USER"
---@return string
function facts.encode(checked, home, user)
  local copy = tidy(checked, function(text)
    return anonymous(text, home, user)
  end)
  for _, node in ipairs(copy.nodes or {}) do
    node.group = node.group == user and user ~= "root" and "USER" or node.group
  end
  return json.encode(copy) .. "\n"
end

return facts

-- How things print. Each function takes plain data, which a script may have changed.

local show = {}

---@param bytes any
---@return string
function show.bytes(bytes)
  if type(bytes) ~= "number" then
    return tostring(bytes)
  end
  local units, unit = { "B", "KiB", "MiB", "GiB", "TiB" }, 1
  while bytes >= 1024 and units[unit + 1] do
    bytes, unit = bytes / 1024, unit + 1
  end
  return (bytes % 1 == 0 and "%.0f %s" or "%.1f %s"):format(bytes, units[unit])
end

---@param rows any[][]
---@return string text with the columns aligned
function show.columns(rows)
  local widths, lines = {}, {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      row[column] = tostring(cell)
      widths[column] = math.max(widths[column] or 0, utf8.len(row[column]) or #row[column])
    end
  end
  for index, row in ipairs(rows) do
    for column = 1, #row - 1 do
      row[column] = row[column]
        .. (" "):rep(widths[column] - (utf8.len(row[column]) or #row[column]))
    end
    lines[index] = table.concat(row, "  "):match("^.*%S") or ""
  end
  return table.concat(lines, "\n")
end

---@param device table
---@return string
function show.device(device)
  return ("%s  %s (%s, %s)"):format(device.id, device.name, device.type, show.bytes(device.memory))
end

---@param devices table[]
---@return string
function show.devices(devices)
  local rows = { { "#", "id", "name", "type", "memory", "units", "driver" } }
  for index, device in ipairs(devices) do
    device = type(device) == "table" and device or {}
    local kind = device.integrated and "integrated gpu" or device.type
    local memory = show.bytes(device.memory)
    rows[index + 1] =
      { index, device.id, device.name, kind, memory, device.compute_units, device.driver }
  end
  return rows[2] and show.columns(rows) or "no devices; gpu.doctor() says why"
end

---@param backends table<string, table>
---@return string
function show.backends(backends)
  local rows = {}
  for _, name in ipairs({ "cuda", "hip", "opencl" }) do
    local backend, details = type(backends[name]) == "table" and backends[name] or {}, {}
    for _, key in ipairs(backend.available and { "version", "library", "compiler" } or {}) do
      details[#details + 1] = backend[key] and tostring(backend[key])
    end
    details[#details + 1] = backend.reason and tostring(backend.reason)
    rows[#rows + 1] =
      { name, backend.available and "available" or "missing", table.concat(details, "; ") }
  end
  return show.columns(rows)
end

---@param value any
---@return string
local function inline(value)
  if type(value) ~= "table" then
    return type(value) == "userdata" and "function" or tostring(value)
  end
  local items = {}
  for index, item in ipairs(value) do
    items[index] = tostring(item)
  end
  return "{" .. table.concat(items, ", ") .. "}"
end

---@param fields table
---@return string
function show.fields(fields)
  local rows = {}
  for key, value in pairs(fields) do
    rows[#rows + 1] = { tostring(key), inline(value) }
  end
  table.sort(rows, function(a, b)
    return a[1] < b[1]
  end)
  return show.columns(rows)
end

---@param usage table
---@return string
function show.usage(usage)
  local parts = {}
  for index, key in ipairs({ "used", "cached", "peak", "free" }) do
    parts[index] = key .. " " .. show.bytes(usage[key])
  end
  return table.concat(parts, ", ")
end

---The bits of each narrow float's significand, and its least exponent.
local FORMATS = { f16 = { 11, -14 }, bf16 = { 8, -126 }, f32 = { 24, -126 } }

---@param value number
---@param element string
---@return string text with the fewest digits that tell the value from its neighbours in the type
local function number(value, element)
  value = element:find("^b?f") and value * 1.0 or value -- LuaJIT gives a whole one as an integer
  if math.type(value) == "integer" or element == "f64" or value - value ~= 0 or value == 0 then
    return value ~= value and "nan" or tostring(value)
  end
  local bits, least = table.unpack(FORMATS[element])
  local exponent = math.max(math.floor(math.log(math.abs(value), 2) - 1e-12), least)
  local digits = 1
  while
    math.abs(tonumber(("%." .. digits .. "g"):format(value)) - value) >= 2.0 ^ (exponent - bits)
  do
    digits = digits + 1
  end
  local whole = value % 1 == 0 and math.abs(value) < 1e9
  return tostring(whole and value or tonumber(("%." .. digits .. "g"):format(value)) + 0.0)
end

---@param value {re: number, im: number}
---@param element string
---@return string
local function complex(value, element)
  local part = element == "c64" and "f32" or "f64"
  local im = number(value.im, part)
  return ("%s%s%si"):format(number(value.re, part), im:find("^%-") and "" or "+", im)
end

---@param rows (table|number|boolean|string)[] "..." stands for what is left out
---@param element string
---@param indent? string lays the rows out one to a line
---@return string
local function nested(rows, element, indent)
  local has_rows = type(rows[1]) == "table" and not rows[1].im
  local items, inner = {}, indent and has_rows and indent .. "  " or nil
  for index, row in ipairs(rows) do
    items[index] = type(row) == "table"
        and (row.im and complex(row, element) or nested(row, element, inner))
      or type(row) == "number" and number(row, element)
      or tostring(row)
  end
  local flat = "{" .. table.concat(items, ", ") .. "}"
  if not inner or #inner + #flat <= 72 then
    return flat
  end
  return ("{\n%s%s\n%s}"):format(inner, table.concat(items, ",\n" .. inner), indent)
end

---@param heading string
---@param element string
---@param rows table
---@return string
function show.buffer(heading, element, rows)
  return heading .. " " .. nested(rows, element, "")
end

---@param strides integer[]
---@return string
function show.strides(strides)
  return nested(strides, "i64")
end

---@param params table[]
---@return string
function show.params(params)
  local items = {}
  for index, param in ipairs(params) do
    param = type(param) == "table" and param or {}
    local lanes = param.lanes ~= 1 and "x" .. tostring(param.lanes) or ""
    local base = param.type and tostring(param.type) .. lanes
    local forms = {
      buffer = (param.writable and "" or "const ") .. (base and base .. " buffer" or "buffer"),
      ["local"] = "local " .. (base or "struct") .. " count",
      struct = ("struct of %s bytes"):format(param.size),
      boolean = "boolean",
      image = ("%s%sD texture"):format(param.writable and "" or "const ", param.lanes),
      texture = param.writable and "texture" or "const texture",
      sampler = "sampler",
    }
    items[index] = ("%s: %s"):format(param.name, forms[param.kind] or base)
  end
  return "(" .. table.concat(items, ", ") .. ")"
end

---@param kernel gpu.program.Kernel
---@return string
function show.kernel(kernel)
  return "kernel " .. kernel.name .. show.params(kernel.parameters)
end

---@param plan {names: string[]}
---@return string
function show.program(plan)
  return "program {" .. table.concat(plan.names, ", ") .. "}"
end

return show

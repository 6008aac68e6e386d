-- Rows as Markdown, and as the files that keep a group's results.
local json = dofile "lua/gpu/json.lua"

local report = {}

report.HEAD =
  "| Work | gpu | Beside | CuPy or PyTorch | Ratio | Target |\n|---|---|---|---|---|---|"

---@param seconds number
---@param bytes? number
---@return string
function report.figure(seconds, bytes)
  if bytes then
    return ("%.4g GB/s"):format(bytes / seconds / 1e9)
  end
  local unit = seconds < 1e-3 and { "µs", 1e6 } or seconds < 1 and { "ms", 1e3 } or { "s", 1 }
  return ("%.3g %s"):format(seconds * unit[2], unit[1])
end

---@param row bench.Row
---@return number
local function ratio(row)
  return row.at_most and row.ours / row.other or row.other / row.ours
end

---@param row bench.Row
---@return boolean
function report.is_met(row)
  return ratio(row) <= (row.at_most or math.huge) and ratio(row) >= (row.at_least or 0)
end

---@param row bench.Row
---@return string
function report.line(row)
  local target = row.at_most and "≤ " .. row.at_most or "≥ " .. row.at_least
  local function figure(value)
    return row.unit and ("%d %s"):format(value, row.unit) or report.figure(value, row.bytes)
  end
  local cells = {
    row[1],
    figure(row.ours),
    ("%s: %s"):format(row.against, figure(row.other)),
    row.peer and report.figure(row.peer) or "",
    ("%.3f × the %s"):format(ratio(row), row.unit or row.at_most and "time" or "speed"),
    target .. (report.is_met(row) and "" or " **missed**"),
  }
  return "| " .. table.concat(cells, " | ") .. " |"
end

---@param path string
---@param machine string
---@param rows bench.Row[] they lose their first field to `work`, as JSON has no mixed tables
function report.save(path, machine, rows)
  for _, row in ipairs(rows) do
    row.work, row[1] = row[1], nil
  end
  local file <close> = assert(io.open(path, "w"))
  assert(file:write(json.encode { machine = machine, rows = rows }))
end

---@param path string
---@return table? kept a `machine` and its `rows`, or the `text` and `groups` of a seeded run
function report.load(path)
  local file <close> = io.open(path)
  local kept = file and json.decode(file:read "a")
  for _, row in ipairs(kept and kept.rows or {}) do
    row[1] = row.work
  end
  return kept
end

return report

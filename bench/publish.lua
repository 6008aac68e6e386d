-- Rewrites the tables of docs/performance.md, and its chart, from what bench/run kept in a folder.
-- A table stands between <!-- GROUP... --> and <!-- end -->, and stays if a group has no results.
--   lua5.4 bench/publish.lua FOLDER
local report = require "bench.report"

local PAGE, CHART = "docs/performance.md", "docs/performance.svg"
local LEFT, DOUBLING, HEIGHT = 400, 80, 18 -- pixels; the axis runs from 1/2 to 8

---@param path string
---@param text string
local function write(path, text)
  local file <close> = assert(io.open(path, "w"))
  assert(file:write(text))
end

---@param speed number
---@return number
local function place(speed)
  return LEFT + DOUBLING * math.min(math.max(math.log(speed, 2) + 1, 0), 4)
end

---@param rows bench.Row[]
---@return string svg with a bar for each row's speed, and a tick for its target
local function chart(rows)
  local bottom, parts = (#rows + 1) * HEIGHT, {}
  local function add(format, ...)
    parts[#parts + 1] = format:format(...)
  end
  local size = ('width="%d" height="%d"'):format(LEFT + 4 * DOUBLING + 50, bottom + 2 * HEIGHT)
  add('<svg xmlns="http://www.w3.org/2000/svg" %s font-family="sans-serif" font-size="11">', size)
  add('<rect %s fill="white"/>', size)
  for _, speed in ipairs { 0.5, 1, 2, 4, 8 } do
    add('<path d="M%.0f 10V%d" stroke="#ccc"/>', place(speed), bottom)
    add('<text x="%.0f" y="%d" text-anchor="middle">%g ×</text>', place(speed), bottom + 14, speed)
  end
  add('<text x="%d" y="%d">Speed beside the other; a tick is the target</text>', LEFT, bottom + 30)
  for index, row in ipairs(rows) do
    local y, speed = index * HEIGHT, row.other / row.ours
    local label = ("%s, beside %s"):format(row[1], row.against):gsub("`", "")
    local colour = report.is_met(row) and "#3a7ca5" or "#d1495b"
    add('<text x="%d" y="%d" text-anchor="end">%s</text>', LEFT - 8, y + 4, label)
    add(
      '<path d="M%.0f %dH%.1f" stroke="%s" stroke-width="11"/>',
      place(1),
      y,
      place(speed),
      colour
    )
    add('<path d="M%.1f %dv14" stroke="black"/>', place(row.at_least or (1 / row.at_most)), y - 7)
    add('<text x="%d" y="%d">%.2f</text>', LEFT + 4 * DOUBLING + 8, y + 4, speed)
  end
  return table.concat(parts, "\n") .. "\n</svg>\n"
end

local folder, charted = assert(arg[1], "usage: bench/publish.lua FOLDER"), {}
local page = assert(io.lines(PAGE, "a")())
page = page:gsub("<!%-%- ([%l %-]+) %-%->\n.-<!%-%- end %-%->", function(groups)
  if groups:find "^seeded" then
    local file <close> = io.open(("%s/%s.md"):format(folder, groups))
    return file and ("<!-- %s -->\n%s<!-- end -->"):format(groups, file:read "a")
  end
  local lines, machine = { report.HEAD }, nil
  for group in groups:gmatch "%l+" do
    local kept = report.load(("%s/%s.json"):format(folder, group))
    if not kept then
      return nil
    end
    machine = kept.machine
    for _, row in ipairs(kept.rows) do
      lines[#lines + 1] = report.line(row)
      local is_main = group ~= "cpu"
        and not (row.unit or row[1]:find "^The same" or row[1]:find "prime size")
      charted[#charted + 1] = is_main and row.other / row.ours < 16 and row or nil
    end
  end
  return ("<!-- %s -->\nOn %s:\n\n%s\n<!-- end -->"):format(
    groups,
    machine,
    table.concat(lines, "\n")
  )
end)
write(PAGE, page)
if charted[1] then
  write(CHART, chart(charted))
end

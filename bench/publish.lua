-- Rewrites the tables of docs/performance.md, and its charts, from what bench/run kept in a folder.
-- A table stands between <!-- GROUP... --> and <!-- end -->, and stays if a group has no results.
--   lua5.4 bench/publish.lua FOLDER
local charts = require "bench.charts"
local report = require "bench.report"

local PAGE = "docs/performance.md"

---@param path string
---@param text string
local function write(path, text)
  local file <close> = assert(io.open(path, "w"))
  assert(file:write(text))
end

local folder, charted = assert(arg[1], "usage: bench/publish.lua FOLDER"), {}
local page = assert(io.lines(PAGE, "a")())
page = page:gsub("<!%-%- ([%l %-]+) %-%->\n.-<!%-%- end %-%->", function(groups)
  if groups:find "^seeded" then
    local kept = report.load(("%s/%s.json"):format(folder, groups))
    if kept and groups == "seeded-cuda" then
      write("docs/seeded.svg", charts.spread(kept.groups))
    end
    return kept and ("<!-- %s -->\n%s<!-- end -->"):format(groups, kept.text)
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
  write("docs/performance.svg", charts.bars(charted))
end

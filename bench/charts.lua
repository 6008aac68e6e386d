-- The charts of docs/performance.md, as SVG. Each has a row for each label, and an axis of speeds.
local report = require "bench.report"

local charts = {}

local WIDTH = 400 -- pixels of the axis
local BLUE, RED = "#3a7ca5", "#d1495b"

---@class bench.Frame
---@field left integer pixels for the labels
---@field height integer of a row
---@field least integer the power of two at which the axis starts
---@field most integer
---@field caption string

---@param frame bench.Frame
---@param count integer of rows
---@param draw fun(n: integer, y: integer, add: function, place: function): string, number, any
---@return string svg where each row also has what `draw` gives: a label, a speed and its target
local function chart(frame, count, draw)
  local left, bottom, parts = frame.left, (count + 1) * frame.height, {}
  local function add(format, ...)
    parts[#parts + 1] = format:format(...)
  end
  local function place(speed)
    local share = (math.log(speed, 2) - frame.least) / (frame.most - frame.least)
    return left + WIDTH * math.min(math.max(share, 0), 1)
  end
  local size = ('width="%d" height="%d"'):format(left + WIDTH + 50, bottom + 40)
  add('<svg xmlns="http://www.w3.org/2000/svg" %s font-family="sans-serif" font-size="11">', size)
  add('<rect %s fill="white"/>', size)
  for power = frame.least, frame.most do
    local x = place(2 ^ power)
    add('<path d="M%.0f 10V%d" stroke="%s"/>', x, bottom, power == 0 and "#777" or "#ccc")
    add('<text x="%.0f" y="%d" text-anchor="middle">%g ×</text>', x, bottom + 14, 2 ^ power)
  end
  add('<text x="%d" y="%d" text-anchor="end">%s</text>', left + WIDTH, bottom + 32, frame.caption)
  for index = 1, count do
    local y = index * frame.height
    local label, speed, target = draw(index, y, add, place)
    add(
      '<text x="%d" y="%d" text-anchor="end">%s</text>',
      left - 8,
      y + 4,
      (label:gsub("`", ""):gsub("%*%*", ""))
    )
    add('<path d="M%.1f %dv14" stroke="black"/>', place(target), y - 7)
    add('<text x="%d" y="%d">%.2f</text>', left + WIDTH + 8, y + 4, speed)
  end
  return table.concat(parts, "\n") .. "\n</svg>\n"
end

---@param rows bench.Row[]
---@return string svg with a bar for each row's speed
function charts.bars(rows)
  local caption = "Speed beside the other; a tick is the target"
  local frame = { left = 400, height = 18, least = -2, most = 3, caption = caption }
  return chart(frame, #rows, function(index, y, add, place)
    local row = rows[index]
    local speed, colour = row.other / row.ours, report.is_met(row) and BLUE or RED
    local bar = '<path d="M%.0f %dH%.1f" stroke="%s" stroke-width="11"/>'
    add(bar, place(1), y, place(speed), colour)
    local label = ("%s, beside %s"):format(row[1], row.against)
    return label, speed, row.at_least or (1 / row.at_most)
  end)
end

---@param groups bench.Speeds[]
---@return string svg with a dot for each case's speed
function charts.spread(groups)
  local caption =
    "A dot is a case, red under 0.8; a diamond is the geometric mean, and a tick its target"
  local frame = { left = 270, height = 30, least = -2, most = 5, caption = caption }
  return chart(frame, #groups, function(index, y, add, place)
    local group = groups[index]
    for n, speed in ipairs(group.speeds) do
      local dot = '<circle cx="%.1f" cy="%d" r="2.5" fill="%s" opacity=".6"/>'
      add(dot, place(speed), y + n * 7 % 17 - 8, speed < 0.8 and RED or BLUE)
    end
    add('<path d="M%.1f %dl6 6-6 6-6-6z" stroke="white"/>', place(group.mean), y - 6)
    return group.name, group.mean, group.target
  end)
end

return charts

-- The text of b:show(), from the cells that lua/gpu/array/showing.lua has reduced a buffer to.

local drawing = {}

---@class gpu.Sheet
---@field form? "plot"|"map"|"picture" none for a title alone
---@field title string
---@field type string
---@field colors integer that the terminal has: 0, 256, or 2^24
---@field is_ascii boolean the terminal may have no other characters
---@field height integer of the buffer
---@field width integer
---@field channels integer
---@field down integer dots that the drawing has
---@field across integer
---@field rows integer of cells, which are no more than the elements or the dots
---@field columns integer
---@field least number[] of the finite elements, by row, column and channel
---@field most number[]
---@field mean number[] times the share of the elements that are finite
---@field finite number[] how many are
---@field others number[] how many are not

---Red, green and blue from 0 to 1. MISSING_COLOR itself marks elements that are not finite.
---@alias gpu.Dot number[]

local SHADES = " .:-=+*#%@"
local MISSING, MISSING_COLOR = "?", { 1, 0, 0.25 }
local RESET = "\27[0m"

-- From dark blue through green to yellow. Its lightness only rises, so its order needs no colour.
local RAMP = {
  { 0.27, 0, 0.33 },
  { 0.23, 0.32, 0.55 },
  { 0.13, 0.57, 0.55 },
  { 0.37, 0.79, 0.38 },
  { 0.99, 0.91, 0.14 },
}

---@param value number
---@param low number
---@param high number
---@return number share from 0 to 1; halves keep the widest range from overflowing
local function place_in(value, low, high)
  return high > low and math.min(math.max((value / 2 - low / 2) / (high / 2 - low / 2), 0), 1)
    or 0.5
end

---@param value number
---@param span number
---@return string text with enough digits to tell the ends of such a span apart
local function spell(value, span)
  local digits = span > 0 and math.ceil(math.log(math.abs(value) / span + 1, 10)) + 2 or 6
  local whole = math.abs(value) < 1e7 and #("%.0f"):format(math.abs(value)) or 0
  return (
    ("%." .. math.min(math.max(digits, whole, 3), 7) .. "g")
      :format(value + 0.0)
      :gsub("e%+?(%-?)0*", "e%1")
  )
end

---@param sheet gpu.Sheet
---@return number low of the finite elements, or 0 if there are none
---@return number high
---@return integer others
local function survey(sheet)
  local low, high, others = math.huge, -math.huge, 0
  for cell, least in ipairs(sheet.least) do
    low, high, others =
      math.min(low, least), math.max(high, sheet.most[cell]), others + sheet.others[cell]
  end
  return low <= high and low or 0, low <= high and high or 0, math.floor(others)
end

---@param sheet gpu.Sheet
---@param color number[]
---@param layer 38|48 the character's own colour, or that behind it
---@return string
local function ink(sheet, color, layer)
  local r, g, b =
    math.floor(color[1] * 255.999), math.floor(color[2] * 255.999), math.floor(color[3] * 255.999)
  if sheet.colors > 256 then
    return ("\27[%d;2;%d;%d;%dm"):format(layer, r, g, b)
  elseif math.max(r, g, b) - math.min(r, g, b) < 16 and g > 4 and g < 247 then
    return ("\27[%d;5;%dm"):format(layer, 232 + math.min(math.max((g - 3) // 10, 0), 23))
  end
  local function level(value) -- of xterm's 0, 95, 135, 175, 215 and 255
    return value < 48 and 0 or math.max((value - 35) // 40, 1)
  end
  return ("\27[%d;5;%dm"):format(layer, 16 + 36 * level(r) + 6 * level(g) + level(b))
end

---@param sheet gpu.Sheet
---@param upper gpu.Dot
---@param lower? gpu.Dot nil below the last row
---@return string character
local function character(sheet, upper, lower)
  if sheet.colors == 0 then
    lower = lower or upper
    if upper == MISSING_COLOR or lower == MISSING_COLOR then
      return MISSING
    end
    local light = 0
    for channel, weight in ipairs { 0.15, 0.295, 0.055 } do
      light = light + weight * (upper[channel] + lower[channel])
    end
    local first = sheet.form == "map" and 2 or 1 -- the least value of a matrix is not a hole in it
    local index = math.min(first + math.floor(light * (#SHADES + 1 - first)), #SHADES)
    return SHADES:sub(index, index)
  end
  if sheet.is_ascii then
    return ink(sheet, lower == MISSING_COLOR and lower or upper, 48) .. " "
  end
  return ink(sheet, upper, 38) .. (lower and ink(sheet, lower, 48) or "\27[49m") .. "▀"
end

---@param sheet gpu.Sheet
---@param share number
---@return number[] color of a heat map
local function heat(sheet, share)
  if sheet.colors == 0 then
    return { share, share, share }
  end
  local index = math.min(math.floor(share * (#RAMP - 1)) + 1, #RAMP - 1)
  local color, rest = {}, share * (#RAMP - 1) + 1 - index
  for channel = 1, 3 do
    color[channel] = RAMP[index][channel] * (1 - rest) + RAMP[index + 1][channel] * rest
  end
  return color
end

---@param sheet gpu.Sheet
---@param y integer of a dot, from 0
---@param x integer
---@param low number
---@param high number
---@return gpu.Dot
local function dot(sheet, y, x, low, high)
  local cell = (y * sheet.rows // sheet.down * sheet.columns + x * sheet.columns // sheet.across)
    * sheet.channels
  local shares = {}
  for channel = 1, sheet.channels do
    if sheet.others[cell + channel] > 0 then
      return MISSING_COLOR
    end
    shares[channel] = place_in(sheet.mean[cell + channel], low, high)
  end
  if sheet.form == "map" then
    return heat(sheet, shares[1])
  end
  local alpha, behind =
    #shares % 2 == 0 and table.remove(shares) or 1, (y // 4 + x // 4) % 2 * 0.15 + 0.3
  local color = {}
  for channel = 1, 3 do
    color[channel] = (shares[channel] or shares[1]) * alpha + behind * (1 - alpha)
  end
  return color
end

---@param sheet gpu.Sheet
---@param low number
---@param high number
---@return string[] lines
local function paint(sheet, low, high)
  local lines = {}
  for y = 0, sheet.down - 1, 2 do
    local line = {}
    for x = 0, sheet.across - 1 do
      local lower = y + 1 < sheet.down and dot(sheet, y + 1, x, low, high) or nil
      line[x + 1] = character(sheet, dot(sheet, y, x, low, high), lower)
    end
    lines[#lines + 1] = table.concat(line) .. (sheet.colors > 0 and RESET or "")
  end
  return lines
end

-- The bit of each dot of a Braille character, by its column and then its row.
local BRAILLE = { [0] = { [0] = 1, 2, 4, 64 }, { [0] = 8, 16, 32, 128 } }

---@param sheet gpu.Sheet
---@param low number
---@param high number
---@return table<integer, integer> dots the Braille bits of each character, by its line and column
local function trace(sheet, low, high)
  local dots, before = {}, nil
  local function y_of(value)
    return (1 - place_in(value, low, high)) * (sheet.down - 1)
  end
  local function stroke(x, from, to)
    for y = math.floor(math.min(from, to) + 0.5), math.floor(math.max(from, to) + 0.5) do
      local key = y // 4 * sheet.across + x // 2
      dots[key] = (dots[key] or 0) | BRAILLE[x % 2][y % 4]
    end
  end
  for cell = 1, sheet.columns do
    local now = sheet.finite[cell] > 0
      and {
        x = (cell - 1) * (sheet.across - 1) // math.max(sheet.columns - 1, 1),
        top = y_of(sheet.most[cell]),
        bottom = y_of(sheet.least[cell]),
      }
    if now and before then -- a line joins the nearest ends of the two ranges
      local from = math.min(math.max(now.top, before.top), before.bottom)
      local slope = (math.min(math.max(from, now.top), now.bottom) - from) / (now.x - before.x)
      for x = before.x, now.x do
        local near, far = math.max(x - 0.5, before.x), math.min(x + 0.5, now.x)
        stroke(x, from + slope * (near - before.x), from + slope * (far - before.x))
      end
    end
    if now then
      stroke(now.x, now.top, now.bottom)
    end
    before = now
  end
  return dots
end

---@param sheet gpu.Sheet
---@param low number
---@param high number
---@return string[] lines
local function plot(sheet, low, high)
  local dots, lines, marks = trace(sheet, low, high), {}, {}
  for cell, count in ipairs(sheet.others) do
    local column = (cell - 1) * (sheet.across - 1) // math.max(sheet.columns - 1, 1) // 2
    marks[column] = marks[column] or count > 0
  end
  local mark = sheet.colors > 0 and ink(sheet, MISSING_COLOR, 38) .. MISSING .. RESET or MISSING
  for row = 0, sheet.down // 4 - 1 do
    local line = {}
    for column = 0, sheet.across // 2 - 1 do
      local bits, is_plain = dots[row * sheet.across + column], sheet.colors == 0 or sheet.is_ascii
      line[column + 1] = marks[column] and (not bits or row == 0) and mark
        or bits and (is_plain and "*" or utf8.char(0x2800 + bits))
        or " "
    end
    lines[row + 1] = table.concat(line)
  end
  return lines
end

---@param length integer of a dimension
---@param places integer characters that it covers
---@param gap integer the fewest of those from one label to the next
---@param is_points boolean the first and last elements are at the very ends, and not in cells
---@return table<integer, string> labels round indices, by their places from 1
local function index_labels(length, places, gap, is_points)
  local function place_of(index)
    local share = is_points and (index - 1) / math.max(length - 1, 1) or (index - 0.5) / length
    return math.min(math.floor(share * places) + 1, places)
  end
  local step, first, last = 1, place_of(1), place_of(length)
  if length < 10 and places >= (gap > 3 and 2 or 1) * length then
    gap = 0 -- there is room for every digit
  end
  while step * 1.0 * places < gap * 1.0 * length and step < length do
    step = ("%d"):format(step):find "^2" and step // 2 * 5 or 2 * step
  end
  local labels = { [first] = "1" }
  labels[last] = (last - first >= gap - 2 or last == first) and ("%d"):format(length) or nil
  for index = step, length, step do
    local place = place_of(index)
    if place - first >= gap - 1 and last - place >= gap - 1 then
      labels[place] = ("%d"):format(index)
    end
  end
  return labels
end

---Puts the axes around the lines.
---@param sheet gpu.Sheet
---@param lines string[]
---@param width integer their characters
---@param labels table<integer, string> at the left of each line
---@return integer margin
local function frame(sheet, lines, width, labels)
  local is_plain, margin = sheet.colors == 0 or sheet.is_ascii, 0
  local side, side_tick, corner, base, base_tick = "│", "┤", "└", "─", "┬"
  if is_plain then
    side, side_tick, corner, base, base_tick = "|", "+", "+", "-", "+"
  end
  for _, label in pairs(labels) do
    margin = math.max(margin, #label + 1)
  end
  for row, line in ipairs(lines) do
    local label = labels[row] and labels[row] .. " " .. side_tick or " " .. side
    lines[row] = (" "):rep(margin - #(labels[row] or "") - 1) .. label .. line:gsub(" +$", "")
  end
  local gap = #("%d"):format(sheet.width) * 3 // 2 + 3
  local below, axis, numbers = index_labels(sheet.width, width, gap, sheet.form == "plot"), {}, ""
  for place = 1, width do
    local label = below[place]
    axis[place] = label and base_tick or base
    if label then
      local start = margin + math.min(place - #label // 2, width + 1 - #label)
      numbers = numbers .. (" "):rep(math.max(start - #numbers, #numbers > 0 and 1 or 0)) .. label
    end
  end
  table.insert(lines, (" "):rep(margin) .. corner .. table.concat(axis))
  table.insert(lines, numbers)
  return margin
end

---@param sheet gpu.Sheet
---@param low number
---@param high number
---@return number low the values that are black and white
---@return number high
local function picture_range(sheet, low, high)
  if sheet.type == "u8" or sheet.type == "u16" then
    return 0, sheet.type == "u8" and 255 or 65535
  end
  for _, white in ipairs { 1, 255 } do -- a filter may overshoot a little
    if low >= -0.3 * white and high <= 1.3 * white and (white == 1 or high > 0.1 * white) then
      return 0, white
    end
  end
  return low, high
end

---@param sheet gpu.Sheet
---@param low number
---@param high number
---@return string scale of a heat map
local function scale_of(sheet, low, high)
  local bar, count = {}, math.min(math.max(sheet.across - 24, 9), 27)
  for index = 1, count do
    local color = heat(sheet, high > low and (index - 0.5) / count or 0.5)
    bar[index] = character(sheet, color, color)
  end
  local text = table.concat(bar) .. (sheet.colors > 0 and RESET or "")
  return ("%s %s %s"):format(spell(low, high - low), text, spell(high, high - low))
end

---@param sheet gpu.Sheet
---@return number low of the cells' means, which lie closer together than the elements do
---@return number high
local function mean_range(sheet)
  local low, high = math.huge, -math.huge
  for cell, mean in ipairs(sheet.mean) do
    if sheet.others[cell] == 0 then
      mean = math.min(math.max(mean, sheet.least[cell]), sheet.most[cell])
      sheet.mean[cell], low, high = mean, math.min(low, mean), math.max(high, mean)
    end
  end
  return low <= high and low or 0, low <= high and high or 0
end

---@param sheet gpu.Sheet
---@return string
function drawing.text(sheet)
  if not sheet.form then
    return sheet.title .. "\n"
  end
  local low, high, others = survey(sheet)
  local title = ("%s, from %s to %s"):format(
    sheet.title,
    spell(low, high - low),
    spell(high, high - low)
  )
  local lines, labels, note
  if sheet.form == "plot" then
    lines, labels = plot(sheet, low, high), {}
    for _, row in ipairs(high > low and { 1, (#lines + 1) // 2, #lines } or { #lines // 2 + 1 }) do
      local share = row == 1 and 0 or row == #lines and 1 or (4 * row - 2.5) / (sheet.down - 1)
      local value = high * (1 - share) + low * share
      labels[row] =
        spell(share % 1 > 0 and math.abs(value) < high / 200 - low / 200 and 0 or value, high - low)
    end
  else
    if sheet.form == "map" then
      low, high = mean_range(sheet)
      local is_reduced = sheet.rows < sheet.height or sheet.columns < sheet.width
      note = scale_of(sheet, low, high) .. (is_reduced and " (means)" or "")
    else
      low, high = picture_range(sheet, low, high)
      note = not sheet.type:find "^u[81]"
        and ("black is %s, white %s"):format(spell(low, high - low), spell(high, high - low))
    end
    lines = paint(sheet, low, high)
    labels = index_labels(sheet.height, #lines, 3, false)
  end
  local indent = (" "):rep(
    frame(sheet, lines, sheet.form == "plot" and sheet.across // 2 or sheet.across, labels) + 1
  )
  table.insert(
    lines,
    1,
    others < sheet.height * sheet.width * sheet.channels and title or sheet.title
  )
  lines[#lines + 1] = note and indent .. note or nil
  if others > 0 then
    local mark = (sheet.form == "plot" or sheet.colors == 0) and MISSING
      or character(sheet, MISSING_COLOR, MISSING_COLOR) .. RESET
    lines[#lines + 1] = ("%s%s %d NaN or infinite"):format(indent, mark, others)
  end
  return table.concat(lines, "\n") .. "\n"
end

return drawing

-- show: chooses how a buffer is drawn, and reduces it on its device to the cells that fit the
-- terminal. lua/gpu/drawing.lua makes the text.

local check = require "gpu.array.check"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local methods, refuse = primitives.methods, primitives.refuse

local SHARE = 2048 -- elements that an item of kernels/tuned/summarize.cl takes
local MARGIN = 14 -- characters for the labels at the left, and at the right
local FRAME = 7 -- lines for the title, the axis, the scale and the prompt

---@param buffer gpu.Buffer
---@return "plot"|"map"|"picture" form
---@return integer[] shape as [height][width][channels]
---@return integer[] strides
local function choose_form(buffer)
  local all, steps = primitives.layout(buffer)
  if #all == 3 and all[3] <= 4 and (buffer.type == "u8" or buffer.type == "u16") then
    return "picture", all, steps
  end
  local shape, strides = {}, {}
  for d, length in next, all do
    if length > 1 then
      shape[#shape + 1], strides[#strides + 1] = length, steps[d]
    end
  end
  if not shape[2] then
    return "plot", { 1, shape[1] or 1, 1 }, { 0, strides[1] or 0, 0 }
  elseif not shape[3] then
    return "map", { shape[1], shape[2], 1 }, { strides[1], strides[2], 0 }
  elseif shape[4] or shape[3] > 4 then
    local forms = "a vector, a matrix, or a picture of up to 4 channels expected, got "
    refuse(1, forms .. check.describe(buffer) .. "; show a part of it, as in b[1]:show()")
  end
  return "picture", shape, strides
end

---A character is twice as high as it is wide, so it has room for two square dots.
---@param sheet gpu.Sheet gains its size in dots
---@param terminal gpu.array.Terminal
local function fit(sheet, terminal)
  local across, down =
    math.max(terminal.columns - MARGIN, 8), 2 * math.max(terminal.rows - FRAME, 3)
  if sheet.form == "plot" then
    sheet.across, sheet.down = 2 * across, 2 * math.min(down, 32) -- Braille has 2 by 4 dots
    return
  end
  local scale = math.min(across / sheet.width, down / sheet.height)
  if scale > 1 then -- whole dots for each element, and for an even number whole characters
    scale = math.min(scale >= 2 and 2 * math.floor(scale / 2) or 1, 6)
  end
  -- A matrix that is very long or very flat is stretched, so that its short side can be read.
  local function dots(length)
    local least = sheet.form == "map" and 2 * math.min(length, 4) or 1
    return math.max(math.floor(length * scale + 0.5), least)
  end
  sheet.across, sheet.down = math.min(dots(sheet.width), across), math.min(dots(sheet.height), down)
end

---@param sheet gpu.Sheet gains its cells
---@param buffer gpu.Buffer
---@param strides integer[]
local function summarize(sheet, buffer, strides)
  local device, divide_up = devices.of(buffer), devices.divide_up
  local computed = (buffer.type == "f64" or device.f64 and types.as_float(buffer.type) == "f64")
      and "f64"
    or "f32"
  sheet.rows, sheet.columns =
    math.min(sheet.height, sheet.down), math.min(sheet.width, sheet.across)
  local cells = sheet.rows * sheet.columns * sheet.channels
  local parts =
    divide_up(divide_up(sheet.height, sheet.rows) * divide_up(sheet.width, sheet.columns), SHARE)
  local kernel = devices.kernel(device, "summarize", {
    name = "show",
    files = { "tuned/summarize.cl" },
    operands = { buffer.type },
    computed = computed,
  })
  local planes = primitives.new(device.context, computed, { 5, cells, parts })
  local words =
    { cells * parts, parts, sheet.rows, sheet.columns, sheet.height, sheet.width, sheet.channels }
  primitives.launch(kernel, divide_up(cells * parts, device.group), planes, buffer, words, strides)
  for index, name in next, { "least", "most", "mean", "finite", "others" } do
    local plane = planes[index]
    plane = parts == 1 and plane
      or plane[index == 1 and "min" or index == 2 and "max" or "sum"](plane, 2)
    sheet[name] = plane:reshape(cells):totable()
  end
  primitives.discard(planes)
end

---@param ... any the script's arguments
local function show(...)
  local buffer, pinned = primitives.check_buffer(1, ...)
  primitives.check_no_more("show fits the terminal; slice the buffer to see a part", true, 2, ...)
  primitives.check_may_read(primitives.context(buffer))
  primitives.check_work(buffer.count)
  local terminal, title, element = primitives.terminal(), check.describe(buffer), buffer.type
  if buffer.count == 0 then
    return primitives.draw({ title = title .. " has no elements" })
  end
  buffer = pinned and buffer.device:buffer(element, buffer) or buffer
  if types.real[element] then
    buffer, title = buffer:abs(), "abs of " .. title
  end
  local form, shape, strides = choose_form(buffer)
  local sheet = {
    form = form,
    title = title,
    type = element,
    colors = terminal.colors,
    is_ascii = terminal.is_ascii,
  }
  sheet.height, sheet.width, sheet.channels = shape[1], shape[2], shape[3]
  fit(sheet --[[@as gpu.Sheet]], terminal)
  summarize(sheet --[[@as gpu.Sheet]], buffer, strides)
  primitives.draw(sheet)
end

-- Looking at a buffer changes no result, so no gradient needs to hear of it.
function methods.show(...)
  primitives.under(false, false, show, ...)
end

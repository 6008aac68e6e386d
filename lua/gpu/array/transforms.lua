-- fft, ifft, rfft and irfft: their arguments, and their steps.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local kernels = require "gpu.array.fourier.kernels"
local primitives = require "gpu.array.primitives"
local steps = require "gpu.array.fourier.steps"
local tables = require "gpu.array.tables"
local types = require "gpu.array.types"

local methods, refuse = primitives.methods, primitives.refuse

local MOST_TOGETHER = 3 -- dimensions in one step, which is what cuFFT takes

---@param kind string
---@param shape integer[]
---@param ... any the script's arguments
---@return table<integer, true> dimensions
---@return integer final the last one that was given
---@return integer length of the transform along that
local function check_dimensions(kind, shape, ...)
  local chosen, final, position = {}, #shape, 2
  while type((select(position, ...))) == "number" do
    local advice = "; a length goes in a table, as in b:" .. kind .. " { length = 100 }"
    final = check.dimension(#shape, advice, position, ...)
    if chosen[final] then
      refuse(position, "dimension " .. final .. " is given twice")
    end
    chosen[final], position = true, position + 1
  end
  chosen[final] = true
  local usual = kind == "irfft" and 2 * (shape[final] - 1) or shape[final]
  local given = check.options({ length = usual }, position, ...).length
  local length = math.tointeger(given)
  if not length or length < 1 and length ~= usual then
    refuse(position, "a length of at least 1 expected, got " .. given)
  end
  for d in next, chosen do
    if (d == final and length or shape[d]) < 1 then
      local advice = d == final and "; give a length" or ""
      refuse(
        1,
        check.describe((...)) .. " has no points to transform along dimension " .. d .. advice
      )
    end
  end
  return chosen, final, length --[[@as integer]]
end

---@param chosen table<integer, true> loses the dimensions that are taken
---@param last integer
---@param most integer
---@return integer first of the run of chosen dimensions that ends with `last`
local function take_run(chosen, last, most)
  local first = last + 1
  while chosen[first - 1] and last - first + 1 < most do
    first = first - 1
    chosen[first] = nil
  end
  return first
end

---The final dimension is the one that may be real, or change its length. It goes first, but in
---irfft last.
---@param whole gpu.array.FourierStep with the final dimension as `last`
---@param chosen table<integer, true>
---@return gpu.array.Transform
local function plan(whole, chosen)
  local kind, list = whole.kind, {}
  local is_plain = (kind == "fft" or kind == "ifft") and whole.length == whole.from[whole.last]
  local own = not is_plain
    and tables.with(whole, {
      first = take_run(chosen, whole.last, kind == "irfft" and 1 or MOST_TOGETHER),
    })
  local shape = kind == "irfft" and whole.from or whole.to
  local rest = (kind == "fft" or kind == "rfft") and "fft" or "ifft"
  for d = #shape, 1, -1 do
    if chosen[d] then
      local first = take_run(chosen, d, MOST_TOGETHER)
      local run =
        { kind = rest, from = shape, to = shape, first = first, last = d, length = shape[d] }
      list[#list + 1] = tables.with(whole, run)
    end
  end
  if own then
    table.insert(list, kind == "irfft" and #list + 1 or 1, own)
  end
  for index, step in next, list do
    step.is_real, step.divisor = index == 1 and whole.is_real, index == #list and whole.divisor or 1
    list[index] = steps.plan(step)
  end
  return kernels.chain(list)
end

---@param kind "fft"|"ifft"|"rfft"|"irfft"
---@param ... any
---@return fun(source: gpu.Buffer): gpu.Buffer routine
local function transform(kind, ...)
  local buffer = check.operand(1, ...)
  if kind == "rfft" and types.real[buffer.type] then
    refuse(
      1,
      "real numbers expected, got " .. check.describe(buffer) .. "; use fft, or take real()"
    )
  end
  local device, element, from, _, offset =
    devices.of(buffer), types.as_complex(buffer.type), primitives.layout(buffer)
  local chosen, final, length = check_dimensions(kind, from, ...)
  local to, is_real = { table.unpack(from) }, not types.real[buffer.type] and kind ~= "irfft"
  to[final] = kind == "rfft" and primitives.quotient(length, 2) + 1 or length
  local result = kind == "irfft" and types.real[element] or element
  primitives.check_shape(result, 1, table.unpack(to))
  if buffer.count == 0 then
    return function()
      return primitives.new(device.context, result, to):fill(0)
    end
  end
  local divisor = 1
  for d in next, (kind == "ifft" or kind == "irfft") and chosen or {} do
    divisor = divisor * to[d]
  end
  -- A result that is too large is refused here, before a library spends time and memory on a plan.
  primitives.discard(primitives.new(device.context, result, to))
  local taken = is_real and types.real[element] or element
  local is_ready = buffer.dense and buffer.type == taken
  local run = plan({
    device = device,
    kind = kind,
    element = element --[[@as "c64"]],
    from = from,
    to = to,
    first = final,
    last = final,
    length = length,
    is_real = is_real,
    is_shifted = is_ready and offset % types.size[element] ~= 0,
    divisor = divisor,
  }, chosen)
  return function(source)
    local dense = is_ready and source or source:convert(taken)
    local transformed = run(dense)
    copies.release(dense, source)
    return transformed
  end
end

function methods.fft(...)
  return transform("fft", ...)
end

function methods.ifft(...)
  return transform("ifft", ...)
end

function methods.rfft(...)
  return transform("rfft", ...)
end

function methods.irfft(...)
  return transform("irfft", ...)
end

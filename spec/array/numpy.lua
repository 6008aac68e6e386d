-- Holds results against NumPy's, which spec/array/oracle.py computes, on seeded shapes and views.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

local numpy = {}

local EPSILON = { bf16 = 2 ^ -7, f16 = 2 ^ -10, f32 = 2 ^ -23, f64 = 2 ^ -52 }
EPSILON.c64, EPSILON.c128 = EPSILON.f32, EPSILON.f64
local LARGEST = { f16 = 65520, bf16 = 0x1.ffp127, f32 = 0x1.ffffffp127, c64 = 0x1.ffffffp127 }
local SMALLEST = { f16 = 2 ^ -24, f64 = 2 ^ -1022, c128 = 2 ^ -1022 }

local requests, answers

local function connect()
  for _, python in ipairs { "/usr/bin/python3", "python3" } do
    if select(2, scratch.try(python .. " -c 'import numpy'")) then
      local pipe = os.tmpname()
      scratch.run(("rm %s && mkfifo %s"):format(pipe, pipe))
      requests = assert(io.popen(("%s spec/array/oracle.py >%s"):format(python, pipe), "w"))
      answers = assert(io.open(pipe))
      return os.remove(pipe)
    end
  end
end

-- Evaluates Python: statements and a last expression, between semicolons. `operands` has buffers by
-- name; the source can also use `np`, and `wide(a)` for floats as 64 bits. Gives a list of results,
-- each with a kind, a shape and flat values. A complex number is two of those.
function numpy.evaluate(source, operands)
  need(requests or connect(), "Python with NumPy")
  local head, contents = { source }, {}
  for name, buffer in pairs(operands) do
    head[#head + 1] =
      table.concat({ name, buffer.type, table.concat(buffer.shape, " "), buffer.bytes }, "\t")
    contents[#contents + 1] = buffer:tobytes()
  end
  requests:write(table.concat(head, "\t"), "\n", table.concat(contents))
  requests:flush()
  local answer, results = assert(answers:read(), "NumPy has ended"), {}
  assert(not answer:find "^error", source .. ": " .. answer)
  for kind, lengths, size in (answer .. "\t"):gmatch "(.)\t(.-)\t(.-)\t" do
    local bytes, shape = size == "0" and "" or answers:read(math.tointeger(size)), {}
    for length in lengths:gmatch "%d+" do
      shape[#shape + 1] = math.tointeger(length)
    end
    local values, format = {}, kind:find "[fc]" and "d" or "i8"
    for n = 1, #bytes // 8 do
      values[n] = string.unpack(format, bytes, 8 * n - 7)
    end
    results[#results + 1] = { kind = kind, shape = shape, values = values }
  end
  return results
end

local function flatten(value, into)
  if type(value) == "table" then
    for _, part in ipairs(value) do
      flatten(part, into)
    end
  elseif type(value) == "userdata" then
    into[#into + 1], into[#into + 2] = value.re, value.im
  else
    into[#into + 1] = value == true and 1 or value or 0
  end
  return into
end

local function is_near(want, got, element, ulps, scale)
  if want == got or want ~= want then
    return want == got or got ~= got
  elseif math.abs(want) >= (LARGEST[element] or math.huge) then
    return got == want * math.huge
  end
  local room = ulps * (EPSILON[element] or 0) * math.max(math.abs(want), scale)
  return room > 0 and math.abs(want - got) <= room + (SMALLEST[element] or 2 ^ -126)
end

-- Holds `got`, a list of buffers and Lua values, against the results of the source. The options are
-- `ulps` of error that floats may have (0), the `scale` below which that stops shrinking (0), the
-- `type` whose ulps a Lua number is given, and a `label` for a failure.
function numpy.agree(got, source, operands, options)
  options = options or {}
  local label = { options.label or "", source }
  for name, buffer in pairs(operands) do
    local strides = table.concat(buffer.strides, ", ")
    label[#label + 1] = ("%s = %s%s by {%s}"):format(name, buffer.type, buffer.shape, strides)
  end
  local function fail(format, ...)
    error(table.concat(label, "; ") .. ": " .. format:format(...), 3)
  end
  local wanted = numpy.evaluate(source, operands)
  if #wanted ~= #got then
    fail("expected %d results, got %d", #wanted, #got)
  end
  for index, want in ipairs(wanted) do
    local result = got[index]
    local is_buffer = type(result) == "userdata" and debug.getmetatable(result).__len
    local shape = is_buffer and table.concat(result.shape, " ") or ""
    if shape ~= table.concat(want.shape, " ") then
      fail("expected the shape {%s}, got {%s}", table.concat(want.shape, " "), shape)
    end
    local values = flatten(is_buffer and result:totable() or result, {})
    local element = is_buffer and result.type or want.kind:find "[fc]" and options.type
    if #values ~= #want.values then
      fail("expected %d numbers, got %d", #want.values, #values)
    end
    for n, value in ipairs(want.values) do
      if
        value ~= values[n]
        and not is_near(value, values[n], element, options.ulps or 0, options.scale or 0)
      then
        fail("result %d, number %d: expected %s, got %s", index, n, value, values[n])
      end
    end
  end
end

local PRIMES = { 2, 3, 5, 7, 13, 31, 67, 257, 1031, 4099 }

-- A random shape of about `most` elements at most. Lengths of 1 and primes are frequent.
function numpy.shape(most, rank)
  local shape, left = {}, most
  for d = 1, rank or math.random(4) do
    local length, prime = math.floor(left ^ math.random() + 0.5), PRIMES[math.random(#PRIMES)]
    length = math.max(math.random(3) == 1 and prime <= left and prime or length, 1)
    table.insert(shape, math.random(d), length)
    left = math.max(left // length, 1)
  end
  return shape
end

-- The most elements that a case should have on the device, given that for a card.
function numpy.most(device, on_card)
  return devices.is_card(device) and on_card
    or math.min(device.name:find "Oclgrind" and 300 or 6000, on_card)
end

numpy.LAYOUTS = { "dense", "offset", "sliced", "transposed", "flipped", "broadcast" }

local function draw(element)
  if element == "bool" then
    return math.random(2) == 1
  elseif element:find "^c" then
    return require("gpu").complex(draw "f32", draw "f32")
  end
  return element:find "f" and math.random(-128, 128) / 8
    or math.random(element:find "u" and 0 or -100, 100)
end

-- A view of a shape, in one of the LAYOUTS or a random one. `value` gives its elements; by default
-- they are small numbers that every type holds exactly, with many ties.
function numpy.operand(device, element, shape, layout, value)
  layout = layout or numpy.LAYOUTS[math.random(#numpy.LAYOUTS)]
  local stored, d, order = { table.unpack(shape) }, math.random(#shape), {}
  for index = 1, #shape do
    table.insert(order, layout == "transposed" and math.random(index) or index, index)
  end
  for index, place in ipairs(order) do
    stored[place] = shape[index]
  end
  local count, offset = 1, layout == "dense" and 0 or math.random(3)
  stored[d] = layout == "sliced" and 2 * shape[d] + 1 or layout == "broadcast" and 1 or stored[d]
  for _, length in ipairs(stored) do
    count = count * length
  end
  local values = check.list(count + offset, function()
    if value then
      return value(element)
    end
    return draw(element)
  end)
  local view = device:buffer(element, values):sub(offset + 1, -1):reshape(table.unpack(stored))
  if layout == "sliced" then
    local parts = check.list(d, function()
      return {}
    end)
    parts[d] = shape[d] > 0 and (math.random(2) == 1 and { 2, -1, 2 } or { 2, shape[d] + 1 })
    return parts[d] and view[parts] or device:buffer(element, table.unpack(shape))
  end
  return layout == "flipped" and view:flip(d)
    or layout == "broadcast" and view:expand(table.unpack(shape))
    or view:permute(table.unpack(order))
end

-- Whether the device takes case `n` of a sweep in which each case compiles kernels of its own. A
-- card takes all. Of the other devices, the stand-in CUDA card takes one case in `every`, and the
-- rest, which are slower to compile, fewer. A short run takes a third of that.
function numpy.takes(device, n, every)
  if devices.is_card(device) then
    return true
  end
  every = every * (device.backend == "cuda" and 1 or 5) * sweep.size(3, 1)
  return (n + #device.name + #device.backend + sweep.size(sweep.seed, 0)) % every == 0
end

return numpy

-- Transforms along one dimension with the kernels of kernels/tuned/fourier/. A length with no prime
-- factor above 31 takes passes of Stockham's algorithm. Any other takes Bluestein's, which is a
-- convolution whose length is a power of two.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local rules = require "gpu.array.rules"
local tables = require "gpu.array.tables"
local types = require "gpu.array.types"

local discard, launch, new, quotient =
  primitives.discard, primitives.launch, primitives.new, primitives.quotient
local with = tables.with

local kernels = {}

-- An item holds all the points of one, and compiling it takes time by its square.
local RADICES = { 31, 29, 23, 19, 17, 13, 11, 7, 5, 3, 2 }

---The lines of a dense [outer][given][inner] buffer, and what is made of them.
---@class gpu.array.FourierLines
---@field device gpu.array.Device
---@field element "c64"|"c128"
---@field outer integer
---@field inner integer
---@field given integer
---@field length integer of the transform
---@field kept integer elements in each line of the result
---@field load "WHOLE"|"REAL"|"HALF"|"NOTHING" as kernels/tuned/fourier/lines.cl says
---@field store "WHOLE"|"REAL"
---@field conjugates integer the same
---@field divisor integer of every result
---@field shape? integer[] of the result; without one it is flat

---Gives a new buffer, and leaves its source as it is.
---@alias gpu.array.Transform fun(source: gpu.Buffer|false): gpu.Buffer

---@param lines gpu.array.FourierLines
---@param name string of the kernel and its file
---@param defines table
---@return lightuserdata kernel
---@return integer[] words that every kernel takes
---@return fun(): gpu.Buffer make_result
local function prepare(lines, name, defines)
  local real, across = types.real[lines.element], lines.outer * lines.inner
  local most = lines.load == "HALF" and quotient(lines.length, 2) + 1 or lines.length
  local used = math.min(lines.given, most)
  defines.PARTS, defines.LOAD, defines.STORE, defines.PADS =
    2, lines.load, lines.store, used < most or defines.CHIRP or false
  local kernel = devices.kernel(lines.device, name, {
    name = "fft",
    files = {
      "engines/layout.cl",
      "tuned/parts.cl",
      "tuned/fourier/lines.cl",
      "tuned/fourier/" .. name .. ".cl",
    },
    operands = {},
    computed = real,
    steps = lines.device.group == 1 and 1024 or 4,
    narrow = across * math.max(lines.given, lines.length, lines.kept) < 2 ^ 30,
    defines = defines,
  })
  local context, element = lines.device.context, lines.store == "REAL" and real or lines.element
  local shape = lines.shape or across * lines.kept
  return kernel,
    { lines.length, lines.given, used, lines.kept, lines.inner, lines.conjugates, lines.divisor },
    function()
      return new(context, element, shape)
    end
end

---Copies the lines without transforming them.
---@param lines gpu.array.FourierLines
---@param chirp? boolean
---@return fun(source: gpu.Buffer|false, target?: gpu.Buffer): gpu.Buffer
function kernels.carry(lines, chirp)
  local flat = not chirp and lines.load ~= "HALF" and lines.given == lines.kept
  local kernel, words, make = prepare(lines, "carry", { CHIRP = chirp or false, FLAT = flat })
  local count = lines.outer * lines.kept * lines.inner
  local groups = devices.divide_up(count, 1024)
  return function(source, target)
    target = target or make()
    launch(kernel, groups, target, source, words, count)
    return target
  end
end

---@param length integer
---@return integer[]? factors the greatest first, unless one is above 31
function kernels.factors(length)
  local factors = {}
  for _, prime in next, RADICES do
    while length % prime == 0 do
      factors[#factors + 1], length = prime, quotient(length, prime)
    end
  end
  return length == 1 and factors or nil
end

---@param factors integer[] the greatest first
---@param most integer
---@return integer[] products of the factors, few and about equal, of which none is above `most`
local function gather(factors, most)
  for count = 1, #factors do
    local products, largest = {}, 1
    for index = 1, count do
      products[index] = 1
    end
    for _, factor in next, factors do
      table.sort(products)
      products[1] = products[1] * factor
      largest = math.max(largest, products[1])
    end
    if largest <= most then
      table.sort(products)
      return products
    end
  end
  return factors
end

---@param points integer
---@param most integer the largest radix
---@return string stages as kernels/tuned/fourier/pass.cl takes them
local function spell_stages(points, most)
  local radices, twos, stages, span = {}, {}, {}, 1
  for _, factor in next, kernels.factors(points) or {} do
    table.insert(factor == 2 and twos or radices, factor)
  end
  for _, radix in next, gather(twos, most) do
    table.insert(radices, 1, radix)
  end
  for index = 1, #radices do
    local radix = radices[index]
    local kind = radix == 2 and "TWO" or radix % 2 == 1 and "ODD" or "POWER_OF_TWO"
    stages[index], span = "STAGE(" .. kind .. ", " .. radix .. ", " .. span .. ")", span * radix
  end
  return table.concat(stages, " ")
end

---@param device gpu.array.Device
---@param element string
---@return integer points that a group holds at once
local function tile_of(device, element)
  local bytes = (device.group == 1 or device.shared_memory >= 49152) and 32768 or 16384
  return quotient(device.shared_memory < 32768 and 8192 or bytes, types.size[element])
end

---@param lines gpu.array.FourierLines
---@param points integer
---@param done integer
---@return gpu.array.Transform
local function plan_pass(lines, points, done)
  local tile, width = tile_of(lines.device, lines.element), 1
  while width < 256 and 2 * width * points <= tile do
    width = 2 * width
  end
  local kernel, words, make = prepare(lines, "pass", {
    POINTS = points,
    COLUMNS = width,
    STAGES = spell_stages(points, tile >= 4096 and 16 or 8),
    READS_ALONG = lines.inner == 1 and points == lines.length,
    WRITES_ALONG = lines.inner == 1 and done == 1,
    TWIDDLES = done > 1,
  })
  local columns = lines.outer * quotient(lines.length, points) * lines.inner
  local groups = devices.divide_up(columns, width)
  return function(source)
    local result = make()
    launch(kernel, groups, result, source, words, done, columns)
    return result
  end
end

---@param steps gpu.array.Transform[]
---@return gpu.array.Transform all of them in turn
function kernels.chain(steps)
  return not steps[2] and steps[1]
    or function(source)
      local result = steps[1](source)
      for index = 2, #steps do
        local before = result
        result = steps[index](before)
        discard(before)
      end
      return result
    end
end

---@param lines gpu.array.FourierLines
---@param is_first boolean
---@param is_last boolean
---@param between integer the length of the lines that lie between two steps
---@return gpu.array.FourierLines part what one of several steps does of the loading and storing
local function part_of(lines, is_first, is_last, between)
  local part, inverse = with(lines, {}), lines.conjugates > 0
  part.conjugates = inverse and (is_first and 1 or 0) + (is_last and 2 or 0) or 0
  if not is_first then
    part.load, part.given = "WHOLE", between
  end
  if not is_last then
    part.store, part.kept, part.divisor, part.shape = "WHOLE", between, 1, nil
  end
  return part
end

---@param lines gpu.array.FourierLines
---@param factors integer[]
---@return gpu.array.Transform
local function plan_stockham(lines, factors)
  local tile = tile_of(lines.device, lines.element)
  -- Where the columns are neighbours, a group needs a few of them to read whole cache lines.
  local radices = gather(factors, lines.inner == 1 and lines.length <= tile and tile or tile / 8)
  local steps, done = {}, 1
  for index, points in next, radices do
    steps[index] =
      plan_pass(part_of(lines, index == 1, index == #radices, lines.length), points, done)
    done = done * points
  end
  return kernels.chain(steps)
end

---@param lines gpu.array.FourierLines
---@return gpu.array.Transform
local function plan_bluestein(lines)
  local size, element = 2, lines.element
  while size < 2 * lines.length - 1 do
    size = 2 * size
  end
  if size > 2 ^ 33 then
    local advice = "; past 2^32, a length can have no prime factor above 31"
    primitives.refuse(nil, "gpu: not supported: a transform of " .. lines.length .. advice)
  end
  local padded = with(part_of(lines, false, false, size), { length = size })
  local single = with(padded, { outer = 1, inner = 1, shape = { size, 1 } })
  local make_filter = kernels.chain({
    kernels.carry(with(single, { length = lines.length, load = "NOTHING", conjugates = 2 }), true),
    kernels.plan(single),
  })
  local forward = kernels.plan(with(padded, { shape = { lines.outer, size, lines.inner } }))
  local product = "function(a, b) return a * b end"
  local multiply = rules.get("fft (product)", product, element, { element, element })
  return kernels.chain({
    kernels.carry(part_of(lines, true, false, size), true),
    function(source)
      local result, filter = forward(source), make_filter(false)
      primitives.apply(multiply, result, result, filter)
      discard(filter)
      return result
    end,
    kernels.plan(with(padded, { conjugates = 3, divisor = size })),
    kernels.carry(part_of(lines, false, true, size), true),
  })
end

---@param lines gpu.array.FourierLines with `conjugates` 0 for a forward transform, or 3
---@return gpu.array.Transform
function kernels.plan(lines)
  local factors = kernels.factors(lines.length)
  if lines.length == 1 then
    return kernels.carry(lines)
  end
  return factors and plan_stockham(lines, factors) or plan_bluestein(lines)
end

return kernels

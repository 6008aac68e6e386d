-- The schedules of kernels/tuned/matmul/. docs/products.md describes them.

local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local tables = require "gpu.array.tables"
local types = require "gpu.array.types"

local append = tables.append
local divide_up, launch, quotient = devices.divide_up, primitives.launch, primitives.quotient

local kernels = {}

---The strides of an operand.
---@class gpu.array.Factor
---@field batch integer[]
---@field across integer between the rows of the left one, or the columns of the right one
---@field step integer along the inner dimension

---result[batch...][m][n] = a[batch...][m][k] times b[batch...][k][n]. The result is dense.
---@class gpu.array.Product
---@field device gpu.array.Device
---@field element string
---@field batch integer[] at least one length
---@field count integer their product
---@field m integer
---@field n integer
---@field k integer
---@field a gpu.array.Factor
---@field b gpu.array.Factor

---@alias gpu.array.Multiplier fun(result: gpu.Buffer, a: gpu.Buffer, b: gpu.Buffer)

-- A large GPU is busy with this many items, or groups of a tiled kernel.
local BUSY_ITEMS, BUSY_GROUPS = 2 ^ 17, 128
-- The most steps of one item: where the driver cuts loops short, and anywhere.
local SHORT_RUN, LONG_RUN = 65536, 2 ^ 30
local SQUARE, CPU_ROWS, CPU_COLUMNS = 128, 128, 128
-- The rows and columns of each kind of tile, and what an element of one costs.
local TILES = { { 64, 64, 1 }, { 256, 16, 1.3 }, { 16, 256, 1.3 }, { 32, 32, 1.7 } }

-- In multiplications: what finding its place costs each element of `dots`; the work that `dots`
-- does in the time of a launch; and that of one matrix below which a tile is mostly empty.
local PLACE_WORK, SMALL_WORK, TINY_WORK = 12, 2 ^ 23, 3072

---@param element string
---@return string type of its sums
local function summed(element)
  local kind = types.kind[element]
  if kind == "signed" or kind == "unsigned" then
    return types.size[element] == 8 and "u64" or "u32"
  end
  return types.computed[element]
end

---@param product gpu.array.Product
---@param name string
---@param walk gpu.array.Walk
---@param settings table<string, integer|boolean> macros
---@return lightuserdata kernel
local function open(product, name, walk, settings)
  local element, computed, traits = product.element, summed(product.element), {}
  for setting, value in next, settings do
    traits[#traits + 1] = setting .. tostring(value)
  end
  table.sort(traits)
  local key = name .. element .. walk.rank .. tostring(walk.narrow) .. table.concat(traits)
  local program = product.device.programs[key]
    or devices.open(product.device, key, {
      engine = "matmul",
      name = "matmul",
      kernels = { name },
      operands = { settings.ADDS_PARTS and computed or element },
      computed = computed,
      result = element,
      rank = walk.rank,
      narrow = walk.narrow,
      settings = settings,
    })
  return program[name]
end

---@type fun(product: gpu.array.Product, adds_parts?: boolean): gpu.array.Multiplier
local plan_dots

---@param product gpu.array.Product
---@param kernel lightuserdata
---@param groups integer for each part of the inner dimension
---@param span integer the steps of a part
---@param walk gpu.array.Walk
---@param ... integer the kernel's own words
---@return gpu.array.Multiplier
local function in_parts(product, kernel, groups, span, walk, ...)
  local outputs, parts = product.count * product.m * product.n, divide_up(product.k, span)
  local words = { outputs, product.k, span, product.a.step, product.b.step, table.unpack(walk) }
  words = append(words, ...)
  if parts <= 1 then
    return function(result, a, b)
      launch(kernel, groups, result, false, a, b, words)
    end
  end
  local context, computed = product.device.context, summed(product.element)
  local add = plan_dots({
    device = product.device,
    element = product.element,
    batch = { 1 },
    count = 1,
    m = outputs,
    n = 1,
    k = parts,
    a = { batch = { 0 }, across = 1, step = outputs },
    b = { batch = { 0 }, across = 0, step = 0 },
  }, true)
  return function(result, a, b)
    local partials = primitives.new(context, computed, parts * outputs)
    launch(kernel, groups * parts, result, partials, a, b, words)
    add(result, partials, partials)
    primitives.discard(partials)
  end
end

---Chooses what neighbouring items of `dots` differ in, by the lines of memory that 32 of them read.
---@param product gpu.array.Product
---@return "column"|"row"|"step"
local function choose_neighbours(product)
  local m, n, k, a, b = product.m, product.n, product.k, product.a, product.b
  local function lines(count, stride)
    return math.min(count, 1 + (count - 1) * math.abs(stride) * types.size[product.element] / 128)
  end
  local matrices = math.min(math.max(32 / (m * n), 1), product.count)
  local function by_outputs(fast, fast_stride, slow, slow_stride)
    local outer = math.min(divide_up(32, fast), slow)
    return matrices * (lines(math.min(fast, 32), fast_stride) + lines(outer, slow_stride))
  end
  local by_column = by_outputs(n, b.across, m, a.across)
  local by_row = by_outputs(m, a.across, n, b.across) + lines(32, n) / math.max(k, 1)
  local by_step = k >= 16 and lines(32, a.step) + lines(32, b.step) + 64 / k or math.huge
  return by_step < math.min(by_column, by_row) and "step"
    or by_row < by_column and "row"
    or "column"
end

---@param product gpu.array.Product
---@param adds_parts? boolean
---@return gpu.array.Multiplier
function plan_dots(product, adds_parts)
  local device, m, n, k, a, b =
    product.device, product.m, product.n, product.k, product.a, product.b
  local outputs, neighbours = product.count * m * n, choose_neighbours(product)
  local function arrange(batch, row, column)
    if n == 1 then -- which also keeps a batch of seven dimensions within a walk's eight
      return append(batch, row)
    end
    return neighbours == "row" and append(batch, column, row) or append(batch, row, column)
  end
  local targets, stride = {}, m * n
  for d = #product.batch, 1, -1 do
    targets[d], stride = stride, stride * product.batch[d]
  end
  local walk = primitives.merge(
    false,
    arrange(product.batch, m, n),
    arrange(a.batch, a.across, 0),
    arrange(b.batch, 0, b.across),
    arrange(targets, n, 1)
  )

  local adjacent, lanes, bits, parts = neighbours == "step", 1, 0, 1
  if device.group == 1 then
    while 2 ^ bits * (k + 8) < 2 ^ 15 do
      bits = bits + 1
    end
    parts = outputs < 64 and divide_up(k, 65536) or 1
  else
    local function wants_more()
      local run = k / lanes
      local is_idle = outputs * lanes < BUSY_ITEMS and run > 8
      if adjacent then
        return is_idle or lanes < 32 and run >= 8
      end
      return is_idle and device.group / lanes >= 2 * math.min(outputs, 16)
    end
    local most_run = device.short_loops and SHORT_RUN or LONG_RUN
    while lanes < device.group and (wants_more() or k / lanes > most_run) do
      lanes = 2 * lanes
    end
    while lanes * 2 ^ bits < device.group do
      bits = bits + 1
    end
    if outputs * lanes < BUSY_ITEMS and k > 64 * lanes then
      parts = math.min(math.ceil(2 * BUSY_ITEMS / (outputs * lanes)), quotient(k, 16 * lanes))
    end
  end
  local span = math.max(divide_up(divide_up(k, adds_parts and 1 or parts), lanes), 1) * lanes
  local packs = divide_up(outputs, math.floor(2 ^ bits))
  local kernel = open(product, "dots", walk, { ADDS_PARTS = adds_parts or false })
  return in_parts(product, kernel, packs, span, walk, bits, adjacent and 1 or 0, packs)
end

---@param product gpu.array.Product
---@return gpu.array.Multiplier
local function plan_tiles(product)
  local m, n, k, a, b = product.m, product.n, product.k, product.a, product.b
  local function count_tiles(rows, columns)
    return product.count * divide_up(m, rows) * divide_up(n, columns)
  end
  local name, settings, groups, busy = "tiles", {}, 0, BUSY_GROUPS
  if product.device.group == 1 then
    settings, busy = { ROWS = CPU_ROWS, COLUMNS = CPU_COLUMNS }, 8
    groups = count_tiles(CPU_ROWS, CPU_COLUMNS)
  else
    -- A long inner dimension can be shared among groups, where the tiles alone are too few.
    local least, fewest = math.huge, k < 512 and BUSY_GROUPS or 0
    for _, tile in next, TILES do
      local count = count_tiles(tile[1], tile[2])
      local cost = math.max(count, fewest) * tile[1] * tile[2] * tile[3]
      if cost < least then
        least, groups, settings = cost, count, { ROWS = tile[1], COLUMNS = tile[2] }
      end
    end
    local squares = count_tiles(SQUARE, SQUARE)
    local fits = (a.step == 1 or a.across == 1) and (b.step == 1 or b.across == 1)
    local cost = math.max(squares, BUSY_GROUPS) * SQUARE * SQUARE * 0.6
    if fits and types.kind[product.element] ~= "complex" and cost < least then
      name, groups, busy = "squares", squares, 0
      settings = { A_ALONG = a.step == 1, B_ALONG = b.across ~= 1 }
    end
  end
  local parts = groups < busy
    and k >= 512
    and math.min(divide_up(2 * busy, groups), quotient(k, 128))
  local span = divide_up(divide_up(k, parts or 1), 16) * 16
  local walk = primitives.merge(false, product.batch, a.batch, b.batch)
  local kernel = open(product, name, walk, settings)
  return in_parts(product, kernel, groups, span, walk, m, n, a.across, b.across, product.count)
end

---@param outputs number
---@param k integer
---@return boolean small `dots` is done with it in the time of a launch, whatever its layout
function kernels.is_small(outputs, k)
  return outputs * (k + PLACE_WORK + 0.0) <= SMALL_WORK
end

---@param product gpu.array.Product
---@return boolean slight it is small, or has two sides so short that no library does it well
function kernels.is_slight(product)
  local m, n, k = product.m, product.n, product.k
  local narrow, wide, area = math.min(m, n), math.max(m, n), 1.0 * m * n
  local tiny = types.size[product.element] == 2 and TINY_WORK / 2 or TINY_WORK
  return kernels.is_small(product.count * area, k)
    or k == 0
    or narrow <= 4 and k <= 16 and narrow * k <= 32
    or wide <= 16 and area <= 32
    or area * (k + PLACE_WORK) <= tiny
end

---@param product gpu.array.Product
---@return gpu.array.Multiplier
function kernels.plan(product)
  local m, n, device = product.m, product.n, product.device
  local suits_dots
  if device.group == 1 then
    local runs_along = product.a.step == 1 and product.b.step == 1
    suits_dots = product.k == 0 or m * n <= 16 or n == 1 or m == 1 and runs_along
  else
    suits_dots = device.short_loops
      or kernels.is_slight(product)
      or math.min(m, n) <= 4
      or m * n <= 256 and product.k <= 32
      or m * n <= 64
  end
  return suits_dots and plan_dots(product) or plan_tiles(product)
end

return kernels

-- sort, argsort and topk against NumPy.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"

local raises = check.raises

local TYPES = { "bool", "bf16", table.unpack(check.types) }

-- Mostly ties, with every value that has a rule of its own.
local function special(element)
  if element == "bool" then
    return math.random(2) == 1
  elseif element:find "f" then
    local rare = { 0 / 0, -(0 / 0), 1 / 0, -1 / 0, 0.0, -0.0, 6e-8, -6e-8, 65504 }
    return rare[math.random(3 * #rare)] or math.random(-300, 300) / 7
  end
  local bits = tonumber(element:sub(2))
  local least = element:find "i" and -1 << bits - 1 or 0
  local rare = { least, least + (1 << bits) - 1, 0, 1, least + 1 }
  return rare[math.random(3 * #rare)] or least + (math.random(0) >> 64 - bits)
end

-- Python that leaves in `order` the stable order of `a` along an axis. Read backwards, the stable order
-- of the reversed rows is the stable descending one.
local function order_in_numpy(d, descending)
  local source = d and ("axis = %d; "):format(d - 1) or "a = a.ravel(); axis = 0; "
  local sorted = descending
      and "a.shape[axis] - 1 - np.flip(np.argsort(np.flip(a, axis), axis, 'stable'), axis)"
    or "np.argsort(a, axis, 'stable')"
  return source .. "order = " .. sorted .. "; "
end

local OPERATIONS = {}

function OPERATIONS.argsort(a, d, descending)
  local got = a:argsort(d, { descending = descending })
  numpy.agree({ got }, order_in_numpy(d, descending) .. "order + 1", { a = a })
end

-- The bits are compared, so the zeros and the NaNs must keep their order too.
function OPERATIONS.sort(a, d, descending)
  local before = a:clone()
  local bits = "u" .. 8 * #before:tobytes() // a.count
  assert.equal(a, a:sort(d, { descending = descending }))
  local source = "np.take_along_axis(bits.reshape(a.shape), order, axis).reshape(bits.shape)"
  numpy.agree(
    { a:clone():view(bits):reshape(a.shape) },
    order_in_numpy(d, descending) .. source,
    { a = before, bits = before:view(bits):reshape(a.shape) }
  )
end

function OPERATIONS.topk(a, d, _, k)
  d = d or #a.shape
  k = k or math.floor(a.shape[d] ^ math.random())
  local source =
    "order = np.take(order, range(%d), axis); np.take_along_axis(a, order, axis), order + 1"
  numpy.agree({ a:topk(k, d) }, order_in_numpy(d, true) .. source:format(k), { a = a })
end

local NAMES = { "sort", "argsort", "topk" }
local WRITABLE = { "dense", "offset", "sliced", "transposed", "flipped" }

describe("sorting", function()
  local m = gpu.buffer("f32", 2, 3)

  it("says what is wrong with its arguments", function()
    raises("a dimension from 1 to 2 expected, got 3 for f32[2][3]", m.sort, m, 3)
    raises("got function; the other order is b:sort { descending = true }", m.sort, m, print)
    raises("unknown option 'reverse'; expected descending", m.argsort, m, 1, { reverse = true })
    raises("table of options expected, got boolean", m.argsort, m, nil, true)
    raises("a count from 0 to 3 expected along dimension 2 of f32[2][3], got 4", m.topk, m, 4)
    raises("a count from 0 to 2 expected along dimension 1 of f32[2][3], got -1", m.topk, m, -1, 1)
    raises("number expected, got no value", m.topk, m)
    raises("c64[2] has no order; sort b:abs()", m.sort, gpu.buffer("c64", 2))
    raises("read-only", m.sort, m[1]:expand(2, 3), 2)
  end)

  it("gives the right shapes where there is nothing to sort", function()
    local empty = gpu.buffer("i8", 3, 0)
    assert.equal(empty, empty:sort(1))
    local values, positions = m:topk(0)
    local shapes =
      { empty:argsort(), empty:argsort(1), empty:argsort(2), empty:topk(2, 1), values, positions }
    for index, want in ipairs { "0", "3 0", "3 0", "2 0", "2 0", "2 0" } do
      assert.equal(want, table.concat(shapes[index].shape, " "))
    end
  end)
end)

devices.each(function(device)
  local is_card, case = devices.is_card(device), 0

  for _, element in ipairs(TYPES) do
    for _, name in ipairs(NAMES) do
      case = case + 1
      local seed = case
      if numpy.takes(device, case, 4) then
        it(("does %s on views of %s as NumPy does"):format(name, element), function()
          math.randomseed(700 + seed)
          for _ = 1, 3 do
            local shape = numpy.shape(numpy.most(device, 6000), math.random(is_card and 3 or 2))
            local layout = name == "sort" and WRITABLE[math.random(#WRITABLE)] or nil
            local a = numpy.operand(device, element, shape, layout, special)
            local d = math.random(4) > 1 and math.random(#shape) or nil
            OPERATIONS[name](a, d, math.random(2) == 1)
          end
        end)
      end
    end
  end

  -- On a GPU, each of these takes the schedule that it names.
  local SCHEDULES = {
    { "many rows of ten", "sort", "f32", { 300, 10 }, 2 },
    { "short columns", "argsort", "i16", { 37, 150 }, 1 },
    { "a row that fills a longer tile", "argsort", "f32", { 4352 }, 1 },
    { "a merge of several tiles", "argsort", "f64", { 2, 4700 }, 2 },
    { "two merges of several tiles", "sort", "i64", { 18500 }, 1 },
    { "merges of pairs", "argsort", "f32", { 27, 4901 }, 2, large = true },
    { "merges of pairs, in place along columns", "sort", "u64", { 11600, 12 }, 1, large = true },
    { "one radix pass that adds up its own counts", "sort", "i8", { 19000 }, 1 },
    { "one radix pass along columns", "argsort", "u8", { 18500, 2 }, 1 },
    { "radix passes over bands", "argsort", "f16", { 140001 }, 1, large = true },
    { "a radix pass that keeps half", "topk", "i8", { 2, 18600 }, 2, k = 9000 },
    { "chunks of rows", "topk", "f32", { 33, 4001 }, 2, k = 5, large = true },
    { "chunks of columns", "topk", "i32", { 1031, 130 }, 1, k = 1, large = true },
  }
  for index, schedule in ipairs(SCHEDULES) do
    local title, name, element, shape, d = table.unpack(schedule)
    local is_slow = schedule.large and device.name:find "Oclgrind"
    if numpy.takes(device, index, 2) and not is_slow then
      it("agrees with NumPy in " .. title, function()
        math.randomseed(800 + index)
        local a = numpy.operand(device, element, shape, "offset", special)
        OPERATIONS[name](a, d, index % 2 == 0, schedule.k)
      end)
    end
  end

  it("sorts the buffer of each call, and nothing beside the view", function()
    for turn = 1, 2 do
      local m = device:buffer("f32", { { 9, 3 * turn, 2, 1 }, { 8, 0, -turn, 7 } })
      m:sub(1, 2, 2, 3):sort(-1)
      assert.same({ { 9, 2, 3 * turn, 1 }, { 8, -turn, 0, 7 } }, m:totable())
    end
  end)

  if not is_card then
    return
  end

  -- Too large to send to NumPy. An order is the stable one if each key with its position comes
  -- strictly after the one before it, since the positions cannot then repeat.
  for index, large in ipairs {
    { "f32", 1, 1000003 },
    { "i64", 1, 3000017 },
    { "f64", 1, 40000003 },
    { "i32", 1, 20000003 },
    { "f32", 50, 400009 },
    { "i16", 3000, 9001 },
    { "i8", 300, 70001 },
    { "f16", 1000003, 10 },
  } do
    local element, rows, length = table.unpack(large)
    it(("orders %d rows of %d keys of %s"):format(rows, length, element), function()
      gpu.randomseed(index)
      local descending, spread = index % 2 == 0, element == "i8" and 50 or 8000
      local keys <close> = (device:normal("f32", rows, length) * spread):convert(element)
      local order <close> = keys:argsort(2, { descending = descending })
      assert.same({ 1, length }, { order:min(), order:max() })
      local starts = device:range("i64", 0, rows - 1):reshape(rows, 1) * length
      local want <close> = keys:reshape(-1):take(order + starts)
      local earlier, later = { {}, { 1, -2 } }, { {}, { 2, -1 } }
      local ahead = descending and want[earlier]:gt(want[later]) or want[earlier]:lt(want[later])
      local stable = want[earlier]:eq(want[later]) & order[earlier]:lt(order[later])
      assert.equal(rows * (length - 1), (ahead | stable):sum())
      for _, k in ipairs(descending and { 1, 7, length // 40, length // 2 } or {}) do
        local values, positions = keys:topk(k)
        local first = { {}, { 1, k } }
        assert.equal(
          0,
          k > 0 and values:ne(want[first]):sum() + positions:ne(order[first]):sum() or 0
        )
      end
      assert.equal(0, keys:sort(2, { descending = descending }):ne(want):sum())
    end)
  end
end)

-- Operations on random chains of views, for every type, against plain Lua.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local model = require "spec.array.model"
local naive = require "spec.array.naive"
local sweep = require "spec.support.sweep"

local list = check.list

local function flat(buffer)
  assert(buffer.dense)
  return naive.flatten(buffer:totable())
end

local function number(value)
  return value == true and 1 or value or 0
end

local function less(a, b, element)
  return model.less(number(a), number(b), element)
end

local function each(values, f, others)
  local made = {}
  for n = 1, #values do
    made[n] = f(values[n], others and others[n])
  end
  return made
end

-- A second operand: a transposed buffer that broadcasts to the shape, and its values there.
local function partner(case)
  local shape = list(#case.shape, function(d)
    return math.random(3) == 1 and 1 or case.shape[d]
  end)
  local values = model.values(case.element, naive.count(shape))
  local buffer = case.device:buffer(case.element, table.unpack(shape))
  buffer = #shape > 1 and buffer:t():clone():t() or buffer:flip(1)
  return buffer:write(values), naive.values(naive.expand(naive.dense(shape), case.shape), values)
end

-- The lines along dimension `d`, each a list of values.
local function lines_of(case, d)
  local shape = { table.unpack(case.shape) }
  shape[d] = 1
  return list(naive.count(shape), function(n)
    local at, line = naive.indices(shape, n), {}
    for index = 1, case.shape[d] do
      at[d] = index
      line[index] = case.values[naive.position(case.shape, at)]
    end
    return line
  end)
end

local function total(values)
  local sum = 0
  for n = 1, #values do
    sum = sum + number(values[n])
  end
  return sum
end

local function first_largest(values, element)
  local best = 1
  for n = 1, #values do
    best = less(values[best], values[n], element) and n or best
  end
  return best
end

-- Each takes a case, and gives what plain Lua makes of its values and what the device does.
local OPERATIONS = {}

function OPERATIONS.subtract(case)
  local other, others = partner(case)
  local wraps = not model.is_float(case.element) and case.element ~= "bool"
  return each(case.values, function(a, b)
    return wraps and model.wrap(a - b, case.element) or number(a) - number(b)
  end, others),
    flat(case.view - other)
end

function OPERATIONS.lt(case)
  local other, others = partner(case)
  return each(case.values, function(a, b)
    return less(a, b, case.element)
  end, others),
    flat(case.view:lt(other))
end

function OPERATIONS.map(case)
  local other, others = partner(case)
  local function differ(a, b)
    return a ~= b and 3 or 4
  end
  return each(case.values, differ, others), flat(case.view:map(differ, other))
end

function OPERATIONS.convert(case)
  return each(case.values, function(a)
    return number(a) ~= 0
  end),
    flat(case.view:convert "bool")
end

function OPERATIONS.sum(case)
  local d = math.random(#case.shape)
  local want = each(lines_of(case, d), total)
  want.all = total(case.values)
  local got = flat(case.view:sum(d - #case.shape - 1))
  got.all = case.view:sum()
  return want, got
end

function OPERATIONS.argmax(case)
  local d = math.random(#case.shape)
  local want = each(lines_of(case, d), function(line)
    return first_largest(line, case.element)
  end)
  want.all = first_largest(case.values, case.element)
  local got = flat(case.view:argmax(d))
  got.all = case.view:argmax()
  return want, got
end

function OPERATIONS.max(case)
  return { case.values[first_largest(case.values, case.element)] }, { case.view:max() }
end

function OPERATIONS.dot(case)
  local other, others = partner(case)
  local products = each(case.values, function(a, b)
    return number(a) * number(b)
  end, others)
  return { total(products) }, { case.view:dot(other:expand(case.view.shape)) }
end

function OPERATIONS.cumsum(case)
  local sum = 0
  local want = each(case.values, function(a)
    sum = sum + number(a)
    return sum
  end)
  return case.element == "f16" and flat(case.device:buffer("f16", want)) or want,
    flat(case.view:cumsum())
end

function OPERATIONS.reduce(case)
  local function later(_, b)
    return b
  end
  return { case.values[#case.values] }, { case.view:reduce(later, case.values[1]) }
end

function OPERATIONS.filter(case)
  local unwanted, want = case.values[1], {}
  for n = 1, #case.values do
    if case.values[n] ~= unwanted then
      want[#want + 1] = case.values[n]
    end
  end
  return want, flat(case.view:filter(function(value)
    return value ~= unwanted
  end))
end

function OPERATIONS.argsort(case)
  local order, values = list(#case.values), case.values
  table.sort(order, function(i, j)
    return less(values[i], values[j], case.element) or values[i] == values[j] and i < j
  end)
  return order, flat(case.view:argsort())
end

function OPERATIONS.take(case)
  local width = #case.values // case.shape[1]
  local rows = case.device:buffer("i16", { 1, 0, case.shape[1] })[{ { 3, 1, -2 } }]
  local want = table.move(case.values, #case.values - width + 1, #case.values, 1, {})
  return table.move(case.values, 1, width, width + 1, want), flat(case.view:take(rows))
end

local NAMES = {}
for name in pairs(OPERATIONS) do
  NAMES[#NAMES + 1] = name
end
table.sort(NAMES)

local TYPES = { "bool", table.unpack(check.types) }

local function make_case(device, element, writable)
  while true do
    local shape = { math.random(4), math.random(2, 5), ({ 3, 4, 8, 12, 70 })[math.random(5)] }
    local all = model.values(element, naive.count(shape))
    local buffer = model.view(device, element, all, table.unpack(shape))
    local view, layout, label = naive.chain(buffer, writable, 4)
    if view.count > 1 then
      local case = { device = device, element = element, view = view, shape = layout.shape }
      case.values, case.all, case.cells, case.buffer =
        naive.values(layout, all), all, layout.cells, buffer
      return case, label
    end
  end
end

-- Each pair of an operation and a type compiles kernels of its own. A card takes every pair. The
-- other devices share them out, so that each meets every type and every operation.
local function operations_for(device, index)
  local every = devices.is_card(device) and 1 or device.backend == "cuda" and 2 or 6
  local chosen, shift = {}, #device.name + #device.backend
  for n, name in ipairs(NAMES) do
    chosen[#chosen + 1] = (n + index + shift) % every == 0 and name or nil
  end
  return sweep.some(chosen, 1)
end

devices.each(function(device)
  for index, element in ipairs(TYPES) do
    for _, name in ipairs((element ~= "f64" or device.f64) and operations_for(device, index) or {}) do
      it(("takes chains of views of %s in %s"):format(element, name), function()
        math.randomseed(index, #name + name:byte())
        for _ = 1, devices.is_card(device) and 4 or device.backend == "cuda" and sweep.size(1, 2) or 1 do
          local case, label = make_case(device, element)
          local want, got = OPERATIONS[name](case)
          if element == "f16" and name == "sum" then
            want = table.move(flat(device:buffer("f16", { table.unpack(want) })), 1, #want, 1, want)
          end
          assert.same(want, got, label)
        end
      end)
    end
  end

  it("assigns to and sorts a chain of views, and writes nothing outside it", function()
    math.randomseed(41)
    for round = 1, sweep.size(2, 4) do
      local case, label = make_case(device, "f32", true)
      local other, others = partner(case)
      local want = each(case.values, math.max, others)
      case.view:assign(math.max, case.view, other)
      if round % 2 == 0 then
        table.sort(want)
        case.view:sort()
      end
      for n, cell in ipairs(case.cells) do
        case.all[cell] = want[n]
      end
      assert.same(case.all, naive.flatten(case.buffer:totable()), label)
    end
  end)

  it("multiplies, transposes and reduces views along several dimensions", function()
    local cube = device:buffer("f32", list(24)):reshape(2, 3, 4)
    local m = cube[{ 2, {}, { 4, 1, -3 } }] -- {{16, 13}, {20, 17}, {24, 21}}
    assert.same({ { 1232, 1052 }, { 1052, 899 } }, m:t():matmul(m):totable())
    assert.same({ { 16, 20, 24 }, { 13, 17, 21 } }, m:transpose():totable())
    assert.same({ 3, 15 }, cube:transpose(1, -1)[3][1]:totable())
    assert.same({ { { 68 }, { 100 }, { 132 } } }, cube:sum(1, -1):totable())
    assert.same({ 18.5, 6.5 }, cube:flip(1):mean(3, 2):squeeze():totable())
  end)
end)

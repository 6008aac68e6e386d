-- Sizes and layouts that reach each schedule of the engines, against NumPy.
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"

local add, define = require "spec.array.cases"()

-- Shapes that reach each schedule: many short lines, a few long ones, and both as rows and columns.
local function shapes(device)
  local most = devices.is_card(device) and 700000 or device.name:find "Oclgrind" and 2200 or 40000
  return { { most // 5, 5 }, { 3, most // 3 }, { most // 700, 700 }, { 2, most // 134, 67 } }
end

local function noise(device, element, shape)
  return device:integers("i32", -9, 9, table.unpack(shape)):convert(element)
end

for _, case in ipairs {
  { "sum", "a.sum(%d, keepdims=True)" },
  { "argmax", "a.argmax(%d, keepdims=True) + 1" },
  { "cumsum", "a.cumsum(%d)" },
  { "softmax", "e = np.exp(wide(a)); e / e.sum(%d, keepdims=True)", 32 },
} do
  add("takes " .. case[1] .. " along short and long rows and columns", function(device)
    for _, shape in ipairs(shapes(device)) do
      local a = noise(device, "f32", shape)
      for d = 1, 2 do
        numpy.agree({ a[case[1]](a, d) }, case[2]:format(d - 1), { a = a }, { ulps = case[3] })
      end
    end
  end)
end

add("takes softmax of lines that are shorter than a batch", function(device)
  for length = 1, 4 do
    local a = noise(device, "f32", { 300, length })
    local want = "e = np.exp(wide(a)); e / e.sum(1, keepdims=True)"
    numpy.agree({ a:softmax() }, want, { a = a }, { ulps = 32 })
  end
end)

add("scans one line of more than a block of tiles", function(device)
  local a =
    noise(device, "i8", { device.backend == "cuda" and 1100009 or numpy.most(device, 1100009) })
  numpy.agree({ a:flip(1):cumsum() }, "a[::-1].cumsum()", { a = a })
end)

add("counts runs of equals that are shorter and longer than a tile", function(device)
  local count = device.name:find "Oclgrind" and 4200 or 40000
  local squares = device:range("i64", 1, count):convert "f32" ^ 2
  for _, a in ipairs { (count * count / squares):floor(), squares * 0 + 7 } do
    numpy.agree({ a:unique() }, "np.unique(a, return_counts=True)", { a = a })
  end
end)

add("moves and reduces short and long rows that are not adjacent", function(device)
  for _, shape in ipairs(shapes(device)) do
    local a = noise(device, "i16", shape):sub(1, -1, 2, -1)
    numpy.agree(
      { a:pad(2), a:pad(3, "wrap"), a:roll(-2, -1), a:flip(-1):tile(2, 3), a:max(-2), a:sum(1) },
      "np.pad(a, 2), np.pad(a, 3, 'wrap'), np.roll(a, -2, -1), np.tile(a[..., ::-1], (2, 3)), "
        .. "a.max(-2, keepdims=True), a.sum(0, keepdims=True)",
      { a = a }
    )
  end
end)

add("adds views whose dimensions are turned around a short last one", function(device)
  local rows = device.name:find "Oclgrind" and 9 or 150
  for element, channels in pairs { u8 = 31, f32 = 3 } do
    local a = noise(device, element, { 2, 70, rows, channels })
    local pixels = noise(device, element, { 2, rows, 70, channels }):flip(2):permute(1, 3, 2, 4)
    local planes = noise(device, element, { channels, 2, rows, 70 }):permute(2, 4, 3, 1)
    local operands = { a = a, b = pixels, c = planes }
    numpy.agree({ a + pixels, planes + a, pixels + planes }, "a + b, c + a, b + c", operands)
  end
end)

add("adds transposed and shifted views of those shapes", function(device)
  for _, shape in ipairs(shapes(device)) do
    local a = noise(device, "f32", shape)
    local flat = a:reshape(-1)
    numpy.agree(
      { a:t() - a:t():clone() * 2, flat:sub(2) + flat:sub(1, -2) },
      "f = a.ravel(); -a.swapaxes(-1, -2), f[1:] + f[:-1]",
      { a = a }
    )
  end
end)

for _, case in ipairs { { "f32", "add" }, { "i16", "min" } } do
  add(
    ("puts %s with %s into few and many elements, of which one gets most"):format(case[1], case[2]),
    function(device)
      local count = devices.is_card(device) and 1 << 20 or 17000
      for _, length in ipairs { 3, 5000 } do
        local values = noise(device, case[1], { count })
        local i = gpu.where(
          device:integers("i32", 1, 10, count):gt(1),
          2,
          device:integers("i32", 1, length, count)
        )
        local got = device:buffer(case[1], length):flip(1):put(i, values, case[2])
        local source = "c = np.zeros(%d); np.%s.at(c, i - 1, b); c"
        numpy.agree(
          { got },
          source:format(length, case[2] == "min" and "minimum" or "add"),
          { i = i, b = values }
        )
      end
    end
  )
end

devices.each(define)

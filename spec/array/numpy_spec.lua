-- The operations against NumPy, over seeded types, shapes and views.
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"
local operations = require "spec.array.operations"
local sweep = require "spec.support.sweep"

local WRITABLE = { "dense", "offset", "sliced", "transposed", "flipped" }

local function run(operation, device, element, most)
  local shape =
    numpy.shape(math.min(most, operation.most or most), math.random(operation.least_rank or 1, 4))
  local layout = operation.writes and WRITABLE[math.random(#WRITABLE)] or nil
  local case =
    { device = device, element = element, d = math.random(#shape), value = operation.value }
  case.a = numpy.operand(device, element, shape, layout, operation.value)
  if operation.with then
    operation.with(case)
  end
  local lua, python = operation.lua:gsub("%$(%a+)", case), operation.python:gsub("%$(%a+)", case)
  local operands =
    { a = operation.writes and case.a:clone() or case.a, b = case.b, i = case.i, m = case.m }
  local d = math.random(2) == 1 and case.d or case.d - #shape - 1
  local names = { gpu = gpu, math = math, a = case.a, b = case.b, i = case.i, m = case.m, d = d }
  local got = { assert(load("return " .. lua, lua, "t", names))() }
  local wide = device.f64 and not element:find "^.-f?[13][62]$" and element ~= "c64"
  numpy.agree(got, ("k = %d; %s"):format(case.d - 1, python), operands, {
    ulps = operation.ulps,
    scale = operation.scale,
    type = operation.own_ulps and element or wide and element:find "64$" and "f64" or "f32",
    label = lua,
  })
end

-- These compute in f64 or need 64-bit atomics for such a type, whatever the call.
local function suits(device, element)
  return device.f64
    or element:find "^.?f?[13][62]$" and element ~= "i32" and element ~= "u32"
    or element:find "^[iu]8$"
end

devices.each(function(device)
  local on_card = devices.is_card(device)
  for n, operation in ipairs(operations) do
    -- A card takes one type in three, and each of those compiles several kernels.
    local elements = {}
    for index, element in ipairs(operation.types) do
      local turn = (index + n + sweep.size(sweep.seed, 0) + #device.backend) % #operation.types
      local wanted = on_card and (sweep.long or turn % 4 == 0) or turn == 0
      elements[#elements + 1] = wanted and suits(device, element) and element or nil
    end
    for _, element in ipairs(numpy.takes(device, n, 1) and elements or {}) do
      it(("gives NumPy's %s for %s"):format(operation.lua, element), function()
        math.randomseed(n, sweep.size(sweep.seed, 0) + #device.name + element:byte(-1))
        for round = 1, on_card and 3 or 1 do
          run(operation, device, element, numpy.most(device, round == 1 and 50000 or 3000))
        end
      end)
    end
  end
end)

-- The table of names in docs/numpy.md: each row's Lua gives what its NumPy does.
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"

local rows = {}
for line in io.lines "docs/numpy.md" do
  local python, lua = line:match "^| `(.-)` |.-| `([^`]*)` |$"
  assert(python or not line:find "^| `", line)
  rows[#rows + 1] = python and { python = python, lua = lua }
end
assert(#rows > 60)

devices.each(function(device)
  -- The makers of the module, on this device.
  local module = setmetatable({}, {
    __index = function(_, name)
      return device[name] and function(...)
        return device[name](device, ...)
      end or gpu[name]
    end,
  })

  for n, row in ipairs(rows) do
    if numpy.takes(device, n, 1) then
      it("gives " .. row.python .. " for " .. row.lua, function()
        math.randomseed(n)
        local names = {
          a = numpy.operand(device, "f32", { 3, 4 }, "dense"),
          b = numpy.operand(device, "f32", { 3, 4 }, "dense"),
          m = numpy.operand(device, "bool", { 3, 4 }, "dense"),
          v = device:buffer("f32", { -2, 0.5, 1, 3 }),
          i = device:buffer("i64", { 3, 1 }),
          j = device:buffer("i64", { { 4 }, { 1 }, { 2 } }),
        }
        local before = {}
        for name, buffer in pairs(names) do
          before[name] = buffer:clone()
        end
        names.gpu = module
        local got = { assert(load("return " .. row.lua, row.lua, "t", names))() }
        numpy.agree(
          got,
          "i -= 1; j -= 1; " .. row.python,
          before,
          { ulps = 8, scale = 1, type = "f32" }
        )
      end)
    end
  end
end)

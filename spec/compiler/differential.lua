-- Runs generated functions in the interpreter and on a device, and compares the results bit for bit.
-- As a script, on the default device: lua5.4 spec/compiler/differential.lua FIRST_SEED COUNT
local generator = require "spec.compiler.generator"

local BATCH = 4 -- inference runs again for each list that grows, so a large batch is slow

-- LuaJIT's compiled traces order a NaN in math.min otherwise than its interpreter does.
local _ = rawget(_G, "jit") and rawget(_G, "jit").off()

local unpack, most = table.unpack or rawget(_G, "unpack"), math.maxinteger

-- stylua: ignore
local INPUTS = {
  { "i64", { 0, 1, -1, most or 2 ^ 44, most and -most - 1 or -2 ^ 44, 0x100000000,
    most and -0x20000000000001 or -5, 12345678901234, -987654321, 64, most and 0x20000000000001 or 5, -7 } },
  { "i32", { 5, 0, -1, -0x80000000, 0x7fffffff, 6, -100, 65536, 12345, -64, 2, 999999 } },
  { "u8", { 0, 255, 1, 2, 3, 128, 77, 64, 31, 200, 10, 9 } },
  { "f64", { 0.0, -0.0, 1.5, -2.25, 1e300, 0 / 0, math.huge, 2.0 ^ 53, 3.0, -7.0, 0.1, 1e-310 } },
  { "f64", { 1.0, 2.5, -1.5, 0.0, -1e300, 4.0, -math.huge, 1e-3, 3.0, 2.0 ^ 63, 100.5, -0.75 } },
}
local DATA = { 3, -4, 0x10000000000, 0, 17 }
local LIST =
  { { n = 2, f = 0.5, maybe = 4 }, { n = -9, f = 1e3 }, { n = 70000, f = -2.0, maybe = false } }

local function same(a, b)
  return a ~= a and b ~= b or a == b and (a ~= 0 or not most or 1 / a == 1 / b)
end

local function compare_batch(device, first, count, differences)
  local chunk = assert(load(generator.batch(first, count), "=seeds from " .. first))
  local items, tables, buffers, integers, floats = #INPUTS[1][2], {}, {}, {}, {}
  for index, input in ipairs(INPUTS) do
    tables[index], buffers[index] = input[2], device:buffer(input[1], input[2])
  end
  for row = 1, count do
    integers[row], floats[row] = {}, {}
  end
  table.move({ integers, floats }, 1, 2, #INPUTS + 1, tables)
  local plain = chunk(DATA, LIST, -37, 0xdeadbeefcaf, 1.25)
  for item = 1, items do
    plain(item, unpack(tables))
  end
  buffers[#INPUTS + 1] = device:buffer(most and "i64" or "f64", count, items)
  buffers[#INPUTS + 2] = device:buffer("f64", count, items)
  local compiled = chunk(device:buffer("i64", DATA), LIST, -37, 0xdeadbeefcaf, 1.25)
  device:kernel(compiled, { exact = true })(items, unpack(buffers))
  for index = #INPUTS + 1, #INPUTS + 2 do
    for row, results in ipairs(buffers[index]:totable()) do
      for item, result in ipairs(results) do
        local expected = tables[index][row][item]
        if not same(expected, result) then
          local format = "seed %d, item %d: Lua gives %.17g, the device %.17g"
          table.insert(differences, format:format(first + row - 1, item, expected, result))
          break
        end
      end
    end
  end
end

-- Gives a line for each function that differs.
local function compare(device, first, count)
  local differences = {}
  for start = first, first + count - 1, BATCH do
    compare_batch(device, start, math.min(BATCH, first + count - start), differences)
  end
  return differences
end

if ... == "spec.compiler.differential" then
  return compare
end
local device, first, count = assert(require("gpu").device()), tonumber(arg[1]), tonumber(arg[2])
local differences = compare(device, first, count)
table.insert(
  differences,
  ("%s: %d functions from seed %d, %d differ"):format(device.id, count, first, #differences)
)
print(table.concat(differences, "\n"))
os.exit(#differences == 1)

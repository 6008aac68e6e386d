-- Assertions about errors, and values that specs share.
local assert = require "luassert"

local check = {}

check.types = { "f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64" }

-- string.pack's letter for each type; f16 has none.
check.formats = { f32 = "f", f64 = "d" }
for _, bits in ipairs { 8, 16, 32, 64 } do
  check.formats["i" .. bits], check.formats["u" .. bits] = "i" .. bits // 8, "I" .. bits // 8
end

function check.contains(text, part)
  assert(tostring(text):find(part, 1, true), ("expected %q in: %s"):format(part, text))
end

-- Calls `action` with the rest, expects an error that holds `part`, and returns its message.
function check.raises(part, action, ...)
  local done, message = pcall(action, ...)
  assert(not done, ("expected an error with %q"):format(part))
  check.contains(message, part)
  return message
end

-- Gives the lines that `action` logs, each as "level: message".
function check.logged(action)
  local gpu, lines = require "gpu", {}
  local before = gpu.configure({}).log
  gpu.configure {
    log = function(level, message)
      lines[#lines + 1] = level .. ": " .. message
    end,
  }
  local done, failure = pcall(action)
  gpu.configure { log = before }
  assert(done, failure)
  return lines
end

-- Expects `action` to log one warning, which holds `part`; or with no `part`, none.
function check.warns(part, action)
  local warnings = {}
  for _, line in ipairs(check.logged(action)) do
    warnings[#warnings + 1] = line:match "^warning: (.*)"
  end
  assert.equal(part and 1 or 0, #warnings, table.concat(warnings, "\n"))
  if part then
    check.contains(warnings[1], part)
  end
end

function check.list(count, value_at)
  local list = {}
  for i = 1, count do
    local value = value_at and value_at(i)
    list[i] = value == nil and i or value
  end
  return list
end

return check

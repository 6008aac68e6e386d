-- sort and argsort: a radix sort from the lowest byte up, in kernels/tuned/sort.cl.

local check = require "gpu.array.check"
local copies = require "gpu.array.copies"
local devices = require "gpu.array.devices"
local primitives = require "gpu.array.primitives"
local scans = require "gpu.array.scans"
local types = require "gpu.array.types"

local methods = primitives.methods

local DIGITS = 256

---Moves the keys, and any positions, into the order of their byte at `shift`.
---@param sorted gpu.Buffer
---@param keys gpu.Buffer
---@param moved gpu.Buffer|false
---@param positions gpu.Buffer|false
---@param shift integer
local function run_pass(sorted, keys, moved, positions, shift)
  local device, name, count = devices.of(keys), moved and "argsort" or "sort", keys.count
  local steps = device.group == 1 and 65536 or 16
  local program = device.programs[name .. keys.type]
    or devices.open(device, name .. keys.type, {
      engine = "sort",
      name = name,
      kernels = { "count_digits", "scatter" },
      operands = { keys.type },
      steps = steps,
    })
  local groups = devices.divide_up(count, device.group * steps)
  local counts = primitives.temporary(device.context, "u32", DIGITS * groups)
  primitives.launch(program.count_digits, groups, counts, keys, count, shift)
  local sums = scans.sums(counts, primitives.temporary)
  primitives.launch(program.scatter, groups, sorted, keys, moved, positions, sums, count, shift)
  primitives.discard(counts)
  primitives.discard(sums)
end

---@param ... any
---@return gpu.Buffer
local function check_keys(...)
  local keys = check.operand(1, ...)
  primitives.check_no_more("the order is ascending", false, 2, ...)
  return keys
end

function methods.sort(...)
  local buffer = check_keys(...)
  if buffer.count == 0 then
    return buffer
  end
  local keys = copies.dense(buffer)
  local from, to = keys, primitives.temporary(devices.of(keys).context, keys.type, keys.count)
  local other = to
  for byte = 0, types.size[keys.type] - 1 do
    run_pass(to, from, false, false, 8 * byte)
    from, to = to, from
  end
  if from ~= buffer then
    primitives.copy(buffer, from)
  end
  primitives.discard(other)
  copies.release(keys, buffer)
  return buffer
end

function methods.argsort(...)
  local buffer = check_keys(...)
  local context, bytes, count = devices.of(buffer).context, types.size[buffer.type], buffer.count
  local positions, keys = { primitives.new(context, "i64", count) }, {}
  if count == 0 then
    return positions[1]
  end
  local source = copies.dense(buffer)
  positions[2] = primitives.temporary(context, "i64", count)
  for side = 1, 2 do
    keys[side] = primitives.temporary(context, buffer.type, count)
  end
  for byte = 0, bytes - 1 do
    local to = (bytes - 1 - byte) % 2 + 1 -- so that the last pass fills the first
    run_pass(
      keys[to],
      byte > 0 and keys[3 - to] or source,
      positions[to],
      positions[3 - to],
      8 * byte
    )
  end
  for _, temporary in next, { keys[1], keys[2], positions[2] } do
    primitives.discard(temporary)
  end
  copies.release(source, buffer)
  return positions[1]
end

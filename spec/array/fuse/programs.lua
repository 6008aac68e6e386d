-- Seeded random programs of operations, views, writes, reads, branches and errors. A program is run
-- plain and then fused, and chooses each step from the buffers that it has by then.
local gpu = require "gpu"

local programs = {}

local SHAPES = { { 4, 6 }, { 3, 3 }, { 2, 3, 4 }, { 24 }, { 5, 300 }, { 300, 5 }, { 2100 } }

local function pick(list)
  return list[math.random(#list)]
end

local function dimension(x)
  return math.random(#x.shape)
end

-- All elements are small whole numbers, so that any order of additions gives the same sum.
local function bounded(x)
  return x % 17 - 8
end

-- Each takes buffers, and gives a buffer, a Lua value or nothing. Those that do not fit their
-- buffers raise, and that is part of the result.
-- stylua: ignore
local STEPS = {
  function(x, y) return x + y end,
  function(x, y) return bounded(x * y) end,
  function(x, y) return bounded(x - y * math.random(3)) end,
  function(x, y) return gpu.where(x:gt(y), x, -y) end,
  function(x, y) return gpu.math.max(x, y):abs() end,
  function(x) return bounded(x * x + math.random(5)) end,
  function(x) return x:convert(pick { "f32", "f16", "i32", "i8", "bf16" }) end,
  function(x) return x:clone() end,
  function(x) return x.device:buffer(x.type, x.shape) end,
  function(x) return x:flip(dimension(x)) end,
  function(x) return x:t() end,
  function(x) return x:reshape(x.count) end,
  function(x) return x:reshape(2, -1) end,
  function(x) return x:sub(math.random(#x)) end,
  function(x) return x[{ {}, { 1, -1, 2 } }] end,
  function(x) return x[math.random(#x)] end,
  function(x) return x:unsqueeze(1):expand(2, table.unpack(x.shape, 1, #x.shape)) end,
  function(x) return x:windows(1, 2) end,
  function(x) return bounded(x:convert("f32"):sum(dimension(x))) end,
  function(x) return x - x:max(dimension(x)) end,
  function(x) local d = dimension(x) return bounded((x - x:min(d)):convert("i32"):sum(d) + x:max(d)) end,
  function(x, y) return bounded(x:convert("f32"):dot(y:convert "f32", dimension(x))) end,
  function(x) return bounded(x:argmax(dimension(x))) end,
  function(x) return x:gt(0):any(dimension(x)):convert "i8" end,
  function(x) return bounded(x:convert("i32"):sum { buffer = true }) end,
  function(x) return (x + 1):convert("f32"):sum() end,
  function(x) return x:max() > 3 and x + 1 or x - 1 end,
  function(x, y) x:write(y) end,
  function(x, y) x:write(bounded(x + y):convert(x.type)) end,
  function(x) x:write(bounded(x:flip() * 2):convert(x.type)) end,
  function(x) x:write((x - x:max(dimension(x))):convert(x.type)) end,
  function(x) x:fill(math.random(5)) end,
  function(x, y) x[{}] = y end,
  function(x) x[math.random(#x)] = 3 end,
  function(x, y) x:assign(function(v) return v % 5 end, y) end,
  function(x) x:sort() end,
  function(x) return bounded(x:convert("f32"):cumsum(dimension(x))) end,
  function(x) return x:take { #x, 1 } end,
  function(x) return x:clone() end,
  function(x) local m = x:sub(1, 2):convert "f32" return bounded(m:matmul(m:t())) end,
  function(x) return x:clone():tobytes() end,
  function(x) if math.random(4) == 1 then x:free() end end,
  function() if math.random(6) == 1 then collectgarbage() end end,
}

local function is_alive(buffer)
  return (pcall(function()
    return #buffer
  end))
end

local function run(device, seed, wrap)
  math.randomseed(seed)
  local shape, inputs, notes = pick(SHAPES), {}, {}
  for n = 1, 3 do
    local values = {}
    for i = 1, device:buffer("u8", table.unpack(shape)).count do
      values[i] = math.random(-4, 4)
    end
    inputs[n] = device:buffer("f32", values):reshape(table.unpack(shape))
  end
  local done, results = pcall(
    wrap(function(...)
      local pool = { ... }
      for step = 1, math.random(5, 30) do
        local x = pool[math.max(#pool - math.random(0, 3), 1)]
        local fine, made = pcall(pick(STEPS), x, pick(pool))
        if fine and type(made) == "userdata" then
          pool[#pool + 1] = made
        else
          notes[step] = made
        end
      end
      assert(math.random(8) > 1, "the program gives up")
      return { pool[#pool], pick(pool) }
    end),
    table.unpack(inputs)
  )
  for _, list in ipairs { inputs, done and results or {} } do
    for index, buffer in ipairs(list) do
      list[index] = is_alive(buffer) and { buffer.type, buffer:totable() }
    end
  end
  return { inputs = inputs, notes = notes, results = results }
end

-- Gives all that the program leaves behind, plain and fused.
function programs.outcomes(device, seed)
  return run(device, seed, function(f)
    return f
  end), run(device, seed, gpu.fuse)
end

return programs

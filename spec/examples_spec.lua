local check = require "spec.support.check"
local devices = require "spec.support.devices"
local scratch = require "spec.support.scratch"

local list = check.list

-- Runs an example with its kernels as plain Lua loops over tables, and gives what it saved.
local function interpret(name, ...)
  local saved
  local function array(length, ...)
    local inner = table.pack(...)
    return list(length, function()
      return inner[1] and array(table.unpack(inner)) or 0
    end)
  end
  local gpu = {}
  function gpu.buffer(_, ...)
    local function save(self)
      saved = self
      return true
    end
    return setmetatable(array(...), { __index = { save = save } })
  end
  gpu.empty = gpu.buffer
  function gpu.kernel(body)
    return function(size, ...)
      for y = 1, type(size) == "table" and size[1] or size do
        if type(size) == "table" then
          for x = 1, size[2] do
            body(y, x, ...)
          end
        else
          body(y, ...)
        end
      end
    end
  end
  local modules = { gpu = gpu, vec3 = dofile "examples/vec3.lua" }
  local environment = setmetatable(
    { arg = { [0] = "", ... }, package = { path = "" } },
    { __index = _G }
  )
  function environment.require(module)
    return modules[module]
  end
  function environment.print() end
  assert(loadfile("examples/" .. name .. ".lua", "t", environment))()
  return saved
end

-- The mean and the largest distance between the numbers of two nested tables.
local function distances(got, want)
  local sum, count, largest = 0, 0, 0
  local function walk(a, b)
    if type(a) == "number" then
      sum, count, largest = sum + math.abs(a - b), count + 1, math.max(largest, math.abs(a - b))
      return
    end
    assert(#a == #b)
    for i = 1, #a do
      walk(a[i], b[i])
    end
  end
  walk(got, want)
  return sum / count, largest
end

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  local function run(name, arguments)
    local script = scratch.quote(("%s/examples/%s.lua"):format(scratch.root, name))
    local command = "GPU_DEVICE=%s lua5.4 -l gpu -e 'gpu.randomseed(1)' %s %s"
    return folder:run(command:format(device.id, script, arguments))
  end

  local function result(name)
    return assert(device:load(folder:path(name))):totable()
  end

  -- Saves a corner of the moon as in.png.
  local function small_picture()
    local source = assert(device:load "examples/picture.png")
    local picture = {}
    for y = 1, 12 do
      picture[y] = source[y + 60]:sub(300, 330):totable()
    end
    assert(device:buffer("u8", picture):save(folder:path "in.png"))
    return picture,
      function(y, x, c)
        return picture[math.min(math.max(y, 1), 12)][math.min(math.max(x, 1), 31)][c]
      end
  end

  it("traces a picture's edges as plain Lua does", function()
    local _, at = small_picture()
    run("picture", "in.png out.png")
    for y, row in ipairs(result "out.png") do
      for x, pixel in ipairs(row) do
        for c, got in ipairs(pixel) do
          local across, down = 0, 0
          for step, weight in pairs { [-1] = 1, [0] = 2, [1] = 1 } do
            across = across + weight * (at(y + step, x + 1, c) - at(y + step, x - 1, c))
            down = down + weight * (at(y + 1, x + step, c) - at(y - 1, x + step, c))
          end
          assert.near(math.min(255, math.sqrt(across ^ 2 + down ^ 2)), got, 0.501)
        end
      end
    end
  end)

  it("blurs as one pass of plain Lua does", function()
    local _, at = small_picture()
    run("blur", "in.png out.png 1")
    for y, row in ipairs(result "out.png") do
      for x, pixel in ipairs(row) do
        local sum, total = 0, 0
        for k = 0, 48 do
          local j, i = k // 7 - 3, k % 7 - 3
          local weight = math.exp(-(i * i + j * j) / 2)
          sum, total = sum + weight * at(y + j, x + i, 2), total + weight
        end
        assert.near(sum / total, pixel[2], 0.501)
      end
    end
  end)

  it("counts a histogram as plain Lua does", function()
    local picture, want = small_picture(), {}
    for sample in device:buffer("u8", picture):tobytes():gmatch "." do
      want[sample:byte() // 16] = (want[sample:byte() // 16] or 0) + 1
    end
    local got = {}
    for start, total in run("histogram", "in.png"):gmatch "(%d+) +(%d+)" do
      got[start // 16] = total ~= "0" and tonumber(total) or nil
    end
    assert.same(want, got)
  end)

  it("diffuses heat as plain Lua does", function()
    run("heat", "9 12 out.npy")
    local function plate(cell)
      return list(9, function(y)
        return list(9, function(x)
          return y == 1 and 100 or (y == 9 or x == 1 or x == 9) and 0 or cell(y, x)
        end)
      end)
    end
    local old = plate(function()
      return 0
    end)
    for _ = 1, 12 do
      old = plate(function(y, x)
        return (old[y][x] + old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]) / 5
      end)
    end
    assert.near(0, select(2, distances(result "out.npy", old)), 1e-4)
  end)

  it("multiplies matrices as plain Lua does", function()
    run("matmul", "19 out.npy")
    local want = list(19, function(row)
      return list(19, function(column)
        local sum = 0
        for k = 1, 19 do
          sum = sum + ((3 * row + k) % 5 - 2) * ((3 * k + column) % 7 - 2)
        end
        return sum
      end)
    end)
    assert.same(want, result "out.npy")
  end)

  it("moves stars as the same functions do in plain Lua", function()
    run("nbody", "20 5 out.npy")
    assert.near(0, select(2, distances(result "out.npy", interpret("nbody", 20, 5, "out"))), 1e-5)
  end)

  it("draws the Mandelbrot set as the same functions do in plain Lua", function()
    run("mandelbrot", "out.png 36")
    -- At the set's edge a 32-bit float can escape at another step, so single pixels may differ.
    assert.near(0, distances(result "out.png", interpret("mandelbrot", "out", 36)), 0.5)
  end)

  it("traces paths as the same functions do in plain Lua, within the noise", function()
    run("pathtracer", "out.png 12 100")
    math.randomseed(1)
    assert.near(0, distances(result "out.png", interpret("pathtracer", "out", 12, 100)), 3)
  end)
end)

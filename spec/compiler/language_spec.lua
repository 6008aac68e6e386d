-- What a function means in a kernel. The expected values come from calling it on plain tables.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local need = require "spec.support.need"

local vec = {}
vec.__index = vec
local function vec3(x, y, z)
  return setmetatable({ x = x, y = y, z = z }, vec)
end
function vec.__add(a, b)
  return vec3(a.x + b.x, a.y + b.y, a.z + b.z)
end
function vec.__mul(a, b)
  if type(a) == "number" then
    return b * a
  end
  return getmetatable(b) == vec and vec3(a.x * b.x, a.y * b.y, a.z * b.z)
    or vec3(a.x * b, a.y * b, a.z * b)
end
function vec.__eq(a, b)
  return a.x == b.x and a.y == b.y and a.z == b.z
end
function vec:dot(other)
  return self.x * other.x + self.y * other.y + self.z * other.z
end
setmetatable(vec, {
  __call = function(_, x)
    return vec3(x, x, x)
  end,
})

devices.each(function(device)
  local function agrees(f, tolerance, ...)
    local expected, out = {}, device:buffer(device.f64 and "f64" or "f32", 9)
    for i = 1, #out do
      f(i, expected, ...)
    end
    device:kernel(f, { exact = true })(#out, out, ...)
    for i, value in ipairs(out:totable()) do
      local rounding = device.f64 and 0 or 1e-5 * math.max(math.abs(expected[i]), 1)
      assert.near(expected[i], value, (tolerance or 0) + rounding)
    end
  end

  describe("a Lua kernel", function()
    it("runs over one, two and three dimensions, with the last index fastest", function()
      local cube = device:buffer("i32", 3, 37, 5)
      device:kernel(function(z, y, x, c)
        c[z][y][x] = ((z - 1) * c.shape[2] + y - 1) * #c[z][y] + x + c.count - c[z].count * #c
      end)(cube.shape, cube)
      assert.same(check.list(cube.count), cube:reshape(cube.count):totable())
    end)

    it("gives back the table of rawset, and results that only some paths have", function()
      local function some(i)
        if i > 4 then
          return i, 2
        end
        return i
      end
      agrees(function(i, out)
        local t = rawset({ 1 }, 1, i)
        out[i] = t[1] + (select(2, some(i)) or 7) + select("#", some(i), 0)
      end)
    end)

    it("has the math library", function()
      local sqrt = math.sqrt
      agrees(function(i, out)
        local x = i / 10
        local whole, part = math.modf(-i * 0.7)
        out[i] = math.sin(x)
          + math.cos(x) * math.tan(x)
          + math.asin(x)
          - math.acos(x) * math.atan(x)
          + math.atan(-x, -2)
          + math.exp(x)
          + math.log(x)
          + math.log(i, 2)
          + math.log(x, 10)
          + math.log(7, i + 1)
          + sqrt(i)
          + x ^ 1.5
          + 2 ^ i
          + math.deg(x)
          + math.rad(i)
          + whole * part
          + (math.type(whole) == "integer" and 1 or 0)
          + (x < math.huge and 1 or 0)
      end, 1e-11)
    end)

    it("has no math.type for what may be no number", function()
      local known = { 0.5, 1.5 }
      agrees(function(i, out)
        local odd, whole = i % 2 == 1 and i, math.tointeger(i / 3)
        out[i] = (math.type(odd) == "integer" and 1 or 0)
          + (math.type(whole) and 2 or 0)
          + (math.type(known[i]) == "float" and 4 or 0)
          + (math.type(nil) == nil and 8 or 0)
      end)
    end)

    it("runs a usual vector class, mixed with the script's own vectors", function()
      local black, light = vec3(0, 0, 0), vec3(1, 0.5, -2)
      agrees(function(i, out)
        local color = black
        for k = 1, i do
          color = color + 0.5 * light * vec(k)
        end
        out[i] = color:dot(i > 4 and light or vec3(1, 2, 3)) + (vec(i) == vec(3) and 100 or 0)
      end)
    end)

    it("searches a list of tables, and keeps the one that it found", function()
      local spheres = {
        { center = vec3(1, 0, 0), radius = 2, tags = { 1, 2 } },
        { center = vec3(5, 0.5, 0), radius = 0.5, tags = {}, glows = true },
        { center = vec3(8, 0, 1), radius = 1.5, tags = { 7, 8, 9 }, glows = false },
      }
      local function find(x)
        for k, sphere in ipairs(spheres) do
          if math.abs(sphere.center.x - x) < sphere.radius then
            return sphere, k
          end
        end
      end
      agrees(function(i, out)
        local hit, k = find(i)
        local sum = hit and hit.center:dot(hit.center) + k + (hit.glows and 50 or 0) or -1
        for _, other in ipairs(spheres) do
          for _, tag in ipairs(other.tags) do
            sum = sum + (other ~= hit and tag or 0)
          end
        end
        out[i] = sum
      end)
    end)

    it("writes to small tables: nested, through a function, and at a variable index", function()
      local function push(body, by)
        body.position[2] = body.position[2] + by
        body.moved = true
      end
      agrees(function(i, out)
        local body = { position = { 0, 0, 0 } }
        for k = 1, i - 1 do
          push(body, k / 4)
          body.position[k % 3 + 1] = body.position[k % 3 + 1] + 1
        end
        local x, y, z = table.unpack(body.position)
        out[i] = x + 10 * y + 100 * z + (body.moved and 0.125 or 0) + #body.position
      end)
    end)

    it("fills and updates nested tables in short loops", function()
      local function product(a, b)
        local result = {}
        for row = 1, #a do
          result[row] = {}
          for column = 1, #b[1] do
            result[row][column] = 0
            for k, factor in ipairs(a[row]) do
              result[row][column] = result[row][column] + factor * b[k][column]
            end
          end
        end
        return result
      end
      agrees(function(i, out)
        local m = { { 1, 0.5 }, { i, 0 } }
        for _ = 1, i % 4 do
          m = product(m, { { 1, 1 }, { 1, 0 } })
        end
        for k = 2, 1, -1 do
          if i == 5 + k then
            break
          end
          m[k][k] = m[k][k] + k
        end
        out[i] = m[1][1] * 1000 + m[1][2] * 100 + m[2][1] * 10 + m[2][2]
      end)
    end)

    it("writes to tables that once had two names", function()
      agrees(function(i, out)
        local a, b, c, d = { 1 }, { 2 }, { 3 }, { 4 }
        local sum = (i > 3 and a or b)[1] + (i > 6 and c or d)[1]
        a[1], c[1] = 10 * i, i
        out[i] = sum + a[1] + b[1] + c[1] + d[1]
      end)
    end)

    it("keeps the first of two numbers that min and max cannot order", function()
      agrees(function(i, out, nan, zero)
        out[i] = math.min(2.0, math.min(nan, 2.0))
          + math.max(i + 0.5, nan)
          + (1 / math.min(0.0, zero) > 0 and 10 or 20)
      end, 0, 0 / 0, -0.0)
    end)

    it("has local functions that see their variables change, and takes functions", function()
      local function apply(i, out, f, ...)
        local offset = 1
        local function shifted(x)
          return f(x) + offset
        end
        local first = shifted(i)
        offset = i * 0.5
        out[i] = first * shifted(select("#", ...) + select(-1, ...))
      end
      agrees(apply, 0, math.abs, 4, -9)
      agrees(apply, 0, function(x)
        return x * x
      end, 2)
    end)

    it("lets a variable be nil until a loop sets it", function()
      agrees(function(i, out)
        local previous, sum = nil, 0
        for k = 1, i do
          sum = sum + (k > 1 and previous.value or 0)
          previous = { value = k * k }
        end
        out[i] = sum
      end)
    end)

    it("chooses between buffers, and holds rows", function()
      local a, b = { { 1, 2 }, { 3, 4 } }, { { 10, 20 }, { 30, 40 } }
      local function f(i, out, layers)
        local from, to = layers[1], layers[2]
        for _ = 1, i do
          from, to = to, from
        end
        local row = from[i % 2 + 1]
        out[i] = row[2] - to[1][1] + layers[i // 5 + 1][2][1]
      end
      local expected, out = {}, device:buffer("i32", 9)
      for i = 1, 9 do
        f(i, expected, { a, b })
      end
      device:kernel(f)(9, out, { device:buffer("i32", a), device:buffer("i32", b) })
      assert.same(expected, out:totable())
    end)

    it("reads and writes every type, through views at any offset", function()
      local kernel = gpu.kernel(function(i, to, from)
        to[i] = from[i] + 100
      end)
      for _, type in ipairs(check.types) do
        local all = device:buffer(type, check.list(7))
        if type == "f64" and not device.f64 then
          check.raises("has no f64", kernel, 3, all, all)
        else
          kernel(3, all:sub(5, 7), all:sub(2, 4))
          assert.same({ 1, 2, 3, 4, 102, 103, 104 }, all:totable())
        end
      end
    end)

    it("keeps the digits of integer idioms in f32", function()
      local function f(i, out, base)
        local n = base + i
        out[i] = math.floor(n / 3)
          + math.ceil(n / 7)
          + math.floor(n % 2 ^ 8)
          + (n < 2 ^ 40 + 0.0 and 1 or 0)
      end
      local expected, out, base = {}, device:buffer("i64", 9), (1 << 40) - 5
      for i = 1, 9 do
        f(i, expected, base)
      end
      device:kernel(f)(9, out, base)
      assert.same(expected, out:totable())
    end)

    it("computes in f32 unless a buffer or the option says f64", function()
      need(device.f64, "f64", true)
      local function f(i, out, tiny)
        out[i] = (1 + tiny) - 1 > 0 and 1 or 0
      end
      local function run(type, options)
        local out = device:buffer(type, 1)
        device:kernel(f, options)(1, out, 1e-10)
        return out[1]
      end
      assert.same({ 0, 1 }, { run "f32", run "f64" })
      assert.same({ 1, 0 }, { run("f32", { float = "f64" }), run("f64", { float = "f32" }) })
    end)

    it("takes functions and tables from an environment's __index function", function()
      local environment = setmetatable({}, {
        __index = function(_, name)
          return name == "limit" and 5 or _G[name]
        end,
      })
      local source = "return function(i, out) out[i] = math.min(i, %s) end"
      agrees(load(source:format(3), "=user", "t", environment)())
      check.raises(
        "copy it to a local",
        agrees,
        load(source:format "limit", "=user", "t", environment)()
      )
    end)

    it("compiles a stripped chunk, and knows a function by its address", function()
      local chunk =
        string.dump(load "local m = ... return function(i, out) out[i] = m.sin(i / 2) end", true)
      agrees(load(chunk) { sin = math.floor })
    end)
  end)
end)

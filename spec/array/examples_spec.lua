-- The examples that are made of operations, against plain Lua on the same random numbers.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local scratch = require "spec.support.scratch"

local list = check.list

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  -- The numbers that an example prints.
  local function run(name, arguments)
    local script = scratch.quote(("%s/examples/%s.lua"):format(scratch.root, name))
    local output = folder:run(("GPU_DEVICE=%s lua5.4 %s %s"):format(device.id, script, arguments))
    local numbers = {}
    for number in output:gmatch "%-?%d+%.%d+" do
      numbers[#numbers + 1] = tonumber(number)
    end
    return numbers
  end

  local function scatter(count, clouds)
    gpu.randomseed(1)
    local points = device:normal("f32", count, 2):totable()
    for i, point in ipairs(points) do
      point.label = (i - 1) % #clouds + 1
      point[1], point[2] = point[1] + clouds[point.label][1], point[2] + clouds[point.label][2]
    end
    return points
  end

  local function best(scores)
    local position = 1
    for k, score in ipairs(scores) do
      position = score > scores[position] and k or position
    end
    return position
  end

  it("finds the centres that k-means finds in plain Lua", function()
    local points = scatter(200, { { -4, 0 }, { 3, 5 }, { 6, -3 } })
    local centres = { table.unpack(points, 1, 3) }
    for _ = 1, 3 do
      local sums = { { 0, 0, 0 }, { 0, 0, 0 }, { 0, 0, 0 } }
      for _, point in ipairs(points) do
        local sum = sums[best(list(3, function(k)
          return -(point[1] - centres[k][1]) ^ 2 - (point[2] - centres[k][2]) ^ 2
        end))]
        sum[1], sum[2], sum[3] = sum[1] + point[1], sum[2] + point[2], sum[3] + 1
      end
      for k, sum in ipairs(sums) do
        centres[k] = { sum[1] / sum[3], sum[2] / sum[3] }
      end
    end
    local printed = run("kmeans", "200 3")
    for i = 1, 6 do
      assert.near(centres[(i + 1) // 2][2 - i % 2], printed[i], 1e-3)
    end
  end)

  it("gives the statistics of each group that plain Lua gives", function()
    gpu.randomseed(1)
    local shops, noise =
      device:integers("i32", 1, 2, 500):totable(), device:normal("f32", 500):totable()
    local printed = run("groups", "500 2")
    for shop = 1, 2 do
      local count, sum, squares, largest = 0, 0, 0, 0
      for row = 1, 500 do
        local sale, counts = 10 * shop + 5 * noise[row], shops[row] == shop and 1 or 0
        count, sum, squares = count + counts, sum + counts * sale, squares + counts * sale ^ 2
        largest = math.max(largest, counts * sale)
      end
      for n, want in ipairs { sum / count, math.sqrt(squares / count - (sum / count) ^ 2), largest } do
        assert.near(want, printed[3 * shop - 3 + n], 1e-3)
      end
    end
  end)

  it("prices an option as the integral of its payoff does", function()
    local exact, squares, step = 0, 0, 1e-3
    for z = -8, 8, step do
      local payoff = math.exp(-0.05) * math.max(42 * math.exp(0.04 + math.sqrt(0.02) * z) - 40, 0)
      local weight = step * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
      exact, squares = exact + weight * payoff, squares + weight * payoff ^ 2
    end
    local paths = devices.is_simulated(device) and 10000 or 1000000
    local price, standard_error, formula = table.unpack(run("options", paths))
    assert.near(exact, formula, 1e-4)
    assert.near(1, standard_error / math.sqrt((squares - exact ^ 2) / paths), 0.05)
    assert.near(exact, price, 4 * standard_error)
  end)

  it("trains the softmax regression that plain Lua trains", function()
    local points = scatter(90, { { -2, 0 }, { 1, 2 }, { 2, -2 } })
    local weights, loss, right = { { 0, 0, 0 }, { 0, 0, 0 }, { 0, 0, 0 } }, 0, 0
    for _ = 0, 4 do
      local moved = list(3, function(k)
        return { table.unpack(weights[k]) }
      end)
      loss, right = 0, 0
      for _, point in ipairs(points) do
        local odds = list(3, function(k)
          return math.exp(point[1] * weights[k][1] + point[2] * weights[k][2] + weights[k][3])
        end)
        local total = odds[1] + odds[2] + odds[3]
        for k, row in ipairs(moved) do
          local push = 0.5 / #points * (odds[k] / total - (k == point.label and 1 or 0))
          row[1], row[2], row[3] = row[1] - push * point[1], row[2] - push * point[2], row[3] - push
        end
        loss = loss - math.log(odds[point.label] / total)
        right = right + (best(odds) == point.label and 1 or 0)
      end
      weights = moved
    end
    local printed = run("softmax", "90 4")
    assert.near(loss / #points, printed[1], 2e-4)
    assert.near(right / #points, printed[2], 1e-4)
  end)
end, function(device)
  return not device.name:find "Oclgrind"
end)

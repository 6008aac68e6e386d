local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local need = require "spec.support.need"

local MIB = 1 << 20

local function held(device)
  local usage = device:usage()
  return usage.used + usage.cached
end

devices.each(function(device)
  before_each(function()
    collectgarbage()
    collectgarbage()
    device:trim()
  end)

  it("reuses freed memory, and trims it", function()
    local start = device:usage().used
    local b = device:empty("u8", MIB)
    assert.equal(start + MIB, device:usage().used)
    b:free()
    assert.same({ start, MIB }, { device:usage().used, device:usage().cached })
    device:empty("u8", MIB - 9):free()
    assert.equal(MIB, device:usage().cached)
    assert.is_true(device:usage().peak >= start + MIB and device:usage().free <= device.memory)
    device:trim()
    assert.equal(0, device:usage().cached)
  end)

  it("spends at most an eighth or 512 bytes on rounding", function()
    math.randomseed(3)
    for _ = 1, 200 do
      local bytes, before = math.floor(2 ^ (math.random() * 22)), device:usage().used
      local b <close> = device:empty("u8", bytes)
      local extra = device:usage().used - before - b.bytes
      assert.is_true(extra >= 0 and extra <= math.max(512, bytes / 8), bytes)
    end
  end)

  for _, mode in ipairs { "incremental", "generational" } do
    local tag = device.name:find "Oclgrind" and " #long" or ""
    it("bounds a loop that drops buffers, in " .. mode .. " mode" .. tag, function()
      local previous = collectgarbage(mode)
      finally(function()
        collectgarbage(previous)
      end)
      do -- a large heap earns a large slack, which must go when the heap does
        local heap = { ("x"):rep(32 * MIB) }
        for index = 2, 20 do
          heap[index] = device:empty("u8", 4 * MIB)
        end
        assert.is_true(device:usage().used >= (#heap - 1) * 4 * MIB)
      end
      collectgarbage()
      collectgarbage()
      device:trim()
      local slack = math.max(64 * MIB, 16 * 1024 * collectgarbage "count" * 2)
      local start, most = held(device), 0
      for i = 1, 3 * slack // (4 * MIB) do
        device:empty("u8", 4 * MIB + i % 7 * 300000)
        most = math.max(most, held(device) - start)
      end
      assert.is_true(most <= slack + 8 * MIB, most)
    end)
  end

  for _, mode in ipairs { "incremental", "generational" } do
    it("reuses the memory of temporaries however much is live, in " .. mode .. " mode", function()
      local previous = collectgarbage(mode)
      finally(function()
        collectgarbage(previous)
      end)
      local slack = math.max(64 * MIB, 16 * 1024 * collectgarbage "count" * 2) // 1
      need(device.memory > 5 * slack and not device.name:find "Oclgrind", "room to spare", true)
      local live = {}
      for index = 1, 3 * slack // (16 * MIB) do
        live[index] = device:empty("u8", 16 * MIB)
      end
      local start = held(device)
      for _ = 1, 3 * #live do
        device:empty("u8", 8 * MIB)
      end
      assert.is_true(held(device) - start <= slack, held(device) - start)
    end)
  end

  it("does not collect a large heap for each buffer", function()
    need(device.memory > 1024 * MIB and not device.name:find "Oclgrind", "room to spare", true)
    local previous = collectgarbage "incremental"
    finally(function()
      collectgarbage(previous)
    end)
    local heap = ("x"):rep(32 * MIB)
    collectgarbage()
    local start = device:usage().used
    for _ = 1, 10 do
      device:empty("u8", 16 * MIB)
    end
    assert.same({ 160 * MIB, 32 * MIB }, { device:usage().used - start, #heap })
  end)

  it("lets a few large results share one collection", function()
    need(devices.is_card(device) and device.memory > 32 * 450 * MIB, "a card with 16 GiB", true)
    local previous = collectgarbage "generational"
    finally(function()
      collectgarbage(previous)
    end)
    local start, results, most = device:usage().used, {}, 0
    for _ = 1, 20 do
      results.last = device:empty("u8", 100 * MIB)
      most = math.max(most, device:usage().used - start)
    end
    assert.is_true(most >= 3 * results.last.bytes and most <= 7 * results.last.bytes, most)
  end)

  it("raises at the limit with the sizes, keeps every buffer, and goes on", function()
    finally(function()
      gpu.configure { memory_limit = false }
    end)
    gpu.configure { memory_limit = held(device) + 8 * MIB }
    local kept = device:buffer("u8", 5 * MIB):fill(7)
    local message =
      check.raises("gpu: out of memory: 4194304 bytes", device.empty, device, "u8", 4 * MIB)
    check.contains(message, "memory_limit")
    for _ = 1, 20 do
      device:empty("u8", 2 * MIB) -- garbage makes way
    end
    assert.equal(7, kept[5 * MIB])
  end)
end)

-- What a kernel means, but its author probably does not. None of these kernels needs to run.
local check = require "spec.support.check"
local gpu = require "gpu"

local warns = check.warns

local PROLOGUE = [[local gpu, cut = ... return function(%s, s, x, m, k, mask, bytes, n)
%s end]]

-- Compiles the body for a launch, twice.
local function compile(body, size, options, cut)
  local indices = type(size) == "table" and #size == 2 and "i, j" or "i"
  local f = assert(load(PROLOGUE:format(indices, body), "@user.lua"))(gpu, cut or 1700000030.0)
  local kernel, s, x = gpu.kernel(f, options), gpu.buffer("f32", 4), gpu.buffer("f32", 4)
  local m, k, mask = gpu.buffer("f32", 4, 4), gpu.buffer("i64", 4), gpu.buffer("u8", 4)
  return function()
    for _ = 1, 2 do
      kernel:source(size or 4, s, x, m, k, mask, mask, 4)
    end
  end
end

describe("testing an element for truth", function()
  for _, body in ipairs {
    "s[i] = mask[i] and x[i] or 0",
    "if mask[i] then s[i] = 1 end",
    "if not mask[i] then s[i] = 1 end",
    "local on = mask[i] if not on then return end s[i] = on",
    "local off = not mask[i] s[i] = off and 1 or 0",
    "s[i] = mask[i] or bytes[i]",
    "if x[i] > 0 or not mask[i] then s[i] = 1 end",
    "while mask[i] do return end",
    "if mask[i] == true then s[i] = 1 end",
    "assert(mask[i])",
    "if k[i] then s[i] = 1 end",
  } do
    it("warns once: " .. body, function()
      warns("user.lua:2: a number is always true, even 0", compile(body))
    end)
  end

  for _, body in ipairs {
    "s[i] = mask[i] ~= 0 and bytes[i] or 0",
    "local v = bytes[i] s[i] = v > 3 and v or 0",
    "local v = bytes[i] if i > 1 then v = v > 3 and v or 0 else v = 1 end s[i] = v",
    "local v = i > 1 and bytes[i] or i > 2 and mask[i] or 7 s[i] = v",
    "s[i] = bytes[i] or 0",
    "local v = i > 1 and bytes[i] if v then s[i] = v end",
    "local v = bytes[1] for _ = 1, n do if v then s[i] = v end v = x[i] > 0 and bytes[i] end",
  } do
    it("says nothing: " .. body, function()
      warns(nil, compile(body))
    end)
  end
end)

describe("a plain update", function()
  local PLANE, GROUPED = { 4, 4 }, { 4, group = { 2 } }
  local SHARED = "'s' is updated at an index that several items share"
  for body, case in pairs {
    ["s[j] = s[j] + m[i][j]"] = { PLANE, SHARED },
    ["s[i] = math.max(s[i], m[i][j])"] = { PLANE, SHARED },
    ["s[i + j] = s[i + j] + 1"] = { PLANE, SHARED },
    ["if i == j then s[1] = s[1] + m[i][j] end"] = { PLANE, "a constant index" },
    ["for c = 1, n do s[c] = s[c] + m[i][c] end"] = { 4, SHARED },
    ["for c = 0, 2 do s[i + c] = s[i + c] + x[i] end"] = { 4, SHARED },
    ["s[i // 2 + 1] = s[i // 2 + 1] + x[i]"] = { 4, SHARED },
    ["s[i % 2 + 1] = s[i % 2 + 1] + x[i]"] = { 4, SHARED },
    ["s[n] = s[n] + x[i]"] = { 4, SHARED },
    ["local c = 1 while x[c] < i do c = c + 1 end s[c] = s[c] + 1"] = { 4, SHARED },
    ["local g = gpu.group.id() s[g] = s[g] + x[i]"] = { GROUPED, SHARED },
    ["s[1] = s[1] + x[i] * 2"] = { 4, "'s' is updated at a constant index" },
    ["if x[i] > 0 then s[1] = s[1] + 1 end"] = { 4, "a constant index" },
    ["if x[i] > s[1] then s[1] = x[i] end"] = { 4, "a constant index" },
    ["s[k[i]] = s[k[i]] + n"] = { 4, "'s' is updated at an index read from a buffer" },
    ["s[math.floor(x[i])] = s[math.floor(x[i])] + 1"] = { 4, "an index read from a buffer" },
  } do
    it("warns once where items meet: " .. body, function()
      warns(case[2], compile(body, case[1]))
    end)
  end

  for body, size in pairs {
    ["s[i] = s[i] + k[i]"] = 4,
    ["m[i][j] = m[i][j] + s[j]"] = PLANE,
    ["s[(i - 1) * n + j] = s[(i - 1) * n + j] + 1"] = PLANE,
    ["if j == 1 then s[i] = s[i] + 1 end"] = PLANE,
    ["s[j] = s[j] + m[i][j]"] = { 1, 4 },
    ["for c = 1, n do s[i] = s[i] + m[i][c] end"] = 4,
    ["for c = 1, n do s[1] = s[1] + x[c] end"] = 1,
    ["if i == 1 then s[1] = s[1] + x[i] end"] = 4,
    ["if i > 1 then return end s[1] = s[1] + x[i]"] = 4,
    ["local r, c = (i - 1) // 2 + 1, (i - 1) % 2 + 1 m[r][c] = m[r][c] + 1"] = 4,
    ["m[i][k[i]] = m[i][k[i]] + 1"] = 4,
    ["for c = k[i], k[i + 1] - 1 do s[c] = s[c] * 2 end"] = 3,
    ["if s[1] == 0 and x[i] > 0 then s[1] = 1 end"] = 4,
    ["local g = gpu.group if g.index() == 1 then s[g.id()] = s[g.id()] + 1 end"] = GROUPED,
    ["local t, l = gpu.group.shared('f32', 2), gpu.group.index() t[l] = t[l] + 1"] = GROUPED,
  } do
    it("says nothing where they cannot: " .. body, function()
      warns(nil, compile(body, size))
    end)
  end

  it("warns at the first launch that has several items there", function()
    local kernel = gpu.kernel(function(i, j, s, m)
      s[j] = s[j] + m[i][j]
    end)
    local s, m = gpu.buffer("f32", 4), gpu.buffer("f32", 4, 4)
    kernel:source({ 1, 4 }, s, m)
    warns("use gpu.atomic", function()
      kernel:source({ 4, 4 }, s, m)
    end)
  end)
end)

describe("an integer that loses digits to f32", function()
  local ADVICE = "user.lua:2: an integer past 2^24 loses digits as an f32 here; give the kernel "
    .. 'the option float = "f64"'
  for body, size in pairs {
    ["s[i] = k[i] - 1.7e9"] = 4,
    ["s[i] = (k[i] - cut) * x[i]"] = 4,
    ["s[i] = k[i] / 1000 - 1.7e6"] = 4,
    ["s[i] = k[i] * 0.5 - k[1] * 0.5"] = 4,
    ["s[i] = k[i] > cut and 1 or 0"] = 4,
    ["k[i] = math.floor(k[i] ^ 2)"] = 4,
    ["s[i] = (-1) ^ k[i]"] = 4,
    ["k[i] = math.min(k[i], math.huge)"] = 4,
    ["s[i] = k[i] % 60.5"] = 4,
    ["k[1] = i ^ 2"] = 4097,
    ["s[1] = (-1) ^ i"] = (1 << 24) + 1,
  } do
    it("warns once: " .. body, function()
      warns(ADVICE, compile(body, size))
      warns(nil, compile(body, size, { float = "f32" }))
    end)
  end

  for body, size in pairs {
    ["s[i] = k[i] * 0.5 + 1"] = 4,
    ["s[i] = k[i] / n + x[i]"] = 4,
    ["s[i] = math.sqrt(k[i])"] = 4,
    ["s[i] = k[i] > 0.5 and 1 or 0"] = 4,
    ["k[i] = math.floor(k[i] / 60)"] = 4,
    ["k[i] = math.floor((k[i] & 255) * 0.7)"] = 4,
    ["s[i] = (k[i] & 0xffffffff) / 2 ^ 32 - 0.5"] = 4,
    ["bytes[i] = math.floor(bytes[i] * 0.5 + x[i])"] = 4,
    ["k[1] = i ^ 2"] = 4096,
    ["s[1] = (i - 0.5) / n"] = 1 << 25,
  } do
    it("says nothing where that does not show: " .. body, function()
      warns(nil, compile(body, size))
    end)
  end

  it("warns at the first launch whose float is large", function()
    local cut = 0.5
    local kernel = gpu.kernel(function(i, k)
      k[i] = k[i] > cut and 1 or 0
    end)
    local function launch()
      kernel:source(1, gpu.buffer("i32", 1))
    end
    warns(nil, launch)
    cut = math.huge
    warns(nil, launch)
    cut = -1700000030.0
    warns('float = "f64"', launch)
  end)
end)

describe("replacing a function that a kernel calls", function()
  local SOURCE = [[
    local helper, tools, class = ...
    local function inner(v) return tools.deep.f(v) end
    return function(i, x)
      x[i] = helper(i) + inner(i) + global(i) + setmetatable({}, class):method()
    end, function(f) helper = f end]]

  local function one()
    return 1
  end

  for name, replace in pairs {
    helper = function(f, _, set)
      set(f)
    end,
    global = function(f, places)
      places.global = f
    end,
    ["tools.deep.f"] = function(f, places)
      places.tools.deep = { f = f }
    end,
    method = function(f, places)
      places.class.__index.method = f
    end,
  } do
    it("warns once, and names " .. name, function()
      local places = { global = one, setmetatable = setmetatable, tools = { deep = { f = one } } }
      places.class = { __index = { method = one } }
      local f, set = load(SOURCE, "=user", "t", places)(one, places.tools, places.class)
      local kernel, x = gpu.kernel(f), gpu.buffer("f32", 1)
      local source = kernel:source(1, x)
      local function launch()
        assert.equal(source, kernel:source(1, x))
        assert.equal(source, kernel:source(1, x))
      end
      replace(one, places, set)
      warns(nil, launch)
      replace(math.abs, places, set)
      warns(name .. "' has been replaced, but kernel 'user:3' still calls", launch)
    end)
  end
end)

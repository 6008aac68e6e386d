-- Arguments beyond those that a function takes.
local check = require "spec.support.check"
local gpu = require "gpu"
local scratch = require "spec.support.scratch"

describe("an extra argument", function()
  local folder = scratch.folder(before_each, after_each)

  local function run(code)
    local m, i = gpu.buffer("f32", { { 1, 2 }, { 3, 4 } }), gpu.buffer("i32", { 2 })
    assert(m:save(folder:path "m.npy"))
    local chunk = assert(load("local gpu, m, i, path = ... return " .. code))
    return chunk(gpu, m, i, folder:path "m.npy")
  end

  for _, code in ipairs {
    'm:clone "f64"',
    "m:clone(m.device)",
    'm:convert("f16", m.device)',
    "m:matmul(m, m)",
    'm:matmul(m, "f64")',
    "m:take(i, 2, m)",
    "m:sum(1, m)",
    "m:argmax(1, 2)",
    'm:sum(nil, "f64")',
    "m:mean({ buffer = true }, 1)",
    "i:convert('i64'):mean(nil, 1)",
    "m:argmax(1, true)",
    "m:dot(m, 1, true)",
    "m:reduce(math.max, 0, 1, 2)",
    "m:cumsum(nil, 1)",
    "m:sort(1, {}, m)",
    "m:argsort({}, 1)",
    "m:topk(1, 1, false)",
    "m:transpose(1, 2, 3)",
    "m:t(1)",
    "m:diagonal(1)",
    "m:lt(m, m)",
    "m:sub(1, 1, 2, 2, 1, 1)",
    'm:view("i32", 4)',
    'm:tobytes "F"',
    "m:fill(0, m)",
    "m:write(m, m)",
    "m:save(path, { quality = 90 })",
    'gpu.load(path, "f64")',
    'gpu.range("i32", 1, 2, 1, m.device)',
  } do
    it("raises where it looks meant: " .. code, function()
      check.raises("nothing expected; ", run, code)
    end)
  end

  for _, code in ipairs {
    'gpu.load(path:gsub("x$", ""))',
    'gpu.load(assert(path, "usage"))',
    'm:save(path:gsub("x$", ""))',
    'm:convert(("f16"):gsub("16", "32"))',
    'm:fill(("f"):unpack "abcd")',
    'm:write(m:tobytes():gsub("x", "x"))',
    'm:matmul(assert(m, "no matrix"))',
    "m:sum(1, nil)",
    'm:take(assert(i, "no indices"))',
    'm:reduce(math.max, assert(0, "no start"))',
  } do
    it("is ignored where it is a stray result: " .. code, function()
      assert(run(code))
    end)
  end
end)

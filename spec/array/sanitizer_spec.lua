-- The bundled kernels under NVIDIA's compute-sanitizer.
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

-- Each kernel of the operations, on views and at sizes that leave its last group part empty.
local WORK = [[
  local N = 70001
  local x = gpu.random("f32", N + 1):sub(2)
  local m = gpu.normal("f32", 257, 131)
  local whole = gpu.range("i32", 1, N)
  local _ = x + x, m + m[1], x:convert "u8", m:sum(1), m:sum(2), x:dot(x), x:argmax(), x:cumsum()
  _ = x:reshape(N, 1):sum(1), gpu.buffer("f32", 999, 2):sum(1), x:take(whole), m:matmul(m:transpose())
  _ = x:map(math.sqrt), whole:map(math.abs), x:filter(function(v) return v < 0.5 end)
  _ = m:argsort(1), m:topk(3), gpu.random("f32", 3, N):topk(5), gpu.random("f64", 3, N):argsort(2)
  _ = gpu.random("f32", 4 * N + 30000):sort(), x:convert("u8"):argsort(), x:matmul(x:reshape(N, 1))
  local tall, wide = gpu.random("f32", 1531, 37), gpu.random("f32", 37, 1409)
  _ = tall:matmul(wide), tall:matmul(wide:sub(1, 37, 1, 131))
  local at = gpu.integers("i32", 1, 131, 257, 131)
  _ = m:var(1), m:softmax(), m:cumsum(1), m:cumsum(2), m:gather(at, 2), x[x:gt(0.5)], x:histogram(9)
  _ = m:clone():scatter(at, m, 2, "add"), gpu.buffer("u8", 131):put(at, 1, "max"), m:t() + 1
  _ = m:pad(3, "mirror"), m:tril(), gpu.concat { m, m:flip(2) }, m:argsort(2), x:topk(5)
  _ = gpu.permutation(N):searchsorted(whole), whole:unique()
  _ = m:rfft(1, 2):irfft(1, 2), x:sub(1, 6000):fft(), m:convolve(m:sub(1, 19, 1, 5)), m:resize(70, 300)
  _ = gpu.fuse(function(a, b)
    local e = (a - a:max(2)):exp()
    return e / e:sum(2), (a:t() * 2 + 1):sum(1), (a * a):sum(1), (b * b + 1):sum(), b * 2 + 1, a:flip(2) * a + 1
  end)(m, x)
  _ = gpu.fuse(gpu.grad(function(w) return w:matmul(m:t()):softmax():var() end))(m:clone())
  _ = gpu.linalg.eigh(gpu.normal("f32", 37, 7, 7)), gpu.linalg.qr(gpu.normal("f32", 37, 7, 5))
  _ = gpu.linalg.svd(gpu.normal("f32", 37, 7, 5)), gpu.normal("f32", 3, 57, 5):rfft(2)
  local order = x:argsort()
  print(x[order[1] ] == x:clone():sort()[1], whole:reduce(math.max, 0))]]

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  it("runs the operations with no finding of compute-sanitizer", function()
    local found = devices.is_card(device) and select(2, scratch.try "command -v compute-sanitizer")
    need(found, "an NVIDIA card and compute-sanitizer", true)
    folder:write("work.lua", child.script(WORK))
    for _, tool in ipairs { "memcheck", "racecheck", "synccheck" } do
      local command =
        "GPU_FFT=off GPU_DEVICE=%s timeout 200 compute-sanitizer --error-exitcode 1 --tool %s lua5.4 work.lua"
      assert.matches("\ntrue\t70001\n", folder:run(command:format(device.id, tool)))
    end
  end)
end, function(device)
  return device.backend == "cuda"
end)

-- Times the cases that bench/groups/numerics.lua names, and prints "name seconds" for each. It is a
-- process of its own, so that GPU_FFT can differ between runs.
--   lua5.4 bench/numerics.lua BACKEND CASE...     where a case is such as fft:c64:16x1024
local gpu = require "gpu"

local device, linalg = assert(gpu.device(arg[1])), gpu.linalg

---@param element string
---@param shape integer[]
---@return gpu.Buffer
local function noise(element, shape)
  local real = (element == "f64" or element == "c128") and "f64" or "f32"
  local values = device:normal(real, table.unpack(shape))
  return element:find "^c" and gpu.complex(values, values:flip()) or values
end

---@param a gpu.Buffer
---@param b gpu.Buffer
---@return boolean
local function near(a, b)
  return (a - b):abs():max() <= 5e-3 * b:abs():max()
end

---Each has the work, and what its results `x`, `y` and `z` must meet.
local WORK = {
  fft = { "a:fft()", "near(x:ifft(), a)" },
  ifft = { "a:ifft()", "near(x:fft(), a)" },
  fft2 = { "a:fft(-2, -1)", "near(x:ifft(-2, -1), a)" },
  rfft = { "a:rfft()", "near(x:irfft(), a)" },
  irfft = { "a:irfft()", "near(x:rfft():real(), a:real())" },
  solve = { "linalg.solve(s, b)", "near(s:matmul(x), b)" },
  inv = { "linalg.inv(s)", "near(s:matmul(x:matmul(b)), b)" },
  det = { "linalg.det(s)", "near(x * linalg.det(linalg.inv(s)), x / x)" },
  cholesky = { "linalg.cholesky(s)", "near(x:matmul(x:t()), s)" },
  eigh = { "linalg.eigh(s)", "near(s:matmul(y), y * x:unsqueeze(-2))" },
  qr = { "linalg.qr(a)", "near(x:matmul(y), a)" },
  svd = { "linalg.svd(a)", "near((x * y:unsqueeze(-2)):matmul(z), a)" },
  lstsq = { "linalg.lstsq(a, b)", "near(a:t():matmul(a:matmul(x)), a:t():matmul(b))" },
}

for index = 2, #arg do
  local name, element, lengths = arg[index]:match "(.*):(.*):(.*)"
  local shape = {}
  for length in lengths:gmatch "%d+" do
    shape[#shape + 1] = math.tointeger(length)
  end
  local a = noise(element, shape)
  local names = { linalg = linalg, near = near, a = a }
  if linalg[name] then
    local rows = shape[#shape - 1]
    shape[#shape] = 4
    names.b = noise(element, shape)
    if WORK[name][1]:find "%(s" then
      names.s = a:matmul(a:t()) / rows + device:eye(element, rows)
    end
  end
  local work = assert(load("x, y, z = " .. WORK[name][1], "=work", "t", names))
  local function batch(repeats)
    local start = gpu.clock()
    for _ = 1, repeats do
      work()
    end
    device:sync()
    return (gpu.clock() - start) / repeats
  end
  batch(1)
  local warm = gpu.clock() + 0.04 -- the pool fills only as dropped results are collected
  while gpu.clock() < warm do
    batch(1)
  end
  local repeats, samples = math.min(math.ceil(0.005 / batch(1)), 20), {}
  batch(repeats)
  for round = 1, 5 do
    samples[round] = batch(repeats)
  end
  assert(assert(load("return " .. WORK[name][2], "=check", "t", names))(), arg[index])
  table.sort(samples)
  print(("%s %g"):format(arg[index], samples[3]))
end

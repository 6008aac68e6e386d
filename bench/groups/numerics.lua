-- Fourier transforms and gpu.linalg beside CuPy and PyTorch, and our own transforms beside cuFFT.
local measure = require "bench.measure"

local POWERS = "fft:c64:16777216 fft:c64:16384x1024 fft:c64:4096x4096 fft:c64:256x65536 "
  .. "fft:c64:262144x64 fft2:c64:4096x4096 fft:c128:4194304"
local CASES = POWERS
  .. " ifft:c64:1048576 fft:c64:1000003 fft:c64:256 rfft:f32:4096x4096 irfft:c64:4096x2049"
  .. " solve:f32:2048x2048 solve:f64:10000x16x16 inv:f64:1024x1024 inv:f32:1000x64x64"
  .. " det:f32:10000x8x8 cholesky:f32:4096x4096 cholesky:f32:10000x32x32 qr:f32:2048x1024"
  .. " qr:f32:64x32x16 eigh:f32:1024x1024 eigh:f64:1000x16x16 svd:f32:1024x512"
  .. " svd:f32:1000x16x16 lstsq:f32:16384x256"

local ours = measure.command("GPU_FFT= GPU_SOLVER= lua5.4 bench/numerics.lua cuda " .. CASES)
local own = measure.command("GPU_FFT=off lua5.4 bench/numerics.lua cuda " .. POWERS)
local cupy = measure.command("python3 bench/numerics.py cupy " .. CASES)
local torch = measure.command("python3 bench/numerics.py torch " .. CASES)

---@param case string
---@return string
local function spell(case)
  return (case:gsub("(.*):(.*):", "`%1`, `%2`, "):gsub("(%d)x", "%1 × "))
end

for case in CASES:gmatch "%S+" do
  local faster = math.min(cupy[case], torch[case])
  measure.row { spell(case), ours = ours[case], other = faster, against = "peer", at_least = 0.95 }
end
for case in POWERS:gmatch "%S+" do
  local work = spell(case) .. ", own kernels"
  measure.row { work, ours = own[case], other = ours[case], against = "cuFFT", at_least = 0.5 }
end

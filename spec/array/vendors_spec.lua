-- The Fourier transforms and gpu.linalg with cuFFT and cuSOLVER, as stand-ins that also fail on
-- demand. On a card, fourier_spec.lua and linalg_spec.lua use the real ones.
local check = require "spec.support.check"
local child = require "spec.support.child"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

local LOG =
  'gpu.configure { log = function(level, text) if level == "warning" then print(text) end end }\n'
local FFT = "print(gpu.buffer('f32', { 1, 2, 3, 4 }):rfft():real()[1])"
local SOLVE =
  "print(select(2, pcall(function() return gpu.linalg.inv(gpu.eye('f32', 2) * 2)[1][1] end)))"

describe("with a vendor's library", function()
  local folder = scratch.folder(before_each, after_each)

  local function setup(more)
    local commands, root = child.standin "cuda"
    local libraries =
      { FFT = root .. "cufft/libcufft.so.12", SOLVER = root .. "cusolver/libcusolver.so.12" }
    for name, path in pairs(libraries) do
      need(
        select(2, scratch.try("test -e " .. scratch.quote(path))),
        "the stand-ins of cuFFT and cuSOLVER"
      )
      commands = commands .. ("export GPU_%s=%s\n"):format(name, scratch.quote(path))
    end
    local reports = "export STANDIN_CUFFT_REPORT=%s STANDIN_CUSOLVER_REPORT=%s %s\n"
    return commands
      .. reports:format(
        scratch.quote(folder:path "fft"),
        scratch.quote(folder:path "solver"),
        more or ""
      )
  end

  local function report(name)
    return dofile(folder:path(name))
  end

  local function passes(name, more)
    local command =
      'lua5.4 "$(command -v busted)" -o plainTerminal --tags device spec/array/%s_spec.lua'
    local output = scratch.run(setup("GPU_EVERY_FILE=1 " .. more) .. command:format(name))
    assert.matches("[1-9]%d* success%a* / 0 failures / 0 errors", output)
    assert.not_matches("warning", output)
  end

  it("the transforms pass their specs", function()
    passes("fourier", "GPU_FOURIER_CASES=" .. sweep.size(1, 4))
    assert.is_true(report("fft").calls.cufftExec > 2)
  end)

  it("gpu.linalg passes its specs", function()
    passes("linalg", "GPU_LINALG_CASES=" .. sweep.size(1, 2))
    assert.is_true(report("solver").calls.getrfBatched > 0)
  end)

  it("a batch of more matrices than one call takes is done in parts", function()
    local script = [[
      local a = 4 ^ (gpu.range("f32", 1, 16500) % 9):reshape(-1, 1, 1)
      print(gpu.allclose(gpu.linalg.cholesky(a), a:sqrt()))]]
    assert.equal("true\n", child.run(folder, script, setup()))
    assert.equal(16500, report("solver").calls.potrf)
    assert.equal(2, report("solver").calls.potrfBatched)
  end)

  it("eigh of over 32 rows is the library's, alone and in a batch of two parts", function()
    local script = [[
      local values = gpu.range("f32", 1, 33)
      local a = gpu.eye("f32", 33) * values:flip()
      for _, given in ipairs { a, a:expand(2049, 33, 33) } do
        local w, v = gpu.linalg.eigh(given)
        print(gpu.allclose(w, values), gpu.allclose(v:abs(), gpu.eye("f32", 33):flip(1)))
      end]]
    assert.equal("true\ttrue\ntrue\ttrue\n", child.run(folder, script, setup()))
    local calls = report("solver").calls -- the stand-in's batch calls syevd for each matrix
    assert.same({ 2050, 2 }, { calls.syevd, calls.syevBatched })
  end)

  it("svd that our kernels leave is by Jacobi's method, or the other if that stalls", function()
    local script = [[
      for _, a in ipairs { gpu.normal("f32", 33, 4), gpu.normal("f64", 2, 3, 5):convert "c128" } do
        local u, s, vh = gpu.linalg.svd(a)
        print(gpu.allclose((u * s:unsqueeze(-2)):matmul(vh), a, { atol = 1e-5 }))
      end]]
    assert.equal("true\ntrue\n", child.run(folder, script, setup()))
    local calls = report("solver").calls
    assert.same({ 3, nil }, { calls.gesvdj, calls.gesvd })
    assert.equal("true\ntrue\n", child.run(folder, script, setup "STANDIN_CUSOLVER_STALL=1"))
    assert.equal(3, report("solver").calls.gesvd)
  end)

  it("a transform that the library fails is done by the built-in kernels", function()
    for n = 1, 3 do
      local output = child.run(folder, LOG .. FFT, setup("STANDIN_CUFFT_FAIL=" .. n))
      assert.matches(
        "^fft on cuda:0 uses the built%-in kernels: .* cuFFT gave status %d+\n10.0\n$",
        output
      )
      assert.equal(n == 3 and 1 or 0, report("fft").live.plans)
    end
  end)

  it(
    "a solver that cannot start leaves the work to LAPACK, and one that fails later raises",
    function()
      for n = 1, 5 do
        local output =
          child.run(folder, LOG .. SOLVE .. SOLVE, setup("STANDIN_CUSOLVER_FAIL=" .. n))
        local first = n <= 3 and "^gpu.linalg for cuda:0 runs on the CPU.*\n0.5"
          or "driver error: calling cuSOLVER gave status 6"
        assert.matches(first .. "\n0.5\n$", output)
        assert.equal(1, report("solver").live.handles)
      end
    end
  )

  it("lengths that keep changing leave a bounded number of plans", function()
    child.run(folder, "for n = 2, 80 do gpu.buffer('c64', n):fft():totable() end", setup())
    assert.same({ 79, 32 }, { report("fft").calls.cufftExec, report("fft").live.plans })
  end)
end)

describe("without any library", function()
  local folder = scratch.folder(before_each, after_each)

  it("gpu.linalg names the package", function()
    local output = child.run(folder, SOLVE, "export GPU_SOLVER=off GPU_LAPACK=off")
    check.contains(
      output,
      "gpu: not supported: gpu.linalg needs cuSOLVER on CUDA, or else LAPACK; install libopenblas0"
    )
  end)
end)

-- matmul by cuBLAS, hipBLAS and CLBlast. Each case has its own process, which loads one library once.
local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

-- `product` prints whether a product of views is right, which it tests by the identity
-- (a b) v = a (b v) in integers, and whether a kernel of ours was compiled for it.
local PRODUCT = [[
local gpu = require "gpu"
local compiled, said = false, {}
gpu.configure { cache = false, log = function(level, message)
  if message:find "^matmul on" then said[#said + 1] = level .. ": " .. message .. "\n" end
  compiled = compiled or message:find "^compiled" ~= nil
end }
local function matrix(element, offset, rows, columns, largest)
  local values = {}
  for i = 1, rows * columns do values[i] = math.random(-largest, largest) end
  local view = gpu.buffer(element, offset + #values):sub(offset + 1, -1)
  return view:write(values):reshape(rows, columns), values
end
local function apply(values, vector)
  local sums = {}
  for i, value in ipairs(values) do
    local row = (i - 1) // #vector + 1
    sums[row] = (sums[row] or 0) + (math.tointeger(value) or 0 / 0) * vector[(i - 1) % #vector + 1]
  end
  return sums
end
local function product(element, m, k, n)
  m, k, n = m or 251, k or 269, n or 255
  -- TF32 would round these 13 bits.
  local a, left = matrix(element, 3, m, k, 8191)
  local b, right = matrix(element, 1, k, n, 3)
  gpu.empty(element, m, n):fill(element:find "f" and 0 / 0 or 1):free()
  compiled = false
  local vector = {}
  for i = 1, n do vector[i] = math.random(1 << 20) end
  local got = apply(a:matmul(b):reshape(m * n):totable(), vector)
  local agrees = table.concat(got, " ") == table.concat(apply(left, apply(right, vector)), " ")
  return ("%s%s by %s\n"):format(table.concat(said), agrees and "right" or "wrong",
    compiled and "kernel" or "library")
end
]]

-- Prints what multiplied each kind of batch and view, if some elements of the product are right.
local VIEWS = [[
local function operand(element, ...)
  local made = gpu.empty(element, ...)
  local values, is_complex = {}, element:find "^c"
  for i = 1, made.count do
    values[i] = is_complex and gpu.complex(math.random(-1, 1), math.random(-1, 1)) or math.random(-1, 1)
  end
  made:reshape(-1):write(values)
  return made
end
local function multiply(a, b)
  local got, own
  for _, entry in ipairs(gpu.profile(function() got = a:matmul(b) end)) do
    own = own or entry.name:find "^matmul %("
  end
  local left, right, sums = a:totable(), b:totable(), got:totable()
  for _ = 1, 200 do
    local x, y, z = left, right, sums
    for d = 1, #got.shape - 2 do
      local i, rest = math.random(#z), #got.shape - d
      x = #a.shape > rest and (x[i] or x[1]) or x
      y, z = #b.shape > rest and (y[i] or y[1]) or y, z[i]
    end
    local row, column, sum = math.random(#z), math.random(#z[1]), 0
    for step = 1, #y do sum = sum + x[row][step] * y[step][column] end
    if sum ~= z[row][column] then return "wrong " end
  end
  return own and "kernel " or "library "
end
local function views(element)
  local a, b = operand(element, 4, 150, 140), operand(element, 4, 140, 130)
  return multiply(a, b) .. multiply(b:t(), a:t()) .. multiply(a[2], b) .. multiply(a, a[3]:t())
    .. multiply(a:sub(1, 4, 2, 149, 3, 140), b:sub(1, 4, 2, 139, 5, 126))
end
local function copies(element)
  local a, b = operand(element, 3, 1, 130, 240), operand(element, 2, 120, 110)
  return multiply(a[{ {}, {}, {}, { 1, -1, 2 } }], b:flip(1))
end
]]

local function standin(name)
  local path = need(os.getenv "GPU_BUILD", "scripts/test") .. "/standin/" .. name
  need(select(2, scratch.try("test -d " .. scratch.quote(path))), "the stand-in " .. name)
  return ("LD_LIBRARY_PATH=%s:$LD_LIBRARY_PATH\n"):format(scratch.quote(path))
end

-- Shell commands after which the search finds a library that the device can run.
local function install(device)
  local setup = "unset GPU_BLAS\n"
  if device.backend == "opencl" then
    need(not devices.has_short_loops(device), "a driver that finishes a library's long loops", true)
    need(select(2, scratch.try "PATH=$PATH:/sbin ldconfig -p | grep libclblast.so.1"), "CLBlast")
    return setup
  end
  return setup
    .. (device.backend == "hip" and standin "hipblas" or "")
    .. (devices.is_simulated(device) and standin "cublas" or "")
end

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)

  local function run(script, setup)
    return child.on(device, folder, PRODUCT .. script, install(device) .. (setup or ""))
  end

  local function refusal(level, reason)
    local format = "%s: matmul on %s uses the built-in kernel: %s\nright by kernel\n"
    return format:format(level, device.id, reason)
  end

  -- CLBlast compiles for some ten seconds for each type.
  for _, element in ipairs { "f32", "f64" } do
    local tag = device.backend == "opencl" and " #long" or ""
    it("has the vendor's library multiply large matrices of " .. element .. tag, function()
      local output = run(("io.write(product %q, product %q)"):format(element, element))
      assert.equal("right by library\nright by library\n", output)
    end)
  end

  if device.backend == "opencl" then
    it("hands CLBlast a batch of transposed views #long", function()
      local script = [[
        local a, b = operand("f32", 4, 150, 140), operand("f32", 4, 140, 130)
        io.write(multiply(b:t():sub(1, 4, 2, 129), a:t()), table.concat(said))]]
      assert.equal("library ", run(VIEWS .. script))
    end)
  else
    it("records the library's products on CUDA, and replays them in their order", function()
      local script = [[
        local a, b = operand("f32", 220, 220), operand("f32", 220, 220)
        local function chain()
          local left, right = a:matmul(b), b:t():matmul(a)
          a:write(a + 1)
          return (left % 3):matmul(right % 2) + a:matmul(b)
        end
        local start, wanted = a:clone(), { chain(), chain(), chain() }
        a:write(start)
        local replay = gpu.record(chain)
        local again = gpu.record(replay)
        print(replay():eq(wanted[1]):all(), again():eq(wanted[2]):all())
        local made, counts = nil, {}
        for _, entry in ipairs(gpu.profile(function() made = replay() end)) do
          counts[entry.name] = entry.count
        end
        print(made:eq(wanted[3]):all(), counts.matmul)]]
      local by_library = device.backend == "cuda" and "4" or "nil"
      assert.equal("true\ttrue\ntrue\t" .. by_library .. "\n", run(VIEWS .. script))
    end)

    it("hands the library batches and views", function()
      local elements = { "f16", "bf16", "f32", "f64", "c64", "c128" }
      elements = devices.is_card(device) and elements or sweep.some(elements, 1)
      local calls = check.list(#elements, function(index)
        return ("views %q"):format(elements[index])
      end)
      local script = 'io.write(%s, copies "f32", table.concat(said))'
      local output = run(VIEWS .. script:format(table.concat(calls, ", ")))
      assert.equal(("library "):rep(5 * #elements + 1), output)
    end)
  end

  it("opens no library for a small product, or for integers", function()
    local output = run [[
      io.write(product("f32", 9, 31, 17), product("i32"))
      print(io.open("/proc/self/maps"):read "a":find "lib%a+blast?%.so")]]
    assert.equal("right by kernel\nright by kernel\nnil\n", output)
  end)

  it("multiplies with its own kernel when GPU_BLAS is off or names no library", function()
    local script = 'io.write(product "f32")'
    assert.equal(refusal("info", "GPU_BLAS is off"), run(script, "export GPU_BLAS=off"))
    local reason = "GPU_BLAS names /absent, which does not exist"
    assert.equal(refusal("warning", reason), run(script, "export GPU_BLAS=/absent"))
  end)

  if device.backend == "opencl" and device.type == "cpu" then
    it("keeps CLBlast from a driver that was opened without the ICD loader", function()
      local setup = "echo none >libOpenCL.so.1; LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH"
      local reason = "CLBlast needs a device that the ICD loader opened"
      assert.equal(refusal("info", reason), run('io.write(product "f32")', setup))
    end)
  end

  if not device.name:find "Stand%-in" then
    return
  end
  local library = device.backend == "hip" and "hipBLAS" or "cuBLAS"

  local function report()
    return assert(load(folder:read "report.lua"))()
  end

  for call, reason in pairs {
    cublasCreate = "starting %s gave status 3",
    cublasSetStream = "preparing %s gave status 14",
    cublasGemmEx = "multiplying with %s gave status 13",
  } do
    it("multiplies with its own kernel when " .. call .. " fails, and asks again", function()
      local output = run(
        'io.write(product "f32") said = {} io.write(product "f32")',
        "export STANDIN_CUBLAS_REPORT=report.lua STANDIN_CUBLAS_FAIL=1 STANDIN_CUBLAS_FAIL_IN="
          .. call
      )
      assert.equal(refusal("warning", reason:format(library)) .. "right by library\n", output)
      assert.same({ 2, 1 }, { report().calls[call], report().live.handles })
    end)
  end

  it("records its own kernel when the library cannot be recorded", function()
    local script = [[
      local a = gpu.buffer("f32", 210, 210):fill(1)
      local replay = gpu.record(a.matmul, a, a)
      print(replay():min(), gpu.profile(replay)[1].name)]]
    local setup = "export STANDIN_CUBLAS_FAIL=1 STANDIN_CUBLAS_FAIL_IN=cublasGemmEx"
    assert.equal("210.0\tmatmul (tiles)\n", run(script, setup))
  end)

  it("takes the library that GPU_BLAS names, and no other", function()
    local file = device.backend == "hip" and "hipblas/libhipblas.so.0" or "cublas/libcublas.so.13"
    local script = 'io.write(product "f32")'
    local setup = ('cp "$GPU_BUILD/standin/%s" named.so; export GPU_BLAS=$PWD/named.so'):format(
      file
    )
    assert.equal("right by library\n", run(script, setup))
    assert.matches(
      "^warning: .*libm.so.6 does not serve as " .. library .. ".*\nright by kernel\n$",
      run(script, "export GPU_BLAS=libm.so.6")
    )
  end)

  it("shares the library between states on several threads #threads", function()
    need(package.searchpath("host", package.cpath), "the host module that scripts/test builds")
    local script = 'print(require("host").threads(4, %q))'
    local work = PRODUCT .. 'return product "f32" .. product "f32"'
    local output = run(script:format(work), "export STANDIN_CUBLAS_REPORT=report.lua")
    assert.equal(8, select(2, output:gsub("right by library", "")), output)
    assert.equal(8, report().calls.cublasGemmEx)
    assert.is_true(report().live.handles <= 4)
  end)

  if device.backend == "hip" then
    -- A hipBLAS that depends on a rocBLAS in ./lib, whose library has these files.
    local function with_rocblas(files, setup)
      folder:write("rocblas.c", "void rocblas_create_handle(void) {}")
      folder:run(
        install(device)
          .. [[rm -rf lib; mkdir lib && cc -shared -o lib/librocblas.so rocblas.c &&
          cc -shared -o lib/hipblas.so -x c /dev/null -Wl,--no-as-needed -Llib -lrocblas \
            -L"$GPU_BUILD/standin/hipblas" -l:libhipblas.so.0 -Wl,-rpath,"$PWD/lib" &&
          for file in ]]
          .. files
          .. "; do mkdir -p lib/${file%/*} && touch lib/$file; done"
      )
      return run('io.write(product "f32")', "export GPU_BLAS=$PWD/lib/hipblas.so " .. (setup or ""))
    end

    it("keeps rocBLAS, which would abort, from a chip that it has no file for", function()
      local reason = "rocBLAS has no Tensile library for gfx906 in "
        .. folder:path "lib/rocblas/library"
      local stem = " rocblas/library/TensileLibrary_lazy_"
      local output = with_rocblas(stem .. "gfx1030.dat" .. stem .. "gfx9060.dat")
      assert.equal(refusal("warning", reason), output)
    end)

    for _, file in ipairs {
      "rocblas/library/TensileLibrary_lazy_gfx906.dat",
      "rocblas/library/gfx906-xnack-/TensileLibrary_gfx906.yaml",
      "rocblas/2.47.0/library/TensileLibrary.dat",
    } do
      it("uses a rocBLAS that has " .. file, function()
        assert.equal("right by library\n", with_rocblas(file))
      end)
    end

    it("looks for rocBLAS's files only where ROCBLAS_TENSILE_LIBPATH says", function()
      local output =
        with_rocblas("rocblas/library/TensileLibrary.dat", "ROCBLAS_TENSILE_LIBPATH=/absent")
      assert.equal(
        refusal("warning", "rocBLAS has no Tensile library for gfx906 in /absent"),
        output
      )
    end)
  end

  if device.backend == "cuda" then
    it("passes over a cuBLAS that is newer than the driver", function()
      local script = [[
        local a = gpu.buffer("f32", 256, 256)
        pcall(a.matmul, a, a)
        io.write(said[1])]]
      local setup = "export STANDIN_CUDA_VERSION=12040 GPU_BLAS=libcublas.so.13"
      assert.matches("version 13 is newer than the CUDA 12 driver", run(script, setup))
    end)
  end
end, function(device)
  return not device.name:find "Oclgrind"
end)

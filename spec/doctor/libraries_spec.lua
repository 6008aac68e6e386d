local child = require "spec.support.child"
local gpu = require "gpu"
local scratch = require "spec.support.scratch"

describe("the doctor's list of libraries", function()
  local folder = scratch.folder(before_each, after_each)

  local function report(blas, script)
    local setup, root = child.standin "cuda"
    setup = setup .. "export GPU_BLAS=" .. scratch.quote(blas:format(root))
    return child.run(folder, script, setup)
  end

  it("has the file of each that loads, and keeps it in the saved facts", function()
    local output = report(
      "%scublas/libcublas.so.13",
      "gpu.doctor():save 'facts' print(gpu.doctor { from = 'facts' })"
    )
    assert.matches(
      "\nLibraries\n  cuBLAS +%S+/libcublas%.so[^\n]*\n  cuFFT [^\n]*\n  cuSOLVER ",
      output
    )
    for _, library in ipairs {
      "libpng +%S+/libpng16",
      "TurboJPEG +%S+/libturbojpeg",
      "zlib +%S+/libz",
      "LAPACK +/",
    } do
      assert.matches("\n  " .. library, output)
    end
  end)

  it("says why one is not used, without the probe too", function()
    local script =
      "gpu.configure { probe = false } local first = gpu.doctor().libraries[1] print(first.name, first.path, first.reason)"
    assert.equal("cuBLAS\tnil\tGPU_BLAS is off\n", report("off", script))
  end)

  it("has the libraries for clusters that are installed, and does not load them", function()
    folder:write(
      "empty.c",
      "#include <stdlib.h>\n__attribute__((constructor)) void f(void) { abort(); }"
    )
    folder:run "for f in libmpi.so.40 libmpi.so.12 libnccl.so.2; do cc -shared -fPIC -o $f empty.c; done"
    local output =
      child.run(folder, "print(gpu.doctor())", 'export GPU_BACKENDS=hip LD_LIBRARY_PATH="$PWD"')
    for name, file in pairs { ["Open MPI"] = "mpi.so.40", MPICH = "mpi.so.12", NCCL = "nccl.so.2" } do
      assert.equal(folder:path("lib" .. file), output:match("\n  " .. name .. " +(%S+)"))
    end
  end)

  it("is empty for facts that were saved without it", function()
    local old = assert(gpu.doctor { from = "spec/doctor/format-1.json" })
    assert.same({}, old.libraries)
    assert.is_nil(tostring(old):find "Libraries")
  end)
end)

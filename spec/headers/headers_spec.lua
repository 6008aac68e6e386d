local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

-- For each vendor: the headers' key in found.txt, and mistakes that the check must notice, as the
-- file, the right text and the wrong text.
local VENDORS = {
  cuda = {
    "CUDA_INCLUDE",
    { "backend/twin/api.h", "TWIN_NOT_READY, 600", "TWIN_NOT_READY, 601" },
    { "backend/twin/api.h", "hipMalloc, (uintptr_t *, size_t)", "hipMalloc, (uintptr_t *, int)" },
    { "backend/twin/api.h", "cuMemFree_v2,", "cuMemFree," },
  },
  cublas = {
    "CUBLAS_INCLUDE",
    { "backend/cuda/api.h", "CUBLAS_OP_N, 0", "CUBLAS_OP_N, 1" },
    { "backend/twin/api.h", "int, long long, uintptr_t", "int, int, uintptr_t" },
  },
  nvml = {
    "NVML_INCLUDE",
    { "backend/cuda/nvml.h", "NOT_FOUND, 6", "NOT_FOUND, 7" },
    { "backend/cuda/nvml.h", "busIdLegacy[16]", "busIdLegacy[32]" },
  },
  hip = {
    "HIP_INCLUDE",
    { "backend/hip/api.h", "PROPERTIES_SIZE 4096", "PROPERTIES_SIZE 512" },
    { "backend/twin/api.h", "hipMemGetInfo, (size_t *,", "hipMemGetInfo, (int *," },
    { "backend/hip/attributes.h", "WarpSize, 87", "WarpSize, 86" },
  },
  opencl = {
    "OPENCL_INCLUDE",
    { "backend/opencl/api.h", "clFinish, 47", "clFinish, 46" },
    { "backend/opencl/api.h", "clFlush, 46, (void *)", "clFlush, 46, (void *, int)" },
  },
  gl = {
    "GL_INCLUDE",
    { "backend/gl/api.h", "glBindBuffer, (unsigned, unsigned)", "glBindBuffer, (unsigned)" },
  },
  clblast = {
    "CLBLAST_INCLUDE",
    { "backend/opencl/api.h", "GPU_CLBLAST_GEMM(float)", "GPU_CLBLAST_GEMM(double)" },
  },
  dlpack = {
    "DLPACK_INCLUDE",
    { "format/dlpack.h", "uint64_t flags", "uint32_t flags" },
  },
  numerics = {
    "NUMERICS_INCLUDE",
    { "backend/cuda/numerics.h", "int, int, int64_t, int,", "int, int, int, int," },
  },
  lapack = {
    "LAPACK_INCLUDE",
    { "backend/lapack_api.h", "int *, size_t, size_t))", "int *, size_t))" },
  },
  turbojpeg = {
    "TURBOJPEG_INCLUDE",
    { "format/turbojpeg.h", "TJPF_CMYK, 11", "TJPF_CMYK, 10" },
  },
  zlib = {
    "ZLIB_INCLUDE",
    { "format/zlib.h", "unsigned long total_in", "unsigned total_in" },
  },
  png = {
    "PNG_INCLUDE",
    { "format/libpng.h", "X(size_t, png_get_rowbytes", "X(uint32_t, png_get_rowbytes" },
  },
}

local function found(key)
  local build = os.getenv "GPU_BUILD"
  local file <close> = build and io.open(build .. "/found.txt")
  return file and ("\n" .. file:read "a"):match("\n" .. key .. "=([^\n]+)")
end

describe("the declarations #build", function()
  local folder = scratch.folder(before_each, after_each)

  for vendor, about in pairs(VENDORS) do
    local function compile()
      local headers = found(about[1])
      need(headers, "the headers of " .. vendor)
      need(select(2, scratch.try "command -v c++"), "a C++ compiler")
      local command = "c++ -std=c++17 -fsyntax-only -Isrc -idirafter %s %s/spec/headers/%s.cpp"
      local toolkit = vendor == "numerics" and need(found "CUBLAS_INCLUDE", "the headers of cublas")
      headers = scratch.quote(headers)
        .. (toolkit and " -idirafter " .. scratch.quote(toolkit) or "")
      return folder:try(command:format(headers, scratch.quote(scratch.root), vendor))
    end

    describe("of " .. vendor, function()
      before_each(function()
        folder:run(("cp -r %s/src ."):format(scratch.quote(scratch.root)))
      end)

      it("agree with the real headers", function()
        local output, ok = compile()
        assert(ok, output)
      end)

      for i = 2, #about do
        local name, right, wrong = table.unpack(about[i])
        it(("are found wrong with %q"):format(wrong), function()
          local text = folder:read("src/" .. name)
          local changed, count = text:gsub(right:gsub("%p", "%%%0"), wrong)
          assert.is_true(count > 0)
          folder:write("src/" .. name, changed)
          assert.matches("static.assert", (compile()))
        end)
      end
    end)
  end
end)

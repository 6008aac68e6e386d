// cuBLAS's general products, computed on the host between copies on the handle's stream.
#include "control.hpp"

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <complex>
#include <list>
#include <vector>

struct cublasContext {
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  cublasMath_t mode = CUBLAS_DEFAULT_MATH;
  bool has_workspace = false;
  std::mutex busy;
};

namespace {

Ledger &ledger = *new Ledger("STANDIN_CUBLAS", {"handles"});

__attribute__((destructor)) void write_report() {
  ledger.write_report();
}

// A batch of column-major matrices, as a call describes it.
struct Operand {
  const void *address;
  cudaDataType type;
  int lead;
  long long apart;
  cublasOperation_t form;
};

struct Call {
  int m, n, k, count;
  const void *alpha, *beta;
  Operand a, b, c;
  cublasComputeType_t computed;
  cublasGemmAlgo_t algorithm;
};

// The host's copy of an operand. Its rows and columns are those after any transposition.
template <class T> struct Matrices {
  Matrices(const Operand &given, int count, int rows, int columns)
      : given(given), is_valid(given.lead >= (given.form == CUBLAS_OP_N ? rows : columns)),
        values(is_valid ? place(count - 1, rows - 1, columns - 1) + 1 : 0) {}

  Operand given;
  bool is_valid;
  std::vector<T> values;

  size_t place(int matrix, size_t row, size_t column) const {
    return matrix * given.apart +
           (given.form == CUBLAS_OP_N ? column * given.lead + row : row * given.lead + column);
  }
  bool fetch(CUstream stream) {
    return !cuMemcpyDtoHAsync(values.data(), CUdeviceptr(given.address), values.size() * sizeof(T),
                              stream) &&
           !cuStreamSynchronize(stream);
  }
  bool store(CUstream stream) {
    return !cuMemcpyHtoDAsync(CUdeviceptr(given.address), values.data(), values.size() * sizeof(T),
                              stream) &&
           !cuStreamSynchronize(stream);
  }
};

template <class T, class Sum>
cublasStatus_t multiply_as(cublasHandle_t handle, const Call &call, cublasComputeType_t computed) {
  // The real library would be free to add parts of the sum in 16 bits.
  bool may_round =
      sizeof(T) < sizeof(Sum) && handle->mode != CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  if (call.computed != computed || may_round) return CUBLAS_STATUS_NOT_SUPPORTED;
  Matrices<T> a(call.a, call.count, call.m, call.k), b(call.b, call.count, call.k, call.n),
      c(call.c, call.count, call.m, call.n);
  if (!a.is_valid || !b.is_valid || !c.is_valid) return CUBLAS_STATUS_INVALID_VALUE;
  if (!a.fetch(handle->stream) || !b.fetch(handle->stream) || !c.fetch(handle->stream))
    return CUBLAS_STATUS_EXECUTION_FAILED;
  std::vector<Sum> left(a.values.begin(), a.values.end()), right(b.values.begin(), b.values.end());
  Sum alpha = *static_cast<const Sum *>(call.alpha), beta = *static_cast<const Sum *>(call.beta);
  for (int matrix = 0; matrix < call.count; matrix++) {
    for (int column = 0; column < call.n; column++) {
      for (int row = 0; row < call.m; row++) {
        Sum sum = 0;
        for (int step = 0; step < call.k; step++)
          sum += left[a.place(matrix, row, step)] * right[b.place(matrix, step, column)];
        T &target = c.values[c.place(matrix, row, column)];
        target = T(alpha * sum + (beta == Sum(0) ? Sum(0) : beta * Sum(target)));
      }
    }
  }
  return c.store(handle->stream) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t multiply_now(cublasHandle_t handle, const Call &call) {
  using c64 = std::complex<float>;
  using c128 = std::complex<double>;
  switch (call.c.type) {
  case CUDA_R_16F: return multiply_as<__half, float>(handle, call, CUBLAS_COMPUTE_32F);
  case CUDA_R_16BF: return multiply_as<__nv_bfloat16, float>(handle, call, CUBLAS_COMPUTE_32F);
  case CUDA_R_32F: return multiply_as<float, float>(handle, call, CUBLAS_COMPUTE_32F);
  case CUDA_R_64F: return multiply_as<double, double>(handle, call, CUBLAS_COMPUTE_64F);
  case CUDA_C_32F: return multiply_as<c64, c64>(handle, call, CUBLAS_COMPUTE_32F);
  case CUDA_C_64F: return multiply_as<c128, c128>(handle, call, CUBLAS_COMPUTE_64F);
  default: return CUBLAS_STATUS_NOT_SUPPORTED;
  }
}

// A product in a graph. It runs on a stream of its own, while the graph's waits.
struct Captured {
  CUcontext context;
  cublasMath_t mode;
  Call call;

  static void run(void *data) {
    const auto &self = *static_cast<Captured *>(data);
    cublasContext handle;
    handle.context = self.context;
    handle.mode = self.mode;
    cuCtxSetCurrent(self.context);
    if (cuStreamCreate(&handle.stream, CU_STREAM_NON_BLOCKING) || multiply_now(&handle, self.call))
      std::abort();
    cuStreamDestroy(handle.stream);
  }
};

// Without a workspace the real library may allocate, and its graph could then join no other.
cublasStatus_t capture(cublasHandle_t handle, const Call &call) {
  static auto &all = *new std::list<Captured>;
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  all.push_back({handle->context, handle->mode, call});
  return handle->has_workspace && !cuLaunchHostFunc(handle->stream, Captured::run, &all.back())
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t multiply(const char *name, cublasHandle_t handle, const Call &call) {
  if (!ledger.call(name, true)) return CUBLAS_STATUS_EXECUTION_FAILED;
  std::unique_lock alone(handle->busy, std::try_to_lock);
  CUcontext current = nullptr;
  if (!alone || cuCtxGetCurrent(&current) || current != handle->context)
    return CUBLAS_STATUS_INTERNAL_ERROR;
  if (call.m < 1 || call.n < 1 || call.k < 1 || call.count < 1 || call.a.apart < 0 ||
      call.b.apart < 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  if (call.a.form > CUBLAS_OP_T || call.b.form > CUBLAS_OP_T || call.a.type != call.c.type ||
      call.b.type != call.c.type || call.algorithm != CUBLAS_GEMM_DEFAULT)
    return CUBLAS_STATUS_NOT_SUPPORTED;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuStreamIsCapturing(handle->stream, &status);
  return status ? capture(handle, call) : multiply_now(handle, call);
}

} // namespace

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
  *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : 0;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  if (!ledger.call("cublasCreate", true)) return CUBLAS_STATUS_ALLOC_FAILED;
  CUcontext current = nullptr;
  if (cuCtxGetCurrent(&current) || !current) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = new cublasContext;
  (*handle)->context = current;
  ledger.count("handles", 1);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  ledger.count("handles", -1);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
  std::unique_lock alone(handle->busy, std::try_to_lock);
  if (!ledger.call("cublasSetStream", true) || !alone) return CUBLAS_STATUS_INTERNAL_ERROR;
  handle->stream = streamId;
  handle->has_workspace = false;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
  if (!ledger.call("cublasSetWorkspace", true) || uintptr_t(workspace) % 256 != 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  handle->has_workspace = workspace && bytes > 0;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  if (!ledger.call("cublasSetMathMode", true)) return CUBLAS_STATUS_INVALID_VALUE;
  handle->mode = mode;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void *alpha,
                            const void *A, cudaDataType Atype, int lda, const void *B,
                            cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
  Operand a{A, Atype, lda, 0, transa}, b{B, Btype, ldb, 0, transb},
      c{C, Ctype, ldc, 0, CUBLAS_OP_N};
  return multiply("cublasGemmEx", handle, {m, n, k, 1, alpha, beta, a, b, c, computeType, algo});
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k,
                                          const void *alpha, const void *A, cudaDataType Atype,
                                          int lda, long long strideA, const void *B,
                                          cudaDataType Btype, int ldb, long long strideB,
                                          const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount,
                                          cublasComputeType_t computeType, cublasGemmAlgo_t algo) {
  Operand a{A, Atype, lda, strideA, transa}, b{B, Btype, ldb, strideB, transb},
      c{C, Ctype, ldc, strideC, CUBLAS_OP_N};
  return multiply("cublasGemmStridedBatchedEx", handle,
                  {m, n, k, batchCount, alpha, beta, a, b, c, computeType, algo});
}

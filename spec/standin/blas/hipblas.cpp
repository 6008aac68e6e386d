// The general products of hipBLAS before its version 3, forwarded to cuBLAS. It goes with the HIP
// stand-in, whose streams and addresses are CUDA's. A status is cuBLAS's: the two agree on success
// alone.
#include <cublas_v2.h>
#include <cuda.h>

// AMD's headers cannot be read beside cuBLAS's.
extern "C" int hipGetDevice(int *device);

namespace {

// Makes HIP's device current in CUDA for one call. The HIP stand-in keeps the context alive.
class OnDevice {
public:
  OnDevice() {
    hipGetDevice(&device);
    cuDevicePrimaryCtxRetain(&context, device);
    cuCtxPushCurrent(context);
  }
  ~OnDevice() {
    cuCtxPopCurrent(&context);
    cuDevicePrimaryCtxRelease(device);
  }

private:
  int device = 0;
  CUcontext context = nullptr;
};

// hipBLAS numbers these as CBLAS does.
cublasOperation_t operation(int number) {
  return number == 111 ? CUBLAS_OP_N : number == 112 ? CUBLAS_OP_T : CUBLAS_OP_C;
}

cudaDataType stored(int number) {
  switch (number) {
  case 150: return CUDA_R_16F;
  case 151: return CUDA_R_32F;
  case 152: return CUDA_R_64F;
  case 154: return CUDA_C_32F;
  case 155: return CUDA_C_64F;
  case 168: return CUDA_R_16BF;
  default: return CUDA_R_8I;
  }
}

// It computes in a type, which is complex if the elements are.
cublasComputeType_t computed(int number, int elements) {
  if (number != (elements == 150 || elements == 168 ? 151 : elements)) return CUBLAS_COMPUTE_32I;
  return number == 152 || number == 155 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
}

cublasGemmAlgo_t algorithm(int number) {
  return number == 160 ? CUBLAS_GEMM_DEFAULT : CUBLAS_GEMM_ALGO0;
}

} // namespace

extern "C" {

int hipblasCreate(cublasHandle_t *handle) {
  OnDevice current;
  cublasStatus_t status = cublasCreate(handle);
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  return cublasSetMathMode(*handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

int hipblasDestroy(cublasHandle_t handle) {
  OnDevice current;
  return cublasDestroy(handle);
}

int hipblasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  OnDevice current;
  return cublasSetStream(handle, stream);
}

int hipblasGemmEx(cublasHandle_t handle, int transa, int transb, int m, int n, int k,
                  const void *alpha, const void *A, int Atype, int lda, const void *B, int Btype,
                  int ldb, const void *beta, void *C, int Ctype, int ldc, int computeType,
                  int algo) {
  OnDevice current;
  return cublasGemmEx(handle, operation(transa), operation(transb), m, n, k, alpha, A,
                      stored(Atype), lda, B, stored(Btype), ldb, beta, C, stored(Ctype), ldc,
                      computed(computeType, Ctype), algorithm(algo));
}

int hipblasGemmStridedBatchedEx(cublasHandle_t handle, int transa, int transb, int m, int n, int k,
                                const void *alpha, const void *A, int Atype, int lda,
                                long long strideA, const void *B, int Btype, int ldb,
                                long long strideB, const void *beta, void *C, int Ctype, int ldc,
                                long long strideC, int batchCount, int computeType, int algo) {
  OnDevice current;
  return cublasGemmStridedBatchedEx(handle, operation(transa), operation(transb), m, n, k, alpha, A,
                                    stored(Atype), lda, strideA, B, stored(Btype), ldb, strideB,
                                    beta, C, stored(Ctype), ldc, strideC, batchCount,
                                    computed(computeType, Ctype), algorithm(algo));
}
}

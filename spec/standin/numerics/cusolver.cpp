// cuSOLVER's dense routines and cuBLAS's batched LU, computed by LAPACKE.
// With STANDIN_CUSOLVER_STALL, Jacobi's method never converges.
#include "control.hpp"
#include "numerics/mirror.hpp"

#include <cusolverDn.h>

#include <algorithm>

#define LAPACK_COMPLEX_CUSTOM
#define lapack_complex_float cuComplex
#define lapack_complex_double cuDoubleComplex
#include <lapacke.h>

struct cusolverDnContext {
  CUstream stream = nullptr;
};
struct cublasContext : cusolverDnContext {};

namespace {

Ledger &ledger = *new Ledger("STANDIN_CUSOLVER", {"handles"});

__attribute__((destructor)) void write_report() {
  ledger.write_report();
}

constexpr int ROOM = 7, COLUMNS = LAPACK_COL_MAJOR;
using Handle = cusolverDnContext *;
using Status = cusolverStatus_t;

Status ask(int *room) {
  *room = ROOM;
  return ledger.call("bufferSize", true) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INTERNAL_ERROR;
}

// Runs `compute` on a copy of one matrix, and stores the status that it gives.
template <class T, class Compute>
Status run(const char *name, Handle h, T *a, int m, int n, void *work, int room, int *info,
           Compute compute) {
  if (!ledger.call(name, true)) return CUSOLVER_STATUS_EXECUTION_FAILED;
  if (room < ROOM) return CUSOLVER_STATUS_INVALID_VALUE;
  if (work) spoil(h->stream, work, ROOM * sizeof(T));
  int status = compute(Mirror(h->stream, a, size_t(m) * n).data());
  if (info) Mirror(h->stream, info, 1)[0] = status;
  return CUSOLVER_STATUS_SUCCESS;
}

template <class Each> Status for_each(int count, Each each) {
  Status status = CUSOLVER_STATUS_SUCCESS;
  for (int i = 0; i < count && !status; i++) status = each(i);
  return status;
}

template <class T> T *listed(Handle h, T *const *list, int index) {
  return Mirror(h->stream, list + index, 1)[0];
}

template <class T> T conjugate(T value) {
  if constexpr (!std::is_floating_point_v<T>) value.y = -value.y;
  return value;
}

// Jacobi's method gives V itself, and its batched form the whole of U.
template <class T, class Real, class Svd>
Status jacobi(Handle h, char job, int m, int n, T *a, Real *s, T *u, T *v, T *work, int room,
              int *info, Svd svd) {
  return run("gesvdj", h, a, m, n, work, room, info, [&](T *copy) {
    Mirror right(h->stream, v, size_t(n) * n);
    std::vector<T> vh(size_t(n) * n);
    int status =
        svd(COLUMNS, job, m, n, copy, m, Mirror(h->stream, s, n).data(),
            Mirror(h->stream, u, size_t(m) * (job == 'A' ? m : n)).data(), m, vh.data(), n);
    if (setting("STANDIN_CUSOLVER_STALL", 0)) return n + 1;
    for (int i = 0; i < n * n; i++) right[i] = conjugate(vh[i % n * n + i / n]);
    return status;
  });
}

} // namespace

Status cusolverDnCreate(Handle *h) {
  if (!ledger.call("cusolverDnCreate", true)) return CUSOLVER_STATUS_ALLOC_FAILED;
  ledger.count("handles", 1);
  *h = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}
Status cusolverDnDestroy(Handle h) {
  ledger.count("handles", -1);
  delete h;
  return CUSOLVER_STATUS_SUCCESS;
}
Status cusolverDnSetStream(Handle h, cudaStream_t stream) {
  h->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}
Status cusolverDnCreateGesvdjInfo(gesvdjInfo_t *) {
  return ledger.call("cusolverDnCreateGesvdjInfo", true) ? CUSOLVER_STATUS_SUCCESS
                                                         : CUSOLVER_STATUS_ALLOC_FAILED;
}
Status cusolverDnDestroyGesvdjInfo(gesvdjInfo_t) {
  return CUSOLVER_STATUS_SUCCESS;
}
cublasStatus_t cublasCreate_v2(cublasHandle_t *h) {
  *h = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasDestroy_v2(cublasHandle_t h) {
  delete h;
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetStream_v2(cublasHandle_t h, cudaStream_t stream) {
  return cublasStatus_t(cusolverDnSetStream(h, stream));
}

// P and p are a type's letter, and QR and EV the names of two routines for it.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ROUTINES(P, p, T, Real, QR, EV)                                                            \
  Status cusolverDn##P##getrf_bufferSize(Handle, int, int, T *, int, int *room) {                  \
    return ask(room);                                                                              \
  }                                                                                                \
  Status cusolverDn##P##getrf(Handle h, int m, int n, T *a, int lead, T *work, int *pivots,        \
                              int *info) {                                                         \
    return run("getrf", h, a, m, n, work, ROOM, info, [&](T *copy) {                               \
      return LAPACKE_##p##getrf(COLUMNS, m, n, copy, lead, Mirror(h->stream, pivots, n).data());   \
    });                                                                                            \
  }                                                                                                \
  Status cusolverDn##P##getrs(Handle h, cublasOperation_t form, int n, int k, const T *a,          \
                              int lead, const int *pivots, T *b, int b_lead, int *info) {          \
    return run("getrs", h, b, n, k, nullptr, ROOM, info, [&](T *copy) {                            \
      return LAPACKE_##p##getrs_work(COLUMNS, form ? 'T' : 'N', n, k,                              \
                                     Mirror(h->stream, a, size_t(n) * n).data(), lead,             \
                                     Mirror(h->stream, pivots, n).data(), copy, b_lead);           \
    });                                                                                            \
  }                                                                                                \
  cublasStatus_t cublas##P##getrfBatched(cublasHandle_t h, int n, T *const *a, int lead,           \
                                         int *pivots, int *info, int count) {                      \
    ledger.call("getrfBatched", false);                                                            \
    return cublasStatus_t(for_each(count, [&](int i) {                                             \
      return cusolverDn##P##getrf(h, n, n, listed(h, a, i), lead, nullptr,                         \
                                  pivots + ptrdiff_t(i) * n, info + i);                            \
    }));                                                                                           \
  }                                                                                                \
  cublasStatus_t cublas##P##getrsBatched(cublasHandle_t h, cublasOperation_t form, int n, int k,   \
                                         const T *const *a, int lead, const int *pivots,           \
                                         T *const *b, int b_lead, int *info, int count) {          \
    *info = 0;                                                                                     \
    return cublasStatus_t(for_each(count, [&](int i) {                                             \
      return cusolverDn##P##getrs(h, form, n, k, listed(h, a, i), lead, pivots + ptrdiff_t(i) * n, \
                                  listed(h, b, i), b_lead, nullptr);                               \
    }));                                                                                           \
  }                                                                                                \
  Status cusolverDn##P##potrf_bufferSize(Handle, cublasFillMode_t, int, T *, int, int *room) {     \
    return ask(room);                                                                              \
  }                                                                                                \
  Status cusolverDn##P##potrf(Handle h, cublasFillMode_t side, int n, T *a, int lead, T *work,     \
                              int room, int *info) {                                               \
    return run("potrf", h, a, n, n, work, room, info, [&](T *copy) {                               \
      return LAPACKE_##p##potrf(COLUMNS, side ? 'U' : 'L', n, copy, lead);                         \
    });                                                                                            \
  }                                                                                                \
  Status cusolverDn##P##potrfBatched(Handle h, cublasFillMode_t side, int n, T **a, int lead,      \
                                     int *info, int count) {                                       \
    ledger.call("potrfBatched", false);                                                            \
    return for_each(count, [&](int i) {                                                            \
      return cusolverDn##P##potrf(h, side, n, listed(h, a, i), lead, nullptr, ROOM, info + i);     \
    });                                                                                            \
  }                                                                                                \
  Status cusolverDn##P##geqrf_bufferSize(Handle, int, int, T *, int, int *room) {                  \
    return ask(room);                                                                              \
  }                                                                                                \
  Status cusolverDn##P##geqrf(Handle h, int m, int n, T *a, int lead, T *tau, T *work, int room,   \
                              int *info) {                                                         \
    return run("geqrf", h, a, m, n, work, room, info, [&](T *copy) {                               \
      return LAPACKE_##p##geqrf(COLUMNS, m, n, copy, lead,                                         \
                                Mirror(h->stream, tau, std::min(m, n)).data());                    \
    });                                                                                            \
  }                                                                                                \
  Status cusolverDn##P##QR##_bufferSize(Handle, int, int, int, const T *, int, const T *,          \
                                        int *room) {                                               \
    return ask(room);                                                                              \
  }                                                                                                \
  Status cusolverDn##P##QR(Handle h, int m, int n, int k, T *a, int lead, const T *tau, T *work,   \
                           int room, int *info) {                                                  \
    return run("orgqr", h, a, m, n, work, room, info, [&](T *copy) {                               \
      return LAPACKE_##p##QR(COLUMNS, m, n, k, copy, lead, Mirror(h->stream, tau, k).data());      \
    });                                                                                            \
  }                                                                                                \
  Status cusolverDn##P##EV##_bufferSize(Handle, cusolverEigMode_t, cublasFillMode_t, int,          \
                                        const T *, int, const Real *, int *room) {                 \
    return ask(room);                                                                              \
  }                                                                                                \
  Status cusolverDn##P##EV(Handle h, cusolverEigMode_t mode, cublasFillMode_t side, int n, T *a,   \
                           int lead, Real *w, T *work, int room, int *info) {                      \
    return run("syevd", h, a, n, n, work, room, info, [&](T *copy) {                               \
      return LAPACKE_##p##EV(COLUMNS, mode ? 'V' : 'N', side ? 'U' : 'L', n, copy, lead,           \
                             Mirror(h->stream, w, n).data());                                      \
    });                                                                                            \
  }                                                                                                \
  Status cusolverDn##P##gesvd_bufferSize(Handle, int, int, int *room) {                            \
    return ask(room);                                                                              \
  }                                                                                                \
  Status cusolverDn##P##gesvd(Handle h, signed char job, signed char, int m, int n, T *a,          \
                              int lead, Real *s, T *u, int u_lead, T *vh, int vh_lead, T *work,    \
                              int room, Real *, int *info) {                                       \
    return run("gesvd", h, a, m, n, work, m < n ? 0 : room, info, [&](T *copy) {                   \
      return LAPACKE_##p##gesdd(COLUMNS, job, m, n, copy, lead, Mirror(h->stream, s, n).data(),    \
                                Mirror(h->stream, u, size_t(m) * n).data(), u_lead,                \
                                Mirror(h->stream, vh, size_t(n) * n).data(), vh_lead);             \
    });                                                                                            \
  }                                                                                                \
  Status cusolverDn##P##gesvdj_bufferSize(Handle, cusolverEigMode_t, int, int, int, const T *,     \
                                          int, const Real *, const T *, int, const T *, int,       \
                                          int *room, gesvdjInfo_t) {                               \
    return ask(room);                                                                              \
  }                                                                                                \
  Status cusolverDn##P##gesvdj(Handle h, cusolverEigMode_t, int reduced, int m, int n, T *a, int,  \
                               Real *s, T *u, int, T *v, int, T *work, int room, int *info,        \
                               gesvdjInfo_t) {                                                     \
    return jacobi(h, reduced ? 'S' : 'A', m, n, a, s, u, v, work, room, info, LAPACKE_##p##gesdd); \
  }                                                                                                \
  Status cusolverDn##P##gesvdjBatched_bufferSize(Handle, cusolverEigMode_t, int, int, const T *,   \
                                                 int, const Real *, const T *, int, const T *,     \
                                                 int, int *room, gesvdjInfo_t, int) {              \
    return ask(room);                                                                              \
  }                                                                                                \
  Status cusolverDn##P##gesvdjBatched(Handle h, cusolverEigMode_t, int m, int n, T *a, int,        \
                                      Real *s, T *u, int, T *v, int, T *work, int room, int *info, \
                                      gesvdjInfo_t, int count) {                                   \
    return for_each(count, [&](ptrdiff_t i) {                                                      \
      return jacobi(h, 'A', m, n, a + i * m * n, s + i * n, u + i * m * m, v + i * n * n, work,    \
                    m > 32 ? 0 : room, info + i, LAPACKE_##p##gesdd);                              \
    });                                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

ROUTINES(S, s, float, float, orgqr, syevd)
ROUTINES(D, d, double, double, orgqr, syevd)
ROUTINES(C, c, cuComplex, float, ungqr, heevd)
ROUTINES(Z, z, cuDoubleComplex, double, ungqr, heevd)

Status cusolverDnCreateParams(cusolverDnParams_t *) {
  return CUSOLVER_STATUS_SUCCESS;
}
Status cusolverDnDestroyParams(cusolverDnParams_t) {
  return CUSOLVER_STATUS_SUCCESS;
}

Status cusolverDnXsyevBatched_bufferSize(Handle, cusolverDnParams_t, cusolverEigMode_t,
                                         cublasFillMode_t, int64_t, cudaDataType, const void *,
                                         int64_t, cudaDataType, const void *, cudaDataType,
                                         size_t *on_device, size_t *on_host, int64_t count) {
  *on_device = count * ROOM * sizeof(cuDoubleComplex);
  *on_host = ROOM;
  return CUSOLVER_STATUS_SUCCESS;
}

Status cusolverDnXsyevBatched(Handle h, cusolverDnParams_t, cusolverEigMode_t mode,
                              cublasFillMode_t side, int64_t n, cudaDataType type, void *a,
                              int64_t lead, cudaDataType real_type, void *w, cudaDataType computed,
                              void *work, size_t on_device, void *memory, size_t on_host, int *info,
                              int64_t count) {
  ledger.call("syevBatched", false);
  if (computed != type || on_device < count * ROOM * sizeof(cuDoubleComplex) || on_host < ROOM)
    return CUSOLVER_STATUS_INVALID_VALUE;
  std::fill_n(static_cast<char *>(memory), on_host, 0);
  auto each = [&]<class T, class Real>(Status (*one)(Handle, cusolverEigMode_t, cublasFillMode_t,
                                                     int, T *, int, Real *, T *, int, int *)) {
    if (real_type != (sizeof(Real) == 4 ? CUDA_R_32F : CUDA_R_64F))
      return CUSOLVER_STATUS_INVALID_VALUE;
    return for_each(int(count), [&](int i) {
      return one(h, mode, side, int(n), static_cast<T *>(a) + i * n * lead, int(lead),
                 static_cast<Real *>(w) + i * n, static_cast<T *>(work), ROOM, info + i);
    });
  };
  if (type == CUDA_R_32F || type == CUDA_R_64F)
    return type == CUDA_R_32F ? each(cusolverDnSsyevd) : each(cusolverDnDsyevd);
  return type == CUDA_C_32F ? each(cusolverDnCheevd) : each(cusolverDnZheevd);
}

// cuFFT's transforms, by their definition. It takes every liberty that the manual allows.
#include "control.hpp"
#include "numerics/mirror.hpp"

#include <cufft.h>

#include <complex>
#include <numbers>

namespace {

Ledger &ledger = *new Ledger("STANDIN_CUFFT", {"plans"});

__attribute__((destructor)) void write_report() {
  ledger.write_report();
}

constexpr size_t WORK_BYTES = 100;

struct Plan {
  std::vector<long long> lengths;
  long long count = 0;
  bool is_interleaved = false;
  cufftType type = CUFFT_C2C;
  CUstream stream = nullptr;
  void *work = nullptr;
};
std::map<int, Plan> &plans = *new std::map<int, Plan>;

using Complex = std::complex<double>;

// Transforms a dense array along each of its dimensions.
void transform(std::vector<Complex> &values, const std::vector<long long> &lengths, int sign) {
  size_t inner = values.size();
  for (size_t length : lengths) {
    inner /= length;
    std::vector<Complex> roots(length), result(values.size());
    for (size_t k = 0; k < length; k++)
      roots[k] = std::polar(1.0, sign * 2 * std::numbers::pi * double(k) / double(length));
    for (size_t i = 0; i < values.size(); i++)
      for (size_t n = 0, k = i / inner % length; n < length; n++)
        result[i] += values[i - k * inner + n * inner] * roots[n * k % length];
    values = result;
  }
}

template <class Real>
cufftResult execute(int number, cufftType type, void *from, void *to, int sign) {
  const Plan &plan = plans.at(number);
  if (!ledger.call("cufftExec", true)) return CUFFT_EXEC_FAILED;
  if (plan.type != type || (uintptr_t(from) | uintptr_t(to)) % (2 * sizeof(Real)))
    return CUFFT_INVALID_VALUE;
  bool from_real = type == CUFFT_R2C || type == CUFFT_D2Z,
       to_real = type == CUFFT_C2R || type == CUFFT_Z2D;
  size_t last = plan.lengths.back(), half = last / 2 + 1, rows = 1, count = plan.count;
  if (last == 0 || (to_real && plan.lengths.size() > 1)) return CUFFT_NOT_SUPPORTED;
  for (size_t d = 0; d + 1 < plan.lengths.size(); d++) rows *= plan.lengths[d];
  size_t given = to_real ? half : last, kept = from_real ? half : last;
  size_t numbers = count * rows * given * (from_real ? 1 : 2);
  auto place = [&](size_t batch, size_t row, size_t n, size_t length) {
    return plan.is_interleaved ? (row * length + n) * count + batch
                               : (batch * rows + row) * length + n;
  };
  spoil(plan.stream, plan.work, WORK_BYTES);
  Mirror<const Real> source(plan.stream, static_cast<Real *>(from), numbers);
  if (to_real || (from_real && plan.is_interleaved))
    spoil(plan.stream, from, numbers * sizeof(Real));
  Mirror<Real> target(plan.stream, static_cast<Real *>(to),
                      count * rows * kept * (to_real ? 1 : 2));
  for (size_t batch = 0; batch < count; batch++) {
    std::vector<Complex> values(rows * last);
    for (size_t i = 0; i < values.size(); i++) {
      size_t n = i % last, at = place(batch, i / last, n < given ? n : last - n, given);
      values[i] = from_real ? Complex(source[at])
                            : Complex(source[2 * at], (n < given ? 1 : -1) * source[2 * at + 1]);
    }
    transform(values, plan.lengths, sign);
    for (size_t i = 0; i < rows * kept; i++) {
      Complex value = values[i / kept * last + i % kept];
      size_t at = place(batch, i / kept, i % kept, kept);
      // The result is undefined unless the source is that of a real line.
      target[to_real ? at : 2 * at] = Real(value.real() + (to_real ? value.imag() : 0));
      if (!to_real) target[2 * at + 1] = Real(value.imag());
    }
  }
  return CUFFT_SUCCESS;
}

} // namespace

cufftResult cufftCreate(cufftHandle *number) {
  static int made = 0;
  if (!ledger.call("cufftCreate", true)) return CUFFT_ALLOC_FAILED;
  ledger.count("plans", 1);
  plans[ *number = ++made] = {};
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle number) {
  ledger.count("plans", -int(plans.erase(number)));
  return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle, int) {
  return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle number, int rank, long long *lengths, long long *from,
                                long long step, long long apart, long long *to, long long to_step,
                                long long to_apart, cufftType type, long long count,
                                size_t *bytes) {
  if (!ledger.call("cufftMakePlanMany64", true)) return CUFFT_ALLOC_FAILED;
  if (rank < 1 || rank > 3 ||
      (from && !(to && step == count && to_step == count && apart == 1 && to_apart == 1)))
    return CUFFT_INVALID_VALUE;
  plans.at(number) = {{lengths, lengths + rank}, count, from != nullptr, type};
  *bytes = WORK_BYTES;
  return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle number, cudaStream_t stream) {
  plans.at(number).stream = stream;
  return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle number, void *work) {
  plans.at(number).work = work;
  return CUFFT_SUCCESS;
}

cufftResult cufftExecC2C(cufftHandle number, cufftComplex *from, cufftComplex *to, int sign) {
  return execute<float>(number, CUFFT_C2C, from, to, sign);
}
cufftResult cufftExecZ2Z(cufftHandle number, cufftDoubleComplex *from, cufftDoubleComplex *to,
                         int sign) {
  return execute<double>(number, CUFFT_Z2Z, from, to, sign);
}
cufftResult cufftExecR2C(cufftHandle number, cufftReal *from, cufftComplex *to) {
  return execute<float>(number, CUFFT_R2C, from, to, CUFFT_FORWARD);
}
cufftResult cufftExecD2Z(cufftHandle number, cufftDoubleReal *from, cufftDoubleComplex *to) {
  return execute<double>(number, CUFFT_D2Z, from, to, CUFFT_FORWARD);
}
cufftResult cufftExecC2R(cufftHandle number, cufftComplex *from, cufftReal *to) {
  return execute<float>(number, CUFFT_C2R, from, to, CUFFT_INVERSE);
}
cufftResult cufftExecZ2D(cufftHandle number, cufftDoubleComplex *from, cufftDoubleReal *to) {
  return execute<double>(number, CUFFT_Z2D, from, to, CUFFT_INVERSE);
}

// What the stand-ins of cuFFT and cuSOLVER share: they compute on the host's copies of operands.
#pragma once

#include <cuda.h>

#include <cstdlib>
#include <vector>

// Elements of the device, which go back there at the end unless they are const. A range that is not
// all the device's ends the process.
template <class T> class Mirror {
public:
  Mirror(CUstream stream, T *address, size_t count)
      : stream(stream), address(reinterpret_cast<CUdeviceptr>(address)), values(count) {
    if (cuMemcpyDtoHAsync(values.data(), this->address, bytes(), stream) ||
        cuStreamSynchronize(stream))
      std::abort();
  }
  Mirror(const Mirror &) = delete;
  Mirror &operator=(const Mirror &) = delete;
  ~Mirror() {
    if (!std::is_const_v<T> &&
        (cuMemcpyHtoDAsync(address, values.data(), bytes(), stream) || cuStreamSynchronize(stream)))
      std::abort();
  }
  std::remove_const_t<T> *data() { return values.data(); }
  std::remove_const_t<T> &operator[](size_t index) { return values.at(index); }

private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): an element may be an address
  size_t bytes() const { return values.size() * sizeof(T); }

  CUstream stream;
  CUdeviceptr address;
  std::vector<std::remove_const_t<T>> values;
};

// Leaves garbage in memory that the real library may use as it likes.
inline void spoil(CUstream stream, void *address, size_t bytes) {
  Mirror<unsigned char> memory(stream, static_cast<unsigned char *>(address), bytes);
  for (size_t i = 0; i < bytes; i++) memory[i] = 0xff;
}

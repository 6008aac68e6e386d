// NCCL for the stand-in CUDA driver. An id is a folder, and each message is a file there. Unlike
// the real library, a call waits for its stream and for its peers.
#include "backend/nccl/api.h"
#include "control.hpp"

#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

namespace {

#define CONSTANT(name, value) name = (value),
enum { GPU_NCCL_CONSTANTS(CONSTANT) invalid_argument = 4, invalid_usage = 5 };

using Bytes = std::vector<char>;

Ledger &ledger = *new Ledger("STANDIN_NCCL", {});

__attribute__((destructor)) void write_report() {
  ledger.write_report();
}

struct Communicator {
  std::filesystem::path folder;
  CUcontext context;
  int rank, size;
  std::map<std::pair<int, int>, int> counts; // of the messages from one rank to another

  std::filesystem::path next_file(int from, int to) {
    return folder / (std::to_string(from) + "-" + std::to_string(to) + "-" +
                     std::to_string(counts[{from, to}]++));
  }

  void send(int to, const Bytes &bytes) {
    auto file = next_file(rank, to), draft = folder / ("draft-" + std::to_string(rank));
    std::ofstream(draft, std::ios::binary).write(bytes.data(), std::streamsize(bytes.size()));
    std::filesystem::rename(draft, file);
  }

  Bytes receive(int from) {
    auto file = next_file(from, rank);
    while (!std::filesystem::exists(file))
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    Bytes bytes(std::filesystem::file_size(file));
    std::ifstream(file, std::ios::binary).read(bytes.data(), std::streamsize(bytes.size()));
    std::filesystem::remove(file);
    return bytes;
  }
};

Bytes fetch(CUcontext context, CUdeviceptr from, size_t size, CUstream stream) {
  Bytes bytes(size);
  cuCtxPushCurrent(context);
  if (cuMemcpyDtoHAsync(bytes.data(), from, size, stream) || cuStreamSynchronize(stream)) abort();
  cuCtxPopCurrent(&context);
  return bytes;
}

int store(CUcontext context, CUdeviceptr to, const Bytes &bytes, size_t size, CUstream stream) {
  cuCtxPushCurrent(context);
  bool failed = bytes.size() != size || cuMemcpyHtoDAsync(to, bytes.data(), size, stream) ||
                cuStreamSynchronize(stream);
  cuCtxPopCurrent(&context);
  return failed ? invalid_usage : 0;
}

template <class T, class Sum> void fold(Bytes &total, const Bytes &more, int how) {
  for (size_t at = 0; at < total.size(); at += sizeof(T)) {
    T a, b;
    std::memcpy(&a, &total[at], sizeof a);
    std::memcpy(&b, &more[at], sizeof b);
    a = how == ncclSum ? T(Sum(a) + Sum(b)) : how == ncclMin ? std::min(a, b) : std::max(a, b);
    std::memcpy(&total[at], &a, sizeof a);
  }
}

} // namespace

extern "C" {

const char *ncclGetErrorString(int code) {
  return code == invalid_usage ? "invalid usage" : "invalid argument";
}

int ncclGetUniqueId(gpu_nccl_id *id) {
  std::snprintf(id->internal, sizeof id->internal, "nccl-XXXXXX");
  return mkdtemp(id->internal) ? 0 : invalid_usage;
}

int ncclCommInitRank(Communicator **made, int size, gpu_nccl_id id, int rank) {
  CUcontext context = nullptr;
  if (!ledger.call("ncclCommInitRank", true) || cuCtxGetCurrent(&context)) return invalid_usage;
  // The HIP stand-in makes none current, and its specs use the first device.
  if (!context) cuDevicePrimaryCtxRetain(&context, 0);
  *made = new Communicator{id.internal, context, rank, size, {}};
  return 0;
}

int ncclGroupStart() {
  return 0;
}

int ncclGroupEnd() {
  return 0;
}

int ncclAllReduce(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int how,
                  Communicator *all, CUstream stream) {
  ledger.call("ncclAllReduce", false);
  static const std::map<int, void (*)(Bytes &, const Bytes &, int)> folds = {
      {ncclInt32, fold<int32_t, uint32_t>},
      {ncclInt64, fold<int64_t, uint64_t>},
      {ncclFloat32, fold<float, float>},
      {ncclFloat64, fold<double, double>}};
  if (!folds.count(type)) return invalid_argument;
  size_t size = count * (type == ncclInt32 || type == ncclFloat32 ? 4 : 8);
  Bytes own = fetch(all->context, from, size, stream), total;
  for (int rank = 0; rank < all->size; rank++)
    if (rank != all->rank) all->send(rank, own);
  for (int rank = 0; rank < all->size; rank++) {
    Bytes more = rank == all->rank ? own : all->receive(rank);
    if (rank == 0)
      total = more;
    else
      folds.at(type)(total, more, how);
  }
  return store(all->context, to, total, size, stream);
}

int ncclSend(CUdeviceptr from, size_t count, int type, int to, Communicator *all, CUstream stream) {
  if (type != ncclUint8) return invalid_argument;
  all->send(to, fetch(all->context, from, count, stream));
  return 0;
}

int ncclRecv(CUdeviceptr to, size_t count, int type, int from, Communicator *all, CUstream stream) {
  return type == ncclUint8 ? store(all->context, to, all->receive(from), count, stream)
                           : invalid_argument;
}

int ncclBroadcast(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int root,
                  Communicator *all, CUstream stream) {
  if (root != all->rank) return ncclRecv(to, count, type, root, all, stream);
  int code = from == to ? 0 : invalid_argument;
  for (int rank = 0; code == 0 && rank < all->size; rank++)
    if (rank != root) code = ncclSend(from, count, type, rank, all, stream);
  return code;
}
}

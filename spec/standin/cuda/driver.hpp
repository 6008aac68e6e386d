// The state behind the stand-in libcuda.so.1. One lock guards all of it, and none of it is ever
// destroyed, since a stream's thread may still be running when the process exits.
#pragma once

#include "control.hpp"
#include "ptx/ptx.hpp"

#include <cuda.h>

#include <condition_variable>
#include <memory>
#include <optional>

struct CUctx_st {
  int device = 0;
  int references = 0;
  CUresult fault = CUDA_SUCCESS; // sticky
  std::atomic<bool> abandon = false;
  std::string printed;
  std::set<CUcontext> peers;
  std::shared_ptr<CUstream_st> default_stream;
};

using Work = std::function<void()>; // runs without the lock

struct CUstream_st {
  CUcontext context = nullptr;
  bool blocking = true; // ordered against the default stream
  bool working = false, destroyed = false;
  std::deque<Work> queue;
  uint64_t submitted = 0, completed = 0;
  std::optional<std::vector<Work>> captured; // takes its work, in place of the queue
};

// A point in a stream.
struct Mark {
  std::shared_ptr<CUstream_st> stream;
  uint64_t position = 0;

  bool reached() const { return !stream || stream->completed >= position; }
};

struct CUarray_st {
  ptx::Picture picture;
  bool has_surface = false;
};

enum class Owner { device, host, module };

struct Allocation {
  ptx::Range range;
  Owner owner;
  CUcontext context;
};

struct Driver {
  std::mutex mutex;
  std::condition_variable changed;
  Ledger ledger{
      "STANDIN_CUDA",
      {"contexts", "allocations", "host_allocations", "streams", "events", "modules", "graphs"}};
  bool initialized = false;
  std::map<int, CUctx_st> primary_contexts;
  std::map<CUstream, std::shared_ptr<CUstream_st>> streams;
  std::map<uint64_t, Allocation> allocations;
};

Driver &driver();

// What a call needs, each level including those before it.
enum class Needs { nothing, initialization, context, healthy_context };

// Holds the lock for one call of the API, and makes the checks that all calls share.
struct Call {
  Call(const char *name, Needs needs, bool can_fail);

  std::unique_lock<std::mutex> lock;
  CUcontext context = nullptr;
  CUresult refusal = CUDA_SUCCESS;

  // nullptr for a stream that is not alive in the current context.
  std::shared_ptr<CUstream_st> find_stream(CUstream handle) const;

  // These wait, print what kernels have printed, and give the context's fault.
  CUresult finish(const Mark &mark);
  CUresult finish_context();
};

#define ENTER_AS(needs, can_fail)                                                                  \
  Call call(__func__, Needs::needs, can_fail);                                                     \
  if (call.refusal != CUDA_SUCCESS) return call.refusal
#define ENTER(needs) ENTER_AS(needs, false)
#define ENTER_FALLIBLE(needs) ENTER_AS(needs, true)

// The functions below expect the lock to be held.

Mark submit(const std::shared_ptr<CUstream_st> &stream, Work work);
// Checks a launch and copies its arguments.
CUresult prepare_launch(const Call &call, const CUDA_KERNEL_NODE_PARAMS &kernel, Work &work);
void flush_printed(CUcontext context);

int device_count();
int capability(); // 90 for sm_90
int driver_version();
int attribute(CUdevice_attribute which, int device);
size_t device_memory();

ptx::Range allocate(size_t bytes, Owner owner, CUcontext context); // empty on failure
void release(uint64_t address);
const Allocation *find_allocation(uint64_t address, size_t bytes);

// Streams, each with a thread of its own, and events.
#include "driver.hpp"

#include <chrono>
#include <csignal>
#include <thread>

using Clock = std::chrono::steady_clock;

struct CUevent_st {
  CUcontext context;
  bool timed;
  Mark mark;
  std::shared_ptr<Clock::time_point> time;
};

namespace {

auto &events = *new std::map<CUevent, std::unique_ptr<CUevent_st>>;

void work_through(const std::shared_ptr<CUstream_st> &stream) {
  Driver &state = driver();
  std::unique_lock lock(state.mutex);
  for (;;) {
    state.changed.wait(lock, [&] { return !stream->queue.empty() || stream->destroyed; });
    if (stream->queue.empty()) break;
    Work work = std::move(stream->queue.front());
    stream->queue.pop_front();
    bool healthy = stream->context->fault == CUDA_SUCCESS;
    lock.unlock();
    if (healthy) work();
    work = nullptr;
    lock.lock();
    stream->completed++;
    state.changed.notify_all();
  }
  state.streams.erase(stream.get());
}

// The thread inherits a mask that leaves every signal to the host's threads.
void start_worker(const std::shared_ptr<CUstream_st> &stream) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(work_through, stream).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  stream->working = true;
}

Mark append(const std::shared_ptr<CUstream_st> &stream, Work work) {
  if (!stream->working) start_worker(stream);
  stream->queue.push_back(std::move(work));
  driver().changed.notify_all();
  return {stream, ++stream->submitted};
}

Mark end_of(const std::shared_ptr<CUstream_st> &stream) {
  return {stream, stream->submitted};
}

Work waiting_for(const Mark &mark) {
  return [mark] {
    std::unique_lock lock(driver().mutex);
    driver().changed.wait(lock, [&] { return mark.reached(); });
  };
}

std::vector<Mark> ends_of_streams(CUcontext context, bool only_blocking) {
  std::vector<Mark> marks{end_of(context->default_stream)};
  for (const auto &[handle, stream] : driver().streams)
    if (stream->context == context && (stream->blocking || !only_blocking))
      marks.push_back(end_of(stream));
  return marks;
}

} // namespace

Mark submit(const std::shared_ptr<CUstream_st> &stream, Work work) {
  if (stream->captured) {
    stream->captured->push_back(std::move(work));
    return {};
  }
  const auto &default_stream = stream->context->default_stream;
  if (stream->blocking)
    for (const Mark &mark : ends_of_streams(stream->context, true))
      if (!mark.reached() && (stream == default_stream) != (mark.stream == default_stream))
        append(stream, waiting_for(mark));
  return append(stream, std::move(work));
}

void flush_printed(CUcontext context) {
  if (context->printed.empty()) return;
  std::fwrite(context->printed.data(), 1, context->printed.size(), stdout);
  std::fflush(stdout);
  context->printed.clear();
}

std::shared_ptr<CUstream_st> Call::find_stream(CUstream handle) const {
  if (!handle || handle == CU_STREAM_LEGACY) return context->default_stream;
  auto entry = driver().streams.find(handle);
  if (entry == driver().streams.end() || handle->destroyed || handle->context != context)
    return nullptr;
  return entry->second;
}

CUresult Call::finish(const Mark &mark) {
  driver().changed.wait(lock, [&] { return mark.reached(); });
  flush_printed(context);
  return context->fault;
}

CUresult Call::finish_context() {
  for (const Mark &mark : ends_of_streams(context, false)) finish(mark);
  return context->fault;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
  ENTER_FALLIBLE(healthy_context);
  if (flags > CU_STREAM_NON_BLOCKING) return CUDA_ERROR_INVALID_VALUE;
  auto stream = std::make_shared<CUstream_st>();
  stream->context = call.context;
  stream->blocking = flags != CU_STREAM_NON_BLOCKING;
  driver().streams[ *handle = stream.get()] = stream;
  driver().ledger.count("streams", 1);
  return CUDA_SUCCESS;
}

#define ENTER_STREAM(needs, can_fail)                                                              \
  ENTER_AS(needs, can_fail);                                                                       \
  auto stream = call.find_stream(handle);                                                          \
  if (!stream) return CUDA_ERROR_INVALID_HANDLE

CUresult cuStreamDestroy(CUstream handle) {
  ENTER_STREAM(context, false);
  if (stream == call.context->default_stream) return CUDA_ERROR_INVALID_HANDLE;
  stream->destroyed = true;
  if (!stream->working) driver().streams.erase(handle);
  driver().changed.notify_all();
  driver().ledger.count("streams", -1);
  return call.context->fault;
}

CUresult cuStreamSynchronize(CUstream handle) {
  ENTER_STREAM(context, false);
  return call.finish(end_of(stream));
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void *data) {
  ENTER_STREAM(healthy_context, false);
  submit(stream, [=] { function(data); });
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
  ENTER_STREAM(healthy_context, false);
  *status = stream->captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream handle) {
  ENTER_STREAM(healthy_context, false);
  return end_of(stream).reached() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned) {
  ENTER_STREAM(healthy_context, true);
  if (!events.count(event)) return CUDA_ERROR_INVALID_HANDLE;
  submit(stream, waiting_for(event->mark));
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  ENTER_FALLIBLE(healthy_context);
  *event = new CUevent_st{call.context, !(flags & CU_EVENT_DISABLE_TIMING), {}, {}};
  events[*event].reset(*event);
  driver().ledger.count("events", 1);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER(context);
  if (!events.erase(event)) return CUDA_ERROR_INVALID_HANDLE;
  driver().ledger.count("events", -1);
  return call.context->fault;
}

CUresult cuEventRecord(CUevent event, CUstream handle) {
  ENTER_STREAM(healthy_context, true);
  if (!events.count(event) || event->context != call.context) return CUDA_ERROR_INVALID_HANDLE;
  event->time = std::make_shared<Clock::time_point>();
  event->mark = submit(stream, [time = event->time] { *time = Clock::now(); });
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  ENTER(healthy_context);
  if (!events.count(event)) return CUDA_ERROR_INVALID_HANDLE;
  return event->mark.reached() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER(context);
  if (!events.count(event)) return CUDA_ERROR_INVALID_HANDLE;
  return call.finish(Mark(event->mark));
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  ENTER(healthy_context);
  for (CUevent event : {start, end}) {
    if (!events.count(event) || !event->timed || !event->time) return CUDA_ERROR_INVALID_HANDLE;
    if (!event->mark.reached()) return CUDA_ERROR_NOT_READY;
  }
  *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  return CUDA_SUCCESS;
}

// The library also has the name from before CUDA 12.8.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(milliseconds, start, end);
}

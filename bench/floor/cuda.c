/* The same work in plain C on the CUDA driver API. As a program it gets a first result. The floor_
 * functions are also Lua functions, so that they can take turns with the module's. */
#include "floor.h"

#include <cuda.h>
#include <string.h>

#ifndef CUBIN
#define CUBIN "saxpy.cubin"
#endif
#define COPY_BYTES ((size_t)256 << 20)

static CUstream stream;
static CUfunction saxpy;
static CUdeviceptr x, y, large;
static char *pinned, *pageable;
static int launched;

static void launch(void) {
  unsigned n = ITEMS;
  float a = 1;
  void *arguments[] = {&n, &a, &x, &y};
  CHECK(cuLaunchKernel(saxpy, 1, 1, 1, ITEMS, 1, 1, 0, stream, arguments, NULL));
  launched++;
}

int floor_launch(void) {
  for (int i = 0; i < LAUNCHES; i++) launch();
  CHECK(cuStreamSynchronize(stream));
  return 0;
}

int floor_open_copies(void) {
  CHECK(cuMemAlloc(&large, COPY_BYTES));
  CHECK(cuMemAllocHost((void **)&pinned, COPY_BYTES));
  pageable = memset(malloc(COPY_BYTES), 7, COPY_BYTES);
  return 0;
}

static int upload(const char *from) {
  CHECK(cuMemcpyHtoDAsync(large, from, COPY_BYTES, stream));
  CHECK(cuStreamSynchronize(stream));
  return 0;
}

int floor_upload_pinned(void) {
  return upload(pinned);
}

int floor_upload_pageable(void) {
  return upload(pageable);
}

int floor_download_pinned(void) {
  CHECK(cuMemcpyDtoHAsync(pinned, large, COPY_BYTES, stream));
  CHECK(cuStreamSynchronize(stream));
  return 0;
}

int floor_close_copies(void) {
  CHECK(memcmp(pinned, pageable, COPY_BYTES));
  CHECK(cuMemFree(large));
  CHECK(cuMemFreeHost(pinned));
  free(pageable);
  return 0;
}

int floor_open(void) {
  CUcontext context;
  CUmodule module;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuModuleLoad(&module, CUBIN));
  CHECK(cuModuleGetFunction(&saxpy, module, "saxpy"));
  float values[ITEMS];
  for (int i = 0; i < ITEMS; i++) values[i] = 1;
  CHECK(cuMemAlloc(&x, sizeof values));
  CHECK(cuMemAlloc(&y, sizeof values));
  CHECK(cuMemcpyHtoDAsync(x, values, sizeof values, stream));
  CHECK(cuMemsetD32Async(y, 0, ITEMS, stream));
  launched = 0;
  return 0;
}

int floor_check(void) {
  float values[ITEMS];
  CHECK(cuMemcpyDtoHAsync(values, y, sizeof values, stream));
  CHECK(cuStreamSynchronize(stream));
  CHECK(values[ITEMS - 1] != (float)launched);
  return 0;
}

#ifdef AS_MODULE
#include <lua.h>

static CUgraphExec prepared;

/* Takes the addresses of the module's own x and y. A replay is a tenth slower or faster by where
 * its memory lies on the card, so both must use the same. */
int floor_record(lua_State *L) {
  x = (CUdeviceptr)lua_tointeger(L, 1);
  y = (CUdeviceptr)lua_tointeger(L, 2);
  CUgraph graph;
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  for (int i = 0; i < LAUNCHES; i++) launch();
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiateWithFlags(&prepared, graph, 0));
  return 0;
}

int floor_replay(void) {
  CHECK(cuGraphLaunch(prepared, stream));
  CHECK(cuStreamSynchronize(stream));
  return 0;
}
#else
int main(void) {
  floor_open();
  launch();
  return floor_check();
}
#endif

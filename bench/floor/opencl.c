/* Launches in plain C on the first OpenCL GPU, setting the four arguments each time.
 * The floor_ functions are Lua functions, as in cuda.c. */
#define CL_TARGET_OPENCL_VERSION 120
#include "floor.h"

#include <CL/cl.h>

static const char *source =
    "kernel void saxpy(uint n, float a, global const float *x, global float *y) {"
    "  uint i = get_global_id(0);"
    "  if (i < n) y[i] += a * x[i];"
    "}";

static cl_command_queue queue;
static cl_kernel saxpy;
static cl_mem x, y;
static int launched;

int floor_launch(void) {
  for (int i = 0; i < LAUNCHES; i++, launched++) {
    cl_uint n = ITEMS;
    size_t size = ITEMS;
    float a = 1;
    CHECK(clSetKernelArg(saxpy, 0, sizeof n, &n));
    CHECK(clSetKernelArg(saxpy, 1, sizeof a, &a));
    CHECK(clSetKernelArg(saxpy, 2, sizeof(cl_mem), &x));
    CHECK(clSetKernelArg(saxpy, 3, sizeof(cl_mem), &y));
    CHECK(clEnqueueNDRangeKernel(queue, saxpy, 1, NULL, &size, NULL, 0, NULL, NULL));
  }
  CHECK(clFinish(queue));
  return 0;
}

int floor_open(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  cl_device_id device = NULL;
  CHECK(clGetPlatformIDs(16, platforms, &count));
  for (cl_uint i = 0; i < count && !device; i++)
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
  saxpy = clCreateKernel(program, "saxpy", NULL);
  float values[ITEMS] = {0};
  y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  for (int i = 0; i < ITEMS; i++) values[i] = 1;
  x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  return 0;
}

int floor_check(void) {
  float values[ITEMS];
  CHECK(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  CHECK(values[ITEMS - 1] != (float)launched);
  return 0;
}

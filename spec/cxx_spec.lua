local check = require "spec.support.check"
local devices = require "spec.support.devices"

local list, raises = check.list, check.raises

local SOURCE = [[
#include <cuda_runtime.h>
#include <hip/hip_runtime.h>
#include <float.h>
#include <stdint.h>
#include <stdio.h>
#define KERNEL extern "C" __global__
#define T int
using real = float;
enum Mode : unsigned char { OFF, ON };
struct Body { double mass; float3 at; };

__constant__ float weights[2][3];
__device__ uint64_t launches;

KERNEL void saxpy(int n, real a, const real *__restrict__ x, real *y) {
  T i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
namespace physics {
__global__ void kinds(double *out, bool flag, Mode mode, float3 v, Body body, int64_t big) {
  out[0] = flag; out[1] = mode; out[2] = v.z; out[3] = body.mass + body.at.y; out[4] = big;
  out[5] = FLT_MAX;
}
}
template <class Value, int Size> __global__ void reduce(const Value *in, Value *out) {
  __shared__ Value part[Size];
  part[threadIdx.x] = in[blockIdx.x * Size + threadIdx.x];
  for (int step = Size / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) part[threadIdx.x] += part[threadIdx.x + step];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}
__global__ void far_end(int *out, int count) {
  extern __shared__ int room[];
  if (threadIdx.x == 0) room[count - 1] = count;
  __syncthreads();
  out[threadIdx.x] = room[count - 1];
}
__global__ void weigh(float *out) { *out = weights[1][2]; launches++; }
__global__ void count(unsigned *total) { atomicAdd(total, 1u); }
]]

devices.each(function(device)
  local program
  lazy_setup(function()
    program = device:program(SOURCE, { instances = { "reduce<float, 4>", "reduce<int, 2>" } })
  end)

  it("runs C++ as it was written for other hosts", function()
    local saxpy = program:kernel "saxpy"
    assert.equal("(n: i32, a: f32, x: const f32 buffer, y: f32 buffer)", tostring(saxpy.params))
    local x, y = device:buffer("f32", list(1001)), device:buffer("f32", 1001)
    saxpy(1000, 1000, 2, x:sub(2), y)
    assert.same({ 4, 2002, 0 }, { y[1], y[1000], y[1001] })
  end)

  it("passes booleans, enums, vectors and structs", function()
    local out, kinds = device:buffer("f64", 6), program:kernel "physics::kinds"
    local body = string.pack("!8 d f f f Xd", 10, 1, 2, 3)
    kinds(1, out, true, 1, { 1, 2, 3 }, body, 1 << 40)
    assert.same({ 1, 1, 3, 12, 2 ^ 40, 0x1.fffffep127 }, out:totable())
    raises("boolean expected for 'flag', got number", kinds, 1, out, 1, 1, { 1, 2, 3 }, body, 0)
  end)

  it("runs instances of a template", function()
    local sums = device:buffer("f32", 2)
    program:kernel "reduce<float,4>"({ 8, group = { 4 } }, device:buffer("f32", list(8)), sums)
    assert.same({ 10, 26 }, sums:totable())
    raises(
      "i32 buffer expected for 'in'",
      program:kernel "reduce<int, 2>",
      { 2, group = 2 },
      sums,
      sums
    )
    raises("needs a group", program:kernel "reduce<float, 4>", 8, sums, sums)
    local template = "template <class T> __global__ void f(T *x) { *x = 6; }"
    raises("a template needs the option 'instances'", device.kernel, device, template)
    device:kernel(template, { name = "f<float>" })(1, sums)
    assert.equal(6, sums[1])
  end)

  it("takes a kernel that is named twice", function()
    local source = "template <class T, int N> __global__ void f(T *x) { *x = N; }\n"
    local x = device:buffer("i32", 1)
    device:kernel(source, { name = "f<int, 3>", instances = { "f<int, 3>", "f<int,3>" } })(1, x)
    assert.equal(3, x[1])
    local both = device:program(source .. "__global__ void g() {}", { instances = { "g", "g" } })
    assert.equal("program {g}", tostring(both))
  end)

  it("has the integer types that hold an address", function()
    local x = device:buffer("i64", 2)
    device:kernel [[
      #include <cstddef>
      #include <cstdint>
      __global__ void f(int64_t *x) {
        x[0] = (std::ptrdiff_t)((intptr_t)(x + 1) - (std::intptr_t)x);
        x[1] = (ptrdiff_t)((uintptr_t)-1 / 2 + (std::uintptr_t)x % 8);
      }]](1, x)
    assert.same({ 8, math.maxinteger }, x:totable())
  end)

  it("rounds the size up to whole groups", function()
    local total = device:buffer("u32", 1)
    program:kernel "count"({ 10, 3, group = { 4, 2 } }, total)
    assert.equal(12 * 4, total[1])
    raises("a grid has at most", program:kernel "count", { 1, 1, 1 << 40 }, total)
  end)

  it("gives all of the device's shared memory, and no more", function()
    local out, bytes = device:buffer("i32", 2), device.shared_memory
    program:kernel "far_end"({ 2, group = { 2 }, shared = bytes }, out, bytes // 4)
    assert.equal(bytes // 4, out[2])
    raises(
      "bytes of shared memory",
      program:kernel "far_end",
      { 2, group = { 2 }, shared = bytes + 1 },
      out,
      1
    )
  end)

  it("reaches __constant__ and __device__ variables", function()
    local weights, launches, out =
      program:global "weights", program:global "launches", device:buffer("f32", 1)
    weights:write { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ "u64", 0 }, { launches.type, launches[1] })
    program:kernel "weigh"(1, out)
    assert.same({ 6, 1 }, { out[1], launches[1] })
    for _, name in ipairs { "absent", "x); int y(" } do
      raises("no __device__ or __constant__ variable is named", program.global, program, name)
    end
  end)

  it("keeps a variable alive after its program", function()
    local variable = device:program("__device__ int v = 4; __global__ void f() { v++; }"):global "v"
    collectgarbage()
    device:sync()
    assert.equal(4, variable[1])
  end)

  it("finds the kernels that the compiler made, whatever the source seems to say", function()
    local chosen = device:program [[
      #if defined(__has_builtin) || defined(__CUDACC_VER_MAJOR__)
      namespace deep { __global__ void real(short *x) { *x = 8; } }
      #else
      __global__ void imagined() {}
      #endif]]
    assert.equal("program {deep::real}", tostring(chosen))
    local x = device:buffer("i16", 1)
    chosen:kernel "deep::real"(1, x)
    assert.equal(8, x[1])
  end)

  it("includes the toolkit's half type", function()
    local header = device.backend == "hip" and "hip/hip_fp16.h" or "cuda_fp16.h"
    local scale = device:kernel(
      "#include <"
        .. header
        .. [[>
      __global__ void scale(__half *x, __half by) { *x = __float2half(__half2float(*x) * __half2float(by)); }]]
    )
    local x = device:buffer("f16", { 1.5 })
    scale(1, x, 3)
    assert.equal(4.5, x[1])
  end)
end, function(device)
  return device.backend ~= "opencl"
end)

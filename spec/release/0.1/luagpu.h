/* gpu: GPU computing for Lua 5.4. The interface for programs that embed Lua.
 *
 * As in lauxlib.h, a function that fails raises a Lua error, so call these from a C function that
 * Lua runs in protected mode. Each struct starts with its own size, and a field that is zero takes
 * its default:
 *
 *   luagpu_Limits limits = {sizeof limits};
 *
 * A callback runs inside a call of the module's, never on a driver's thread, and must not use the
 * Lua state. docs/embedding.md has the rest. */
#ifndef LUAGPU_H
#define LUAGPU_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

#ifndef LUAGPU_API
#define LUAGPU_API extern
#endif

#define LUAGPU_MAX_RANK 8

/* Pushes the module, for luaL_requiref or package.preload. It opens no driver. */
LUAGPU_API int luaopen_gpu(lua_State *L);

/* A C kernel, or a Lua kernel without checks, can do whatever the process can. So against a script
 * that is not trusted, set both `no_c_kernels` and `no_unchecked_kernels`. */
typedef struct luagpu_Limits {
  size_t size;
  uint64_t memory;     /* bytes, on all devices together; 0 for no limit */
  uint64_t loop_steps; /* for each work-item of a Lua kernel, in all its loops; 0 for no limit */
  uint64_t work_items; /* in a launch of a Lua kernel; 0 for no limit, or 2^32 with `loop_steps` */
  int no_c_kernels;
  int no_unchecked_kernels;
  int no_files;
  /* Takes every message in place of the `log` setting. The level is "warning" or "info". */
  void (*log)(void *user, const char *level, const char *message);
  void *user;
} luagpu_Limits;

/* Replaces the limits of this state; NULL lifts them. No script can. */
LUAGPU_API void luagpu_setlimits(lua_State *L, const luagpu_Limits *limits);

typedef struct luagpu_Native {
  size_t size;
  const char *backend; /* "cuda", "hip" or "opencl" */
  void *context;       /* a CUcontext, or NULL for the primary one; a cl_context, or NULL */
  void *stream;     /* a CUstream or hipStream_t, NULL being the default one; a cl_command_queue */
  int ordinal;      /* the device, on HIP, and on CUDA without a context */
  int make_default; /* gpu.buffer and its kin are to use this device */
} luagpu_Native;

/* Pushes a new device, whose work goes to the host's stream. The stream and its context must
 * outlast the state. */
LUAGPU_API void luagpu_pushdevice(lua_State *L, const luagpu_Native *native);

/* Dense and row-major. */
typedef struct luagpu_Memory {
  size_t size;
  void *handle;     /* a device address or a cl_mem; of a pinned buffer, a host address */
  size_t offset;    /* in bytes, from there to the first element */
  const char *type; /* "f32" and so on */
  size_t shape[LUAGPU_MAX_RANK];
  int rank; /* 0 for 1 */
  int read_only;
  int pinned; /* only luagpu_checkbuffer sets it */
  /* Called once, when the buffer and its views are gone and their last queued use is over. */
  void (*release)(void *user);
  void *user;
} luagpu_Memory;

/* Pushes a buffer over the host's memory, on the device at index `device`, or with 0 on the default
 * one. If it raises, `release` is not called. */
LUAGPU_API void luagpu_pushbuffer(lua_State *L, int device, const luagpu_Memory *memory);

/* Describes the buffer at `index`, until that is freed or collected. Set `memory->size` first. The
 * handle is of the buffer's own device, so compare its `device` field before you use it. */
LUAGPU_API void luagpu_checkbuffer(lua_State *L, int index, luagpu_Memory *memory);

/* Work that the host queues in `stream` between these two follows the script's earlier work on the
 * buffer, and precedes its later work. Neither waits. */
LUAGPU_API void luagpu_acquire(lua_State *L, int index, void *stream);
LUAGPU_API void luagpu_release(lua_State *L, int index, void *stream);

struct DLManagedTensorVersioned; /* of dlpack.h 1.x */

/* Pushes a buffer over the tensor, and calls its deleter when done with it. If it raises, the
 * tensor is still the caller's. */
LUAGPU_API void luagpu_pushdlpack(lua_State *L, struct DLManagedTensorVersioned *tensor);

/* A tensor over the buffer at `index`. Its memory lasts until its deleter is called, by any thread,
 * and after lua_close too. */
LUAGPU_API struct DLManagedTensorVersioned *luagpu_todlpack(lua_State *L, int index);

#ifdef __cplusplus
}
#endif

#endif

// Compiles only if the declarations of zlib agree with zlib.h.
#include "format/zlib.h"
#include "same_call.hpp"

#include <zlib.h>

#define FIELD(name) CHECK_FIELD(gpu_z_stream, name, z_stream, name)

static_assert(sizeof(gpu_z_stream) == sizeof(z_stream));
FIELD(next_in)
FIELD(avail_in)
FIELD(next_out)
FIELD(avail_out)
FIELD(msg)
FIELD(zalloc)
FIELD(zfree)

GPU_ZLIB_CONSTANTS(CHECK_CONSTANT) GPU_ZLIB_FUNCTIONS(CHECK_FUNCTION)

// Compiles only if the declarations of libpng agree with png.h. These have the very same types.
#include "format/libpng.h"
#include "same_call.hpp"

#include <png.h>

#define FUNCTION(result, name, parameters)                                                         \
  static_assert(std::is_same_v<decltype(gpu_libpng::name), decltype(&(name))>, #name);

static_assert(sizeof(png_color) == 3 && offsetof(png_color, green) == 1 &&
              offsetof(png_color, blue) == 2);

GPU_PNG_CONSTANTS(CHECK_CONSTANT)
GPU_PNG_FUNCTIONS(FUNCTION)

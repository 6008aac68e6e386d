// Compiles only if the declarations of TurboJPEG agree with turbojpeg.h.
#include "format/turbojpeg.h"
#include "same_call.hpp"

#include <turbojpeg.h>

GPU_TURBOJPEG_CONSTANTS(CHECK_CONSTANT)
GPU_TURBOJPEG_FUNCTIONS(CHECK_FUNCTION)

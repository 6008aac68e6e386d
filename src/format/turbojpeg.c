#include "format/turbojpeg.h"

#include "os/symbols.h"

static const char *const library_names[] = {
#if defined(_WIN32)
    "turbojpeg.dll",
    "libturbojpeg.dll",
#elif defined(__APPLE__)
    "libturbojpeg.0.dylib",
#else
    "libturbojpeg.so.0",
#endif
    NULL,
};

#define SYMBOL(result, name, parameters) {#name, offsetof(gpu_turbojpeg, name)},
static const gpu_symbol symbols[] = {GPU_TURBOJPEG_FUNCTIONS(SYMBOL)};

bool gpu_turbojpeg_open(gpu_turbojpeg *functions, gpu_error *error) {
  return gpu_symbols_open(library_names, symbols, GPU_COUNT(symbols), functions, error) ||
         gpu_fail(error, GPU_NOT_SUPPORTED,
                  "JPEG files need libjpeg-turbo's TurboJPEG; install libturbojpeg0 (%s)",
                  error->text);
}

#include "format/zlib.h"

#include "os/symbols.h"

static const char *const library_names[] = {
#if defined(_WIN32)
    "zlib1.dll",
    "zlib.dll",
#elif defined(__APPLE__)
    "libz.1.dylib",
#else
    "libz.so.1",
#endif
    NULL,
};

#define SYMBOL(result, name, parameters) {#name, offsetof(gpu_zlib, name)},
static const gpu_symbol symbols[] = {GPU_ZLIB_FUNCTIONS(SYMBOL)};

bool gpu_zlib_open(gpu_zlib *functions, gpu_error *error) {
  return gpu_symbols_open(library_names, symbols, GPU_COUNT(symbols), functions, error) ||
         gpu_fail(error, GPU_NOT_SUPPORTED, "a compressed .npz needs zlib; install zlib1g (%s)",
                  error->text);
}

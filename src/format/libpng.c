#include "format/libpng.h"

#include "os/symbols.h"

static const char *const library_names[] = {
#if defined(_WIN32)
    "libpng16.dll",
    "libpng16-16.dll",
#elif defined(__APPLE__)
    "libpng16.16.dylib",
#else
    "libpng16.so.16",
#endif
    NULL,
};

#define SYMBOL(result, name, parameters) {#name, offsetof(gpu_libpng, name)},
static const gpu_symbol symbols[] = {GPU_PNG_FUNCTIONS(SYMBOL)};

bool gpu_libpng_open(gpu_libpng *functions, gpu_error *error) {
  return gpu_symbols_open(library_names, symbols, GPU_COUNT(symbols), functions, error) ||
         gpu_fail(error, GPU_NOT_SUPPORTED, "PNG files need libpng 1.6 to be installed (%s)",
                  error->text);
}

// libnvrtc.so.13: the real compiler, whose cubins also carry their PTX for the stand-in driver.
#include "control.hpp"
#include "image.hpp"
#include "library.hpp"

#include <nvrtc.h>

#include <regex>
#include <sstream>
#include <vector>

namespace {

Ledger &ledger = *new Ledger("STANDIN_NVRTC", {"programs"});

__attribute__((destructor)) void report() {
  ledger.write_report();
}

void *real() {
  // NVRTC opens its built-ins by name, and a sanitizer's dlopen ignores the caller's run path.
  static void *library = (open_real(REAL_NVRTC_BUILTINS), open_real(REAL_NVRTC));
  return library;
}

#define REAL(name) FUNCTION_IN(real(), name)
#define FALLIBLE()                                                                                 \
  if (!ledger.call(__func__, true)) return NVRTC_ERROR_OUT_OF_MEMORY

std::vector<int> architectures() {
  std::vector<int> list;
  std::istringstream words(text_setting("STANDIN_NVRTC_ARCHITECTURES"));
  for (int number = 0; words >> number; words.ignore()) list.push_back(number);
  if (!list.empty()) return list;
  int count = 0;
  REAL(nvrtcGetNumSupportedArchs)(&count);
  list.resize(count);
  REAL(nvrtcGetSupportedArchs)(list.data());
  return list;
}

bool names_unknown_architecture(const char *option) {
  const char *name = std::strstr(option, "=sm_");
  if (!name || !std::strstr(option, "arch")) return false;
  std::vector<int> known = architectures();
  return std::count(known.begin(), known.end(), std::strtol(name + 4, nullptr, 10)) == 0;
}

// NVRTC 13 has dropped the cards before sm_75. For one of them, the source sees the card's own
// __CUDA_ARCH__, and is then compiled for sm_75.
long dropped_architecture() {
  long card = long(setting("STANDIN_CUDA_CAPABILITY", 90));
  return card < 75 ? card : 0;
}

// What ptxas would refuse on that card.
bool needs_later_card(nvrtcProgram program) {
  size_t size = 0;
  REAL(nvrtcGetPTXSize)(program, &size);
  std::string ptx(size, '\0');
  REAL(nvrtcGetPTX)(program, ptx.data());
  return dropped_architecture() < 60 &&
         std::regex_search(ptx, std::regex(R"((atom|red)[.\w]*\.add\.f64)"));
}

nvrtcResult make_image(nvrtcProgram program, std::string &image) {
  size_t cubin_size = 0, ptx_size = 0;
  nvrtcResult result = REAL(nvrtcGetCUBINSize)(program, &cubin_size);
  if (result != NVRTC_SUCCESS || cubin_size == 0) return result;
  image.resize(cubin_size);
  REAL(nvrtcGetCUBIN)(program, image.data());
  REAL(nvrtcGetPTXSize)(program, &ptx_size);
  std::string ptx(ptx_size, '\0');
  REAL(nvrtcGetPTX)(program, ptx.data());
  ptx.resize(std::strlen(ptx.c_str()));
  if (long card = dropped_architecture())
    ptx.replace(ptx.find(".target sm_75") + 11, 2, std::to_string(card));
  int major = 0, minor = 0;
  nvrtcVersion(&major, &minor);
  attach(image, {major, ptx});
  return NVRTC_SUCCESS;
}

} // namespace

nvrtcResult nvrtcVersion(int *major, int *minor) {
  auto version = int(setting("STANDIN_NVRTC_VERSION", 0));
  if (version == 0) return REAL(nvrtcVersion)(major, minor);
  *major = version / 1000;
  *minor = version % 1000 / 10;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
  *count = int(architectures().size());
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *list) {
  std::ranges::copy(architectures(), list);
  return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
  return REAL(nvrtcGetErrorString)(result);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                               int count, const char *const *headers, const char *const *names) {
  FALLIBLE();
  std::string text = source;
  if (long card = dropped_architecture())
    text.insert(0, "#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ " + std::to_string(10 * card) +
                       "\n#line 1\n");
  nvrtcResult result = REAL(nvrtcCreateProgram)(program, text.c_str(), name, count, headers, names);
  ledger.count("programs", result == NVRTC_SUCCESS);
  return result;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
  nvrtcResult result = REAL(nvrtcDestroyProgram)(program);
  ledger.count("programs", -(result == NVRTC_SUCCESS));
  return result;
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char *const expression) {
  FALLIBLE();
  return REAL(nvrtcAddNameExpression)(program, expression);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
  FALLIBLE();
  if (std::any_of(options, options + count, names_unknown_architecture))
    return NVRTC_ERROR_INVALID_OPTION;
  if (!dropped_architecture()) return REAL(nvrtcCompileProgram)(program, count, options);
  std::vector<const char *> raised(options, options + count);
  for (const char *&option : raised)
    if (std::strstr(option, "architecture=sm_")) option = "--gpu-architecture=sm_75";
  nvrtcResult result = REAL(nvrtcCompileProgram)(program, count, raised.data());
  return result == NVRTC_SUCCESS && needs_later_card(program) ? NVRTC_ERROR_COMPILATION : result;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
  return REAL(nvrtcGetProgramLogSize)(program, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
  return REAL(nvrtcGetProgramLog)(program, log);
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char *const expression,
                                const char **name) {
  return REAL(nvrtcGetLoweredName)(program, expression, name);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
  return REAL(nvrtcGetPTXSize)(program, size);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *ptx) {
  return REAL(nvrtcGetPTX)(program, ptx);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
  FALLIBLE();
  std::string image;
  nvrtcResult result = make_image(program, image);
  *size = image.size();
  return result;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *cubin) {
  FALLIBLE();
  std::string image;
  nvrtcResult result = make_image(program, image);
  image.copy(cubin, image.size());
  return result;
}

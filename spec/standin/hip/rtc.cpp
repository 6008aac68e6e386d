// hiprtc, forwarded to NVRTC. STANDIN_HIPRTC=check also has AMD's own compiler accept each
// program, and STANDIN_HIPRTC=real gives that compiler's results alone.
#include "control.hpp"
#include "library.hpp"

#include <cuda.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <nvrtc.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <vector>

namespace {

struct Program {
  nvrtcProgram nvidia = nullptr;
  hiprtcProgram amd = nullptr;
  bool amd_answers = false; // the log, names and code come from AMD's compiler
};

Program &unwrap(hiprtcProgram program) {
  return *reinterpret_cast<Program *>(program);
}

void *real() {
  static void *library = open_real(text_setting("STANDIN_HIPRTC_LIBRARY", REAL_HIP).c_str());
  return library;
}

#define REAL(name) FUNCTION_IN(real(), name)

struct ResultPair {
  nvrtcResult nvidia;
  hiprtcResult amd;
  const char *name;
};

#define PAIR(name)                                                                                 \
  { NVRTC_##name, HIPRTC_##name, "HIPRTC_" #name }
constexpr ResultPair result_pairs[] = {
    PAIR(SUCCESS),
    PAIR(ERROR_OUT_OF_MEMORY),
    PAIR(ERROR_PROGRAM_CREATION_FAILURE),
    PAIR(ERROR_INVALID_INPUT),
    PAIR(ERROR_INVALID_PROGRAM),
    PAIR(ERROR_INVALID_OPTION),
    PAIR(ERROR_COMPILATION),
    PAIR(ERROR_BUILTIN_OPERATION_FAILURE),
    PAIR(ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION),
    PAIR(ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION),
    PAIR(ERROR_NAME_EXPRESSION_NOT_VALID),
    PAIR(ERROR_INTERNAL_ERROR),
};

hiprtcResult translate(nvrtcResult result) {
  for (const ResultPair &pair : result_pairs)
    if (pair.nvidia == result) return pair.amd;
  return HIPRTC_ERROR_INTERNAL_ERROR;
}

std::string card_architecture() {
  int major = 0, minor = 0;
  cuInit(0);
  cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
  cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
  return "--gpu-architecture=sm_" + std::to_string(10 * major + minor);
}

// NVRTC's spelling of a clang option, or "" where it needs none.
std::string translate_option(const std::string &option) {
  if (option == "-ffast-math") return "--use_fast_math";
  if (option == "-ffp-contract=off") return "--fmad=false";
  for (const char *start : {"--offload-arch=gfx", "--gpu-architecture=gfx", "-O", "-W", "-f", "-m"})
    if (option.starts_with(start)) return "";
  return option;
}

nvrtcResult compile_for_card(nvrtcProgram program, int count, const char **options) {
  std::vector<std::string> translated{card_architecture(), "-I" CUDA_INCLUDE};
  for (int i = 0; i < count; i++) translated.push_back(translate_option(options[i]));
  std::vector<const char *> pointers;
  for (const std::string &option : translated)
    if (!option.empty()) pointers.push_back(option.c_str());
  return nvrtcCompileProgram(program, int(pointers.size()), pointers.data());
}

} // namespace

const char *hiprtcGetErrorString(hiprtcResult result) {
  for (const ResultPair &pair : result_pairs)
    if (pair.amd == result) return pair.name;
  return "HIPRTC_ERROR_INTERNAL_ERROR";
}

hiprtcResult hiprtcVersion(int *major, int *minor) {
  *major = HIP_VERSION_MAJOR;
  *minor = HIP_VERSION_MINOR;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram *handle, const char *source, const char *name,
                                 int count, const char **headers, const char **header_names) {
  // AMD's compiler writes files of these names below a temporary folder, and follows "..".
  auto escapes = [](const char *path) { return std::strstr(path, "../") != nullptr; };
  if (escapes(name) || std::strlen(name) > NAME_MAX ||
      std::any_of(header_names, header_names + count, escapes))
    return HIPRTC_ERROR_INVALID_INPUT;
  std::vector<const char *> texts(headers, headers + count);
  std::vector<const char *> names(header_names, header_names + count);
  for (auto [own_name, text] : {std::pair{"hip/hip_runtime.h", "\n"},
                                std::pair{"hip/hip_fp16.h", "#include <cuda_fp16.h>\n"}}) {
    if (std::count(names.begin(), names.end(), std::string(own_name)) > 0) continue;
    names.push_back(own_name);
    texts.push_back(text);
  }
  std::string mode = text_setting("STANDIN_HIPRTC");
  Program program{nullptr, nullptr, mode == "real"};
  hiprtcResult result = translate(nvrtcCreateProgram(
      &program.nvidia, source, name, int(texts.size()), texts.data(), names.data()));
  if (result != HIPRTC_SUCCESS) return result;
  if (!mode.empty())
    result = REAL(hiprtcCreateProgram)(&program.amd, source, name, count, headers, header_names);
  *handle = reinterpret_cast<hiprtcProgram>(new Program(program));
  if (result != HIPRTC_SUCCESS) hiprtcDestroyProgram(handle);
  return result;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram *handle) {
  if (!handle || !*handle) return HIPRTC_ERROR_INVALID_PROGRAM;
  Program &program = unwrap(*handle);
  if (program.amd) REAL(hiprtcDestroyProgram)(&program.amd);
  nvrtcResult result = nvrtcDestroyProgram(&program.nvidia);
  delete &program;
  *handle = nullptr;
  return translate(result);
}

hiprtcResult hiprtcAddNameExpression(hiprtcProgram handle, const char *expression) {
  Program &program = unwrap(handle);
  hiprtcResult result = translate(nvrtcAddNameExpression(program.nvidia, expression));
  if (result != HIPRTC_SUCCESS || !program.amd) return result;
  return REAL(hiprtcAddNameExpression)(program.amd, expression);
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram handle, int count, const char **options) {
  Program &program = unwrap(handle);
  if (program.amd) {
    hiprtcResult result = REAL(hiprtcCompileProgram)(program.amd, count, options);
    program.amd_answers = program.amd_answers || result != HIPRTC_SUCCESS;
    if (program.amd_answers) return result;
  }
  return translate(compile_for_card(program.nvidia, count, options));
}

#define ANSWER(amd_name, nvidia_name, ...)                                                         \
  Program &program = unwrap(handle);                                                               \
  return program.amd_answers ? REAL(amd_name)(program.amd, __VA_ARGS__)                            \
                             : translate(nvidia_name(program.nvidia, __VA_ARGS__))

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram handle, size_t *size) {
  ANSWER(hiprtcGetProgramLogSize, nvrtcGetProgramLogSize, size);
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram handle, char *log) {
  ANSWER(hiprtcGetProgramLog, nvrtcGetProgramLog, log);
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram handle, size_t *size) {
  ANSWER(hiprtcGetCodeSize, nvrtcGetCUBINSize, size);
}

hiprtcResult hiprtcGetCode(hiprtcProgram handle, char *code) {
  ANSWER(hiprtcGetCode, nvrtcGetCUBIN, code);
}

hiprtcResult hiprtcGetLoweredName(hiprtcProgram handle, const char *expression, const char **name) {
  ANSWER(hiprtcGetLoweredName, nvrtcGetLoweredName, expression, name);
}

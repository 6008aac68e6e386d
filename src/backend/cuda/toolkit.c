/* Where the parts of a CUDA toolkit may be installed. */
#include "backend/cuda/toolkit.h"

#include <string.h>

/* A folder, or a pattern for several, below what a variable holds or else from the root. */
typedef struct {
  const char *variable, *below;
} place;

#ifdef _WIN32
static const place libraries[] = {
    {"CUDA_PATH", "/bin"},
    {"CUDA_PATH", "/bin/x64"},
    {"CONDA_PREFIX", "/Library/bin"},
    {"CONDA_PREFIX", "/Lib/site-packages/nvidia/cu*/bin"},
    {"VIRTUAL_ENV", "/Lib/site-packages/nvidia/cu*/bin"},
    {"VIRTUAL_ENV", "/Lib/site-packages/nvidia/cu*/bin/x86_64"},
    {"ProgramFiles", "/NVIDIA GPU Computing Toolkit/CUDA/v*/bin"},
    {"ProgramFiles", "/NVIDIA GPU Computing Toolkit/CUDA/v*/bin/x64"}};
#else
static const place libraries[] = {{"CUDA_HOME", "/lib64"},
                                  {"CUDA_PATH", "/lib64"},
                                  {"CONDA_PREFIX", "/lib"},
                                  {"CONDA_PREFIX", "/lib/python3*/site-packages/nvidia/cu*/lib"},
                                  {"VIRTUAL_ENV", "/lib/python3*/site-packages/nvidia/cu*/lib"},
                                  {NULL, "/usr/local/cuda*/lib64"},
                                  {NULL, "/opt/cuda/lib64"},
                                  {"HOME", "/.local/lib/python3*/site-packages/nvidia/cu*/lib"},
                                  {NULL, "/usr/local/lib/python3*/*-packages/nvidia/cu*/lib"}};
#endif

static const place includes[] = {{"CUDA_HOME", "/include"},
                                 {"CUDA_PATH", "/include"},
                                 {NULL, "/usr/local/cuda/include"},
                                 {NULL, "/opt/cuda/include"}};

static bool expand(const place *where, const char *name, char path[GPU_PATH_SIZE]) {
  path[0] = '\0';
  if (where->variable && !(gpu_os_variable(where->variable, path, GPU_PATH_SIZE) && path[0]))
    return false;
  gpu_append(path, GPU_PATH_SIZE, "%s%s%s", where->below, name[0] ? "/" : "", name);
  return true;
}

bool gpu_toolkit_search(const char *const *names, size_t count,
                        bool (*visit)(const char *file, void *argument), void *argument) {
  char path[GPU_PATH_SIZE];
  for (size_t n = 0; n < count; n++)
    if (visit(names[n], argument)) return true;
  for (size_t i = 0; i < GPU_COUNT(libraries); i++)
    for (size_t n = 0; n < count; n++)
      if (expand(&libraries[i], names[n], path) && gpu_os_glob(path, visit, argument)) return true;
  return false;
}

void gpu_toolkit_list_folders(char *text, size_t size) {
  char path[GPU_PATH_SIZE];
  for (size_t i = 0, listed = 0; i < GPU_COUNT(libraries); i++)
    if (expand(&libraries[i], "", path))
      gpu_append(text, size, "%s%s", listed++ ? ", " : ", nor in ", path);
}

static bool has_headers(const char *folder) {
  char path[GPU_PATH_SIZE] = "";
  gpu_os_file_info info;
  gpu_append(path, sizeof path, "%s/cuda_fp16.h", folder);
  return gpu_os_file_stat(path, &info);
}

void gpu_toolkit_find_headers(gpu_compiler *about) {
  char folder[GPU_PATH_SIZE] = "";
  gpu_append(folder, sizeof folder, "%.*s../include", gpu_folder_length(about->path), about->path);
  bool found = has_headers(folder);
  for (size_t i = 0; !found && i < GPU_COUNT(includes); i++)
    found = expand(&includes[i], "", folder) && has_headers(folder);
  if (found) memcpy(about->headers, folder, sizeof folder);
}

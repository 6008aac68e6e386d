/* Libraries are found here and opened by their full paths, so the current directory plays no part,
 * for them or for what they import. */
#include "os/machine.h"
#include "os/windows/private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 8

HMODULE gpu_windows_own_module(void) {
  static const wchar_t anchor;
  HMODULE module = NULL;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     &anchor, &module);
  return module;
}

static bool module_path(HMODULE module, char path[GPU_PATH_SIZE]) {
  wchar_t wide[GPU_PATH_SIZE];
  DWORD length = GetModuleFileNameW(module, wide, GPU_PATH_SIZE);
  path[0] = '\0';
  return length > 0 && length < GPU_PATH_SIZE && gpu_windows_narrow(wide, path, GPU_PATH_SIZE)[0];
}

static size_t folder_length(const char *path) {
  size_t length = strlen(path);
  while (length > 0 && !strchr("/\\", path[length - 1])) length--;
  return length;
}

bool gpu_windows_module_folder(HMODULE module, char folder[GPU_PATH_SIZE]) {
  bool known = module_path(module, folder);
  folder[folder_length(folder)] = '\0';
  return known;
}

static bool is_absolute(const char *path) {
  const char *root = path[0] && path[1] == ':' ? path + 2 : path + (path[0] != '\0');
  return (root[0] == '/' || root[0] == '\\') && (path[1] == ':' || path[0] == root[0]);
}

static bool search_folder(const char *folder, size_t length, const char *name,
                          gpu_os_path_visitor visit, void *argument) {
  char path[GPU_PATH_SIZE] = "";
  if (length == 0) return false;
  gpu_append(path, sizeof path, "%.*s%s%s", (int)length, folder,
             strchr("/\\", folder[length - 1]) ? "" : "\\", name);
  return is_absolute(path) && visit(path, argument);
}

static bool search_path(const char *name, gpu_os_path_visitor visit, void *argument) {
  enum { SIZE = 3 * 32768 }; /* the longest variable, as UTF-8 */
  char *folders = malloc(SIZE);
  bool stopped = false;
  if (folders && gpu_os_variable("PATH", folders, SIZE))
    for (const char *at = folders; !stopped && *(at += strspn(at, ";\"")); at += strcspn(at, ";\""))
      stopped = search_folder(at, strcspn(at, ";\""), name, visit, argument);
  free(folders);
  return stopped;
}

bool gpu_os_library_search(const char *name, gpu_os_path_visitor visit, void *argument) {
  if (strpbrk(name, "/\\:")) return is_absolute(name) && visit(name, argument);
  char folder[GPU_PATH_SIZE];
  HMODULE modules[] = {gpu_windows_own_module(), NULL};
  for (size_t i = 0; i < GPU_COUNT(modules); i++)
    if (gpu_windows_module_folder(modules[i], folder) &&
        search_folder(folder, strlen(folder), name, visit, argument))
      return true;
  wchar_t wide[GPU_PATH_SIZE] = L"";
  GetSystemDirectoryW(wide, GPU_PATH_SIZE);
  gpu_windows_narrow(wide, folder, sizeof folder);
  if (search_folder(folder, strlen(folder), name, visit, argument) ||
      search_path(name, visit, argument))
    return true;
  /* The system's libraries of the other bitness cannot be used, but they explain a failure. */
  folder[folder_length(folder)] = '\0';
  gpu_append(folder, sizeof folder, sizeof(void *) == 4 ? "Sysnative" : "SysWOW64");
  return search_folder(folder, strlen(folder), name, visit, argument);
}

static HMODULE load(const char *name, DWORD flags, DWORD *code) {
  wchar_t wide[GPU_PATH_SIZE];
  gpu_windows_widen(name, wide);
  for (wchar_t *at = wide; *at; at++)
    if (*at == L'/') *at = L'\\';
  DWORD mode = 0; /* a failure must not open a dialog */
  SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
  HMODULE module = LoadLibraryExW(wide, NULL, flags | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  *code = GetLastError();
  SetThreadErrorMode(mode, NULL);
  return module;
}

typedef struct {
  const char *path;
  int depth;
  HMODULE current;
  gpu_error *error;
} importer;

static HMODULE open_file(const char *path, int depth, gpu_error *error);

/* Opens one import, from PATH too, or says what is wrong with it. */
static bool resolve(const char *library, const char *function, void *argument) {
  importer *file = argument;
  if (function)
    return !GetProcAddress(file->current, function) &&
           !gpu_fail(file->error, GPU_NO_DEVICE, "%s needs the function %s, which its %s lacks",
                     file->path, function, library);
  char path[GPU_PATH_SIZE] = "";
  gpu_os_file_info info;
  DWORD code;
  gpu_append(path, sizeof path, "%.*s%s", (int)folder_length(file->path), file->path, library);
  bool beside = gpu_os_file_stat(path, &info);
  file->current = beside ? GetModuleHandleA(library) : load(library, 0, &code);
  if (file->current) return false;
  if (!beside && !gpu_os_library_find(library, path))
    return !gpu_fail(file->error, GPU_NO_DEVICE, "%s needs %s, which was not found", file->path,
                     library);
  file->current = open_file(path, file->depth + 1, file->error);
  if (file->current) return false;
  if (file->error->code == ENOEXEC)
    return !gpu_fail(file->error, GPU_NO_DEVICE,
                     "%s needs %s, which was not found for this bitness (only as %s)", file->path,
                     library, path);
  return !gpu_fail(file->error, GPU_NO_DEVICE, "%s needs %s, and %s", file->path, library,
                   file->error->text);
}

static HMODULE open_file(const char *path, int depth, gpu_error *error) {
  if (!gpu_os_library_fits(path, error)) return NULL;
  DWORD code;
  HMODULE module = load(path, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, &code);
  if (!module && depth < MAX_DEPTH) {
    if (gpu_windows_imports(path, resolve, &(importer){path, depth, NULL, error})) return NULL;
    module = load(path, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, &code);
  }
  if (module) return module;
  gpu_error_set(error, GPU_NO_DEVICE, "%s does not load: ", path);
  gpu_windows_explain(code, error->text, sizeof error->text);
  return NULL;
}

void *gpu_os_library_open(const char *name, gpu_error *error) {
  gpu_windows_own_module();
  wchar_t wide[GPU_PATH_SIZE];
  HMODULE module = NULL;
  if (!strpbrk(name, "/\\:") && name[0] &&
      GetModuleHandleExW(0, gpu_windows_widen(name, wide), &module))
    return module;
  char path[GPU_PATH_SIZE];
  if (gpu_os_library_find(name, path)) return open_file(path, 0, error);
  gpu_error_set(error, GPU_NO_DEVICE, "%s was not found", name);
  error->code = ENOENT;
  return NULL;
}

void *gpu_os_library_loaded(const char *name) {
  wchar_t wide[GPU_PATH_SIZE];
  HMODULE module = NULL;
  return GetModuleHandleExW(0, gpu_windows_widen(name, wide), &module) ? module : NULL;
}

void *gpu_os_library_symbol(void *library, const char *name) {
  return (void *)(uintptr_t)GetProcAddress(library, name);
}

void gpu_os_library_path(const void *address, char path[GPU_PATH_SIZE]) {
  HMODULE module = NULL;
  DWORD flags =
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  if (!address || !GetModuleHandleExW(flags, address, &module) || !module_path(module, path))
    path[0] = '\0';
}

void gpu_os_library_search_stamp(char *text, size_t size) {
  char path[GPU_PATH_SIZE] = "";
  gpu_os_variable("PATH", path, sizeof path);
  gpu_append(text, size, "%s\n", path);
}
